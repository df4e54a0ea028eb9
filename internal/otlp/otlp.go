// Package otlp sends spans to an OpenTelemetry collector over HTTP, as the
// OTEL_EXPORTER_OTLP_* variables direct.
//
// It stands in for the official otlptracehttp, which imports all of gRPC and so
// stops the linker from dropping unused methods anywhere in the program. The
// official exporter of metrics has been freed of gRPC already. Once that of spans
// has, this package should go: see open-telemetry/opentelemetry-go#2579.
package otlp

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v7"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
)

// NewExporter returns an exporter of spans. It sends nothing yet.
func NewExporter(ctx context.Context) (*otlptrace.Exporter, error) {
	address, err := endpoint()
	if err != nil {
		return nil, err
	}
	header, err := headers()
	if err != nil {
		return nil, err
	}
	tlsConfig, err := certificates()
	if err != nil {
		return nil, err
	}
	return otlptrace.New(ctx, &collector{
		address: address,
		header:  header,
		timeout: timeout(),
		format: format{
			json: strings.EqualFold(setting("PROTOCOL"), "http/json"),
			gzip: strings.EqualFold(setting("COMPRESSION"), "gzip"),
		},
		client: &http.Client{Transport: &http.Transport{
			Proxy:             http.ProxyFromEnvironment,
			TLSClientConfig:   tlsConfig,
			ForceAttemptHTTP2: true,
			IdleConnTimeout:   90 * time.Second,
		}},
	})
}

// A collector is the [otlptrace.Client] that posts batches of spans.
type collector struct {
	address string
	header  http.Header
	timeout time.Duration
	format  format
	client  *http.Client
}

func (c *collector) Start(context.Context) error { return nil }

func (c *collector) Stop(context.Context) error {
	c.client.CloseIdleConnections()
	return nil
}

// UploadTraces tries until the collector takes the batch, refuses it for good, or
// the time is up.
func (c *collector) UploadTraces(ctx context.Context, spans []*tracepb.ResourceSpans) error {
	body, err := c.format.encode(spans)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	_, err = backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, c.post(ctx, body) })
	if err != nil {
		return backoff.AsRetryError(err).LastErr
	}
	return nil
}

// post makes one attempt. The protocol says which statuses are worth another.
func (c *collector) post(ctx context.Context, body []byte) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.address, bytes.NewReader(body))
	if err != nil {
		return backoff.Permanent(err)
	}
	req.Header = c.header.Clone()
	c.format.describe(req.Header)
	res, err := c.client.Do(req)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return backoff.Permanent(err)
	}
	if err != nil {
		return err
	}
	defer res.Body.Close()
	if res.StatusCode/100 == 2 {
		return nil
	}

	refusal := fmt.Errorf("%s answered %s", req.URL.Redacted(), res.Status)
	switch res.StatusCode {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		if seconds, err := strconv.Atoi(res.Header.Get("Retry-After")); err == nil && seconds > 0 {
			return backoff.RetryAfter(time.Duration(seconds)*time.Second, refusal)
		}
		return refusal
	}
	return backoff.Permanent(refusal)
}
