package shirabe

import (
	"context"
	"errors"
	"fmt"

	"github.com/shirabe-agent/shirabe/internal/budget"
)

// Ledger keeps the accounts of a [Budget], in dollars. One that is backed by a
// database can hold a cap across processes. It is safe for concurrent use, and
// comparable, as a pointer is.
type Ledger interface {
	// Reserve sets aside as much as it can up to most, and returns that. If it
	// cannot reach least, it sets nothing aside and returns [ErrMaxCost].
	Reserve(ctx context.Context, least, most float64) (float64, error)
	// Settle frees an amount that was set aside, and records what was spent.
	Settle(ctx context.Context, freed, spent float64) error
}

// SharedLedger is a [Ledger] that other processes draw on too.
type SharedLedger interface {
	Ledger
	// Expect reports whether least may be free once the others have settled. It
	// is asked when Reserve has refused and no request is in flight here. On yes,
	// the run waits a moment and starts again, so it must not say yes to two
	// processes that wait for each other.
	Expect(ctx context.Context, least float64) (bool, error)
}

// ItemizedLedger is a [Ledger] that keeps what was billed apart from what is
// [Spend.Unconfirmed]. Spending is settled through SettleApart in place of Settle.
type ItemizedLedger interface {
	Ledger
	SettleApart(ctx context.Context, freed, billed, unconfirmed float64) error
}

// Budget is a cap on spending that any number of runs can share. A run that
// finds too little left waits for the requests of the others to settle, since
// they reserve far more than they use, and only then wraps up.
type Budget struct{ caps *budget.Budget }

// NewBudget returns a budget of so many dollars, kept in memory.
func NewBudget(dollars float64) *Budget { return &Budget{budget.New(dollars, 0)} }

// BudgetOn returns a budget whose accounts are kept by l.
func BudgetOn(l Ledger) *Budget { return &Budget{budget.On(l)} }

// Sub returns a budget of so many dollars whose spending also counts against b.
func (b *Budget) Sub(dollars float64) *Budget {
	sub := NewBudget(dollars)
	if b != nil {
		sub.caps = sub.caps.Within(b.caps)
	}
	return sub
}

// Spent returns what has counted against b: its bills, and what is
// [Spend.Unconfirmed]. It is zero for a budget from [BudgetOn], whose ledger knows.
func (b *Budget) Spent() float64 { return b.caps.Spent() }

func (b *Budget) check() error {
	if b == nil {
		return nil
	}
	if b.caps == nil {
		return invalid("make a Budget with NewBudget")
	}
	if err := b.caps.Check(); err != nil {
		return invalid("%w", err)
	}
	return nil
}

// shortOf turns a budget's refusal of an amount into [ErrMaxCost].
func shortOf(dollars float64, err error) error {
	if errors.Is(err, budget.ErrShort) {
		return fmt.Errorf("%w: the next request needs $%g", ErrMaxCost, budget.RoundUp(dollars))
	}
	return err
}
