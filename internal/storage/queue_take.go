package storage

import (
	"cmp"
	"context"
	"database/sql"
	"slices"

	"github.com/shirabe-agent/shirabe/internal/fair"
	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

// runsPerTransaction keeps a transaction short enough for other writers to wait for.
const runsPerTransaction = 200

// Take claims queued runs for a worker with those places, and may return fewer though
// more are ready. It leaves the caller to count the places as taken.
//
// Each place goes to the tenant that has the fewest running, then to the one that
// has waited longest for a turn, and within a tenant to the oldest run.
func (q *Queue) Take(ctx context.Context, places *fair.Shares) ([]*Assignment, error) {
	// Most calls find nothing, and so need no lock.
	var waiting []*backlog
	err := q.db.Read(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
		waiting, err = readBacklogs(ctx, tx, places)
		return err
	})
	if err != nil || len(waiting) == 0 {
		return nil, err
	}
	var taken []seizedRun
	err = q.exclusively(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
		taken, err = q.takeFairly(ctx, tx, places.Clone())
		return err
	})
	if err != nil {
		return nil, err
	}
	var assignments []*Assignment
	for _, run := range taken {
		l, err := q.leases.keep(run.id, run.grant)
		if err != nil {
			return nil, err
		}
		if run.cancelled {
			l.cancel(context.Canceled)
		}
		assignments = append(assignments, &Assignment{RunID: run.id, Tenant: run.tenant, TakeOvers: run.takeOvers, queue: q, lease: l})
	}
	return assignments, nil
}

func (q *Queue) takeFairly(ctx context.Context, tx *sql.Tx, places *fair.Shares) ([]seizedRun, error) {
	backlogs, err := readBacklogs(ctx, tx, places)
	if err != nil {
		return nil, err
	}
	chosen, err := q.sharePlaces(ctx, tx, backlogs, places)
	if err != nil {
		return nil, err
	}
	taken, err := q.seize(ctx, tx, chosen, "SET state = 'taken' WHERE state = 'queued'")
	if err != nil || len(taken) == 0 {
		return nil, err
	}
	// A commit that queues a run locks the run and then its tenant. Keeping to that
	// order here rules out a deadlock.
	var batch []sqldb.Statement
	for _, b := range backlogs {
		if b.servedNow {
			batch = append(batch, sqldb.Bind("UPDATE shirabe_tenants SET served = $1 WHERE name = $2", b.lastTurn, b.tenant))
		}
	}
	batch = append(batch, q.leases.record(numbersOf(taken)...))
	return taken, sqldb.ExecAll(ctx, tx, batch...)
}

// A backlog is the queued runs of one tenant.
type backlog struct {
	tenant              string
	running, maxRunning int
	// lastTurn is higher for the tenant whose run was taken later.
	lastTurn  int64
	servedNow bool
	// oldest is nil until the runs are read.
	oldest []int64
}

// mayStart reports whether the tenant's own limit and its share of places allow one more run.
func (b *backlog) mayStart(places *fair.Shares) bool {
	atLimit := b.maxRunning > 0 && b.running >= b.maxRunning
	return !atLimit && places.HasPlaceFor(b.tenant)
}

// readBacklogs returns the tenants that have a run queued and room to start it.
func readBacklogs(ctx context.Context, tx *sql.Tx, places *fair.Shares) ([]*backlog, error) {
	query := sqldb.Bind(`
		SELECT name, max_running, served, (SELECT count(*) FROM shirabe_queue WHERE state = 'taken' AND tenant = name)
		FROM shirabe_tenants WHERE (SELECT min(since) FROM shirabe_queue WHERE state = 'queued' AND tenant = name) IS NOT NULL`)
	var backlogs []*backlog
	err := sqldb.Each(ctx, tx, query, func(rows *sql.Rows) error {
		b := new(backlog)
		err := rows.Scan(&b.tenant, &b.maxRunning, &b.lastTurn, &b.running)
		if b.mayStart(places) {
			backlogs = append(backlogs, b)
		}
		return err
	})
	return backlogs, err
}

// sharePlaces chooses runs for the places, and notes in the backlogs whose turn it has been.
func (q *Queue) sharePlaces(ctx context.Context, tx *sql.Tx, backlogs []*backlog, places *fair.Shares) (chosen []int64, err error) {
	n := min(places.Free(), runsPerTransaction)
	var turn int64
	for _, b := range backlogs {
		turn = max(turn, b.lastTurn)
	}
	candidates := slices.Clone(backlogs)
	for len(chosen) < n && len(candidates) > 0 {
		next := slices.MinFunc(candidates, func(a, b *backlog) int {
			return cmp.Or(cmp.Compare(a.running, b.running), cmp.Compare(a.lastTurn, b.lastTurn))
		})
		if next.oldest == nil {
			next.oldest, err = q.oldestRuns(ctx, tx, next.tenant, n-len(chosen))
			if err != nil {
				return nil, err
			}
		}
		if len(next.oldest) > 0 {
			chosen = append(chosen, next.oldest[0])
			next.oldest = next.oldest[1:]
			places.Take(next.tenant)
			next.running++
			turn++
			next.lastTurn = turn
			next.servedNow = true
		}
		candidates = slices.DeleteFunc(candidates, func(b *backlog) bool {
			hasNoMore := b == next && len(b.oldest) == 0
			return hasNoMore || !b.mayStart(places)
		})
	}
	return chosen, nil
}

// oldestRuns returns up to n queued runs of a tenant that nobody holds.
func (q *Queue) oldestRuns(ctx context.Context, tx *sql.Tx, tenant string, n int) ([]int64, error) {
	return sqldb.Numbers(ctx, tx, sqldb.Bind(`
		SELECT run FROM shirabe_queue q WHERE state = 'queued' AND tenant = $1
		AND NOT EXISTS (SELECT 1 FROM shirabe_leases l WHERE l.run = q.run AND l.expires > `+q.db.Now()+`)
		ORDER BY since, run LIMIT $2`, tenant, n))
}
