package shirabe

import (
	"context"
	"errors"
	"fmt"

	"github.com/shirabe-agent/shirabe/internal/budget"
	"github.com/shirabe-agent/shirabe/internal/wire"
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

// How far max_tokens may shrink to fit the money that is left.
const (
	// minReplyTokens is the least for a turn. Below it, the run wraps up.
	minReplyTokens = 1024
	// enoughReplyTokens is worth waiting for, if other requests are about to settle.
	enoughReplyTokens = 8192
	// minWrapUpTokens is the least for a wrap-up, which is planned larger.
	minWrapUpTokens = 256
	// minSummaryTokens is the room that a summary and its thinking need. One that is
	// cut is billed and useless.
	minSummaryTokens = 16_000
)

// runBudget is the money of one run. It prices the run's requests, and sets money
// aside for the one in flight and, at all times, for the wrap-up.
type runBudget struct {
	writer    *writer
	state     *state
	client    *Client
	requests  *requestBuilder
	deadlines *deadlines
	// checkReserve is [Config.CheckReserve].
	checkReserve float64
	// caps and reservation are nil until open is called.
	caps        *budget.Budget
	reservation *budget.Reservation
}

// open nests the run's own cap, of which some may be spent, in those that it inherits.
func (b *runBudget) open(spent float64, inherited *lineage) {
	b.caps = budget.New(b.state.limits.MaxCost, spent).Within(inherited.budget)
	b.reservation = b.caps.Open(inherited.parentReservation)
}

// close frees all that is set aside. It can be repeated.
func (b *runBudget) close(ctx context.Context) error {
	if b.reservation == nil {
		return nil
	}
	var lost budget.Spent
	if b.reservation.InFlight() {
		lost.Unconfirmed = b.state.lostInFlight() // A listener panicked during the request.
	}
	return b.reservation.Close(ctx, lost)
}

// wrapUpTokens is the size of the answer that money is held back for: a tenth of
// the cap's worth.
func (b *runBudget) wrapUpTokens() int {
	perToken := max(b.requests.model.Price.Output/1e6, 1e-12)
	tenth := min(enoughReplyTokens, b.state.limits.MaxCost/10/perToken)
	return min(b.requests.maxTokens(), max(minReplyTokens, int(tenth)))
}

// mayWrapUp reports whether a wrap-up can still be needed. With no tools, every
// reply is an answer.
func (b *runBudget) mayWrapUp() bool {
	return len(b.state.inForce.tools) > 0 && b.state.wrapUpFor == ""
}

// checkPrice is what to hold back for the check of the answer.
func (b *runBudget) checkPrice() float64 { return min(b.checkReserve, b.state.limits.MaxCost/10) }

// freeForCheck lets the check's sub-agents have what was held back. The answer has
// been given, so that includes the money for a wrap-up.
func (b *runBudget) freeForCheck(ctx context.Context) error {
	if b.checkReserve == 0 {
		return nil
	}
	return b.reservation.Settle(ctx, budget.Spent{}, 0)
}

// wrapUpPrice is what to hold back so that the run can still answer, and check
// that answer, once the history has grown by more tokens.
func (b *runBudget) wrapUpPrice(more int) float64 {
	if !b.mayWrapUp() {
		return 0
	}
	prices := b.requests.prices()
	return prices.WrapUp(b.state.history.Bound()+more, b.wrapUpTokens()) + b.checkPrice()
}

// turnQuote prices the next turn.
func (b *runBudget) turnQuote() *budget.Quote {
	s, most := b.state, b.requests.maxTokens()
	q := &budget.Quote{
		Prices:       b.requests.prices(),
		Input:        s.history.Bound(),
		Searches:     searches(s.inForce.tools),
		MinTokens:    min(most, minReplyTokens),
		EnoughTokens: min(most, enoughReplyTokens),
		MaxTokens:    most,
		Keep:         b.checkPrice(),
	}
	if b.mayWrapUp() {
		q.WrapUpTokens = b.wrapUpTokens()
	}
	if s.wrapUpFor != "" {
		q.Searches = s.history.OpenServerCalls()
		q.MinTokens = min(most, minWrapUpTokens)
		q.EnoughTokens = b.wrapUpTokens()
		q.SpareHalf = true
		// An answer that is not checked is better than none.
		q.Keep = min(q.Keep, max(0, b.reservation.Held()-q.Price(q.MinTokens)))
	}
	return q
}

// compactionQuote prices a request for a summary.
func (b *runBudget) compactionQuote() *budget.Quote {
	const instructionTokens = 2000 // which the API adds
	most := min(b.requests.model.MaxOutput, b.state.settings.usualMaxTokens())
	return &budget.Quote{
		Prices:       b.requests.prices(),
		Input:        b.state.history.Bound() + instructionTokens,
		MinTokens:    min(most, minSummaryTokens),
		EnoughTokens: min(most, minSummaryTokens),
		MaxTokens:    most,
		Keep:         b.wrapUpPrice(0),
	}
}

// keepAliveQuote prices a request for no output, which leaves keep untouched.
func (b *runBudget) keepAliveQuote(keep float64) *budget.Quote {
	prices := b.requests.prices()
	prices.CompactsAt = 0
	return &budget.Quote{Prices: prices, Input: b.state.history.Bound(), Keep: keep}
}

// firstRequestNeeds returns the least money with which the next turn can be sent.
// If that is above what is available, it has the input counted first.
func (b *runBudget) firstRequestNeeds(ctx context.Context, available float64) float64 {
	if b.turnQuote().Need().Min > available {
		b.measure(ctx)
	}
	return b.turnQuote().Need().Min
}

// hasRoomFor reports whether the first turn, and a wrap-up after it, are within the
// cap even with more tokens of input.
func (b *runBudget) hasRoomFor(ctx context.Context, more int) bool {
	limit := b.state.limits.MaxCost
	extra := b.wrapUpPrice(more) - b.wrapUpPrice(0)
	return b.firstRequestNeeds(ctx, limit)+2*extra <= limit
}

// reserve sets money aside for a request, and returns the quote that it went by.
// Where the money is not enough for a reply, it has the input counted first.
func (b *runBudget) reserve(ctx context.Context, plan *requestPlan) (*budget.Quote, error) {
	q := plan.quote()
	err := b.cover(ctx, q.Need())
	refused := errors.Is(err, budget.ErrShort)
	cramped := err == nil && q.Fit(b.reservation.Held()) < q.EnoughTokens
	if plan.kind == StepReply && (refused || cramped) && b.measure(ctx) {
		q = plan.quote()
		if refused {
			err = b.cover(ctx, q.Need())
		}
	}
	if err != nil {
		return nil, shortOf(q.Need().Min, err)
	}
	return q, nil
}

// holdForWrapUp sets money aside for the wrap-up, as far as there is any.
func (b *runBudget) holdForWrapUp(ctx context.Context, dollars float64, mayWait bool) error {
	need := budget.Need{Max: dollars}
	if mayWait {
		need.Enough = dollars
	}
	return b.cover(ctx, need)
}

// affordsWrapUp reports whether what is set aside pays for a wrap-up once the
// history has grown by more tokens.
func (b *runBudget) affordsWrapUp(more int) bool { return b.wrapUpPrice(more) <= b.reservation.Held() }

// cover never waits so long that the run would have no time left to answer.
func (b *runBudget) cover(ctx context.Context, need budget.Need) error {
	if b.state.wrapUpFor != "" && b.deadlines.late() {
		need.Enough = min(need.Enough, need.Min)
	} else {
		need.Until = b.deadlines.wrapUp
	}
	return b.reservation.Cover(ctx, need)
}

// measure has the API count what has been added since the last reply, and stages
// the count. It reports whether the bound is now lower.
func (b *runBudget) measure(ctx context.Context) bool {
	contents, bound := b.state.history.Unmeasured()
	if bound == 0 {
		return false
	}
	tokens := b.countAtMost(ctx, bound, contents...)
	if tokens == bound {
		return false
	}
	b.writer.stage(&measured{Tokens: tokens})
	return true
}

// countAtMost returns a bound on the tokens of arrays of blocks: the API's count
// with a margin, since that is an estimate, or the given bound if that is lower
// or the API cannot count.
func (b *runBudget) countAtMost(ctx context.Context, bound int, contents ...string) int {
	const framing = 50 // of a tool result, which is counted without it
	var blocks []wire.Block
	for _, content := range contents {
		blocks = append(blocks, wire.Countable(content)...)
	}
	n, err := b.client.countTokens(ctx, b.state.settings.Model, blocks...)
	if err != nil {
		return bound
	}
	return min(bound, n+n/10+framing*len(contents))
}

// anotherRanOut reports whether the money that has run out was a shared budget's, and
// not the run's own cap.
func (b *runBudget) anotherRanOut() bool {
	if b.state.wrapUpFor == reasonOf(ErrMaxCost) {
		return b.state.wrapUpForBudget
	}
	return b.ownCapHasRoom()
}

// ownCapHasRoom reports whether the run's own cap could pay for another turn and
// its wrap-up, so that the money which ran out must have been another budget's.
func (b *runBudget) ownCapHasRoom() bool {
	s := b.state
	turn := budget.Quote{
		Prices:       b.requests.prices(),
		Input:        s.history.Bound(),
		Searches:     searches(s.inForce.tools),
		MinTokens:    min(b.requests.maxTokens(), minReplyTokens),
		WrapUpTokens: b.wrapUpTokens(),
		Keep:         b.checkPrice(),
	}
	return s.limits.MaxCost-b.caps.Spent() >= turn.Need().Min
}
