package claudetest

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/shirabe-agent/shirabe/models"
)

// A RateLimit is a set of buckets that refill continuously, one set for each
// model or group of models that share theirs. A limit of zero is no limit.
type RateLimit struct {
	RequestsPerMinute int
	// InputTokensPerMinute counts all of a prompt but what is read from the cache.
	InputTokensPerMinute  int
	OutputTokensPerMinute int
	// WorkspaceTokensPerMinute is a workspace's own limit on input and output
	// together. Only the anthropic-ratelimit-tokens headers show it.
	WorkspaceTokensPerMinute int
	// Burst is how many requests may come at once. Zero means a minute's worth.
	Burst int
}

// SetRateLimit makes the server send the anthropic-ratelimit headers, and
// answer 429 to a request that does not fit. The buckets start full.
func (s *Server) SetRateLimit(limit RateLimit) {
	s.limiter.mu.Lock()
	defer s.limiter.mu.Unlock()
	s.limiter.limit, s.limiter.byModel = limit, map[string]*buckets{}
}

// RateLimited returns how many 429s the rate limit has caused.
func (s *Server) RateLimited() int {
	s.limiter.mu.Lock()
	defer s.limiter.mu.Unlock()
	return s.limiter.refused
}

type limiter struct {
	mu      sync.Mutex
	limit   RateLimit
	byModel map[string]*buckets
	refused int
}

type buckets struct {
	requests, input, output, workspace bucket
	updated                            time.Time
}

type bucket struct {
	name      string
	perMinute int
	size      int
	step      int     // the header rounds what remains to this
	used      float64 // can pass size, since output is not known in advance
}

func (b *bucket) refill(elapsed time.Duration) {
	b.used = max(0, b.used-elapsed.Minutes()*float64(b.perMinute))
}

// until returns how long the bucket needs to hold n, or to be full.
func (b *bucket) until(n int) time.Duration {
	if b.perMinute == 0 {
		return 0
	}
	short := b.used - float64(max(0, b.size-n))
	return time.Duration(max(0, short) / float64(b.perMinute) * float64(time.Minute))
}

func (b *bucket) describe(h http.Header) {
	if b.perMinute == 0 {
		return
	}
	remaining := (max(0, int(float64(b.size)-b.used)) + b.step/2) / b.step * b.step
	full := time.Now().Add(b.until(b.size) + time.Second - 1) // by the client's clock, rounded up
	prefix := "anthropic-ratelimit-" + b.name
	h.Set(prefix+"-limit", strconv.Itoa(b.perMinute))
	h.Set(prefix+"-remaining", strconv.Itoa(remaining))
	h.Set(prefix+"-reset", full.UTC().Format(time.RFC3339))
}

// admit takes one request and its input from the model's buckets, or refuses it.
func (l *limiter) admit(h http.Header, model string, input int, now time.Time) *apiError {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.limit == (RateLimit{}) {
		return nil
	}
	set := l.bucketsOf(model)
	elapsed := max(0, now.Sub(set.updated))
	if elapsed > 0 {
		set.updated = now
	}
	all, needs := []*bucket{&set.requests, &set.input, &set.output, &set.workspace}, []int{1, input, 1, input}
	var slowest *bucket
	var wait time.Duration
	for i, b := range all {
		b.refill(elapsed)
		if d := b.until(needs[i]); d > wait {
			slowest, wait = b, d
		}
	}
	if slowest == nil {
		set.requests.used++
		set.input.used += float64(input)
		set.workspace.used += float64(input)
	}
	for _, b := range all {
		b.describe(h)
	}
	if in, out := set.input, set.output; in.perMinute > 0 && out.perMinute > 0 && set.workspace.perMinute == 0 {
		(&bucket{"tokens", in.perMinute + out.perMinute, in.size + out.size, in.step, in.used + out.used}).describe(h)
	}
	if slowest == nil {
		return nil
	}
	l.refused++
	h.Set("retry-after", strconv.Itoa(int(math.Ceil(wait.Seconds()))))
	return &apiError{
		status:  http.StatusTooManyRequests,
		message: fmt.Sprintf("This request would exceed your organization's rate limit of %d %s per minute.", slowest.perMinute, slowest.name),
	}
}

// limitName names the set of buckets that a model draws on.
func limitName(m models.Model) string { return cmp.Or(m.RateLimitGroup, m.ID) }

func (l *limiter) bucketsOf(model string) *buckets {
	if l.byModel[model] == nil {
		r := l.limit
		l.byModel[model] = &buckets{
			requests:  bucket{name: "requests", perMinute: r.RequestsPerMinute, size: cmp.Or(r.Burst, r.RequestsPerMinute), step: 1},
			input:     bucket{name: "input-tokens", perMinute: r.InputTokensPerMinute, size: r.InputTokensPerMinute, step: 1000},
			output:    bucket{name: "output-tokens", perMinute: r.OutputTokensPerMinute, size: r.OutputTokensPerMinute, step: 1000},
			workspace: bucket{name: "tokens", perMinute: r.WorkspaceTokensPerMinute, size: r.WorkspaceTokensPerMinute, step: 1000},
		}
	}
	return l.byModel[model]
}

func (l *limiter) produce(model string, output int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if set := l.byModel[model]; set != nil {
		set.output.used += float64(output)
		set.workspace.used += float64(output)
	}
}
