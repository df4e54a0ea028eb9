package storage

import (
	"context"
	"database/sql"
	"time"

	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

const (
	// requestKeyLife is how long a key goes on naming its run.
	requestKeyLife = 24 * time.Hour
	// KeyClaimLife is how long the winner of [RequestKeys.Claim] has to store its
	// run. After that it is taken for dead, and the key is free again.
	KeyClaimLife = time.Minute
)

// RequestKeys holds the idempotency keys that make a request to start a run safe
// to repeat.
type RequestKeys struct{ db *sqldb.DB }

// RequestKey is a tenant's name for one request to start a run.
type RequestKey struct {
	Tenant, Name string
	// Request is a hash of what was asked.
	Request string
	RunID   string
}

// runNotStored is the condition that the run of a key does not exist.
const runNotStored = "NOT EXISTS (SELECT 1 FROM shirabe_runs r WHERE r.id = run)"

// Claim binds a key to k.RunID unless it is bound already, and returns the run that
// it is bound to. The caller that gets its own id back must store that run or call
// [RequestKeys.Release]; for the others it may not exist yet. A key that came with
// another request is a [shirabe.ErrInvalid].
func (ks *RequestKeys) Claim(ctx context.Context, k RequestKey) (runID string, err error) {
	tenant, name, now := sqldb.Text(k.Tenant), sqldb.Text(k.Name), ks.db.Now()
	deleteOld := sqldb.Bind("DELETE FROM shirabe_request_keys WHERE created < "+now+" - $1", requestKeyLife.Milliseconds())
	deleteDeadClaim := sqldb.Bind("DELETE FROM shirabe_request_keys WHERE tenant = $1 AND name = $2 AND created < "+now+" - $3 AND "+runNotStored,
		tenant, name, KeyClaimLife.Milliseconds())
	// The update changes nothing, but makes the statement return the row that won.
	insert := `
		INSERT INTO shirabe_request_keys (tenant, name, request, run, created) VALUES ($1, $2, $3, $4, ` + now + `)
		ON CONFLICT (tenant, name) DO UPDATE SET name = excluded.name RETURNING request, run`

	err = ks.db.Write(ctx, sqldb.SurviveCrash, func(ctx context.Context, tx *sql.Tx) error {
		if err := sqldb.ExecAll(ctx, tx, deleteOld, deleteDeadClaim); err != nil {
			return err
		}
		var request string
		err := tx.QueryRowContext(ctx, insert, tenant, name, k.Request, k.RunID).Scan(&request, &runID)
		if err == nil && request != k.Request {
			return sqldb.Invalid("this idempotency key came with another request before; use a new key for a new request")
		}
		return err
	})
	return runID, err
}

// Release frees the key that was claimed for a run, unless the run was stored.
func (ks *RequestKeys) Release(ctx context.Context, runID string) error {
	return ks.db.Exec(ctx, "DELETE FROM shirabe_request_keys WHERE run = $1 AND "+runNotStored, runID)
}

// deleteRequestKeysOf must come before the deletion of the runs.
func deleteRequestKeysOf(runs []int64) sqldb.Statement {
	return sqldb.Bind("DELETE FROM shirabe_request_keys WHERE run IN (SELECT id FROM shirabe_runs WHERE num IN " + sqldb.List(runs) + ")")
}
