package worker

import (
	"context"
	"database/sql"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/shirabe-agent/shirabe/internal/pause"
)

// River carries two kinds of job: wake-ups and webhooks. A wake-up names no run,
// since the choice of run depends on the tenants' limits at the time.

const (
	wakeQueue    = "shirabe_wake"
	webhookQueue = "shirabe_webhook"
)

type wakeUp struct{}

func (wakeUp) Kind() string { return "shirabe_wake" }

func (wakeUp) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: wakeQueue, MaxAttempts: 1}
}

func (q *Queue) openRiver(ctx context.Context) (err error) {
	db, postgres := q.store.SQL()
	q.driver, q.closeDriver = riversqlite.New(db), func() {}
	if postgres != nil {
		cfg, err := pgxpool.ParseConfig(postgres.ConnString())
		if err != nil {
			return err
		}
		listeners, err := pgxpool.NewWithConfig(ctx, cfg)
		if err != nil {
			return err
		}
		q.driver, q.closeDriver = riverdatabasesql.NewWithPgxListener(db, listeners), listeners.Close
	}
	quiet := slog.New(slog.DiscardHandler)
	err = q.migrateRiver(ctx, quiet)
	if err == nil {
		q.jobs, err = river.NewClient(q.driver, &river.Config{Logger: quiet, FetchCooldown: river.FetchCooldownMin})
	}
	if err != nil {
		q.closeDriver()
	}
	return err
}

// migrateRiver tries again on failure, since River takes no lock: of processes
// that start together, all but one fail at each step.
func (q *Queue) migrateRiver(ctx context.Context, log *slog.Logger) error {
	migrator, err := rivermigrate.New(q.driver, &rivermigrate.Config{Logger: log})
	if err != nil {
		return err
	}
	for range len(migrator.AllVersions()) * 2 {
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
		if err == nil || pause.For(ctx, 200*time.Millisecond) != nil {
			break
		}
	}
	return err
}

// wake tells workers that a run is ready. It follows the release of the run's
// lease: a job in the transaction that queues the run would come too soon.
func (q *Queue) wake() {
	q.nudge()
	q.unsent.raise()
}

// nudge wakes the workers of this process.
func (q *Queue) nudge() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for w := range q.workers {
		w.ready.raise()
	}
}

// sendWakeUps inserts one job for all the runs queued since the last.
func (q *Queue) sendWakeUps(ctx context.Context) {
	for q.unsent.wait(ctx) {
		q.insertWakeUp(ctx)
		_ = pause.For(ctx, 10*time.Millisecond)
	}
}

func (q *Queue) insertWakeUp(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_, _ = q.jobs.Insert(ctx, wakeUp{}, nil) // without it, a worker finds the run at its next tick
}

// newRiverClient returns the client that works this worker's jobs.
func (w *Worker) newRiverClient() (*river.Client[*sql.Tx], error) {
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(context.Context, *river.Job[wakeUp]) error {
		w.ready.raise()
		if w.room() == 0 {
			w.cfg.Queue.relay.passWakeUp()
		}
		return nil
	}))
	river.AddWorker(workers, &webhookSender{hook: w.cfg.Webhook, signer: w.signer, log: w.log, backoff: w.backoff})
	queues := map[string]river.QueueConfig{wakeQueue: {MaxWorkers: 100}}
	if w.signer != nil {
		queues[webhookQueue] = river.QueueConfig{MaxWorkers: webhooksAtOnce}
	}
	return river.NewClient(w.cfg.Queue.driver, &river.Config{
		Queues: queues, Workers: workers, Logger: slog.New(warningsOnly{w.log.Handler()}),
		FetchCooldown: river.FetchCooldownMin, JobTimeout: webhookTimeout, RescueStuckJobsAfter: 2 * webhookTimeout,
		CompletedJobRetentionPeriod: time.Minute,
	})
}

// warningsOnly keeps River's routine reports out of the log.
type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}
