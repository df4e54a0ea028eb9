// Package telemetry records spans and metrics by OpenTelemetry's GenAI
// conventions. It is never given content, nor the text of an error, which may
// quote content: an error is known by a short type, and "" means none.
package telemetry

import (
	"cmp"
	"context"
	"strings"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/shirabe-agent/shirabe/internal/wire"
)

const scope = "github.com/shirabe-agent/shirabe"

// Recorder records the work done through one provider of models.
type Recorder struct {
	provider attribute.KeyValue
	tracer   trace.Tracer
	metrics  *requestMetrics
}

// New returns a recorder. A provider of spans or metrics that is nil means
// OpenTelemetry's global one.
func New(provider string, spans trace.TracerProvider, metrics metric.MeterProvider) *Recorder {
	return &Recorder{
		provider: attribute.String("gen_ai.provider.name", provider),
		tracer:   cmp.Or(spans, otel.GetTracerProvider()).Tracer(scope),
		metrics:  newRequestMetrics(cmp.Or(metrics, otel.GetMeterProvider()).Meter(scope)),
	}
}

// Span is an operation that has begun.
type Span struct{ span trace.Span }

// start starts a span named for an operation and its subject.
func (r *Recorder) start(ctx context.Context, runID string, kind trace.SpanKind, operation string, subject attribute.KeyValue) (context.Context, Span) {
	name := strings.TrimSpace(operation + " " + subject.Value.AsString())
	attributes := trace.WithAttributes(r.provider, attribute.String("gen_ai.operation.name", operation), subject, attribute.String("gen_ai.conversation.id", runID))
	ctx, span := r.tracer.Start(ctx, name, trace.WithSpanKind(kind), attributes)
	return ctx, Span{span}
}

// StartRun starts the span of an agent's work on one message.
func (r *Recorder) StartRun(ctx context.Context, runID, agent string) (context.Context, Span) {
	return r.start(ctx, runID, trace.SpanKindInternal, "invoke_agent", attribute.String("gen_ai.agent.name", agent))
}

// StartRequest starts the span of a request and its retries.
func (r *Recorder) StartRequest(ctx context.Context, runID, model string) (context.Context, Span) {
	return r.start(ctx, runID, trace.SpanKindClient, "chat", attribute.String("gen_ai.request.model", model))
}

// StartTool starts the span of a tool call.
func (r *Recorder) StartTool(ctx context.Context, runID, tool, callID string) (context.Context, Span) {
	ctx, s := r.start(ctx, runID, trace.SpanKindInternal, "execute_tool", attribute.String("gen_ai.tool.name", tool))
	s.span.SetAttributes(attribute.String("gen_ai.tool.call.id", callID), attribute.String("gen_ai.tool.type", "function"))
	return ctx, s
}

// DescribeRun notes how a run stopped.
func (s Span) DescribeRun(model, status string) {
	s.span.SetAttributes(attribute.String("gen_ai.request.model", model), attribute.String("shirabe.status", status))
}

// DescribeRequest notes the last attempt at a request.
func (s Span) DescribeRequest(params *wire.Params, reply *wire.Reply) {
	if !s.span.IsRecording() {
		return
	}
	usage := reply.Usage.Total()
	s.span.SetAttributes(
		attribute.Int("gen_ai.request.max_tokens", params.MaxTokens),
		attribute.Bool("gen_ai.request.stream", params.Stream),
		attribute.String("gen_ai.request.reasoning.level", params.Output.Effort),
		attribute.String("gen_ai.response.id", reply.ID),
		attribute.String("gen_ai.response.model", reply.Model),
		attribute.StringSlice("gen_ai.response.finish_reasons", strings.Fields(reply.Stop)),
		attribute.Int("gen_ai.usage.input_tokens", usage.Tokens().Prompt()),
		attribute.Int("gen_ai.usage.output_tokens", usage.Output),
		attribute.Int("gen_ai.usage.cache_read.input_tokens", usage.CacheRead),
		attribute.Int("gen_ai.usage.cache_write.input_tokens", usage.CacheWrite),
		attribute.Int("gen_ai.usage.reasoning.output_tokens", reply.Usage.OutputDetails.Thinking),
	)
}

// End ends the span.
func (s Span) End(errorType string) {
	if errorType != "" {
		s.span.SetAttributes(attribute.String("error.type", errorType))
		s.span.SetStatus(codes.Error, errorType)
	}
	s.span.End()
}
