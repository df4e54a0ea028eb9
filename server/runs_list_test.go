package server_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/support"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/server"
	"github.com/shirabe-agent/shirabe/store"
)

func TestPagesSkipNothingWhenRunsLeave(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T) {
		u := newSite(t).user("acme")
		var oldestFirst []string
		for range 7 {
			oldestFirst = append(oldestFirst, u.ask("refund it").ID)
		}
		// Runs of one millisecond must keep their order too.
		check(t, storage.Of(u.store).DB.Exec(t.Context(), "UPDATE shirabe_runs SET created = 1, updated = 1 WHERE id <> $1", oldestFirst[6]))

		// walk reads a list two at a time, and calls leave with the last run of each page.
		walk := func(path string, leave func(id string)) (ids []string) {
			for after := ""; ; {
				page := decode[struct {
					Runs      []struct{ ID string }
					Approvals []struct {
						ID string `json:"run_id"`
					}
					Next string
				}](u.get(path + "limit=2&after=" + after).want(200))
				for _, run := range page.Runs {
					ids = append(ids, run.ID)
				}
				for _, run := range page.Approvals {
					ids = append(ids, run.ID)
				}
				if page.Next == "" {
					return ids
				}
				leave(ids[len(ids)-1])
				after = page.Next
			}
		}
		u.get("/v1/approvals?limit=2").want(200, `"total":7`, `"more":true`)
		var left []string
		cancel := func(id string) {
			u.post("/v1/runs/"+id+"/cancel", "").want(200)
			left = append(left, id)
		}
		got := walk("/v1/runs?status=waiting&", cancel)
		slices.Reverse(got)
		if !slices.Equal(got, oldestFirst) {
			t.Errorf("the runs, last page first, are %v, want %v", got, oldestFirst)
		}

		waiting := slices.DeleteFunc(oldestFirst, func(id string) bool { return slices.Contains(left, id) })
		erase := func(id string) { u.do(http.MethodDelete, "/v1/runs/"+id, "").want(204) }
		got = walk("/v1/approvals?", erase)
		for _, id := range waiting {
			if !slices.Contains(got, id) {
				t.Errorf("the approvals %v skip %s", got, id)
			}
		}
		if got[0] != waiting[0] {
			t.Errorf("the first approval is %s, want the oldest, %s", got[0], waiting[0])
		}
		u.get("/v1/runs?after=nonsense").want(422, "not a place in a listing")
	})
}

func TestSearchFindsEveryWordOfEveryQuestion(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T) {
		s := newSite(t)
		u := s.user("acme")
		long := u.ask("Begin " + strings.Repeat("padding ", 2000) + "ＺＥＢＲＡ の経費精算").ID
		followed := u.ask("Begin here").ID
		u.post("/v1/runs/"+followed+"/messages?wait=5m", `{"task":"And the Giraffe?"}`).want(200)
		s.user("globex").ask("zebra giraffe")

		search := func() {
			t.Helper()
			for words, want := range map[string][]string{
				"zebra": {long}, "経費": {long}, "begin GIRAFFE": {followed}, "begin": {followed, long}, "zebra giraffe": nil, "done": nil,
			} {
				var got []string
				for _, run := range decode[struct{ Runs []shirabe.RunInfo }](u.get("/v1/runs?q=" + url.QueryEscape(words)).want(200)).Runs {
					got = append(got, run.ID)
				}
				if !slices.Equal(got, want) {
					t.Errorf("%q finds %v, want %v", words, got, want)
				}
			}
		}
		search()

		// This is how an upgrade leaves the runs of an earlier format.
		db := storage.Of(s.store).DB
		check(t, db.Exec(t.Context(), "DELETE FROM shirabe_message_words"))
		check(t, db.Exec(t.Context(), "INSERT INTO shirabe_unsearched SELECT num FROM shirabe_runs"))
		search()
	})
}

