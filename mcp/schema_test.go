package mcp_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/shirabe-agent/shirabe"
	ct "github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/mcp"
)

func TestSchemasAreAdaptedAndStillValidated(t *testing.T) {
	cases := []struct{ name, schema, good, sent, bad string }{
		{name: "any_of", schema: `{"anyOf":[{"properties":{"id":{"type":"integer"}},"required":["id"]},{"properties":{"mail":{"type":"string"}},"required":["mail"]}]}`,
			good: `{"mail":"a"}`, bad: `{}`},
		{name: "one_of", schema: `{"type":"object","oneOf":[{"properties":{"k":{"const":"a"},"v":{"type":"integer"}}},{"properties":{"k":{"const":"b"},"v":{"type":"string"},"w":{"$ref":"#/oneOf/0/properties/v"}}}],"required":["k"]}`,
			good: `{"k":"b","v":"x","w":1}`, bad: `{"k":"a","v":"x"}`},
		{name: "all_of", schema: `{"allOf":[{"$ref":"#/definitions/a"},{"required":["n"]}],"definitions":{"a":{"properties":{"n":{"maximum":3}}}}}`,
			good: `{"n":3}`, bad: `{"n":4}`},
		{name: "root_ref", schema: `{"$ref":"#/$defs/t","$defs":{"t":{"type":"object","properties":{"n":{"type":"integer"},"next":{"$ref":"#"}}}}}`,
			good: `{"next":{"n":1}}`, bad: `{"next":{"n":"x"}}`},
		{name: "odd_keys", schema: `{"type":"object","properties":{"filter[name]":{"type":"string"},"$top":{"type":"integer"},"$skip":{"$ref":"#/properties/$top"}},"required":["$top"],"additionalProperties":false}`,
			good: `{"filter_name":"茶","top":12345678901234567890}`, sent: `{"$top":12345678901234567890,"filter[name]":"茶"}`, bad: `{"top":1,"other":1}`},
		{name: "japanese_key", schema: `{"type":"object","properties":{"名前":{"type":"string"}}}`, good: `{"名前":"a"}`, bad: `{"名前":1}`},
		{name: "draft_4", schema: `{"$schema":"http://json-schema.org/draft-04/schema#","id":"x","properties":{"id":{"minimum":1,"exclusiveMinimum":true,"required":true}}}`,
			good: `{"id":2}`, bad: `{"id":1}`},
		{name: "draft_7", schema: `{"$schema":"http://json-schema.org/draft-07/schema","properties":{"p":{"items":[{"type":"integer"}],"additionalItems":false}},"dependencies":{"p":["q"]}}`,
			good: `{"p":[1],"q":1}`, bad: `{"p":[1,2],"q":1}`},
		{name: "open_api", schema: `{"type":["object","null"],"required":null,"properties":{"s":{"type":"string","nullable":true,"pattern":"^(?!x)"}}}`,
			good: `{"s":null}`, bad: `{"s":1}`},
	}
	tools := []string{`{"name":"bare"}`}
	for _, tt := range cases {
		tools = append(tools, fmt.Sprintf(`{"name":%q,"inputSchema":%s}`, tt.name, tt.schema))
	}
	c := connect(t, mcp.Servers{"s": fake(t, tools...)}, mcp.Options{})
	if len(c.Warnings()) > 0 {
		t.Fatal(c.Warnings())
	}
	for _, tt := range cases {
		if tt.sent == "" {
			tt.sent = tt.good
		}
		wantResult(t, c, tt.name, tt.good, false, tt.name+" "+tt.sent)
		// With no leave to run it, this would wait if anyone were asked.
		agent, srv := newAgent(t, shirabe.Config{Tools: c.Tools()}, ct.Call(tt.name, tt.bad), ct.Say("Done."))
		if _, err := agent.Run(t.Context(), "Go."); err != nil || !strings.Contains(srv.LastToolResult(), "does not match") {
			t.Errorf("%s %s: got %v, %q", tt.name, tt.bad, err, srv.LastToolResult())
		}
	}

	_, req := call(t, c, "bare", `{}`)
	for key, field := range gjson.GetBytes(req.Body, `tools.#(name=="japanese_key").input_schema.properties`).ForEach {
		if !strings.Contains(field.Get("description").String(), "名前") {
			t.Errorf("Claude cannot tell what %s is: %s", key, field)
		}
		wantResult(t, c, "japanese_key", `{`+key.Raw+`:"a"}`, false, `{"名前":"a"}`)
	}
}

func TestABadSchemaCostsOnlyItsTool(t *testing.T) {
	for schema, want := range map[string]string{
		`{"type":"string"}`: "not an object",
		`"text"`:            "not an object",
		`{"properties":{"a":{"$ref":"https://example.com"}}}`: "not a path within it",
		`{"properties":{"a":{"$ref":"#/$defs/gone"}}}`:        "not a path within it",
		`{"anyOf":[{"$ref":"#"}]}`:                            "in a circle",
		`{"properties":{"a":{"$ref":"#/properties/a"}}}`:      "in a circle",
		`{"properties":{"a":{"minLength":"long"}}}`:           "not a JSON Schema",
		`{"properties":{"a":{"type":"str"}}}`:                 `type is "str"`,
		`{"properties":{"a":null}}`:                           "JSON Schema",
	} {
		c := connect(t, mcp.Servers{"s": fake(t, `{"name":"bad","inputSchema":`+schema+`}`, "good")}, mcp.Options{})
		if w := c.Warnings(); len(w) != 1 || !strings.Contains(w[0], `the tool "bad" is left out`) || !strings.Contains(w[0], want) {
			t.Errorf("%s: got %q, want %q", schema, w, want)
		}
		wantResult(t, c, "good", `{}`, false, "good {}")
	}
}
