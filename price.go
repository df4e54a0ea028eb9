package shirabe

import (
	"cmp"
	"math"
	"sort"

	"github.com/shirabe-agent/shirabe/models"
)

// How far max_tokens may shrink to fit the money that is left.
const (
	// leastTokens is the floor for a turn. Below it, the run wraps up.
	leastTokens = 1024
	// fairTokens is worth waiting for, if other requests are about to settle.
	fairTokens = 8192
	// leastWrapUpTokens is the floor for a wrap-up, which is planned larger.
	leastWrapUpTokens = 256
)

const (
	// searchTokens is what one server-side search is expected to add, at most.
	// No client can enforce it.
	searchTokens = 12_000
	// noteTokens bounds a wrap-up note and a change of tool choice.
	noteTokens = 600
)

// maxTokens is the cap on a reply, money permitting.
func (r *run) maxTokens() int {
	s := r.state
	return min(r.model.MaxOutput, cmp.Or(s.limits.MaxTokens, s.settings.usualMaxTokens()<<min(s.cuts, 4)))
}

// worstCost allows for a workspace that keeps inference in the United States,
// which shows only in the reply.
func (r *run) worstCost(t models.Tokens) float64 { return models.USOnlyRate * r.model.Cost(t) }

// callPrice is the most that one model call can cost: all its input written to
// the cache.
func (r *run) callPrice(input, output int) float64 {
	input = min(input, r.model.ContextWindow)
	if r.state.settings.HourCache {
		return r.worstCost(models.Tokens{CacheWrite1h: input, Output: output})
	}
	return r.worstCost(models.Tokens{CacheWrite5m: input, Output: output})
}

// requestPrice is the most that a request can cost, with every model call that
// it can cause.
func (r *run) requestPrice(input, output, searches int) float64 {
	price := r.callPrice(input, output)
	if trigger := r.thresholdTrigger(); trigger > 0 && input+searches*(searchTokens+output) >= trigger {
		price *= 2
	}
	for range searches {
		// The API caches between the calls of its own loop.
		added := searchTokens + output
		price += models.SearchPrice + r.worstCost(models.Tokens{CacheRead: input, CacheWrite5m: added, Output: output})
		input += added
	}
	return price
}

// wrapUpTokens is the reply that is held back for: a tenth of the cap's worth.
func (r *run) wrapUpTokens() int {
	tenth := math.Min(fairTokens, r.state.limits.MaxCost/10/max(r.model.Price.Output/1e6, 1e-12))
	return min(r.maxTokens(), max(leastTokens, int(tenth)))
}

// wrapUpPrice is what to hold back so that the run can still answer once the
// history has grown by more tokens. With no tools, every reply is an answer.
func (r *run) wrapUpPrice(more int) float64 {
	if len(r.state.told.tools) == 0 || r.state.wrapping != "" {
		return 0
	}
	return r.requestPrice(r.state.history.bound()+more+noteTokens, r.wrapUpTokens(), 0)
}

// quote is what a request may cost, and how much of it can be given up.
type quote struct {
	// least, fair and most are values of max_tokens, as in need.
	least, fair, most int
	// price is the worst case for a value of max_tokens, and holdBack what must
	// be left after a reply of that many tokens.
	price, holdBack func(tokens int) float64
	// share is the part of the money on hand to use, beyond what fair takes.
	share float64
	// input bounds the tokens that the request reads, and searches the
	// server-side searches that it can make.
	input    func() int
	searches int
}

func (q quote) total(tokens int) float64 { return q.price(tokens) + q.holdBack(tokens) }

func (q quote) need() need {
	n := need{least: q.total(q.least), most: q.total(q.most) / q.share, request: true}
	if q.fair > 0 {
		n.fair = q.total(q.fair)
	}
	return n
}

// fit returns the largest max_tokens that held pays for.
func (q quote) fit(held float64) int {
	const rounding = 1e-12
	usable := min(held, max(held*q.share, q.total(q.fair))) + rounding
	return q.least + sort.Search(q.most-q.least, func(i int) bool { return q.total(q.least+i+1) > usable })
}

// turnQuote prices the next turn.
func (r *run) turnQuote() quote { return r.quoteAfter(0) }

// quoteAfter prices a turn whose reply already has so many tokens.
func (r *run) quoteAfter(written int) quote {
	s, most := r.state, r.maxTokens()
	q := quote{least: min(most, leastTokens), fair: min(most, fairTokens), most: most, share: 1}
	uses := searches(s.told.tools)
	if s.wrapping != "" {
		// Half is kept, in case this attempt is lost.
		q.least, q.fair, q.share = min(most, leastWrapUpTokens), r.wrapUpTokens(), 0.5
		uses = len(s.history.serverCalls)
	}
	q.searches = uses
	q.input = func() int { return s.history.bound() + written }
	q.price = func(tokens int) float64 { return r.requestPrice(q.input(), tokens, uses) }
	q.holdBack = func(tokens int) float64 { return r.wrapUpPrice(written + tokens + uses*searchTokens) }
	return q
}
