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
// If it dies first, that stays counted, since the requests may have been billed,
// until the next holder of each run has stored what was lost.
type Ledger struct {
	store          *Store
	tenant, holder string
	now            func() time.Time

	mu          sync.Mutex
	month       string
	spent, held float64
	// unconfirmed is the part of spent that may never have been billed.
	unconfirmed float64
	// heldFor is the part of held that is for each queued run, and changed the runs
	// for which that has yet to be stored.
	heldFor map[grant]float64
	changed map[grant]bool
	unsaved bool
	saved   time.Time
}

var (
	_ shirabe.SharedLedger   = (*Ledger)(nil)
	_ shirabe.ItemizedLedger = (*Ledger)(nil)
)

// Ledger opens an account for a tenant. Call [Ledger.Sync] every second or so.
func (s *Store) Ledger(tenant string) *Ledger {
	return &Ledger{store: s, tenant: storable(tenant), holder: rand.Text(), now: time.Now, month: monthOf(time.Now()),
		heldFor: map[grant]float64{}, changed: map[grant]bool{}}
}

func monthOf(t time.Time) string { return t.UTC().Format("2006-01") }

// accountsOfMonth selects the accounts of the tenant $1 in the month $2. What an
// account holds is given without the reservations that have been replaced.
const accountsOfMonth = `(
	SELECT holder, spent, unconfirmed, waits, expires, CASE WHEN held > replaced + 1e-9 THEN held - replaced ELSE 0 END AS held FROM (
		SELECT *, (SELECT coalesce(sum(r.held), 0) FROM shirabe_reservations r WHERE r.holder = a.holder AND r.replaced) AS replaced
		FROM shirabe_accounts a WHERE tenant = $1 AND month = $2
	) a
) accounts`

// Reserve sets money aside, as [shirabe.Ledger] describes. A failure of the
// database is a [shirabe.ErrJournal], so the run can be resumed.
func (l *Ledger) Reserve(ctx context.Context, least, most float64) (float64, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var granted float64
	capped, err := l.underCap(ctx, func(b balance) (bool, error) {
		if max(0, b.free) < least {
			return false, &refusal{shirabe.ErrMaxCost, fmt.Sprintf("too little is left of the monthly cap of $%g", b.monthlyCap)}
		}
		granted = min(most, max(0, b.free))
		l.hold(ctx, granted)
		return false, nil
	})
	if err != nil {
		l.hold(ctx, -granted)
		return 0, err
	}
	if !capped {
		granted = most
		l.hold(ctx, granted) // with no cap to keep to, the next write is soon enough
	}
	return granted, nil
}

// hold changes what is set aside, in all and for the queued run that ctx belongs to.
func (l *Ledger) hold(ctx context.Context, dollars float64) {
	const roundingError = 1e-9
	l.held += dollars
	if l.held < roundingError {
		l.held = 0
	}
	job, _ := ctx.Value(jobKey{}).(*Job)
	if job == nil || dollars == 0 {
		return
	}
	run := job.lease.grant
	l.heldFor[run] += dollars
	l.changed[run] = true
	if l.heldFor[run] < roundingError {
		delete(l.heldFor, run)
	}
}

// Expect reports whether it is worth waiting for least, as [shirabe.SharedLedger]
// describes. A ledger that waits says so until its next write, and nobody waits
// for what it holds, so the last of them to fall short goes on with what there is.
func (l *Ledger) Expect(ctx context.Context, least float64) (bool, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	expected := true // if the cap has been lifted
	_, err := l.underCap(ctx, func(b balance) (bool, error) {
		expected = b.free+b.settling >= least
		return expected, nil
	})
	return expected, err
}

// balance is how a tenant's month stands, in dollars.
type balance struct {
	monthlyCap, free float64
	// settling is held by other processes that live and do not wait.
	settling float64
}

// underCap calls decide with the balance and then stores the totals, while no other
// ledger can change the balance for the worse. For a tenant with no cap it does
// nothing, and reports false.
func (l *Ledger) underCap(ctx context.Context, decide func(balance) (waits bool, err error)) (capped bool, err error) {
	if err := l.turnMonth(ctx); err != nil {
		return false, l.failure(ctx, err)
	}
	t, err := l.store.Tenant(ctx, l.tenant)
	if err != nil || t.MonthlyCap == 0 {
		return false, l.failure(ctx, err)
	}
	err = l.store.write(ctx, false, func(ctx context.Context, tx *sql.Tx) error {
		if err := l.store.lock(ctx, tx, "month of "+l.tenant); err != nil {
			return err
		}
		query := "SELECT coalesce(sum(spent + held), 0), coalesce(sum(held) FILTER (WHERE NOT waits AND expires > " + l.store.dialect.now + "), 0) " +
			"FROM " + accountsOfMonth + " WHERE holder <> $3"
		var others, settling float64
		if err := tx.QueryRowContext(ctx, query, l.tenant, l.month, l.holder).Scan(&others, &settling); err != nil {
			return err
		}
		waits, err := decide(balance{t.MonthlyCap, t.MonthlyCap - l.spent - l.held - others, settling})
		if err != nil {
			return err
		}
		return execAll(ctx, tx, l.totals(l.held, waits)...)
	})
	if err == nil {
		clear(l.changed)
	}
	return true, l.failure(ctx, err)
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
	return l.SettleApart(ctx, freed, spent, 0)
}

