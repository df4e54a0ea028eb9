package server

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"runtime/metrics"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shirabe-agent/shirabe"
)

// Metrics counts what one process does, for /metrics. No figure names a tenant.
// The zero value is ready, and safe for concurrent use.
type Metrics struct {
	listeners atomic.Int64

	mu        sync.Mutex
	counts    map[series]float64
	durations map[string]*histogram // by route
}

// series is a counter and the text between its braces.
type series struct{ name, labels string }

// histogram counts what falls in each bucket alone. The last has no bound.
type histogram struct {
	counts [len(bounds) + 1]int
	sum    float64
}

// bounds are in seconds.
var bounds = [...]float64{0.005, 0.025, 0.1, 0.5, 2.5, 10, 60}

// RunStopped counts a run. It is the function that [worker.Config] takes as OnStop.
func (m *Metrics) RunStopped(res *shirabe.Result) {
	m.add("runs_total", 1, "agent", res.Agent, "status", string(res.Status))
}

// AfterRequest counts a request to Claude. It is the function that
// [shirabe.Hooks] takes under that name.
func (m *Metrics) AfterRequest(_ context.Context, r shirabe.Request, s shirabe.Spend, err error) {
	outcome := "ok"
	if err != nil {
		outcome = "error"
	}
	m.add("claude_requests_total", 1, "model", r.Model, "outcome", outcome)
	m.add("cost_dollars_total", s.Cost, "model", r.Model)
	m.add("unconfirmed_dollars_total", s.Unconfirmed, "model", r.Model)
	for kind, tokens := range map[string]int{
		"input": s.Usage.InputTokens, "cache_read": s.Usage.CacheReadTokens, "cache_write": s.Usage.CacheWriteTokens, "output": s.Usage.OutputTokens,
	} {
		m.add("tokens_total", float64(tokens), "model", r.Model, "kind", kind)
	}
}

func (m *Metrics) served(route string, status int, took time.Duration) {
	m.add("http_requests_total", 1, "route", route, "code", strconv.Itoa(status))
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.durations == nil {
		m.durations = map[string]*histogram{}
	}
	if m.durations[route] == nil {
		m.durations[route] = new(histogram)
	}
	bucket, _ := slices.BinarySearch(bounds[:], took.Seconds())
	m.durations[route].counts[bucket]++
	m.durations[route].sum += took.Seconds()
}

func (m *Metrics) add(name string, amount float64, namesAndValues ...string) {
	key := series{name, labels(namesAndValues...)}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.counts == nil {
		m.counts = map[series]float64{}
	}
	m.counts[key] += amount
}

var labelEscaper = sync.OnceValue(func() *strings.Replacer { return strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`) })

func labels(namesAndValues ...string) string {
	var pairs []string
	for pair := range slices.Chunk(namesAndValues, 2) {
		pairs = append(pairs, pair[0]+`="`+labelEscaper().Replace(pair[1])+`"`)
	}
	return strings.Join(pairs, ",")
}

// metrics writes Prometheus's text format by hand. Its client library would add
// to the start-up of every command, since the one binary links this package.
func (s *server) metrics(w http.ResponseWriter, r *http.Request) {
	var b strings.Builder
	s.Metrics.write(&b)
	gauge := func(name, help string, value uint64) {
		describe(&b, name, "gauge", help)
		fmt.Fprintf(&b, "shirabe_%s %d\n", name, value)
	}
	// Without the database, the rest is still worth having.
	if depth, err := s.Queue.Depth(r.Context()); err == nil {
		gauge("runs_queued", "Runs that have yet to get a worker, in the whole database.", uint64(depth.Queued))
		gauge("runs_running", "Runs that have a worker, in the whole database.", uint64(depth.Running))
	}
	gauge("listeners", "Open event streams.", uint64(s.Metrics.listeners.Load()))
	runtime := []metrics.Sample{{Name: "/sched/goroutines:goroutines"}, {Name: "/gc/heap/live:bytes"}}
	metrics.Read(runtime)
	gauge("goroutines", "Goroutines.", runtime[0].Value.Uint64())
	gauge("heap_live_bytes", "The heap that was in use at the last garbage collection.", runtime[1].Value.Uint64())

	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	_, _ = io.WriteString(w, b.String()) // the caller has gone
}

func describe(b *strings.Builder, name, kind, help string) {
	fmt.Fprintf(b, "# HELP shirabe_%[1]s %[3]s\n# TYPE shirabe_%[1]s %[2]s\n", name, kind, help)
}

func (m *Metrics) write(b *strings.Builder) {
	m.mu.Lock()
	defer m.mu.Unlock()
	all := slices.SortedFunc(maps.Keys(m.counts), func(a, b series) int { return strings.Compare(a.labels, b.labels) })
	for _, counter := range []struct{ name, help string }{
		{"http_requests_total", "HTTP requests that were answered."},
		{"runs_total", "Times that a run ended, or began to wait, on this worker."},
		{"claude_requests_total", "Attempts at a request to Claude."},
		{"tokens_total", "Tokens that were billed."},
		{"cost_dollars_total", "Dollars that were billed."},
		{"unconfirmed_dollars_total", "Dollars that lost requests may have cost on top of that."},
	} {
		describe(b, counter.name, "counter", counter.help)
		for _, s := range all {
			if s.name == counter.name {
				fmt.Fprintf(b, "shirabe_%s{%s} %g\n", s.name, s.labels, m.counts[s])
			}
		}
	}

	const name = "http_request_seconds"
	describe(b, name, "histogram", "The time to answer an HTTP request, streams and waits included.")
	for _, route := range slices.Sorted(maps.Keys(m.durations)) {
		h, label, total := m.durations[route], labels("route", route), 0
		for i, n := range h.counts {
			bound := "+Inf"
			if i < len(bounds) {
				bound = fmt.Sprint(bounds[i])
			}
			total += n
			fmt.Fprintf(b, "shirabe_%s_bucket{%s,le=%q} %d\n", name, label, bound, total)
		}
		fmt.Fprintf(b, "shirabe_%[1]s_sum{%[2]s} %[3]g\nshirabe_%[1]s_count{%[2]s} %[4]d\n", name, label, h.sum, total)
	}
}
