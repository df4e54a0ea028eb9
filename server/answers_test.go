package server_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe/claudetest"
)

func TestCitationsOfServerSideSearchReachTheReport(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T) {
		const page, passage = "https://ferries.example/annual", "The ferry carried 41,200 passengers in 2025."
		claude := claudetest.NewServerFunc(func(r *claudetest.Request) claudetest.Reply {
			if r.Turn() > 0 {
				return claudetest.Turn(claudetest.CiteWeb("Yes: 41,200 passengers.", page, passage))
			}
			return claudetest.Turn(
				claudetest.Text("Let me search."),
				claudetest.WebSearch("ferry passengers 2025",
					claudetest.Hit{URL: "https://other.example/", Title: "Something else", Text: "Nothing of use."},
					claudetest.Hit{URL: page, Title: "Annual <report>", Text: "A good year. " + passage}),
				claudetest.CiteWeb("It carried 41,200 passengers in 2025.", page, passage),
			)
		})
		u := newSite(t, answeredBy(t, claude)).user("acme")
		res := u.post("/v1/runs?wait=5m", `{"agent":"research","task":"How many took the ferry?"}`).want(200, `"status":"done"`, `"web_searches":1`).run()
		if len(res.Citations) != 1 {
			t.Fatalf("the citations are %+v, want one", res.Citations)
		}
		if c := res.Citations[0]; c.Location != page || c.Quote != passage || res.Text[c.Start:c.End] != "It carried 41,200 passengers in 2025." {
			t.Errorf("the citation is %+v, in %q", c, res.Text)
		}
		if call := res.ToolCalls[0]; !call.Server || !strings.Contains(call.Result, page) {
			t.Errorf("the search is %+v", call)
		}

		run := "/v1/runs/" + res.ID
		markdown := u.get(run+"/report").want(200, "41,200 passengers in 2025.[", page, passage)
		markdown.lacks("Let me search.", "other.example")
		u.get(run+"/report?format=html").want(200, `href="`+page+`"`, "Annual &lt;report&gt;", "The ferry carried").lacks("<report>")
		if events := fmt.Sprint(u.listen(run+"/events", "").until("run")); !strings.Contains(events, "ferry passengers 2025") {
			t.Errorf("the events lack the search: %s", events)
		}

		// A follow-up, which a worker reads back from the database, can cite the same hit.
		u.post(run+"/messages?wait=5m", `{"task":"Are you sure?"}`).want(200, `"status":"done"`)
		u.get(run+"/report").want(200, "Yes: 41,200 passengers.[", page, passage)
		if rejected := claude.Rejected(); len(rejected) > 0 {
			t.Errorf("the API refused %q", rejected)
		}
	})
}

func TestAConversationKeepsItsLanguage(t *testing.T) {
	t.Parallel()
	u := newSite(t).user("acme")
	id := u.post("/v1/runs?wait=5m", `{"agent":"research","task":"どの機関が調べましたか？"}`).want(200).run().ID
	wantLanguage := func(id, headings string, toldJapanese bool) {
		t.Helper()
		u.get("/v1/runs/"+id+"/report?format=html").want(200, `<html lang="`+headings+`"`)
		sent := u.claude.LastRequest()
		if told := strings.Contains(sent.System+sent.LastText(), "answer in Japanese"); told != toldJapanese {
			t.Errorf("whether Claude is told to answer in Japanese is %v: %s", told, sent.LastText())
		}
	}
	for _, followUp := range []string{"FBI", "New York Times"} {
		u.post("/v1/runs/"+id+"/messages?wait=5m", `{"task":"`+followUp+`"}`).want(200)
		u.get("/v1/runs/"+id+"/report?format=html").want(200, `<html lang="ja"`)
		if followUp == "FBI" {
			wantLanguage(id, "ja", true)
		}
	}
	continued := u.post("/v1/runs?wait=5m", `{"agent":"research","task":"CIA","continues":"`+id+`"}`).want(200).run().ID
	wantLanguage(continued, "ja", true)

	u.post("/v1/runs/"+id+"/messages?wait=5m", `{"task":"What did they find?"}`).want(200)
	wantLanguage(id, "en", false)
	u.post("/v1/runs/"+id+"/messages?wait=5m", `{"task":"日立"}`).want(200)
	wantLanguage(id, "en", false)
}
