package worker

import (
	"context"
	"database/sql"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/shirabe-agent/shirabe/internal/pause"
	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

// jobQueue is a process's connection to River. A job is always one of River's, and
// there are two kinds: a [wakeUp] and a webhook's [delivery].
type jobQueue struct {
	driver riverdriver.Driver[*sql.Tx]
	// inserter works no jobs. Each worker has a client of its own for that.
	inserter *river.Client[*sql.Tx]
	// listeners are PostgreSQL's connections for notifications, and nil on SQLite.
	listeners *pgxpool.Pool
}

// openJobQueue creates or upgrades River's tables.
func openJobQueue(ctx context.Context, db *sqldb.DB) (_ *jobQueue, err error) {
	q := &jobQueue{driver: riversqlite.New(db.Pool())}
	if postgres := db.Postgres(); postgres != nil {
		q.listeners, err = pgxpool.New(ctx, postgres.ConnString())
		if err != nil {
			return nil, err
		}
		q.driver = riverdatabasesql.NewWithPgxListener(db.Pool(), q.listeners)
	}
	quiet := slog.New(slog.DiscardHandler)
	if err := q.migrate(ctx, quiet); err != nil {
		q.close()
		return nil, err
	}
	q.inserter, err = river.NewClient(q.driver, &river.Config{Logger: quiet, FetchCooldown: river.FetchCooldownMin})
	if err != nil {
		q.close()
		return nil, err
	}
	return q, nil
}

func (q *jobQueue) close() {
	if q.listeners != nil {
		q.listeners.Close()
	}
}

// migrate tries again on failure, since River takes no lock: of processes that start
// together, all but one fail at each step.
func (q *jobQueue) migrate(ctx context.Context, log *slog.Logger) error {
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

// newRiverClient returns the client that works this worker's jobs.
func (w *Worker) newRiverClient() (*river.Client[*sql.Tx], error) {
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(context.Context, *river.Job[wakeUp]) error {
		w.ready.Raise()
		if !w.placesNow().HasPlaceForAll() {
			w.cfg.Queue.relay.passWakeUp()
		}
		return nil
	}))
	river.AddWorker(workers, &webhookSender{hook: w.cfg.Webhook, signer: w.signer, log: w.log, backoff: w.backoff})
	queues := map[string]river.QueueConfig{wakeQueue: {MaxWorkers: 100}}
	if w.signer != nil {
		queues[webhookQueue] = river.QueueConfig{MaxWorkers: webhooksAtOnce}
	}
	return river.NewClient(w.cfg.Queue.jobs.driver, &river.Config{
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
