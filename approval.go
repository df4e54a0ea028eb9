package shirabe

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shirabe-agent/shirabe/internal/wire"
)

// The values of [Pending.Why].
const (
	// WhyApproval means that the call has not run, and needs a person's approval.
	WhyApproval = "approval"
	// WhyOutcomeUnknown means that the call began and its run was interrupted.
	// Approving runs it again; denying tells Claude that the outcome is unknown.
	WhyOutcomeUnknown = "outcome_unknown"
)

// Pending is a tool call that waits for a decision.
type Pending struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Input is exactly what the tool gets if the call is approved.
	Input json.RawMessage `json:"input"`
	// InputText is Input as a string. Show this to the person who decides: a JSON
	// parser may round a number, or drop a key that is repeated.
	InputText string `json:"input_text"`
	Why       string `json:"why"`
	// Reason says what held the call, when that was not simply the tool's rule.
	Reason string `json:"reason,omitempty"`
	// RunID is that of the sub-agent, if one made the call.
	RunID string `json:"run_id"`
	// InputHash identifies the tool and its exact input. It changes when the call
	// starts, so that an approval of the first start cannot approve a repeat.
	InputHash string `json:"input_hash"`
}

// Decision is a person's answer to a [Pending] call.
type Decision struct {
	// CallID names the call. [Config.Approve] can leave it empty.
	CallID  string `json:"call_id"`
	Approve bool   `json:"approve"`
	// Reason is shown to Claude when the call is denied.
	Reason string `json:"reason,omitempty"`
	// By says who decided.
	By string `json:"by,omitempty"`
	// InputHash, if set, must be that of the call: it proves which input the
	// person was shown. The journal records it either way.
	InputHash string `json:"input_hash,omitempty"`
}

// Decide stores a decision on a call that a run or one of its sub-agents waits
// with. The run acts on it when it is resumed.
//
// If someone else has decided first, the error matches [ErrInvalid] and says what
// was decided, by whom and when.
func Decide(ctx context.Context, j Journal, runID string, d Decision) error {
	return decide(ctx, j, runID, d, false)
}

// SubmitDecision is [Decide], and leaves the run [StatusQueued].
func SubmitDecision(ctx context.Context, j Journal, runID string, d Decision) error {
	return decide(ctx, j, runID, d, true)
}

// waits reports whether c is held and has had no decision.
func (c *openCall) waits() bool { return c.result == nil && c.decision == nil && c.hold != nil }

// pending describes a call that waits.
func (c *openCall) pending(runID string) Pending {
	input := c.toolInput()
	return Pending{
		ID: c.id, Name: c.name, Input: json.RawMessage(input), InputText: input, InputHash: c.inputHash(),
		Why: c.hold.Why, Reason: c.hold.Reason, RunID: runID,
	}
}

// toolInput returns the input as the tool gets it.
func (c *openCall) toolInput() string { return cmp.Or(c.respelled, c.input) }

func (c *openCall) inputHash() string {
	text := c.name + "\x00" + c.toolInput()
	if c.starts > 0 {
		text += "\x00" + strconv.Itoa(c.starts)
	}
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// check reports a decision that was made for something else.
func (c *openCall) check(d Decision) error {
	if d.CallID != "" && d.CallID != c.id || d.InputHash != "" && d.InputHash != c.inputHash() {
		return invalid("the decision is not for call %s and its input", c.id)
	}
	return nil
}

// decide binds d to c and stores it.
func (w *writer) decide(ctx context.Context, c *openCall, d Decision) error {
	if err := c.check(d); err != nil {
		return err
	}
	d.CallID, d.InputHash = c.id, c.inputHash()
	return w.commit(ctx, &decided{d})
}

func decide(ctx context.Context, j Journal, runID string, d Decision, queue bool) error {
	err := storeDecision(ctx, j, runID, d, queue)
	if !errors.Is(err, ErrInvalid) && !errors.Is(err, ErrBusy) {
		return err
	}
	if earlier := alreadyDecided(ctx, j, runID, d); earlier != nil {
		return earlier
	}
	return err
}

// alreadyDecided returns an error that describes the decision which came before
// d on the same call. It returns nil if it finds none, or if the call waits again.
func alreadyDecided(ctx context.Context, j Journal, runID string, d Decision) error {
	matches := func(callID, inputHash string) bool {
		return callID == d.CallID && (d.InputHash == "" || d.InputHash == inputHash)
	}
	res, err := ReadResult(ctx, j, runID)
	if err != nil || slices.ContainsFunc(res.Pending, func(p Pending) bool { return matches(p.ID, p.InputHash) }) {
		return nil //nolint:nilerr // the caller has an error of its own to report
	}
	for _, step := range slices.Backward(decisionSteps(res)) {
		earlier := step.Decision
		if !matches(earlier.CallID, earlier.InputHash) {
			continue
		}
		verdict := "denied"
		if earlier.Approve {
			verdict = "approved"
		}
		if earlier.By != "" {
			verdict += " by " + earlier.By
		}
		verdict += " at " + step.At.Format("2006-01-02 15:04:05 MST")
		if earlier.Reason != "" {
			verdict += fmt.Sprintf(" (%q)", earlier.Reason)
		}
		return invalid("call %s was already %s, so this decision changes nothing", d.CallID, verdict)
	}
	return nil
}

// decisionSteps returns the decisions in a run and in its sub-runs.
func decisionSteps(res *Result) []Step {
	var steps []Step
	for _, step := range res.Steps {
		if step.Decision != nil {
			steps = append(steps, step)
		}
	}
	for _, sub := range res.SubRuns {
		steps = append(steps, decisionSteps(sub)...)
	}
	return steps
}

func storeDecision(ctx context.Context, j Journal, runID string, d Decision, queue bool) error {
	// Holding the top run keeps its sub-agents from being driven meanwhile.
	w, err := openWriter(ctx, j, unread(runID, nil))
	if err != nil {
		return err
	}
	defer w.lease.Release()
	var waiting []string
	found, err := w.findPending(ctx, d.CallID, &waiting, func(holder *writer, c *openCall) error {
		// Queued first: a crash in between then costs a wake-up, not a stranded decision.
		if queue && c.check(d) == nil {
			if err := w.commit(ctx, &ended{Status: StatusQueued}); err != nil {
				return err
			}
		}
		return holder.decide(ctx, c, d)
	})
	switch {
	case found || err != nil:
		return err
	case len(waiting) == 0:
		return invalid("run %s has no call that waits for a decision", runID)
	}
	return invalid("run %s is not waiting on call %q, but on: %s", runID, d.CallID, strings.Join(waiting, ", "))
}

// findPending looks for a pending call in a run and below it, and calls act with
// it. It lists the others that it passes in waiting.
func (w *writer) findPending(ctx context.Context, callID string, waiting *[]string, act func(*writer, *openCall) error) (found bool, err error) {
	if err := w.closeInterrupted(ctx); err != nil {
		return false, err
	}
	for _, c := range w.state.calls {
		if c.waits() && c.id == callID {
			return true, act(w, c)
		}
		if c.waits() {
			*waiting = append(*waiting, fmt.Sprintf("%s (%s)", c.id, c.name))
		}
	}
	for _, id := range w.state.awaited() {
		sub, err := openWriter(ctx, w.journal, unread(id, nil))
		if errors.Is(err, ErrNoRun) {
			continue
		} else if err != nil {
			return false, err
		}
		found, err = sub.findPending(ctx, callID, waiting, act)
		sub.lease.Release()
		if found || err != nil {
			return found, err
		}
	}
	return false, nil
}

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
