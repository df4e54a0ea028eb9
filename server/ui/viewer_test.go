package ui_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	ct "github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/pdf/pdftest"
	"github.com/shirabe-agent/shirabe/internal/secret/secrettest"
)

// faresPDF has a table at the foot of its second page, and lastPage on its third.
func faresPDF(lastPage string) string {
	var table strings.Builder
	for i, row := range [][]string{{"Route", "2024", "2025"}, {"North pier", "184,210", "211,640"}, {"South pier", "52,330", "57,120"}, {"Lighthouse", "9,870", "9,410"}} {
		for column, text := range row {
			table.WriteString(pdftest.Text(float64(50+220*column), float64(120-14*i), text))
		}
	}
	return string(pdftest.Pages(pdftest.Lines("Passengers by route"), table.String(), pdftest.Lines(lastPage)))
}

// askAboutFares leaves an answer whose first claim has the figure of another year.
func askAboutFares(t *testing.T, name, pdf string) (*site, *tab) {
	t.Helper()
	answer := ct.Turn(ct.Cite("North pier had 184,210 passengers in 2025.", "211,640"), ct.Cite(" South pier had 57,120 in 2025.", "57,120"))
	claude := ct.NewServer(ct.Call("search_files", `{"query":"North pier"}`), answer, answer)
	claude.Judge(ct.Verdicts(func(*ct.Request, string) (string, string) { return "supported", "" }))
	s := newSite(t, claude)
	p := s.visit()
	p.ask("research", "How many passengers?", file(t, name, pdf))
	p.see("article", "South pier")
	return s, p
}

// seeMark waits until the first mark in the original is on the screen.
func (p *tab) seeMark() {
	p.t.Helper()
	p.until(`shown(".stage:not([aria-busy]) .cited").slice(0, 1).some((mark) => {
		const box = mark.getBoundingClientRect(), stage = all(".stage")[0].getBoundingClientRect();
		return box.top >= stage.top && box.bottom <= innerHeight && box.left >= stage.left && box.right <= innerWidth;
	})`)
}

// download presses a button, and returns the name and the content of the file that it saves.
func (p *tab) download(selector string) (name, content string) {
	p.t.Helper()
	dir := p.t.TempDir()
	_, err := chromedp.Call(p.ctx, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: dir})
	must(p.t, err)
	p.click(selector)
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		saved, _ := os.ReadDir(dir)
		if len(saved) != 1 || strings.HasSuffix(saved[0].Name(), ".crdownload") || strings.HasPrefix(saved[0].Name(), ".") {
			continue
		}
		data, err := os.ReadFile(filepath.Join(dir, saved[0].Name()))
		must(p.t, err)
		return saved[0].Name(), string(data)
	}
	p.t.Fatalf("%s saved nothing", selector)
	return "", ""
}

func TestACitationOpensItsPage(t *testing.T) {
	const name = "運賃 2025.pdf"
	pdf := faresPDF("The end")
	s, p := askAboutFares(t, name, pdf)
	p.wantCount(".passage, .fault", 0)
	p.wantCount(".cite.supported", 1)
	p.see("article .warning", "211,640")

	p.click(".cite")
	p.seeMark()
	p.see(".claims", "Contradicted North pier had 184,210")
	p.see(".claims .reason", "211,640")
	p.until(`shown("article")[0].getBoundingClientRect().right <= all(".viewer")[0].getBoundingClientRect().left`)
	p.screenshot()

	p.click("#next-page")
	p.until(`shown(".printed img")[0]?.alt === "Page 3 of the original" && all(".cited").length === 0 && all("#next-page")[0].disabled`)
	p.click("#as-text")
	p.see(".document", "The end")
	p.click("#to-place")
	p.see(".document .cited", "211,640")
	if saved, content := p.download("#download"); saved != name || content != pdf {
		t.Errorf("%d bytes were saved as %q", len(content), saved)
	}

	p.click(".cite.supported")
	p.see(".claims", "Supported South pier")
	p.wantCount(".viewer", 1)
	p.press(kb.Escape)
	p.until(`all(".viewer").length === 0 && focused().matches(".cite.supported")`)

	p.click(".headline")
	p.see(".checks .fault", "211,640")
	p.see(".checks .claims", "Supported")
	if saved, content := p.download("[data-format=html]"); !strings.HasPrefix(saved, "How-many-passengers_") || !strings.HasSuffix(saved, "_1.html") || !strings.Contains(content, "<img") {
		t.Errorf("the report was saved as %q", saved)
	}

	s.down.Store(true)
	p.click(".fault .place")
	p.see(".stage .error", "")
	s.down.Store(false)
	p.click(".stage .error button")
	p.seeMark()
	p.open("#/history")
	p.until(`all(".viewer").length === 0`)
}

