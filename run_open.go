package shirabe

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/shirabe-agent/shirabe/internal/budget"
	"github.com/shirabe-agent/shirabe/internal/wire"
)

// open starts or claims the run, and stores what the caller brought. It stores all
// of that in one commit, so that a call which fails leaves the run as it was. It
// reports false if the run has ended and this call gives it nothing more to do.
func (r *run) open(ctx context.Context, in input) (hasWork bool, err error) {
	c, isSubAgent := r.conversation, r.lineage.depth > 0
	if c.unstored.Load() && !in.resume {
		return true, r.begin(ctx, in)
	}
	known := c.known.Swap(nil)
	if known == nil {
		known = new(unread(c.id, r.lineage.team.exposure))
	} else {
		r.lineage.team.exposure = known.state.exposure
	}
	r.writer, err = openWriter(ctx, c.journal, *known)
	// A sub-agent's id is stored before its run is, and its task only once.
	if isSubAgent && errors.Is(err, ErrNoRun) {
		return true, r.begin(ctx, in)
	}
	if err != nil {
		return false, err
	}
	in.resume = in.resume || isSubAgent
	r.assemble()
	return r.reopen(ctx, in)
}

// countPast takes up what the run and its sub-agents used before this call, and
// returns what that cost.
func (r *run) countPast(ctx context.Context) (float64, error) {
	// The message is stored by now, so a caller who has left must not make it fail.
	past, err := tallyRun(context.WithoutCancel(ctx), r.writer.journal, r.writer.knownRun, false)
	if err != nil {
		return 0, err
	}
	l := &r.lineage
	if l.depth == 0 {
		l.team.data = r.state.data
		l.team.subAgents.Store(int64(past.subAgents))
	}
	l.owner, l.context = r.state.head.Owner, r.state.inForce.context
	r.budget.open(past.charged, l)
	r.tools.notePrivate()
	return past.cost, nil
}

// newStart returns the first fact of a run of a, all but its root.
func newStart(ctx context.Context, a *Agent, l *lineage, in input, tools []definition) *started {
	effort := EffortMedium
	if l.depth > 0 {
		effort = EffortLow
	}
	start := &started{
		Agent:    a.cfg.Name,
		Owner:    l.owner,
		Parent:   l.parentID,
		System:   cleanPrompt(a.cfg.System),
		Context:  l.context,
		Tools:    tools,
		Format:   a.cfg.Output.format(),
		Settings: a.cfg.settings(l.parentModel, effort),
		Limits:   in.limits.Or(a.cfg.limits()),
		Data:     in.data,
	}
	start.Settings.Unenforced = start.hasSchemas() && !l.client.enforces(ctx, start.Settings.Model, start)
	return start
}

// begin stores a new run, unless its first request could not be sent.
func (r *run) begin(ctx context.Context, in input) error {
	c, l, toolset := r.conversation, &r.lineage, r.conversation.toolset()
	if toolset.searches() && !l.client.has(FeatureWebSearch) {
		return invalid("%s has no server-side web search; use a search provider instead", l.client.cfg.Platform.Name)
	}
	start := newStart(ctx, c.agent, l, in, toolset.offered(c.agent.searcher || !l.team.seesPrivate))
	start.Root = l.team.rootID
	r.writer = &writer{knownRun: unread(c.id, l.team.exposure), journal: c.journal}
	r.writer.stage(start)
	r.assemble()
	if err := r.requests.useModel(ctx); err != nil {
		return err
	}
	if in.carried != nil {
		r.writer.stage(in.carried)
	}
	if err := r.stageMessage(ctx, in); err != nil {
		return err
	}
	if err := r.checkCap(ctx); err != nil {
		return err
	}
	if err := r.commitMessage(ctx, in); err != nil {
		return err
	}
	c.unstored.Store(false)
	return nil
}

