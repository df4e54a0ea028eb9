package worker

import (
	"context"
	"database/sql"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"github.com/shirabe-agent/shirabe/internal/background"
	"github.com/shirabe-agent/shirabe/internal/pause"
)

const wakeQueue = "shirabe_wake"

// wakeUp is the job that has a worker look for runs. It names no run, since the
// choice of run depends on the tenants' limits at the time.
type wakeUp struct{}

func (wakeUp) Kind() string { return "shirabe_wake" }

func (wakeUp) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: wakeQueue, MaxAttempts: 1}
}

// A waker tells workers that a run is ready: those of this process directly, and
// others by a job. A worker that is not told finds the run at its next tick.
type waker struct {
	jobs *river.Client[*sql.Tx]
	// jobDue is raised when a run has been queued since the last job.
	jobDue background.Signal

	mu sync.Mutex
	// local has the signal that each worker of this process waits on.
	local map[background.Signal]bool
}

func newWaker(jobs *river.Client[*sql.Tx]) *waker {
	return &waker{jobs: jobs, jobDue: background.NewSignal(), local: map[background.Signal]bool{}}
}

// add reports false if the signal is there already.
func (w *waker) add(ready background.Signal) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	known := w.local[ready]
	w.local[ready] = true
	return !known
}

func (w *waker) remove(ready background.Signal) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.local, ready)
}

// wakeAll is called once the lease of a queued run has been released. A job in the
// transaction that queues the run would come too soon.
func (w *waker) wakeAll() {
	w.wakeLocal()
	w.jobDue.Raise()
}

func (w *waker) wakeLocal() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for ready := range w.local {
		ready.Raise()
	}
}

// insertJobs inserts one job for all the runs queued since the last, until ctx is done.
func (w *waker) insertJobs(ctx context.Context) {
	for w.jobDue.Wait(ctx) {
		w.insertJob(ctx)
		_ = pause.For(ctx, 10*time.Millisecond)
	}
}

// flush inserts the job that is due, if one is, as for runs that were just handed over.
func (w *waker) flush(ctx context.Context) {
	if w.jobDue.IsRaised() {
		w.insertJob(ctx)
	}
}

func (w *waker) insertJob(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, attemptTime)
	defer cancel()
	_, _ = w.jobs.Insert(ctx, wakeUp{}, nil) // a failure only delays the run by a tick
}
