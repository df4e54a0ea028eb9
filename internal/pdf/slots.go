package pdf

import (
	"context"
	"runtime"
	"sync/atomic"
)

// maxSandboxes bounds the memory of the whole process. Further PDFs wait their turn.
const maxSandboxes = 4

// sandboxSlots has room for two even on one core, so that a long PDF does not hold up a short one.
var sandboxSlots = slots{taken: make(chan struct{}, min(max(runtime.GOMAXPROCS(0), 2), maxSandboxes))}

// slots shares out the right to run a sandbox. Every PDF waits for one slot, and
// a long PDF borrows more while nobody else wants them.
type slots struct {
	taken   chan struct{}
	waiting atomic.Int32
}

func (s *slots) take(ctx context.Context) error {
	s.waiting.Add(1)
	defer s.waiting.Add(-1)
	select {
	case s.taken <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// borrow takes a slot if one is free. The borrower must release it soon after it is wanted.
func (s *slots) borrow() bool {
	select {
	case s.taken <- struct{}{}:
		return true
	default:
		return false
	}
}

func (s *slots) wanted() bool { return s.waiting.Load() > 0 }

func (s *slots) release() { <-s.taken }
