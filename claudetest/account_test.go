package claudetest_test

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"slices"
	"testing"

	"github.com/shirabe-agent/shirabe/claudetest"
)

const webSearchTool = `"tools":[{"type":"web_search_20250305","name":"web_search"}]`

func imageBlock(width int) string {
	var data bytes.Buffer
	if err := png.Encode(&data, image.NewGray(image.Rect(0, 0, width, 1))); err != nil {
		panic(err)
	}
	return `{"type":"image","source":{"type":"base64","media_type":"image/png","data":"` + base64.StdEncoding.EncodeToString(data.Bytes()) + `"}}`
}

func formatWith(properties string) string {
	return `"output_config":{"format":{"type":"json_schema","schema":{"type":"object","additionalProperties":false,"properties":{` + properties + `}}}}`
}

func TestSourceAndMediaRules(t *testing.T) {
	const uncited = `{"type":"search_result","source":"a","title":"A","content":[{"type":"text","text":"One."}]}`
	encrypted := `{"type":"document","source":{"type":"base64","media_type":"application/pdf","data":"` +
		base64.StdEncoding.EncodeToString([]byte("%PDF-1.4 trailer<</Encrypt 9 0 R>>")) + `"}}`
	images := func(count, width int) string {
		return history(user(slices.Repeat([]string{imageBlock(width)}, count)...))
	}
	afterCall := func(blocks ...string) string {
		return tools + "," + history(user(text("Hi")), assistant(call("a")), user(blocks...))
	}
	checkRules(t, []rule{
		{"a source without citations", "", history(user(uncited)), ""},
		{"the same beside web search", "", webSearchTool + "," + history(user(uncited)), "when the web search tool is used"},
		{"an image in a result with a source", "", afterCall(result("a", "["+uncited+","+imageBlock(1)+"]")), "all blocks must be"},
		{"an image in the same message", "", afterCall(result("a", "["+uncited+"]"), imageBlock(1)), ""},
		{"an enum that may be null", "", formatWith(`"a":{"enum":["x",null]}`), ""},
		{"the same with a list of types", "", formatWith(`"a":{"type":["string","null"],"enum":["x",null]}`), "does not match declared type"},
		{"the widest image", "", images(1, 8000), ""},
		{"a wider one", "", images(1, 8001), "8000 pixels"},
		{"20 large images", "", images(20, 2001), ""},
		{"21 large images", "", images(21, 2001), "2000 pixels"},
		{"601 images", "", images(601, 1), "too much media"},
		{"an encrypted PDF", "", history(user(encrypted)), "password protected"},
	})
}

func TestRulesOfAnAccountOrPlatform(t *testing.T) {
	twoOptional := formatWith(`"a":{"type":"string"},"b":{"type":"string"}`)
	for name, tt := range map[string]struct {
		rules  claudetest.Rules
		fields string
		status int
		want   string
	}{
		"workspace":       {claudetest.Rules{Workspace: "w"}, "", 400, "anthropic-workspace-id is required"},
		"geography":       {claudetest.Rules{InferenceGeo: "us"}, `"inference_geo":"global"`, 400, "inference_geo_required"},
		"policy on JSON":  {claudetest.Rules{ForbidStructuredOutput: true}, format, 400, "disallowed feature structured_outputs"},
		"policy on web":   {claudetest.Rules{ForbidWebSearch: true}, webSearchTool, 400, "disallowed feature web_search"},
		"model":           {claudetest.Rules{NoStructuredOutput: []string{sonnet}}, format, 400, "output_config.format: Extra inputs"},
		"optional fields": {claudetest.Rules{MaxOptionalFields: 1}, twoOptional, 400, "too complex"},
		"image size":      {claudetest.Rules{MaxImageBytes: 10}, history(user(imageBlock(1))), 400, "image exceeds"},
		"request size":    {claudetest.Rules{MaxRequestBytes: 10}, "", 413, "maximum allowed number of bytes"},
	} {
		t.Run(name, func(t *testing.T) {
			srv := always(t, claudetest.Say("Fine."))
			newChat(t, srv, tt.fields).send()
			srv.SetRules(tt.rules)
			newChat(t, srv, tt.fields).fails(tt.status, tt.want)
		})
	}
}

func TestCountingIsFreeAndRefusesServerTools(t *testing.T) {
	srv := serve(t, claudetest.Say("Fine."))
	srv.SetRateLimit(claudetest.RateLimit{RequestsPerMinute: 1})
	client := newClient(srv)
	count := func(fields string) error {
		var answer []byte
		return client.Post(t.Context(), "v1/messages/count_tokens", []byte(`{"model":"`+sonnet+`",`+fields+","+history(user(text("Hi")))+"}"), &answer)
	}
	equal(t, "counting with a tool of our own", count(tools), nil)
	equal(t, "counting with web search", count(webSearchTool) != nil, true)
	equal(t, "bill", srv.Bill(), claudetest.Bill{})
	newChat(t, srv, "").send() // The one request of this minute is still to be had.
}
