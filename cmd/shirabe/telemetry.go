package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"
	"go.opentelemetry.io/otel/sdk/trace"

	"github.com/shirabe-agent/shirabe/internal/otlp"
	"github.com/shirabe-agent/shirabe/internal/term"
)

// flushTimeout is the longest that a dead collector can delay the exit.
const flushTimeout = 3 * time.Second

// exportTelemetry sends spans and metrics over OTLP/HTTP if the OTEL_* variables
// ask for them. A failure is told once, and never fails the command.
func exportTelemetry(ctx context.Context) (flush func()) {
	traces, metrics := wanted("TRACES"), wanted("METRICS")
	if !traces && !metrics {
		return func() {}
	}
	var once sync.Once
	warn := func(err error) {
		if err != nil {
			once.Do(func() { fmt.Fprintln(os.Stderr, "shirabe: telemetry:", term.OneLine(err.Error())) })
		}
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(warn))
	service, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", "shirabe")), resource.WithTelemetrySDK(), resource.WithFromEnv())
	warn(err)

	var shutdowns []func(context.Context) error
	if traces {
		exporter, err := otlp.NewExporter(ctx)
		warn(err)
		if err == nil {
			provider := trace.NewTracerProvider(trace.WithBatcher(exporter), trace.WithResource(service))
			otel.SetTracerProvider(provider)
			shutdowns = append(shutdowns, provider.Shutdown)
		}
	}
	if metrics {
		exporter, err := otlpmetrichttp.New(ctx)
		warn(err)
		if err == nil {
			provider := metric.NewMeterProvider(metric.WithReader(metric.NewPeriodicReader(exporter)), metric.WithResource(service))
			otel.SetMeterProvider(provider)
			shutdowns = append(shutdowns, provider.Shutdown)
		}
	}
	return func() {
		ctx, cancel := context.WithTimeout(ctx, flushTimeout)
		defer cancel()
		var flushing sync.WaitGroup
		for _, shutdown := range shutdowns {
			flushing.Go(func() { warn(shutdown(ctx)) })
		}
		flushing.Wait()
	}
}

// wanted reports whether a signal, TRACES or METRICS, is to be exported.
func wanted(signal string) bool {
	if strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") {
		return false
	}
	if exporters := os.Getenv("OTEL_" + signal + "_EXPORTER"); exporters != "" {
		return strings.Contains(strings.ToLower(exporters), "otlp")
	}
	return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_"+signal+"_ENDPOINT"), os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT")) != ""
}
