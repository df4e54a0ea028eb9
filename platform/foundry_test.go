package platform_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/platform/foundry"
)

const (
	foundryKey = "dummy-foundry-key"
	entraToken = "dummy-entra-token"
)

func foundryCloud() cloud {
	return cloud{
		name: "foundry", unwrap: unwrapFoundry, lacks: []string{"inline", "diagnostics", "models"},
		open: func(ctx context.Context, endpoint string) (shirabe.Platform, error) {
			return foundry.New(ctx, foundry.Config{Endpoint: endpoint + "/anthropic", APIKey: foundryKey})
		},
	}
}

func unwrapFoundry(r *http.Request, body []byte) ([]byte, error) {
	if got := r.Header.Get("X-Api-Key") + r.Header.Get("Authorization"); got != foundryKey && got != "Bearer "+entraToken {
		return nil, fmt.Errorf("want one credential, got %q", got)
	}
	path, ok := strings.CutPrefix(r.URL.Path, "/anthropic")
	if !ok {
		return nil, fmt.Errorf("wrong path: %s", r.URL.Path)
	}
	r.URL.Path = path
	return body, nil
}

func TestFoundryDeployments(t *testing.T) {
	p := must(foundry.New(t.Context(), foundry.Config{
		Resource: "demo", APIKey: foundryKey, Deployments: map[string]string{"claude-opus-5-6": "reviews", "claude-opus-4-5": "old"},
	}))
	for model, want := range map[string]string{
		"": "claude-sonnet-5-6", "claude-haiku-4-5-20251001": "claude-haiku-4-5", "claude-opus-5-6": "reviews",
		"claude-opus-4-5-20251101": "old", "mine-20270101": "mine-20270101",
	} {
		url, body := outgoing(t, p, model)
		if got := gjson.Get(body, "model").Str; got != want || url != "https://demo.services.ai.azure.com/anthropic/v1/messages" {
			t.Errorf("%q goes to %s as %q, want %q", model, url, got, want)
		}
	}
}

func TestFoundryToken(t *testing.T) {
	t.Setenv("ANTHROPIC_FOUNDRY_API_KEY", "another-account")
	t.Setenv("ANTHROPIC_FOUNDRY_RESOURCE", "elsewhere")
	f := newFront(t, foundryCloud(), claudetest.Say("Hello."))
	var failure error
	p := must(foundry.New(t.Context(), foundry.Config{
		Endpoint: f.url + "/anthropic/", Token: func(context.Context) (string, error) { return entraToken, failure },
	}))
	if url, _ := outgoing(t, p, ""); !strings.HasPrefix(url, f.url) {
		t.Fatalf("the request goes to %s", url)
	}
	greet(t, p)
	failure = errors.New("signed out")
	_, err := newAgent(p, shirabe.Config{}).Run(t.Context(), "Greet me.")
	wantError(t, err, "signed out")
}

func TestFoundryFromEnv(t *testing.T) {
	f := newFront(t, foundryCloud(), claudetest.Say("Hello."), claudetest.Say("Hello."))
	_, err := foundry.FromEnv(t.Context())
	wantError(t, err, "ANTHROPIC_FOUNDRY_RESOURCE")
	t.Setenv("ANTHROPIC_FOUNDRY_BASE_URL", f.url+"/anthropic")
	_, err = foundry.FromEnv(t.Context())
	wantError(t, err, "ANTHROPIC_FOUNDRY_API_KEY")

	t.Setenv("ANTHROPIC_FOUNDRY_AUTH_TOKEN", entraToken)
	greet(t, must(foundry.FromEnv(t.Context())))
	t.Setenv("ANTHROPIC_FOUNDRY_API_KEY", foundryKey)
	greet(t, must(foundry.New(t.Context(), foundry.Config{})))
	if got := f.api.LastRequest().Header.Get("X-Api-Key"); got != foundryKey {
		t.Errorf("key = %q", got)
	}
}

func TestFoundryBadConfig(t *testing.T) {
	t.Setenv("ANTHROPIC_FOUNDRY_API_KEY", foundryKey)
	for want, cfg := range map[string]foundry.Config{
		"exactly one of Config.Resource": {Resource: "demo", Endpoint: "http://localhost", APIKey: foundryKey},
		"a URL belongs":                  {Resource: "https://demo.test", APIKey: foundryKey},
		"exactly one of Config.APIKey":   {Resource: "demo"},
		"not an http":                    {Endpoint: "demo.test/anthropic", APIKey: foundryKey},
	} {
		_, err := foundry.New(t.Context(), cfg)
		wantError(t, err, want)
	}
}
