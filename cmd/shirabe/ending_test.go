//go:build unix

package main

import (
	"os"
	"strings"
	"syscall"
	"testing"

	ct "github.com/shirabe-agent/shirabe/claudetest"
)

// cramped runs the command with room for files of only so many blocks of 512
// bytes, which to a writer is a full disk. The command must fail.
func (u *user) cramped(blocks string, args ...string) output {
	u.t.Helper()
	script := []string{"-c", "ulimit -f " + blocks + `; exec "$@"`, "sh", binary}
	return u.launch(u.program("sh", append(script, args...)...)).exits(1)
}

func (u *user) wantFiles(names ...string) {
	u.t.Helper()
	entries, err := os.ReadDir(u.dir)
	if err != nil {
		u.t.Fatal(err)
	}
	var found []string
	for _, entry := range entries {
		found = append(found, entry.Name())
	}
	equal(u.t, "the files", strings.Join(found, " "), strings.Join(names, " "))
}

func TestAFullDiskKeepsTheEarlierOutput(t *testing.T) {
	t.Parallel()
	needs(t, "sh")
	const earlier = "The earlier output."
	long := strings.Repeat("long ", 40_000)

	t.Run("research", func(t *testing.T) {
		u := newUser(t, ct.Say(long))
		u.write("report.md", earlier)
		out := u.cramped("1", "research", "Why?", "--no-store", "--max-tokens=64000", "-o", "report.md")
		contains(t, out.stderr, "cannot write", "report.md")
		contains(t, out.stdout, "long long")
		equal(t, "the report", u.read("report.md"), earlier)
		u.wantFiles("report.md")
	})
	t.Run("show", func(t *testing.T) {
		u := newUser(t, ct.Say(long))
		u.run(0, "run", "Why?", "--max-tokens=64000")
		u.write("report.html", earlier)
		contains(t, u.cramped("100", "show", "last", "-o", "report.html").stderr, "cannot write report.html")
		equal(t, "the report", u.read("report.html"), earlier)
		u.wantFiles("report.html")
	})
	t.Run("classify", func(t *testing.T) {
		u := newUser(t, ct.Say(`{"label":"billing","confidence":0.9}`))
		u.write("in.csv", "text\n"+long[:2000]+"\n")
		u.write("out.csv", earlier)
		out := u.cramped("1", "classify", "in.csv", "--labels=billing", "--no-store", "-o", "out.csv")
		contains(t, out.stderr, "cannot write out.csv")
		contains(t, out.stdout, ",billing,0.9")
		equal(t, "the table", u.read("out.csv"), earlier)
		u.wantFiles("in.csv", "out.csv")
	})
}

func TestResumeIsAdvisedOnlyWhereItHelps(t *testing.T) {
	t.Parallel()
	calculate := ct.Call("calculate", `{"expression":"1"}`)
	cut := ct.Say("Half").StopWith("max_tokens")
	for name, tt := range map[string]struct {
		flags   string
		replies []ct.Reply
		code    int
		helps   bool
	}{
		"a wrong key":           {"", []ct.Reply{ct.Fail(401)}, 1, true},
		"no credit":             {"", []ct.Reply{ct.Fail(400).WithMessage("Your credit balance is too low to access the Anthropic API.")}, 1, true},
		"empty answers":         {"", []ct.Reply{ct.Turn(), ct.Turn()}, 1, true},
		"one turn":              {"--max-turns=1", []ct.Reply{ct.Say("Half."), calculate}, 3, true},
		"nearly every token":    {"--max-tokens=100000", []ct.Reply{cut}, 3, true},
		"every token":           {"--max-tokens=128000 --max-cost=50", []ct.Reply{cut}, 3, false},
		"a rejected request":    {"", []ct.Reply{ct.Fail(400).WithMessage("Output blocked by content filtering policy")}, 1, false},
		"a request too large":   {"", []ct.Reply{ct.Fail(413)}, 3, false},
		"a refusal":             {"", []ct.Reply{ct.Refuse("cyber")}, 4, false},
		"output of a bad shape": {"--schema=schema.json", []ct.Reply{ct.Say(`{"n":0}`), ct.Say(`{"n":0}`)}, 1, false},
		"a run that is unkept":  {"--no-store", []ct.Reply{ct.Fail(401)}, 1, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t, append(tt.replies, ct.Say("Finished."))...)
			u.write("schema.json", `{"type":"object","properties":{"n":{"type":"integer","minimum":1}},"required":["n"]}`)
			out := u.run(tt.code, append([]string{"run", "Go"}, strings.Fields(tt.flags)...)...)
			if tt.helps {
				contains(t, u.run(0, out.advice("resume")...).stdout, "Finished.")
			} else {
				lacks(t, out.stderr, "resume")
			}
		})
	}
}

func TestAnAnswerIsPrintedThoughItsRepairFails(t *testing.T) {
	t.Parallel()
	const answer = "The allowance is 9,999 yen."
	research := func(t *testing.T, repair ct.Reply) (*user, *process) {
		t.Parallel()
		u := newUser(t, ct.Call("search_files", `{"query":"allowance"}`), ct.Turn(ct.Cite(answer, "3,000 yen")), repair)
		u.write("docs/rules.txt", "The allowance is 3,000 yen.")
		return u, u.start("research", "How much?", "--docs=docs", "-o", "report.md")
	}
	t.Run("an error", func(t *testing.T) {
		u, p := research(t, ct.Fail(400))
		contains(t, p.exits(1).stdout, "9,999", "rules.txt")
		contains(t, u.read("report.md"), "9,999")
	})
	t.Run("a refusal", func(t *testing.T) {
		_, p := research(t, ct.Refuse("cyber"))
		contains(t, p.exits(4).stdout, "9,999")
	})
	t.Run("an interruption", func(t *testing.T) {
		u, p := research(t, ct.Turn(ct.Thinking("Let me look again.")).Stall())
		p.reaches(u.api, 3)
		if err := p.cmd.Process.Signal(syscall.SIGINT); err != nil {
			t.Fatal(err)
		}
		contains(t, p.exits(130).stdout, "9,999")
	})
}

func TestARemarkOnTheWayIsNoAnswer(t *testing.T) {
	t.Parallel()
	u := newUser(t, ct.Turn(ct.Text("Let me work it out."), ct.ToolUse("calculate", `{"expression":"1"}`)), ct.Fail(401))
	equal(t, "stdout", u.run(1, "run", "Go").stdout, "")
}
