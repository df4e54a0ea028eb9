package files

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/shirabe-agent/shirabe/internal/pdf/pdftest"
	"github.com/shirabe-agent/shirabe/internal/shared"
)

func TestReadByLine(t *testing.T) {
	small := strings.Repeat("0123456789 abcd\n", 256)
	cache := t.TempDir()
	f := open(t, Options{CacheDir: cache}, write(t, t.TempDir(), map[string]string{
		"a.go": "one\n\n\tthree\nfour", "small.txt": small, "long.txt": strings.Repeat(small, 10), "か\u3099.txt": "x",
	}))
	for _, tt := range []struct {
		in         readInput
		text, note string
	}{
		{readInput{Path: "small.txt"}, small, ""},
		{readInput{Path: "a.go"}, "L1: one\nL2: \nL3: \tthree\nL4: four", ""},
		{readInput{Path: "が.txt"}, "x", ""},
		{readInput{Path: "a.go", Offset: 3, Limit: 1}, "L3: \tthree\n", "Lines 3-3 of 4. Continue with offset 4."},
		{readInput{Path: "a.go", Offset: 2, Limit: 1}, "", "This part has no text. Lines 2-2 of 4. Continue with offset 3."},
		{readInput{Path: "a.go", Offset: 4}, "L4: four", "Lines 4-4 of 4."},
		{readInput{Path: "long.txt"}, strings.Repeat(small, 10)[:excerptBytes], "Lines 1-2500 of 2560. Continue with offset 2501."},
	} {
		if text, note := read(t, f, tt.in); text != tt.text || note != tt.note {
			t.Errorf("%+v: got %.40q and %q, want %.40q and %q", tt.in, text, note, tt.text, tt.note)
		}
	}
	for in, want := range map[readInput]string{
		{Path: "a.go", Offset: 5}: "the last line is 4", {Path: "a.go#page=2"}: "no page 2", {Path: "."}: "use list_files", {Path: "a.go", Limit: -1}: "negative",
	} {
		if _, err := f.read(t.Context(), in); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v, want %q", in, err, want)
		}
	}
	if made, _ := os.ReadDir(cache); len(made) > 0 {
		t.Error("reading opened the index")
	}
}

func TestExcerptsCoverTheDocument(t *testing.T) {
	line := rapid.SampledFrom([]string{"\n", "short\n", "open", strings.Repeat("語", 9000) + "\n", strings.Repeat("語", 30_000)})
	page := rapid.Map(rapid.SliceOfN(line, 0, 4), func(lines []string) string { return strings.Join(lines, "") })
	rapid.Check(t, func(t *rapid.T) {
		pages, limit := rapid.SliceOfN(page, 1, 4).Draw(t, "pages"), rapid.IntRange(0, 3).Draw(t, "limit")
		got := make([]string, len(pages))
		for e := (excerpt{next: position{1, 1}, more: true}); e.more; {
			var err error
			e, err = cutExcerpt(pages, e.next, limit)
			size := 0
			for i, span := range e.spans {
				page := e.first.page - 1 + i
				got[page] += pages[page][span.Start:span.End]
				size += span.End - span.Start
			}
			if err != nil || size > excerptBytes {
				t.Fatalf("error %v, or too much text", err)
			}
		}
		if !slices.Equal(got, pages) {
			t.Fatal("the excerpts do not add up to the pages")
		}
	})
}

func TestLocationsAreUnambiguous(t *testing.T) {
	t.Chdir(write(t, t.TempDir(), map[string]string{
		"a/x.txt": "needle a/x.txt", "a/a/x.txt": "needle a/a/x.txt", "b/x.txt": "needle b/x.txt", "b/y.md": "needle b/y.md",
		"c/one.txt": "needle c/one.txt", "c/sibling.txt": "needle",
	}))
	f := open(t, Options{}, "a", "./b/", "c/one.txt", "a/a", "b")
	wantListed(t, f, "", "a/x.txt", "b/x.txt", "b/y.md", "c/one.txt", "a/a/x.txt")
	wantListed(t, f, "a", "a/a/x.txt", "a/x.txt")
	wantListed(t, f, "*.MD", "b/y.md")
	wantListed(t, f, "b/*.{txt,go}", "b/x.txt")
	hits, err := f.Search(t.Context(), "needle", 10)
	if err != nil || len(hits) != 5 {
		t.Fatalf("got %v, %v; want each file once", hits, err)
	}
	for _, h := range hits {
		if text, _ := read(t, f, readInput{Path: h.Source}); text != "needle "+h.Source {
			t.Errorf("%s leads to %q", h.Source, text)
		}
	}
	for _, name := range []string{"x.txt", "c/sibling.txt", "sibling.txt", "c/one.txt/../sibling.txt"} {
		if res, err := f.read(t.Context(), readInput{Path: name}); err == nil {
			t.Errorf("read %s = %v, want an error", name, res)
		}
	}
}

func TestListPages(t *testing.T) {
	files := map[string]string{}
	for i := range listPage + 1 {
		files[fmt.Sprintf("%03d", i)] = ""
	}
	f := open(t, Options{}, write(t, t.TempDir(), files))
	for offset, want := range map[int]string{0: "199\n[Files 1-200 of 201. Continue with offset 201, or give a narrower path.]", 201: "200"} {
		if got, err := f.list(t.Context(), listInput{Offset: offset}); err != nil || !strings.HasSuffix(got, want) {
			t.Errorf("offset %d: %q, %v; want it to end in %q", offset, got, err, want)
		}
	}
}

func TestDocuments(t *testing.T) {
	dir := shared.Path(t, "corpora", "documents")
	// It has no text for OCR to find either.
	scan := filepath.Join(write(t, t.TempDir(), map[string]string{"scanned.pdf": string(pdftest.Pages(pdftest.Scan))}), "scanned.pdf")
	f := open(t, Options{}, filepath.Join(dir, "slides.pptx"), scan, filepath.Join(dir, "password.pdf"))
	res, err := f.read(t.Context(), readInput{Path: "slides.pptx#page=2"})
	if err != nil || res.Sources[0].Page != 2 || !strings.HasPrefix(res.Text, "Pages 2-") {
		t.Fatalf("slides: %+v, %v", res, err)
	}
	if hits, err := f.Search(t.Context(), res.Sources[0].Passages[0], 1); err != nil || len(hits) != 1 || hits[0].Page != 2 {
		t.Errorf("search: %+v, %v; want page 2", hits, err)
	}
	res, err = f.read(t.Context(), readInput{Path: "scanned.pdf"})
	if err != nil || len(res.Attachments) != 1 || res.Attachments[0].Name != scan {
		t.Errorf("scan: %d attachments, %v", len(res.Attachments), err)
	}
	if s, err := f.Index(t.Context()); err != nil || s.Files != 1 || len(s.Skipped) != 2 || !strings.Contains(fmt.Sprint(s.Skipped), "encrypted") {
		t.Errorf("summary: %+v, %v", s, err)
	}
}

func BenchmarkReadSmallFile(b *testing.B) {
	f := open(b, Options{}, write(b, b.TempDir(), map[string]string{"a.txt": strings.Repeat("0123456789 abcd\n", 256)}))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := f.read(b.Context(), readInput{Path: "a.txt"}); err != nil {
			b.Fatal(err)
		}
	}
}
