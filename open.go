package shirabe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/shirabe-agent/shirabe/internal/wire"
)

// open starts or claims the run and stores what the caller brought. It reports
// settled if the run has ended and this call gives it nothing more to do.
func (r *run) open(ctx context.Context, in input) (settled bool, err error) {
	c := r.conversation
	c.mu.Lock()
	unborn := c.unborn
	c.mu.Unlock()
	if !unborn || in.resume {
		r.writer, err = openWriter(ctx, c.journal, r.recall())
		// A sub-agent's id is stored before its run is, and its task only once.
		unborn = r.depth > 0 && errors.Is(err, ErrNoRun)
		in.resume = in.resume || r.depth > 0
	}
	if unborn {
		err = r.begin(ctx, in)
	} else if err == nil {
		settled, err = r.reopen(ctx, in)
	}
	if err != nil {
		return false, err
	}
	// The message is stored by now, so a caller who has left must not make it fail.
	r.past, err = tallyRun(context.WithoutCancel(ctx), r.journal, r.folded, false)
	if err != nil {
		return false, err
	}
	if r.depth == 0 {
		r.team.data = r.state.data
		r.team.subAgents.Store(int64(r.past.subAgents))
	}
	r.budget = BudgetOn(&memoryLedger{limit: r.state.limits.MaxCost, spent: r.past.charged}).within(r.budget)
	r.purse.open(r.budget, r.parentPurse)
	r.afterPrivate = r.team.reach.private.Load()
	r.owner, r.context, r.head = r.state.head.Owner, r.state.told.context, newHead(&r.state.head)
	return settled, nil
}

// recall takes over what the conversation's last call knew of the run.
func (r *run) recall() folded {
	known := r.conversation.known.Swap(nil)
	if known == nil {
		return unread(r.conversation.id, r.team.reach)
	}
	r.team.reach = known.state.reach
	return *known
}

// remember leaves what is known of the run for the conversation's next call.
func (r *run) remember() {
	if !r.oneShot && r.inStep() {
		r.conversation.known.Store(new(r.folded))
	}
}

// begin stores a new run, unless its first request could not be sent.
func (r *run) begin(ctx context.Context, in input) error {
	c, effort := r.conversation, EffortMedium
	if r.depth > 0 {
		effort = EffortLow
	}
	start := &started{
		Agent: r.cfg.Name, Owner: r.owner, Parent: r.parentID, Root: r.team.rootID,
		System: cleanPrompt(r.cfg.System), Context: r.context, Format: r.cfg.Output.format(),
		Tools:    r.tools.offered(c.agent.searcher || !r.team.guarded),
		Settings: r.cfg.settings(r.parentModel, effort), Limits: in.limits.or(r.cfg.limits()), Data: in.data,
	}
	if r.tools.searches() && !r.client.has(FeatureWebSearch) {
		return invalid("%s has no server-side web search; use a search provider instead", r.client.cfg.Platform.Name)
	}
	start.Settings.Unenforced = start.hasSchemas() && !r.client.enforces(ctx, start.Settings.Model, start)
	// A rehearsal on a state that is thrown away.
	r.writer = &writer{folded: unread(c.id, nil), journal: c.journal}
	r.state.add(start, time.Time{})
	if err := r.useModel(ctx); err != nil {
		return err
	}
	if err := r.admit(in.attachments); err != nil {
		return err
	}
	message := r.message(ctx, in)
	r.state.add(message, time.Time{})
	opening := []fact{start, message}
	if r.turnQuote().need().least > min(start.Limits.MaxCost, in.funds()) {
		if count := r.measurement(ctx); count != nil {
			r.state.add(count, time.Time{})
			opening = append(opening, count)
		}
	}
	if need := r.turnQuote().need().least; need > start.Limits.MaxCost {
		if r.depth > 0 { // its parent has begun, so this is a limit and not a mistake
			return fmt.Errorf("%w: a sub-agent's first request needs $%g", ErrMaxCost, roundUp(need))
		}
		return invalid("the cap of $%g is too small for one request on %s; it needs at least $%g", start.Limits.MaxCost, r.model.ID, roundUp(need))
	}
	if err := r.checkFunds(in); err != nil {
		return err
	}

	r.folded = unread(c.id, r.team.reach)
	if err := r.commit(ctx, in.thenQueued(opening...)...); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unborn = false
	return nil
}

// roundUp rounds dollars up to a hundredth of a cent.
func roundUp(dollars float64) float64 { return math.Ceil(dollars*1e4) / 1e4 }

// useModel loads the rules of the run's model.
func (r *run) useModel(ctx context.Context) (err error) {
	r.thread = ""
	r.model, err = r.vet(ctx, r.state.settings, r.state.limits)
	return err
}

func (r *run) message(ctx context.Context, in input) *said {
	a := r.attach(ctx, in.attachments)
	return &said{content: content{wire.Join(append(a.blocks, wire.Text(in.message)))}, Why: whyMessage, Sources: a.sources, Surplus: a.surplus}
}

