package worker

import (
	"context"
	"time"

	"github.com/shirabe-agent/shirabe/internal/pause"
)

// signal is a flag that a goroutine can wait on. Raising it never blocks.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

func (s signal) isRaised() bool { return len(s) > 0 }

// wait lowers the flag once it is raised. It reports false if ctx is done first.
func (s signal) wait(ctx context.Context) bool {
	select {
	case <-s:
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

// every calls f now, and then d after each call, until ctx is done.
func every(ctx context.Context, d time.Duration, f func()) {
	for {
		f()
		if pause.For(ctx, d) != nil {
			return
		}
	}
}
