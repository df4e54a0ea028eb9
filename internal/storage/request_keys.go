package storage

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

// requestKeyLife is how long a key goes on naming its run.
const requestKeyLife = 24 * time.Hour

// ErrKeyReused means that a key came with another request before.
var ErrKeyReused = errors.New("store: this idempotency key came with another request before; use a new key for a new request")

// RequestKeys holds the idempotency keys that make a request to queue a run safe
// to repeat.
type RequestKeys struct{ db *sqldb.DB }

// RequestKey is a tenant's name for one request.
type RequestKey struct {
	Tenant, Name string
	// Request is a hash of what was asked.
	Request string
}

type requestKeyKey struct{}

// WithRequestKey returns a context in which [Queue.Enqueue] stores k in the commit
// that queues the run. That commit fails if k is taken, so of any number of requests
// with one key, in any processes, exactly one has an effect.
func WithRequestKey(ctx context.Context, k RequestKey) context.Context {
	return context.WithValue(ctx, requestKeyKey{}, k)
}

// Find returns the run that was queued with a key, or "" if there is none. It
// returns [ErrKeyReused] if that was for another request.
func (ks *RequestKeys) Find(ctx context.Context, k RequestKey) (runID string, err error) {
	query := `SELECT k.request, k.run FROM shirabe_request_keys k JOIN shirabe_runs r ON r.id = k.run
		WHERE k.tenant = $1 AND k.name = $2 AND k.created >= ` + ks.db.Now() + " - $3"
	var request string
	err = ks.db.Read(ctx, func(ctx context.Context, tx *sql.Tx) error {
		return tx.QueryRowContext(ctx, query, sqldb.Text(k.Tenant), sqldb.Text(k.Name), requestKeyLife.Milliseconds()).Scan(&request, &runID)
	})
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return "", nil
	case err == nil && request != k.Request:
		return "", ErrKeyReused
	}
	return runID, err
}

// Expire forgets the keys that are too old to name a run.
func (ks *RequestKeys) Expire(ctx context.Context) error {
	return ks.db.Exec(ctx, "DELETE FROM shirabe_request_keys WHERE created < "+ks.db.Now()+" - $1", requestKeyLife.Milliseconds())
}

// storeRequestKey binds the key in ctx, if there is one, to a run.
func storeRequestKey(ctx context.Context, db *sqldb.DB, runID string) []sqldb.Statement {
	k, hasKey := ctx.Value(requestKeyKey{}).(RequestKey)
	if !hasKey {
		return nil
	}
	tenant, name := sqldb.Text(k.Tenant), sqldb.Text(k.Name)
	return []sqldb.Statement{
		sqldb.Bind("DELETE FROM shirabe_request_keys WHERE tenant = $1 AND name = $2 AND created < "+db.Now()+" - $3", tenant, name, requestKeyLife.Milliseconds()),
		sqldb.Bind("INSERT INTO shirabe_request_keys (tenant, name, request, run, created) VALUES ($1, $2, $3, $4, "+db.Now()+")", tenant, name, k.Request, runID),
	}
}

// deleteRequestKeysOf must come before the deletion of the runs.
func deleteRequestKeysOf(runs []int64) sqldb.Statement {
	return sqldb.Bind("DELETE FROM shirabe_request_keys WHERE run IN (SELECT id FROM shirabe_runs WHERE num IN " + sqldb.List(runs) + ")")
}
