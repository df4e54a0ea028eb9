package storage

import (
	"context"
	"database/sql"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

// Accounts holds what tenants have spent and set aside in each month. Every process
// has an account of its own for each tenant, which it writes through a [Ledger].
//
// What an account has set aside counts against the month until it is settled. If
// the process dies first, it stays counted, since the requests may have been billed.
// The part that is for a queued run is a reservation. The run's next holder replaces
// that with what the lost requests can have cost, which is usually far less.
type Accounts struct{ db *sqldb.DB }

func monthOf(t time.Time) string { return t.UTC().Format("2006-01") }

// accountsOfMonth selects the accounts of the tenant $1 in the month $2. What an
// account holds is given without the reservations that have been replaced.
const accountsOfMonth = `(
	SELECT holder, spent, unconfirmed, waits, expires, CASE WHEN held > replaced + 1e-9 THEN held - replaced ELSE 0 END AS held FROM (
		SELECT *, (SELECT coalesce(sum(r.held), 0) FROM shirabe_reservations r WHERE r.holder = a.holder AND r.replaced) AS replaced
		FROM shirabe_accounts a WHERE tenant = $1 AND month = $2
	) a
) accounts`

// Spent returns the dollars that count against a tenant's cap in the month of a time.
// What dead processes still have set aside is unconfirmed.
func (a *Accounts) Spent(ctx context.Context, tenant string, at time.Time) (billed, unconfirmed float64, err error) {
	query := `
		SELECT coalesce(sum(spent), 0), coalesce(sum(unconfirmed), 0), coalesce(sum(held) FILTER (WHERE expires <= ` + a.db.Now() + `), 0)
		FROM ` + accountsOfMonth
	var settled, heldByTheDead float64
	err = a.db.Read(ctx, func(ctx context.Context, tx *sql.Tx) error {
		return tx.QueryRowContext(ctx, query, sqldb.Text(tenant), monthOf(at)).Scan(&settled, &unconfirmed, &heldByTheDead)
	})
	return max(0, settled-unconfirmed), unconfirmed + heldByTheDead, err
}

// monthlyCap returns zero for a tenant that has none.
func (a *Accounts) monthlyCap(ctx context.Context, tenant string) (dollars float64, err error) {
	err = a.db.Read(ctx, func(ctx context.Context, tx *sql.Tx) error {
		return tx.QueryRowContext(ctx, "SELECT coalesce(max(monthly_cap), 0) FROM shirabe_tenants WHERE name = $1", tenant).Scan(&dollars)
	})
	return dollars, err
}

// usedByOthers returns what all accounts but one have spent and set aside. Settling
// is the part that is set aside by processes which live and do not wait for money.
func (a *Accounts) usedByOthers(ctx context.Context, tx *sql.Tx, tenant, month, holder string) (used, settling float64, err error) {
	query := `
		SELECT coalesce(sum(spent + held), 0), coalesce(sum(held) FILTER (WHERE NOT waits AND expires > ` + a.db.Now() + `), 0)
		FROM ` + accountsOfMonth + " WHERE holder <> $3"
	err = tx.QueryRowContext(ctx, query, tenant, month, holder).Scan(&used, &settling)
	return used, settling, err
}

// life is how long the money of a silent account is worth waiting for. It is longer
// than a lease, so that the runs of a dead worker are reaped within it.
func (a *Accounts) life() time.Duration { return a.db.Timing.Lease * 3 / 2 }

// expectSettlement makes the money that dead workers had set aside for some runs
// worth waiting for again, since the runs' next holders are about to free it.
func (a *Accounts) expectSettlement(runs []int64) sqldb.Statement {
	return sqldb.Bind(`
		UPDATE shirabe_accounts SET waits = FALSE, expires = `+a.db.Now()+` + $1
		WHERE held > 0 AND holder IN (SELECT holder FROM shirabe_reservations WHERE NOT replaced AND run IN `+sqldb.List(runs)+")",
		a.life().Milliseconds())
}

// replaceReservations returns what the first commit after a claim does to a tenant's
// month. A request that this commit settles was sent by an earlier holder, and is in
// no ledger. It is added to an account named "lost", and the earlier holders'
// reservations for the run stop counting.
func replaceReservations(g grant, first shirabe.Commit) []sqldb.Statement {
	var batch []sqldb.Statement
	if first.Spend != nil && first.Spend.Unconfirmed > 0 {
		batch = append(batch, sqldb.Bind(`
			INSERT INTO shirabe_accounts (tenant, month, holder, spent, unconfirmed, held, expires)
			SELECT q.tenant, $1, 'lost', $2, $2, 0, 0 FROM shirabe_queue q JOIN shirabe_runs r ON r.num = q.run WHERE r.id = $3
			ON CONFLICT (tenant, month, holder) DO UPDATE SET spent = shirabe_accounts.spent + $2, unconfirmed = shirabe_accounts.unconfirmed + $2`,
			monthOf(time.Now()), first.Spend.Unconfirmed, first.Run.Root))
	}
	if first.Run.Parent == "" {
		batch = append(batch, sqldb.Bind("UPDATE shirabe_reservations SET replaced = TRUE WHERE run = $1 AND epoch < $2", g.run, g.epoch))
	}
	return batch
}

// DropOldReservations forgets the reservations of processes that died in an earlier
// month. Nothing counts them any more.
func (a *Accounts) DropOldReservations(ctx context.Context) error {
	return a.db.Exec(ctx, "DELETE FROM shirabe_reservations WHERE replaced AND holder NOT IN (SELECT holder FROM shirabe_accounts WHERE month >= $1)",
		monthOf(time.Now()))
}
