package research_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/research"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/tools/files"
)

func TestTheFilesAreListedUnlessTheWebIsOpen(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "merger-with-heron.md"), []byte("Signed."), 0o600); err != nil {
		t.Fatal(err)
	}
	docs, err := files.Open([]string{dir}, files.Options{CacheDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer docs.Close()
	search := shirabe.WebSearch(shirabe.SearchOptions{})
	for _, c := range []research.Config{{}, {Deep: true}, {Search: &search}, {Search: &search, Deep: true}} {
		srv := claudetest.NewServer(claudetest.Say("Nothing."))
		defer srv.Close()
		c.Docs, c.Agent = docs, shirabe.Config{BaseURL: srv.URL, APIKey: "test"}
		agent, err := research.New(c)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := agent.Run(t.Context(), "What is there?"); err != nil {
			t.Fatal(err)
		}
		if listed := strings.Contains(string(srv.Requests()[0].Body), "merger-with-heron"); listed != (c.Search == nil) {
			t.Errorf("deep %v, web %v: whether the files are listed is %v", c.Deep, c.Search != nil, listed)
		}
	}
}
