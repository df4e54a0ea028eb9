package review

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
)

func TestLosingAFileIsReviewed(t *testing.T) {
	for name, tt := range map[string]struct {
		git  []string
		want string
	}{
		"deleted":           {[]string{"rm", "-q", "util.py"}, "- def helper(): pass"},
		"renamed":           {[]string{"mv", "util.py", "tools.py"}, `status="renamed" from="util.py"`},
		"moved out of view": {[]string{"mv", "util.py", "vendor/util.py"}, `path="util.py" status="deleted"`},
		"empty":             {[]string{"rm", "-q", "__init__.py"}, `path="__init__.py" status="deleted"`},
		"binary":            {[]string{"rm", "-q", "logo.png"}, `path="logo.png" status="deleted"`},
		"generated":         {[]string{"rm", "-q", "api_pb2.py"}, `path="api_pb2.py" status="deleted"`},
		"not UTF-8":         {[]string{"rm", "-q", "old.c"}, `path="old.c" status="deleted"`},
	} {
		t.Run(name, func(t *testing.T) {
			dir := newRepo(t, map[string]string{
				"app.py": "import util\n", "util.py": "def helper(): pass\n", "__init__.py": "", "logo.png": "\x00\x01",
				"api_pb2.py": "x\n", "old.c": "caf\xe9\n", "vendor/x.py": "y\n",
			})
			runGit(t, dir, tt.git...)
			diff := must(gitOutput(t.Context(), dir, "diff", "--staged"))
			for _, c := range []*Change{
				must(FromGit(t.Context(), "main", nil, Options{Dir: dir})),
				must(FromDiff(t.Context(), strings.NewReader(diff), Options{Dir: dir})),
			} {
				broken := Claim{Path: "app.py", Line: 1, Severity: High, Title: "The import fails", Code: "import util"}
				srv := twoPasses(claudetest.Call("grep_files", `{"pattern":"import"}`), say(broken))
				r := must(newReviewer(t, srv, c, shirabe.Config{}).Run(t.Context()))
				wantContains(t, srv.Requests()[0].Task(), tt.want)
				wantContains(t, r.Text(), "HIGH app.py:1: The import fails")
			}
		})
	}
}

func TestDeletingMuchCostsLittle(t *testing.T) {
	var diff strings.Builder
	for f := range 100 {
		fmt.Fprintf(&diff, "--- a/f%d.go\n+++ /dev/null\n@@ -1,2000 +0,0 @@\n%s", f, strings.Repeat("-func one() { more() }\n", 2000))
	}
	c := must(readDiff(strings.NewReader(diff.String()), t.TempDir(), Options{}))
	if shown := show(c.Files); len(c.Files) != 100 || len(shown) > 2*deletedBytes {
		t.Errorf("%d files take %d bytes", len(c.Files), len(shown))
	}
}

func TestAFileInAnotherEncodingStopsNoOther(t *testing.T) {
	dir := write(t, newRepo(t, map[string]string{"a.go": "a\n", "sjis.c": "a\n", "latin1.c": "a\n"}),
		map[string]string{"a.go": "b\n", "sjis.c": "\x93\xfa\x96\x7b\n", "latin1.c": "caf\xe9 noir\n"})
	o := Options{Dir: dir}
	diff := must(gitOutput(t.Context(), dir, "diff"))
	for _, c := range []*Change{
		must(FromGit(t.Context(), "main", nil, o)), must(FromPaths(t.Context(), []string{"."}, o)), must(FromDiff(t.Context(), strings.NewReader(diff), o)),
	} {
		if !slices.Equal(paths(c.Files), []string{"a.go"}) {
			t.Errorf("got %v", paths(c.Files))
		}
		wantContains(t, c.Report(nil).Text(), "sjis.c (not UTF-8", "latin1.c (not UTF-8", "2 files could not be read")
	}
	o.Encoding = "shift_jis"
	wantContains(t, show(must(FromGit(t.Context(), "main", nil, o)).Files), "日本")
	o.Encoding = "klingon"
	if _, err := FromGit(t.Context(), "main", nil, o); !errors.Is(err, shirabe.ErrInvalid) {
		t.Errorf("got %v", err)
	}
}
