package server_test

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/server"
	"github.com/shirabe-agent/shirabe/store"
)

func TestAFollowUpSentAgainRunsOnce(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T) {
		dsn := database(t)
		users := []*user{newSiteOn(t, dsn).user("acme"), newSiteOn(t, dsn).user("acme")}
		first, second := users[0], users[1]
		messages := "/v1/runs/" + first.ask("hello").ID + "/messages?wait=5m"

		answers := make([]answer, 8)
		var race sync.WaitGroup
		for i := range answers {
			race.Go(func() { answers[i] = users[i%2].post(messages, `{"task":"more"}`, "Idempotency-Key", "k") })
		}
		race.Wait()
		afterwards := second.post(messages, `{ "task": "more" }`, "Idempotency-Key", "k")
		for _, a := range append(answers, afterwards) {
			a.want(200, `"status":"done"`, `"turns":2`)
		}
		if n := len(first.claude.Requests()) + len(second.claude.Requests()); n != 2 {
			t.Errorf("Claude was asked %d times for two messages", n)
		}

		second.post(messages, `{"task":"other"}`, "Idempotency-Key", "k").want(422, `"code":"key_reused"`)
		second.post("/v1/runs/"+first.ask("hello").ID+"/messages", `{"task":"more"}`, "Idempotency-Key", "k").want(422, `"code":"key_reused"`)
		second.post(messages, `{"task":" "}`, "Idempotency-Key", "refused").want(422, `"code":"invalid"`)
		second.post(messages, `{"task":"more"}`, "Idempotency-Key", "refused").want(200, `"turns":3`)
	})
}

// spendthrift answers "Done.", and bills all that it may for a message that starts with "spend".
func spendthrift() *claudetest.Server {
	return claudetest.NewServerFunc(func(r *claudetest.Request) claudetest.Reply {
		if strings.HasPrefix(r.LastText(), "spend") {
			return claudetest.Say("The allowance is 3,000 yen.").UseAllTokens()
		}
		return claudetest.Say("Done.")
	})
}

// useUp sends costly follow-ups until one is refused, and returns the refusal.
func (u *user) useUp(run string) answer {
	u.t.Helper()
	for range 50 {
		if a := u.post(run+"/messages?wait=5m", `{"task":"spend more"}`); a.status != 200 {
			return a
		}
	}
	u.t.Fatal("the cap never refused a follow-up")
	return answer{}
}

func TestAFollowUpThatTheCapCannotPayForIsRefused(t *testing.T) {
	t.Parallel()
	u := newSite(t, answeredBy(t, spendthrift())).user("acme")
	run := "/v1/runs/" + u.post("/v1/runs?wait=5m", `{"agent":"shop","task":"spend","max_cost_usd":0.5}`).want(200).run().ID
	refusal := u.useUp(run).want(402, `"code":"cap_used"`, `"cap_usd":0.5,`, `"highest_cap_usd":3`, "raise the cap to $")
	refusal.lacks("max_cost_usd")
	before := u.get(run).body

	withCap := func(dollars float64) answer {
		return u.post(run+"/messages?wait=5m", fmt.Sprintf(`{"task":"more","max_cost_usd":%g}`, dollars))
	}
	withCap(0.4).want(422, `"code":"cap_too_low"`).lacks("max_cost_usd")
	withCap(0.5).want(402, `"code":"cap_used"`)
	withCap(3.5).want(422, `"code":"cap_too_high"`, `"highest_cap_usd":3`).lacks("max_cost_usd")
	if u.get(run).body != before {
		t.Error("a refused follow-up changed the run")
	}
	needed := decode[struct {
		Needed float64 `json:"needed_usd"`
	}](refusal).Needed
	withCap(needed).want(200, `"text":"Done."`, `"status":"done"`)
}

func TestARunAtTheHighestCapIsContinuedInANewOne(t *testing.T) {
	t.Parallel()
	claude := spendthrift()
	s := newSite(t, answeredBy(t, claude), func(c *server.CatalogConfig, _ *server.Config) { c.Base.MaxCost = 0.5 })
	u := s.user("acme")
	doc := u.upload("rules.md", rules).documents()[0]
	id := u.post("/v1/runs?wait=5m", fmt.Sprintf(`{"agent":"research","task":"spend on the allowance","documents":[%q],"effort":"low","customer":"c1"}`, doc.ID)).want(200).run().ID
	u.useUp("/v1/runs/"+id).want(402, `"code":"cap_used"`, "no cap that is high enough")

	continuing := func(id, more string) string {
		return fmt.Sprintf(`{"agent":"research","task":"And abroad?","continues":%q%s}`, id, more)
	}
	s.user("globex").post("/v1/runs", continuing(id, "")).want(404, `"code":"no_run"`)
	u.post("/v1/runs", continuing(id, `,"customer":"c2"`)).want(422, "another customer")
	next := u.post("/v1/runs?wait=5m", continuing(id, "")).want(200, `"status":"done"`, `"continues":"`+id+`"`).run()

	// The third run is told of the first through the second, and still has its document.
	u.do("DELETE", "/v1/runs/"+id, "").want(204)
	u.post("/v1/runs?wait=5m", continuing(next.ID, "")).want(200, `"status":"done"`)
	sent := claude.LastRequest()
	for _, want := range []string{"spend on the allowance", "The allowance is 3,000 yen.", "rules.md", `"effort":"low"`} {
		if !strings.Contains(string(sent.Body), want) {
			t.Errorf("Claude was not sent %q: %s", want, sent.Body)
		}
	}
	if rejected := claude.Rejected(); len(rejected) > 0 {
		t.Errorf("the API refused %q", rejected)
	}
}

