package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/shirabe-agent/shirabe"
)

// The queue is what package worker is built on. A run enters it in the commit
// that queues it, and leaves in the commit that ends it.

// ErrFull means that a tenant has as many queued runs as [Tenant.MaxQueued] allows.
var ErrFull = errors.New("store: the tenant's queue is full")

// ErrBarred means that a run has the status that [Store.Enqueue] was told to refuse.
var ErrBarred = errors.New("store: the run cannot be queued as it stands")

// admission is one call of [Store.Enqueue].
type admission struct {
	store    *Store
	unless   shirabe.Status
	admitted bool
}

type admissionKey struct{}

// Enqueue calls submit, and puts the run that it leaves [shirabe.StatusQueued] in
// its owner's queue, in the same transaction. A new run for which there is no
// room is not stored: see [ErrFull]. A stored run that has the status unless when
// submit claims it is left as it is: see [ErrBarred].
func (s *Store) Enqueue(ctx context.Context, unless shirabe.Status, submit func(context.Context) error) error {
	a := &admission{store: s, unless: unless}
	err := submit(context.WithValue(ctx, admissionKey{}, a))
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused // the journal did not fail
	} else if err == nil && !a.admitted {
		return invalid("the run was not stored here; give its agent this store as Config.Journal")
	}
	return err
}

// admits reports whether c is the commit that an Enqueue waits for.
func (s *Store) admits(ctx context.Context, c shirabe.Commit) bool {
	a, _ := ctx.Value(admissionKey{}).(*admission)
	if a == nil || a.store != s || c.Run.Parent != "" || c.Run.Status != shirabe.StatusQueued {
		return false
	}
	a.admitted = true
	return true
}

// admitStored checks the status of a run that is being claimed, if it is to be
// queued. A look before the claim could miss what its last holder did.
func (s *Store) admitStored(ctx context.Context, tx *sql.Tx, run int64) error {
	a, _ := ctx.Value(admissionKey{}).(*admission)
	if a == nil || a.store != s {
		return nil
	}
	var barred bool
	err := tx.QueryRowContext(ctx, "SELECT parent = '' AND status = $1 FROM shirabe_runs WHERE num = $2", string(a.unless), run).Scan(&barred)
	if barred {
		return &refusal{ErrBarred, "the run is " + string(a.unless)}
	}
	return err
}

// admitNew checks that there is room for a new run, if it is to be queued.
func (s *Store) admitNew(ctx context.Context, tx *sql.Tx, first shirabe.Commit) error {
	if !s.admits(ctx, first) {
		return nil
	}
	tenant := storable(first.Run.Owner)
	var limited bool
	err := tx.QueryRowContext(ctx, "SELECT EXISTS (SELECT 1 FROM shirabe_tenants WHERE name = $1 AND max_queued > 0)", tenant).Scan(&limited)
	if err != nil || !limited {
		return err
	}
	if err := s.lock(ctx, tx, "room of "+tenant); err != nil {
		return err
	}
	return checkRoom(ctx, tx, tenant)
}

// CheckRoom returns [ErrFull] if a tenant can queue no more.
func (s *Store) CheckRoom(ctx context.Context, tenant string) error {
	if err := checkTenantName(tenant); err != nil {
		return err
	}
	return s.read(ctx, func(ctx context.Context, tx *sql.Tx) error { return checkRoom(ctx, tx, tenant) })
}

func checkRoom(ctx context.Context, tx *sql.Tx, tenant string) error {
	var limit int
	err := tx.QueryRowContext(ctx, `
		SELECT max_queued FROM shirabe_tenants WHERE name = $1 AND CASE WHEN max_queued > 0
		THEN max_queued <= (SELECT count(*) FROM shirabe_queue WHERE state = 'queued' AND tenant = $1) END`, tenant).Scan(&limit)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	return &refusal{ErrFull, fmt.Sprintf("the queue of tenant %q is at its limit of %d; try again when a run has started", tenant, limit)}
}

// queueChanges returns what a commit does to the queue.
func (s *Store) queueChanges(ctx context.Context, run int64, c shirabe.Commit) []statement {
	switch tenant := storable(c.Run.Owner); {
	case s.admits(ctx, c):
		return []statement{
			bind("INSERT INTO shirabe_tenants (name) VALUES ($1) ON CONFLICT DO NOTHING", tenant),
			bind("INSERT INTO shirabe_queue (run, tenant, since) VALUES ($1, $2, "+s.dialect.now+") "+
				"ON CONFLICT (run) DO UPDATE SET state = 'queued', since = excluded.since, take_overs = 0, stop = FALSE WHERE shirabe_queue.state = 'waiting'", run, tenant),
		}
	case c.Run.Parent == "" && Stopped(c.Run.Status):
		return recordStop(run, c.Run.Status, endsOutOfBudget(c))
	}
	return nil
}

func endsOutOfBudget(c shirabe.Commit) bool {
	if c.Run.Status != shirabe.StatusLimit || len(c.Entries) == 0 {
		return false
	}
	end, err := shirabe.ReadUpdate(c.Entries[len(c.Entries)-1])
	return err == nil && end.OutOfBudget
}

// Depth counts the runs in the queue, of all tenants.
type Depth struct {
	// Queued have yet to get a worker, and Running have one.
	Queued, Running int
}

// Depth counts the runs that are the workers' to do.
func (s *Store) Depth(ctx context.Context) (d Depth, err error) {
	err = s.read(ctx, func(ctx context.Context, tx *sql.Tx) error {
		return tx.QueryRowContext(ctx, "SELECT count(*) FILTER (WHERE state = 'queued'), count(*) FILTER (WHERE state = 'taken') FROM shirabe_queue").
			Scan(&d.Queued, &d.Running)
	})
	return d, err
}
