package ui_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/shirabe-agent/shirabe"
	ct "github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/store"
)

func (p *tab) back() {
	p.t.Helper()
	eval[bool](p, "!history.back()")
}

func TestLongListsLoseNothing(t *testing.T) {
	const count = 103
	s := newSite(t, ct.NewServerFunc(func(*ct.Request) ct.Reply { return ct.Call("refund", firstRefund) }))
	var runs []*shirabe.Result
	for i := range count {
		runs = append(runs, s.post("runs?wait=2m", fmt.Sprintf(`{"agent":"support","task":"Refund order %d."}`, i)))
	}
	p := s.visit()

	p.open("#/approvals")
	p.see(".inbox-total", "103 runs waiting")
	p.see(".decision:first-child .message", "order 0.")
	p.click(".more")
	p.until(`all(".decision").length === %s && focused().matches(".decision a")`, count)
	p.see(".decision:last-child .message", "order 102.")

	p.click(`[href="#/history"]`)
	p.click("#search")
	p.write("refund")
	p.press(kb.Tab + "N") // Needs approval
	p.until(`location.hash === "#/history?q=refund&status=waiting"`)
	p.until(`performance.getEntriesByType("resource").some((e) => e.name.includes("q=refund&status=waiting"))`)
	p.see("[role=status]", "50 runs so far")

	// Runs that leave the filter must not pull others past the start of the next page.
	for _, run := range runs[count-3:] {
		s.post("runs/"+run.ID+"/cancel", "")
	}
	p.click(".more")
	p.see("[role=status]", "100 runs so far")
	p.until(`focused().innerText.includes("order 52.")`)

	row := `.runs [href$="` + runs[20].ID + `"]`
	eval[bool](p, `!all(%s)[0].scrollIntoView({block: "center"})`, row)
	_, top := p.middle(row)
	p.click(row)
	p.see(".run h1", "order 20.")
	p.back()
	p.until(`focused().matches(%s) && all("#search")[0].value === "refund" && all(".filters select")[0].value === "waiting"`, row)
	if _, y := p.middle(row); y < top-2 || y > top+2 {
		t.Errorf("the run that was opened is at %g, want it back at %g", y, top)
	}
}

func TestALongQuestionIsFoundAndLeavesRoomOnAPhone(t *testing.T) {
	long := strings.Repeat("The night ferry was late again. ", 60) + "Who pays for the taxi?"
	s := newSite(t, ct.NewServer(ct.Say("We do."), ct.Say("We still do.")))
	run := s.post("runs?wait=2m", `{"agent":"support","task":"`+long+`"}`)
	s.post("runs/"+run.ID+"/messages?wait=2m", `{"task":"`+long+`"}`)
	p := s.visit()
	p.do(chromedp.EmulateViewport(390, 700))
	p.open("#/history?q=taxi")
	p.until(`shown(".runs a")[0]?.offsetHeight < innerHeight / 5`)
	p.click(".runs a")
	p.see("article", "We still do.")
	p.until(`shown(".unfold").length === 2 && all(".question").every((e) => e.offsetHeight < innerHeight / 5)`)
	p.click(".unfold")
	p.until(`all("h1")[0].offsetHeight > innerHeight`)
}

func TestBackKeepsTheDraftAndItsFiles(t *testing.T) {
	s := newSite(t, ct.NewServer(ct.Say("Hello."), ct.Call("search_files", searchHotel), citeHotel()))
	s.post("runs?wait=2m", `{"agent":"support","task":"Good morning."}`)
	p := s.visit()
	p.attach(file(t, "policy.md", hotelRule))
	p.write("What is the limit?")
	p.click(".options summary")
	p.fill("#cap", "2")
	wantDraft := func() {
		t.Helper()
		p.until(`shown("#question")[0]?.value === "What is the limit?" && shown("#cap")[0].value === "2"`)
		p.see("[data-state=ready]", "policy.md")
	}

	p.click(".recent a")
	p.click("#follow-up")
	p.write("Half a thought")
	p.back()
	wantDraft()
	p.click(".recent a")
	p.until(`shown("#follow-up")[0]?.value === "Half a thought"`)
	p.click(`.places [href="#/"]`)
	wantDraft()

	p.click(".composer .primary")
	p.see("article", "The limit is $150 a night.")
	p.back()
	wantDraft()
	p.click(`.places [href="#/"]`)
	p.until(`shown("#question")[0]?.value === "" && all(".files li").length === 0`)
	if uploads := p.sent("/uploads?"); len(uploads) != 1 {
		t.Errorf("the file was uploaded %d times", len(uploads))
	}
}

func TestStaffSeeAHandOverAndCloseIt(t *testing.T) {
	s := newSite(t, ct.NewServer(
		ct.Call("hand_over", `{"reason":"The customer was hurt.","summary":"She slipped on the ramp."}`), ct.Say("A colleague will be in touch.")))
	s.post("runs?wait=2m", `{"agent":"support","task":"I fell on board.","customer":"c-17"}`)
	p := s.visit()
	p.see(`[href="#/hand-overs"] .count`, "1")
	p.click(`.places [href="#/hand-overs"]`)
	p.see(".handed", "Customer c-17")
	p.see(".handed", "She slipped on the ramp.")

	p.click(".handed a")
	p.see(".bar .handed-over", "Handed over")
	p.see(".alerts .handed", "The customer was hurt.")
	p.back()
	p.see("h1", "Hand-overs")
	p.click(".handed button")
	p.see(".handed", "Handled by operations")
	p.until(`shown(".count").length === 0`)
	p.open("#/history")
	p.see(".runs .handed-over", "Handed over")

	reader := s.visit(store.RightRead)
	reader.open("#/hand-overs")
	reader.see(".empty", "No hand-over is open")
	reader.click(`.tabs [href$="closed"]`)
	reader.see(".handed", "Handled by operations")
	reader.wantCount(".handed button", 0)
}
