package server_test

import (
	"testing"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/server"
)

func TestMetricsKeepTheirNames(t *testing.T) {
	t.Parallel()
	var metrics *server.Metrics
	u := newSite(t, func(_ *server.CatalogConfig, c *server.Config) { metrics = c.Metrics }).user("acme")
	metrics.RunStopped(&shirabe.Result{Agent: "a \"b\"\\\n", Status: shirabe.StatusDone})
	for range 2 {
		spend := shirabe.Spend{Cost: 0.25, Unconfirmed: 1, Usage: shirabe.Usage{OutputTokens: 3_000_000}}
		metrics.AfterRequest(t.Context(), shirabe.Request{Model: "m"}, spend, nil)
		u.get("/v1/me")
	}
	u.get("/metrics").want(200,
		"# TYPE shirabe_runs_total counter\n"+`shirabe_runs_total{agent="a \"b\"\\\n",status="done"} 1`+"\n",
		`shirabe_claude_requests_total{model="m",outcome="ok"} 2`+"\n",
		`shirabe_cost_dollars_total{model="m"} 0.5`+"\n",
		`shirabe_unconfirmed_dollars_total{model="m"} 2`+"\n",
		`shirabe_tokens_total{kind="output",model="m"} 6000000`+"\n",
		`shirabe_http_requests_total{code="200",route="GET /v1/me"} 2`+"\n",
		"# TYPE shirabe_http_request_seconds histogram\n",
		`shirabe_http_request_seconds_bucket{route="GET /v1/me",le="60"} 2`+"\n",
		`shirabe_http_request_seconds_bucket{route="GET /v1/me",le="+Inf"} 2`+"\n",
		`shirabe_http_request_seconds_count{route="GET /v1/me"} 2`+"\n",
		`shirabe_http_request_seconds_sum{route="GET /v1/me"} `,
		"# TYPE shirabe_listeners gauge\nshirabe_listeners 0\n",
		"\nshirabe_runs_queued 0\n", "\nshirabe_runs_running 0\n", "\nshirabe_goroutines ", "\nshirabe_heap_live_bytes ",
	)
}
