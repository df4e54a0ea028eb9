package ui_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	ct "github.com/shirabe-agent/shirabe/claudetest"
)

const (
	hotelRule   = "Crew may spend $150 a night on a hotel."
	searchHotel = `{"query":"hotel"}`
)

func citeHotel() ct.Reply { return ct.Turn(ct.Cite("The limit is $150 a night.", hotelRule)) }

func TestAskWatchAndOpenACitation(t *testing.T) {
	thinking, writing := make(chan struct{}), make(chan struct{})
	watching := make(chan struct{})
	s := newSite(t, ct.NewServer(
		ct.Turn(ct.Hold(watching), ct.Thinking("The policy should say."), ct.Hold(thinking), ct.ToolUse("search_files", searchHotel)),
		ct.Turn(ct.Text("Here it is. "), ct.Hold(writing), ct.Cite("The limit is $150 a night.", hotelRule)),
		ct.Turn(ct.Cite("Yes, $150 in every port.", hotelRule)),
	))
	p := s.visit()
	p.ask("research", "What may crew spend on a hotel?", file(t, "policy.md", hotelRule))
	p.see(".activity", "") // it comes from the stream, which is then open
	p.see(".badge", "Running")
	p.see("#cost", "$0.00 of $5.00")

	close(watching)
	p.see(".musing", "The policy should say.")
	close(thinking)
	p.see(".call[data-status=done]", "Search the files")
	p.see(".answer", "Here it is.")
	p.until(`document.querySelector("meter").value > 0`)
	p.click(".call summary")
	p.see(".call pre", hotelRule)

	close(writing)
	p.see("article", "The limit is $150 a night.")
	p.see(".bar .badge", "Done")
	p.wantCount(".musing, .answer > .text, .viewer", 0)
	p.click(".cite")
	p.see(".viewer .cited", hotelRule)
	p.see(".viewer", "policy.md")

	p.press(kb.Escape)
	p.click("#follow-up")
	p.write("In every port?")
	p.press(kb.Enter)
	p.see(".question", "In every port?")
	p.see("article", "Yes, $150 in every port.")
	p.wantCount(".cite", 2)

	p.do(chromedp.Reload())
	p.until(`shown("article:has(.cite)").map((e) => e.innerText.slice(0, 4)).join() === "Here,Yes,"`)
	p.click(".cite")
	p.see(".viewer .cited", hotelRule)
}

func TestSubAgentsAreShownUnderTheirCalls(t *testing.T) {
	release := make(chan struct{})
	s := newSite(t, scripts(map[string][]ct.Reply{
		"What is the limit?": {ct.Call("research_files", `{"task":"Find it."}`), citeHotel()},
		"Find it.":           {ct.Call("search_files", searchHotel), ct.Turn(ct.Hold(release), ct.Cite("It is $150.", hotelRule))},
	}))
	p := s.visit()
	p.ask("deep-research", "What is the limit?", file(t, "policy.md", hotelRule))
	p.see(".call[data-status=running] .call[data-status=done]", "Search the files")
	close(release)
	p.see("article", "The limit is $150 a night.")
	p.see(".activity > summary", "1 sub-agent")
	p.until(`Math.abs(document.querySelector("meter").value - %s) < 1e-6`, s.claude.Bill().Dollars)
}

func TestReconnectingMissesAndRepeatsNothing(t *testing.T) {
	release := make(chan struct{})
	s := newSite(t, ct.NewServer(
		ct.Call("look_up", `{"id":"1"}`), ct.Turn(ct.Hold(release), ct.ToolUse("look_up", `{"id":"2"}`)), ct.Say("Both were paid.")))
	p := s.visit()
	p.ask("support", "Check two orders.")
	p.see(".call[data-status=done]", "look_up")
	s.http.CloseClientConnections()
	close(release)
	p.see("article", "Both were paid.")
	p.wantCount(".call[data-status=done]", 2)
	p.wantCount(".exchange", 1)
	p.wantCount(".run > .notice", 0)
	if streams := p.sent("/events"); len(streams) < 2 || streams[1].Headers["Last-Event-ID"] == nil {
		t.Errorf("the page did not connect again with Last-Event-ID; it connected %d times", len(streams))
	}
}

