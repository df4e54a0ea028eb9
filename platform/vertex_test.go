package platform_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
	"golang.org/x/oauth2"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/platform/vertex"
)

const googleToken = "dummy-google-token"

func googleTokens() oauth2.TokenSource {
	return oauth2.StaticTokenSource(&oauth2.Token{AccessToken: googleToken})
}

func vertexCloud() cloud {
	return cloud{
		name: "vertex", unwrap: unwrapVertex, lacks: []string{"threads", "inline", "diagnostics", "models"},
		open: func(ctx context.Context, endpoint string) (shirabe.Platform, error) {
			return vertex.New(ctx, vertex.Config{Project: "demo", Region: "us-east5", Tokens: googleTokens(), Endpoint: endpoint})
		},
	}
}

func unwrapVertex(r *http.Request, body []byte) ([]byte, error) {
	path := regexp.MustCompile(`^/v1/projects/demo/locations/us-east5/publishers/anthropic/models/(.+):(streamRaw|raw)Predict$`).FindStringSubmatch(r.URL.Path)
	in := gjson.ParseBytes(body)
	switch {
	case r.Header.Get("Authorization") != "Bearer "+googleToken:
		return nil, fmt.Errorf("wrong token: %q", r.Header.Get("Authorization"))
	case path == nil || in.Get("stream").Bool() != (path[2] == "streamRaw"):
		return nil, fmt.Errorf("wrong path: %s", r.URL.Path)
	case in.Get("model").Exists() != (path[1] == "count-tokens") || r.Header.Get("Anthropic-Version") != "":
		return nil, errors.New("the model belongs in the path, and the version in the body")
	}
	r.Header.Set("Anthropic-Version", in.Get("anthropic_version").Str)
	if first := r.Header.Get("Anthropic-Beta"); first != "" {
		r.Header.Set("Anthropic-Beta", first) // any other is ignored
	}
	body = must(sjson.DeleteBytes(body, "anthropic_version"))
	r.URL.Path, r.URL.RawPath = "/v1/messages", ""
	if path[1] == "count-tokens" {
		r.URL.Path += "/count_tokens"
		return body, nil
	}
	return sjson.SetBytes(body, "model", strings.Replace(path[1], "@", "-", 1))
}

func TestVertexURLs(t *testing.T) {
	for _, tt := range []struct{ region, endpoint, model, base, id string }{
		{"", "", "", "https://aiplatform.googleapis.com/v1/projects/demo/locations/global", "claude-sonnet-5-6"},
		{"eu", "", "claude-haiku-4-5", "https://aiplatform.eu.rep.googleapis.com/v1/projects/demo/locations/eu", "claude-haiku-4-5@20251001"},
		{"us-east5", "", "claude-haiku-4-5@20251001", "https://us-east5-aiplatform.googleapis.com/v1/projects/demo/locations/us-east5", "claude-haiku-4-5@20251001"},
		{"", "http://127.0.0.1/proxy/v1/", "../x?y", "http://127.0.0.1/proxy/v1/projects/demo/locations/global", "..%2Fx%3Fy"},
	} {
		p := must(vertex.New(t.Context(), vertex.Config{Project: "demo", Region: tt.region, Endpoint: tt.endpoint, Tokens: googleTokens()}))
		want := tt.base + "/publishers/anthropic/models/" + tt.id + ":streamRawPredict"
		if url, _ := outgoing(t, p, tt.model); url != want {
			t.Errorf("got  %s\nwant %s", url, want)
		}
	}
}

func TestVertexFromEnv(t *testing.T) {
	_, err := vertex.FromEnv(t.Context())
	wantError(t, err, "gcloud auth application-default login")

	var minted atomic.Int32
	tokens := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		minted.Add(1)
		answer(200, `{"access_token":"`+googleToken+`","expires_in":3600}`, "Content-Type", "application/json")(w, r)
	}))
	defer tokens.Close()
	file := filepath.Join(t.TempDir(), "credentials.json")
	user := `{"type":"authorized_user","client_id":"a","client_secret":"b","refresh_token":"c","token_uri":"` + tokens.URL + `"}`
	if err := os.WriteFile(file, []byte(user), 0o600); err != nil {
		t.Fatal(err)
	}
	f := newFront(t, vertexCloud(), claudetest.Say("Hello."), claudetest.Say("Hello."))
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", file)
	t.Setenv("ANTHROPIC_VERTEX_BASE_URL", f.url)
	t.Setenv("CLOUD_ML_REGION", "us-east5")
	_, err = vertex.FromEnv(t.Context())
	wantError(t, err, "ANTHROPIC_VERTEX_PROJECT_ID")

	t.Setenv("ANTHROPIC_VERTEX_PROJECT_ID", "demo")
	setUp, cancel := context.WithCancel(t.Context())
	p := must(vertex.New(setUp, vertex.Config{}))
	cancel() // the platform outlives it
	greet(t, p)
	greet(t, p)
	if minted.Load() != 1 {
		t.Errorf("%d tokens were fetched, want 1", minted.Load())
	}
}

type tokenFunc func() (*oauth2.Token, error)

func (f tokenFunc) Token() (*oauth2.Token, error) { return f() }

func TestVertexTokenFaults(t *testing.T) {
	f := newFront(t, vertexCloud())
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for _, tt := range []struct {
		want   string
		source tokenFunc
	}{
		{"revoked", func() (*oauth2.Token, error) { return nil, errors.New("revoked") }},
		{"token source failed", func() (*oauth2.Token, error) { return nil, nil }},
		{"cancel", func() (*oauth2.Token, error) {
			cancel()
			<-t.Context().Done()
			return nil, errors.New("too late")
		}},
	} {
		p := must(vertex.New(ctx, vertex.Config{Project: "demo", Tokens: tt.source, Endpoint: f.url}))
		_, err := newAgent(p, shirabe.Config{}).Run(ctx, "Greet me.")
		wantError(t, err, tt.want)
	}
}

func TestVertexBadConfig(t *testing.T) {
	for want, cfg := range map[string]vertex.Config{
		"no project":     {Project: "..", Tokens: googleTokens()},
		"not a region":   {Project: "demo", Region: "x.test/", Tokens: googleTokens()},
		"no credentials": {Project: "demo"},
		"not an http":    {Project: "demo", Tokens: googleTokens(), Endpoint: "ftp://localhost"},
	} {
		_, err := vertex.New(t.Context(), cfg)
		wantError(t, err, want)
	}
}
