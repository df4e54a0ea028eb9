package shirabe

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"
	"time"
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

// Budget is a cap on spending that any number of runs can share. A run that
// finds too little left waits for the requests of the others to settle, since
// they reserve far more than they use, and only then wraps up.
type Budget struct {
	// ledgers are this budget's own and those that it is nested in.
	ledgers []Ledger
	pool    *pool
}

// pool is what the runs that draw on the same money wait on.
type pool struct {
	mu sync.Mutex
	// inFlight counts the requests that each ledger has yet to settle.
	inFlight map[Ledger]int
	settled  chan struct{} // closed at the next settlement; nil if nobody waits
}

// NewBudget returns a budget of so many dollars, kept in memory.
func NewBudget(dollars float64) *Budget { return BudgetOn(&memoryLedger{limit: dollars}) }

// BudgetOn returns a budget whose accounts are kept by l.
func BudgetOn(l Ledger) *Budget {
	return &Budget{ledgers: []Ledger{l}, pool: &pool{inFlight: map[Ledger]int{}}}
}

// Sub returns a budget of so many dollars whose spending also counts against b.
func (b *Budget) Sub(dollars float64) *Budget { return NewBudget(dollars).within(b) }

// Spent returns what has counted against b: its bills, and what is
// [Spend.Unconfirmed]. It is zero for a budget from [BudgetOn], whose ledger knows.
func (b *Budget) Spent() float64 {
	l, ok := b.ledgers[0].(*memoryLedger)
	if !ok {
		return 0
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.spent
}

// within returns b nested in outer, which may be nil.
func (b *Budget) within(outer *Budget) *Budget {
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

func (b *Budget) check() error {
	if b == nil {
		return nil
	}
	if b.pool == nil {
		return invalid("make a Budget with NewBudget")
	}
	for _, l := range b.ledgers {
		if l == nil || !reflect.ValueOf(l).Comparable() {
			return invalid("a Ledger must be comparable; pass a pointer to it")
		}
		if l, ok := l.(*memoryLedger); ok && !isAmount(l.limit) {
			return invalid("a budget is %v; give a number of dollars above zero", l.limit)
		}
	}
	return nil
}

// need is an amount to have set aside, in dollars.
type need struct {
	// least will do if there is no more. While requests are in flight, it is
	// worth waiting for fair. If that is zero, nothing is waited for.
	least, fair, most float64
	// until, if not zero, is when to stop waiting and take what there is.
	until time.Time
	// request counts the reservation as in flight until it is settled.
	request bool
	by      *purse
}

func (b *Budget) reserve(ctx context.Context, n need) (float64, error) {
	for {
		granted, settled, err := b.try(ctx, n)
		if settled == nil {
			return granted, err
		}
		var timeUp <-chan time.Time
		if !n.until.IsZero() {
			timeUp = time.After(time.Until(n.until))
		}
		select {
		case <-settled:
		case <-timeUp:
			n.fair = 0
		case <-ctx.Done():
			return 0, context.Cause(ctx)
		}
	}
}

// try reserves, fails, or returns a channel that says when to try again.
func (b *Budget) try(ctx context.Context, n need) (float64, <-chan struct{}, error) {
	p := b.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	granted, err := p.reserveAll(ctx, b.ledgers, n)
	if errors.Is(err, errUnsettled) {
		if p.settled == nil {
			p.settled = make(chan struct{})
		}
		n.by.waitsFor = p.settled
		return 0, p.settled, nil
	} else if errors.Is(err, errUnsettledElsewhere) {
		later := make(chan struct{})
		time.AfterFunc(askAgain, func() { close(later) })
		return 0, later, nil
	}
	if err == nil && n.request {
		for _, l := range b.ledgers {
			p.inFlight[l]++
		}
	}
	return granted, nil, err
}

// These mean that a ledger is short, and that the runs of this process, or of
// another, may free enough.
var (
	errUnsettled          = errors.New("shirabe: requests have yet to settle")
	errUnsettledElsewhere = errors.New("shirabe: another process has yet to settle")
)

// askAgain is how long a run waits before it asks a [SharedLedger] again.
const askAgain = 250 * time.Millisecond

// reserveIn takes n from one ledger, unless it is worth waiting for more.
func (p *pool) reserveIn(ctx context.Context, l Ledger, n need) (granted float64, err error) {
	if n.fair == 0 {
		return l.Reserve(ctx, n.least, n.most)
	}
	shared, isShared := l.(SharedLedger)
	floors := []float64{max(n.least, min(n.fair, n.most)), n.least}
	if p.inFlight[l] == 0 && !isShared {
		floors = floors[1:]
	}
	for _, least := range floors {
		granted, err = l.Reserve(ctx, least, n.most)
		if !errors.Is(err, ErrMaxCost) {
			return granted, err
		} else if p.inFlight[l] > 0 {
			return 0, errUnsettled
		} else if !isShared {
			break
		}
		if expected, err := shared.Expect(ctx, least); err != nil {
			return 0, err
		} else if expected {
			return 0, errUnsettledElsewhere
		}
	}
	if n.by.teammateAtWork(l) {
		return 0, errUnsettled
	}
	return 0, err
}

// reserveAll sets the same amount aside in every ledger.
func (p *pool) reserveAll(ctx context.Context, ledgers []Ledger, n need) (float64, error) {
	if len(ledgers) == 0 || n.most == 0 {
		return n.most, nil
	}
	here, err := p.reserveIn(ctx, ledgers[0], n)
	if err != nil {
		return 0, err
	}
	n.most = here
	granted, err := p.reserveAll(ctx, ledgers[1:], n)
	if granted < here {
		err = errors.Join(err, ledgers[0].Settle(context.WithoutCancel(ctx), here-granted, 0))
	}
	return granted, err
}

func (b *Budget) settle(ctx context.Context, freed, spent float64, request bool) (err error) {
	p := b.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, l := range b.ledgers {
		if freed > 0 || spent > 0 {
			err = errors.Join(err, l.Settle(context.WithoutCancel(ctx), freed, spent))
		}
		if request {
			p.inFlight[l]--
			if p.inFlight[l] == 0 {
				delete(p.inFlight, l)
			}
		}
	}
	p.wake()
	return err
}

// wake has those who wait try again. It needs p.mu.
func (p *pool) wake() {
	if p.settled != nil {
		close(p.settled)
		p.settled = nil
	}
}

type memoryLedger struct {
	mu                 sync.Mutex
	limit, spent, held float64
}

func (l *memoryLedger) Reserve(_ context.Context, least, most float64) (float64, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	free := max(0, l.limit-l.spent-l.held)
	if free < least {
		return 0, ErrMaxCost
	}
	granted := min(free, most)
	l.held += granted
	return granted, nil
}

func (l *memoryLedger) Settle(_ context.Context, freed, spent float64) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.held, l.spent = max(0, l.held-freed), l.spent+spent
	return nil
}
