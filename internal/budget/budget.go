// Package budget is the arithmetic of the spending cap: what a request can cost
// at most, and how that money is set aside, waited for and settled.
//
// All amounts are in dollars. The package knows nothing of runs.
package budget

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"sync"
)

// ErrShort is matched by the error of a [Ledger] that has too little left.
var ErrShort = errors.New("too little money is left")

// Ledger keeps accounts. Its contract is that of shirabe.Ledger.
type Ledger interface {
	Reserve(ctx context.Context, least, most float64) (float64, error)
	Settle(ctx context.Context, freed, spent float64) error
}

// sharedLedger is a [Ledger] that other processes draw on too.
type sharedLedger interface {
	Expect(ctx context.Context, least float64) (bool, error)
}

// itemizedLedger is a [Ledger] that keeps the two parts of [Spent] apart.
type itemizedLedger interface {
	SettleApart(ctx context.Context, freed, billed, unconfirmed float64) error
}

// Budget is a cap, and the caps that it is nested in. It is safe for concurrent use.
type Budget struct {
	// ledgers start with this budget's own.
	ledgers []Ledger
	pool    *pool
}

// New returns a budget that is kept in memory, of which some may be spent already.
func New(limit, spent float64) *Budget { return On(&memoryLedger{limit: limit, spent: spent}) }

// On returns a budget whose accounts are kept by l.
func On(l Ledger) *Budget {
	return &Budget{ledgers: []Ledger{l}, pool: &pool{inFlight: map[Ledger]int{}}}
}

// Within returns b nested in outer, which may be nil.
func (b *Budget) Within(outer *Budget) *Budget {
	if outer == nil {
		return b
	}
	nested := &Budget{ledgers: slices.Clone(b.ledgers), pool: outer.pool}
	for _, l := range outer.ledgers {
		if !slices.Contains(nested.ledgers, l) {
			nested.ledgers = append(nested.ledgers, l)
		}
	}
	return nested
}

// Spent returns what has counted against b, or zero if it is not kept in memory.
func (b *Budget) Spent() float64 {
	l, ok := b.ledgers[0].(*memoryLedger)
	if !ok {
		return 0
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.spent
}

// Charge counts money that was never reserved against b alone, and not against
// the budgets that it is nested in.
func (b *Budget) Charge(ctx context.Context, spent float64) error {
	return b.ledgers[0].Settle(ctx, 0, spent)
}

// Check reports a ledger or a limit that cannot work.
func (b *Budget) Check() error {
	for _, l := range b.ledgers {
		if l == nil || !reflect.ValueOf(l).Comparable() {
			return errors.New("a Ledger must be comparable; pass a pointer to it")
		}
		if l, ok := l.(*memoryLedger); ok && !IsAmount(l.limit) {
			return fmt.Errorf("a budget is %v; give a number of dollars above zero", l.limit)
		}
	}
	return nil
}

// IsAmount reports whether dollars is a finite number that is not negative.
func IsAmount(dollars float64) bool { return dollars >= 0 && !math.IsInf(dollars, 1) }

// RoundUp rounds dollars up to a hundredth of a cent.
func RoundUp(dollars float64) float64 { return math.Ceil(dollars*1e4) / 1e4 }

type memoryLedger struct {
	mu                 sync.Mutex
	limit, spent, held float64
}

func (l *memoryLedger) Reserve(_ context.Context, least, most float64) (float64, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	free := max(0, l.limit-l.spent-l.held)
	if free < least {
		return 0, ErrShort
	}
	granted := min(free, most)
	l.held += granted
	return granted, nil
}

func (l *memoryLedger) Settle(_ context.Context, freed, spent float64) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.held = max(0, l.held-freed)
	l.spent += spent
	return nil
}
