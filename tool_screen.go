package shirabe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/shirabe-agent/shirabe/internal/wire"
)

// screen decides whether a call may start. If not, it sets refusal or hold.
func (t *toolRunner) screen(ctx context.Context, v *invocation) {
	c := v.call
	if c.decision != nil && !c.decision.Approve {
		v.refusal = c.denied()
		return
	}
	v.refusal = v.validate()
	if v.refusal != nil || c.subRun != "" {
		return
	}
	if limit := t.limitReached(v); limit != "" {
		v.refusal = c.refuse(OutcomeNotStarted, "This call did not run: the run has reached "+limit+".")
		return
	}
	switch verdict := t.observer.beforeTool(v.context(ctx), v.info); {
	case verdict != nil && !errors.Is(verdict, ErrNeedsApproval):
		v.refusal = c.refuse(OutcomeDenied, "This call was not allowed, and did not run: "+verdict.Error())
	case v.info.Approved:
	case t.state.caution != "" && v.tool.mayWrite():
		v.hold = v.held(t.state.caution)
		v.hold.Cautioned = true
	case verdict != nil:
		v.hold = v.held(verdict.Error())
	case t.needsApproval(ctx, v):
		v.hold = v.held("")
	}
}

// validate returns the result for a call that no tool can take. Otherwise it returns
// nil, and rules, hooks and the tool all get the input as the schema spells it.
func (v *invocation) validate() *answered {
	c := v.call
	if v.tool == nil {
		return c.refuse(OutcomeNotStarted, fmt.Sprintf("There is no tool named %q now. Use one of the others.", c.name))
	}
	if c.badInput != "" {
		return c.refuse(OutcomeNotStarted, "The input is not a JSON object, so the tool did not run: "+c.badInput)
	}
	input, err := v.tool.input.Accept(v.info.Input)
	if err != nil {
		return c.refuse(OutcomeNotStarted, "The input does not match the tool's schema, so it did not run: "+wire.Clip(err.Error(), 1000))
	}
	if string(input) != c.input {
		v.info.Input = input
		v.respelled = string(input)
	}
	return nil
}

// limitReached names the limit that rules a call out, if any.
func (t *toolRunner) limitReached(v *invocation) string {
	team, isSubAgent := t.lineage.team, v.tool.agent != nil
	switch {
	case v.call.number > t.state.limits.ToolCalls():
		return limitOf(ErrMaxToolCalls).name
	case t.deadlines.late():
		return limitOf(ErrTimeout).name
	case isSubAgent && t.lineage.depth >= team.maxDepth:
		return "the limit on nested sub-agents; do this work yourself"
	case isSubAgent && team.subAgents.Load() >= int64(team.maxSubAgents):
		return "the limit on sub-agents; do this work yourself"
	}
	return ""
}

// needsApproval applies the tool's own rule. One that panics holds the call.
func (t *toolRunner) needsApproval(ctx context.Context, v *invocation) bool {
	if v.tool.needsApproval == nil || slices.Contains(t.lineage.allowedTools, v.tool.name) {
		return false
	}
	needs := true
	_ = protect(func() error {
		needs = v.tool.needsApproval(v.context(ctx), v.info.Input)
		return nil
	})
	return needs
}

// ask puts a held call to [Config.Approve], if there is one, and stores its decision.
func (t *toolRunner) ask(ctx context.Context, c *openCall) error {
	if t.lineage.approve == nil {
		return nil
	}
	asked := time.Now()
	t.lineage.team.asking.Lock()
	defer t.lineage.team.asking.Unlock()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	var d Decision
	err := protect(func() (err error) {
		d, err = t.lineage.approve(ctx, c.pending(t.state.id))
		return err
	})
	t.waited += time.Since(asked)
	if errors.Is(err, ErrWaiting) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("shirabe: asking for approval of %s: %w", c.name, err)
	}
	return t.writer.decide(ctx, c, d)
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

// refuse returns an error result that comes from the loop and not from a tool.
// Whatever stops a call now, one that began before may have taken effect.
func (c *openCall) refuse(outcome Outcome, text string) *answered {
	if c.begun && outcome != OutcomeUnknown {
		outcome, text = OutcomeUnknown, unknownOutcome+" As for running it again: "+text
	}
	result := wire.ToolResult(c.id, []wire.Block{wire.Text(text)}, true)
	return &answered{content: content{result}, Call: c.id, Outcome: outcome, IsError: true}
}
