package shelf

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

// tasks runs goroutines until it is stopped.
type tasks struct {
	ctx    context.Context
	cancel context.CancelFunc

	mu      sync.Mutex
	running sync.WaitGroup
}

func newTasks(ctx context.Context) *tasks {
	ctx, cancel := context.WithCancel(ctx)
	return &tasks{ctx: ctx, cancel: cancel}
}

// start reports false if it is too late to.
func (t *tasks) start(work func(context.Context)) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ctx.Err() != nil {
		return false
	}
	t.running.Go(func() { work(t.ctx) })
	return true
}

// stop cancels the work and waits for it.
func (t *tasks) stop() {
	t.mu.Lock()
	t.cancel()
	t.mu.Unlock()
	t.running.Wait()
}

// A signal wakes a loop before its time.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// wait returns when the signal is raised or the time is up. It reports false if ctx ends.
func (s signal) wait(ctx context.Context, limit time.Duration) bool {
	select {
	case <-s:
	case <-time.After(limit):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// failures logs those of a task that is repeated, but only the first of a row.
type failures struct {
	log       *slog.Logger
	task      string
	isFailing bool
}

func (f *failures) note(ctx context.Context, err error) {
	if err != nil && !f.isFailing && ctx.Err() == nil {
		f.log.ErrorContext(ctx, "a task failed and will be tried again", "task", f.task, "error", err)
	}
	f.isFailing = err != nil
}
