package server

import (
	"context"
	"sync"
)

const uploadsAtOnce = 4

// uploadSlots limits the disk and the memory that uploads take.
type uploadSlots struct {
	// reading has a slot for each upload that may be in memory at once.
	reading slots

	mu sync.Mutex
	// arriving has, for each tenant, a slot for each upload that may be on its way to
	// the disk.
	arriving map[string]slots
}

func newUploadSlots() *uploadSlots {
	return &uploadSlots{reading: make(slots, uploadsAtOnce), arriving: map[string]slots{}}
}

func (u *uploadSlots) arrivingFrom(tenant string) slots {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.arriving[tenant] == nil {
		u.arriving[tenant] = make(slots, uploadsAtOnce)
	}
	return u.arriving[tenant]
}

// slots lets as many pass at once as its capacity.
type slots chan struct{}

func (s slots) take(ctx context.Context) error {
	select {
	case s <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s slots) free() { <-s }
