package ui_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	ct "github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/dbtest"
	"github.com/shirabe-agent/shirabe/server"
	"github.com/shirabe-agent/shirabe/store"
)

// row is the selector of a document in a collection's view.
func row(name string) string { return fmt.Sprintf(".documents [data-name=%q]", name) }

// confirmWith answers each question that the page asks from now on, and keeps it in asked.
func (p *tab) confirmWith(answer bool) {
	p.t.Helper()
	eval[bool](p, `!!(window.confirm = (question) => (window.asked = question, %s))`, answer)
}

// drop drops files on the page. They are given as their text by their names.
func (p *tab) drop(files map[string]string) {
	p.t.Helper()
	eval[bool](p, `((dataTransfer) => {
		for (const [name, text] of Object.entries(%s)) dataTransfer.items.add(new File([text], name));
		return all(".drop-zone")[0].dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
	})(new DataTransfer())`, files)
}

func TestACollectionIsMadeFilledAskedAndEmptied(t *testing.T) {
	const name, hotels = "Travel & 出張 #1?", "hotels 100%.md"
	s := newSite(t, ct.NewServer(ct.Call("search_files", searchHotel), citeHotel()))
	p := s.visit()
	p.click(`.places [href="#/collections"]`)
	p.see(".empty", "No collections yet")
	p.click("#collection-name")
	p.press(".." + kb.Enter)
	p.see(".error", "no dot at the start")
	p.press(kb.Backspace + kb.Backspace)
	p.write(name)
	p.press(kb.Enter)
	p.see(".collection h1", name)

	arrived, letThrough := s.delay("/documents")
	p.do(chromedp.SetUploadFiles(chromedp.CSS("#add-files"), []string{
		file(t, "empty.txt", ""), file(t, hotels, hotelRule), file(t, "rules.txt", inWindows1252),
		file(t, "broken.pdf", "<b id=planted>"), file(t, "large.txt", strings.Repeat("a", 2<<20)),
	}))
	<-arrived
	p.see(".uploads", "Adding 1 of 5")
	p.see("progress", "")
	// The files go on while another view is open.
	p.click(".back")
	p.click(".collections a")
	p.see(".uploads", "Adding 1 of 5")
	letThrough()
	p.see(".uploads", "Added 3 files. Could not add 2")
	p.see(".upload-failures", "empty.txt The file is empty.")
	p.see(".upload-failures", "1 MB")
	p.see(row(hotels), "Ready")
	p.see(row("broken.pdf"), "The file is damaged.")
	p.see(".lead", "2 not read")

	p.tabTo(".encoding")
	p.press("W") // Western European
	p.see(row("rules.txt"), "Ready")
	p.until(`focused().matches(%s) && all(".encoding")[0].value === "windows-1252"`, row("rules.txt")+" .encoding")
	p.tabTo("#status-filter")
	p.press("N") // Not read
	p.until(`all(".documents li").map((e) => e.dataset.name).join() === "broken.pdf"`)
	p.confirmWith(true)
	p.click(".documents .remove")
	p.see(".empty", "No document has this status")

	p.click("#ask-collection")
	p.see(".picker label:has(:checked)", "2 documents")
	p.ask("research", "What may crew spend?")
	p.click(".cite")
	p.see(".viewer .cited", hotelRule)
	p.press(kb.Escape)
	run := eval[string](p, "location.hash")

	p.click(`.places [href="#/collections"]`)
	p.click(".collections a")
	p.see(row(hotels), "")
	p.do(chromedp.SetUploadFiles(chromedp.CSS(row(hotels)+" input"), []string{file(t, "new.txt", "Nothing.")}))
	p.see(row(hotels), "Choose a .md file.")
	p.do(chromedp.SetUploadFiles(chromedp.CSS(row(hotels)+" input"), []string{file(t, "new.md", "Crew may spend $90.")}))
	p.see(".uploads", "Added 1 file.")

	p.open(run)
	p.see(".notice", hotels+" is gone")
	p.click(".cite")
	p.see(".stage", "The original is gone")
	p.see("blockquote", hotelRule)
	p.wantCount("#download", 0)
	p.press(kb.Escape)
	if _, saved := p.download("[data-format=markdown]"); !strings.Contains(saved, "is gone: it was removed or replaced") {
		t.Errorf("the saved report does not say that its original is gone:\n%s", saved)
	}

	p.open("#/collections")
	p.click(".collections a")
	p.confirmWith(true)
	p.click("#delete-collection")
	p.see(".empty", "No collections yet")
}

func TestDroppedFilesReplaceNothingUnasked(t *testing.T) {
	s := newSite(t, ct.NewServer())
	s.stock("Travel", "hotels.md", hotelRule)
	p := s.visit()
	p.open("#/collections/travel")
	p.see(row("hotels.md"), "")

	p.confirmWith(false)
	p.drop(map[string]string{"Hotels.md": "Other rules.", "meals.md": mealRule})
	p.see(".uploads", "Added 1 file.")
	p.until(`asked.includes("Hotels.md")`)
	p.see(row("meals.md"), "")
	if sent := len(p.sent("Travel/documents")); sent != 1 {
		t.Errorf("%d files were sent, want only the new one", sent)
	}

	s.loseResponse("/documents")
	p.drop(map[string]string{"taxis.md": "A taxi is paid after midnight."})
	p.click("#retry-uploads")
	p.see(".uploads", "Added 1 file.")
	p.see(".lead", "3 documents")
}

func TestWhatCannotBeChangedHasNoControls(t *testing.T) {
	const controls = ".drop-zone, .replace, .remove, .encoding, #delete-collection, #collection-name"
	s := emptySite(t, ct.NewServer())
	s.offered = []server.Collection{{Name: "Handbook", Dir: filepath.Dir(file(t, "rules.txt", inWindows1252)), Tenants: []string{tenant}}}
	s.driver = s.startProcess(dbtest.SQLite(t))
	s.listen(s.driver.handler)
	s.stock("Travel", "hotels.md", hotelRule)

	p := s.visit()
	p.open("#/collections")
	p.see(".collections li:first-child", "Operator's folder")
	p.click(".collections a")
	p.see(".notice", "only the operator can change")
	p.see(row("rules.txt"), "save it as UTF-8")
	p.wantCount(controls, 0)

	p = s.visit(store.RightRead)
	for _, view := range []string{"#/collections", "#/collections/Travel"} {
		p.open(view)
		p.see(".notice", "Your token cannot change collections")
		p.wantCount(controls+", #ask-collection", 0)
	}
	p.see(row("hotels.md"), "")
	p.open("#/collections/Galley")
	p.see(".empty", "There is no such collection.")
}
