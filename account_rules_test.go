package shirabe_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe"
	ct "github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/models"
)

func TestAKeyThatIsNotTiedToAWorkspace(t *testing.T) {
	for _, tt := range []struct {
		name, variable string
		cfg            shirabe.ClientConfig
		works          bool
	}{
		{name: "unset"},
		{name: "in the environment", variable: "wrkspc_1\n", works: true},
		{name: "in the configuration", variable: "wrkspc_2", cfg: shirabe.ClientConfig{WorkspaceID: "wrkspc_1"}, works: true},
		{name: "another's", variable: "wrkspc_2"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			t.Setenv("ANTHROPIC_WORKSPACE_ID", tt.variable)
			t.Setenv("ANTHROPIC_API_KEY", "dummy-key")
			srv := lenient(t, ct.Say("Hello."))
			srv.SetRules(ct.Rules{Workspace: "wrkspc_1"})
			tt.cfg.BaseURL = srv.URL
			client := must(shirabe.NewClient(tt.cfg))
			_, runErr := newAgent(t, srv, shirabe.Config{Client: client}).Run(t.Context(), "Hi")
			for _, err := range []error{runErr, client.Probe(t.Context(), models.Default)} {
				equal(t, "success", err == nil, tt.works)
				if err != nil {
					contains(t, "the error", err.Error(), "set ANTHROPIC_WORKSPACE_ID")
				}
			}
		})
	}
}

func TestAPlatformIsNotToldTheWorkspace(t *testing.T) {
	t.Setenv("ANTHROPIC_WORKSPACE_ID", "wrkspc_1")
	srv := serve(t, ct.Say("Hello."))
	client := must(shirabe.NewClient(shirabe.ClientConfig{BaseURL: srv.URL, APIKey: "dummy-key", Platform: shirabe.Platform{Name: "gateway"}}))
	ran(newAgent(t, srv, shirabe.Config{Client: client}).Run(t.Context(), "Hi")).done(t, "Hello.")
	equal(t, "the header", srv.LastRequest().Header.Get("anthropic-workspace-id"), "")
}

func TestARequiredGeography(t *testing.T) {
	srv := lenient(t, ct.Say("Hello."))
	srv.SetRules(ct.Rules{InferenceGeo: "us"})
	journal := shirabe.NewMemoryJournal()
	refused := ran(newAgent(t, srv, shirabe.Config{Journal: journal}).Run(t.Context(), "First."))
	refused.stopped(t, shirabe.StatusFailed, nil)
	contains(t, "the error", refused.err.Error(), "SHIRABE_INFERENCE_GEO")

	client := must(shirabe.NewClient(shirabe.ClientConfig{BaseURL: srv.URL, InferenceGeo: "us"}))
	talk := newAgent(t, srv, shirabe.Config{Journal: journal, Client: client}).Conversation(refused.ID)
	res := ran(talk.Run(t.Context(), "Second.")).done(t, "Hello.")
	contains(t, "the request, whose first message was not at fault,", srv.LastRequest().Task(), "First.", "Second.")
	sameDollars(t, "the cost", res.Cost, srv.Bill().Dollars)

	_, err := shirabe.NewClient(shirabe.ClientConfig{InferenceGeo: "us", Platform: shirabe.Platform{Name: "cloud", Lacks: shirabe.FeatureInferenceGeo}})
	wantInvalid(t, err, "region")
}

// In each case the first request uses up a limit that the second must wait for.
func TestRequestsWaitForSharedLimits(t *testing.T) {
	for _, tt := range []struct {
		name, first, second string
		limit               ct.RateLimit
		waits               bool
	}{
		{"a workspace's tokens", models.Default, models.Default, ct.RateLimit{InputTokensPerMinute: 2_000_000, WorkspaceTokensPerMinute: 10_000}, true},
		{"two Opus 4 models", "claude-opus-4-8", "claude-opus-4-5", ct.RateLimit{RequestsPerMinute: 1}, true},
		{"models with limits of their own", "claude-opus-4-8", "claude-opus-5-6", ct.RateLimit{RequestsPerMinute: 1}, false},
	} {
		t.Run(tt.name, func(t *testing.T) {
			srv := serve(t, ct.Say("One."), ct.Say("Two."))
			srv.SetRateLimit(tt.limit)
			client := newClient(t, srv.URL)
			ran(newAgent(t, srv, shirabe.Config{Client: client, Model: tt.first}).Run(t.Context(), prose(9000))).done(t, "One.")
			second := newAgent(t, srv, shirabe.Config{Client: client, Model: tt.second})
			if !tt.waits {
				ran(second.Run(t.Context(), prose(9000))).done(t, "Two.")
				return
			}
			ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
			defer cancel()
			_, err := second.Run(ctx, prose(9000))
			equal(t, "waiting", errors.Is(err, context.DeadlineExceeded), true)
			equal(t, "the requests sent", len(srv.Requests()), 1)
		})
	}
}
