package telemetry

import (
	"context"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/shirabe-agent/shirabe/internal/wire"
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

// Attempt is one attempt at a request.
type Attempt struct {
	Model     string
	Took      time.Duration
	Usage     *wire.Usage
	Cost      float64
	ErrorType string
}

// Record adds an attempt to the metrics.
func (r *Recorder) Record(ctx context.Context, a Attempt) {
	m := r.metrics
	if !m.duration.Enabled(ctx) && !m.operationDuration.Enabled(ctx) {
		return
	}
	common := []attribute.KeyValue{r.provider, attribute.String("gen_ai.operation.name", "chat"), attribute.String("gen_ai.request.model", a.Model)}
	with := func(more ...attribute.KeyValue) metric.MeasurementOption {
		return metric.WithAttributes(slices.Concat(common, more)...)
	}
	plain := with()
	m.cost.Add(ctx, a.Cost, plain)
	outcome := plain
	if a.ErrorType != "" {
		outcome = with(attribute.String("error.type", a.ErrorType))
	}
	m.duration.Record(ctx, a.Took.Seconds(), outcome)
	m.operationDuration.Record(ctx, a.Took.Seconds(), outcome)
	if a.ErrorType != "" {
		return
	}

	usage := a.Usage.Total()
	input, output := int64(usage.Tokens().Prompt()), int64(usage.Output)
	// The API does not say how many of the tokens were text and how many images.
	modality := with(attribute.String("gen_ai.token.modality", "unknown"))
	m.input.Add(ctx, input, modality)
	m.output.Add(ctx, output, modality)
	m.cacheRead.Add(ctx, int64(usage.CacheRead), modality)
	m.cacheWrite.Add(ctx, int64(usage.CacheWrite), modality)
	m.thinking.Add(ctx, int64(a.Usage.OutputDetails.Thinking), modality)
	m.inputPerRequest.Record(ctx, input, plain)
	m.outputPerRequest.Record(ctx, output, plain)
	m.tokenUsage.Record(ctx, input, with(attribute.String("gen_ai.token.type", "input")))
	m.tokenUsage.Record(ctx, output, with(attribute.String("gen_ai.token.type", "output")))
}
