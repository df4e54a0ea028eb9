package storage

import (
	"context"
	"database/sql"
	"errors"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

// ErrFull means that a tenant has as many queued runs as it may.
var ErrFull = errors.New("store: the tenant's queue is full")

// ErrBarred means that a run has the status that [Queue.Enqueue] was told to refuse.
var ErrBarred = errors.New("store: the run cannot be queued as it stands")

// An admission is one call of [Queue.Enqueue]. It reaches the journal in the context,
// since the commit that queues a run is made by package shirabe.
type admission struct {
	queue    *Queue
	barred   shirabe.Status
	admitted bool
}

type admissionKey struct{}

// Enqueue calls submit, and puts the run that it leaves [shirabe.StatusQueued] in
// its owner's queue, in the same transaction. A new run for which there is no
// room is not stored: see [ErrFull]. A stored run that has the barred status when
// submit claims it is left as it is: see [ErrBarred].
func (q *Queue) Enqueue(ctx context.Context, barred shirabe.Status, submit func(context.Context) error) error {
	a := &admission{queue: q, barred: barred}
	err := submit(context.WithValue(ctx, admissionKey{}, a))
	if refusal, ok := errors.AsType[*sqldb.Refusal](err); ok {
		return refusal // what it is wrapped in says that the journal failed, which it did not
	}
	if err == nil && !a.admitted {
		return sqldb.Invalid("the run was not stored here; give its agent this store as Config.Journal")
	}
	return err
}

// admissionIn returns the call of [Queue.Enqueue] that ctx is part of, or nil.
func (q *Queue) admissionIn(ctx context.Context) *admission {
	a, _ := ctx.Value(admissionKey{}).(*admission)
	if a == nil || a.queue != q {
		return nil
	}
	return a
}

// admits reports whether c is the commit that a call of [Queue.Enqueue] waits for.
func (q *Queue) admits(ctx context.Context, c shirabe.Commit) bool {
	return q.admissionIn(ctx) != nil && c.Run.Parent == "" && c.Run.Status == shirabe.StatusQueued
}

// admitStored checks the status of a run that is being claimed, if it is to be
// queued. A look before the claim could miss what its last holder did.
func (q *Queue) admitStored(ctx context.Context, tx *sql.Tx, run int64) error {
	a := q.admissionIn(ctx)
	if a == nil {
		return nil
	}
	var barred bool
	err := tx.QueryRowContext(ctx, "SELECT parent = '' AND status = $1 FROM shirabe_runs WHERE num = $2", string(a.barred), run).Scan(&barred)
	if barred {
		return sqldb.Refuse(ErrBarred, "the run is %s", a.barred)
	}
	return err
}

// admitNew checks that there is room for a new run, if it is to be queued.
func (q *Queue) admitNew(ctx context.Context, tx *sql.Tx, first shirabe.Commit) error {
	if !q.admits(ctx, first) {
		return nil
	}
	tenant := sqldb.Text(first.Run.Owner)
	var limited bool
	err := tx.QueryRowContext(ctx, "SELECT EXISTS (SELECT 1 FROM shirabe_tenants WHERE name = $1 AND max_queued > 0)", tenant).Scan(&limited)
	if err != nil || !limited {
		return err
	}
	if err := q.db.Lock(ctx, tx, "room of "+tenant); err != nil {
		return err
	}
	return checkRoom(ctx, tx, tenant)
}

// CheckRoom returns [ErrFull] if a tenant can queue no more.
func (q *Queue) CheckRoom(ctx context.Context, tenant string) error {
	if err := CheckTenantName(tenant); err != nil {
		return err
	}
	return q.db.Read(ctx, func(ctx context.Context, tx *sql.Tx) error { return checkRoom(ctx, tx, tenant) })
}

func checkRoom(ctx context.Context, tx *sql.Tx, tenant string) error {
	// CASE spares a tenant with no limit the count.
	const limitIfReached = `
		SELECT max_queued FROM shirabe_tenants WHERE name = $1 AND CASE WHEN max_queued > 0
		THEN max_queued <= (SELECT count(*) FROM shirabe_queue WHERE state = 'queued' AND tenant = $1) END`
	var limit int
	err := tx.QueryRowContext(ctx, limitIfReached, tenant).Scan(&limit)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	if err != nil {
		return err
	}
	return sqldb.Refuse(ErrFull, "the queue of tenant %q is at its limit of %d; try again when a run has started", tenant, limit)
}

// changes returns what a commit does to the queue.
func (q *Queue) changes(ctx context.Context, run int64, c shirabe.Commit) []sqldb.Statement {
	if c.Run.Parent == "" && Stopped(c.Run.Status) {
		return recordStop(run, c.Run.Status, endsOutOfBudget(c))
	}
	if !q.admits(ctx, c) {
		return nil
	}
	q.admissionIn(ctx).admitted = true
	tenant := sqldb.Text(c.Run.Owner)
	batch := []sqldb.Statement{
		sqldb.Bind("INSERT INTO shirabe_tenants (name) VALUES ($1) ON CONFLICT DO NOTHING", tenant),
		sqldb.Bind(`
			INSERT INTO shirabe_queue (run, tenant, since) VALUES ($1, $2, `+q.db.Now()+`)
			ON CONFLICT (run) DO UPDATE SET state = 'queued', since = excluded.since, take_overs = 0, stop = FALSE
			WHERE shirabe_queue.state = 'waiting'`, run, tenant),
	}
	batch = append(batch, useUploads(ctx, run)...)
	return append(batch, storeRequestKey(ctx, q.db, c.Run.ID)...)
}

func endsOutOfBudget(c shirabe.Commit) bool {
	if c.Run.Status != shirabe.StatusLimit || len(c.Entries) == 0 {
		return false
	}
	end, err := shirabe.ReadUpdate(c.Entries[len(c.Entries)-1])
	return err == nil && end.OutOfBudget
}
