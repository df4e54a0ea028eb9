package store

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"sync"

	"github.com/shirabe-agent/shirabe"
)

// grant names one holding of one run.
type grant struct{ run, epoch int64 }

type lease struct {
	store *Store
	id    string
	grant
	ctx    context.Context
	cancel context.CancelCauseFunc

	mu       sync.Mutex
	listed   listing // as stored; zero if not known
	released bool
	deleted  bool // from the database, ahead of the release
}

// Claim takes the lease on a run, unless a live process holds it or one of its
// sub-runs. An earlier holder can then add to none of them.
func (s *Store) Claim(ctx context.Context, runID string) (shirabe.Lease, error) {
	if lent := s.lentLease(ctx, runID); lent != nil {
		return lent, nil
	}
	l := &lease{store: s, id: storable(runID)}
	err := s.write(ctx, false, func(ctx context.Context, tx *sql.Tx) (err error) {
		l.grant, err = s.evict(ctx, tx, l.id)
		if err != nil {
			return err
		}
		if err := s.admitStored(ctx, tx, l.run); err != nil {
			return err
		}
		return execAll(ctx, tx, s.recordLeases(l.run))
	})
	if err != nil {
		return nil, err
	}
	return s.hold(l)
}

// evict fences out whoever held a run or its sub-runs, and returns the next
// grant. If one of them lives, it changes nothing.
func (s *Store) evict(ctx context.Context, tx *sql.Tx, id string) (g grant, err error) {
	// This locks the row, so rival claims see each other's leases.
	err = tx.QueryRowContext(ctx, "UPDATE shirabe_runs SET epoch = epoch WHERE id = $1 RETURNING num, epoch + 1", id).Scan(&g.run, &g.epoch)
	if errors.Is(err, sql.ErrNoRows) {
		return g, noRun(id)
	} else if err != nil {
		return g, err
	}
	const inTree = "(SELECT num FROM shirabe_runs WHERE id = $1 OR root = $1)"
	holders, err := s.liveHolders(ctx, tx, &conditions{terms: []string{"l.run IN " + inTree}, args: []any{id}})
	if err != nil {
		return g, err
	} else if len(holders) > 0 {
		return g, busy("run %s is being driven by process %d; wait for it, or cancel the run", id, holders[0].pid)
	}
	return g, execAll(ctx, tx, fenceOut(inTree, id)...)
}

// fenceOut ends the leases on the runs that a subquery selects.
func fenceOut(runs string, args ...any) []statement {
	return []statement{
		bind("UPDATE shirabe_runs SET epoch = epoch + 1 WHERE num IN "+runs, args...),
		bind("DELETE FROM shirabe_leases WHERE run IN "+runs, args...),
	}
}

// recordLeases stores that s holds some runs, at their present epochs.
func (s *Store) recordLeases(runs ...int64) statement {
	args := []any{s.keeper.id, thisHost(), os.Getpid(), s.timing.lease.Milliseconds()}
	list := "($5)" // the usual case, which PostgreSQL need prepare only once
	if len(runs) == 1 {
		args = append(args, runs[0])
	} else {
		list = runList(runs)
	}
	return bind("INSERT INTO shirabe_leases (run, epoch, holder, host, pid, expires) "+
		"SELECT num, epoch, $1, $2, $3, "+s.dialect.now+" + $4 FROM shirabe_runs WHERE num IN "+list, args...)
}

func (l *lease) Context() context.Context { return l.ctx }

func (l *lease) taken() error {
	return busy("run %s was taken over or deleted while this process did not answer", l.id)
}

func (l *lease) Release() {
	ctx, cancel := context.WithTimeout(context.Background(), l.store.timing.letGo)
	defer cancel()
	l.release(ctx)
}

func (l *lease) release(ctx context.Context) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.released {
		return
	}
	l.released = true
	l.cancel(busy("run %s was released", l.id))
	st := l.deletion()
	abandoned := !l.deleted && l.store.exec(ctx, st.query, st.args...) != nil
	l.store.keeper.forget(l.grant, abandoned)
}

func (l *lease) deletion() statement {
	return bind("DELETE FROM shirabe_leases WHERE run = $1 AND epoch = $2", l.run, l.epoch)
}

// holder is a process that drives a run.
type holder struct {
	grant
	root string
	pid  int
}

// liveHolders returns who holds the runs r that meet the conditions. It leaves
// out leases that have run out, and those whose holder is known to be gone.
func (s *Store) liveHolders(ctx context.Context, tx *sql.Tx, where *conditions) (live []holder, err error) {
	// CROSS JOIN has SQLite start from the leases, which are few.
	query := "SELECT l.run, l.epoch, r.root, l.host, l.pid FROM shirabe_leases l CROSS JOIN shirabe_runs r " +
		"WHERE r.num = l.run AND l.expires > " + s.dialect.now + " AND " + where.String()
	gone := map[int]bool{os.Getpid(): false} // a worker holds many runs
	err = each(ctx, tx, query, where.args, func(rows *sql.Rows) error {
		var h holder
		var host string
		if err := rows.Scan(&h.run, &h.epoch, &h.root, &host, &h.pid); err != nil {
			return err
		}
		local := host != "" && host == thisHost()
		if _, known := gone[h.pid]; local && !known {
			gone[h.pid] = processGone(h.pid)
		}
		if died := local && gone[h.pid]; !died && !s.keeper.gaveUp(h.grant) {
			live = append(live, h)
		}
		return nil
	})
	return live, err
}

// thisHost names the set of processes whose ids this one can look up, or is
// empty if it cannot tell. Containers and cloned machines can share a host name,
// so on Linux the boot and the process namespace are part of it.
var thisHost = sync.OnceValue(func() string {
	name, err := os.Hostname()
	if err != nil {
		return ""
	}
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return storable(name + " " + namespace + " " + string(boot))
})
