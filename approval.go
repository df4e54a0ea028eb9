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
		if c.subRun == "" || c.result != nil {
			continue
		}
		sub, err := openWriter(ctx, w.journal, unread(c.subRun, nil))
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
