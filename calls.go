package shirabe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
)

// runTools answers the open calls in order: side by side if they only read, and
// alone if they write. It returns [ErrWaiting] if some need a decision.
func (r *run) runTools(ctx context.Context) error {
	defer r.dropJobs()
	calls := r.state.calls
	if err := r.holdRoomForSubAgents(ctx, calls); err != nil {
		return err
	}
	unanswered := func(c *openCall) bool { return c.result == nil }
	barred := false // by a write that waits, which no later call may overtake
	for i, c := range calls {
		if j := r.jobs[c.id]; c.result != nil || j != nil && j.started() {
			continue
		}
		tool := r.tool(c.name)
		writes := tool != nil && tool.writes()
		// What earlier calls return may hold this one, but sub-agents go side by side.
		if writes || tool != nil && tool.mayWrite() && !r.isDelegating() {
			if err := r.collect(ctx); err != nil {
				return err
			}
		}
		barred = barred || writes && slices.ContainsFunc(calls[:i], unanswered)
		err := context.Cause(ctx)
		switch {
		case err != nil:
		case barred:
			err = r.holdAhead(ctx, c)
		default:
			err = r.dispatch(ctx, c)
		}
		if err != nil || writes {
			err = cmp.Or(r.collect(ctx), err)
			if err != nil {
				return err
			}
			barred = barred || unanswered(c)
		}
	}
	if err := r.collect(ctx); err != nil || len(r.state.calls) == 0 {
		return err
	}
	return cmp.Or(context.Cause(ctx), ErrWaiting)
}

// tool returns the tool of that name, if Claude may call it. A search that was
// offered as the server's own is not ours to run.
func (r *run) tool(name string) *Tool {
	t := r.tools.find(name)
	if t == nil || slices.Contains(r.state.told.banned, name) || t.search != nil && searches(r.state.told.tools) > 0 {
		return nil
	}
	return t
}

// dispatch starts a call, answers it without running it, or leaves it held.
func (r *run) dispatch(ctx context.Context, c *openCall) error {
	for {
		if _, waits := c.pending(""); waits {
			if decided, err := r.ask(ctx, c); !decided || err != nil {
				return err
			}
		}
		j := r.jobs[c.id] // if it was screened while the reply streamed
		delete(r.jobs, c.id)
		if j == nil {
			j = r.newJob(c)
			r.screen(ctx, j)
		}
		switch {
		case j.refusal != nil:
			r.emit(j.startEvent())
			return r.storeResult(ctx, c, j.refusal)
		case j.hold == nil:
			return r.start(ctx, j)
		}
		if err := r.commit(ctx, j.hold); err != nil {
			return err
		}
	}
}

// holdAhead holds a call that cannot run yet if its rule says so, so that a
// person sees all that waits at once. One that is not held is screened again
// when its turn comes.
func (r *run) holdAhead(ctx context.Context, c *openCall) error {
	j := r.newJob(c)
	if c.hold != nil || c.begun || r.invalid(j) != nil || !r.needsApproval(ctx, j) {
		return nil
	}
	return r.commit(ctx, j.held(""))
}

// startEarly starts a call of a reply that is still streaming, if nothing
// stands in its way.
func (r *run) startEarly(ctx context.Context, c *openCall) bool {
	j := r.newJob(c)
	if j.tool == nil || !j.tool.early || j.tool.delegates() || r.state.wrapping != "" || ctx.Err() != nil {
		return false
	}
	j.info.Turn++
	r.screen(ctx, j)
	if j.refusal != nil || j.hold != nil {
		r.track(j)
		return false
	}
	return r.start(ctx, j) == nil
}

