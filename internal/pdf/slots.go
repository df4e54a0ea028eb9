package pdf

import (
	"context"
	"runtime"
	"sync/atomic"
)

// maxSandboxes bounds the memory of the whole process. Further PDFs wait their turn.
const maxSandboxes = 4

// sandboxSlots has room for two even on one core, so that a long PDF does not hold up a short one.
var sandboxSlots = newSlots(min(max(runtime.GOMAXPROCS(0), 2), maxSandboxes))

// A slot is the right to run one sandbox. Slots are numbered from 0.
type slot int

// slots shares them out. Every PDF waits for one, and a long PDF borrows more while
// nobody else wants them.
type slots struct {
	free    chan slot
	waiting atomic.Int32
}

func newSlots(count int) *slots {
	s := &slots{free: make(chan slot, count)}
	for i := range slot(count) {
		s.free <- i
	}
	return s
}

func (s *slots) take(ctx context.Context) (slot, error) {
	s.waiting.Add(1)
	defer s.waiting.Add(-1)
	select {
	case taken := <-s.free:
		return taken, nil
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

// borrow takes a slot if one is free. The borrower must release it soon after it is wanted.
func (s *slots) borrow() (slot, bool) {
	select {
	case taken := <-s.free:
		return taken, true
	default:
		return 0, false
	}
}

func (s *slots) wanted() bool { return s.waiting.Load() > 0 }

func (s *slots) release(taken slot) { s.free <- taken }