// SettleApart is [Ledger.Settle] for a bill of which a part is unconfirmed.
func (l *Ledger) SettleApart(ctx context.Context, freed, billed, unconfirmed float64) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.spent += billed + unconfirmed
	l.unconfirmed += unconfirmed
	l.hold(ctx, -freed)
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
	l.month, l.spent, l.unconfirmed = month, 0, 0
	return l.save(ctx, l.held)
}

func (l *Ledger) save(ctx context.Context, held float64) error {
	err := l.store.dialect.commit(ctx, false, l.totals(held, false))
	l.unsaved, l.saved = err != nil, time.Now()
	if err == nil {
		clear(l.changed)
	}
	return err
}

// totals returns the statements that store the account.
func (l *Ledger) totals(held float64, waits bool) []statement {
	batch := []statement{bind("INSERT INTO shirabe_accounts (tenant, month, holder, spent, unconfirmed, held, waits, expires) "+
		"VALUES ($1, $2, $3, $4, $5, $6, $7, "+l.store.dialect.now+" + $8) "+
		"ON CONFLICT (tenant, month, holder) DO UPDATE SET spent = $4, unconfirmed = $5, held = $6, waits = $7, expires = excluded.expires",
		l.tenant, l.month, l.holder, l.spent, l.unconfirmed, held, waits, l.store.accountLife().Milliseconds())}
	for g := range l.changed {
		if dollars, holds := l.heldFor[g]; holds {
			batch = append(batch, bind("INSERT INTO shirabe_reservations (run, epoch, holder, held) VALUES ($1, $2, $3, $4) "+
				"ON CONFLICT (run, epoch, holder) DO UPDATE SET held = $4", g.run, g.epoch, l.holder, dollars))
		} else {
			batch = append(batch, bind("DELETE FROM shirabe_reservations WHERE run = $1 AND epoch = $2 AND holder = $3", g.run, g.epoch, l.holder))
		}
	}
	return batch
}

// accountLife is how long the money of a silent account is worth waiting for. It
// is longer than a lease, so that the runs of a dead worker are reaped within it.
func (s *Store) accountLife() time.Duration { return s.timing.lease * 3 / 2 }

// expectSettlement makes the money that dead workers had set aside for some runs
// worth waiting for again, since the runs' next holders are about to free it.
func (s *Store) expectSettlement(runs []int64) statement {
	return bind("UPDATE shirabe_accounts SET waits = FALSE, expires = "+s.dialect.now+" + $1 WHERE held > 0 AND holder IN "+
		"(SELECT holder FROM shirabe_reservations WHERE NOT replaced AND run IN "+runList(runs)+")", s.accountLife().Milliseconds())
}

// replaceReservations returns what the first commit under a new lease does to a
// tenant's month. A request that this commit settles was sent by an earlier
// holder, and is in no ledger. It is counted, in place of that holder's reservation.
func replaceReservations(g grant, first shirabe.Commit) []statement {
	var batch []statement
	if first.Spend != nil && first.Spend.Unconfirmed > 0 {
		batch = append(batch, bind(`
			INSERT INTO shirabe_accounts (tenant, month, holder, spent, unconfirmed, held, expires)
			SELECT q.tenant, $1, 'lost', $2, $2, 0, 0 FROM shirabe_queue q JOIN shirabe_runs r ON r.num = q.run WHERE r.id = $3
			ON CONFLICT (tenant, month, holder) DO UPDATE SET spent = shirabe_accounts.spent + $2, unconfirmed = shirabe_accounts.unconfirmed + $2`,
			monthOf(time.Now()), first.Spend.Unconfirmed, first.Run.Root))
	}
	if first.Run.Parent == "" {
		batch = append(batch, bind("UPDATE shirabe_reservations SET replaced = TRUE WHERE run = $1 AND epoch < $2", g.run, g.epoch))
	}
	return batch
}
