package budget

import (
	"context"
	"errors"
	"sync"
	"time"
)

// pool lets the holders that draw on the same money wait for each other.
type pool struct {
	mu sync.Mutex
	// inFlight counts the requests that each ledger has yet to settle.
	inFlight map[Ledger]int
	// settled is closed at the next settlement. It is nil if nobody waits.
	settled chan struct{}
}

// These mean that a ledger is short, and that holders in this process, or in
// another, may free enough.
var (
	errUnsettled          = errors.New("requests have yet to settle")
	errUnsettledElsewhere = errors.New("another process has yet to settle")
)

// askAgain is how long to wait before a shared ledger is asked again.
const askAgain = 250 * time.Millisecond

// try reserves n for r, fails, or returns a channel that says when to try again.
func (p *pool) try(ctx context.Context, r *Reservation, n Need) (granted float64, tryAgain <-chan struct{}, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	granted, err = p.reserveInAll(ctx, r, r.budget.ledgers, n)
	switch {
	case errors.Is(err, errUnsettled):
		if p.settled == nil {
			p.settled = make(chan struct{})
		}
		r.waitsFor = p.settled
		return 0, p.settled, nil
	case errors.Is(err, errUnsettledElsewhere):
		later := make(chan struct{})
		time.AfterFunc(askAgain, func() { close(later) })
		return 0, later, nil
	case err == nil && n.ForRequest:
		for _, l := range r.budget.ledgers {
			p.inFlight[l]++
		}
	}
	return granted, nil, err
}

// reserveInAll sets the same amount aside in every ledger.
func (p *pool) reserveInAll(ctx context.Context, r *Reservation, ledgers []Ledger, n Need) (float64, error) {
	if len(ledgers) == 0 || n.Max == 0 {
		return n.Max, nil
	}
	first, err := p.reserveIn(ctx, r, ledgers[0], n)
	if err != nil {
		return 0, err
	}
	n.Max = first
	granted, err := p.reserveInAll(ctx, r, ledgers[1:], n)
	if granted < first {
		freeErr := ledgers[0].Settle(context.WithoutCancel(ctx), first-granted, 0)
		err = errors.Join(err, freeErr)
	}
	return granted, err
}

// reserveIn takes n from one ledger, unless it is worth waiting for more.
func (p *pool) reserveIn(ctx context.Context, r *Reservation, l Ledger, n Need) (granted float64, err error) {
	if n.Enough == 0 {
		return l.Reserve(ctx, n.Min, n.Max)
	}
	shared, isShared := l.(sharedLedger)
	floors := []float64{n.Min}
	if p.inFlight[l] > 0 || isShared {
		floors = []float64{max(n.Min, min(n.Enough, n.Max)), n.Min}
	}
	for _, floor := range floors {
		granted, err = l.Reserve(ctx, floor, n.Max)
		if !errors.Is(err, ErrShort) {
			return granted, err
		}
		if p.inFlight[l] > 0 {
			return 0, errUnsettled
		}
		if !isShared {
			break
		}
		expected, err := shared.Expect(ctx, floor)
		if err != nil {
			return 0, err
		}
		if expected {
			return 0, errUnsettledElsewhere
		}
	}
	if r.teammateAtWork(l) {
		return 0, errUnsettled
	}
	return 0, err
}

// settle frees and spends in each of r's ledgers, even if ctx is done.
func (p *pool) settle(ctx context.Context, r *Reservation, freed float64, spent Spent) (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, l := range r.budget.ledgers {
		ledgerErr := settleIn(context.WithoutCancel(ctx), l, freed, spent)
		err = errors.Join(err, ledgerErr)
		if r.inFlight {
			p.inFlight[l]--
		}
		if p.inFlight[l] == 0 {
			delete(p.inFlight, l)
		}
	}
	p.wake()
	return err
}

func settleIn(ctx context.Context, l Ledger, freed float64, spent Spent) error {
	if freed == 0 && spent.total() == 0 {
		return nil
	}
	if itemized, ok := l.(itemizedLedger); ok {
		return itemized.SettleApart(ctx, freed, spent.Billed, spent.Unconfirmed)
	}
	return l.Settle(ctx, freed, spent.total())
}

// wake has those who wait try again. It needs p.mu.
func (p *pool) wake() {
	if p.settled != nil {
		close(p.settled)
		p.settled = nil
	}
}
