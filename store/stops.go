package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/shirabe-agent/shirabe"
)

// Stopped reports whether a run has ended or waits for a decision, so that no
// worker will go on with it unasked.
func Stopped(status shirabe.Status) bool {
	return status != shirabe.StatusQueued && status != shirabe.StatusRunning && status != shirabe.StatusInterrupted
}

// Stop says that a run in the queue has ended, or waits for a decision.
type Stop struct {
	RunID string
	// Seq is that of the entry that stopped it.
	Seq    int
	At     time.Time
	Tenant string
	Status shirabe.Status
	Reason string
	// Cost, Unconfirmed and OutOfBudget are as in [shirabe.Result].
	Cost, Unconfirmed float64
	OutOfBudget       bool
}

// recordStop follows the update of a run's row, and does nothing unless the run is
// in the queue. One that waits stays there, so that its end is told of too.
func recordStop(run int64, status shirabe.Status, outOfBudget bool) []statement {
	leave := "DELETE FROM shirabe_queue WHERE run = $1"
	if status == shirabe.StatusWaiting {
		leave = "UPDATE shirabe_queue SET state = 'waiting' WHERE run = $1"
	}
	return []statement{
		bind(`
			INSERT INTO shirabe_stops (run, seq, at, tenant, status, reason, out_of_budget, cost, unconfirmed)
			SELECT r.id, r.entries - 1, r.updated, q.tenant, r.status, r.reason, $2,
				(SELECT sum(cost) FROM shirabe_runs WHERE root = r.id), (SELECT sum(unconfirmed) FROM shirabe_runs WHERE root = r.id)
			FROM shirabe_queue q JOIN shirabe_runs r ON r.num = q.run WHERE q.run = $1 AND q.state <> r.status`, run, outOfBudget),
		bind(leave, run),
	}
}

// PassStops hands on each stop once, in batches: pass works in the transaction
// that removes them.
func (s *Store) PassStops(ctx context.Context, pass func(context.Context, *sql.Tx, []Stop) error) error {
	const oldest = "SELECT num FROM shirabe_stops ORDER BY num LIMIT 200"
	for {
		var some bool
		err := s.read(ctx, func(ctx context.Context, tx *sql.Tx) error {
			return tx.QueryRowContext(ctx, "SELECT EXISTS ("+oldest+")").Scan(&some)
		})
		if err != nil || !some {
			return err
		}
		err = s.write(ctx, false, func(ctx context.Context, tx *sql.Tx) error {
			if err := s.lock(ctx, tx, "stops"); err != nil {
				return err
			}
			var stops []Stop
			err := each(ctx, tx, "DELETE FROM shirabe_stops WHERE num IN ("+oldest+") RETURNING run, seq, at, tenant, status, reason, cost, unconfirmed, out_of_budget", nil, func(rows *sql.Rows) error {
				var st Stop
				var at int64
				err := rows.Scan(&st.RunID, &st.Seq, &at, &st.Tenant, &st.Status, &st.Reason, &st.Cost, &st.Unconfirmed, &st.OutOfBudget)
				st.At = time.UnixMilli(at).UTC()
				stops = append(stops, st)
				return err
			})
			if err != nil || len(stops) == 0 {
				return err
			}
			return pass(ctx, tx, stops)
		})
		if err != nil {
			return err
		}
	}
}

// DropStops forgets the stops from before a time.
func (s *Store) DropStops(ctx context.Context, before time.Time) error {
	return s.exec(ctx, "DELETE FROM shirabe_stops WHERE at < $1", before.UnixMilli())
}