func TestStaffSeeAndCloseHandOvers(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T) {
		const policy = "Refunds take five days."
		claude := claudetest.NewServerFunc(func(r *claudetest.Request) claudetest.Reply {
			if len(r.ToolResults()) == 0 && strings.Contains(r.LastText(), "lawyer") {
				return claudetest.Call("hand_over", fmt.Sprintf(`{"reason":"legal threat","summary":"Turn %d"}`, r.Turn()))
			}
			return claudetest.Say("We will be in touch.")
		})
		s := newSite(t, answeredBy(t, claude), func(c *server.CatalogConfig, _ *server.Config) {
			c.Agents = []server.Agent{server.Support(support.Config{Policy: policy})}
		})
		u := s.user("acme")
		plain := u.post("/v1/runs?wait=5m", `{"agent":"support","task":"When is my refund?"}`).want(200, "We will be in touch.").run().ID
		if sent := claude.LastRequest(); !strings.Contains(sent.System, policy) || !slices.Contains(sent.Tools, "hand_over") {
			t.Fatalf("the support agent has the tools %v and the prompt %s", sent.Tools, sent.System)
		}
		id := u.post("/v1/runs?wait=5m", `{"agent":"support","task":"My lawyer will call.","customer":"c1"}`).want(200, `"handed_over":true`).run().ID
		set := func(u *user, id string, closed bool) answer {
			return u.do(http.MethodPut, "/v1/runs/"+id+"/hand-over", fmt.Sprintf(`{"closed":%v}`, closed))
		}

		u.get("/v1/hand-overs").want(200, id, `"customer":"c1"`, "legal threat", `"total":1`).lacks(plain, `"closed"`)
		set(u, plain, true).want(409, "not been handed over")
		set(u, id, true).want(200, `"by":"acme-desk`)
		set(s.user("acme", store.RightApprove), id, true).want(200).lacks("lawyer", "c1")
		u.get("/v1/hand-overs").want(200, `"hand_overs":[]`)
		u.get("/v1/hand-overs?state=closed").want(200, id, u.token.ID)
		set(u, id, false).want(200).lacks(`"closed"`)
		set(u, id, true).want(200)

		u.post("/v1/runs/"+id+"/messages?wait=5m", `{"task":"Thanks."}`).want(200)
		u.get("/v1/hand-overs").want(200, `"total":0`)
		u.post("/v1/runs/"+id+"/messages?wait=5m", `{"task":"Nobody called my lawyer."}`).want(200)
		u.get("/v1/hand-overs").want(200, id, "Turn 3").lacks("Turn 0")
	})
}

func TestEveryProblemHasACode(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	u := s.user("acme")
	waits := "/v1/runs/" + u.ask("refund it").ID
	for code, got := range map[string]answer{
		"malformed":     u.post("/v1/runs", "{"),
		"unauthorized":  (&user{site: s}).get("/v1/me"),
		"missing_right": s.user("acme", store.RightRead).post("/v1/runs", task("hello")),
		"cross_site":    u.post("/v1/runs", task("hello"), "Sec-Fetch-Site", "cross-site"),
		"no_run":        u.get("/v1/runs/nosuchrun"),
		"no_route":      u.get("/v1/nothing"),
		"waiting":       u.post(waits+"/resume", ""),
		"conflict":      u.post(waits+"/decisions", `{"call_id":"x","approve":true}`),
		"too_large":     u.post("/v1/runs", task(strings.Repeat("a", 1<<20))),
		"invalid":       u.get("/v1/runs?limit=0"),
	} {
		p := decode[struct {
			Status       int
			Code, Detail string
		}](got)
		if p.Code != code || p.Status != got.status || p.Detail == "" || got.header.Get("Content-Type") != "application/problem+json" {
			t.Errorf("want the code %s, got %s as %s", code, got.body, got.header.Get("Content-Type"))
		}
	}
	u.get("/openapi.json").want(200, `"needed_usd"`)
}
