package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/shirabe-agent/shirabe"
)

// Ledger is a [shirabe.Ledger] that holds a tenant's monthly cap across processes.
//
// Each Ledger writes only its own totals, and writes them whole, so a write can
// be repeated. What it has set aside counts against the month until it settles.
// If it dies first, that stays counted, since the requests may have been billed.
type Ledger struct {
	store          *Store
	tenant, holder string
	now            func() time.Time

	mu          sync.Mutex
	month       string
	spent, held float64
	unsaved     bool
	saved       time.Time
}

var _ shirabe.SharedLedger = (*Ledger)(nil)

// Ledger opens an account for a tenant. Call [Ledger.Sync] every second or so.
func (s *Store) Ledger(tenant string) *Ledger {
	return &Ledger{store: s, tenant: storable(tenant), holder: rand.Text(), now: time.Now, month: monthOf(time.Now())}
}

func monthOf(t time.Time) string { return t.UTC().Format("2006-01") }

// MonthSpend returns the dollars that count against a tenant's cap in the present
// month: its bills, and what processes that died had set aside.
func (s *Store) MonthSpend(ctx context.Context, tenant string) (dollars float64, err error) {
	query := "SELECT coalesce(sum(spent + CASE WHEN expires > " + s.dialect.now + " THEN 0 ELSE held END), 0) FROM shirabe_accounts WHERE tenant = $1 AND month = $2"
	err = s.read(ctx, func(ctx context.Context, tx *sql.Tx) error {
		return tx.QueryRowContext(ctx, query, storable(tenant), monthOf(time.Now())).Scan(&dollars)
	})
	return dollars, err
}

// Reserve sets money aside, as [shirabe.Ledger] describes. A failure of the
// database is a [shirabe.ErrJournal], so the run can be resumed.
func (l *Ledger) Reserve(ctx context.Context, least, most float64) (float64, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	granted := most // with no cap to hold, the next write will do
	err := l.underCap(ctx, func(b balance) (statement, error) {
		granted = min(most, max(0, b.free))
		if granted < least {
			return statement{}, &refusal{shirabe.ErrMaxCost, fmt.Sprintf("too little is left of the monthly cap of $%g", b.monthlyCap)}
		}
		return l.totals(l.held+granted, false), nil
	})
	if err != nil {
		return 0, err
	}
	l.held += granted
	return granted, nil
}

// Expect reports whether it is worth waiting for least, as [shirabe.SharedLedger]
// describes. A ledger that waits says so until its next write, and nobody waits
// for what it holds, so the last of them to fall short goes on with what there is.
func (l *Ledger) Expect(ctx context.Context, least float64) (bool, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	expected := true // if the cap has been lifted
	err := l.underCap(ctx, func(b balance) (statement, error) {
		expected = b.free+b.settling >= least
		return l.totals(l.held, expected), nil
	})
	return expected, err
}

// balance is how a tenant's month stands, in dollars.
type balance struct {
	monthlyCap, free float64
	// settling is held by other processes that live and do not wait.
	settling float64
}

// underCap stores what decide makes of the balance, while no other ledger can
// change it for the worse. It does nothing for a tenant with no cap.
func (l *Ledger) underCap(ctx context.Context, decide func(balance) (statement, error)) error {
	if err := l.turnMonth(ctx); err != nil {
		return l.failure(ctx, err)
	}
	t, err := l.store.Tenant(ctx, l.tenant)
	if err != nil || t.MonthlyCap == 0 {
		return l.failure(ctx, err)
	}
	return l.failure(ctx, l.store.write(ctx, false, func(ctx context.Context, tx *sql.Tx) error {
		if err := l.store.lock(ctx, tx, "month of "+l.tenant); err != nil {
			return err
		}
		query := "SELECT coalesce(sum(spent + held), 0), coalesce(sum(held) FILTER (WHERE NOT waits AND expires > " + l.store.dialect.now + "), 0) " +
			"FROM shirabe_accounts WHERE tenant = $1 AND month = $2 AND holder <> $3"
		var others, settling float64
		if err := tx.QueryRowContext(ctx, query, l.tenant, l.month, l.holder).Scan(&others, &settling); err != nil {
			return err
		}
		change, err := decide(balance{t.MonthlyCap, t.MonthlyCap - l.spent - l.held - others, settling})
		if err != nil {
			return err
		}
		return execAll(ctx, tx, change)
	}))
}

// failure marks an error that is the database's.
func (l *Ledger) failure(ctx context.Context, err error) error {
	if err == nil || errors.Is(err, shirabe.ErrMaxCost) {
		return err
	}
	l.unsaved = true // the commit may have gone through
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return fmt.Errorf("%w: %w", shirabe.ErrJournal, err)
}

// Settle records a bill, as [shirabe.Ledger] describes. If that cannot be stored
// now, a later write makes it good.
func (l *Ledger) Settle(ctx context.Context, freed, spent float64) error {
	const roundingError = 1e-9
	l.mu.Lock()
	defer l.mu.Unlock()
	l.spent, l.held = l.spent+spent, l.held-freed
	if l.held < roundingError {
		l.held = 0
	}
	return l.save(ctx, l.held)
}

// Sync stores what an outage kept back, and shows that the process still lives.
func (l *Ledger) Sync(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.turnMonth(ctx); err != nil {
		return err
	}
	if l.unsaved || l.held > 0 && time.Since(l.saved) >= l.store.timing.lease/4 {
		return l.save(ctx, l.held)
	}
	return nil
}

// turnMonth carries what is set aside over to a new month.
func (l *Ledger) turnMonth(ctx context.Context) error {
	month := monthOf(l.now())
	if month == l.month {
		return nil
	}
	if err := l.save(ctx, 0); err != nil {
		return err
	}
	l.month, l.spent = month, 0
	return l.save(ctx, l.held)
}

func (l *Ledger) save(ctx context.Context, held float64) error {
	err := l.store.dialect.commit(ctx, false, []statement{l.totals(held, false)})
	l.unsaved, l.saved = err != nil, time.Now()
	return err
}

func (l *Ledger) totals(held float64, waits bool) statement {
	return bind("INSERT INTO shirabe_accounts (tenant, month, holder, spent, held, waits, expires) VALUES ($1, $2, $3, $4, $5, $7, "+l.store.dialect.now+" + $6) "+
		"ON CONFLICT (tenant, month, holder) DO UPDATE SET spent = $4, held = $5, waits = $7, expires = excluded.expires",
		l.tenant, l.month, l.holder, l.spent, held, l.store.timing.lease.Milliseconds(), waits)
}
