package support

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/internal/wording"
)

// ErrPending means that a message was not sent, since it would have closed a
// call that waits. It is also a [shirabe.ErrWaiting].
var ErrPending error = pendingError{}

type pendingError struct{}

func (pendingError) Error() string {
	return "support: the message was not sent, since a call waits for a decision"
}
func (pendingError) Unwrap() error { return shirabe.ErrWaiting }

// Stream is [shirabe.Conversation.Stream] for a conversation of [Agent.Core]. It
// yields [ErrPending], and changes nothing, while a call waits for a decision or
// has one that has not been acted on. Claude is told today's date, unless options
// have a [shirabe.WithContextText], which then should give it.
func Stream(ctx context.Context, c *shirabe.Conversation, message string, options ...shirabe.RunOption) iter.Seq2[shirabe.Event, error] {
	return func(yield func(shirabe.Event, error) bool) {
		g := &guard{runID: c.ID()}
		for ev, err := range c.Stream(context.WithValue(ctx, guardKey{}, g), message, wording.WithToday(options)...) {
			if g.refused {
				err = ErrPending // and not a failure of the journal
			}
			if !yield(ev, err) {
				return
			}
		}
	}
}

func send(ctx context.Context, c *shirabe.Conversation, message string, options []shirabe.RunOption) (res *shirabe.Result, err error) {
	for ev, failure := range Stream(ctx, c, message, options...) {
		err = failure
		if done, ok := ev.(shirabe.Done); ok {
			res = done.Result
		}
	}
	return res, err
}

// A guard travels in the context of a new message, so that the journal can tell
// it from a resume or a decision, and can say why it refused.
type guard struct {
	runID   string
	refused bool
}

type guardKey struct{}

// guardedJournal looks for a waiting call once it has the run's lease. A look any
// earlier could miss a call that another process holds just then.
type guardedJournal struct{ shirabe.Journal }

func (j guardedJournal) Claim(ctx context.Context, runID string) (shirabe.Lease, error) {
	lease, err := j.Journal.Claim(ctx, runID)
	g, _ := ctx.Value(guardKey{}).(*guard)
	if err != nil || g == nil || g.runID != runID {
		return lease, err
	}
	res, err := shirabe.ReadResult(ctx, j.Journal, runID)
	if err == nil && !awaitsStaff(res) {
		return lease, nil
	}
	lease.Release()
	if err != nil {
		return nil, fmt.Errorf("looking for a waiting call: %w", err)
	}
	g.refused = true
	return nil, ErrPending
}

// awaitsStaff reports whether a call with no result is held, has been decided on,
// or was cut off in the middle of its effect.
func awaitsStaff(res *shirabe.Result) bool {
	return len(res.Pending) > 0 || slices.ContainsFunc(res.ToolCalls, func(c shirabe.ToolCall) bool {
		switch {
		case c.Outcome == shirabe.OutcomeRan || c.IsError:
			return false
		case c.SubRun != "":
			return slices.ContainsFunc(res.SubRuns, func(sub *shirabe.Result) bool { return sub.ID == c.SubRun && awaitsStaff(sub) })
		}
		return c.Outcome == shirabe.OutcomeUnknown || slices.ContainsFunc(res.Steps, func(s shirabe.Step) bool {
			return s.Decision != nil && s.Decision.CallID == c.ID
		})
	})
}
