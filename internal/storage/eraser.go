package storage

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

// Eraser deletes top-level runs, with their sub-runs, sources, spend, request keys
// and the uploads that only they use. It refuses with [shirabe.ErrBusy] to delete a
// run that is being driven.
type Eraser struct {
	db     *sqldb.DB
	leases *Leases
}

// Delete erases the runs r that meet the conditions, and then rewrites a SQLite
// file so that no trace stays. It returns how many it erased, also with an error.
func (e *Eraser) Delete(ctx context.Context, where *sqldb.Conditions) (int, error) {
	return e.deleteAndScrub(ctx, where, e.db.Scrub)
}

// DeleteBriefly erases one of a tenant's runs. It is for a server, in which one
// caller must not hold up the others, so a SQLite file is wiped and not rewritten.
func (e *Eraser) DeleteBriefly(ctx context.Context, tenant, runID string) error {
	_, err := e.deleteAndScrub(ctx, sqldb.Where("r.id = ? AND r.owner = ?", sqldb.Text(runID), sqldb.Text(tenant)), e.db.Wipe)
	return err
}

// Expire erases the tenants' runs that ended before a time, and returns how many.
// A SQLite file is wiped, since a rewrite would stall the runs in progress.
func (e *Eraser) Expire(ctx context.Context, before time.Time) (int, error) {
	where := sqldb.Where("r.updated < ? AND r.created < ?", before.UnixMilli(), before.UnixMilli())
	where.Add("r.status NOT IN ('queued', 'running', 'waiting') AND r.owner IN (SELECT name FROM shirabe_tenants)")
	return e.deleteAndScrub(ctx, where, e.db.Wipe)
}

func (e *Eraser) deleteAndScrub(ctx context.Context, where *sqldb.Conditions, scrub func(context.Context) error) (int, error) {
	deleted, err := e.deleteAll(ctx, where)
	if deleted == 0 {
		return 0, err
	}
	if scrubErr := scrub(ctx); scrubErr != nil {
		err = errors.Join(err, fmt.Errorf("%w; the runs are deleted, but traces may stay in the file until the next deletion", scrubErr))
	}
	return deleted, err
}

func (e *Eraser) deleteAll(ctx context.Context, where *sqldb.Conditions) (deleted int, err error) {
	where.Add("r.parent = ''")
	for {
		n, err := e.deleteSome(ctx, where)
		deleted += n
		if err != nil {
			return deleted, err
		}
		if n < runsPerTransaction {
			return deleted, purgeBlobs(ctx, e.db)
		}
	}
}

func (e *Eraser) deleteSome(ctx context.Context, where *sqldb.Conditions) (int, error) {
	// The update locks the rows, so none can be claimed once it is known to be free.
	// It repeats the conditions, for a row that changed while it waited for its lock.
	lock := sqldb.Bind(fmt.Sprintf(`
		UPDATE shirabe_runs AS r SET epoch = epoch + 1
		WHERE num IN (SELECT r.num FROM shirabe_runs r WHERE %[1]s LIMIT %[2]d) AND %[1]s RETURNING num`, where, runsPerTransaction), where.Args...)
	var runs []int64
	err := e.db.Write(ctx, sqldb.SurvivePowerLoss, func(ctx context.Context, tx *sql.Tx) (err error) {
		runs, err = sqldb.Numbers(ctx, tx, lock)
		if err != nil {
			return err
		}
		holders, err := e.leases.Live(ctx, tx, where)
		if err != nil {
			return err
		}
		if len(holders) > 0 {
			return Busy("run %s is being driven by process %d; cancel it before you delete it", holders[0].root, holders[0].pid)
		}
		if err := eraseUploadsOf(ctx, e.db, tx, runs); err != nil {
			return err
		}
		deleteRuns := sqldb.Bind("DELETE FROM shirabe_runs WHERE num IN " + sqldb.List(runs))
		return sqldb.ExecAll(ctx, tx, deleteRequestKeysOf(runs), deleteRuns)
	})
	if err != nil {
		return 0, err
	}
	return len(runs), nil
}
