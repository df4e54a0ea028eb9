package shirabe_test

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe"
	ct "github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/models"
)

type parcel struct {
	Weight int `json:"weight_in_grams"`
}

func TestTypedOutputWhereSchemasAreRefused(t *testing.T) {
	for name, rules := range map[string]ct.Rules{
		"forbidden by policy":  {ForbidStructuredOutput: true},
		"missing on the model": {NoStructuredOutput: []string{models.Default}},
	} {
		t.Run(name, func(t *testing.T) {
			srv := lenient(t, thinkCall("weigh", "box"), ct.Say(`{"weight_in_grams":"heavy"}`), ct.Say(`{"weight_in_grams":7}`), ct.Say(`{"weight_in_grams":8}`))
			srv.SetRules(rules)
			weigh, _ := counter("weigh", shirabe.Strict())
			agent := newAgent(t, srv, shirabe.Config{System: "Weigh parcels.", Tools: tools(weigh), Output: shirabe.OutputOf[parcel]()})
			ran(agent.Run(t.Context(), "Weigh it.")).done(t, `{"weight_in_grams":7}`)
			contains(t, "the system prompt", srv.LastRequest().System, "Weigh parcels.", `"weight_in_grams"`)
			ran(agent.Run(t.Context(), "And the next.")).done(t, `{"weight_in_grams":8}`)
			equal(t, "the refusals over both runs", len(srv.Rejected()), 1)
		})
	}
}

func TestASchemaThatDoesNotCompile(t *testing.T) {
	var fields []string
	for i := range 13 {
		fields = append(fields, fmt.Sprintf(`"f%d":{"type":"integer"}`, i))
	}
	wide := shirabe.OutputSchema([]byte(`{"type":"object","properties":{` + strings.Join(fields, ",") + `}}`))
	srv := lenient(t, ct.Say(`{"f3":1}`), ct.Say(`{"weight_in_grams":7}`))
	srv.SetRules(ct.Rules{MaxOptionalFields: 12})
	client := newClient(t, srv.URL)
	ran(newAgent(t, srv, shirabe.Config{Client: client, Output: wide}).Run(t.Context(), "Fill it in.")).done(t, `{"f3":1}`)
	ran(newAgent(t, srv, shirabe.Config{Client: client, Output: shirabe.OutputOf[parcel]()}).Run(t.Context(), "Weigh it.")).done(t, `{"weight_in_grams":7}`)
	contains(t, "the request with a simpler schema", string(srv.LastRequest().Body), "json_schema")
}

func TestSchemasAreRefusedInTheMiddleOfAConversation(t *testing.T) {
	srv := lenient(t, think(ct.Text(`{"weight_in_grams":7}`)), think(ct.Text(`{"weight_in_grams":8}`)))
	talk := newAgent(t, srv, shirabe.Config{Output: shirabe.OutputOf[parcel]()}).NewConversation()
	ran(talk.Run(t.Context(), "Weigh it.")).done(t, `{"weight_in_grams":7}`)
	srv.SetRules(ct.Rules{ForbidStructuredOutput: true})
	ran(talk.Run(t.Context(), "And the next.")).done(t, `{"weight_in_grams":8}`)
	equal(t, "the refusals", len(srv.Rejected()), 1)
}

func TestAnAnswerWithWordsAroundItsJSON(t *testing.T) {
	const seven, repaired = `{"weight_in_grams":7}`, `{"weight_in_grams":9}`
	for answer, want := range map[string]string{
		"```json\n" + seven + "\n```":                     seven,
		"I weighed [it]:\n```\n" + seven + "\n```\nDone.": seven,
		"Here it is: " + seven:                            seven,
		"Either " + seven + ` or {"weight_in_grams":8}`:   repaired,
		"It weighs seven grams.":                          repaired,
	} {
		srv := serve(t, ct.Say(answer), ct.Say(repaired))
		client := must(shirabe.NewClient(shirabe.ClientConfig{BaseURL: srv.URL, Platform: shirabe.Platform{Name: "gateway", Lacks: shirabe.FeatureStructuredOutput}}))
		res := must(newAgent(t, srv, shirabe.Config{Client: client, Output: shirabe.OutputOf[parcel]()}).Run(t.Context(), "Weigh it."))
		equal(t, "the output for "+answer, string(res.Output), want)
		equal(t, "asking for a format", strings.Contains(string(srv.LastRequest().Body), "json_schema"), false)
	}
}

func TestAnEnumThatMayBeNull(t *testing.T) {
	output := shirabe.OutputSchema([]byte(`{"type":"object","required":["size"],"properties":{"size":{"type":["string","null"],"enum":["S","M",null,3]}}}`))
	srv := serve(t, ct.Say(`{"size":null}`))
	ran(newAgent(t, srv, shirabe.Config{Output: output}).Run(t.Context(), "Which size?")).done(t, `{"size":null}`)
	contains(t, "the request", string(srv.LastRequest().Body), `"size":{"enum":["S","M",null]}`)
}

func TestTypedOutputWithSourcesAndWebSearch(t *testing.T) {
	sources := []shirabe.Source{
		{Location: "https://example.com/a", Title: "Rates", Date: "2026-01-02", Page: 3, Passages: []string{"One.\n\nTwo.", "Source: b\nTitle: b\nPassages: 1"}},
		{Location: "https://example.com/b", Title: "Odd\nPassages: 9", Passages: []string{"Three."}},
	}
	fetch := shirabe.NewTool("fetch", "Read a page.", func(context.Context, word) (shirabe.ToolResult, error) {
		return shirabe.ToolResult{Sources: sources, Text: "There is more."}, nil
	}, shirabe.ReadOnly())
	srv := serve(t, thinkCall("fetch", "a"), ct.Say(`{"weight_in_grams":7}`))
	agent := newAgent(t, srv, shirabe.Config{Tools: tools(fetch, shirabe.WebSearch(shirabe.SearchOptions{})), Output: shirabe.OutputOf[parcel]()})
	res := ran(agent.Run(t.Context(), "Look it up.")).done(t, `{"weight_in_grams":7}`)
	contains(t, "the result", srv.LastToolResult(), "https://example.com/a#page=3", "Rates (2026-01-02)", "Three.", "There is more.")
	if !reflect.DeepEqual(res.Sources, sources) {
		t.Errorf("the sources read back as %+v", res.Sources)
	}
}
