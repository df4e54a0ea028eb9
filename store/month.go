package store

import (
	"context"
	"database/sql"
	"time"
)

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
	return s.monthAt(ctx, tenant, time.Now())
}

func (s *Store) monthAt(ctx context.Context, tenant string, now time.Time) (Month, error) {
	query := "SELECT coalesce(sum(spent), 0), coalesce(sum(unconfirmed), 0), coalesce(sum(held) FILTER (WHERE expires <= " + s.dialect.now + "), 0) FROM " + accountsOfMonth
	var settled, unconfirmed, abandoned float64
	err := s.read(ctx, func(ctx context.Context, tx *sql.Tx) error {
		return tx.QueryRowContext(ctx, query, storable(tenant), monthOf(now)).Scan(&settled, &unconfirmed, &abandoned)
	})
	m := Month{Title: now.UTC().Format("January 2006"), Billed: max(0, settled-unconfirmed), Unconfirmed: unconfirmed + abandoned}
	m.Spent = m.Billed + m.Unconfirmed
	return m, err
}

// MonthSpend returns the Spent of [Store.Month].
func (s *Store) MonthSpend(ctx context.Context, tenant string) (dollars float64, err error) {
	m, err := s.Month(ctx, tenant)
	return m.Spent, err
}
