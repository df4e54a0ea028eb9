package pace

import (
	"context"
	"hash/maphash"
	"maps"
	"sync"
	"time"

	"github.com/shirabe-agent/shirabe/internal/fair"
)

// maxGateWait bounds the wait for another request's cache write.
const maxGateWait = 30 * time.Second

// Gate makes requests that share an uncached prefix wait for the first of them.
// An entry is readable only once its writer's response has begun, so without
// the wait each would pay for a write. No request waits for another [fair.Owner]'s,
// which may be far back in that owner's line. The zero value is ready to use.
type Gate struct {
	mu       sync.Mutex
	prefixes map[uint64]*prefix
	sweepAt  int
}

var ownerSeed = maphash.MakeSeed()

type prefix struct {
	writing   chan struct{} // nil unless a request is writing it now
	warmUntil time.Time
}

// Enter waits until the prefix with that key is cached or the caller is the one
// to write it. Call leave when the response begins or the request fails; only
// the first call counts.
func (g *Gate) Enter(ctx context.Context, key uint64, ttl time.Duration) (leave func(cached bool), err error) {
	key ^= maphash.String(ownerSeed, fair.Owner(ctx))
	deadline := time.Now().Add(maxGateWait)
	for {
		leave, writing := g.try(key, ttl, time.Now().After(deadline))
		if leave != nil {
			return leave, nil
		}
		select {
		case <-writing:
		case <-time.After(time.Until(deadline) + time.Millisecond):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (g *Gate) try(key uint64, ttl time.Duration, impatient bool) (leave func(bool), writing <-chan struct{}) {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	p := g.prefix(key, now)
	var mine chan struct{}
	switch {
	case now.Before(p.warmUntil) || impatient:
	case p.writing != nil:
		return nil, p.writing
	default:
		mine = make(chan struct{})
		p.writing = mine
	}
	left := false
	return func(cached bool) {
		g.mu.Lock()
		defer g.mu.Unlock()
		if left {
			return
		}
		left = true
		if cached {
			p.warmUntil = now.Add(ttl)
		}
		if mine != nil {
			p.writing = nil
			close(mine)
		}
	}, nil
}

func (g *Gate) prefix(key uint64, now time.Time) *prefix {
	if p := g.prefixes[key]; p != nil {
		return p
	}
	if g.prefixes == nil {
		g.prefixes = map[uint64]*prefix{}
	}
	if len(g.prefixes) >= g.sweepAt {
		maps.DeleteFunc(g.prefixes, func(_ uint64, p *prefix) bool { return p.writing == nil && now.After(p.warmUntil) })
		g.sweepAt = 2*len(g.prefixes) + 64
	}
	g.prefixes[key] = new(prefix)
	return g.prefixes[key]
}
