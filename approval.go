package shirabe

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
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
	ID    string          `json:"id"`
	Name  string          `json:"name"`
	Input json.RawMessage `json:"input"`
	Why   string          `json:"why"`
	// Reason says what held the call, when that was not simply the tool's rule.
	Reason string `json:"reason,omitempty"`
	// RunID is that of the sub-agent, if one made the call.
	RunID string `json:"run_id"`
	// InputHash identifies the tool and its exact input.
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

// pending describes c if it waits for a decision.
func (c *openCall) pending(runID string) (Pending, bool) {
	if c.result != nil || c.decision != nil || c.hold == nil {
		return Pending{}, false
	}
	return Pending{ID: c.id, Name: c.name, Input: json.RawMessage(c.input), Why: c.hold.Why, Reason: c.hold.Reason, RunID: runID, InputHash: c.inputHash()}, true
}

func (c *openCall) inputHash() string {
	sum := sha256.Sum256([]byte(c.name + "\x00" + c.input))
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

// Decide stores a decision on a call that a run or one of its sub-agents waits
// with. The run acts on it when it is resumed.
func Decide(ctx context.Context, j Journal, runID string, d Decision) error {
	return decide(ctx, j, runID, d, false)
}

func decide(ctx context.Context, j Journal, runID string, d Decision, queue bool) error {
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
	if err := w.recover(ctx); err != nil {
		return false, err
	}
	for _, c := range w.state.calls {
		if _, ok := c.pending(w.state.id); ok && c.id == callID {
			return true, act(w, c)
		} else if ok {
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

// ask puts a held call to [Config.Approve], and reports whether it was decided.
func (r *run) ask(ctx context.Context, c *openCall) (bool, error) {
	p, _ := c.pending(r.state.id)
	if r.approve == nil {
		return false, nil
	}
	asked := time.Now()
	r.team.asking.Lock()
	defer r.team.asking.Unlock()
	if ctx.Err() != nil {
		return false, context.Cause(ctx)
	}
	var d Decision
	err := protect(func() (err error) {
		d, err = r.approve(ctx, p)
		return err
	})
	r.waited += time.Since(asked)
	if errors.Is(err, ErrWaiting) {
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("shirabe: asking for approval of %s: %w", c.name, err)
	}
	return true, r.decide(ctx, c, d)
}
