package web

import (
	"context"
	"sync"
)

const maxPerHost = 4

// hostSlots limits the requests in flight to each host. It keeps nothing for a
// host that is idle.
type hostSlots struct {
	mu    sync.Mutex
	hosts map[string]*hostQueue
}

type hostQueue struct {
	active chan struct{}
	users  int // active or waiting
}

// take waits for a turn, which lasts until release is called.
func (s *hostSlots) take(ctx context.Context, host string) (release func(), err error) {
	s.mu.Lock()
	if s.hosts == nil {
		s.hosts = map[string]*hostQueue{}
	}
	q := s.hosts[host]
	if q == nil {
		q = &hostQueue{active: make(chan struct{}, maxPerHost)}
		s.hosts[host] = q
	}
	q.users++
	s.mu.Unlock()

	leave := func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		q.users--
		if q.users == 0 {
			delete(s.hosts, host)
		}
	}
	select {
	case q.active <- struct{}{}:
		return func() { <-q.active; leave() }, nil
	case <-ctx.Done():
		leave()
		return nil, context.Cause(ctx)
	}
}
