package budget

import (
	"context"
	"slices"
	"time"
)

// Need is an amount to have set aside.
type Need struct {
	// Min is the smallest amount that is of any use, and Max the most that is wanted.
	Min, Max float64
	// Enough is the amount worth waiting for while others may still free money. If
	// it is zero, nothing is waited for.
	Enough float64
	// Until, if not zero, is when to stop waiting and take what there is.
	Until time.Time
	// ForRequest marks the money as that of a request in flight, which others may
	// wait for, until it is settled.
	ForRequest bool
}

// Reservation is the money that one holder has set aside in a [Budget]. Its
// methods are for that holder's goroutine.
type Reservation struct {
	budget   *Budget
	held     float64
	inFlight bool

	// The reservations of a team form a tree. They share a pool, whose lock guards
	// the fields below.
	parent   *Reservation
	children []*Reservation
	// waitsFor is the settlement that the holder last had to wait for.
	waitsFor chan struct{}
}

// Open returns an empty reservation in b. The parent is that of the holder's
// parent in a team, or nil.
func (b *Budget) Open(parent *Reservation) *Reservation {
	r := &Reservation{budget: b, parent: parent}
	if parent != nil {
		b.pool.mu.Lock()
		defer b.pool.mu.Unlock()
		parent.children = append(parent.children, r)
	}
	return r
}

// Held returns what is set aside.
func (r *Reservation) Held() float64 { return r.held }

// InFlight reports whether the money of a request has yet to be settled.
func (r *Reservation) InFlight() bool { return r.inFlight }

// Cover raises what is held to meet n. It fails with [ErrShort] if it cannot
// reach the minimum.
func (r *Reservation) Cover(ctx context.Context, n Need) error {
	n.Min = max(0, n.Min-r.held)
	n.Enough = max(0, n.Enough-r.held)
	n.Max = max(0, n.Max-r.held)
	for {
		granted, tryAgain, err := r.budget.pool.try(ctx, r, n)
		if tryAgain == nil {
			r.held += granted
			r.inFlight = r.inFlight || n.ForRequest && err == nil
			return err
		}
		var timeUp <-chan time.Time
		if !n.Until.IsZero() {
			timeUp = time.After(time.Until(n.Until))
		}
		select {
		case <-tryAgain:
		case <-timeUp:
			n.Enough = 0
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Spent is what a request counts for: its bill, and what it may have cost on top.
type Spent struct{ Billed, Unconfirmed float64 }

func (s Spent) total() float64 { return s.Billed + s.Unconfirmed }

// Settle pays, and frees all but keep.
func (r *Reservation) Settle(ctx context.Context, spent Spent, keep float64) error {
	keep = max(0, min(keep, r.held-spent.total()))
	err := r.budget.pool.settle(ctx, r, r.held-keep, spent)
	r.held = keep
	r.inFlight = false
	return err
}

// Close pays, frees the rest and leaves the team. It can be repeated.
func (r *Reservation) Close(ctx context.Context, spent Spent) error {
	err := r.Settle(ctx, spent, 0)
	if r.parent != nil {
		pool := r.budget.pool
		pool.mu.Lock()
		defer pool.mu.Unlock()
		r.parent.children = slices.DeleteFunc(r.parent.children, func(child *Reservation) bool { return child == r })
		pool.wake()
	}
	return err
}

// teammateAtWork reports whether another holder in the team draws on l and can get
// on by itself, so that it will free what it holds or fall short too. One that
// waits for money or for its children cannot, so the last to fall short never waits.
func (r *Reservation) teammateAtWork(l Ledger) bool {
	var atWork func(*Reservation) bool
	atWork = func(other *Reservation) bool {
		if len(other.children) > 0 {
			return slices.ContainsFunc(other.children, atWork)
		}
		waits := other.waitsFor != nil && other.waitsFor == r.budget.pool.settled
		return other != r && !waits && slices.Contains(other.budget.ledgers, l)
	}
	top := r
	for top.parent != nil {
		top = top.parent
	}
	return atWork(top)
}
