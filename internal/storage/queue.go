package storage

import (
	"context"
	"database/sql"

	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

// Queue holds the runs that are the workers' to do. A run enters it in the commit
// that queues it, and leaves in the commit that ends it.
type Queue struct {
	db       *sqldb.DB
	leases   *Leases
	accounts *Accounts
}

// Depth counts the runs in the queue, of all tenants.
type Depth struct {
	// Queued have yet to get a worker, and Running have one.
	Queued, Running int
}

// Depth counts the runs in the queue.
func (q *Queue) Depth(ctx context.Context) (Depth, error) {
	const query = "SELECT count(*) FILTER (WHERE state = 'queued'), count(*) FILTER (WHERE state = 'taken') FROM shirabe_queue"
	var d Depth
	err := q.db.Read(ctx, func(ctx context.Context, tx *sql.Tx) error {
		return tx.QueryRowContext(ctx, query).Scan(&d.Queued, &d.Running)
	})
	return d, err
}

// exclusively runs f in a transaction, while no other process takes or reaps runs.
func (q *Queue) exclusively(ctx context.Context, f sqldb.TxFunc) error {
	return q.db.Write(ctx, sqldb.SurviveCrash, func(ctx context.Context, tx *sql.Tx) error {
		if err := q.db.Lock(ctx, tx, "queue"); err != nil {
			return err
		}
		return f(ctx, tx)
	})
}
