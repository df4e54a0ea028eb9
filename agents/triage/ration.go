package triage

import (
	"sync"
	"time"
)

// GitHub's limits on searches. The window has a margin for the time that a
// request takes to arrive.
const (
	searchesPerMinute          = 30
	anonymousSearchesPerMinute = 10
	searchWindow               = 65 * time.Second
)

// A ration hands out the times at which searches may be sent, so that no window
// has more than its limit.
type ration struct {
	limit int

	mu sync.Mutex
	// latest holds the last times handed out, oldest first, up to the limit.
	latest []time.Time
}

// take books a search, and returns how long after now to send it. It books none
// that would have to wait for longer than patience.
func (r *ration) take(now time.Time, patience time.Duration) (wait time.Duration, ok bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.latest) == r.limit {
		wait = max(r.latest[0].Add(searchWindow).Sub(now), 0)
		if wait > patience {
			return 0, false
		}
		r.latest = r.latest[1:]
	}
	r.latest = append(r.latest, now.Add(wait))
	return wait, true
}
