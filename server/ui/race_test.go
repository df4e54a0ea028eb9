package ui_test

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/shirabe-agent/shirabe"
	ct "github.com/shirabe-agent/shirabe/claudetest"
)

const firstRefund, secondRefund = `{"order":1}`, `{"order":2}`

// onBothViews shows two refunds that wait, on the run's page and in the inbox. A
// follow-up has led to them.
func onBothViews(t *testing.T, test func(*testing.T, *site, *tab, *shirabe.Result)) {
	for _, view := range []struct {
		name, place string
		width       int64
	}{{"run", "#/runs/ID", 1360}, {"run on a phone", "#/runs/ID", 390}, {"inbox", "#/approvals", 1360}} {
		t.Run(view.name, func(t *testing.T) {
			s := newSite(t, ct.NewServer(ct.Say("# Hello\n\n- How\n- can\n- I\n\n## help?"),
				ct.Turn(ct.ToolUse("refund", firstRefund), ct.ToolUse("refund", secondRefund)), ct.Say("That is settled.")))
			run := s.post("runs?wait=2m", `{"agent":"support","task":"Good morning."}`)
			run = s.post("runs/"+run.ID+"/messages?wait=2m", `{"task":"Refund both crossings."}`)
			p := s.visit()
			p.do(chromedp.EmulateViewport(view.width, 1000))
			p.open(strings.Replace(view.place, "ID", run.ID, 1))
			p.until(`shown(".approve").length === 2`)
			test(t, s, p, run)
		})
	}
}

// watchCards scrolls to the cards, and returns a function that fails the test if
// one has since been moved or replaced in any frame.
func (p *tab) watchCards() (wantStill func()) {
	p.t.Helper()
	eval[bool](p, `new Promise((resolve) => {
		const cards = all(".decision");
		cards[0].scrollIntoView({block: "center"});
		const places = () => cards.map((card) => card.getBoundingClientRect()).flatMap((box) => [box.top, box.bottom, box.left]);
		// This observer is the last to be called before each paint.
		const probe = document.body.appendChild(document.createElement("div"));
		probe.style.position = "fixed";
		let first;
		window.moves = [];
		new ResizeObserver(() => {
			first ??= places();
			if (places().some((place, i) => Math.abs(place - first[i]) > 2)) moves.push(first + " to " + places());
			resolve(true);
			requestAnimationFrame(() => (probe.style.width = probe.style.width === "1px" ? "2px" : "1px"));
		}).observe(probe);
	})`)
	return func() {
		p.t.Helper()
		if moves := eval[[]string](p, `new Promise((resolve) => requestAnimationFrame(() => setTimeout(() => resolve(moves))))`); len(moves) > 0 {
			p.t.Errorf("the cards moved from %s", moves[0])
		}
	}
}

func (s *site) decide(run *shirabe.Result, call int, verdict string) {
	s.t.Helper()
	s.post("runs/"+run.ID+"/decisions?wait=2m", `{"call_id":"`+run.Pending[call].ID+`",`+verdict+`}`)
}

func TestADoubleClickApprovesOneCall(t *testing.T) {
	onBothViews(t, func(t *testing.T, s *site, p *tab, run *shirabe.Result) {
		p.see(".decision .message", "Refund both crossings.")
		wantStill := p.watchCards()
		x, y := p.middle(".approve")
		p.do(chromedp.MouseClickXY(x, y))
		p.see(".verdict", "Approved.")
		s.awaitStop(run.ID)
		p.do(chromedp.MouseClickXY(x, y, chromedp.ClickCount(2)), chromedp.MouseClickXY(x, y))

		// Nor does a double click count whose first half hit something else.
		eval[bool](p, `all(".approve")[1].dispatchEvent(new MouseEvent("click", {detail: 2}))`)
		s.decide(run, 1, `"approve":false`)
		p.see(".verdict", "Denied by duty officer")
		wantStill()
		if sent := p.sent("/decisions"); len(sent) != 1 {
			t.Errorf("the page sent %d decisions, want 1", len(sent))
		}
		s.wantRefunds(firstRefund)
	})
}

