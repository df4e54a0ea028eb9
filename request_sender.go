package shirabe

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"math"
	"slices"
	"time"

	"github.com/shirabe-agent/shirabe/internal/api"
	"github.com/shirabe-agent/shirabe/internal/budget"
	"github.com/shirabe-agent/shirabe/internal/pace"
	"github.com/shirabe-agent/shirabe/internal/wire"
)

// sender gets a run's requests answered: it reserves the money, waits for its turn,
// sends, tries again, and settles.
type sender struct {
	writer    *writer
	state     *state
	client    *Client
	requests  *requestBuilder
	budget    *runBudget
	deadlines *deadlines
	observer  *observer
	// priority is the least that its requests have under a rate limit.
	priority    pace.Priority
	idleTimeout time.Duration
	cache       cacheEntry
}

// requestPlan is a request that is yet to be priced and built.
type requestPlan struct {
	kind  StepKind
	quote func() *budget.Quote
	build func(maxTokens int) *wire.Request

	// The rest is only for a [StepReply].
	tools       *toolRunner
	hasFallback bool
	// written is the blocks that the reply has from requests that this one continues.
	written []wire.Block
}

// attempt is one try at a request. The request is nil if none was built, and the
// reply if none was sent.
type attempt struct {
	request *wire.Request
	reply   *wire.Reply
	sent    time.Time
	spend   Spend
}

// send returns the last attempt at a plan. It stores each attempt that fails, and
// the caller stores the one that does not.
func (s *sender) send(ctx context.Context, plan *requestPlan) (last attempt, err error) {
	ctx, span := s.client.telemetry.StartRequest(ctx, s.state.id, s.state.settings.Model)
	defer func() {
		if last.reply != nil {
			span.DescribeRequest(&last.request.Params, last.reply)
		}
		span.End(errorType(err))
	}()
	rules := api.Retries{
		Optional:    plan.kind != StepReply,
		HasFallback: plan.hasFallback,
		BeforeWait:  func(cause error, wait time.Duration) error { return s.beforeWait(plan, cause, wait) },
	}
	err = s.client.api.Retry(ctx, rules, func(number int) (err error) {
		last, err = s.try(ctx, plan, number)
		if err != nil && plan.tools != nil {
			plan.tools.dropAll()
		}
		return err
	})
	return last, err
}

func (s *sender) beforeWait(plan *requestPlan, cause error, wait time.Duration) error {
	if end := s.deadlines.end; !end.IsZero() && time.Until(end) < wait {
		return fmt.Errorf("%w, with no time to try again after: %s", ErrTimeout, endingOf(cause).Reason)
	}
	if api.Throttled(cause) || api.Overloaded(cause) {
		s.client.limiter(s.requests.model.ID).Pause(wait)
	}
	if plan.kind == StepReply {
		s.observer.emit(Retry{Err: cause, Wait: wait})
	}
	return nil
}

// try reserves, sends once and settles.
func (s *sender) try(ctx context.Context, plan *requestPlan, number int) (attempt, error) {
	quote, err := s.budget.reserve(ctx, plan)
	if err != nil {
		return attempt{}, err
	}
	reservation := s.budget.reservation
	maxTokens := quote.Fit(reservation.Held())
	a := attempt{request: plan.build(maxTokens)}
	info := Request{
		RunID: s.state.id, Agent: s.state.head.Agent, Model: a.request.Params.Model, Kind: plan.kind,
		Turn: s.state.turns + 1, Attempt: number, MaxTokens: maxTokens, Reserved: quote.Price(maxTokens),
	}
	err = s.transmit(ctx, plan, quote, &a, &info)

	keep := quote.HoldBack(a.spend.Usage.OutputTokens)
	paid := budget.Spent{Billed: a.spend.Cost, Unconfirmed: a.spend.Unconfirmed}
	if err := reservation.Settle(ctx, paid, keep); err != nil {
		// The reply is paid for, so it is kept. The ledger still holds the reservation.
		s.observer.log.ErrorContext(ctx, "a bill was not settled", "run", s.state.id, "error", err)
	}
	if a.reply == nil {
		return a, err
	}
	s.observer.afterRequest(ctx, info, a, err)
	if err != nil {
		if storeErr := s.storeLost(ctx, a, err); storeErr != nil {
			return a, storeErr
		}
	}
	return a, err
}

