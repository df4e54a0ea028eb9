package shirabe

import (
	"context"
	"slices"
)

// purse is the money that one run has set aside: for the request in flight, and
// at all times for its wrap-up.
type purse struct {
	budget   *Budget
	held     float64
	inFlight bool

	// The purses of a team form a tree. They share a pool, whose lock guards these.
	parent *purse
	subs   []*purse
	// waitsFor is the settlement that it last had to wait for.
	waitsFor chan struct{}
}

// open has p draw on b. The parent is nil except for a sub-agent.
func (p *purse) open(b *Budget, parent *purse) {
	b.pool.mu.Lock()
	defer b.pool.mu.Unlock()
	p.budget, p.parent = b, parent
	if parent != nil {
		parent.subs = append(parent.subs, p)
	}
}

// close pays, frees the rest and leaves the team. It can be repeated.
func (p *purse) close(ctx context.Context, spent float64) error {
	err := p.settle(ctx, spent, 0)
	if pool := p.budget.pool; p.parent != nil {
		pool.mu.Lock()
		defer pool.mu.Unlock()
		p.parent.subs = slices.DeleteFunc(p.parent.subs, func(sub *purse) bool { return sub == p })
		pool.wake()
	}
	return err
}

// teammateAtWork reports whether another run of the team draws on l and can get
// on by itself, so that it will free what it holds or fall short too. One that
// waits for money or for sub-agents cannot, so the last to fall short never waits.
func (p *purse) teammateAtWork(l Ledger) bool {
	var atWork func(*purse) bool
	atWork = func(other *purse) bool {
		if len(other.subs) > 0 {
			return slices.ContainsFunc(other.subs, atWork)
		}
		waits := other.waitsFor != nil && other.waitsFor == p.budget.pool.settled
		return other != p && !waits && slices.Contains(other.budget.ledgers, l)
	}
	top := p
	for top.parent != nil {
		top = top.parent
	}
	return atWork(top)
}

// cover raises what is held to meet n.
func (p *purse) cover(ctx context.Context, n need) error {
	more := func(total float64) float64 { return max(0, total-p.held) }
	n.least, n.fair, n.most, n.by = more(n.least), more(n.fair), more(n.most), p
	granted, err := p.budget.reserve(ctx, n)
	p.held, p.inFlight = p.held+granted, p.inFlight || n.request && err == nil
	return err
}

// settle pays, and frees all but keep.
func (p *purse) settle(ctx context.Context, spent, keep float64) error {
	keep = max(0, min(keep, p.held-spent))
	freed, request := p.held-keep, p.inFlight
	p.held, p.inFlight = keep, false
	return p.budget.settle(ctx, freed, spent, request)
}

// cover is [purse.cover], with no wait that would leave the run no time to answer.
func (r *run) cover(ctx context.Context, n need) error {
	if r.state.wrapping != "" && r.late() {
		n.fair = min(n.fair, n.least)
	} else {
		n.until = r.wrapUpAt
	}
	return r.purse.cover(ctx, n)
}
