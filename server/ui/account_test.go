package ui_test

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	ct "github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/store"
)

func TestSignInAndOut(t *testing.T) {
	s := newSite(t, ct.NewServer())
	token, secret := s.token()
	p := newTab(t, s.url)
	p.open("#token=wrong")
	p.see(".error", "unknown or revoked")

	p.open("#token=" + secret)
	p.see(".account", tenant)
	if address := eval[string](p, "location.href"); address != s.url {
		t.Errorf("the address is %s, want %s", address, s.url)
	}
	p.do(chromedp.Reload())
	p.see(".account", tenant)

	// A wrong link shows the form, so the earlier sign-in must be over.
	p.open("#token=wrong")
	p.see(".error", "unknown or revoked")
	p.do(chromedp.Reload())
	p.see("#token", "")

	p.open("#token=" + secret)
	p.click("#question")
	p.write("A private thought")
	p.click("#sign-out")
	p.click("#token")
	if kept := eval[int](p, "localStorage.length"); kept != 0 {
		t.Error("the token is kept after signing out")
	}

	p.write(s.url + "#token=" + secret)
	p.press(kb.Enter)
	p.see("#question", "")
	if draft := eval[string](p, `all("#question")[0].value`); draft != "" {
		t.Errorf("the next person is shown the draft %q", draft)
	}
	must(t, s.store.RevokeToken(t.Context(), token.ID))
	p.open("#/history")
	p.see(".sign-in .error", "no longer accepted")
	if kept := eval[int](p, "localStorage.length"); kept != 0 || len(p.sent(secret)) != 0 {
		t.Errorf("%d tokens are kept, and %d URLs held one", kept, len(p.sent(secret)))
	}
}

func TestHistoryAndSpend(t *testing.T) {
	s := newSite(t, ct.NewServerFunc(func(*ct.Request) ct.Reply { return ct.Say("Yes.").UseAllTokens() }))
	must(t, s.store.PutTenant(t.Context(), store.Tenant{Name: tenant, MonthlyCap: 40}))
	p := s.visit()
	p.open("#/history")
	p.see(".empty", "No runs yet")
	p.open("#/spend")
	p.see(".empty", "No run has spent anything")
	for _, question := range []string{"Was the ferry late?", "夜行便は欠航しましたか"} {
		p.ask("support", question)
		p.see("article", "Yes.")
	}

	p.open("#/history")
	p.see("[role=status]", "2 runs")
	p.click("#search")
	p.write("欠航")
	p.until(`shown(".task").map((e) => e.textContent).join() === "夜行便は欠航しましたか"`)
	p.write(" ferry")
	p.see(".empty", "No run matches")

	p.open("#/spend")
	p.until(`all(".cap text")[0]?.textContent === "Monthly cap $40.00"`)
	p.until(`Math.abs(parseFloat(all("rect.total").pop().getAttribute("height")) - %s) < 0.001`, 100*s.claude.Bill().Dollars/40)
	spent := eval[string](p, `all(".figures dd")[0].textContent`)
	if today := eval[string](p, `all(".chart tbody tr").pop().textContent`); !strings.HasSuffix(today, spent) {
		t.Errorf("the table ends with %q, want the total %s", today, spent)
	}
}

func TestUnconfirmedSpendAndASpentMonth(t *testing.T) {
	release := make(chan struct{})
	s := newSite(t, ct.NewServer(ct.Say("Never finished.").Stall(), ct.Turn(ct.Text("Looking."), ct.Hold(release), ct.ToolUse("look_up", `{"id":"7"}`)), ct.Say("It was paid.")))
	must(t, s.store.PutTenant(t.Context(), store.Tenant{Name: tenant, MonthlyCap: 40}))
	p := s.visit()
	p.ask("support", "Was it paid?")
	s.awaitRequests(1)
	p.click("#cancel")
	p.see(".outcome", "cancelled")
	month, err := s.store.Month(t.Context(), tenant)
	must(t, err)
	dollars := func(amount float64) string {
		return eval[string](p, `import("./format.js").then((format) => format.dollars(%s))`, amount)
	}
	both := dollars(month.Billed) + " + " + dollars(month.Unconfirmed) + " unconfirmed"
	p.see("#cost", both)
	p.open("#/history")
	p.see(".amount", both)
	p.open("#/spend")
	p.until(`all(".figures > :first-child dd, #billed, #unconfirmed").map((e) => e.textContent).join() === %s`, dollars(month.Spent)+","+dollars(month.Billed)+","+dollars(month.Unconfirmed))
	p.screenshot()

	p.ask("support", "And order 7?")
	s.awaitRequests(2)
	must(t, s.store.PutTenant(t.Context(), store.Tenant{Name: tenant, MonthlyCap: 0.01}))
	close(release)
	p.see(".outcome", "monthly cap for "+month.Title)
	p.wantCount(".onward input", 0)
	p.click("#follow-up")
	p.write("Thanks.")
	p.click(".composer .primary")
	p.see(".composer .error", month.Title)
	p.screenshot()
}

func TestEveryViewFitsAPhone(t *testing.T) {
	word := strings.Repeat("w", 200)
	p := newSite(t, ct.NewServer(ct.Call("refund", `{"note":"`+word+`"}`))).visit()
	p.do(chromedp.EmulateViewport(320, 640))
	p.ask("support", word)
	p.see(".decision", word)
	for _, view := range [][2]string{{eval[string](p, "location.hash"), ".decision"}, {"#/", ".agents"}, {"#/approvals", ".decision a"}, {"#/history", ".task"}, {"#/spend", ".chart"}} {
		eval[string](p, "location.hash = %s", view[0])
		p.see(view[1], "")
		if over := eval[int](p, "document.documentElement.scrollWidth - document.documentElement.clientWidth"); over > 0 {
			t.Errorf("%s is %d pixels too wide", view[0], over)
		}
	}
}