// screen decides whether a job may start. If not, it sets refusal or hold.
func (r *run) screen(ctx context.Context, j *job) {
	c := j.call
	if c.decision != nil && !c.decision.Approve {
		j.refusal = c.denied()
		return
	}
	j.refusal = r.invalid(j)
	if j.refusal != nil || c.subRun != "" {
		return
	}
	j.refusal = r.overLimit(j)
	if j.refusal != nil {
		return
	}
	var asked error
	for _, h := range r.hooks {
		if h.BeforeTool == nil {
			continue
		}
		err := protect(func() error { return h.BeforeTool(j.context(ctx), j.info) })
		if errors.Is(err, ErrNeedsApproval) {
			asked = err
		} else if err != nil {
			j.refusal = c.refuse(OutcomeDenied, "This call was not allowed, and did not run: "+err.Error())
			return
		}
	}
	switch {
	case j.info.Approved:
	case r.state.caution != "" && j.tool.mayWrite():
		j.hold = j.held(r.state.caution)
		j.hold.Cautioned = true
	case asked != nil:
		j.hold = j.held(asked.Error())
	case r.needsApproval(ctx, j):
		j.hold = j.held("")
	}
}

// invalid returns the result for a call that no tool can take. Otherwise it returns
// nil, and rules, hooks and the tool all get the input as the schema spells it.
func (r *run) invalid(j *job) *answered {
	c := j.call
	if j.tool == nil {
		return c.refuse(OutcomeNotStarted, fmt.Sprintf("There is no tool named %q now. Use one of the others.", c.name))
	}
	if c.badInput != "" {
		return c.refuse(OutcomeNotStarted, "The input is not a JSON object, so the tool did not run: "+c.badInput)
	}
	input, err := j.tool.input.Accept(j.info.Input)
	if err != nil {
		return c.refuse(OutcomeNotStarted, "The input does not match the tool's schema, so it did not run: "+clip(err.Error(), 1000))
	}
	if string(input) != c.input {
		j.info.Input, j.respelled = input, string(input)
	}
	return nil
}

// overLimit returns the result for a call that a limit rules out, or nil.
func (r *run) overLimit(j *job) *answered {
	var limit string
	switch counted := j.tool.agent != nil; {
	case j.call.number > r.state.limits.ToolCalls():
		limit = limitOf(ErrMaxToolCalls).name
	case r.late():
		limit = limitOf(ErrTimeout).name
	case counted && r.depth >= r.team.maxDepth:
		limit = "the limit on nested sub-agents; do this work yourself"
	case counted && r.team.subAgents.Load() >= int64(r.team.maxSubAgents):
		limit = "the limit on sub-agents; do this work yourself"
	default:
		return nil
	}
	return j.call.refuse(OutcomeNotStarted, "This call did not run: the run has reached "+limit+".")
}

// needsApproval applies the tool's own rule. One that panics holds the call.
func (r *run) needsApproval(ctx context.Context, j *job) bool {
	if j.tool.needsApproval == nil || slices.Contains(r.allowed, j.tool.name) {
		return false
	}
	needs := true
	_ = protect(func() error {
		needs = j.tool.needsApproval(j.context(ctx), j.info.Input)
		return nil
	})
	return needs
}

const unknownOutcome = "This call began and was interrupted, so its outcome is unknown: it may or may not have taken effect. " +
	"Find out before you repeat it, or tell the user."

func (c *openCall) denied() *answered {
	outcome, text := OutcomeDenied, "This call was denied, and it did not run. Do not try it again in another form."
	if c.begun {
		outcome, text = OutcomeUnknown, unknownOutcome+" It was not run again."
	}
	if c.decision.Reason != "" {
		text += " The reason given: " + c.decision.Reason
	}
	return c.refuse(outcome, text)
}

// abandoned is the result of a call that a new message leaves behind.
func (c *openCall) abandoned() *answered {
	switch {
	case c.decision != nil && !c.decision.Approve:
		return c.denied()
	case c.begun:
		return c.refuse(OutcomeUnknown, unknownOutcome)
	}
	return c.refuse(OutcomeNotStarted, "This call was not started, or only read and was stopped: the user has sent a new message.")
}
