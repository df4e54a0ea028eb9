package ui_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	ct "github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/store"
)

// spendthrift looks orders up until the money runs out, unless it is asked to be brief.
func spendthrift() *ct.Server {
	return ct.NewServerFunc(func(r *ct.Request) ct.Reply {
		switch {
		case strings.Contains(r.LastText(), "Briefly"):
			return ct.Say("It was paid.")
		case r.ToolChoice == "none":
			return ct.Say("There was no money left to finish.").UseAllTokens()
		}
		return ct.Call("look_up", fmt.Sprintf(`{"id":"%d"}`, r.Turn())).UseAllTokens()
	})
}

// useUp sends a run a message again and again, until its cap cannot pay for another.
func (s *site) useUp(runID, task string) {
	s.t.Helper()
	for range 20 {
		status, _ := s.try(http.MethodPost, "runs/"+runID+"/messages?wait=2m", "application/json", strings.NewReader(`{"task":"`+task+`"}`))
		if status == http.StatusPaymentRequired {
			return
		}
	}
	s.t.Fatal("the cap never refused a message")
}

// runID returns the id of the run that is shown.
func (p *tab) runID() string {
	p.t.Helper()
	return eval[string](p, `location.hash.split("/").pop()`)
}

// fill replaces what is in a field.
func (p *tab) fill(selector, text string) {
	p.t.Helper()
	p.click(selector)
	eval[bool](p, `!focused().select()`)
	p.press(kb.Backspace)
	p.write(text)
}

func (p *tab) followUp(text string) {
	p.t.Helper()
	p.click("#follow-up")
	p.write(text)
	p.press(kb.Enter)
}

func TestRaiseTheCapAndDelete(t *testing.T) {
	s := newSite(t, spendthrift())
	p := s.visit()
	p.click(".options summary")
	p.fill("#cap", "0.1")
	p.ask("support", "Check order 7.")
	p.see(".outcome", "The run stopped at its spending cap.")
	for _, wrong := range [][2]string{{"", "Enter a cap above $0.10."}, {"6", "The cap can be at most $5.00."}, {"0.05", "Enter a cap above $0.10."}} {
		p.fill(".onward input", wrong[0])
		p.press(kb.Enter)
		p.see(".onward .error", wrong[1])
	}
	if sent := p.sent("/resume"); len(sent) > 0 {
		t.Errorf("%d wrong caps were sent", len(sent))
	}
	p.fill(".onward input", "0.2")
	p.press(kb.Enter)
	p.see("#cost", "of $0.20")
	p.until(`shown(".onward input")[0]?.value === "0.4"`)

	s.useUp(p.runID(), "Go on.")
	p.do(chromedp.Reload())
	p.see(".raise", "")
	p.followUp("Briefly, was it paid?")
	p.see(".refusal", "a cap of $0.20 leaves too little")
	p.wantCount(".onward", 1)
	p.fill(".refusal input", "2")
	p.press(kb.Enter)
	p.see("article", "It was paid.")
	p.see("#cost", "of $2.00")
	p.see(".exchange:first-child .outcome", "The run stopped at its spending cap.")
	p.wantCount(".onward", 0)

	eval[bool](p, "!!(window.confirm = () => true)")
	p.click("#delete")
	p.see(".empty", "No runs yet")
}

func TestARunAtTheHighestCapGoesOnInANewOne(t *testing.T) {
	s := newSite(t, spendthrift())
	run := s.post("runs?wait=2m", `{"agent":"support","task":"Check every order."}`)
	s.useUp(run.ID, "Go on.")
	p := s.visit()
	p.open("#/runs/" + run.ID)
	p.see(".onward", "One run can spend at most $5.00.")
	p.wantCount(".onward input", 0)

	p.followUp("Briefly, was order 7 paid?")
	p.click(".refusal .afresh")
	p.until(`all("h1")[0]?.textContent === "Briefly, was order 7 paid?"`)
	p.see("article", "It was paid.")
	if sent := string(s.claude.LastRequest().Body); !strings.Contains(sent, "Check every order.") {
		t.Errorf("the new run was not told the earlier question: %s", sent)
	}
	p.click(".continues a")
	p.see("h1", "Check every order.")
	p.until(`all("#follow-up")[0].value === ""`)
}

func TestTheMonthlyCapIsAnnouncedBeforeItIsReached(t *testing.T) {
	s := newSite(t, ct.NewServer(ct.Say("Yes.").UseAllTokens()))
	spent := s.post("runs?wait=2m", `{"agent":"support","task":"Was it paid?"}`).Cost
	p := s.visit()
	for _, tt := range []struct {
		share  float64
		notice string
	}{{0.7, ""}, {0.905, "90% of the monthly cap"}, {1.1, "The monthly cap is spent."}} {
		must(t, s.store.PutTenant(t.Context(), store.Tenant{Name: tenant, MonthlyCap: spent / tt.share}))
		for _, view := range [][2]string{{"#/spend", ".figures"}, {"#/", ".agents"}} {
			p.open(view[0])
			p.see(view[1], "")
			notice := eval[string](p, `all(".month")[0]?.textContent ?? ""`)
			if !strings.HasPrefix(notice, tt.notice) || tt.notice == "" && notice != "" {
				t.Errorf("with %g of the cap spent, %s says %q, want %q", tt.share, view[0], notice, tt.notice)
			}
		}
	}
}