func TestAClickAfterSomeoneElseDecidedApprovesNothing(t *testing.T) {
	onBothViews(t, func(t *testing.T, s *site, p *tab, run *shirabe.Result) {
		wantStill := p.watchCards()
		eval[string](p, `all(".decision input")[1].value = "half a thought"`)
		x, y := p.middle(".approve")
		s.decide(run, 0, `"approve":false,"reason":"`+strings.Repeat("It left on time. ", 50)+`"`)
		p.see(".verdict", "Denied by duty officer")
		p.see(".verdict", "It left on time.")
		p.do(chromedp.MouseClickXY(x, y))
		wantStill()
		if got := eval[string](p, `all(".decision input")[1].value`); got != "half a thought" {
			t.Errorf("the reason that was being typed is now %q", got)
		}

		p.click(".decision:last-child .deny")
		p.see(".decision:last-child .verdict", "Denied.")
		s.awaitStop(run.ID)
		s.wantRefunds()
	})
}

func TestWhoeverLosesARaceIsToldWhoWon(t *testing.T) {
	onBothViews(t, func(_ *testing.T, s *site, p *tab, run *shirabe.Result) {
		wantStill := p.watchCards()
		arrived, letThrough := s.delay("/decisions")
		p.do(chromedp.MouseClickXY(p.middle(".approve")))
		<-arrived
		s.decide(run, 0, `"approve":false,"reason":"It left on time."`)
		letThrough()
		p.see(".verdict", "Your decision was not applied. Denied by duty officer")
		wantStill()
		p.screenshot()
		s.wantRefunds()
	})
}

func TestCardsStayWhenTheConnectionOrTheRunEnds(t *testing.T) {
	onBothViews(t, func(_ *testing.T, s *site, p *tab, run *shirabe.Result) {
		wantStill := p.watchCards()
		s.down.Store(true)
		s.http.CloseClientConnections()
		p.see(".view > :is(.notice, .error)", "")
		p.do(chromedp.MouseClickXY(p.middle(".approve")))
		p.see(".decision .error", "cannot be reached")
		p.screenshot()
		s.down.Store(false)
		p.until(`shown(".view > :is(.notice, .error)").length === 0`)

		s.post("runs/"+run.ID+"/cancel", "")
		p.see(".decision:last-child .verdict", "The run was cancelled.")
		wantStill()
	})
}

func TestCardsStayWhenAnEarlierAnswerLoads(t *testing.T) {
	for name, answer := range map[string]string{"taller": strings.Repeat("# A heading\n", 4), "shorter": "One" + strings.Repeat("\n", 9) + "two."} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, ct.NewServer(ct.Say(answer), ct.Call("refund", firstRefund)))
			run := s.post("runs?wait=2m", `{"agent":"support","task":"Good morning."}`)
			s.post("runs/"+run.ID+"/messages?wait=2m", `{"task":"Refund it."}`)
			p := s.visit()
			arrived, letThrough := s.delay("/report")
			p.open("#/runs/" + run.ID)
			p.see(".approve", "")
			<-arrived
			wantStill := p.watchCards()
			letThrough()
			p.see(".report", "")
			wantStill()
		})
	}
}

func TestTurningAPhoneLeavesNoBlankAboveTheCards(t *testing.T) {
	s := newSite(t, ct.NewServer(ct.Call("refund", firstRefund)))
	s.post("runs?wait=2m", `{"agent":"support","task":"Refund it."}`)
	p := s.visit()
	p.do(chromedp.EmulateViewport(390, 844))
	p.open("#/approvals")
	p.see(".approve", "")
	p.watchCards()
	p.do(chromedp.EmulateViewport(844, 390))
	p.until(`innerWidth === 844 && all(".view")[0].offsetTop === 0`)
}

func TestACardShowsARepeatedKey(t *testing.T) {
	const input = `{"amount":9000,"7":{},"to":["a\"]",{"to":1}],"\u0061mount":5}`
	s := newSite(t, ct.NewServer(ct.Call("refund", input), ct.Say("That is settled.")))
	run := s.post("runs?wait=2m", `{"agent":"support","task":"Refund it."}`)
	p := s.visit()
	for _, view := range []string{"#/approvals", "#/runs/" + run.ID} {
		p.open(view)
		p.until(`shown(".run").length === %s`, strings.Count(view, "runs"))
		p.see(".decision pre", `{
  "amount": 9000,
  "7": {},
  "to": [
    "a\"]",
    {
      "to": 1
    }
  ],
  "amount": 5
}`)
		p.see(".decision .notice", `The input repeats "amount". `)
	}
	p.screenshot()
	p.click(".approve")
	p.see("article", "That is settled.")
	s.wantRefunds(input)
}
