package files

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/shared"
)

// For each saved web page, a scripted Claude searches for words from the middle
// of its reference text, reads the first result, and cites it.
func TestCitationsLeadToTheRightFile(t *testing.T) {
	pages, dir := shared.Path(t, "corpora", "pages"), t.TempDir()
	packed, err := filepath.Glob(filepath.Join(pages, "html", "*.html.gz"))
	must(t, err)
	queries := map[string]string{}
	for _, path := range packed {
		name := strings.TrimSuffix(filepath.Base(path), ".html.gz")
		must(t, os.WriteFile(filepath.Join(dir, name+".html"), gunzip(t, path), 0o600))
		truth, err := os.ReadFile(filepath.Join(pages, "truth", name+".txt"))
		must(t, err)
		runes := []rune(string(truth))
		queries[filepath.Join(dir, name+".html")] = string(runes[len(runes)/3:][:min(200, len(runes)/2)])
	}
	f := open(t, Options{Encoding: "euc-jp"}, dir)
	if s, err := f.Index(t.Context()); err != nil || s.Files != 60 {
		t.Fatalf("indexed %+v, %v; want 60 files", s, err)
	}

	call := func(tool string, input any) claudetest.Reply {
		data, _ := json.Marshal(input) // a struct of strings and numbers
		return claudetest.Call(tool, string(data))
	}
	srv := claudetest.NewServerFunc(func(r *claudetest.Request) claudetest.Reply {
		switch results := r.SearchResults(); {
		case len(results) == 0:
			return call("search_files", searchInput{Query: r.Task()})
		case len(r.Messages) == 3:
			return call("read_file", readInput{Path: results[0].Source})
		default:
			return claudetest.Turn(claudetest.Cite("So it says.", results[0].Passages[0]))
		}
	})
	defer srv.Close()
	agent, err := shirabe.New(shirabe.Config{Tools: f.Tools(), BaseURL: srv.URL, APIKey: "test"})
	must(t, err)
	for path, query := range queries {
		res, err := agent.Run(t.Context(), query)
		must(t, err)
		if len(res.Citations) != 1 || res.Citations[0].Location != filepath.ToSlash(path) || res.ToolCalls[1].IsError {
			t.Errorf("%s: cited %+v", path, res.Citations)
			continue
		}
		e, err := f.tree.resolve(path)
		must(t, err)
		if doc, err := f.document(t.Context(), e); err != nil || !strings.Contains(doc.Pages[0], lastLine(res.Citations[0].Quote)) {
			t.Errorf("%s lacks the quotation %q (%v)", path, res.Citations[0].Quote, err)
		}
	}
}

// lastLine is in a passage's page even if the header of its table came before it.
func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndex(text, "\n")+1:]
}

func gunzip(t *testing.T, path string) []byte {
	file, err := os.Open(path)
	must(t, err)
	defer file.Close()
	r, err := gzip.NewReader(file)
	must(t, err)
	data, err := io.ReadAll(r)
	must(t, err)
	return data
}
