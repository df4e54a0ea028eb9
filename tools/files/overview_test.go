package files

import (
	"fmt"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe"
	ct "github.com/shirabe-agent/shirabe/claudetest"
)

func TestOverview(t *testing.T) {
	f := open(t, Options{Unrooted: true}, write(t, t.TempDir(), map[string]string{
		"fares.md": "# Winter fares\n\nTwelve pounds.", "plan.pdf": pdfOf("One", "Two", "Three"), "old.txt": "\x8c\x6f\x94\xef", ".env": "A=1",
	}))
	got, err := f.Overview(t.Context())
	must(t, err)
	wantContains(t, got, "can read 3 files.\n", `fares.md ("Winter fares")`, `plan.pdf ("Annual report"; 3 pages)`, "old.txt (cannot be searched: not UTF-8")
	wantListed(t, f, "*.pdf", `plan.pdf ("Annual report"; 3 pages)`)
}

func TestOverviewOfALargeFolder(t *testing.T) {
	files := map[string]string{"README.md": "x"}
	for i := range 150 {
		files[fmt.Sprintf("%d/deep/%d.txt", 2024+i/100, i)] = "x"
	}
	f := open(t, Options{Unrooted: true}, write(t, t.TempDir(), files))
	got, err := f.Overview(t.Context())
	must(t, err)
	wantContains(t, got, "151 files", "Types: .txt (150), .md (1)", "Folders: 2024/ (100), 2025/ (50)", "At the top: README.md")
	if f.catalog.isOpen() {
		t.Error("it began to index a large folder that may never be searched")
	}
}

func TestALongDocumentHasAnOutline(t *testing.T) {
	var text strings.Builder
	for chapter := 1; chapter <= 20; chapter++ {
		fmt.Fprintf(&text, "# Chapter %d\n\n", chapter)
		for section := 1; section <= 10; section++ {
			fmt.Fprintf(&text, "## Section %d.%d\n\n%s\n\n", chapter, section, strings.Repeat("Words. ", 40))
		}
	}
	f := open(t, Options{Unrooted: true}, write(t, t.TempDir(), map[string]string{"book.md": text.String()}))
	whole, err := f.list(t.Context(), listInput{Path: "book.md"})
	must(t, err)
	wantContains(t, whole, "Outline, by offset:\nL1 Chapter 1\n L3 Section 1.1\n", "\n L837 Section 20.10")
	if found, _ := read(t, f, readInput{Path: "book.md", Offset: 837, Limit: 1}); found != "## Section 20.10\n" {
		t.Errorf("line 837 is %q", found)
	}

	_, note := read(t, f, readInput{Path: "book.md"})
	wantContains(t, note, "of 220 headings", "L1 Chapter 1\n", "Chapter 20\n")
	if len(note) > shortOutlineBytes+200 {
		t.Errorf("the note has %d bytes", len(note))
	}
}

func TestATableKeepsItsHeader(t *testing.T) {
	rows := []byte("route,fare\n")
	for i := range 500 {
		rows = fmt.Appendf(rows, "route%d,%d\n", i, i)
	}
	f := open(t, Options{}, write(t, t.TempDir(), map[string]string{"fares.csv": string(rows)}))
	if text, _ := read(t, f, readInput{Path: "fares.csv", Offset: 402, Limit: 1}); text != "route,fare\nroute400,400\n" {
		t.Errorf("read %q", text)
	}
	source := search(t, f, "route400", "").Sources[0]
	if !strings.HasPrefix(source.Passages[0], "route,fare\nroute") || source.Layout == nil || len(source.Layout.Tables) != 1 {
		t.Errorf("found %q, laid out as %+v", source.Passages, source.Layout)
	}
}

func TestTheFirstMessageListsTheFiles(t *testing.T) {
	f := open(t, Options{Unrooted: true}, write(t, t.TempDir(), map[string]string{"merger.md": "# Project Heron"}))
	agent, srv := converse(t, shirabe.Config{Tools: f.Tools()}, ct.Say("One."), ct.Say("Two."))
	res, err := agent.Run(t.Context(), "What is there?")
	must(t, err)
	first := srv.LastRequest()
	wantContains(t, string(first.Body), "merger.md", "Project Heron")
	if len(first.Messages) != 1 || first.Task() != "What is there?" || strings.Contains(first.System, "merger") || len(res.Sources) > 0 {
		t.Errorf("the list is not an aside to the task: %s", first.Body)
	}
	_, err = res.Conversation().Run(t.Context(), "And?")
	must(t, err)
	if n := strings.Count(string(srv.LastRequest().Body), "merger.md"); n != 1 {
		t.Errorf("the second request lists the files %d times", n)
	}
}

func TestNoNameIsSentWhileTheWebIsOpen(t *testing.T) {
	f := open(t, Options{Unrooted: true}, write(t, t.TempDir(), map[string]string{"merger.md": "# Project Heron"}))
	search := shirabe.WebSearch(shirabe.SearchOptions{})
	helper, _ := converse(t, shirabe.Config{Tools: []shirabe.Tool{search}})
	for _, web := range []shirabe.Tool{search, helper.AsTool("helper", "Search the web.")} {
		agent, srv := converse(t, shirabe.Config{Tools: append(f.Tools(), web)}, ct.Say("One."))
		_, err := agent.Run(t.Context(), "What is there?")
		must(t, err)
		if body := string(srv.LastRequest().Body); strings.Contains(body, "merger") {
			t.Errorf("%s: a name was sent in %s", web.Name(), body)
		}
	}
}
