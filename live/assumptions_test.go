package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/models"
	"github.com/shirabe-agent/shirabe/tools/search"
)

// assumed answers the requests of the assumptions, and reports whether r is one.
func assumed(r *claudetest.Request, known string) (claudetest.Block, bool) {
	body, size := string(r.Body), ""
	if strings.Contains(r.Task(), "size") {
		size = `,"size":null`
	}
	switch {
	case slices.Contains(r.Tools, "read_notice") && r.Turn() == 0:
		return claudetest.ToolUse("read_notice", `{}`), true
	case slices.Contains(r.Tools, "read_list") && r.Turn() == 0:
		return claudetest.ToolUse("read_list", `{}`), true
	case slices.Contains(r.Tools, "read_menu") && r.Turn() == 1:
		return claudetest.ToolUse("read_handbook", `{}`), true
	case slices.Contains(r.Tools, "store_numbers") && len(r.ToolResults()) == 0:
		return claudetest.ToolUse("store_numbers", `{"numbers":"`+strings.Repeat("1234, ", 3000)+`2500"}`), true
	case strings.HasPrefix(r.LastText(), "Say OK") && slices.Contains(r.Tools, "read_handbook"):
		return claudetest.Text("OK"), true
	case strings.Contains(body, "code_word"):
		return claudetest.Text(`{"code_word":"` + known + `"` + size + `}`), true
	}
	return claudetest.Block{}, false
}

func TestAssumptions(t *testing.T) {
	cloud := shirabe.Platform{Name: "cloud", Lacks: shirabe.FeatureInlineTools}
	noInlineTools := fault{request: [2]string{`"tool_definition","definition"`, `"tool_reference","other"`}}
	for _, tt := range []struct {
		name     string
		platform shirabe.Platform
		fault    fault
		tavily   string
		want     verdict
		why      string
	}{
		{name: "sources", want: passed},
		{name: "sources", fault: fault{rules: claudetest.Rules{ForbidWebSearch: true}}, want: failed, why: "web_search"},
		{name: "nullable", want: passed},
		{name: "nullable", fault: fault{request: [2]string{`\{"enum"`, `{"type":["string","null"],"enum"`}}, want: failed, why: "Invalid schema"},
		{name: "optional", want: passed, why: "fields compile"},
		{name: "optional", fault: fault{rules: claudetest.Rules{MaxOptionalFields: 12}}, want: passed, why: "too complex"},
		{name: "stale", want: passed, why: "Could not find search result"},
		{name: "stale", fault: fault{request: [2]string{`"search_result_location"`, `"other"`}}, want: passed, why: "the API takes"},
		{name: "stale", fault: fault{failCompactions: true}, want: failed, why: "no summary"},
		{name: "resumed", want: passed},
		{name: "resumed", fault: fault{request: [2]string{`"token":"`, `"token":"x`}}, want: failed, why: "token is not valid"},
		{name: "enforced", platform: cloud, want: passed, why: "is enforced"},
		{name: "enforced", platform: cloud, fault: fault{rules: claudetest.Rules{ForbidStructuredOutput: true}}, want: passed, why: "Organization Policy"},
		{name: "passages", want: passed, why: "at most"},
		{name: "passages", fault: fault{request: [2]string{`"text":"x"`, `"text":"` + strings.Repeat("x", 200) + `"`}}, want: failed, why: "bytes had"},
		{name: "addtool", want: passed},
		{name: "addtool", fault: noInlineTools, want: failed, why: "400"},
		{name: "addtool", platform: cloud, want: passed, why: "after all"},
		{name: "addtool", platform: cloud, fault: noInlineTools, want: passed, why: "400"},
		{name: "tavily", want: skipped, why: "TAVILY_API_KEY"},
		{name: "tavily", tavily: `{"results":[{"published_date":"2026-01-02"}]}`, want: passed},
		{name: "tavily", tavily: `{"results":[{}]}`, want: failed, why: "no result has a date"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			s := &suite{config: connect(tt.fault.serve(t)), maxCost: defaultCap, budget: shirabe.NewBudget(defaultCap)}
			s.config.Platform = tt.platform
			var err error
			s.client, err = shirabe.NewClient(s.config)
			if err != nil {
				t.Fatal(err)
			}
			if tt.tavily != "" {
				tavily := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, tt.tavily) }))
				defer tavily.Close()
				s.tavily = search.Tavily{Key: "dummy", BaseURL: tavily.URL}
			}
			m, _ := models.Lookup(models.Default)
			s.models = []models.Model{m}
			all := s.casesFor(m)
			c := all[slices.IndexFunc(all, func(c liveCase) bool { return c.name == tt.name })]
			if got, why := s.try(t.Context(), c, m); got != tt.want || !strings.Contains(why, tt.why) {
				t.Errorf("got %s, %q; want %s, %q", got, why, tt.want, tt.why)
			}
		})
	}
}
