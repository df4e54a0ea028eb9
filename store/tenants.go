package store

import (
	"context"
	"database/sql"
	"math"
	"time"

	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

// Tenant holds the limits on the queued runs of one owner. Zero means no limit.
type Tenant struct {
	Name string `json:"name"`
	// MonthlyCap is in dollars, for a calendar month in UTC.
	MonthlyCap float64 `json:"monthly_cap_usd"`
	// MaxRunning counts runs on all workers. MaxQueued counts those that have yet
	// to get one.
	MaxRunning int `json:"max_running"`
	MaxQueued  int `json:"max_queued"`
}

func (t Tenant) check() error {
	if err := storage.CheckTenantName(t.Name); err != nil {
		return err
	}
	isAmount := t.MonthlyCap >= 0 && t.MonthlyCap <= math.MaxFloat64 // and so not NaN
	isCount := func(n int) bool { return n >= 0 && n <= math.MaxInt32 }
	if !isAmount || !isCount(t.MaxRunning) || !isCount(t.MaxQueued) {
		return sqldb.Invalid("a limit of tenant %q is out of range; give a number above zero, or zero for no limit", t.Name)
	}
	return nil
}

// PutTenant adds a tenant, or replaces its limits. They hold at once, on every
// worker; runs that have started go on.
func (s *Store) PutTenant(ctx context.Context, t Tenant) error {
	if err := t.check(); err != nil {
		return err
	}
	return s.db().Commit(ctx, sqldb.SurvivePowerLoss, sqldb.Bind(`
		INSERT INTO shirabe_tenants (name, monthly_cap, max_running, max_queued) VALUES ($1, $2, $3, $4)
		ON CONFLICT (name) DO UPDATE SET monthly_cap = $2, max_running = $3, max_queued = $4`,
		t.Name, t.MonthlyCap, t.MaxRunning, t.MaxQueued))
}

// Tenant returns a tenant's limits. One that was never put has none.
func (s *Store) Tenant(ctx context.Context, name string) (Tenant, error) {
	found, err := readTenants(ctx, s.db(), sqldb.Where("name = ?", sqldb.Text(name)))
	if len(found) == 0 {
		return Tenant{Name: name}, err
	}
	return found[0], err
}

// Tenants returns, in order of name, those that were put or have queued a run.
func (s *Store) Tenants(ctx context.Context) ([]Tenant, error) {
	return readTenants(ctx, s.db(), new(sqldb.Conditions))
}

func readTenants(ctx context.Context, db *sqldb.DB, where *sqldb.Conditions) (tenants []Tenant, err error) {
	query := sqldb.Bind("SELECT name, monthly_cap, max_running, max_queued FROM shirabe_tenants WHERE "+where.String()+" ORDER BY name", where.Args...)
	err = db.Read(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
		tenants, err = sqldb.Collect(ctx, tx, query, func(rows *sql.Rows, t *Tenant) error {
			return rows.Scan(&t.Name, &t.MonthlyCap, &t.MaxRunning, &t.MaxQueued)
		})
		return err
	})
	return tenants, err
}

// Month is what counts against a tenant's cap in one calendar month in UTC. The
// amounts are in dollars.
type Month struct {
	// Title is written as January 2006.
	Title string `json:"month"`
	// Spent is the sum of the next two.
	Spent float64 `json:"month_spend_usd"`
	// Billed is what the API has reported.
	Billed float64 `json:"month_billed_usd"`
	// Unconfirmed is the most that lost requests can have cost on top of that. It
	// includes what a dead worker had set aside, until its runs are taken over.
	Unconfirmed float64 `json:"month_unconfirmed_usd"`
}

// Month returns what a tenant has spent in the present month.
func (s *Store) Month(ctx context.Context, tenant string) (Month, error) {
	now := time.Now().UTC()
	billed, unconfirmed, err := s.parts().Accounts.Spent(ctx, tenant, now)
	return Month{Title: now.Format("January 2006"), Spent: billed + unconfirmed, Billed: billed, Unconfirmed: unconfirmed}, err
}

// MonthSpend returns the Spent of [Store.Month].
func (s *Store) MonthSpend(ctx context.Context, tenant string) (dollars float64, err error) {
	month, err := s.Month(ctx, tenant)
	return month.Spent, err
}
