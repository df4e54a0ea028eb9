package shirabe

import (
	"context"
	"errors"
	"time"
)

// This file is for services in which one process accepts work and another does
// it. A queued run is carried on like any other, by Resume.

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

// Submit checks and stores a message, and leaves the run [StatusQueued]. It
// returns [ErrBusy] while an earlier message is queued or being worked on.
func (c *Conversation) Submit(ctx context.Context, message string, options ...RunOption) error {
	_, err := c.drive(ctx, input{message: message, queue: true}.with(options), nil, func(Event) {})
	return err
}

// SubmitDecision is [Decide], and leaves the run [StatusQueued].
func SubmitDecision(ctx context.Context, j Journal, runID string, d Decision) error {
	return decide(ctx, j, runID, d, true)
}

func (in input) thenQueued(facts ...fact) []fact {
	if in.queue {
		return append(facts, &ended{Status: StatusQueued})
	}
	return facts
}

// jobContext returns the context of a job. That of a side effect outlasts a
// hand-over, since cutting it off would leave its outcome to a person.
func jobContext(run context.Context, writes bool) (context.Context, context.CancelFunc) {
	if !writes {
		return context.WithCancel(run)
	}
	return outlastHandOver(run)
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
