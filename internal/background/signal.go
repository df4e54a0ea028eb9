package background

import (
	"context"
	"time"
)

// A Signal is a flag that a goroutine can wait on.
type Signal chan struct{}

// NewSignal returns one that is not raised.
func NewSignal() Signal { return make(Signal, 1) }

// Raise never blocks.
func (s Signal) Raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// IsRaised does not lower the flag.
func (s Signal) IsRaised() bool { return len(s) > 0 }

// Wait lowers the flag once it is raised. It reports false if ctx is done first.
func (s Signal) Wait(ctx context.Context) bool { return s.waitUntil(ctx, nil) }

// WaitAtMost is [Signal.Wait], but also returns when the time is up.
func (s Signal) WaitAtMost(ctx context.Context, limit time.Duration) bool {
	return s.waitUntil(ctx, time.After(limit))
}

func (s Signal) waitUntil(ctx context.Context, timeUp <-chan time.Time) bool {
	select {
	case <-s:
	case <-timeUp:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