// transmit waits for its turn, stores what is at stake and sends. It completes a if
// it gets as far as sending.
func (s *sender) transmit(ctx context.Context, plan *requestPlan, quote *budget.Quote, a *attempt, info *Request) error {
	body, err := a.request.Body()
	if err != nil {
		return err
	}
	info.Body = body.Reader
	if err := s.observer.beforeRequest(ctx, *info); err != nil {
		return err
	}
	listener := &replyListener{ctx: ctx, turn: info.Turn, tools: plan.tools, emit: func(Event) {}}
	if plan.kind == StepReply {
		listener.emit = s.observer.emit
		listener.emit(TurnStart{Turn: info.Turn, Model: info.Model})
		listener.repeat(plan.written)
	}
	listener.leaveGate, err = s.enterCacheGate(ctx)
	if err != nil {
		return err
	}
	defer listener.leaveGate(false)
	ticket, err := s.waitForTurn(ctx)
	if err != nil {
		return err
	}
	defer func() { ticket.Done(a.spend.Usage.OutputTokens) }()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}

	stake := quote.Stake(info.Reserved)
	if s.client.billsAbandoned() {
		stake = budget.Stake{Reserved: info.Reserved}
	}
	if err := s.writer.commit(ctx, &requested{stake}); err != nil {
		return err
	}
	ctx, cancel := outlastHandOver(ctx)
	defer cancel()
	a.sent = time.Now()
	a.reply, err = s.client.api.Send(ctx, api.Message{
		Body: body, Model: info.Model, Betas: a.request.Betas, IdleTimeout: s.idleTimeout, Listener: listener, OnHeader: ticket.Heard,
	})
	a.spend = s.client.bill(info.Model, a.reply, err)
	most := min(info.Reserved, s.mostSpent(a, quote, err))
	a.spend.Unconfirmed = max(0, most-a.spend.Cost)
	return err
}

// enterCacheGate holds a run's first request while another writes the head that
// they share to the cache, if that is long enough to be cached.
func (s *sender) enterCacheGate(ctx context.Context) (leave func(cached bool), err error) {
	head, model := &s.requests.head, &s.requests.model
	if s.state.turns > 0 || head.size/3 < model.MinCacheTokens {
		return func(bool) {}, nil
	}
	return s.client.cacheGate.Enter(ctx, head.hash^maphash.String(hashSeed, model.ID), s.state.settings.cacheTTL())
}

func (s *sender) waitForTurn(ctx context.Context) (*pace.Ticket, error) {
	priority := s.priority
	if priority == pace.Fresh && s.state.turns > 0 {
		priority = pace.UnderWay
	}
	return s.client.limiter(s.requests.model.ID).Wait(ctx, priority, s.state.history.NewTokens())
}

// mostSpent is the most that an attempt which has just ended with err can have cost.
func (s *sender) mostSpent(a *attempt, quote *budget.Quote, err error) float64 {
	reply := a.reply
	switch {
	case reply.Metered, api.Unsent(err), api.Answered(err) && !reply.Begun:
		return a.spend.Cost
	case s.client.billsAbandoned() && err != nil && !api.Answered(err):
		return math.Inf(1)
	}
	loss := budget.Loss{
		Billed:      a.spend.Cost,
		InputBilled: a.spend.Usage.PromptTokens() > 0 && a.request.Params.ContextManagement == nil,
		Open:        time.Since(a.sent),
		Searches:    s.state.history.OpenServerCalls(),
		Streamed:    reply.Streamed,
		Unheard:     !reply.Begun || errors.Is(err, api.ErrIdle),
	}
	for _, b := range reply.Blocks {
		if b.ServerCall() != "" {
			loss.Searches++
		}
	}
	return quote.Lost(loss)
}

// storeLost stores a failed attempt, with its text in case it is the last.
func (s *sender) storeLost(ctx context.Context, a attempt, cause error) error {
	f := &spent{Kind: StepFailed, Error: cmp.Or(endingOf(cause).Reason, cause.Error())}
	f.Spend = a.spend
	if text := textOf(a.reply.Blocks); text != "" {
		f.content = textContent(text)
	}
	if a.reply.Begun {
		s.requests.thread = "" // A thread can be continued only once.
	}
	return s.storeSpent(ctx, f)
}

// storeSpent stores a request that added nothing to the history.
func (s *sender) storeSpent(ctx context.Context, f *spent) error {
	err := s.writer.commit(ctx, f)
	if f.Spend.charged() > 0 {
		s.observer.emit(f.Spend)
	}
	return err
}

