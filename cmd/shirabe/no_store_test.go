package main

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"testing"

	"github.com/shirabe-agent/shirabe/claudetest"
)

func TestNoStoreKeepsNoTextOfTheFiles(t *testing.T) {
	t.Parallel()
	u := newUser(t, claudetest.Call("search_files", `{"query":"allowance"}`), claudetest.Turn(claudetest.Cite("It is 3,000 yen.", "3,000 yen")))
	u.write("docs/rules.html", "<p>The allowance is 3,000 yen.")
	contains(t, u.run(0, "research", "The allowance?", "--docs=docs", "--no-store").stdout, "rules.html")
	var kept []string
	err := filepath.WalkDir(u.home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			kept = append(kept, path)
		}
		return err
	})
	equal(t, "what is kept", fmt.Sprint(kept, err), "[] <nil>")
}
