package review

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
)

// grepDuring returns what grep_files finds in a review of c.
func grepDuring(t *testing.T, c *Change, pattern string) string {
	t.Helper()
	srv := claudetest.NewServer(claudetest.Call("grep_files", `{"pattern":"`+pattern+`"}`), say())
	must(newReviewer(t, srv, c, shirabe.Config{}).Run(t.Context()))
	return srv.LastToolResult()
}

func TestADiffIsReviewedWithItsOwnVersion(t *testing.T) {
	gap := strings.Repeat("\n", 20)
	dir := newRepo(t, map[string]string{"lib.go": "mark lib-old\n" + gap + "end\n", "caller.go": "mark caller-old\n", "gone.go": "mark gone\n"})
	runGit(t, dir, "checkout", "-qb", "topic")
	runGit(t, dir, "rm", "-q", "gone.go")
	commit(t, dir, map[string]string{"caller.go": "mark caller-topic\n"})
	commit(t, dir, map[string]string{"lib.go": "mark lib-topic\n" + gap + "end\n"})
	diffOf := func(args ...string) string { return must(gitOutput(t.Context(), dir, args...)) + "\n" }
	check := func(t *testing.T, diff string, want ...string) {
		t.Helper()
		got := grepDuring(t, must(FromDiff(t.Context(), strings.NewReader(diff), Options{Dir: dir})), "mark")
		wantContains(t, got, want...)
		if strings.Count(got, "mark ") != len(want) {
			t.Errorf("got more than %v: %s", want, got)
		}
	}
	diffs := map[string]string{
		"show":   diffOf("show", "topic"),
		"range":  diffOf("diff", "topic~", "topic"),
		"branch": diffOf("diff", "main...topic"),
		"series": diffOf("format-patch", "--stdout", "main..topic"),
		"log":    diffOf("log", "-p", "main..topic"),
	}
	commit(t, dir, map[string]string{"lib.go": "mark lib-topic\n" + gap + "mark later\n"})
	for _, checkedOut := range []string{"topic", "main"} {
		runGit(t, dir, "checkout", "-q", checkedOut)
		for name, diff := range diffs {
			t.Run(name+" from "+checkedOut, func(t *testing.T) { check(t, diff, "lib-topic", "caller-topic") })
		}
	}

	t.Run("staged, and edited since", func(t *testing.T) {
		runGit(t, write(t, dir, map[string]string{"lib.go": "mark lib-staged\n" + gap + "end\n"}), "add", ".")
		runGit(t, dir, "mv", "gone.go", "moved.go")
		write(t, dir, map[string]string{"lib.go": "mark lib-unstaged\n"})
		check(t, diffOf("diff", "--staged"), "lib-staged", "caller-old", "gone")
	})
	t.Run("the working tree", func(t *testing.T) {
		write(t, dir, map[string]string{"new.go": "mark untracked\n"})
		check(t, diffOf("diff"), "lib-unstaged", "caller-old", "gone", "untracked")
	})
	t.Run("a version that is not here", func(t *testing.T) {
		c := must(FromDiff(t.Context(), strings.NewReader("--- a/lib.go\n+++ b/lib.go\n@@ -1 +1 @@\n-other\n+another\n"), Options{Dir: dir}))
		if len(c.Readable) > 0 || c.Commit != "" {
			t.Errorf("Claude may read %v at %q", c.Readable, c.Commit)
		}
		wantContains(t, c.Report(nil).Text(), "no version here matches")
	})
}

func TestACopyHasOnlyPlainFilesAndIsRemoved(t *testing.T) {
	outside := write(t, t.TempDir(), map[string]string{"private": "mark private\n"})
	dir := newRepo(t, map[string]string{"a.go": "old\n"})
	runGit(t, dir, "checkout", "-qb", "topic")
	if err := os.Symlink(filepath.Join(outside, "private"), filepath.Join(dir, "link.go")); err != nil {
		t.Fatal(err)
	}
	commit(t, dir, map[string]string{"a.go": "mark new\n", ".env": "mark secret\n", ".gitattributes": "*.go export-ignore\n"})
	runGit(t, dir, "checkout", "-q", "main")
	c := must(FromDiff(t.Context(), strings.NewReader(must(gitOutput(t.Context(), dir, "show", "topic"))), Options{Dir: dir}))

	r := newReviewer(t, claudetest.NewServer(say()), c, shirabe.Config{})
	must(r.Run(t.Context()))
	if got := must(fs.Glob(os.DirFS(r.snapshot.dir), "*")); strings.Join(got, " ") != ".gitattributes a.go" {
		t.Errorf("the copy has %v", got)
	}
	if err := r.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(r.snapshot.dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the copy is still there: %v", err)
	}
}

func TestCallersAreFoundWithoutReadingDocuments(t *testing.T) {
	dir := newRepo(t, map[string]string{
		"a.go": "old\n", "calls.go": strings.Repeat("total(1)\n", 60), "latin1.c": "total(2) /* caf\xe9 */\n", "manual.pdf": "%PDF-1.4 total(3)",
	})
	c := must(FromGit(t.Context(), "HEAD", nil, Options{Dir: write(t, dir, map[string]string{"a.go": "new\n"})}))
	got := grepDuring(t, c, "total")
	wantContains(t, got, "61 matching lines in 2 files")
	wantLacks(t, got, "manual.pdf", dir)
}

func TestCallersComeWithTheLinesNearThem(t *testing.T) {
	dir := newRepo(t, map[string]string{"a.go": "old\n", "b.go": "far\n" + strings.Repeat("long ", 200) + "\ncall()\ncall()\nafter\nfar\ngap\ncall()"})
	c := must(FromGit(t.Context(), "HEAD", nil, Options{Dir: write(t, dir, map[string]string{"a.go": "new\n"})}))
	srv := claudetest.NewServer(claudetest.Call("grep_files", `{"pattern":"call","context":1}`), say())
	must(newReviewer(t, srv, c, shirabe.Config{}).Run(t.Context()))
	got := srv.LastToolResult()
	wantContains(t, got, "L2: long", "L3: call()\nL4: call()\nL5: after\nL7: gap\nL8: call()", "3 matching lines")
	wantLacks(t, got, "far")
}
