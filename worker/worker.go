package worker

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/riverqueue/river"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/background"
	"github.com/shirabe-agent/shirabe/internal/fair"
	"github.com/shirabe-agent/shirabe/internal/pause"
	"github.com/shirabe-agent/shirabe/internal/storage"
)

const (
	// DefaultConcurrency is how many runs a worker drives at once unless told otherwise.
	// It lets a tenant that is alone have 1,000.
	DefaultConcurrency = 1100
	// DefaultGrace is how long a worker that is stopping lets work finish, unless
	// told otherwise.
	DefaultGrace = 15 * time.Second
	// maxTakeOvers is how often a run is taken over before it is ended as failed,
	// since it may be what brings its workers down. Hand-overs do not count, and
	// each message or decision starts the count again.
	maxTakeOvers = 10
)

// Config describes a [Worker]. Queue and Agent are required.
type Config struct {
	Queue *Queue
	// Agent returns the agent for a run, with the queue's store as its Journal. It
	// is called each time the run is taken up; data is what [shirabe.WithData] was
	// given. An error ends the run as failed, with the error as its reason, except
	// that after a [shirabe.ErrJournal] the run is taken up again.
	//
	// Release, if not nil, is called when the worker has done with the agent.
	Agent func(ctx context.Context, run *shirabe.RunInfo, data json.RawMessage) (agent *shirabe.Agent, release func(), err error)
	// Concurrency caps the runs driven at once. One tenant gets at most ten in eleven
	// of them, and never the last of several. Zero means [DefaultConcurrency].
	Concurrency int
	// Grace is how long a request to Claude or a side effect that has begun gets to
	// finish when the worker stops. Zero means [DefaultGrace].
	Grace time.Duration
	// Logger gets a line for each run that stops and each failure. Nil means none.
	Logger *slog.Logger
	// Webhook, if it has a URL, is told of each run that ends or waits.
	Webhook Webhook
	// Retention is how long a tenant's run is kept after it has ended. Zero means
	// for ever.
	Retention time.Duration
	// OnStop, if not nil, is called for each run that ends or waits on this worker,
	// from many goroutines. Unlike the webhook, it is lost if the process dies.
	OnStop func(*shirabe.Result)
}

// Worker drives the runs of a [Queue].
type Worker struct {
	cfg     Config
	log     *slog.Logger
	signer  *standardwebhooks.Webhook // nil without a webhook
	backoff time.Duration             // before a webhook's second attempt

	ready background.Signal // there may be a run to take
	runs  sync.WaitGroup

	mu sync.Mutex
	// places counts the runs that the worker drives, by tenant.
	places *fair.Shares
}

// New checks a configuration. Its errors match [shirabe.ErrInvalid].
func New(cfg Config) (*Worker, error) {
	switch {
	case cfg.Queue == nil || cfg.Agent == nil:
		return nil, shirabe.Invalid("a worker needs Config.Queue and Config.Agent")
	case cfg.Concurrency < 0:
		return nil, shirabe.Invalid("the concurrency is %d; it cannot be negative", cfg.Concurrency)
	case cfg.Grace < 0:
		return nil, shirabe.Invalid("the grace period is %v; it cannot be negative", cfg.Grace)
	case cfg.Retention < 0:
		return nil, shirabe.Invalid("the retention is %v; give a time, or zero to keep runs for ever", cfg.Retention)
	}
	signer, err := cfg.Webhook.signer()
	if err != nil {
		return nil, err
	}
	cfg.Concurrency = cmp.Or(cfg.Concurrency, DefaultConcurrency)
	cfg.Grace = cmp.Or(cfg.Grace, DefaultGrace)
	log := cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler))
	return &Worker{cfg: cfg, log: log, signer: signer, backoff: webhookBackoff, ready: background.NewSignal(), places: fair.NewShares(cfg.Concurrency)}, nil
}

