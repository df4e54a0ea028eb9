package ui_test

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/shirabe-agent/shirabe"
	ct "github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/store"
)

// refundInput has a number that JavaScript would round, and a character that
// would reverse the text after it.
const refundInput = `{"order":9007199254740993,"amount":12.50,"to":"a\u202eb"}`

func refundScript() *ct.Server {
	return ct.NewServer(ct.Call("refund", refundInput), ct.Say("That is settled."))
}

func TestApproveFromTheInbox(t *testing.T) {
	s := newSite(t, refundScript())
	p := s.visit()
	p.open("#/approvals")
	p.see(".empty", "Nothing is waiting")
	p.ask("support", "Refund the late crossing.")
	p.see(".count", "1")
	waiting, err := shirabe.ReadResult(t.Context(), s.store, p.runID())
	must(t, err)

	p.click(`[href="#/approvals"]`)
	p.see("h1", "Approvals")
	p.see(".decision pre", "{\n  \"order\": 9007199254740993,\n  \"amount\": 12.50,\n  \"to\": \"a\\u202eb\"\n}")
	s.wantRefunds()
	p.click(".approve")
	p.see(".verdict", "Approved.")
	p.click(".decision a")
	p.see("article", "That is settled.")
	p.see(".note", "by operations")
	s.wantRefunds(string(waiting.Pending[0].Input))

	body := p.sent("/decisions")[0].PostDataEntries[0].Bytes
	if !strings.Contains(string(body), `"input_hash":"`+waiting.Pending[0].InputHash+`"`) {
		t.Errorf("the decision was %s, without the input's hash", body)
	}
}

func TestDenyWithAReason(t *testing.T) {
	s := newSite(t, refundScript())
	p := s.visit()
	p.ask("support", "Refund the late crossing.")
	p.click(".decision input")
	p.write("It left on time.")
	p.click(".deny")
	p.see("article", "That is settled.")
	p.see(".call .state", "denied")
	p.see(".verdict", "Denied.")
	s.wantRefunds()
	if got := s.claude.LastToolResult(); !strings.Contains(got, "It left on time.") {
		t.Errorf("Claude was told %q", got)
	}
}

func TestATokenThatMayNotApprove(t *testing.T) {
	p := newSite(t, refundScript()).visit(store.RightRead, store.RightRun)
	p.ask("support", "Refund the late crossing.")
	p.see(".decision", "This token may not approve")
	p.wantCount(".decision button", 0)
}

func TestKeyboardOnly(t *testing.T) {
	s := newSite(t, ct.NewServer(ct.Call("search_files", searchHotel), citeHotel(), ct.Call("refund", `{"order":7}`), ct.Say("That is settled.")))
	_, secret := s.token()
	p := newTab(t, s.url)
	p.open("")
	p.until(`focused().id === "token"`)
	p.write(secret)
	p.press(kb.Enter)

	p.attach(file(t, "policy.md", hotelRule)) // the system's dialog is outside the page
	p.press("Limit?" + kb.Enter)
	p.tabTo(".cite")
	p.press(kb.Enter)
	p.see(".viewer .cited", hotelRule)
	p.press(kb.Escape)
	p.until(`all(".viewer").length === 0 && focused().matches(".cite")`)

	p.tabTo(`[href="#/"]`)
	p.press(kb.Enter)
	p.until(`focused().id === "question"`)
	p.press("Refund.")
	p.tabTo("[name=agent]")
	p.press(kb.ArrowDown + kb.ArrowDown)
	p.tabTo("#question")
	p.press(kb.Enter)
	p.tabTo(".approve")
	p.press(kb.Enter)
	p.see("article", "That is settled.")
	s.wantRefunds(`{"order":7}`)

	p.tabTo("#sign-out")
	p.press(kb.Enter)
	p.see("h1", "Sign in")
}

func TestACallThatIsInterruptedTwiceCanBeDecidedEachTime(t *testing.T) {
	for _, view := range []string{"#/runs/ID", "#/approvals"} {
		s := newSite(t, ct.NewServer(ct.Call("refund", firstRefund), ct.Say("That is settled.")))
		begun := s.hangRefunds()
		run := s.post("runs?wait=2m", `{"agent":"support","task":"Refund it."}`)
		p := s.visit()
		p.hurry()
		p.open(strings.Replace(view, "ID", run.ID, 1))
		for cards := 1; cards <= 2; cards++ {
			p.until(`all(".decision").length === %s`, cards)
			p.click(".approve")
			<-begun
			s.stopWorker()
			s.startWorker()
		}
		p.until(`all(".decision").length === 3`)
		p.click(".deny")
		p.see(".verdict", "Denied.")
		s.awaitStop(run.ID)
		s.wantRefunds(firstRefund, firstRefund)
	}
}
