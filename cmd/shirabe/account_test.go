package main

import (
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe/claudetest"
)

// userUnder returns a user whose account has rules, so that the API is expected to
// refuse some requests.
func userUnder(t *testing.T, rules claudetest.Rules, reply claudetest.Reply) *user {
	api := always(reply)
	t.Cleanup(api.Close)
	api.SetRules(rules)
	u := newUser(t).with("ANTHROPIC_BASE_URL=" + api.URL)
	u.api = api
	return u
}

func TestTheAgentsWorkWhereStructuredOutputIsForbidden(t *testing.T) {
	t.Parallel()
	const digest = `{"issues":[{"number":1,"summary":"Data is lost.","priority":"critical","labels":[],"duplicates":[]}]}`
	for _, tt := range []struct {
		command, answer, want string
		// A client is refused once for each schema. The two passes of a review each have one.
		schemas int
	}{
		{"review --diff c.diff", cartFinding, "Division by zero", 2},
		{"triage acme/shop", digest, "CRITICAL #1", 1},
		{"classify in.csv --labels billing,other --concurrency 1", `{"label":"billing","confidence":0.9}`, "charge 19,billing,0.9", 1},
	} {
		u, gh := userUnder(t, claudetest.Rules{ForbidStructuredOutput: true}, claudetest.Say("```json\n"+tt.answer+"\n```")).onGitHub()
		gh.Add("Orders vanish", "")
		inquiries, _ := numberedInquiries(20)
		u.write("in.csv", inquiries)
		u.write("c.diff", cartDiff)
		contains(t, u.run(0, strings.Fields(tt.command)...).stdout, tt.want)
		equal(t, "the refusals in "+tt.command, len(u.api.Rejected()), tt.schemas)
	}
}

func TestAnAccountThatNeedsAWorkspaceAndAGeography(t *testing.T) {
	t.Parallel()
	u := userUnder(t, claudetest.Rules{Workspace: "wrkspc_1", InferenceGeo: "us"}, claudetest.Say("Hello."))
	contains(t, u.doctor(1)["key"], "failed: ", "set ANTHROPIC_WORKSPACE_ID")
	u = u.with("ANTHROPIC_WORKSPACE_ID=wrkspc_1")
	contains(t, u.doctor(0)["key"], "ok: ")
	contains(t, u.run(1, "run", "Hi").stderr, "set SHIRABE_INFERENCE_GEO", "resume")
	equal(t, "the answer", u.with("SHIRABE_INFERENCE_GEO=us").run(0, "resume", "last").stdout, "Hello.\n")
}
