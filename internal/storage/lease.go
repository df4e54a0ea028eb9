package storage

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"os"
	"sync"

	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

// Leases decides who may add to a run. It finds out which leases are live, takes
// over those that are not, and keeps up the ones that this store holds.
type Leases struct {
	db *sqldb.DB
	// holder names this store in the rows of its leases.
	holder string

	mu   sync.Mutex
	held map[grant]*lease
	// abandoned holds leases whose release could not be stored. Others must wait
	// for them to run out, but this store knows that they are free.
	abandoned map[grant]bool
	closed    bool
	// One goroutine renews all the leases, and runs only while there are some.
	stopRenewing context.CancelFunc
	renewing     sync.WaitGroup
}

func newLeases(db *sqldb.DB) *Leases {
	return &Leases{db: db, holder: rand.Text(), held: map[grant]*lease{}, abandoned: map[grant]bool{}}
}

// A grant names one holding of one run. Each claim raises the run's epoch.
type grant struct{ run, epoch int64 }

// A lease is a run that this store holds.
type lease struct {
	grant
	runID  string
	leases *Leases
	// ctx is done when the holder should stop.
	ctx    context.Context
	cancel context.CancelCauseFunc

	mu sync.Mutex
	// listed is the run's listing as it was last stored under this lease, if it was.
	listed   listing
	released bool
	// deleted is set if the lease's row went with the commit that stopped the run.
	deleted bool
}

func (l *lease) errTaken() error {
	return Busy("run %s was taken over or deleted while this process did not answer", l.runID)
}

func (l *lease) release() {
	ctx, cancel := context.WithTimeout(context.Background(), l.leases.db.Timing.Release)
	defer cancel()
	l.releaseWithin(ctx)
}

func (l *lease) releaseWithin(ctx context.Context) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.released {
		return
	}
	l.released = true
	l.cancel(Busy("run %s was released", l.runID))
	if !l.deleted {
		deletion := l.deletion()
		if err := l.leases.db.Exec(ctx, deletion.Query, deletion.Args...); err != nil {
			l.leases.abandon(l.grant)
		}
	}
	l.leases.forget(l.grant)
}

func (l *lease) deletion() sqldb.Statement {
	return sqldb.Bind("DELETE FROM shirabe_leases WHERE run = $1 AND epoch = $2", l.run, l.epoch)
}

// record returns the statement that stores that this store holds some runs, at their
// present epochs.
func (ls *Leases) record(runs ...int64) sqldb.Statement {
	args := []any{ls.holder, thisHost(), os.Getpid(), ls.db.Timing.Lease.Milliseconds()}
	list := sqldb.List(runs)
	if len(runs) == 1 {
		// In the usual case the text does not vary, so PostgreSQL prepares it only once.
		list = "($5)"
		args = append(args, runs[0])
	}
	return sqldb.Bind("INSERT INTO shirabe_leases (run, epoch, holder, host, pid, expires) "+
		"SELECT num, epoch, $1, $2, $3, "+ls.db.Now()+" + $4 FROM shirabe_runs WHERE num IN "+list, args...)
}

// evict fences out whoever held a run or its sub-runs, and returns the next
// grant. If one of them lives, it changes nothing.
func (ls *Leases) evict(ctx context.Context, tx *sql.Tx, id string) (grant, error) {
	// The update only locks the row, so that rival claims see each other's leases.
	var next grant
	err := tx.QueryRowContext(ctx, "UPDATE shirabe_runs SET epoch = epoch WHERE id = $1 RETURNING num, epoch + 1", id).Scan(&next.run, &next.epoch)
	if errors.Is(err, sql.ErrNoRows) {
		return grant{}, NoRun(id)
	}
	if err != nil {
		return grant{}, err
	}
	const tree = "(SELECT num FROM shirabe_runs WHERE id = $1 OR root = $1)"
	inTree := sqldb.Where("l.run IN " + tree)
	inTree.Args = []any{id}
	holders, err := ls.Live(ctx, tx, inTree)
	if err != nil {
		return grant{}, err
	}
	if len(holders) > 0 {
		return grant{}, Busy("run %s is being driven by process %d; wait for it, or cancel the run", id, holders[0].pid)
	}
	return next, sqldb.ExecAll(ctx, tx, fenceOut(tree, id)...)
}

// fenceOut ends the leases on the runs that a subquery selects.
func fenceOut(runs string, args ...any) []sqldb.Statement {
	return []sqldb.Statement{
		sqldb.Bind("UPDATE shirabe_runs SET epoch = epoch + 1 WHERE num IN "+runs, args...),
		sqldb.Bind("DELETE FROM shirabe_leases WHERE run IN "+runs, args...),
	}
}
