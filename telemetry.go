package shirabe

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
)

const scope = "github.com/shirabe-agent/shirabe"

// telemetry records spans and metrics by the GenAI conventions. It is never
// given content, nor the text of an error, which may quote content.
type telemetry struct {
	provider attribute.KeyValue
	tracer   trace.Tracer
	metrics  *requestMetrics
}

func newTelemetry(cfg ClientConfig) *telemetry {
	return &telemetry{
		provider: attribute.String("gen_ai.provider.name", cmp.Or(cfg.Platform.Name, "anthropic")),
		tracer:   cmp.Or(cfg.TracerProvider, otel.GetTracerProvider()).Tracer(scope),
		metrics:  newRequestMetrics(cmp.Or(cfg.MeterProvider, otel.GetMeterProvider()).Meter(scope)),
	}
}

// startSpan starts a span named for an operation and its subject.
func (r *run) startSpan(ctx context.Context, kind trace.SpanKind, operation, subjectKey, subject string) (context.Context, trace.Span) {
	t := r.client.telemetry
	return t.tracer.Start(ctx, strings.TrimSpace(operation+" "+subject), trace.WithSpanKind(kind), trace.WithAttributes(
		t.provider, attribute.String("gen_ai.operation.name", operation), attribute.String(subjectKey, subject),
		attribute.String("gen_ai.conversation.id", r.state.id)))
}

func endSpan(span trace.Span, errorType string) {
	if errorType != "" {
		span.SetAttributes(attribute.String("error.type", errorType))
		span.SetStatus(codes.Error, errorType)
	}
	span.End()
}

func errorType(err error) string {
	if err == nil {
		return ""
	}
	if refused, ok := errors.AsType[*APIError](err); ok {
		return cmp.Or(refused.Type, "api_error")
	}
	if _, ok := errors.AsType[*connectionError](err); ok {
		return "connection_error"
	}
	return cmp.Or(reasonOf(err), string(endingOf(err).Status))
}

func (r *run) traceRun(ctx context.Context) (context.Context, func(error)) {
	ctx, span := r.startSpan(ctx, trace.SpanKindInternal, "invoke_agent", "gen_ai.agent.name", r.cfg.Name)
	return ctx, func(err error) {
		s := r.state
		r.log.InfoContext(ctx, "run stopped", "run", s.id, "agent", r.cfg.Name, "status", s.status(), "error_type", errorType(err), "turns", s.turns, "cost_usd", s.cost)
		span.SetAttributes(attribute.String("gen_ai.request.model", s.settings.Model), attribute.String("shirabe.status", string(s.status())))
		if errors.Is(err, ErrWaiting) {
			err = nil
		}
		endSpan(span, errorType(err))
	}
}

// traceRequest covers a request and its retries.
func (r *run) traceRequest(ctx context.Context) (context.Context, func(exchange, error)) {
	ctx, span := r.startSpan(ctx, trace.SpanKindClient, "chat", "gen_ai.request.model", r.state.settings.Model)
	return ctx, func(x exchange, err error) {
		if span.IsRecording() && x.reply != nil {
			p, u := x.request.Params, x.Spend.Usage
			span.SetAttributes(
				attribute.Int("gen_ai.request.max_tokens", p.MaxTokens),
				attribute.Bool("gen_ai.request.stream", p.Stream),
				attribute.String("gen_ai.request.reasoning.level", p.Output.Effort),
				attribute.String("gen_ai.response.id", x.reply.ID),
				attribute.String("gen_ai.response.model", x.reply.Model),
				attribute.StringSlice("gen_ai.response.finish_reasons", strings.Fields(x.reply.Stop)),
				attribute.Int("gen_ai.usage.input_tokens", u.PromptTokens()),
				attribute.Int("gen_ai.usage.output_tokens", u.OutputTokens),
				attribute.Int("gen_ai.usage.cache_read.input_tokens", u.CacheReadTokens),
				attribute.Int("gen_ai.usage.cache_write.input_tokens", u.CacheWriteTokens),
				attribute.Int("gen_ai.usage.reasoning.output_tokens", u.ThinkingTokens),
			)
		}
		endSpan(span, errorType(err))
	}
}

func (r *run) traceTool(ctx context.Context, j *job) (context.Context, func()) {
	ctx, span := r.startSpan(ctx, trace.SpanKindInternal, "execute_tool", "gen_ai.tool.name", j.call.name)
	span.SetAttributes(attribute.String("gen_ai.tool.call.id", j.call.id), attribute.String("gen_ai.tool.type", "function"))
	return ctx, func() {
		var kind string
		if j.err != nil && !errors.Is(j.err, ErrWaiting) {
			kind = "tool_error"
		}
		endSpan(span, kind)
	}
}

// observeRequest tells the log, the metrics and the hooks of one attempt.
func (r *run) observeRequest(ctx context.Context, info Request, x exchange, err error) {
	t, u, took := r.client.telemetry, x.Spend.Usage, time.Since(x.sent)
	r.log.DebugContext(ctx, "request", "run", info.RunID, "model", info.Model, "kind", info.Kind, "attempt", info.Attempt, "stop", x.reply.Stop,
		"error_type", errorType(err), "input_tokens", u.PromptTokens(), "output_tokens", u.OutputTokens, "cost_usd", x.Spend.Cost, "ms", took.Milliseconds())
	t.metrics.record(ctx, t.provider, info.Model, took, x.Spend, errorType(err))
	for _, h := range r.hooks {
		if h.AfterRequest == nil {
			continue
		}
		// The reply is paid for, so a hook that fails does not cost the run it.
		if protect(func() error { h.AfterRequest(ctx, info, x.Spend, err); return nil }) != nil {
			r.log.ErrorContext(ctx, "an AfterRequest hook panicked", "run", info.RunID)
		}
	}
}