func TestMarkupStaysText(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was fetched", r.URL) }))
	defer elsewhere.Close()
	planted := fmt.Sprintf(`<img src=%s/a.png onerror=alert(1)><b id=planted>bold</b></style><script>alert(2)</script>`, elsewhere.URL)
	markdown := fmt.Sprintf(" ![pixel](%s/b.png) [press](javascript:alert(3))", elsewhere.URL)
	const name = "<b id=planted>.txt"
	p := newSite(t, ct.NewServer(
		ct.Turn(ct.Thinking(planted), ct.Text(planted), ct.ToolUse("search_files", `{"query":"hotel `+planted+`"}`)),
		ct.Turn(ct.Cite("The page says "+planted+markdown, "hotel")),
		ct.Turn(ct.Cite("The page says "+planted+markdown, "hotel")), // it is asked to repair the link
		ct.Call("refund", `{"note":"`+planted+`"}`),
	)).visit()
	inert := func() {
		t.Helper()
		if live := eval[string](p, `all("#planted, main img, article img, body script, a[href]:not([href^='#/'], [href^='http://'])").map((e) => e.outerHTML).join()`); live != "" {
			t.Errorf("planted markup became %s", live)
		}
	}

	p.attach(file(t, name, "A hotel "+planted))
	p.see(".files", name)
	inert()
	p.ask("research", planted)
	p.see("article", "<b id=planted>bold</b>")
	for _, line := range []string{".thought", ".said", ".call"} {
		p.click(line + " summary")
		p.see(line+" .body", planted)
	}
	p.click(".cite")
	p.see(".viewer .cited", "hotel")
	inert()
	p.press(kb.Escape)

	p.ask("support", planted)
	p.see(".decision pre", planted)
	inert()
	for _, place := range []string{"#/approvals", "#/history"} {
		p.open(place)
		p.see("main :is(a, .message)", planted)
		inert()
	}
}

func TestEnterWhileComposingDoesNotAsk(t *testing.T) {
	s := newSite(t, ct.NewServer(ct.Say("一泊一万円までです。")))
	p := s.visit()
	p.click("[value=support]")
	p.click("#question")
	p.write("宿泊費の")
	_, err := chromedp.Call(p.ctx, input.ImeSetComposition, input.ImeSetCompositionParams{Text: "じょうげん", SelectionStart: 5, SelectionEnd: 5})
	must(t, err)
	_, err = chromedp.Call(p.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "rawKeyDown", Key: "Enter", WindowsVirtualKeyCode: 13})
	must(t, err)
	p.write("上限は？")
	p.press(kb.Enter)
	p.see(".run h1[lang=ja]", "宿泊費の上限は？")
	p.see("article", "一泊一万円までです。")
}

func TestAFileThatIsRefusedHoldsTheQuestionBack(t *testing.T) {
	s := newSite(t, ct.NewServer(ct.Call("search_files", searchHotel), citeHotel()))
	p := s.visit()
	p.attach(file(t, "empty.txt", ""), file(t, "large.txt", string(make([]byte, 2<<20))), file(t, "出張規程.md", hotelRule))
	p.see(".files", "The file is empty.")
	p.see(".files", "Larger than the limit of 1 MB")
	p.click("#question")
	p.write("What is the limit?")
	p.press(kb.Enter)
	p.see(".error", "could not be attached")
	p.click("[data-state=refused] button")
	p.click("[data-state=refused] button")
	p.click(".composer .primary")
	p.click(".cite")
	p.see(".viewer h2", "出張規程.md")
}

// scripts plays each run the replies for the first line of its task.
func scripts(byTask map[string][]ct.Reply) *ct.Server {
	return ct.NewServerFunc(func(r *ct.Request) ct.Reply {
		task, _, _ := strings.Cut(r.Task(), "\n")
		if replies := byTask[task]; r.Turn() < len(replies) {
			return replies[r.Turn()]
		}
		return ct.Fail(http.StatusForbidden).WithMessage("no reply is scripted for " + r.LastText())
	})
}
