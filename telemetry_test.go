package shirabe_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/shirabe-agent/shirabe"
	ct "github.com/shirabe-agent/shirabe/claudetest"
)

func TestTelemetryHasNoContent(t *testing.T) {
	srv := serve(t, ct.Turn(ct.Thinking("SECRET"), ct.ToolUse("worker", `{"task":"SECRET"}`)), ct.Fail(403).WithMessage("SECRET"), ct.Say("SECRET"))
	spans, reader := tracetest.NewSpanRecorder(), metric.NewManualReader()
	client := must(shirabe.NewClient(shirabe.ClientConfig{
		BaseURL: srv.URL, APIKey: "SECRET-key",
		TracerProvider: trace.NewTracerProvider(trace.WithSpanProcessor(spans)), MeterProvider: metric.NewMeterProvider(metric.WithReader(reader)),
	}))
	var log bytes.Buffer
	res := ran(newAgent(t, srv, shirabe.Config{
		Name: "lead", System: "SECRET" + prose(2000), Client: client, Tools: tools(worker(shirabe.Config{Name: "sub"})),
		Logger: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})),
	}).Run(t.Context(), "SECRET")).done(t, "SECRET")

	ended := spans.Ended()
	var edges []string
	recorded := &log
	var input int64
	for _, s := range ended {
		attributes := attribute.NewSet(s.Attributes()...)
		kind, _ := attributes.Value("error.type")
		if i := slices.IndexFunc(ended, func(p trace.ReadOnlySpan) bool { return p.SpanContext().SpanID() == s.Parent().SpanID() }); i >= 0 {
			edges = append(edges, strings.TrimSpace(ended[i].Name()+" > "+s.Name()+" "+kind.AsString()))
		}
		tokens, _ := attributes.Value("gen_ai.usage.input_tokens")
		input += tokens.AsInt64()
		fmt.Fprint(recorded, attributes.Encoded(attribute.DefaultEncoder()), s.Status(), s.Events())
	}
	equal(t, "the spans", strings.Join(edges, "\n"), `invoke_agent lead > chat claude-sonnet-5-6
invoke_agent sub > chat claude-sonnet-5-6 permission_error
execute_tool worker > invoke_agent sub permission_error
invoke_agent lead > execute_tool worker tool_error
invoke_agent lead > chat claude-sonnet-5-6`)
	equal(t, "the input tokens, cached ones included", int(input), res.Usage.PromptTokens())

	var metrics metricdata.ResourceMetrics
	if err := reader.Collect(t.Context(), &metrics); err != nil {
		t.Fatal(err)
	}
	var tokens int64
	totals := map[string]int{}
	for _, m := range metrics.ScopeMetrics[0].Metrics {
		if h, ok := m.Data.(metricdata.Histogram[int64]); ok && m.Name == "gen_ai.client.token.usage" {
			tokens = h.DataPoints[0].Sum + h.DataPoints[1].Sum
		}
		if sum, ok := m.Data.(metricdata.Sum[int64]); ok {
			totals[strings.TrimPrefix(m.Name, "gen_ai.client.inference.usage.")] = int(sum.DataPoints[0].Value)
		}
		recorded.WriteString(m.Name)
	}
	equal(t, "the tokens in the metric", int(tokens), res.Usage.PromptTokens()+res.Usage.OutputTokens)
	equal(t, "the input counted", totals["input_tokens"], res.Usage.PromptTokens())
	equal(t, "the output counted", totals["output_tokens"], res.Usage.OutputTokens)
	equal(t, "the cache reads counted", totals["cache_read.input_tokens"], res.Usage.CacheReadTokens)
	equal(t, "the cache writes counted", totals["cache_write.input_tokens"], res.Usage.CacheWriteTokens)
	equal(t, "the thinking counted", totals["reasoning.output_tokens"], res.Usage.ThinkingTokens)
	contains(t, "the metrics", recorded.String(), "gen_ai.client.inference.duration", "gen_ai.client.inference.operation.input_tokens")
	contains(t, "the record", recorded.String(), "gen_ai.provider.name=anthropic", "gen_ai.client.operation.duration", `msg="run stopped"`, "msg=request", "tool=worker")
	if strings.Contains(recorded.String(), "SECRET") {
		t.Errorf("content was recorded:\n%s", recorded)
	}
}
