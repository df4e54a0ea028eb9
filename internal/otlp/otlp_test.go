package otlp

import (
	"compress/gzip"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// export sends one span, with the variables that are named without their prefix.
func export(t *testing.T, variables map[string]string) error {
	t.Helper()
	for name, value := range variables {
		t.Setenv(prefix+name, value)
	}
	exporter, err := NewExporter(t.Context())
	if err != nil {
		return err
	}
	defer exporter.Shutdown(t.Context()) //nolint:errcheck // It cannot fail.
	ids := trace.SpanContextConfig{TraceID: trace.TraceID{0: 0xfe, 15: 0x01}, SpanID: trace.SpanID{0: 0xab, 7: 0x02}}
	span := tracetest.SpanStub{Name: "chat", SpanKind: trace.SpanKindClient, SpanContext: trace.NewSpanContext(ids)}
	return exporter.ExportSpans(t.Context(), tracetest.SpanStubs{span}.Snapshots())
}

// received is a request as a collector saw it, with its body unpacked.
type received struct {
	*http.Request
	body []byte
}

func newCollector(t *testing.T) (address string, requests <-chan received) {
	seen := make(chan received, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		reader := io.Reader(r.Body)
		if r.Header.Get("Content-Encoding") == "gzip" {
			reader = must(gzip.NewReader(reader))
		}
		seen <- received{r, must(io.ReadAll(reader))}
	}))
	t.Cleanup(server.Close)
	return server.URL, seen
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestSpansGoOutAsProtobufBelowTheSharedEndpoint(t *testing.T) {
	address, requests := newCollector(t)
	err := export(t, map[string]string{"ENDPOINT": address + "/otel/", "HEADERS": "api-key=a=b, team=x%20y+z", "COMPRESSION": "gzip"})
	if err != nil {
		t.Fatal(err)
	}
	got := <-requests
	if got.URL.Path != "/otel/v1/traces" {
		t.Errorf("the path is %s", got.URL.Path)
	}
	for name, want := range map[string]string{"Api-Key": "a=b", "Team": "x y+z", "Content-Type": "application/x-protobuf", "Content-Encoding": "gzip"} {
		if got.Header.Get(name) != want {
			t.Errorf("%s is %q, want %q", name, got.Header.Get(name), want)
		}
	}
	var data tracepb.TracesData
	if err := proto.Unmarshal(got.body, &data); err != nil {
		t.Fatal(err)
	}
	if span := data.ResourceSpans[0].ScopeSpans[0].Spans[0]; span.Name != "chat" || len(span.TraceId) != 16 {
		t.Errorf("the span is %v", span)
	}
}

func TestTheVariablesForTracesWinAndJSONHasHexIDs(t *testing.T) {
	address, requests := newCollector(t)
	err := export(t, map[string]string{
		"ENDPOINT": address + "/all", "TRACES_ENDPOINT": address + "/spans",
		"PROTOCOL": "http/protobuf", "TRACES_PROTOCOL": "http/json",
	})
	if err != nil {
		t.Fatal(err)
	}
	got := <-requests
	if got.URL.Path != "/spans" || got.Header.Get("Content-Type") != "application/json" {
		t.Errorf("the request went to %s as %s", got.URL.Path, got.Header.Get("Content-Type"))
	}
	fields := gjson.GetBytes(got.body, "resourceSpans.0.scopeSpans.0.spans.0.[traceId,spanId,parentSpanId,kind]").Raw
	if want := `["fe000000000000000000000000000001","ab00000000000002",3]`; fields != want {
		t.Errorf("the span has %s, want %s", fields, want)
	}
}

func TestOnlyABusyCollectorIsAskedAgain(t *testing.T) {
	for status, wantAttempts := range map[int]int32{http.StatusServiceUnavailable: 2, http.StatusUnauthorized: 1} {
		var attempts atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if attempts.Add(1) == 1 {
				w.WriteHeader(status)
			}
		}))
		defer server.Close()
		err := export(t, map[string]string{"ENDPOINT": server.URL})
		if attempts.Load() != wantAttempts || (err == nil) != (wantAttempts == 2) {
			t.Errorf("after a %d there were %d attempts, and the error is %v", status, attempts.Load(), err)
		}
	}
}

func TestBothSidesShowTheirCertificates(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	server.StartTLS()
	defer server.Close()
	save := func(kind string, der []byte) string {
		file := filepath.Join(t.TempDir(), "file.pem")
		if err := os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600); err != nil {
			t.Fatal(err)
		}
		return file
	}
	certificate := save("CERTIFICATE", server.Certificate().Raw)
	key := save("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)))

	variables := map[string]string{"ENDPOINT": server.URL, "CLIENT_CERTIFICATE": certificate, "CLIENT_KEY": key}
	if err := export(t, variables); err == nil || !strings.Contains(err.Error(), "unknown authority") {
		t.Errorf("with a collector that is not trusted, the error is %v", err)
	}
	variables["CERTIFICATE"] = certificate
	if err := export(t, variables); err != nil {
		t.Error(err)
	}
}

func TestABadVariableIsNamedAndNotQuoted(t *testing.T) {
	for name, value := range map[string]string{"ENDPOINT": "secret:4318", "HEADERS": "Bearer secret", "CERTIFICATE": "none.pem", "CLIENT_CERTIFICATE": "none.pem"} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(prefix+name, value)
			_, err := NewExporter(t.Context())
			if err == nil || !strings.Contains(err.Error(), prefix+name) || strings.Contains(err.Error(), "secret") {
				t.Errorf("the error is %v", err)
			}
		})
	}
}
