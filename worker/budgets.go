package worker

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/storage"
)

// budgets has this process's one budget for each tenant, and the ledger behind it.
type budgets struct {
	accounts *storage.Accounts

	mu       sync.Mutex
	byTenant map[string]tenantBudget
}

type tenantBudget struct {
	ledger *storage.Ledger
	budget *shirabe.Budget
}

func newBudgets(accounts *storage.Accounts) *budgets {
	return &budgets{accounts: accounts, byTenant: map[string]tenantBudget{}}
}

func (b *budgets) of(tenant string) *shirabe.Budget {
	b.mu.Lock()
	defer b.mu.Unlock()
	if _, ok := b.byTenant[tenant]; !ok {
		ledger := b.accounts.Ledger(tenant)
		b.byTenant[tenant] = tenantBudget{ledger: ledger, budget: shirabe.BudgetOn(ledger)}
	}
	return b.byTenant[tenant].budget
}

// sync stores what the ledgers have yet to store, and shows that the process lives.
func (b *budgets) sync(ctx context.Context) error {
	b.mu.Lock()
	all := slices.Collect(maps.Values(b.byTenant))
	b.mu.Unlock()
	var errs []error
	for _, tenant := range all {
		errs = append(errs, tenant.ledger.Sync(ctx))
	}
	return errors.Join(errs...)
}
