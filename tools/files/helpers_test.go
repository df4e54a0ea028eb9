package files

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/pdf/pdftest"
)

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// write creates files under dir, and waits until their stamps have settled.
func write(tb testing.TB, dir string, files map[string]string) string {
	tb.Helper()
	var last string
	for name, text := range files {
		last = filepath.Join(dir, name)
		must(tb, os.MkdirAll(filepath.Dir(last), 0o700))
		must(tb, os.WriteFile(last, []byte(text), 0o600))
	}
	info, err := os.Stat(last)
	must(tb, err)
	for stampOf(info, "") == unsettled {
		time.Sleep(5 * time.Millisecond)
	}
	return dir
}

func open(tb testing.TB, o Options, roots ...string) *Folder {
	tb.Helper()
	o.CacheDir = cmp.Or(o.CacheDir, tb.TempDir())
	f, err := Open(roots, o)
	must(tb, err)
	tb.Cleanup(func() { must(tb, f.Close()) })
	return f
}

// read returns the text of the sources, and the note.
func read(t *testing.T, f *Folder, in readInput) (text, note string) {
	t.Helper()
	res, err := f.read(t.Context(), in)
	must(t, err)
	for _, s := range res.Sources {
		text += strings.Join(s.Passages, "")
	}
	return text, res.Text
}

// wantFound checks the base names of the files that a query finds.
func wantFound(t *testing.T, f *Folder, query string, want ...string) {
	t.Helper()
	hits, err := f.Search(t.Context(), query, 100)
	must(t, err)
	var got []string
	for _, h := range hits {
		got = append(got, filepath.Base(h.Source))
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Errorf("%q found %q, want %q", query, got, want)
	}
}

func wantListed(t *testing.T, f *Folder, path string, want ...string) {
	t.Helper()
	got, err := f.list(t.Context(), listInput{Path: path})
	if err != nil || got != strings.Join(want, "\n") {
		t.Errorf("list %q = %q, %v; want %q", path, got, err, want)
	}
}

func grep(t *testing.T, f *Folder, in grepInput) shirabe.ToolResult {
	t.Helper()
	result, err := f.grep(t.Context(), in)
	must(t, err)
	return result
}

func search(t *testing.T, f *Folder, query, path string) shirabe.ToolResult {
	t.Helper()
	result, err := f.searchTool(t.Context(), searchInput{query, path})
	must(t, err)
	return result
}

// converse returns an agent, and the API that it talks to.
func converse(t *testing.T, cfg shirabe.Config, replies ...claudetest.Reply) (*shirabe.Agent, *claudetest.Server) {
	t.Helper()
	srv := claudetest.NewServer(replies...)
	t.Cleanup(func() {
		srv.Close()
		if len(srv.Rejected()) > 0 {
			t.Errorf("the API rejected %q", srv.Rejected())
		}
	})
	cfg.BaseURL, cfg.APIKey = srv.URL, "test"
	agent, err := shirabe.New(cfg)
	must(t, err)
	return agent, srv
}

func wantContains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%.3000s", want, text)
		}
	}
}

// pdfOf returns a PDF with one line of text on each page.
func pdfOf(pages ...string) string {
	for i, text := range pages {
		pages[i] = pdftest.Lines(text)
	}
	return string(pdftest.Pages(pages...))
}
