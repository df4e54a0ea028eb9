package shirabe

import (
	"context"
	"crypto/rand"
	"errors"
	"iter"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Conversation is a run that can take further messages. One message is worked
// on at a time, and a second gets [ErrBusy]; [Conversation.Steer] and
// [Conversation.Result] may be called at any time, from any goroutine.
type Conversation struct {
	agent   *Agent
	id      string
	journal Journal
	// known is what the last call knew of the run, for the next one to take up.
	known atomic.Pointer[knownRun]

	// unstored is set until the run is in the journal, and oneShot while no second
	// message is expected.
	unstored, oneShot atomic.Bool

	mu sync.Mutex
	// tools are the agent's, and those that steering has added.
	tools    *toolset
	steering []Steering
}

func newRunID() string { return strings.ToLower(rand.Text()[:16]) }

// ID returns the run's id.
func (c *Conversation) ID() string { return c.id }

// Run sends a message and works until Claude has answered it, as [Agent.Run]
// does. Calls that the last message left open are closed first, without being
// run, and Claude is told what became of each.
func (c *Conversation) Run(ctx context.Context, message string, options ...RunOption) (*Result, error) {
	return result(c.Stream(ctx, message, options...))
}

// Stream is [Conversation.Run] as a sequence of events; see [Agent.Stream].
func (c *Conversation) Stream(ctx context.Context, message string, options ...RunOption) iter.Seq2[Event, error] {
	return c.events(ctx, input{message: message}.with(options))
}

// Resume carries on from where the run stopped: after a crash, a cancellation,
// a failure, a decision, or a limit that [WithLimits] now raises. Nothing that
// is in the journal is paid for or done again. A run that has nothing left to
// do, or whose limit still stands, gives the result and the error that it gave
// before.
func (c *Conversation) Resume(ctx context.Context, options ...RunOption) (*Result, error) {
	return result(c.StreamResume(ctx, options...))
}

// StreamResume is [Conversation.Resume] as a sequence of events.
func (c *Conversation) StreamResume(ctx context.Context, options ...RunOption) iter.Seq2[Event, error] {
	return c.events(ctx, input{resume: true}.with(options))
}

// Decide stores a decision on a call in [Result.Pending]. [Conversation.Resume]
// then acts on it.
func (c *Conversation) Decide(ctx context.Context, d Decision) error {
	return Decide(ctx, c.journal, c.id, d)
}

// Result returns the run as it now stands.
func (c *Conversation) Result(ctx context.Context) (*Result, error) {
	res, err := ReadResult(ctx, c.journal, c.id)
	if err == nil {
		res.conversation = c
	}
	return res, err
}

// Submit checks and stores a message, and leaves the run [StatusQueued], for a
// service in which one process accepts work and another resumes it. It returns
// [ErrBusy] while an earlier message is queued or being worked on.
func (c *Conversation) Submit(ctx context.Context, message string, options ...RunOption) error {
	_, err := c.drive(ctx, input{message: message, queue: true}.with(options), nil, func(Event) {})
	return err
}

// ErrNothingToResume means that a run has its answer, or stands at a limit that was
// not raised. It is also an [ErrInvalid].
var ErrNothingToResume = invalid("the run has nothing left to do, or its limit still stands")

// SubmitResume is to [Conversation.Resume] what [Conversation.Submit] is to Run: it
// leaves the run [StatusQueued]. It returns [ErrNothingToResume] if that would be of
// no use.
func (c *Conversation) SubmitResume(ctx context.Context, options ...RunOption) error {
	_, err := c.drive(ctx, input{resume: true, queue: true}.with(options), nil, func(Event) {})
	return err
}

func (c *Conversation) events(ctx context.Context, in input) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		listening := true
		emit := func(ev Event) {
			if listening {
				listening = false // and stays so if yield panics
				listening = yield(ev, nil)
				if !listening {
					cancel()
				}
			}
		}
		if _, err := c.drive(ctx, in, nil, emit); err != nil && listening {
			yield(nil, err)
		}
	}
}

func (c *Conversation) toolset() *toolset {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.tools
}

func (c *Conversation) setToolset(tools *toolset) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tools = tools
}

// Cancel ends a run that is queued, waits or was interrupted; it can still be
// resumed. It returns [ErrBusy] if a process is driving the run.
func Cancel(ctx context.Context, j Journal, runID string) error {
	return endStored(ctx, j, runID, &ended{Status: StatusCanceled})
}

// Fail is [Cancel], but ends the run as [StatusFailed]. It is for a queued run
// that cannot be started.
func Fail(ctx context.Context, j Journal, runID, reason string) error {
	return endStored(ctx, j, runID, failure("%s", reason))
}

// endStored ends a run that nobody is driving.
func endStored(ctx context.Context, j Journal, runID string, end *ended) error {
	w, err := openWriter(ctx, j, unread(runID, nil))
	if err != nil {
		return err
	}
	defer w.lease.Release()
	if w.state.hasEnded() {
		return invalid("run %s has already ended (%s)", runID, w.state.status())
	}
	if err := w.closeInterrupted(ctx); err != nil {
		return err
	}
	if err := w.closeInterruptedBelow(ctx); err != nil {
		return err
	}
	return w.commit(ctx, end)
}

// ErrHandOver leaves a run [StatusQueued] and not cancelled, when it is the
// cause of the cancellation of its context. A request or a side effect that has
// begun gets ten seconds to finish first.
var ErrHandOver = errors.New("shirabe: the run was handed over")

const handOverGrace = 10 * time.Second

// HandOverWithin is [ErrHandOver] with another time to finish in.
func HandOverWithin(grace time.Duration) error { return handOverError(grace) }

type handOverError time.Duration

func (handOverError) Error() string { return ErrHandOver.Error() }

func (handOverError) Unwrap() error { return ErrHandOver }

// graceOf returns the time that the cause of a cancellation leaves to finish in.
func graceOf(cause error) time.Duration {
	if grace, ok := errors.AsType[handOverError](cause); ok {
		return time.Duration(grace)
	}
	if errors.Is(cause, ErrHandOver) {
		return handOverGrace
	}
	return 0
}

// outlastHandOver returns a context that ends with run, or after the grace if run
// is handed over.
func outlastHandOver(run context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(run))
	stop := context.AfterFunc(run, func() {
		if grace := graceOf(context.Cause(run)); grace > 0 {
			select {
			case <-time.After(grace):
			case <-ctx.Done():
			}
		}
		cancel(context.Cause(run))
	})
	return ctx, func() { stop(); cancel(nil) }
}
