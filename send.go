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
	"github.com/shirabe-agent/shirabe/models"
)

// order is a request that the loop wants answered.
type order struct {
	kind  StepKind
	quote quote
	build func(maxTokens int) *wire.Request
}

// exchange is one attempt at an order. The request is nil if none was built.
type exchange struct {
	request *wire.Request
	reply   *wire.Reply
	sent    time.Time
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
	if err := r.cover(ctx, o.quote.need()); errors.Is(err, ErrMaxCost) {
		return x, fmt.Errorf("%w: the next request needs $%g", ErrMaxCost, roundUp(o.quote.need().least))
	} else if err != nil {
		return x, err
	}
	maxTokens := o.quote.fit(r.purse.held)
	x.request = o.build(maxTokens)
	info := Request{
		RunID: r.state.id, Agent: r.cfg.Name, Model: x.request.Params.Model, Kind: o.kind,
		Turn: r.state.turns + 1, Attempt: number, MaxTokens: maxTokens, Reserved: o.quote.price(maxTokens),
	}
	err = r.transmit(ctx, &x, &info)

	keep := o.quote.holdBack(x.Spend.Usage.OutputTokens)
	ledgerErr := r.purse.settle(ctx, x.Spend.Cost+x.Unaccounted, keep)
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

// transmit waits for its turn, stores the reservation and sends. It sets x.reply
// if it gets as far as sending.
func (r *run) transmit(ctx context.Context, x *exchange, info *Request) error {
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

	h := &r.state.history
	reservation := &requested{Reserved: info.Reserved}
	reservation.Estimate = min(info.Reserved, r.model.Cost(models.Tokens{CacheRead: h.counted, CacheWrite5m: h.estimate() - h.counted}))
	if err := r.commit(ctx, reservation); err != nil {
		return err
	}
	x.sent = time.Now()
	x.reply, err = r.client.post(ctx, post{
		body: body, model: info.Model, betas: x.request.Betas, idle: cmp.Or(r.cfg.IdleTimeout, DefaultIdleTimeout), listener: l,
		heard: ticket.Heard,
	})
	x.settlement = r.bill(x.reply, err, reservation)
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
