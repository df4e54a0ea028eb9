package shirabe

import (
	"context"
	"crypto/rand"
	"iter"
	"strings"
	"sync"
	"sync/atomic"
)

// Conversation is a run that can take further messages. One message is worked
// on at a time, and a second gets [ErrBusy]; [Conversation.Steer] and
// [Conversation.Result] may be called at any time, from any goroutine.
type Conversation struct {
	agent   *Agent
	id      string
	journal Journal
	// known is what the last call knew of the run, for the next one to take up.
	known atomic.Pointer[folded]

	mu sync.Mutex
	// unborn is set until the run is in the journal.
	unborn bool
	// oneShot is set while no second message is expected.
	oneShot bool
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