// checkCap refuses a new run whose cap is too small for its first request.
func (r *run) checkCap(ctx context.Context) error {
	if r.cfg.Workflow != nil {
		return nil
	}
	limit := r.state.limits.MaxCost
	switch need := r.budget.firstRequestNeeds(ctx, limit); {
	case need <= limit:
		return nil
	case r.lineage.depth > 0: // Its parent has begun, so this is a limit and not a mistake.
		return fmt.Errorf("%w: a sub-agent's first request needs $%g", ErrMaxCost, budget.RoundUp(need))
	default:
		return invalid("the cap of $%g is too small for one request on %s; it needs at least $%g", limit, r.requests.model.ID, budget.RoundUp(need))
	}
}

func (r *run) stageMessage(ctx context.Context, in input) error {
	if err := r.tools.attacher.admit(in.attachments); err != nil {
		return err
	}
	attached := r.tools.attacher.attach(ctx, in.attachments)
	blocks := slices.Concat(attached.blocks, []wire.Block{wire.Text(in.message)})
	r.writer.stage(&said{content: content{wire.Join(blocks)}, Why: whyMessage, Sources: attached.sources, Surplus: attached.surplus})
	return nil
}

// commitMessage stores all that is staged, unless the first request would need
// more than [WithFunds] gave.
func (r *run) commitMessage(ctx context.Context, in input) error {
	if in.funds != nil {
		if need := r.budget.firstRequestNeeds(ctx, *in.funds); need > *in.funds {
			return fmt.Errorf("%w: %w", ErrMaxCost, &budget.Shortfall{Need: need})
		}
	}
	if in.queue {
		r.writer.stage(&ended{Status: StatusQueued})
	}
	return r.writer.commit(ctx)
}

// reopen brings a stored run up to date with the agent and the call.
func (r *run) reopen(ctx context.Context, in input) (hasWork bool, err error) {
	s, w := r.state, r.writer
	limits := in.limits.Or(s.limits)
	if err := r.checkContinues(in); err != nil {
		return false, err
	}
	r.requests.model, err = r.requests.checkModel(ctx, s.settings, limits)
	if err != nil {
		return false, err
	}
	if in.queue && (s.end == nil || s.end.Status == StatusQueued) {
		return false, ErrBusy // The last message has yet to be answered.
	}
	if in.resume && s.end != nil && !r.canGetFurther(limits) {
		if in.queue {
			return false, ErrNothingToResume
		}
		return false, nil
	}
	wasAtLimit := s.status() == StatusLimit
	tellResumed := in.resume && r.cfg.Workflow == nil && s.needsResumeNote(limits)
	if err := w.closeInterrupted(ctx); err != nil {
		return false, err
	}

	if limits != s.limits || in.data != nil && !bytes.Equal(in.data, s.data) {
		change := s.change("")
		change.Limits = limits
		if in.data != nil {
			change.Data = in.data
		}
		w.stage(change)
	}
	r.stageDifferences(cmp.Or(r.lineage.context, s.inForce.context), Steering{})
	if tellResumed {
		w.stage(note(whyResume, resumeNote))
	}
	if in.resume && in.queue {
		if !wasAtLimit || !tellResumed {
			in.funds = nil // Whatever is left may still pay for an answer from the work so far.
		}
		return true, r.commitMessage(ctx, in)
	}
	if in.resume {
		return true, w.commit(ctx)
	}
	w.clearTheWay()
	steering := r.conversation.takeSteering()
	if err := r.stageSteering(ctx, steering, true); err != nil {
		return false, err
	}
	err = r.stageMessage(ctx, in)
	if err == nil {
		err = r.commitMessage(ctx, in)
	}
	if err != nil {
		r.conversation.putBack(steering) // It was not stored, and must reach the next message.
	}
	return true, err
}

// checkContinues reports why this agent and call cannot carry the run on.
func (r *run) checkContinues(in input) error {
	id, head := r.state.id, &r.state.head
	format := r.cfg.Output.format()
	switch {
	case in.owner != "" && in.owner != head.Owner:
		return fmt.Errorf("%w: %s", ErrNoRun, id)
	case in.carried != nil:
		return invalid("run %s has begun; only a new run can continue another", id)
	case head.Parent != r.lineage.parentID:
		return invalid("run %s is a sub-agent's; carry on with run %s", id, head.Root)
	case head.Agent != r.cfg.Name:
		return invalid("run %s belongs to agent %q, not %q", id, head.Agent, r.cfg.Name)
	case format != "" && format != head.Format && !in.resume:
		return invalid("run %s began with another output schema, or none; start a new run", id)
	case r.lineage.team.seesPrivate && searches(r.state.inForce.tools) > 0 && !r.conversation.agent.searcher:
		return ErrSearchesWeb
	}
	return nil
}

