package storage

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

// Ledger is one process's account for a tenant: a [shirabe.Ledger] that keeps to the
// monthly cap together with those of other processes. It writes only its own totals,
// and writes them whole, so a write can be repeated.
type Ledger struct {
	// Now tells which month it is.
	Now func() time.Time

	db             *sqldb.DB
	accounts       *Accounts
	tenant, holder string

	mu    sync.Mutex
	month string
	// spent is what has been settled, and unconfirmed the part of it that may never
	// have been billed.
	spent, unconfirmed float64
	// held is what is set aside, and reservations the part of it for each queued run.
	held         float64
	reservations map[grant]float64
	// changed has the runs whose reservation has yet to be stored.
	changed map[grant]bool
	// stale is set if the stored totals may differ from these.
	stale bool
	saved time.Time
}

var (
	_ shirabe.SharedLedger   = (*Ledger)(nil)
	_ shirabe.ItemizedLedger = (*Ledger)(nil)
)

// Ledger opens an account for a tenant. Call [Ledger.Sync] every second or so.
func (a *Accounts) Ledger(tenant string) *Ledger {
	return &Ledger{
		Now: time.Now, db: a.db, accounts: a, tenant: sqldb.Text(tenant), holder: rand.Text(),
		month: monthOf(time.Now()), reservations: map[grant]float64{}, changed: map[grant]bool{},
	}
}

// Reserve sets money aside, as [shirabe.Ledger] describes. A failure of the
// database is a [shirabe.ErrJournal], so the run can be resumed.
func (l *Ledger) Reserve(ctx context.Context, least, most float64) (float64, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	monthlyCap, err := l.readCap(ctx)
	if err != nil {
		return 0, err
	}
	if monthlyCap == 0 {
		l.hold(ctx, most) // with no cap to keep to, the next write is soon enough
		return most, nil
	}
	var granted float64
	err = l.withBalance(ctx, monthlyCap, func(b balance) (waits bool, err error) {
		available := max(0, b.free)
		if available < least {
			return false, sqldb.Refuse(shirabe.ErrMaxCost, "too little is left of the monthly cap of $%g", monthlyCap)
		}
		granted = min(most, available)
		l.hold(ctx, granted)
		return false, nil
	})
	if err != nil {
		l.hold(ctx, -granted)
		return 0, err
	}
	return granted, nil
}

// Expect reports whether it is worth waiting for least, as [shirabe.SharedLedger]
// describes. A ledger that waits is marked as waiting until its next write, and no
// other waits for what it holds. So when all are short of money, the last to ask is
// told no, and goes on with what there is.
func (l *Ledger) Expect(ctx context.Context, least float64) (bool, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	monthlyCap, err := l.readCap(ctx)
	if err != nil {
		return false, err
	}
	if monthlyCap == 0 {
		return true, nil // the cap has been lifted since Reserve refused
	}
	var expected bool
	err = l.withBalance(ctx, monthlyCap, func(b balance) (waits bool, err error) {
		expected = b.free+b.settling >= least
		return expected, nil
	})
	return expected, err
}

// Settle records a bill, as [shirabe.Ledger] describes. If that cannot be stored
// now, a later write stores it.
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
	renewalDue := l.held > 0 && time.Since(l.saved) >= l.db.Timing.Lease/4
	if l.stale || renewalDue {
		return l.save(ctx, l.held)
	}
	return nil
}

// hold changes what is set aside, in all and for the queued run that ctx belongs to.
func (l *Ledger) hold(ctx context.Context, dollars float64) {
	const roundingError = 1e-9
	l.held += dollars
	if l.held < roundingError {
		l.held = 0
	}
	assignment := assignmentOf(ctx)
	if assignment == nil || dollars == 0 {
		return
	}
	run := assignment.lease.grant
	l.reservations[run] += dollars
	l.changed[run] = true
	if l.reservations[run] < roundingError {
		delete(l.reservations, run)
	}
}

