package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/japanese"

	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/githubapi"
)

func readerOfTheManual(t *testing.T) *user { return userOf(t, claudetest.NewServerFunc(manualReply)) }

// runProgram is run for something other than the binary. It must succeed.
func (u *user) runProgram(program string, args ...string) output {
	u.t.Helper()
	cmd := u.program(program, args...)
	cmd.WaitDelay = time.Second
	return u.launch(cmd).exits(0)
}

// furnish gives the user the files and services that the manual's commands name.
// Where the manual shows such a file, that is the one used.
func (u *user) furnish() *user {
	if err := os.CopyFS(u.dir, os.DirFS("testdata/manual")); err != nil {
		u.t.Fatal(err)
	}
	for name, shown := range map[string]struct{ page, language string }{
		"bookkeeper.md": {"docs/agent-files.md", "markdown"},
		"labels.yaml":   {"docs/classify.md", "yaml"},
		"cases.jsonl":   {"docs/eval.md", "json"},
	} {
		u.write(name, readManualPage(u.t, shown.page).blocks[shown.language][0])
	}
	shiftJIS, err := japanese.ShiftJIS.NewEncoder().String("件名,本文\n請求,二重に請求されました\n")
	if err != nil {
		u.t.Fatal(err)
	}
	u.write("問い合わせ.csv", shiftJIS)
	u.write("costs.csv", shiftJIS)
	u.write("report.pdf", halfScanned)
	u.write("handbook.pdf", halfScanned)
	u.shopping("list_orders")
	u.write("shop.json", u.read("servers.json"))

	u, gh := u.onGitHub()
	issue := gh.Add("Checkout on Safari", "The pay button does nothing.")
	issue.Number = 42
	gh.AddPull("Average the cart")
	gh.Issues[1].Number = 12
	gh.Files = []githubapi.PullFile{{Path: "cart.go", Patch: cartHunk}}
	gh.Trees = map[string]map[string]string{gh.Head: {}}
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "No news.") }))
	u.t.Cleanup(site.Close)
	top, err := filepath.Abs(checkout)
	if err != nil {
		u.t.Fatal(err)
	}
	return u.with("PATH="+os.Getenv("PATH"), "BINARY="+binary, "CHECKOUT="+top, "SITE="+site.URL)
}

// standIns replace what a reader would fill in, and the outside world.
var standIns = strings.NewReplacer(
	"ANTHROPIC_API_KEY=...", "ANTHROPIC_API_KEY="+testKey,
	"postgres://shirabe@db/shirabe", "shared.db",
	"https://example.com/", `--allow-host 127.0.0.1 "$SITE"/`,
	"http://127.0.0.1:8080", "$SERVER",
	"token revoke ID", `token revoke "$(shirabe token list | awk 'END {print $1}')"`,
)

// Each page's blocks are run in order, by one shell. testdata/manual/shell.sh
// says which programs are stood in for.
func TestTheManualsCommandsRun(t *testing.T) {
	if testing.Short() || runtime.GOOS == "windows" {
		t.Skip("it runs every command in the manual, in a Unix shell")
	}
	t.Parallel()
	needs(t, "bash", "git", "curl")
	cache := t.TempDir() // so that the PDF reader is compiled once
	for _, page := range readManual(t) {
		if len(page.blocks["sh"]) == 0 {
			continue
		}
		t.Run(page.path, func(t *testing.T) {
			u := readerOfTheManual(t).furnish().with("XDG_CACHE_HOME=" + cache)
			out := u.runProgram("bash", "-c", ". ./shell.sh\n"+standIns.Replace(strings.Join(page.blocks["sh"], "")))
			for _, example := range page.examples {
				if example.language == "sh" {
					printsEveryLine(t, out.stdout+out.stderr, example.output)
				}
			}
		})
	}
}

// printsEveryLine looks for each line that the manual shows. There, an ellipsis
// stands for what is left out or differs from run to run.
func printsEveryLine(t *testing.T, printed, shown string) {
	t.Helper()
	var missing []string
	for line := range strings.Lines(shown) {
		pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(line)), "…", ".*")
		if !regexp.MustCompile(`(?m)^\s*` + pattern + `\s*$`).MatchString(printed) {
			missing = append(missing, line)
		}
	}
	if len(missing) > 0 {
		t.Errorf("the manual shows %q, but the commands print:\n%s", missing, printed)
	}
}