// canGetFurther reports whether it is of any use to resume a run that has ended.
func (r *run) canGetFurther(limits Limits) bool {
	s, end := r.state, r.state.end
	switch {
	case r.conversation.hasMessageQueued():
		return true
	case end.Status != StatusLimit:
		return end.Status != StatusDone && end.Status != StatusRefused
	case r.lineage.depth > 0:
		return false // Its parent has only to collect the work so far.
	}
	// A shared budget may have more by now, but that is no use past the run's own cap.
	mayBeRefilled := end.Reason == reasonOf(ErrMaxCost) && r.lineage.budget != nil && (end.OutOfBudget || !s.final)
	return mayBeRefilled || s.liftedBy(limits, end.Reason)
}

// needsResumeNote reports whether Claude must be told that the run goes on.
func (s *state) needsResumeNote(limits Limits) bool {
	switch reason := s.stoppingAt(); {
	case s.final && reason == "":
		return false // Only the check is left to do.
	case s.status() == StatusLimit, reason != "" && limits != s.limits && s.liftedBy(limits, reason):
		return true
	}
	// Claude must not be left to go on from a reply of its own.
	return s.midReply() && !s.paused() && s.halt == nil
}

// liftedBy reports whether limits could let a run get past the one with that reason.
func (s *state) liftedBy(limits Limits, reason string) bool {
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

// tally is what a run and its sub-agents have used.
type tally struct {
	// charged is what has counted against the cap.
	cost, charged float64
	subAgents     int
}

// tallyRun counts a run and those below it, and adds what they saw to its exposure.
// On the way it ends the sub-runs that have been left behind, as all are if the
// run itself has been. Every call on a run starts here, so a crash in between
// strands none.
func tallyRun(ctx context.Context, j Journal, run knownRun, leftBehind bool) (tally, error) {
	s := run.state
	t := tally{cost: s.cost, charged: s.cost + s.unconfirmed + s.lostInFlight()}
	for _, id := range s.subRuns {
		sub, finished := run.finished[id]
		if !finished {
			var err error
			sub, finished, err = tallySubRun(ctx, j, unread(id, s.exposure), leftBehind || !s.awaits(id))
			if err != nil {
				return t, err
			}
		}
		if finished {
			run.finished[id] = sub
		}
		t.cost += sub.cost
		t.charged += sub.charged
		t.subAgents += sub.subAgents
	}
	return t, nil
}

func tallySubRun(ctx context.Context, j Journal, sub knownRun, leftBehind bool) (t tally, finished bool, err error) {
	s := sub.state
	if err := replay(ctx, j, s, s.fold); errors.Is(err, ErrNoRun) {
		return t, false, nil // its parent stopped before it could start
	} else if err != nil {
		return t, false, err
	}
	if leftBehind && !s.hasEnded() {
		// One that a check started may be busy storing its own ending.
		if err := abandon(ctx, j, sub); err != nil && !errors.Is(err, ErrBusy) {
			return t, false, err
		}
	}
	t, err = tallyRun(ctx, j, sub, leftBehind)
	t.subAgents++
	return t, leftBehind && s.hasEnded(), err
}

// abandon cancels a sub-run whose answer nobody will read.
func abandon(ctx context.Context, j Journal, sub knownRun) error {
	w, err := openWriter(ctx, j, sub)
	if err != nil {
		return err
	}
	defer w.lease.Release()
	if err := w.closeInterrupted(ctx); err != nil || w.state.hasEnded() {
		return err
	}
	w.abandonCalls()
	return w.commit(ctx, &ended{Status: StatusCanceled})
}
