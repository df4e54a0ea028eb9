package storage

import (
	"context"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

// An Assignment is a run that [Queue.Take] has claimed for a worker. The lease is
// held from then on, so nobody can take or end the run while its agent is being built.
type Assignment struct {
	RunID, Tenant string
	// TakeOvers counts the workers that have lost the run since it was queued.
	TakeOvers int

	queue *Queue
	lease *lease
}

type assignmentKey struct{}

// Lend returns a context in which a claim on the run gets the assignment's lease,
// and in which money is set aside in the run's name.
func (a *Assignment) Lend(ctx context.Context) context.Context {
	return context.WithValue(ctx, assignmentKey{}, a)
}

// assignmentOf returns the assignment that was lent to ctx, or nil.
func assignmentOf(ctx context.Context) *Assignment {
	a, _ := ctx.Value(assignmentKey{}).(*Assignment)
	return a
}

// Context is that of the lease: see [shirabe.Lease].
func (a *Assignment) Context() context.Context { return a.lease.ctx }

// Stopped reports whether the run has ended or begun to wait under this assignment.
func (a *Assignment) Stopped() bool {
	a.lease.mu.Lock()
	defer a.lease.mu.Unlock()
	return a.lease.deleted
}

// Release gives the lease up. A run that has not stopped is left for [Queue.Reap].
// Only the first call counts.
func (a *Assignment) Release() { a.lease.release() }

// HandBack returns the run to the queue, and does not count as a take-over.
func (a *Assignment) HandBack(ctx context.Context) error {
	defer a.Release()
	return a.commitIfHeld(ctx, sqldb.Bind("UPDATE shirabe_queue SET state = 'queued' WHERE run = $1", a.lease.run))
}

// Drop takes the run out of the queue and lists it as failed, without an entry.
// It is for a run whose journal can no longer be read or added to.
func (a *Assignment) Drop(ctx context.Context, reason string) error {
	defer a.Release()
	batch := []sqldb.Statement{sqldb.Bind("UPDATE shirabe_runs SET status = $1, reason = $2, updated = $3 WHERE num = $4",
		string(shirabe.StatusFailed), sqldb.Text(reason), time.Now().UnixMilli(), a.lease.run)}
	batch = append(batch, recordStop(a.lease.run, shirabe.StatusFailed, false)...)
	return a.commitIfHeld(ctx, batch...)
}

// commitIfHeld commits a batch behind a fence like that of [updateIfHeld].
func (a *Assignment) commitIfHeld(ctx context.Context, batch ...sqldb.Statement) error {
	fence := sqldb.Bind("UPDATE shirabe_runs SET epoch = CASE WHEN epoch = $1 THEN epoch END WHERE num = $2", a.lease.epoch, a.lease.run)
	err := a.queue.db.Commit(ctx, sqldb.SurviveCrash, append([]sqldb.Statement{fence}, batch...)...)
	if sqldb.BrokeConstraint(err) {
		return a.lease.errTaken()
	}
	return err
}
