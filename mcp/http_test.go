package mcp_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/shirabe-agent/shirabe/mcp"
)

// stockServer is a server on the SDK with one tool.
func stockServer() http.Handler {
	server := newStock()
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil)
}

func newStock() *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "stock"}, nil)
	type stockIn struct {
		SKU string `json:"sku"`
	}
	sdk.AddTool(server, &sdk.Tool{Name: "stock.count", Description: "Count a product."},
		func(_ context.Context, _ *sdk.CallToolRequest, in stockIn) (*sdk.CallToolResult, any, error) {
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "12 of " + in.SKU}}}, nil, nil
		})
	return server
}

func TestAFileOfVSCodesWithAnSSEServer(t *testing.T) {
	stock := newStock()
	srv := httptest.NewServer(sdk.NewSSEHandler(func(*http.Request) *sdk.Server { return stock }, nil))
	t.Cleanup(srv.Close)
	project := t.TempDir()
	path := filepath.Join(project, ".vscode", "mcp.json")
	text := `{
		// The shop.
		"servers": {
			"stock": {"type": "sse", "url": "` + srv.URL + `", /* no key */ },
			"local": {"command": "${workspaceFolder}${/}server", "disabled": true},
		},
		"inputs": [],
	}`
	if err := errors.Join(os.Mkdir(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
	servers, err := mcp.Load(path)
	if err != nil || servers["local"].Command != filepath.Join(project, "server") {
		t.Fatalf("Load = %+v, %v", servers, err)
	}
	c := connect(t, servers, mcp.Options{})
	wantResult(t, c, "stock_count", `{"sku":"A"}`, false, "12 of A")
	wantResult(t, c, "stock_count", `{"sku":"B"}`, false, "12 of B")
}

func TestAnSSEServerThatMisbehaves(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the headers went to another origin") }))
	defer elsewhere.Close()
	for want, events := range map[string]string{"it redirects to": "event: endpoint\ndata: " + elsewhere.URL + "\n\n", "startup_timeout_sec": ""} {
		srv := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.WriteString(w, events)
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		}))
		s := mcp.Server{Type: "sse", URL: srv.URL}
		if events == "" {
			s.StartupTimeout = 0.05
		}
		if _, err := mcp.Connect(t.Context(), mcp.Servers{"s": s}, mcp.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		srv.Close() // It returns only once the client has closed the stream.
	}
}

func TestOverHTTP(t *testing.T) {
	t.Setenv("STOCK_TOKEN", "token-12345678")
	var current atomic.Pointer[http.Handler]
	become := func(h http.Handler) { current.Store(&h) }
	become(stockServer())
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer elsewhere.Close()
	srv := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Authorization") != "Bearer token-12345678":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/moved":
			http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
		default:
			(*current.Load()).ServeHTTP(w, r)
		}
	}))
	defer srv.Close()
	headers := map[string]string{"Authorization": "Bearer ${STOCK_TOKEN}"}

	for want, s := range map[string]mcp.Server{"401 Unauthorized": {URL: srv.URL + "/key-in-path"}, "it redirects to": {URL: srv.URL + "/moved", Headers: headers}} {
		if _, err := mcp.Connect(t.Context(), mcp.Servers{"s": s}, mcp.Options{}); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "key-in-path") {
			t.Errorf("got %v, want %q", err, want)
		}
	}

	c := connect(t, mcp.Servers{"s": {Type: "http", URL: srv.URL, Headers: headers}}, mcp.Options{})
	wantResult(t, c, "stock_count", `{"sku":"A"}`, false, "12 of A")
	become(stockServer()) // a restart, which forgets the session
	wantResult(t, c, "stock_count", `{"sku":"B"}`, true, "a further call starts a new session")
	wantResult(t, c, "stock_count", `{"sku":"C"}`, false, "12 of C")
	become(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	wantResult(t, c, "stock_count", `{"sku":"D"}`, true, `MCP server "s" failed during the call`)
}
