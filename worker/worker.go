package worker

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/pause"
)

const (
	// DefaultConcurrency is how many runs a worker drives at once unless told otherwise.
	DefaultConcurrency = 1000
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
	// Concurrency caps the runs driven at once. Zero means [DefaultConcurrency].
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

	ready  signal // there may be a run to take
	active atomic.Int64
	runs   sync.WaitGroup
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
	return &Worker{cfg: cfg, log: cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler)), signer: signer, backoff: webhookBackoff, ready: newSignal()}, nil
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
	if !q.enrol(w) {
		return shirabe.Invalid("the worker is already running")
	}
	defer q.dismiss(w)

	var chores sync.WaitGroup
	chores.Go(func() {
		for w.failed(ctx, "listening for work", jobs.Start(ctx)) {
			if pause.For(ctx, time.Second) != nil {
				return
			}
		}
		<-ctx.Done()
		select {
		case <-jobs.Stopped():
		case <-time.After(patience):
		}
	})
	chores.Go(func() { every(ctx, tick, func() { w.reap(ctx) }) })
	chores.Go(func() { every(ctx, tick, func() { w.failed(ctx, "queueing webhooks", w.queueWebhooks(ctx)) }) })
	chores.Go(func() { every(ctx, time.Minute, func() { w.failed(ctx, "deleting old runs", w.tidy(ctx)) }) })

	runs, handOver := context.WithCancelCause(context.WithoutCancel(ctx))
	defer handOver(nil)
	context.AfterFunc(ctx, func() { handOver(shirabe.HandOverWithin(w.cfg.Grace)) })
	for w.ready.wait(ctx) {
		w.fill(ctx, runs)
	}
	w.runs.Wait()
	chores.Wait()
	return nil
}

func (q *Queue) enrol(w *Worker) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	known := q.workers[w]
	q.workers[w] = true
	return !known
}

func (q *Queue) dismiss(w *Worker) {
	q.mu.Lock()
	defer q.mu.Unlock()
	delete(q.workers, w)
}

func (w *Worker) room() int { return w.cfg.Concurrency - int(w.active.Load()) }

// fill starts runs until there is no more room, or no more are ready.
func (w *Worker) fill(ctx, runs context.Context) {
	for w.room() > 0 && ctx.Err() == nil {
		// Cut off in its commit, it could leave runs that wait for their leases to run out.
		jobs, err := w.cfg.Queue.store.Take(context.WithoutCancel(ctx), w.room())
		if w.failed(ctx, "taking runs", err) || len(jobs) == 0 {
			return
		}
		for _, job := range jobs {
			w.active.Add(1)
			w.runs.Go(func() {
				w.work(runs, job)
				w.active.Add(-1)
				w.ready.raise()
			})
		}
	}
}

// reap frees the runs of dead workers, and makes good any wake-up that was lost.
func (w *Worker) reap(ctx context.Context) {
	reaped, err := w.cfg.Queue.store.Reap(ctx)
	w.failed(ctx, "looking for lost runs", err)
	for _, id := range reaped {
		w.log.WarnContext(ctx, "a run lost its worker and was queued again", "run", id)
	}
	w.ready.raise()
}

// tidy deletes what has been kept for long enough.
func (w *Worker) tidy(ctx context.Context) error {
	s := w.cfg.Queue.store
	if w.signer == nil {
		// Not at once: another worker may have a webhook.
		if err := s.DropStops(ctx, time.Now().Add(-time.Hour)); err != nil {
			return err
		}
	}
	if err := s.ExpireUploads(ctx); err != nil || w.cfg.Retention == 0 {
		return err
	}
	deleted, err := s.Expire(ctx, time.Now().Add(-w.cfg.Retention))
	if deleted > 0 {
		w.log.InfoContext(ctx, "old runs were deleted", "runs", deleted)
	}
	return err
}

// failed reports whether err is one, and logs it unless the worker is stopping.
func (w *Worker) failed(ctx context.Context, doing string, err error) bool {
	if err != nil && ctx.Err() == nil {
		w.log.ErrorContext(ctx, "a task failed and will be tried again", "task", doing, "error", err)
	}
	return err != nil
}
