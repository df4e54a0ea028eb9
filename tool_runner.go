package shirabe

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/shirabe-agent/shirabe/internal/wire"
)

// toolRunner answers a run's tool calls: it screens each, holds it or starts it, and
// stores its result. The tools run on goroutines of their own, which report to it.
type toolRunner struct {
	writer    *writer
	state     *state
	set       *toolset
	lineage   *lineage
	attacher  attacher
	budget    *runBudget
	sender    *sender
	deadlines *deadlines
	observer  *observer

	// privateFrom has the origins of the private text that Claude could have seen
	// when it wrote the calls in hand.
	privateFrom []string
	// waited is how long people have taken to decide.
	waited time.Duration

	// invocations has, by id, the calls that are running or were screened early.
	invocations map[string]*invocation
	running     int
	// finished gets each invocation that returns, and events those of sub-agents.
	finished chan *invocation
	events   chan Event
}

// notePrivate must be called before Claude is asked for calls.
func (t *toolRunner) notePrivate() { t.privateFrom = t.lineage.team.exposure.privateFrom() }

// runOpenCalls answers the open calls in order: side by side if they only read, and
// alone if they write. It returns [ErrWaiting] if some need a decision.
func (t *toolRunner) runOpenCalls(ctx context.Context) error {
	defer t.dropAll()
	calls := t.state.calls
	if err := t.holdRoomForSubAgents(ctx, calls); err != nil {
		return err
	}
	// Once a write has to wait, every later call waits too, so that none overtakes it.
	behindWrite := false
	for i, c := range calls {
		if c.result != nil || t.invocations[c.id].started() {
			continue
		}
		tool := t.find(c.name)
		writes := tool != nil && tool.writes()
		// What earlier calls return may hold this one, but sub-agents go side by side.
		if writes || tool != nil && tool.mayWrite() && !t.isDelegating() {
			if err := t.collect(ctx); err != nil {
				return err
			}
		}
		behindWrite = behindWrite || writes && slices.ContainsFunc(calls[:i], (*openCall).unanswered)
		var err error
		switch {
		case ctx.Err() != nil:
			err = context.Cause(ctx)
		case behindWrite:
			err = t.holdAhead(ctx, c)
		default:
			err = t.dispatch(ctx, c)
		}
		if err == nil && !writes {
			continue
		}
		// What is running is stored, even if this call could not start.
		if err := t.collect(ctx); err != nil {
			return err
		}
		if err != nil {
			return err
		}
		behindWrite = behindWrite || c.unanswered()
	}
	if err := t.collect(ctx); err != nil || len(t.state.calls) == 0 {
		return err
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return ErrWaiting
}

// find returns the tool of that name, if Claude may call it. A search that was
// offered as the server's own is not ours to run.
func (t *toolRunner) find(name string) *Tool {
	tool, inForce := t.set.find(name), &t.state.inForce
	if tool == nil || slices.Contains(inForce.banned, name) || tool.search != nil && searches(inForce.tools) > 0 {
		return nil
	}
	return tool
}

func (t *toolRunner) newInvocation(c *openCall) *invocation {
	s := t.state
	return &invocation{call: c, tool: t.find(c.name), info: &Call{
		ID:             c.id,
		Name:           c.name,
		Input:          json.RawMessage(c.input),
		Turn:           s.turns,
		RunID:          s.id,
		Agent:          s.head.Agent,
		Owner:          s.head.Owner,
		IdempotencyKey: s.id + "-" + c.id,
		Approved:       c.decision != nil && c.decision.Approve,
		AfterPrivate:   len(t.privateFrom) > 0,
		privateFrom:    t.privateFrom,
		team:           t.lineage.team,
	}}
}

// dispatch starts a call, answers it without running it, or leaves it held.
func (t *toolRunner) dispatch(ctx context.Context, c *openCall) error {
	for {
		if c.waits() {
			if err := t.ask(ctx, c); err != nil || c.waits() {
				return err
			}
		}
		v := t.invocations[c.id] // It is there if it was screened while the reply streamed.
		delete(t.invocations, c.id)
		if v == nil {
			v = t.newInvocation(c)
			t.screen(ctx, v)
		}
		switch {
		case v.refusal != nil:
			t.observer.emit(v.startEvent())
			return t.storeResult(ctx, c, v.refusal)
		case v.hold == nil:
			return t.start(ctx, v)
		}
		if err := t.writer.commit(ctx, v.hold); err != nil {
			return err
		}
	}
}

// holdAhead holds a call that cannot run yet if its rule says so, so that a
// person sees all that waits at once. One that is not held is screened again
// when its turn comes.
func (t *toolRunner) holdAhead(ctx context.Context, c *openCall) error {
	v := t.newInvocation(c)
	if c.hold != nil || c.begun || v.validate() != nil || !t.needsApproval(ctx, v) {
		return nil
	}
	return t.writer.commit(ctx, v.held(""))
}

// startEarly starts the nth call of a reply that is still streaming, and reports
// false if anything stands in its way.
func (t *toolRunner) startEarly(ctx context.Context, b wire.Block, nth int) bool {
	v := t.newInvocation(newOpenCall(b, t.state.toolCalls+nth))
	if v.tool == nil || !v.tool.early || v.tool.delegates() || t.state.wrapUpFor != "" || ctx.Err() != nil {
		return false
	}
	v.info.Turn++
	t.screen(ctx, v)
	if v.refusal != nil || v.hold != nil {
		t.track(v)
		return false
	}
	return t.start(ctx, v) == nil
}

func (t *toolRunner) track(v *invocation) {
	if t.invocations == nil {
		t.invocations = map[string]*invocation{}
		t.finished = make(chan *invocation)
		t.events = make(chan Event)
	}
	t.invocations[v.call.id] = v
}

func (t *toolRunner) isDelegating() bool {
	for _, v := range t.invocations {
		if v.started() && v.tool.delegates() {
			return true
		}
	}
	return false
}

// start stores the intent, where a repeat would matter, and runs the call.
func (t *toolRunner) start(ctx context.Context, v *invocation) error {
	work := func(ctx context.Context) { v.callTool(ctx, t.deadlines.wrapUp) }
	if v.tool.delegates() {
		var err error
		work, err = t.delegate(ctx, v)
		if err != nil {
			return err
		}
	}
	t.observer.emit(v.startEvent())
	if v.tool.writes() {
		if ctx.Err() != nil {
			return context.Cause(ctx) // The listener stopped the run on seeing the call.
		}
		if err := t.writer.commit(ctx, &intended{Call: v.call.id, Respelled: v.respelled}); err != nil {
			return err
		}
		// Cutting a side effect off would leave its outcome to a person.
		ctx, v.cancel = outlastHandOver(v.context(ctx))
	} else {
		ctx, v.cancel = context.WithCancel(v.context(ctx))
	}

	t.track(v)
	t.running++
	ctx, span := t.observer.telemetry.StartTool(ctx, t.state.id, v.call.name, v.call.id)
	go func() {
		began := time.Now()
		work(ctx)
		v.unfinished = v.unfinished || v.err != nil && ctx.Err() != nil
		if !v.unfinished {
			v.result, v.err = t.observer.afterTool(ctx, v.info, v.result, v.err)
		}
		v.took = time.Since(began)
		span.End(v.errorType())
		t.finished <- v
	}()
	return nil
}

// collect waits for the running calls, storing each result as it comes.
func (t *toolRunner) collect(ctx context.Context) (err error) {
	for t.running > 0 && err == nil {
		select {
		case ev := <-t.events:
			t.observer.emit(ev)
		case v := <-t.finished:
			t.running--
			v.cancel()
			delete(t.invocations, v.call.id)
			err = t.finish(ctx, v)
		case <-t.sender.keepAliveDue():
			err = t.sender.keepAlive(ctx)
		}
	}
	return err
}

// dropAll cancels the running calls, waits for them, and forgets their results.
func (t *toolRunner) dropAll() {
	for _, v := range t.invocations {
		if v.started() {
			v.cancel()
		}
	}
	for t.running > 0 {
		select {
		case <-t.events:
		case <-t.finished:
			t.running--
		}
	}
	clear(t.invocations)
}

// finish stores the result of a call that has returned.
func (t *toolRunner) finish(ctx context.Context, v *invocation) error {
	c := t.state.call(v.call.id)
	switch {
	case c.id == "":
		return nil // It started early, and its call was not kept.
	case v.unfinished:
		return nil // It stays open, for a resume.
	case v.tool.delegates() && errors.Is(v.err, ErrJournal):
		return v.err
	}
	if v.err == nil && v.tool.writes() {
		t.dropUnsendable(&v.result)
	}
	if v.err == nil {
		v.err = v.result.check()
	}
	if v.err == nil {
		v.err = t.attacher.admit(v.result.Attachments)
	}
	if v.err != nil {
		v.result = ToolResult{Text: cmp.Or(cleanPrompt(v.err.Error()), "The tool failed.")}
	}
	f := &answered{
		Call:        c.id,
		Outcome:     OutcomeRan,
		Respelled:   v.respelled,
		IsError:     v.err != nil,
		Millis:      v.took.Milliseconds(),
		Private:     v.tool.private,
		Caution:     v.result.Caution,
		Record:      v.result.Record,
		HandedOver:  v.result.HandedOver,
		OutOfBudget: v.outOfBudget,
		sideEffect:  v.tool.writes(),
	}
	if v.outcomeUnknown && v.tool.writes() {
		f.Outcome = OutcomeUnknown
		v.result.Text += ". " + unknownOutcome
	}
	t.fitResult(ctx, f, v.result, cmp.Or(v.tool.maxResult, DefaultMaxResult))
	return t.storeResult(ctx, c, f)
}

// dropUnsendable takes the attachments out of the result of a side effect if they
// cannot be sent. Told that the call had failed, Claude might make it again.
func (t *toolRunner) dropUnsendable(result *ToolResult) {
	err := ToolResult{Attachments: result.Attachments}.check()
	if err == nil {
		err = t.attacher.admit(result.Attachments)
	}
	if err != nil {
		result.Attachments = nil
		result.Text += "\n[The call succeeded, but its attachments were left out. " + err.Error() + "]"
	}
}

// smallResult is the size in bytes of a result that is never cut for money, nor
// left unstored to wait for it. The wrap-up is planned with room to shrink, which
// pays for these.
const smallResult = 400

// fitResult writes result into f, cut to limit and to what the run can still pay
// to show Claude in a wrap-up.
func (t *toolRunner) fitResult(ctx context.Context, f *answered, result ToolResult, limit int) {
	cite, media := t.state.cites(), t.attacher.attach(ctx, result.Attachments)
	f.write(result.cut(limit, "To see the rest, call again with a narrower input or a later offset."), media, cite)
	// A sub-agent's requests cannot settle while nobody takes its events.
	mayWait := len(f.blocks) >= smallResult && !t.isDelegating()
	if t.budget.holdForWrapUp(ctx, t.budget.wrapUpPrice(f.tokens()), mayWait) != nil {
		return
	}
	const advice = "The spending cap leaves no room for more."
	for limit > 1 && !t.affords(ctx, f) {
		limit = min(limit, len(f.blocks)) / 2
		if len(media.blocks) > 0 {
			media = attached{}
			result.Sources = nil // They stood for the attachments.
			result.Text += "\n[An attachment was left out. " + advice + "]"
		}
		f.write(result.cut(limit, advice), media, cite)
	}
}

// affords reports whether the money on hand pays for a wrap-up with the result in
// it. If its size says no, the API is asked for a count, which f then keeps.
func (t *toolRunner) affords(ctx context.Context, f *answered) bool {
	if len(f.blocks) < smallResult || t.budget.affordsWrapUp(f.tokens()) {
		return true
	}
	t.budget.measure(ctx)
	f.Surplus = t.budget.countAtMost(ctx, f.tokens(), f.blocks) - len(f.blocks)
	return t.budget.affordsWrapUp(f.tokens())
}

func (t *toolRunner) storeResult(ctx context.Context, c *openCall, f *answered) error {
	if err := t.writer.commit(ctx, f); err != nil {
		return err
	}
	call := c.toolCall(t.state)
	f.fill(&call)
	t.observer.log.DebugContext(ctx, "tool call", "run", t.state.id, "tool", c.name, "call", c.id,
		"outcome", f.Outcome, "is_error", f.IsError, "ms", f.Millis)
	t.observer.emit(ToolEnd{call})
	return nil
}
