package files

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe"
	ct "github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/coverage"
)

func TestSearchNotes(t *testing.T) {
	f := open(t, Options{Unrooted: true}, write(t, t.TempDir(), map[string]string{
		"a.txt": strings.Repeat("Nothing here.\n", 540) + "The needle.", "copy1.txt": "apple", "copy2.txt": "apple", "経費規程.txt": "月末に締める。",
	}))
	for query, want := range map[string]struct {
		sources int
		note    string
	}{
		"zebra": {0, "Nothing was found. Files searched: 4."}, "apple": {1, ""}, "経費": {1, ""}, "needle": {1, "To read around a passage: a.txt offset 487."},
	} {
		if got := search(t, f, query, ""); len(got.Sources) != want.sources || got.Text != want.note {
			t.Errorf("%s: %d sources and %q, want %+v", query, len(got.Sources), got.Text, want)
		}
	}
}

func TestSearchWithinAPathReadsNothingElse(t *testing.T) {
	dir := write(t, t.TempDir(), map[string]string{"a/one.md": "apple one", "a/two.txt": "apple two", "b/three.md": "apple three", "bad.docx": "PK\x03\x04"})
	for path, want := range map[string][]string{"a/one.md": {"a/one.md"}, "a": {"a/one.md", "a/two.txt"}, "*.md": {"a/one.md", "b/three.md"}} {
		reads := 0
		f := open(t, Options{Unrooted: true, Progress: func(int, int) { reads++ }}, dir)
		hits, _, err := f.SearchIn(t.Context(), path, "apple", 10)
		must(t, err)
		var got []string
		for _, h := range hits {
			got = append(got, h.Source)
		}
		slices.Sort(got)
		if !slices.Equal(got, want) || reads != len(want) {
			t.Errorf("%s: found %q after %d reads, want %q", path, got, reads, want)
		}
	}
	f := open(t, Options{Unrooted: true}, dir)
	wantContains(t, search(t, f, "apple", "bad.docx").Text, "bad.docx cannot be searched: the document is damaged")
	for _, path := range []string{"c.md", "*.go", "../x"} {
		if _, _, err := f.SearchIn(t.Context(), path, "apple", 1); err == nil || !strings.Contains(err.Error(), "list_files") {
			t.Errorf("%s: %v, want an error with advice", path, err)
		}
	}
}

func TestSearchDoesNotWaitForTheWholeFolder(t *testing.T) {
	dir := write(t, t.TempDir(), map[string]string{"a.txt": "apple a", "b.txt": "apple b", "c.txt": "apple c"})
	began, release := make(chan struct{}), make(chan struct{})
	stall := sync.OnceFunc(func() {
		close(began)
		<-release
	})
	f := open(t, Options{Unrooted: true, Progress: func(_, total int) {
		if total > 1 {
			stall()
		}
	}}, dir)
	f.patience = time.Millisecond

	// A search of one file starts the indexing of the others, which then stalls.
	search(t, f, "apple", "a.txt")
	<-began
	if got := search(t, f, "apple", "c.txt"); len(got.Sources) != 1 {
		t.Errorf("within a file, during the scan: %+v", got)
	}
	partial := search(t, f, "apple", "")
	if len(partial.Sources) != 2 {
		t.Errorf("got %+v, want the two files that are indexed", partial.Sources)
	}
	wantContains(t, partial.Text, "still being indexed: 1 of 3 files")
	wantContains(t, string(partial.Record), `"pending":1`)
	close(release)
	wantFound(t, f, "apple", "a.txt", "b.txt", "c.txt")
}

func TestNoPassageIsSentTwice(t *testing.T) {
	files := map[string]string{}
	for i := range 12 {
		files[fmt.Sprintf("%02d.txt", i)] = fmt.Sprintf("apple pear number%d", i)
	}
	f := open(t, Options{Unrooted: true}, write(t, t.TempDir(), files))
	apple, pear := `{"query":"apple"}`, `{"query":"pear"}`
	agent, _ := converse(t, shirabe.Config{Tools: f.Tools()},
		ct.Call("read_file", `{"path":"00.txt"}`), ct.Turn(ct.ToolUse("search_files", apple), ct.ToolUse("search_files", pear)), ct.Say("One."),
		ct.Call("search_files", apple), ct.Say("Two."),
		ct.Call("search_files", apple), ct.Say("Three."))
	res, err := agent.Run(t.Context(), "Look.")
	must(t, err)
	res, err = res.Conversation().Run(t.Context(), "Again.")
	must(t, err)
	var all strings.Builder
	for _, call := range res.ToolCalls {
		all.WriteString(call.Result + "\n")
	}
	for name, text := range files {
		if n := strings.Count(all.String(), text+"\n"); n != 1 {
			t.Errorf("%s was sent %d times", name, n)
		}
	}
	wantContains(t, res.ToolCalls[3].Result, "already have are not repeated: 00.txt")

	other, err := agent.Run(t.Context(), "Another run has seen nothing.")
	must(t, err)
	wantContains(t, other.ToolCalls[0].Result, files["00.txt"], "More matched, next in 08.txt")
}

func TestWhatWasSummarisedAwayIsSentAgain(t *testing.T) {
	record := coverage.Record{Shown: []string{"a.txt"}}.JSON()
	m := recall(t.Context())
	m.learn(&shirabe.Result{
		ToolCalls: []shirabe.ToolCall{{Turn: 1, Result: "early", Record: record}, {Turn: 3, Result: "late", Record: record}},
		Steps:     []shirabe.Step{{Kind: shirabe.StepCompaction, Turn: 2}},
	})
	if !m.claim("a.txt", "early") || m.claim("a.txt", "late") || !m.claim("b.txt", "late") {
		t.Errorf("Claude is taken to have %q", m.results)
	}
}

func TestASearchSaysWhenATableIsCut(t *testing.T) {
	const header = "| Town | Beds |\n|---|---|\n"
	f := open(t, Options{Unrooted: true}, write(t, t.TempDir(), map[string]string{
		"long.md":  header + "| Otaru | 12 |\n" + strings.Repeat("| Elsewhere | 1 |\n", 200),
		"short.md": header + "| Otaru | 14 |\n| Elsewhere | 1 |\n",
	}))
	wantContains(t, search(t, f, "Otaru", "").Text, "A table has more rows than are shown, in long.md.")
}

func TestASearchMarksTheTextThatItLeavesOut(t *testing.T) {
	filler := strings.Repeat(strings.Repeat("Nothing of note. ", 50)+"\n\n", 3)
	f := open(t, Options{}, write(t, t.TempDir(), map[string]string{"a.md": "One deal.\n\n" + filler + "Another deal."}))
	passages := search(t, f, "deal", "").Sources[0].Passages
	if len(passages) != 2 || strings.HasPrefix(passages[0], "[…]") || !strings.HasPrefix(passages[1], "[…]\n") {
		t.Errorf("the passages are %q", passages)
	}
}
