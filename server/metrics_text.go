package server

import (
	"fmt"
	"strconv"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
)

// An exposition is metrics in Prometheus's text format. OpenTelemetry's exporter for
// that needs Prometheus's client library, which would add to the start-up of every
// command, since the one binary links this package.
type exposition struct{ strings.Builder }

const metricPrefix = "shirabe_"

func (e *exposition) add(m metricdata.Metrics) {
	switch data := m.Data.(type) {
	case metricdata.Sum[float64]:
		kind := "gauge"
		if data.IsMonotonic {
			kind = "counter"
		}
		e.describe(m.Name, kind, m.Description)
		for _, point := range data.DataPoints {
			e.sample(m.Name, point.Value, point.Attributes.ToSlice()...)
		}
	case metricdata.Histogram[float64]:
		e.describe(m.Name, "histogram", m.Description)
		for _, point := range data.DataPoints {
			e.histogram(m.Name, point)
		}
	}
}

func (e *exposition) addGauge(name, help string, value float64) {
	e.describe(name, "gauge", help)
	e.sample(name, value)
}

// histogram writes each bucket with all those below it, as Prometheus counts them.
func (e *exposition) histogram(name string, point metricdata.HistogramDataPoint[float64]) {
	labels := point.Attributes.ToSlice()
	var soFar uint64
	for i, count := range point.BucketCounts {
		bound := "+Inf"
		if i < len(point.Bounds) {
			bound = formatNumber(point.Bounds[i])
		}
		soFar += count
		e.sample(name+"_bucket", float64(soFar), append(labels, attribute.String("le", bound))...)
	}
	e.sample(name+"_sum", point.Sum, labels...)
	e.sample(name+"_count", float64(point.Count), labels...)
}

func (e *exposition) describe(name, kind, help string) {
	fmt.Fprintf(e, "# HELP %[1]s %[2]s\n# TYPE %[1]s %[3]s\n", metricPrefix+name, help, kind)
}

func (e *exposition) sample(name string, value float64, labels ...attribute.KeyValue) {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	var pairs []string
	for _, label := range labels {
		pairs = append(pairs, string(label.Key)+`="`+escape.Replace(label.Value.AsString())+`"`)
	}
	if len(pairs) > 0 {
		name += "{" + strings.Join(pairs, ",") + "}"
	}
	fmt.Fprintln(e, metricPrefix+name, formatNumber(value))
}

func formatNumber(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }
