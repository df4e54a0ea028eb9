package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/githubapi"
	"github.com/shirabe-agent/shirabe/internal/githubtest"
	"github.com/shirabe-agent/shirabe/internal/reviewtest"
)

func (u *user) git(args ...string) string {
	u.t.Helper()
	out, err := u.program("git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...).CombinedOutput()
	if err != nil {
		u.t.Fatalf("git %q: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// onBranch puts the user on a new branch of a repository whose main has cart.go.
func (u *user) onBranch() *user {
	needs(u.t, "git")
	u = u.with("PATH="+os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1")
	u.git("init", "-b", "main")
	u.write("cart.go", "func average(total, items int) int {\n}\n")
	u.git("add", ".")
	u.git("commit", "-m", "Start")
	u.git("checkout", "-b", "topic")
	return u
}

// push commits a file, and shows GitHub the branch.
func (u *user) push(gh *githubtest.Server, name, text string) {
	u.write(name, text)
	u.git("add", ".")
	u.git("commit", "-m", "Change "+name)
	gh.Head, gh.Base = u.git("rev-parse", "HEAD"), u.git("rev-parse", "main")
	gh.Files = nil
	for path := range strings.FieldsSeq(u.git("diff", "--name-only", "main")) {
		diff := u.git("diff", "main", "--", path)
		_, hunks, _ := strings.Cut(diff, "@@")
		gh.Files = append(gh.Files, githubapi.PullFile{Path: path, Patch: "@@" + hunks})
	}
}

// cartReviewer finds the division by zero whenever it is shown the unguarded line,
// even if it has been told that this is known.
func cartReviewer(r *claudetest.Request) claudetest.Reply {
	isGuarded := strings.Contains(r.Task(), "+ \tif items == 0")
	switch {
	case reviewtest.IsSecondPass(r) && isGuarded:
		return reviewtest.Judge(r, func(string) string { return "refuted" })
	case reviewtest.IsSecondPass(r):
		return reviewtest.Judge(r, nil)
	case isGuarded:
		return claudetest.Say(fmt.Sprintf(`{"findings":[],"fixed":[%q]}`, reviewtest.Findings(r, "earlier_findings")[0].ID))
	case strings.Contains(r.Task(), "+ \treturn total / items"):
		return claudetest.Say(cartFinding)
	}
	return claudetest.Say(`{"findings":[]}`)
}

func TestAPullRequestThroughThreePushes(t *testing.T) {
	t.Parallel()
	for name, source := range map[string]string{"checked out": "--base=main", "by number": "--pr=acme/shop#1"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u, gh := userOf(t, claudetest.NewServerFunc(cartReviewer)).onBranch().onGitHub()
			gh.AddPull("Average the cart")
			gh.WritesContents = true
			review := func(code int, more ...string) (stdout, summary string) {
				t.Helper()
				out := u.run(code, append([]string{"review", source, "--post=acme/shop#1", "--fail-on=high", "--no-store"}, more...)...)
				equal(t, "summaries", len(gh.Comments[1]), 1)
				equal(t, "comments on lines", len(gh.LineComments()), 1)
				return out.stdout, gh.Comments[1][0].Body
			}

			u.push(gh, "cart.go", "func average(total, items int) int {\n\treturn total / items\n}\n")
			_, summary := review(6)
			contains(t, summary, "**1 finding open.**", "Division by zero", gh.Head[:7], "#discussion_r1")
			contains(t, u.api.Requests()[0].Task(), "| Average the cart", "| Change cart.go")

			u.push(gh, "notes.md", "Averages.\n")
			stdout, summary := review(6) // An open finding still fails the gate.
			contains(t, stdout, "still open", "1 file unchanged")
			contains(t, summary, "**1 finding open.** 2 files reviewed.", gh.Head[:7])
			contains(t, u.api.LastRequest().Task(), `<file path="notes.md"`, "Division by zero", `"cart.go" reviewed earlier`)
			lacks(t, u.api.LastRequest().Task(), `<file path="cart.go"`)

			sent := len(u.api.Requests())
			review(6)
			equal(t, "requests when nothing is new", len(u.api.Requests()), sent)
			stdout, _ = review(6, "--full")
			contains(t, stdout, "1 finding in 2 files reviewed.")
			equal(t, "resolved threads", len(gh.Resolved), 0)

			u.push(gh, "cart.go", "func average(total, items int) int {\n\tif items == 0 {\n\t\treturn 0\n\t}\n\treturn total / items\n}\n")
			stdout, summary = review(0)
			contains(t, stdout, "1 earlier finding fixed.")
			contains(t, summary, "**No open findings**, 1 fixed.", "Division by zero", "fixed in `"+gh.Head[:7])
			equal(t, "resolved threads", len(gh.Resolved), 1)
			equal(t, "reviews", len(gh.Reviews), 1)
		})
	}
}

func TestAPullRequestIsReviewedAndResumedWithoutAClone(t *testing.T) {
	t.Parallel()
	u, gh := newUser(t, claudetest.Fail(400), claudetest.Call("grep_files", `{"pattern":"average"}`), claudetest.Say(`{"findings":[]}`)).onGitHub()
	gh.AddPull("Average")
	gh.Files = []githubapi.PullFile{{Path: "cart.go", Patch: cartHunk}}
	gh.Trees = map[string]map[string]string{gh.Head: {"till.go": "average(0, 0)\n"}}
	u.write("other.go", "average of another project\n")
	u.run(1, "review", "--pr", "https://github.com/acme/shop/pull/1")
	contains(t, u.run(0, "resume", "last").stdout, "No findings in 1 file.")
	contains(t, string(u.api.LastRequest().Body), "average(0, 0)")
	lacks(t, string(u.api.LastRequest().Body), "another project")
	equal(t, "writes", len(gh.Writes), 0)
}

func TestReviewOverMCP(t *testing.T) {
	t.Parallel()
	u := userOf(t, always(claudetest.Say(cartFinding))).onBranch()
	u.write("cart.go", "func average(total, items int) int {\n\treturn total / items\n}\n")
	call := func(arguments map[string]string, flags ...string) string {
		t.Helper()
		transport := &sdk.CommandTransport{Command: u.command(append([]string{"mcp"}, flags...)...)}
		session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
		if err != nil {
			t.Fatal(err)
		}
		defer session.Close()
		res, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "review", Arguments: arguments})
		if err != nil {
			t.Fatal(err)
		}
		return res.Content[0].(*sdk.TextContent).Text
	}
	contains(t, call(map[string]string{"diff": u.git("diff")}), "HIGH cart.go:2: Division by zero")
	equal(t, "tools without --repo", len(u.api.LastRequest().Tools), 0)
	contains(t, call(map[string]string{"base": "main"}), "--repo")
	contains(t, call(map[string]string{"base": "main", "dir": "src"}, "--repo=."), "additional properties")

	contains(t, call(map[string]string{"base": "main", "instructions": "Mind the pennies."}, "--repo=."), "1 finding in 1 file")
	contains(t, u.api.LastRequest().System, "Mind the pennies.")
	contains(t, strings.Join(u.api.LastRequest().Tools, " "), "grep_files")
	contains(t, u.run(0, "show", "last").stdout, "HIGH cart.go:2")
	contains(t, call(map[string]string{"diff": "\n"}), "Nothing to review.")
	contains(t, call(map[string]string{"diff": u.git("diff")}, "--max-cost=0.0001"), "too small")
}
