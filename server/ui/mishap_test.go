package ui_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/shirabe-agent/shirabe"
	ct "github.com/shirabe-agent/shirabe/claudetest"
)

func overloaded() ct.Reply { return ct.Fail(529).WithHeader("X-Should-Retry", "false") }

func TestAFailureIsPutInWordsAndTriedAgain(t *testing.T) {
	s := newSite(t, ct.NewServer(ct.Call("look_up", `{"id":"7"}`), overloaded(), ct.Fail(http.StatusForbidden), ct.Say("It was paid.")))
	p := s.visit()
	p.ask("support", "Check order 7.")
	p.see(".outcome .error", "Claude is overloaded just now.")
	if eval[bool](p, `/529|_error/.test(all(".transcript")[0].innerText)`) {
		t.Errorf("a code is shown: %s", eval[string](p, `all(".transcript")[0].innerText`))
	}
	p.click("#resume")
	p.see(".outcome .error", "The operator needs to check it.")
	p.click(".outcome summary")
	p.see(".outcome code", "403 permission_error")
	p.click("#resume")
	p.see("article", "It was paid.")
	p.wantCount(".outcome", 0)
	p.wantCount(".call", 1)

	p.open("#/runs/nosuchrun")
	p.see(".empty", "There is no such run.")
}

func TestCancelKeepsTheFocusAndEarlierNoticesOutlastAReload(t *testing.T) {
	s := newSite(t, ct.NewServer(ct.Say("Still going.").Stall(), overloaded(), ct.Say("It was paid.")))
	p := s.visit()
	p.ask("support", "Check order 7.")
	s.awaitRequests(1)
	p.tabTo("#cancel")
	p.press(kb.Enter)
	p.see("#resume", "Carry on")
	p.until(`focused().matches(".outcome") && focused().innerText.includes("The run was cancelled.")`)
	p.until(`shown(".note").map((e) => e.innerText).join() === "A request was stopped"`)

	p.followUp("Again.")
	p.see("#resume", "Try again")
	p.followUp("Once more.")
	p.see("article", "It was paid.")
	p.do(chromedp.Reload())
	p.see("article", "It was paid.")
	p.see(".exchange:nth-child(1) .outcome", "The run was cancelled.")
	p.see(".exchange:nth-child(2) .outcome", "Claude is overloaded just now.")
	p.wantCount("#resume, #cancel", 0)
}

func TestAMessageWhoseResponseIsLostRunsOnce(t *testing.T) {
	s := newSite(t, ct.NewServerFunc(func(r *ct.Request) ct.Reply { return ct.Say(fmt.Sprintf("Answer %d.", r.Turn()+1)) }))
	p := s.visit()
	s.loseResponse("/runs")
	p.click("[value=support]")
	p.click("#question")
	p.press("Hello." + kb.Enter)
	p.see(".composer .error", "")
	p.click(".composer .primary")
	p.see("article", "Answer 1.")

	// The events show that it arrived.
	s.loseResponse("/messages")
	p.followUp("Go on.")
	p.see("article", "Answer 2.")
	p.until(`shown("#follow-up")[0]?.value === "" && shown(".error").length === 0`)

	// Without the events, only the key can tell the server that it is the same message.
	reconnecting, letThrough := s.delay("/events")
	s.http.CloseClientConnections()
	<-reconnecting
	s.loseResponse("/messages")
	p.followUp("Go on.")
	p.see(".composer .error", "")
	s.awaitStop(p.runID())
	p.click(".composer .primary")
	p.until(`all("#follow-up")[0].value === ""`)
	letThrough()
	p.see("article", "Answer 3.")
	p.see(".bar .badge", "Done")
	p.wantCount(".exchange", 3)
	if n := len(s.claude.Requests()); n != 3 {
		t.Errorf("Claude was asked %d times for three messages", n)
	}
}

func TestACallThatMayHaveTakenEffectSaysSo(t *testing.T) {
	s := newSite(t, ct.NewServer(ct.Call("refund", firstRefund), ct.Call("refund", secondRefund)))
	s.afterRefund(func(context.Context) error { return fmt.Errorf("the till hung up: %w", shirabe.ErrOutcomeUnknown) })
	p := s.visit()
	p.ask("support", "Refund both crossings.")
	p.click(".approve")
	p.see(".call .state", "may have taken effect")
	p.see(".alerts", "A call of refund did not report back")

	// The second is cut off by a cancellation.
	begun := s.hangRefunds()
	p.click(".decision:nth-child(2) .approve")
	<-begun
	p.click("#cancel")
	p.see(".outcome", "The run was cancelled.")
	p.until(`shown(".call .state").map((e) => e.innerText).join() === "may have taken effect,may have taken effect"`)
	p.wantCount(".alerts .notice", 2)
}

func TestCannotBeReachedGoesWhenTheServerIsBack(t *testing.T) {
	s := newSite(t, ct.NewServer())
	p := s.visit()
	p.hurry()
	outage := func(cause func(), where string) {
		t.Helper()
		s.down.Store(true)
		cause()
		p.see(where, "cannot be reached")
		s.down.Store(false)
		p.until(`!document.body.innerText.includes("cannot be reached")`)
	}

	p.see("#question", "")
	outage(func() {
		p.press("Hello." + kb.Enter)
		p.see(".composer .error", "cannot be reached")
		p.attach(file(t, "policy.md", hotelRule))
	}, ".files")
	p.see(".composer .error", "is now back")
	p.see("[data-state=ready]", "policy.md")

	outage(func() { p.click(`[href="#/history"]`) }, ".empty")
	p.click("#search")
	outage(func() { p.write("ferry") }, ".error")
	p.see(".empty", "No run matches")

	outage(func() { p.do(chromedp.Reload()) }, ".sign-in")
	p.see(".empty", "No run matches")
}
