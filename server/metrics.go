package server

import (
	"context"
	"io"
	"net/http"
	"runtime/metrics"
	"strconv"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/shirabe-agent/shirabe"
)

// Metrics counts what one process does, for /metrics. No figure names a tenant.
// The zero value is ready, and safe for concurrent use.
type Metrics struct {
	setUp       sync.Once
	instruments *instruments
}

// instruments are OpenTelemetry's, under a provider of their own, so that /metrics
// does not depend on how the program exports its telemetry.
type instruments struct {
	reader *sdkmetric.ManualReader

	httpRequests, runs, claudeRequests, tokens, billed, unconfirmed metric.Float64Counter
	httpSeconds                                                     metric.Float64Histogram
	listeners                                                       metric.Float64UpDownCounter
}

func (m *Metrics) get() *instruments {
	m.setUp.Do(func() { m.instruments = newInstruments() })
	return m.instruments
}

// newInstruments drops the SDK's errors, which can only be about the names here.
func newInstruments() *instruments {
	in := &instruments{reader: sdkmetric.NewManualReader()}
	meter := sdkmetric.NewMeterProvider(sdkmetric.WithReader(in.reader)).Meter("shirabe")
	help := metric.WithDescription
	in.httpRequests, _ = meter.Float64Counter("http_requests_total", help("HTTP requests that were answered."))
	in.runs, _ = meter.Float64Counter("runs_total", help("Times that a run ended, or began to wait, on this worker."))
	in.claudeRequests, _ = meter.Float64Counter("claude_requests_total", help("Attempts at a request to Claude."))
	in.tokens, _ = meter.Float64Counter("tokens_total", help("Tokens that were billed."))
	in.billed, _ = meter.Float64Counter("cost_dollars_total", help("Dollars that were billed."))
	in.unconfirmed, _ = meter.Float64Counter("unconfirmed_dollars_total", help("Dollars that lost requests may have cost on top of their bills."))
	in.httpSeconds, _ = meter.Float64Histogram("http_request_seconds", help("The time to answer an HTTP request, streams and waits included."),
		metric.WithExplicitBucketBoundaries(0.005, 0.025, 0.1, 0.5, 2.5, 10, 60))
	in.listeners, _ = meter.Float64UpDownCounter("listeners", help("Open event streams."))
	return in
}

// RunStopped counts a run. It is the function that [worker.Config] takes as OnStop.
func (m *Metrics) RunStopped(res *shirabe.Result) {
	labels := metric.WithAttributes(attribute.String("agent", res.Agent), attribute.String("status", string(res.Status)))
	m.get().runs.Add(context.Background(), 1, labels)
}

// AfterRequest counts a request to Claude. It is the function that
// [shirabe.Hooks] takes under that name.
func (m *Metrics) AfterRequest(ctx context.Context, r shirabe.Request, s shirabe.Spend, err error) {
	in := m.get()
	model := attribute.String("model", r.Model)
	outcome := "ok"
	if err != nil {
		outcome = "error"
	}
	in.claudeRequests.Add(ctx, 1, metric.WithAttributes(model, attribute.String("outcome", outcome)))
	in.billed.Add(ctx, s.Cost, metric.WithAttributes(model))
	in.unconfirmed.Add(ctx, s.Unconfirmed, metric.WithAttributes(model))
	for kind, tokens := range map[string]int{
		"input": s.Usage.InputTokens, "cache_read": s.Usage.CacheReadTokens, "cache_write": s.Usage.CacheWriteTokens, "output": s.Usage.OutputTokens,
	} {
		in.tokens.Add(ctx, float64(tokens), metric.WithAttributes(model, attribute.String("kind", kind)))
	}
}

func (m *Metrics) served(ctx context.Context, route string, status int, took time.Duration) {
	in := m.get()
	byRoute := attribute.String("route", route)
	in.httpRequests.Add(ctx, 1, metric.WithAttributes(byRoute, attribute.String("code", strconv.Itoa(status))))
	in.httpSeconds.Record(ctx, took.Seconds(), metric.WithAttributes(byRoute))
}

func (m *Metrics) addListeners(ctx context.Context, change float64) {
	m.get().listeners.Add(ctx, change)
}

func (s *server) metrics(w http.ResponseWriter, r *http.Request) {
	s.Metrics.addListeners(r.Context(), 0) // so that it is reported before the first stream
	var collected metricdata.ResourceMetrics
	if err := s.Metrics.get().reader.Collect(r.Context(), &collected); err != nil {
		writeProblem(w, loggedProblem(r.Context(), http.StatusInternalServerError, "the metrics could not be collected", err))
		return
	}
	var text exposition
	for _, scope := range collected.ScopeMetrics {
		for _, m := range scope.Metrics {
			text.add(m)
		}
	}

	// Without the database, the rest is still worth having.
	if depth, err := probe(r.Context(), &s.probes, "depth", s.parts.Queue.Depth); err == nil {
		text.addGauge("runs_queued", "Runs that have yet to get a worker, in the whole database.", float64(depth.Queued))
		text.addGauge("runs_running", "Runs that have a worker, in the whole database.", float64(depth.Running))
	}
	runtime := []metrics.Sample{{Name: "/sched/goroutines:goroutines"}, {Name: "/gc/heap/live:bytes"}}
	metrics.Read(runtime)
	text.addGauge("goroutines", "Goroutines.", float64(runtime[0].Value.Uint64()))
	text.addGauge("heap_live_bytes", "The heap that was in use at the last garbage collection.", float64(runtime[1].Value.Uint64()))

	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	_, _ = io.WriteString(w, text.String()) // the caller has gone
}
