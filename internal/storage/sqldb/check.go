package sqldb

import (
	"context"
	"fmt"
)

// Check reads all of a SQLite file for damage, or asks PostgreSQL whether it would
// take a write. It changes nothing.
func (db *DB) Check(ctx context.Context) error {
	if db.postgres != nil {
		if err := db.Exec(ctx, "DELETE FROM shirabe_runs WHERE FALSE"); err != nil {
			return fmt.Errorf("%w; it cannot be written to, so name the primary server and a user who may write", err)
		}
		return nil
	}
	// This has no time limit, since a large file takes longer than a transaction may.
	var verdict string
	err := db.reader.QueryRowContext(ctx, "PRAGMA quick_check(1)").Scan(&verdict)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err == nil && verdict != "ok" {
		err = ErrDamaged
	}
	return db.explain(err)
}
