package main

import (
	"testing"

	"github.com/shirabe-agent/shirabe/claudetest"
)

func TestDisplayChangesBetweenMessages(t *testing.T) {
	t.Parallel()
	u := userOf(t, always(claudetest.Say("Yes.")))
	u.run(0, "run", "--display", "omitted", "One?")
	contains(t, string(u.api.LastRequest().Body), `"display":"omitted"`)
	u.run(0, "run", "--continue", "last", "--display", "summarized", "Two?")
	contains(t, string(u.api.LastRequest().Body), `"display":"summarized"`)
	u.run(0, "run", "--continue", "last", "Three?")
	contains(t, string(u.api.LastRequest().Body), `"display":"summarized"`)
}

func TestResearchTakesBackgroundNotes(t *testing.T) {
	t.Parallel()
	u := userOf(t, claudetest.NewServerFunc(obliging))
	u.write("docs/rules.txt", "The allowance is paid monthly.")
	u.write("notes.md", "\ufeffWe are a clinic in Sapporo.\r\n")
	contains(t, u.run(2, "research", "--docs", "docs", "--context", "notes.md", "What allowance?").stderr, "--context @notes.md")
	u.run(0, "research", "--docs", "docs", "--no-judge", "--context", "@notes.md", "What allowance?")
	contains(t, u.api.LastRequest().System, "<background>\nWe are a clinic in Sapporo.\n</background>")
	u.elsewhere().run(0, "research", "--continue", "last", "And when?")
	lacks(t, string(u.api.LastRequest().Body), "context of this conversation is now")
}

func TestASchemaWithAnUnknownTypeSendsNothing(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("schema.json", `{"type":"object","properties":{"yen":{"type":"int"}},"required":["yen"]}`)
	contains(t, u.run(2, "run", "--schema", "schema.json", "How much?").stderr, `/properties/yen/type is "int"`)
	equal(t, "the requests", len(u.api.Requests()), 0)
}