// keepAliveMargin is how long before a cache entry expires it is refreshed.
const keepAliveMargin = time.Minute

// cacheEntry is what the last turn wrote to the prompt cache.
type cacheEntry struct {
	// refresh is the request that restarts its clock, or nil if there is none.
	refresh   *wire.Request
	touched   time.Time
	refreshes int
}

// noteCacheEntry has the entry of a turn kept alive while its tools run.
func (s *sender) noteCacheEntry(turn attempt) {
	s.cache = cacheEntry{touched: turn.sent}
	if u := turn.spend.Usage; u.CacheReadTokens+u.CacheWriteTokens > 0 {
		s.cache.refresh = turn.request.KeepAlive()
	}
}

// keepAliveDue fires when the entry should be refreshed. It never does once the
// refreshes would cost more than the miss that they are to avoid.
func (s *sender) keepAliveDue() <-chan time.Time {
	price := s.requests.model.Price
	write := price.CacheWrite5m
	if s.state.settings.HourCache {
		write = price.CacheWrite1h
	}
	if s.cache.refresh == nil || float64(s.cache.refreshes+1)*price.CacheRead >= write-price.CacheRead {
		return nil
	}
	every := cmp.Or(s.client.keepAliveEvery, s.state.settings.cacheTTL()-keepAliveMargin)
	return time.After(time.Until(s.cache.touched.Add(every)))
}

// keepAlive refreshes the entry at the price of a read. It fails only if the
// journal does.
func (s *sender) keepAlive(ctx context.Context) error {
	held := s.budget.reservation.Held()
	a, err := s.send(ctx, &requestPlan{
		kind:  StepKeepAlive,
		quote: func() *budget.Quote { return s.budget.keepAliveQuote(held) },
		build: func(int) *wire.Request { return s.cache.refresh },
	})
	if err != nil {
		s.cache = cacheEntry{}
		return s.writer.broken
	}
	s.cache.touched = a.sent
	s.cache.refreshes++
	if a.spend.Usage.CacheReadTokens == 0 {
		s.cache = cacheEntry{} // Refreshing it has become paying for writes.
	}
	return s.storeSpent(ctx, &spent{settlement: settlement{Spend: a.spend}, Kind: StepKeepAlive})
}

// replyListener turns a reply into events as it streams, and starts tools early.
type replyListener struct {
	ctx       context.Context
	turn      int
	emit      func(Event)
	leaveGate func(cached bool)
	// tools is nil once a call must wait for the end of the reply. Later ones then
	// wait too, since a read must not overtake a write.
	tools       *toolRunner
	calls       int
	serverCalls []ToolCall
}

func (l *replyListener) Begin()                { l.leaveGate(true) }
func (l *replyListener) Text(delta string)     { l.emit(TextDelta{delta}) }
func (l *replyListener) Thinking(delta string) { l.emit(ThinkingDelta{delta}) }

func (l *replyListener) Block(b wire.Block) {
	switch {
	case b.Calls():
		l.calls++
		if l.tools != nil && !l.tools.startEarly(l.ctx, b, l.calls) {
			l.tools = nil
		}
	case b.ServerCall() != "":
		call := ToolCall{ID: b.ServerCall(), Turn: l.turn, Name: b.Get("name").Str, Input: json.RawMessage(b.Get("input").Raw), Server: true}
		l.serverCalls = append(l.serverCalls, call)
		l.emit(ToolStart{ID: call.ID, Name: call.Name, Input: call.Input})
	case b.ServerResult() != "":
		call := ToolCall{ID: b.ServerResult(), Server: true} // as it is if an earlier reply made it
		if i := slices.IndexFunc(l.serverCalls, func(c ToolCall) bool { return c.ID == call.ID }); i >= 0 {
			call = l.serverCalls[i]
		}
		fillFromServer(&call, b)
		l.emit(ToolEnd{call})
	}
}

// repeat shows again the blocks that a resumed reply already has.
func (l *replyListener) repeat(written []wire.Block) {
	for _, b := range written {
		switch b.Type {
		case wire.TypeText:
			l.Text(b.Text())
		case wire.TypeThinking:
			l.Thinking("")
			l.Thinking(b.Get("thinking").Str)
		default:
			l.Block(b)
		}
	}
}
