package sqldb

import (
	"context"
	"database/sql"
	"strconv"
)

// Lock makes the transactions that give the same name take turns, from here to
// their end. SQLite's writers do so anyway.
//
// A process that freezes must not stall the others for long, so PostgreSQL is told
// to end a holder that goes silent. And each process lets only one transaction wait
// for a lock: if it froze, each of its waiters would get the lock and go silent in
// turn.
func (db *DB) Lock(ctx context.Context, tx *sql.Tx, name string) error {
	if db.postgres == nil {
		return nil
	}
	found, _ := db.locks.LoadOrStore(name, make(chan struct{}, 1))
	turnstile := found.(chan struct{})
	select {
	case turnstile <- struct{}{}:
		defer func() { <-turnstile }()
	case <-ctx.Done():
		return ctx.Err()
	}
	const query = "SELECT set_config('idle_in_transaction_session_timeout', $1, true), pg_advisory_xact_lock(hashtext($2), hashtext(current_schema()))"
	maxSilence := db.Timing.Lease / 4
	_, err := tx.ExecContext(ctx, query, strconv.FormatInt(maxSilence.Milliseconds(), 10), "shirabe "+name)
	return err
}
