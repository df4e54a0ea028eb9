package store

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"slices"
)

// jobsPerTake keeps a transaction short enough for other writers to wait for.
const jobsPerTake = 200

// Take claims up to n queued runs, and may return fewer though more are ready.
// Each place goes to the tenant that has the fewest running, then to the one that
// has waited longest for a turn, and within a tenant to the oldest run.
func (s *Store) Take(ctx context.Context, n int) ([]*Job, error) {
	// Most calls find nothing, and so need no lock.
	var lines []*line
	err := s.read(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
		lines, err = readLines(ctx, tx)
		return err
	})
	if err != nil || len(lines) == 0 {
		return nil, err
	}
	var jobs []*Job
	err = s.write(ctx, false, func(ctx context.Context, tx *sql.Tx) (err error) {
		if err := s.lock(ctx, tx, "queue"); err != nil {
			return err
		}
		jobs, err = s.takeFairly(ctx, tx, min(n, jobsPerTake))
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, j := range jobs {
		if _, err := s.hold(j.lease); err != nil {
			return nil, err
		} else if j.cancelled {
			j.lease.cancel(context.Canceled)
		}
	}
	return jobs, nil
}

// line is the queued runs of a tenant.
type line struct {
	tenant              string
	running, maxRunning int
	served              int64
	oldest              []int64 // nil until they are read
}

func (l *line) full() bool { return l.maxRunning > 0 && l.running >= l.maxRunning }

// readLines returns the tenants that have a run queued and room to start it.
func readLines(ctx context.Context, tx *sql.Tx) (lines []*line, err error) {
	const query = `
		SELECT name, max_running, served, (SELECT count(*) FROM shirabe_queue WHERE state = 'taken' AND tenant = name)
		FROM shirabe_tenants WHERE (SELECT min(since) FROM shirabe_queue WHERE state = 'queued' AND tenant = name) IS NOT NULL`
	err = each(ctx, tx, query, nil, func(rows *sql.Rows) error {
		l := new(line)
		err := rows.Scan(&l.tenant, &l.maxRunning, &l.served, &l.running)
		if !l.full() {
			lines = append(lines, l)
		}
		return err
	})
	return lines, err
}

// choose shares n places among the lines, and notes whose turn it has been.
func (s *Store) choose(ctx context.Context, tx *sql.Tx, lines []*line, n int) (chosen []int64, turns []statement, err error) {
	var turn int64
	for _, l := range lines {
		turn = max(turn, l.served)
	}
	firstTurn, open := turn+1, slices.Clone(lines)
	for len(chosen) < n && len(open) > 0 {
		next := slices.MinFunc(open, func(a, b *line) int {
			return cmp.Or(cmp.Compare(a.running, b.running), cmp.Compare(a.served, b.served))
		})
		if next.oldest == nil {
			next.oldest, err = s.oldest(ctx, tx, next.tenant, n-len(chosen))
			if err != nil {
				return nil, nil, err
			}
		}
		if len(next.oldest) > 0 {
			turn++
			chosen, next.oldest = append(chosen, next.oldest[0]), next.oldest[1:]
			next.running, next.served = next.running+1, turn
		}
		if len(next.oldest) == 0 || next.full() {
			open = slices.DeleteFunc(open, func(l *line) bool { return l == next })
		}
	}
	for _, l := range lines {
		if l.served >= firstTurn {
			turns = append(turns, bind("UPDATE shirabe_tenants SET served = $1 WHERE name = $2", l.served, l.tenant))
		}
	}
	return chosen, turns, nil
}

// oldest returns up to n queued runs of a tenant that nobody holds.
func (s *Store) oldest(ctx context.Context, tx *sql.Tx, tenant string, n int) (runs []int64, err error) {
	query := "SELECT run FROM shirabe_queue q WHERE state = 'queued' AND tenant = $1 AND NOT EXISTS " +
		"(SELECT 1 FROM shirabe_leases l WHERE l.run = q.run AND l.expires > " + s.dialect.now + ") ORDER BY since, run LIMIT $2"
	err = each(ctx, tx, query, []any{tenant, n}, func(rows *sql.Rows) error {
		runs = append(runs, 0)
		return rows.Scan(&runs[len(runs)-1])
	})
	return runs, err
}

func (s *Store) takeFairly(ctx context.Context, tx *sql.Tx, n int) ([]*Job, error) {
	lines, err := readLines(ctx, tx)
	if err != nil {
		return nil, err
	}
	chosen, turns, err := s.choose(ctx, tx, lines, n)
	if err != nil {
		return nil, err
	}
	jobs, err := s.seize(ctx, tx, chosen, "state = 'taken' WHERE state = 'queued'")
	if err != nil || len(jobs) == 0 {
		return nil, err
	}
	// Tenants are locked after runs, as by a commit that queues one, so the two cannot deadlock.
	return jobs, execAll(ctx, tx, append(turns, s.recordLeases(runsOf(jobs)...))...)
}

func runsOf(jobs []*Job) (runs []int64) {
	for _, j := range jobs {
		runs = append(runs, j.lease.run)
	}
	return runs
}

// seize is [Store.evict] for many runs in the queue, in as few round trips as for
// one. It applies change, a SET and a WHERE, to their rows there, and leaves out
// those that it does not apply to or that a live process holds.
func (s *Store) seize(ctx context.Context, tx *sql.Tx, runs []int64, change string) ([]*Job, error) {
	if len(runs) == 0 {
		return nil, nil
	}
	found := map[int64]*Job{}
	err := each(ctx, tx, "UPDATE shirabe_runs SET epoch = epoch WHERE num IN "+runList(runs)+" RETURNING num, epoch + 1, id, owner", nil, func(rows *sql.Rows) error {
		j := &Job{lease: &lease{store: s}}
		err := rows.Scan(&j.lease.run, &j.lease.epoch, &j.RunID, &j.Tenant)
		found[j.lease.run], j.lease.id = j, j.RunID
		return err
	})
	if err != nil {
		return nil, err
	}
	holders, err := s.liveHolders(ctx, tx, &conditions{terms: []string{"l.run IN " + treesOf(runs)}})
	if err != nil {
		return nil, err
	}
	for _, h := range holders {
		maps.DeleteFunc(found, func(_ int64, j *Job) bool { return j.RunID == h.root })
	}
	var jobs []*Job
	query := "UPDATE shirabe_queue SET " + change + " AND run IN " + runList(slices.Collect(maps.Keys(found))) + " RETURNING run, take_overs, stop"
	err = each(ctx, tx, query, nil, func(rows *sql.Rows) error {
		var run int64
		var takeOvers int
		var cancelled bool
		if err := rows.Scan(&run, &takeOvers, &cancelled); err != nil {
			return err
		}
		jobs, found[run].TakeOvers, found[run].cancelled = append(jobs, found[run]), takeOvers, cancelled
		return nil
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(jobs, func(a, b *Job) int { return slices.Index(runs, a.lease.run) - slices.Index(runs, b.lease.run) })
	return jobs, execAll(ctx, tx, fenceOut(treesOf(runsOf(jobs)))...)
}

// treesOf selects some top-level runs and their sub-runs.
func treesOf(runs []int64) string {
	return "(SELECT num FROM shirabe_runs WHERE root IN (SELECT id FROM shirabe_runs WHERE num IN " + runList(runs) + "))"
}
