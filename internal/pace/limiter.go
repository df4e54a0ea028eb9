// Package pace decides when a request may leave: within the rate limits that
// the API reports, and not before a prompt prefix that it shares is cached.
package pace

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/shirabe-agent/shirabe/internal/fair"
)

// Priority orders one owner's requests that wait. Lower goes first.
type Priority int

// The priorities. Finishing a run frees more than starting one, and its cache
// entry is running out.
const (
	Interactive Priority = iota
	UnderWay
	Fresh
	priorities
)

// While the limits are unknown, coldBurst requests may be out at once. The
// number doubles each coldStep, so that a slow reply cannot hold up the rest.
const (
	coldBurst = 4
	coldStep  = time.Second
)

// The limits that the API reports for a model.
const (
	requests = iota
	inputTokens
	outputTokens
	// allTokens is the tightest limit on input and output together. It is the only
	// place where a workspace's own limit shows.
	allTokens
	limits
)

var headers = [limits]struct{ limit, remaining string }{
	{"Anthropic-Ratelimit-Requests-Limit", "Anthropic-Ratelimit-Requests-Remaining"},
	{"Anthropic-Ratelimit-Input-Tokens-Limit", "Anthropic-Ratelimit-Input-Tokens-Remaining"},
	{"Anthropic-Ratelimit-Output-Tokens-Limit", "Anthropic-Ratelimit-Output-Tokens-Remaining"},
	{"Anthropic-Ratelimit-Tokens-Limit", "Anthropic-Ratelimit-Tokens-Remaining"},
}

// Limiter paces the requests to the models that share a set of limits. The zero value is ready to use, and
// it runs no goroutine.
type Limiter struct {
	mu      sync.Mutex
	buckets [limits]bucket
	waiting lines
	timer   *time.Timer

	issued, heard int // the last ticket let through, and the last whose headers were read
	warm          bool
	probes        int // tickets out while not warm
	probingSince  time.Time
	pausedUntil   time.Time
	usualOutput   float64
}

// Ticket is leave to send one request.
type Ticket struct {
	limiter  *Limiter
	line     *line
	priority Priority
	ready    chan struct{}
	number   int
	at       time.Time
	cost     [limits]float64
	taken    [limits]float64 // each bucket's running total, this ticket included
	doubt    [limits]float64 // what was unheard when it left
	probe    bool
	unheard  bool
}

// Wait blocks until a request with about that many uncached input tokens may
// be sent. Each [fair.Owner] who waits gets an equal share of the limits. The
// caller must call [Ticket.Done].
func (l *Limiter) Wait(ctx context.Context, p Priority, input int) (*Ticket, error) {
	t := &Ticket{limiter: l, priority: p, ready: make(chan struct{}), cost: [limits]float64{requests: 1, inputTokens: float64(input)}}
	l.change(func() { l.waiting.add(fair.Owner(ctx), t) })
	select {
	case <-t.ready:
		return t, nil
	case <-ctx.Done():
		l.change(func() {
			l.waiting.remove(t)
			t.endProbe()
			t.markHeard()
		})
		return nil, context.Cause(ctx)
	}
}

// Pause holds back every request for d, and then starts with a few.
func (l *Limiter) Pause(d time.Duration) {
	l.change(func() {
		if until := time.Now().Add(d); until.After(l.pausedUntil) {
			l.pausedUntil = until
		}
		l.warm, l.probingSince = false, l.pausedUntil
	})
}

// Heard takes in the response's headers. Accepted is false for an error.
func (t *Ticket) Heard(h http.Header, accepted bool) {
	l := t.limiter
	l.change(func() {
		t.markHeard()
		// A request from before a pause says nothing of whether the trouble is over.
		l.warm = l.warm || accepted && !t.at.Before(l.pausedUntil)
		if t.number < l.heard {
			return
		}
		l.heard = t.number
		for i, name := range headers {
			counted := t.cost[i]
			if i == outputTokens || i == allTokens {
				counted -= t.cost[outputTokens] // Output is counted as it is written, after the headers.
			}
			l.buckets[i].learn(h.Get(name.limit), h.Get(name.remaining), t.at, counted, t.taken[i]-t.cost[i]+counted, t.doubt[i])
		}
	})
}

// Done ends the request, which produced that many output tokens.
func (t *Ticket) Done(output int) {
	l := t.limiter
	l.change(func() {
		t.endProbe()
		t.markHeard()
		unforeseen := float64(output) - t.cost[outputTokens]
		l.buckets[outputTokens].take(unforeseen)
		l.buckets[allTokens].take(unforeseen)
		if output > 0 {
			l.usualOutput += (float64(output) - l.usualOutput) / 2
		}
	})
}

func (t *Ticket) endProbe() {
	if t.probe {
		t.probe = false
		t.limiter.probes--
	}
}

func (t *Ticket) markHeard() {
	if t.unheard {
		t.unheard = false
		for i, cost := range t.cost {
			t.limiter.buckets[i].unheard -= cost
		}
	}
}

// change runs f under the lock, then lets through whatever can go now.
func (l *Limiter) change(f func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	f()
	if l.timer != nil {
		l.timer.Stop()
	}
	now := time.Now()
	for t := l.waiting.next(); t != nil; t = l.waiting.next() {
		t.cost[outputTokens] = l.usualOutput
		t.cost[allTokens] = t.cost[inputTokens] + l.usualOutput
		if wait := l.delay(t, now); wait > 0 {
			l.timer = time.AfterFunc(wait, func() { l.change(func() {}) })
			return
		}
		l.waiting.serve(t, l.secondsToRefill(t))
		l.issue(t, now)
	}
}

// secondsToRefill returns how long the limit that a request draws on most takes to
// make up for it. While the limits are unknown, all requests count the same.
func (l *Limiter) secondsToRefill(t *Ticket) float64 {
	seconds := 0.001
	for i, b := range l.buckets {
		if b.rate > 0 {
			seconds = max(seconds, t.cost[i]/b.rate)
		}
	}
	return seconds
}

func (l *Limiter) delay(t *Ticket, now time.Time) time.Duration {
	wait := l.pausedUntil.Sub(now)
	for i := range l.buckets {
		wait = max(wait, l.buckets[i].delay(t.cost[i], now))
	}
	if wait > 0 || l.warm || l.probes == 0 {
		return wait
	}
	if age := now.Sub(l.probingSince); l.probes >= coldBurst<<min(age/coldStep, 20) {
		return coldStep - age%coldStep
	}
	return 0
}

func (l *Limiter) issue(t *Ticket, now time.Time) {
	l.issued++
	t.number, t.at, t.probe, t.unheard = l.issued, now, !l.warm, true
	if t.probe {
		l.probes++
		if l.probes == 1 {
			l.probingSince = now
		}
	}
	for i := range l.buckets {
		b := &l.buckets[i]
		b.take(t.cost[i])
		t.taken[i], t.doubt[i] = b.taken, b.unheard
		b.unheard += t.cost[i]
	}
	close(t.ready)
}
