package review

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/reviewtest"
)

const (
	query    = `rows, err := db.Query("SELECT * FROM users WHERE id = " + id)`
	userHunk = "@@ -10,4 +10,4 @@\n func user(id string) {\n-\tcheckAccess(id)\n+\t" + query + "\n \tdefer rows.Close()\n }\n"
	userDiff = "diff --git a/user.go b/user.go\n--- a/user.go\n+++ b/user.go\n" + userHunk
)

func injection() Claim {
	return Claim{Path: "user.go", Line: 11, Severity: Critical, Title: "SQL injection", Detail: "An id of `1 OR 1=1` reads every user.", Code: query, Fix: "Use a placeholder."}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func say(claims ...Claim) claudetest.Reply {
	return claudetest.Say(string(must(json.Marshal(answer{Findings: append([]Claim{}, claims...)}))))
}

func found(c Claim) Finding { return Finding{Claim: c, ID: c.id(), Location: Exact} }

// twoPasses answers the first pass with these replies in turn, and lets every finding stand.
func twoPasses(replies ...claudetest.Reply) *claudetest.Server {
	return claudetest.NewServerFunc(reviewtest.Upholding(func(req *claudetest.Request) claudetest.Reply {
		return replies[min(req.Turn(), len(replies)-1)]
	}))
}

func write(tb testing.TB, dir string, files map[string]string) string {
	tb.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			tb.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			tb.Fatal(err)
		}
	}
	return dir
}

func newReviewer(t *testing.T, srv *claudetest.Server, c *Change, cfg shirabe.Config) *Reviewer {
	t.Helper()
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	cfg.BaseURL, cfg.APIKey = srv.URL, "test"
	r := must(New(Config{Agent: cfg, Change: c}))
	t.Cleanup(func() {
		srv.Close()
		if len(srv.Rejected()) > 0 {
			t.Errorf("the API rejected: %v", srv.Rejected())
		}
		r.Close()
	})
	return r
}

// largeDiff adds files of so many lines, of which no two are alike.
func largeDiff(files, lines int) string {
	var b strings.Builder
	for f := range files {
		fmt.Fprintf(&b, "--- /dev/null\n+++ b/f%d.go\n@@ -0,0 +1,%d @@\n", f, lines)
		for l := range lines {
			fmt.Fprintf(&b, "+total += weigh(%d, %d) // one more line to be read\n", f, l+1)
		}
	}
	return b.String()
}

func paths(files []File) (names []string) {
	for _, f := range files {
		names = append(names, f.Path)
	}
	return names
}

func wantLacks(t *testing.T, got string, unwanted ...string) {
	t.Helper()
	for _, u := range unwanted {
		if strings.Contains(got, u) {
			t.Errorf("%q is in:\n%.2000s", u, got)
		}
	}
}

func wantContains(t *testing.T, got string, want ...string) {
	t.Helper()
	for _, w := range want {
		if !strings.Contains(got, w) {
			t.Errorf("%q is not in:\n%.2000s", w, got)
		}
	}
}