// Run works until ctx is done, then hands its runs over and returns nil. What has
// begun gets [Config.Grace] to finish. A database that is lost meanwhile is waited
// out.
func (w *Worker) Run(ctx context.Context) error {
	q := w.cfg.Queue
	jobs, err := w.newRiverClient()
	if err != nil {
		return fmt.Errorf("worker: %w", err)
	}
	if !q.waker.add(w.ready) {
		return shirabe.Invalid("the worker is already running")
	}
	defer q.waker.remove(w.ready)

	var background sync.WaitGroup
	background.Go(func() { w.workJobs(ctx, jobs) })
	background.Go(func() { every(ctx, tick, func() { w.reap(ctx) }) })
	background.Go(func() { every(ctx, tick, func() { w.logFailure(ctx, "queueing webhooks", w.queueWebhooks(ctx)) }) })
	background.Go(func() {
		every(ctx, time.Minute, func() { w.logFailure(ctx, "deleting old runs", w.deleteExpired(ctx)) })
	})
	background.Go(func() {
		every(ctx, time.Minute, func() { w.logFailure(ctx, "wiping the traces of deleted rows", q.parts.DB.WipeIfDue(ctx)) })
	})

	runsCtx, handOver := context.WithCancelCause(context.WithoutCancel(ctx))
	defer handOver(nil)
	context.AfterFunc(ctx, func() { handOver(shirabe.HandOverWithin(w.cfg.Grace)) })
	for w.ready.Wait(ctx) {
		w.startRuns(ctx, runsCtx)
	}
	w.runs.Wait()
	background.Wait()
	return nil
}

// workJobs runs River's client until ctx is done. If that cannot start, it is
// tried again each second.
func (w *Worker) workJobs(ctx context.Context, jobs *river.Client[*sql.Tx]) {
	for {
		err := jobs.Start(ctx)
		if err == nil {
			break
		}
		w.logFailure(ctx, "listening for work", err)
		if pause.For(ctx, time.Second) != nil {
			return
		}
	}
	<-ctx.Done()
	select {
	case <-jobs.Stopped():
	case <-time.After(attemptTime):
	}
}

// placesNow returns a copy of the worker's places.
func (w *Worker) placesNow() *fair.Shares {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.places.Clone()
}

// startRuns starts runs under runsCtx, until there is no more room or no more are ready.
func (w *Worker) startRuns(ctx, runsCtx context.Context) {
	for ctx.Err() == nil {
		places := w.placesNow()
		if places.Free() == 0 {
			return
		}
		// A take that was cut off in its commit could leave runs that nobody drives
		// until their leases have run out.
		taken, err := w.cfg.Queue.parts.Queue.Take(context.WithoutCancel(ctx), places)
		w.logFailure(ctx, "taking runs", err)
		if len(taken) == 0 {
			return
		}
		for _, run := range taken {
			w.start(runsCtx, run)
		}
	}
}

// start drives a run on a goroutine of its own, which holds one of the worker's places.
func (w *Worker) start(ctx context.Context, run *storage.Assignment) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.places.Take(run.Tenant)
	w.runs.Go(func() {
		w.work(ctx, run)
		w.mu.Lock()
		defer w.mu.Unlock()
		w.places.Release(run.Tenant)
		w.ready.Raise()
	})
}

// reap queues the runs of dead workers again. It also has the worker look for runs,
// in case a wake-up was lost.
func (w *Worker) reap(ctx context.Context) {
	reaped, err := w.cfg.Queue.parts.Queue.Reap(ctx)
	w.logFailure(ctx, "looking for lost runs", err)
	for _, id := range reaped {
		w.log.WarnContext(ctx, "a run lost its worker and was queued again", "run", id)
	}
	w.ready.Raise()
}

// deleteExpired deletes what has been kept for long enough.
func (w *Worker) deleteExpired(ctx context.Context) error {
	parts := w.cfg.Queue.parts
	if w.signer == nil {
		// They are kept for a while, since another worker may have a webhook.
		if err := parts.Stops.Drop(ctx, time.Now().Add(-time.Hour)); err != nil {
			return err
		}
	}
	if err := parts.Uploads.Expire(ctx); err != nil {
		return err
	}
	if err := parts.RequestKeys.Expire(ctx); err != nil {
		return err
	}
	if err := parts.Collections.Expire(ctx); err != nil {
		return err
	}
	if err := parts.Accounts.DropOldReservations(ctx); err != nil {
		return err
	}
	if w.cfg.Retention == 0 {
		return nil
	}
	deleted, err := parts.Eraser.Expire(ctx, time.Now().Add(-w.cfg.Retention))
	if deleted > 0 {
		w.log.InfoContext(ctx, "old runs were deleted", "runs", deleted)
	}
	return err
}

// logFailure logs an error, unless it is nil or the worker is stopping.
func (w *Worker) logFailure(ctx context.Context, task string, err error) {
	if err != nil && ctx.Err() == nil {
		w.log.ErrorContext(ctx, "a task failed and will be tried again", "task", task, "error", err)
	}
}
