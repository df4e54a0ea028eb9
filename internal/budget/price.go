package budget

import (
	"sort"

	"github.com/shirabe-agent/shirabe/models"
)

const (
	// searchTokens is what one server-side search is expected to add, at most.
	// No client can enforce it.
	searchTokens = 12_000
	// noteTokens bounds a wrap-up note and a change of tool choice.
	noteTokens = 600
)

// Prices gives the most that requests to one model can cost.
type Prices struct {
	Model models.Model
	// HourCache is set if the cache is written for an hour, which costs more.
	HourCache bool
	// CompactsAt is the size in tokens at which the API compacts within a request,
	// or zero if it does not.
	CompactsAt int
}

// worst allows for a workspace that keeps inference in the United States, which
// shows only in the reply.
func (p *Prices) worst(t models.Tokens) float64 { return models.USOnlyRate * p.Model.Cost(t) }

// Call is the most that one model call can cost: all its input written to the cache.
func (p *Prices) Call(input, output int) float64 {
	input = min(input, p.Model.ContextWindow)
	if p.HourCache {
		return p.worst(models.Tokens{CacheWrite1h: input, Output: output})
	}
	return p.worst(models.Tokens{CacheWrite5m: input, Output: output})
}

// Request is the most that a request can cost, with every model call that it can
// cause.
func (p *Prices) Request(input, output, searches int) float64 {
	price := p.Call(input, output)
	added := searchTokens + output
	if p.CompactsAt > 0 && input+searches*added >= p.CompactsAt {
		price *= 2
	}
	for range searches {
		// The API caches between the calls of its own loop.
		price += models.SearchPrice + p.worst(models.Tokens{CacheRead: input, CacheWrite5m: added, Output: output})
		input += added
	}
	return price
}

// WrapUp is the most that a last answer can cost, from a history of so many tokens.
func (p *Prices) WrapUp(input, output int) float64 { return p.Request(input+noteTokens, output, 0) }

// Quote is what one request may cost, and how far its max_tokens can be lowered
// to fit the money.
type Quote struct {
	Prices Prices
	// Input bounds the tokens that it reads, and Searches its server-side searches.
	Input, Searches int
	// These are values of max_tokens, and match the fields of [Need].
	MinTokens, EnoughTokens, MaxTokens int
	// WrapUpTokens is the answer that must still be affordable after the reply, or
	// zero for none. Keep is any other money that must be left.
	WrapUpTokens int
	Keep         float64
	// SpareHalf leaves half of the money on hand for a second attempt, as long as
	// the other half is enough.
	SpareHalf bool
}

// Price is the most that the request can cost with that max_tokens.
func (q *Quote) Price(tokens int) float64 { return q.Prices.Request(q.Input, tokens, q.Searches) }

// HoldBack is what must be left after a reply of so many tokens.
func (q *Quote) HoldBack(tokens int) float64 {
	if q.WrapUpTokens == 0 {
		return q.Keep
	}
	return q.Keep + q.Prices.WrapUp(q.Input+tokens+q.Searches*searchTokens, q.WrapUpTokens)
}

func (q *Quote) total(tokens int) float64 { return q.Price(tokens) + q.HoldBack(tokens) }

// Need is the money to set aside for the request.
func (q *Quote) Need() Need {
	n := Need{Min: q.total(q.MinTokens), Max: q.total(q.MaxTokens), ForRequest: true}
	if q.EnoughTokens > 0 {
		n.Enough = q.total(q.EnoughTokens)
	}
	if q.SpareHalf {
		n.Max *= 2
	}
	return n
}

// Fit returns the largest max_tokens that held pays for.
func (q *Quote) Fit(held float64) int {
	const rounding = 1e-12
	usable := held
	if q.SpareHalf {
		usable = min(held, max(held/2, q.total(q.EnoughTokens)))
	}
	tooDear := func(i int) bool { return q.total(q.MinTokens+i+1) > usable+rounding }
	return q.MinTokens + sort.Search(q.MaxTokens-q.MinTokens, tooDear)
}