// reopen brings a stored run up to date with the agent and the call.
func (r *run) reopen(ctx context.Context, in input) (settled bool, err error) {
	s := r.state
	limits := in.limits.or(s.limits)
	if err := r.checkContinues(in); err != nil {
		return false, err
	}
	r.model, err = r.vet(ctx, s.settings, limits)
	if err != nil {
		return false, err
	}
	if in.queue && (s.end == nil || s.end.Status == StatusQueued) {
		return false, ErrBusy // the last message has yet to be answered
	}
	if in.resume && s.end != nil && !r.revives(s.end, limits) {
		return true, nil
	}
	prompt := in.resume && r.needsResumeNote(limits)
	if err := r.recover(ctx); err != nil {
		return false, err
	}

	// The rest is one commit, so that a call that fails leaves the run as it was.
	if limits != s.limits || in.data != nil && string(in.data) != string(s.data) {
		change := &changed{Settings: s.settings, Limits: limits, Data: s.data}
		if in.data != nil {
			change.Data = in.data
		}
		r.stage(change)
	}
	if change := r.differences(cmp.Or(r.context, s.told.context), Steering{}); change != nil {
		r.stage(change)
	}
	if prompt {
		r.stage(note(whyResume, resumeNote))
	}
	if in.resume {
		return false, r.commit(ctx)
	}
	r.clearTheWay()
	if err := r.steer(ctx, true); err != nil {
		return false, err
	}
	if err := r.admit(in.attachments); err != nil {
		return false, err
	}
	r.stage(r.message(ctx, in))
	if r.checkFunds(in) != nil {
		r.measure(ctx)
	}
	if err := r.checkFunds(in); err != nil {
		return false, err
	}
	return false, r.commit(ctx, in.thenQueued()...)
}

// checkFunds refuses a message whose first request needs more than [WithFunds] gave.
func (r *run) checkFunds(in input) error {
	if in.fundsLeft == nil {
		return nil
	}
	if need := r.turnQuote().need().least; need > in.funds() {
		return fmt.Errorf("%w: the first request needs $%g", ErrMaxCost, roundUp(need))
	}
	return nil
}

// needsResumeNote reports whether Claude must be told that the run goes on.
func (r *run) needsResumeNote(limits Limits) bool {
	s := r.state
	switch reason := s.stoppingAt(); {
	case s.final && reason == "":
		return false // only the check is left to do
	case s.status() == StatusLimit, reason != "" && limits != s.limits && s.lifts(reason, limits):
		return true
	}
	// Claude must not be left to go on from a reply of its own.
	return s.midReply() && !s.paused() && s.halt == nil
}

// clearTheWay stages the closing of what the last message left open, and the
// withdrawal of what would get the next one rejected too.
func (r *run) clearTheWay() {
	s := r.state
	r.abandonCalls()
	if s.rejected == "" {
		return
	}
	if s.history.unanswered() {
		r.stage(&withdrawn{What: lastMessage, Why: s.rejected})
	}
	if s.stop == "refusal" && len(s.history.heavyResults()) > 0 {
		r.stage(&withdrawn{What: newResults, Why: "the request that held it was declined"})
	}
	if len(s.history.serverCalls) > 0 {
		r.stage(&withdrawn{What: openSearches, Why: s.rejected})
	}
}

// checkContinues reports why this agent and call cannot carry the run on.
func (r *run) checkContinues(in input) error {
	head := &r.state.head
	format := r.cfg.Output.format()
	switch {
	case in.owner != "" && in.owner != head.Owner:
		return fmt.Errorf("%w: %s", ErrNoRun, r.state.id)
	case head.Parent != r.parentID:
		return invalid("run %s is a sub-agent's; carry on with run %s", r.state.id, head.Root)
	case head.Agent != r.cfg.Name:
		return invalid("run %s belongs to agent %q, not %q", r.state.id, head.Agent, r.cfg.Name)
	case format != "" && format != head.Format && !in.resume:
		return invalid("run %s began with another output schema, or none; start a new run", r.state.id)
	case r.team.guarded && searches(r.state.told.tools) > 0 && !r.conversation.agent.searcher:
		return invalid("run %s can search the web unasked, so it cannot be given files; start a new run", r.state.id)
	}
	return nil
}

// revives reports whether resuming a run that has ended could get any further.
func (r *run) revives(end *ended, limits Limits) bool {
	s := r.state
	switch {
	case r.conversation.hasMessageQueued():
		return true
	case end.Status != StatusLimit:
		return end.Status != StatusDone && end.Status != StatusRefused
	case r.depth > 0:
		return false // its parent has only to collect the work so far
	}
	// A shared budget may have more by now, but that is no use past the run's own cap.
	refilled := end.Reason == reasonOf(ErrMaxCost) && r.budget != nil && (end.Starved || !s.final)
	return refilled || s.lifts(end.Reason, limits)
}

// lifts reports whether limits could let a run get past the one with that reason.
func (s *state) lifts(reason string, limits Limits) bool {
	switch reason {
	case reasonOf(ErrMaxTurns):
		return limits.MaxTurns > max(s.replies, s.limits.MaxTurns)
	case reasonOf(ErrMaxToolCalls):
		return limits.ToolCalls() > s.toolCalls
	case reasonOf(ErrMaxCost):
		return limits.MaxCost > s.limits.MaxCost
	}
	return true
}
