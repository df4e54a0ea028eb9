package shirabe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"time"

	"github.com/shirabe-agent/shirabe/internal/pace"
	"github.com/shirabe-agent/shirabe/internal/wire"
)

// order is a request that the loop wants answered.
type order struct {
	kind  StepKind
	quote quote
	build func(maxTokens int) *wire.Request
	// written is the blocks that the reply has from requests that this one continues.
	written []wire.Block
}

// exchange is one attempt at an order. The request is nil if none was built.
type exchange struct {
	request *wire.Request
	reply   *wire.Reply
	sent    time.Time
	// earlier is set for a reply that took more than one request.
	earlier *earlierRequests
	settlement
}

// send gets an order answered. It stores each attempt that fails; the caller
// stores the one that does not.
func (r *run) send(ctx context.Context, o order) (x exchange, err error) {
	ctx, finishSpan := r.traceRequest(ctx)
	defer func() { finishSpan(x, err) }()
	err = r.retry(ctx, o.kind, func(attempt int) (safe bool, err error) {
		x, err = r.attempt(ctx, o, attempt)
		if err != nil && o.kind == StepReply {
			r.dropJobs()
		}
		return true, err
	}, func(next Retry) {
		if refused, ok := errors.AsType[*APIError](next.Err); ok && (refused.throttled() || refused.overloaded()) {
			r.client.limiter(r.model.ID).Pause(next.Wait)
		}
		if o.kind == StepReply {
			r.emit(next)
		}
	})
	return x, err
}

// attempt reserves, sends once and settles.
func (r *run) attempt(ctx context.Context, o order, number int) (x exchange, err error) {
	if err := r.reserve(ctx, o); err != nil {
		return x, err
	}
	maxTokens := o.quote.fit(r.purse.held)
	x.request = o.build(maxTokens)
	info := Request{
		RunID: r.state.id, Agent: r.cfg.Name, Model: x.request.Params.Model, Kind: o.kind,
		Turn: r.state.turns + 1, Attempt: number, MaxTokens: maxTokens, Reserved: o.quote.price(maxTokens),
	}
	err = r.transmit(ctx, &x, o, &info)

	keep := o.quote.holdBack(x.Spend.Usage.OutputTokens)
	ledgerErr := r.purse.settle(ctx, x.Spend.charged(), keep)
	if ledgerErr != nil {
		// The reply is paid for, so it is kept. The ledger still holds the reservation.
		r.log.ErrorContext(ctx, "a bill was not settled", "run", r.state.id, "error", ledgerErr)
	}
	if x.reply == nil {
		return x, err
	}
	r.observeRequest(ctx, info, x, err)
	if err != nil {
		err = cmp.Or(r.storeLost(ctx, x, err), err)
	}
	return x, err
}

// reserve sets the money for an order aside. Where it falls short of a fair
// reply, the API is asked how large the input really is.
func (r *run) reserve(ctx context.Context, o order) error {
	q := o.quote
	err := r.cover(ctx, q.need())
	refused := errors.Is(err, ErrMaxCost)
	if o.kind == StepReply && (refused || err == nil && q.fit(r.purse.held) < q.fair) {
		if r.measure(ctx) && refused {
			err = r.cover(ctx, q.need())
		}
	}
	if errors.Is(err, ErrMaxCost) {
		return fmt.Errorf("%w: the next request needs $%g", ErrMaxCost, roundUp(q.need().least))
	}
	return err
}

// measure has the API count what has been added since the last reply, and stages
// the count. It reports whether the bound is now lower.
func (r *run) measure(ctx context.Context) bool {
	f := r.measurement(ctx)
	if f == nil {
		return false
	}
	r.stage(f)
	return true
}

func (r *run) measurement(ctx context.Context) *measured {
	var contents []string
	bound := 0
	for _, added := range r.state.history.unmeasured {
		contents = append(contents, added.blocks)
		bound += added.tokens
	}
	if bound == 0 {
		return nil
	}
	tokens := r.countAtMost(ctx, bound, contents...)
	if tokens == bound {
		return nil
	}
	return &measured{Tokens: tokens}
}

// countAtMost returns a bound on the tokens of arrays of blocks: the API's count
// with a margin, since that is an estimate, or the given bound if that is lower
// or the API cannot count.
func (r *run) countAtMost(ctx context.Context, bound int, contents ...string) int {
	const framing = 50 // of a tool result, which is counted without it
	var blocks []wire.Block
	for _, content := range contents {
		blocks = append(blocks, wire.Countable(content)...)
	}
	n, err := r.client.countTokens(ctx, r.state.settings.Model, blocks...)
	if err != nil {
		return bound
	}
	return min(bound, n+n/10+framing*len(contents))
}

// transmit waits for its turn, stores the reservation and sends. It sets x.reply
// if it gets as far as sending.
func (r *run) transmit(ctx context.Context, x *exchange, o order, info *Request) error {
	body, err := x.request.Body()
	if err != nil {
		return err
	}
	info.Body = body.Reader
	if err := r.beforeRequest(ctx, *info); err != nil {
		return err
	}
	l := &listener{run: r, ctx: ctx, live: info.Kind == StepReply}
	if l.live {
		r.emit(TurnStart{Turn: info.Turn, Model: info.Model})
		l.repeat(o.written)
	}
	l.leaveGate, err = r.enterGate(ctx)
	if err != nil {
		return err
	}
	defer l.leaveGate(false)
	ticket, err := r.client.limiter(r.model.ID).Wait(ctx, r.priority(), r.state.history.fresh/4)
	if err != nil {
		return err
	}
	defer func() { ticket.Done(x.Spend.Usage.OutputTokens) }()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}

	if err := r.commit(ctx, r.reservation(o.quote, info.Reserved)); err != nil {
		return err
	}
	ctx, cancel := outlastHandOver(ctx)
	defer cancel()
	x.sent = time.Now()
	x.reply, err = r.client.post(ctx, post{
		body: body, model: info.Model, betas: x.request.Betas, idle: cmp.Or(r.cfg.IdleTimeout, DefaultIdleTimeout), listener: l,
		heard: ticket.Heard,
	})
	x.settlement = r.bill(x.reply, err)
	x.Spend.Unconfirmed = r.unconfirmed(x, o.quote, info.Reserved, err)
	return err
}

func (r *run) beforeRequest(ctx context.Context, info Request) error {
	for _, h := range r.hooks {
		if h.BeforeRequest == nil {
			continue
		}
		if err := protect(func() error { return h.BeforeRequest(ctx, info) }); err != nil {
			return fmt.Errorf("shirabe: a hook stopped the request: %w", err)
		}
	}
	return nil
}

func (r *run) priority() pace.Priority {
	switch {
	case r.team.interactive:
		return pace.Interactive
	case r.state.turns > 0 || r.depth > 0:
		return pace.UnderWay
	}
	return pace.Fresh
}

// enterGate holds a run's first request while another writes the head that they
// share to the cache, if that is long enough to be cached.
func (r *run) enterGate(ctx context.Context) (leave func(cached bool), err error) {
	if r.state.turns > 0 || r.head.size/3 < r.model.MinCacheTokens {
		return func(bool) {}, nil
	}
	return r.client.gate.Enter(ctx, r.head.hash^maphash.String(hashSeed, r.model.ID), r.state.settings.cacheTTL())
}
