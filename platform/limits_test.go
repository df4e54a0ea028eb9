package platform_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
)

type count struct {
	Units int `json:"units"`
}

func wantTwelve(t *testing.T, agent *shirabe.Agent) {
	t.Helper()
	var got count
	res, err := agent.Run(t.Context(), "Count them.")
	if err != nil || res.Decode(&got) != nil || got.Units != 12 {
		t.Fatalf("Run = %+v, %v; want 12 units", res, err)
	}
}

func TestBedrockIsNotSentSchemasForModelsThatLackThem(t *testing.T) {
	for _, model := range []string{"claude-fable-5", "claude-fable-5-1", "claude-fable-5-2", "claude-opus-4-7", "global.anthropic.claude-opus-4-8", "claude-sonnet-4-6"} {
		f := newFront(t, bedrockCloud(), claudetest.Say(`{"units":12}`))
		wantTwelve(t, newAgent(f.platform(t), shirabe.Config{Model: model, Output: shirabe.OutputOf[count]()}))
		sent := f.api.LastRequest()
		enforced, shown := strings.Contains(string(sent.Body), "json_schema"), strings.Contains(sent.System, `"units"`)
		if want := model == "claude-sonnet-4-6"; enforced != want || shown == want {
			t.Errorf("%s: the schema was enforced: %v, and shown: %v", model, enforced, shown)
		}
	}
}

func TestVertexOrganisationPolicy(t *testing.T) {
	forbid := func(feature string) *front {
		f := newFront(t, vertexCloud(), claudetest.Say(`{"units":12}`))
		f.faults = append(f.faults, answer(400, `[{"error":{"code":400,"status":"FAILED_PRECONDITION","message":`+
			`"Organization Policy constraint constraints/vertexai.allowedPartnerModelFeatures violated for a disallowed feature `+feature+`."}}]`))
		return f
	}
	wantTwelve(t, newAgent(forbid("structured_outputs").platform(t), shirabe.Config{Output: shirabe.OutputOf[count]()}))

	searching := shirabe.Config{Tools: []shirabe.Tool{shirabe.WebSearch(shirabe.SearchOptions{})}}
	_, err := newAgent(forbid("web_search").platform(t), searching).Run(t.Context(), "Search.")
	wantError(t, err, "an administrator can allow the feature")
}

func TestSizeLimits(t *testing.T) {
	file := func(start string, size int) shirabe.RunOption {
		return shirabe.Attach(shirabe.Attachment{Data: append([]byte(start), make([]byte, size)...)})
	}
	for _, tt := range []struct {
		cloud      cloud
		attachment shirabe.RunOption
		want       string
	}{
		{bedrockCloud(), file("GIF89a", 3_750_000), "3.75 MB"},
		{vertexCloud(), file("GIF89a", 3_750_000), "3.75 MB"},
		{bedrockCloud(), file("%PDF-", 15_000_000), "20 MB"},
		{vertexCloud(), file("%PDF-", 22_500_000), "30 MB"},
	} {
		_, err := newAgent(newFront(t, tt.cloud).platform(t), shirabe.Config{}).Run(t.Context(), "Look.", tt.attachment)
		wantError(t, err, tt.want)
		if !errors.Is(err, shirabe.ErrInvalid) {
			t.Errorf("%s: got %v, want ErrInvalid", tt.cloud.name, err)
		}
	}
}
