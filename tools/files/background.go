package files

import (
	"context"
	"sync"
)

// background runs work that outlives the call which began it, until it is stopped.
type background struct {
	ctx    context.Context
	cancel context.CancelFunc

	mu      sync.Mutex
	running sync.WaitGroup
}

// newBackground returns one whose work also stops when ctx ends.
func newBackground(ctx context.Context) *background {
	ctx, cancel := context.WithCancel(ctx)
	return &background{ctx: ctx, cancel: cancel}
}

// start runs work in a goroutine of its own, and reports false if it is too late for that.
func (b *background) start(work func(context.Context)) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ctx.Err() != nil {
		return false
	}
	b.running.Go(func() { work(b.ctx) })
	return true
}

// stop cancels the work and waits for it.
func (b *background) stop() {
	b.mu.Lock()
	b.cancel()
	b.mu.Unlock()
	b.running.Wait()
}