func TestOnAPhoneTheOriginalFillsTheScreenAndHidesSecrets(t *testing.T) {
	_, p := askAboutFares(t, "fares.pdf", faresPDF("Sign in with "+secrettest.Token()))
	p.do(chromedp.EmulateViewport(390, 800))
	p.click("article .warning")
	p.seeMark()
	p.until(`((box) => box.width === innerWidth && box.height === innerHeight)(all(".viewer:modal")[0].getBoundingClientRect())`)
	p.see(".stage .notice", "cannot be downloaded")
	p.wantCount(".zoomed", 1) // since the print is small
	p.wantCount("#download", 0)
	p.screenshot()

	p.click("#next-page")
	p.see(".document", "[masked]")
	p.wantCount(".printed", 0)
	p.click("#close-viewer")
	p.until(`all(".viewer").length === 0 && document.documentElement.scrollWidth <= innerWidth`)
}

func TestACitationOpensItsCell(t *testing.T) {
	var csv strings.Builder
	csv.WriteString("Pier,Note,Passengers\n")
	for i := range 2000 {
		fmt.Fprintf(&csv, "pier%d,<b id=planted>,%d\n", i, 500_000+i)
	}
	p := newSite(t, ct.NewServer(ct.Call("search_files", `{"query":"pier1501"}`), ct.Turn(ct.Cite("It had 501,501.", "501501")))).visit()
	p.ask("research", "How many?", file(t, "piers.csv", csv.String()))
	p.click(".cite")
	p.seeMark()
	p.until(`all(".cited-row")[0].innerText.trim() === "1503\tpier1501\t<b id=planted>\t501501"`)
	p.until(`all(".header-row td")[0].getBoundingClientRect().top >= all(".stage")[0].getBoundingClientRect().top`)
	p.screenshot()
	p.click("#next-window")
	p.see(".sheet", "pier1999")
	p.wantCount("#next-window, #planted", 0)
}

func TestACitationOfAQuerySaysWhyNothingIsMarked(t *testing.T) {
	claude := ct.NewServer(ct.Call("query_tables", `{"sql":"SELECT sum(crowns) FROM fares"}`), ct.Turn(ct.Cite("They come to 75.", "75")))
	p := newSite(t, claude).visit()
	p.ask("research", "How much?", file(t, "fares.csv", "route,crowns\nnorth,40\nsouth,35\n"))
	p.click(".cite")
	p.see(".stage .notice", "the result of a query")
	p.see(".sheet", "south")
}

// TestScreenshotsOfOriginals asks about the demo's documents. Its English picture of a
// page, on a desktop, is docs/images/web.png.
func TestScreenshotsOfOriginals(t *testing.T) {
	if *screenshots == "" {
		t.Skip("pass -screenshots FOLDER to write the pictures")
	}
	must(t, os.MkdirAll(*screenshots, 0o750))
	documents, err := filepath.Abs("../../internal/cli/askcmd/demo")
	must(t, err)
	for language, says := range map[string][]string{
		"en": {"How did the ferry do in 2025?", "It carried 211,600 passengers in 2025. ", "It missed 31 crossings in 2025. ", "The charger stopped 8 of them on one day."},
		"ja": {"2025年のフェリーの運航実績は？", "2025年の乗客は211,600人でした。", "2025年の欠航は31便です。", "充電器の故障で、一日に8便が欠航した日があります。"},
	} {
		claude := ct.NewServer(
			ct.Turn(ct.ToolUse("read_file", `{"path":"annual-report.pdf"}`), ct.ToolUse("read_file", `{"path":"missed.csv"}`)),
			ct.Turn(ct.Cite(says[1], "211,600"), ct.Cite(says[2], "Missed crossings"), ct.Cite(says[3], "8,charger")))
		p := newSite(t, claude).visitIn(language)
		p.ask("research", says[0], filepath.Join(documents, "annual-report.pdf"), filepath.Join(documents, "missed.csv"))
		for screen, size := range map[string][2]int64{"desktop": {1200, 720}, "phone": {390, 800}} {
			for view, citation := range map[string]string{"original-page": ".cite[data-card=p2]", "original-sheet": ".cite[data-card=p3]"} {
				p.do(chromedp.EmulateViewport(size[0], size[1]))
				p.click(citation)
				p.seeMark()
				eval[bool](p, "!scrollTo(0, 0)")
				p.photograph(view+"-"+language+"-"+screen, size[0], size[1])
				p.press(kb.Escape)
			}
		}
	}
}
