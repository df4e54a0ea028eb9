// Package background runs work that outlives the call which began it, and wakes it.
package background

import (
	"context"
	"sync"
)

// A Group runs goroutines until it is stopped.
type Group struct {
	ctx    context.Context
	cancel context.CancelFunc

	mu      sync.Mutex
	running sync.WaitGroup
}

// NewGroup returns one whose work also stops when ctx ends.
func NewGroup(ctx context.Context) *Group {
	ctx, cancel := context.WithCancel(ctx)
	return &Group{ctx: ctx, cancel: cancel}
}

// Context returns the one that the work gets.
func (g *Group) Context() context.Context { return g.ctx }

// Start runs work in a goroutine of its own, and reports false if it is too late for that.
func (g *Group) Start(work func(context.Context)) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.ctx.Err() != nil {
		return false
	}
	g.running.Go(func() { work(g.ctx) })
	return true
}

// Stop cancels the work and waits for it.
func (g *Group) Stop() {
	g.mu.Lock()
	g.cancel()
	g.mu.Unlock()
	g.running.Wait()
}
