package shirabe

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/shirabe-agent/shirabe/internal/wire"
)

// billedRefusals are the categories that cost money even with no output.
var billedRefusals = []string{"bio", "frontier_llm", "reasoning_extraction"}

// isFree reports whether a reply is a refusal that the API does not bill, though
// its usage shows tokens. A compaction is billed however it ends.
func isFree(reply *wire.Reply) bool {
	calls := reply.Usage.Calls()
	return reply.Stop == "refusal" && len(reply.Blocks) == 0 && len(calls) == 1 && calls[0].Type != wire.TypeCompaction &&
		!slices.Contains(billedRefusals, reply.Category)
}

// bill prices an attempt by the usage that the API reported. If it broke off,
// the output that arrived is estimated from its size.
func (r *run) bill(reply *wire.Reply, err error) settlement {
	table, model := r.client.Models(), r.state.settings.Model
	if _, known := table.Lookup(reply.Model); known {
		model = reply.Model
	}
	if !reply.Begun {
		return settlement{Spend: Spend{Model: model, Estimated: billed(err, reply)}}
	}
	if !reply.Metered {
		reply.Usage.Output = max(reply.Usage.Output, reply.Streamed/4)
	}
	b := reply.Usage.Bill(table, model)
	if isFree(reply) {
		b = wire.Bill{}
	}
	return settlement{Spend: Spend{Model: model, Usage: usageOf(reply.Usage), Cost: b.Cost, Saved: b.Saved, Estimated: b.Estimated || !reply.Metered}}
}

// What is assumed of a request that was lost.
const (
	// fastestOutput is in tokens a second. The most that has been reported is 345.
	fastestOutput = 500
	// stopDelay is how long the API may go on after the connection has closed.
	stopDelay = 2 * time.Second
	// fastestSearch is the least time that a server-side search takes.
	fastestSearch = time.Second
)

// reservation returns the fact to store before a request is sent.
func (r *run) reservation(q quote, reserved float64) *requested {
	f := &requested{Reserved: reserved}
	if !r.client.onPlatform() {
		f.Opening = q.price(0)
		f.PerSecond = r.outputPrice(q, fastestOutput, q.searches)
	}
	return f
}

// lostInFlight is the most that the request in flight, if there is one, has cost
// by now, given that nobody is left to read its reply.
func (s *state) lostInFlight() float64 {
	f := s.inFlight
	if f == nil {
		return 0
	}
	if f.PerSecond == 0 {
		return f.Reserved
	}
	open := max(0, time.Since(s.sent)) + stopDelay
	return min(f.Reserved, f.Opening+f.PerSecond*open.Seconds())
}

// outputPrice is the most that so many tokens of output add to a request. After
// a search or a compaction they are read again, as input.
func (r *run) outputPrice(q quote, tokens, searches int) float64 {
	if searches == 0 {
		return r.callPrice(q.input(), tokens) - r.callPrice(q.input(), 0)
	}
	input := q.input() + searches*searchTokens
	return r.callPrice(input+tokens, tokens) - r.callPrice(input, 0)
}

// unconfirmed is the most that an attempt whose usage never came can have cost
// beyond its bill: its input, the searches that it began, and the output that
// there was time for.
func (r *run) unconfirmed(x *exchange, q quote, reserved float64, err error) float64 {
	reply, open := x.reply, time.Since(x.sent)
	if reply.Metered || err != nil && !billed(err, reply) {
		return 0
	}
	_, endedByAPI := errors.AsType[*APIError](err)
	if r.client.onPlatform() && err != nil && !endedByAPI {
		return max(0, reserved-x.Spend.Cost) // a cloud goes on writing for nobody
	}

	searches := 0
	for _, b := range reply.Blocks {
		if b.ServerCall() != "" {
			searches++
		}
	}
	searches += len(r.state.history.serverCalls)
	if !reply.Begun || errors.Is(err, errIdle) {
		searches += int(open / fastestSearch) // nothing was heard of what it did
	}
	searches = min(searches, q.searches)

	most := r.requestPrice(q.input(), 0, searches)
	if x.Spend.Usage.PromptTokens() > 0 && x.request.Params.ContextManagement == nil {
		most += x.Spend.Cost - r.callPrice(q.input(), 0) // the API has said what the input cost
	}
	// No token is shorter than a byte, however fast the bytes came.
	output := max(reply.Streamed, int(fastestOutput*(open+stopDelay).Seconds()))
	most += r.outputPrice(q, output, searches)
	return max(0, min(most, reserved)-x.Spend.Cost)
}

func usageOf(u wire.Usage) Usage {
	sum := Usage{ThinkingTokens: u.OutputDetails.Thinking, WebSearches: u.ServerTools.Searches}
	for _, c := range u.Calls() {
		sum = sum.Add(Usage{InputTokens: c.Input, CacheReadTokens: c.CacheRead, CacheWriteTokens: c.CacheWrite, OutputTokens: c.Output})
	}
	return sum
}

// storeLost settles a failed attempt, and keeps its text in case it is the last.
func (r *run) storeLost(ctx context.Context, x exchange, cause error) error {
	f := &spent{settlement: x.settlement, Kind: StepFailed, Error: cmp.Or(endingOf(cause).Reason, cause.Error())}
	var text passage
	for _, b := range x.reply.Blocks {
		text.add(b)
	}
	if len(text.text) > 0 {
		f.blocks = wire.Join([]wire.Block{wire.Text(string(text.text))})
	}
	if x.reply.Begun {
		r.thread = "" // a reply can be continued only once
	}
	return r.storeSpent(ctx, f)
}

func (r *run) storeSpent(ctx context.Context, f *spent) error {
	err := r.commit(ctx, f)
	if f.Spend.charged() > 0 {
		r.emit(f.Spend)
	}
	return err
}
