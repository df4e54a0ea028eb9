package storage

import (
	"context"
	"database/sql"
	"slices"

	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

// Reap puts back the runs whose worker has died, stalled or given up, and returns
// their ids. Each keeps its place in its tenant's queue.
func (q *Queue) Reap(ctx context.Context) (runIDs []string, err error) {
	orphans, err := q.orphans(ctx)
	if err != nil {
		return nil, err
	}
	for some := range slices.Chunk(orphans, runsPerTransaction) {
		var reaped []seizedRun
		err := q.exclusively(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
			reaped, err = q.seize(ctx, tx, some, "SET state = 'queued', take_overs = take_overs + 1 WHERE state = 'taken'")
			if err != nil {
				return err
			}
			return sqldb.ExecAll(ctx, tx, q.accounts.expectSettlement(numbersOf(reaped)))
		})
		if err != nil {
			return runIDs, err
		}
		for _, run := range reaped {
			runIDs = append(runIDs, run.id)
		}
	}
	return runIDs, nil
}

// orphans returns the runs that were taken and that nobody holds.
func (q *Queue) orphans(ctx context.Context) ([]int64, error) {
	// This store's own runs are held, even if their renewal is late.
	held := map[int64]bool{}
	for _, l := range q.leases.own() {
		held[l.run] = true
	}
	var taken []int64
	err := q.db.Read(ctx, func(ctx context.Context, tx *sql.Tx) error {
		holders, err := q.leases.Live(ctx, tx, new(sqldb.Conditions))
		if err != nil {
			return err
		}
		for _, h := range holders {
			held[h.Run] = true
		}
		taken, err = sqldb.Numbers(ctx, tx, sqldb.Bind("SELECT run FROM shirabe_queue WHERE state = 'taken'"))
		return err
	})
	return slices.DeleteFunc(taken, func(run int64) bool { return held[run] }), err
}
