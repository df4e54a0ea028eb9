package storage

import (
	"context"
	"database/sql"
	"maps"
	"slices"

	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

// A seizedRun is a run in the queue whose earlier holders have been fenced out.
type seizedRun struct {
	// grant is the run's next.
	grant
	id, tenant string
	takeOvers  int
	// cancelled is set if its last holder was asked to stop, and may never have heard.
	cancelled bool
}

// seize is [Leases.evict] for many runs in the queue, in as few round trips as for
// one. It applies change, a SET and a WHERE, to their rows there. It returns the
// runs in order, without those that a live process holds or that change leaves out.
func (q *Queue) seize(ctx context.Context, tx *sql.Tx, runs []int64, change string) ([]seizedRun, error) {
	if len(runs) == 0 {
		return nil, nil
	}
	free, err := q.lockFreeRuns(ctx, tx, runs)
	if err != nil {
		return nil, err
	}
	update := "UPDATE shirabe_queue " + change + " AND run IN " + sqldb.List(slices.Collect(maps.Keys(free))) + " RETURNING run, take_overs, stop"
	seized, err := sqldb.Collect(ctx, tx, sqldb.Bind(update), func(rows *sql.Rows, r *seizedRun) error {
		err := rows.Scan(&r.run, &r.takeOvers, &r.cancelled)
		locked := free[r.run]
		r.epoch, r.id, r.tenant = locked.epoch, locked.id, locked.tenant
		return err
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(seized, func(a, b seizedRun) int { return slices.Index(runs, a.run) - slices.Index(runs, b.run) })
	return seized, sqldb.ExecAll(ctx, tx, fenceOut(treesOf(numbersOf(seized)))...)
}

// lockFreeRuns locks the rows of runs, and returns by number those of which no live
// process holds any part.
func (q *Queue) lockFreeRuns(ctx context.Context, tx *sql.Tx, runs []int64) (map[int64]seizedRun, error) {
	lock := sqldb.Bind("UPDATE shirabe_runs SET epoch = epoch WHERE num IN " + sqldb.List(runs) + " RETURNING num, epoch + 1, id, owner")
	locked, err := sqldb.Collect(ctx, tx, lock, func(rows *sql.Rows, r *seizedRun) error {
		return rows.Scan(&r.run, &r.epoch, &r.id, &r.tenant)
	})
	if err != nil {
		return nil, err
	}
	holders, err := q.leases.Live(ctx, tx, sqldb.Where("l.run IN "+treesOf(runs)))
	if err != nil {
		return nil, err
	}
	free := map[int64]seizedRun{}
	for _, r := range locked {
		if !slices.ContainsFunc(holders, func(h Holder) bool { return h.root == r.id }) {
			free[r.run] = r
		}
	}
	return free, nil
}

func numbersOf(runs []seizedRun) []int64 {
	numbers := make([]int64, len(runs))
	for i, r := range runs {
		numbers[i] = r.run
	}
	return numbers
}

// treesOf selects some top-level runs and their sub-runs.
func treesOf(runs []int64) string {
	return "(SELECT num FROM shirabe_runs WHERE root IN (SELECT id FROM shirabe_runs WHERE num IN " + sqldb.List(runs) + "))"
}
