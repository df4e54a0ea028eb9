package store

import (
	"context"
	"time"

	"github.com/shirabe-agent/shirabe"
)

// Job is a run that [Store.Take] has claimed. The lease is held from then on, so
// nobody can take or end the run while its agent is being built.
type Job struct {
	RunID, Tenant string
	// TakeOvers counts the workers that have lost the run since it was queued.
	TakeOvers int

	lease     *lease
	cancelled bool
}

type jobKey struct{}

// Lend returns a context in which a claim on the run gets the job's lease.
func (j *Job) Lend(ctx context.Context) context.Context { return context.WithValue(ctx, jobKey{}, j) }

// Context is that of the lease: see [shirabe.Lease].
func (j *Job) Context() context.Context { return j.lease.ctx }

// lentLease returns the lease that ctx carries for a run, or nil.
func (s *Store) lentLease(ctx context.Context, runID string) shirabe.Lease {
	if j, _ := ctx.Value(jobKey{}).(*Job); j != nil && j.RunID == runID && j.lease.store == s {
		return loan{j.lease}
	}
	return nil
}

// loan is a job's lease in the hands of a run.
type loan struct{ *lease }

// Append frees the run in the commit that stops it, so whoever sees that it has
// stopped can send it a message, decide on it or delete it.
func (l loan) Append(ctx context.Context, c shirabe.Commit) error {
	return l.append(ctx, c, Stopped(c.Run.Status))
}

// Release leaves the lease to the job, which says what becomes of a run that has
// not stopped.
func (loan) Release() {}

// Stopped reports whether the run has ended or begun to wait under this job.
func (j *Job) Stopped() bool {
	j.lease.mu.Lock()
	defer j.lease.mu.Unlock()
	return j.lease.deleted
}

// Release gives the lease up. A run that has not stopped is left for [Store.Reap].
// It can follow the methods below.
func (j *Job) Release() { j.lease.Release() }

// HandBack returns the run to the queue, and does not count as a take-over.
func (j *Job) HandBack(ctx context.Context) error {
	defer j.Release()
	return j.fenced(ctx, bind("UPDATE shirabe_queue SET state = 'queued' WHERE run = $1", j.lease.run))
}

// Drop takes the run out of the queue and lists it as failed, without an entry.
// It is for a run whose journal can no longer be read or added to.
func (j *Job) Drop(ctx context.Context, reason string) error {
	defer j.Release()
	fail := bind("UPDATE shirabe_runs SET status = $1, reason = $2, updated = $3 WHERE num = $4",
		string(shirabe.StatusFailed), storable(reason), time.Now().UnixMilli(), j.lease.run)
	return j.fenced(ctx, append([]statement{fail}, recordStop(j.lease.run, shirabe.StatusFailed, false)...)...)
}

// fenced commits a batch if the lease is still the job's, in the way of [fence].
func (j *Job) fenced(ctx context.Context, batch ...statement) error {
	l := j.lease
	check := bind("UPDATE shirabe_runs SET epoch = CASE WHEN epoch = $1 THEN epoch END WHERE num = $2", l.epoch, l.run)
	err := l.store.dialect.commit(ctx, false, append([]statement{check}, batch...))
	if brokeConstraint(err) {
		return l.taken()
	}
	return err
}
