package storage

import (
	"context"
	"database/sql"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

// Stops holds the news of queued runs that have stopped, until a worker passes it on.
type Stops struct{ db *sqldb.DB }

// A Stop says that a run in the queue has ended, or waits for a decision.
type Stop struct {
	RunID string
	// Seq is that of the entry that stopped it.
	Seq    int
	At     time.Time
	Tenant string
	Status shirabe.Status
	Reason string
	// Cost, Unconfirmed, OutOfBudget and HandedOver are as in [shirabe.Result].
	Cost, Unconfirmed       float64
	OutOfBudget, HandedOver bool
}

// recordStop returns the statements that follow the update of a stopped run's row.
// They do nothing unless the run is in the queue. One that waits for a decision
// stays there, so that its end is told of too.
func recordStop(run int64, status shirabe.Status, outOfBudget bool) []sqldb.Statement {
	const insert = `
		INSERT INTO shirabe_stops (run, seq, at, tenant, status, reason, handed_over, out_of_budget, cost, unconfirmed)
		SELECT r.id, r.entries - 1, r.updated, q.tenant, r.status, r.reason, r.handed_over, $2,
			(SELECT sum(cost) FROM shirabe_runs WHERE root = r.id), (SELECT sum(unconfirmed) FROM shirabe_runs WHERE root = r.id)
		FROM shirabe_queue q JOIN shirabe_runs r ON r.num = q.run WHERE q.run = $1 AND q.state <> r.status`
	leave := "DELETE FROM shirabe_queue WHERE run = $1"
	if status == shirabe.StatusWaiting {
		leave = "UPDATE shirabe_queue SET state = 'waiting' WHERE run = $1"
	}
	return []sqldb.Statement{sqldb.Bind(insert, run, outOfBudget), sqldb.Bind(leave, run)}
}

// Pass hands on each stop once, in batches. It calls receive in the transaction that
// removes them, so they stay if that fails.
func (s *Stops) Pass(ctx context.Context, receive func(context.Context, *sql.Tx, []Stop) error) error {
	for {
		var some bool
		err := s.db.Read(ctx, func(ctx context.Context, tx *sql.Tx) error {
			return tx.QueryRowContext(ctx, "SELECT EXISTS (SELECT 1 FROM shirabe_stops)").Scan(&some)
		})
		if err != nil || !some {
			return err
		}
		err = s.db.Write(ctx, sqldb.SurviveCrash, func(ctx context.Context, tx *sql.Tx) error {
			stops, err := s.removeOldest(ctx, tx)
			if err != nil || len(stops) == 0 {
				return err
			}
			return receive(ctx, tx, stops)
		})
		if err != nil {
			return err
		}
	}
}

func (s *Stops) removeOldest(ctx context.Context, tx *sql.Tx) ([]Stop, error) {
	if err := s.db.Lock(ctx, tx, "stops"); err != nil {
		return nil, err
	}
	remove := sqldb.Bind(`
		DELETE FROM shirabe_stops WHERE num IN (SELECT num FROM shirabe_stops ORDER BY num LIMIT $1)
		RETURNING run, seq, at, tenant, status, reason, cost, unconfirmed, out_of_budget, handed_over`, runsPerTransaction)
	return sqldb.Collect(ctx, tx, remove, func(rows *sql.Rows, stop *Stop) error {
		var at int64
		err := rows.Scan(&stop.RunID, &stop.Seq, &at, &stop.Tenant, &stop.Status, &stop.Reason, &stop.Cost, &stop.Unconfirmed, &stop.OutOfBudget, &stop.HandedOver)
		stop.At = sqldb.Time(at)
		return err
	})
}

// Drop forgets the stops from before a time.
func (s *Stops) Drop(ctx context.Context, before time.Time) error {
	return s.db.Exec(ctx, "DELETE FROM shirabe_stops WHERE at < $1", before.UnixMilli())
}
