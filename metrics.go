package shirabe

import (
	"context"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
)

// requestMetrics are the instruments that each request is recorded in.
type requestMetrics struct {
	cost     metric.Float64Counter
	duration metric.Float64Histogram
	// These add up the tokens of all requests.
	input, output, cacheRead, cacheWrite, thinking metric.Int64Counter
	// These show how the tokens are spread over requests.
	inputPerRequest, outputPerRequest metric.Int64Histogram

	// Backends read either version 0.1.0 of the GenAI conventions, as above, or the
	// names that these had in the general semantic conventions.
	operationDuration metric.Float64Histogram
	tokenUsage        metric.Int64Histogram
}

func newRequestMetrics(meter metric.Meter) *requestMetrics {
	// An instrument is usable even when it comes with an error.
	seconds := func(name string) metric.Float64Histogram {
		histogram, _ := meter.Float64Histogram(name, metric.WithUnit("s"),
			metric.WithExplicitBucketBoundaries(0.04, 0.16, 0.64, 1.28, 2.56, 5.12, 10.24, 20.48, 40.96, 81.92, 327.68))
		return histogram
	}
	tokens := func(name string) metric.Int64Histogram {
		histogram, _ := meter.Int64Histogram(name, metric.WithUnit("{token}"),
			metric.WithExplicitBucketBoundaries(1, 4, 16, 64, 256, 1024, 4096, 16384, 65536, 262144, 1048576))
		return histogram
	}
	total := func(name string) metric.Int64Counter {
		counter, _ := meter.Int64Counter(name, metric.WithUnit("{token}"))
		return counter
	}
	cost, _ := meter.Float64Counter("shirabe.cost", metric.WithUnit("USD"))
	return &requestMetrics{
		cost:              cost,
		duration:          seconds("gen_ai.client.inference.duration"),
		input:             total("gen_ai.client.inference.usage.input_tokens"),
		output:            total("gen_ai.client.inference.usage.output_tokens"),
		cacheRead:         total("gen_ai.client.inference.usage.cache_read.input_tokens"),
		cacheWrite:        total("gen_ai.client.inference.usage.cache_write.input_tokens"),
		thinking:          total("gen_ai.client.inference.usage.reasoning.output_tokens"),
		inputPerRequest:   tokens("gen_ai.client.inference.operation.input_tokens"),
		outputPerRequest:  tokens("gen_ai.client.inference.operation.output_tokens"),
		operationDuration: seconds("gen_ai.client.operation.duration"),
		tokenUsage:        tokens("gen_ai.client.token.usage"),
	}
}

// record notes one attempt at a request. The error type is empty if it succeeded.
func (m *requestMetrics) record(ctx context.Context, provider attribute.KeyValue, model string, took time.Duration, spend Spend, errorType string) {
	if !m.duration.Enabled(ctx) && !m.operationDuration.Enabled(ctx) {
		return
	}
	common := []attribute.KeyValue{provider, attribute.String("gen_ai.operation.name", "chat"), attribute.String("gen_ai.request.model", model)}
	with := func(more ...attribute.KeyValue) metric.MeasurementOption {
		return metric.WithAttributes(slices.Concat(common, more)...)
	}
	plain := with()
	m.cost.Add(ctx, spend.Cost, plain)
	outcome := plain
	if errorType != "" {
		outcome = with(attribute.String("error.type", errorType))
	}
	m.duration.Record(ctx, took.Seconds(), outcome)
	m.operationDuration.Record(ctx, took.Seconds(), outcome)
	if errorType != "" {
		return
	}

	usage := spend.Usage
	input, output := int64(usage.PromptTokens()), int64(usage.OutputTokens)
	// The API does not say how many of the tokens were text and how many images.
	modality := with(attribute.String("gen_ai.token.modality", "unknown"))
	m.input.Add(ctx, input, modality)
	m.output.Add(ctx, output, modality)
	m.cacheRead.Add(ctx, int64(usage.CacheReadTokens), modality)
	m.cacheWrite.Add(ctx, int64(usage.CacheWriteTokens), modality)
	m.thinking.Add(ctx, int64(usage.ThinkingTokens), modality)
	m.inputPerRequest.Record(ctx, input, plain)
	m.outputPerRequest.Record(ctx, output, plain)
	m.tokenUsage.Record(ctx, input, with(attribute.String("gen_ai.token.type", "input")))
	m.tokenUsage.Record(ctx, output, with(attribute.String("gen_ai.token.type", "output")))
}