func TestAFailedRunIsTriedAgainWithoutRepeatingWork(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T) {
		var mended atomic.Bool
		claude := claudetest.NewServerFunc(func(r *claudetest.Request) claudetest.Reply {
			switch {
			case r.Turn() == 0:
				return claudetest.Call("look", `{}`)
			case !mended.Load():
				return claudetest.Fail(529).WithHeader("X-Should-Retry", "false")
			}
			return claudetest.Say("Done.")
		})
		u := newSite(t, answeredBy(t, claude)).user("acme")
		run := "/v1/runs/" + u.post("/v1/runs?wait=5m", task("look")).want(200, `"status":"failed"`, `"reason_code":"overloaded"`).run().ID
		u.get("/v1/runs").want(200, `"reason_code":"overloaded"`)
		events := u.listen(run+"/events", "").until("run")
		for _, e := range events[len(events)-3:] {
			if !strings.Contains(e.data, `"reason_code":"overloaded"`) {
				t.Errorf("the event %s has no code: %s", e.name, e.data)
			}
		}

		u.post(run+"/resume?wait=5m", "").want(200, `"status":"failed"`)
		mended.Store(true)
		res := u.post(run+"/resume?wait=5m", "{}").want(200, `"status":"done"`, `"turns":2`).run()
		if len(res.ToolCalls) != 1 || res.Cost > claude.Bill().Dollars+1e-9 {
			t.Errorf("the run made %d calls and cost $%g of the $%g billed", len(res.ToolCalls), res.Cost, claude.Bill().Dollars)
		}
		u.post(run+"/resume", "").want(409, `"code":"nothing_to_resume"`)
		u.post(run+"/messages?wait=5m", `{"task":"more"}`).want(200, `"earlier":[{"task":"look","status":"done"}]`)
	})
}

func TestResumingAtACap(t *testing.T) {
	t.Parallel()
	var finish atomic.Bool
	claude := claudetest.NewServerFunc(func(r *claudetest.Request) claudetest.Reply {
		if finish.Load() || strings.Contains(r.LastText(), "no more tools") {
			return claudetest.Say("Done.")
		}
		return claudetest.Call("look", `{}`).UseAllTokens()
	})
	s := newSite(t, answeredBy(t, claude))
	u, capped := s.user("acme"), s.user("globex")
	check(t, s.store.PutTenant(t.Context(), store.Tenant{Name: "globex", MonthlyCap: 0.3}))
	atOwn := "/v1/runs/" + u.post("/v1/runs?wait=5m", `{"agent":"shop","task":"look","max_cost_usd":0.3}`).want(200, `"reason_code":"max_cost"`).run().ID
	atMonth := "/v1/runs/" + capped.post("/v1/runs?wait=5m", task("look")).want(200, `"reason_code":"monthly_cap"`, `"month":"20`, `"monthly_cap_usd":0.3`).run().ID
	finish.Store(true)

	u.post(atOwn+"/resume", "").want(422, `"code":"cap_too_low"`)
	u.post(atOwn+"/resume", `{"max_cost_usd":0.3}`).want(422, `"code":"cap_too_low"`)
	u.post(atOwn+"/resume?wait=5m", `{"max_cost_usd":1}`).want(200, `"status":"done"`)

	check(t, s.store.PutTenant(t.Context(), store.Tenant{Name: "globex", MonthlyCap: 0.01}))
	capped.post(atMonth+"/resume", "").want(402, `"code":"monthly_cap"`, `"monthly_cap_usd":0.01`)
	check(t, s.store.PutTenant(t.Context(), store.Tenant{Name: "globex", MonthlyCap: 10}))
	capped.post(atMonth+"/resume?wait=5m", "").want(200, `"status":"done"`)
}

func TestACancelledMessageKeepsItsEndingAndLogsNoError(t *testing.T) {
	t.Parallel()
	u := newSite(t).user("acme")
	run := "/v1/runs/" + u.start("hold on")
	eventually(t, "Claude is asked", func() bool { return u.claude.LastRequest() != nil })
	u.post(run+"/resume", "").want(409, `"code":"busy"`)
	u.post(run+"/cancel", "").want(200)
	u.get(run+"?wait=5m").want(200, "the run was cancelled")
	u.release()
	after := u.post(run+"/messages?wait=5m", `{"task":"more"}`).want(200, `"earlier":[{"task":"hold on","status":"canceled"}]`)
	if after.run().Status != shirabe.StatusDone {
		t.Errorf("the follow-up ended as %s", after.run().Status)
	}
	seen := after.body + fmt.Sprint(u.listen(run+"/events", "").until("run")) + u.get(run+"/report?format=html").body + u.log.String()
	for _, unwanted := range []string{"context canceled", `"level":"ERROR"`, `"level":"WARN"`} {
		if strings.Contains(seen, unwanted) {
			t.Errorf("cancelling shows %s: %s", unwanted, seen)
		}
	}
}