// readCap brings the ledger to the present month, and returns the tenant's cap.
func (l *Ledger) readCap(ctx context.Context) (float64, error) {
	if err := l.turnMonth(ctx); err != nil {
		return 0, l.noteFailure(ctx, err)
	}
	monthlyCap, err := l.accounts.monthlyCap(ctx, l.tenant)
	return monthlyCap, l.noteFailure(ctx, err)
}

// balance is how a tenant's month stands, in dollars.
type balance struct {
	// free is neither spent nor set aside. It is negative if the cap was lowered.
	free float64
	// settling is set aside by other processes that live and do not wait.
	settling float64
}

// withBalance calls decide with the balance, and then stores the totals and whether
// the ledger waits. Meanwhile no other ledger can set money aside.
func (l *Ledger) withBalance(ctx context.Context, monthlyCap float64, decide func(balance) (waits bool, err error)) error {
	err := l.db.Write(ctx, sqldb.SurviveCrash, func(ctx context.Context, tx *sql.Tx) error {
		if err := l.db.Lock(ctx, tx, "month of "+l.tenant); err != nil {
			return err
		}
		others, settling, err := l.accounts.usedByOthers(ctx, tx, l.tenant, l.month, l.holder)
		if err != nil {
			return err
		}
		waits, err := decide(balance{free: monthlyCap - l.spent - l.held - others, settling: settling})
		if err != nil {
			return err
		}
		return sqldb.ExecAll(ctx, tx, l.totals(l.held, waits)...)
	})
	if err == nil {
		clear(l.changed)
	}
	return l.noteFailure(ctx, err)
}

// noteFailure turns an error of the database into a [shirabe.ErrJournal].
func (l *Ledger) noteFailure(ctx context.Context, err error) error {
	if err == nil || errors.Is(err, shirabe.ErrMaxCost) {
		return err
	}
	l.stale = true // a commit that reports an error may have gone through
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return fmt.Errorf("%w: %w", shirabe.ErrJournal, err)
}

// turnMonth carries what is set aside over to a new month, if one has begun.
func (l *Ledger) turnMonth(ctx context.Context) error {
	month := monthOf(l.Now())
	if month == l.month {
		return nil
	}
	if err := l.save(ctx, 0); err != nil {
		return err
	}
	l.month = month
	l.spent = 0
	l.unconfirmed = 0
	return l.save(ctx, l.held)
}

func (l *Ledger) save(ctx context.Context, held float64) error {
	err := l.db.Commit(ctx, sqldb.SurviveCrash, l.totals(held, false)...)
	l.stale = err != nil
	l.saved = time.Now()
	if err == nil {
		clear(l.changed)
	}
	return err
}

// totals returns the statements that store the account and its changed reservations.
func (l *Ledger) totals(held float64, waits bool) []sqldb.Statement {
	batch := []sqldb.Statement{sqldb.Bind(`
		INSERT INTO shirabe_accounts (tenant, month, holder, spent, unconfirmed, held, waits, expires)
		VALUES ($1, $2, $3, $4, $5, $6, $7, `+l.db.Now()+` + $8)
		ON CONFLICT (tenant, month, holder) DO UPDATE SET spent = $4, unconfirmed = $5, held = $6, waits = $7, expires = excluded.expires`,
		l.tenant, l.month, l.holder, l.spent, l.unconfirmed, held, waits, l.accounts.life().Milliseconds())}
	for g := range l.changed {
		dollars, reserved := l.reservations[g]
		if !reserved {
			batch = append(batch, sqldb.Bind("DELETE FROM shirabe_reservations WHERE run = $1 AND epoch = $2 AND holder = $3", g.run, g.epoch, l.holder))
			continue
		}
		batch = append(batch, sqldb.Bind(`
			INSERT INTO shirabe_reservations (run, epoch, holder, held) VALUES ($1, $2, $3, $4)
			ON CONFLICT (run, epoch, holder) DO UPDATE SET held = $4`, g.run, g.epoch, l.holder, dollars))
	}
	return batch
}
