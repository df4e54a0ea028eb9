package main

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe"
	ct "github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/store"
)

func TestApproveFromAnotherProcessAndFolder(t *testing.T) {
	t.Parallel()
	const input = `{"query":"coffee","query":"tea"}`
	u, queries := newUser(t, readThenSearch(input, ct.Call("read_file", `{"path":"later.txt"}`), ct.Say("Done."))...).searching()
	u.write("note.txt", "private")
	u.write("later.txt", "still the first folder")
	held := u.run(5, "run", "Go", "--tools=read_file,web_search", "--json")
	contains(t, held.stderr, "web_search needs approval", input)
	equal(t, "why it waits", held.result().Pending[0].Why, "approval")
	equal(t, "the searches before approval", queries.String(), "")

	away := u.elsewhere()
	contains(t, away.run(0, "show", "last").stdout, "shirabe "+strings.Join(held.advice("approve"), " "))
	contains(t, away.run(2, "approve", "last", "toolu_other").stderr, held.result().Pending[0].ID)
	approved := away.run(0, append(held.advice("approve"), "--by=duty officer")...)
	equal(t, "stdout", approved.stdout, "Done.\n")
	contains(t, approved.stderr, "Approved web_search\n  "+input)
	equal(t, "the searches", queries.String(), "tea\n")
	contains(t, u.api.LastToolResult(), "still the first folder")
	contains(t, away.run(0, "show", "last").stdout, "approved by duty officer")
	contains(t, away.run(2, held.advice("deny")...).stderr, "was already approved by duty officer")
}

func TestDenyTellsClaudeWhy(t *testing.T) {
	t.Parallel()
	u, queries := newUser(t, readThenSearch(`{"query":"tea"}`, ct.Say("Fine."))...).searching()
	u.write("note.txt", "private")
	held := u.run(5, "run", "Go", "--tools=read_file,web_search")
	equal(t, "stdout", held.stdout, "")
	res := u.elsewhere().run(0, append(held.advice("deny"), "--reason=社外秘です", "--json")...).result()
	contains(t, u.api.LastToolResult(), "社外秘です")
	equal(t, "the searches", queries.String(), "")
	for _, step := range res.Steps {
		if step.Decision != nil && step.Decision.By != "" {
			return
		}
	}
	t.Error("no step says who decided")
}

func TestAllowToolNeedsNoApproval(t *testing.T) {
	t.Parallel()
	u, queries := newUser(t, readThenSearch(`{"query":"tea"}`, ct.Say("Done."))...).searching()
	u.write("note.txt", "private")
	u.run(0, "run", "Go", "--tools=read_file,web_search", "--allow-tool=web_search", "--site=example.com")
	contains(t, queries.String(), "tea", "site:example.com")
}

func TestResumeRaisesALimitAndSteers(t *testing.T) {
	t.Parallel()
	u := newUser(t, ct.Call("calculate", `{"expression":"1"}`), ct.Say("Half."), ct.Say("All."), ct.Say("More."))
	stopped := u.run(3, "run", "Go", "--max-turns=2", "--system=Be exact.")
	equal(t, "the work so far", stopped.stdout, "Half.\n")
	away := u.elsewhere()
	away.run(3, "resume", "last")
	equal(t, "stdout", away.run(0, append(stopped.advice("resume"), "--model=claude-opus-4-8", "--effort=low")...).stdout, "All.\n")

	contains(t, away.run(2, "run", "--continue=last", "--tools=think", "And?").stderr, "keeps the --tools")
	contains(t, away.run(2, "research", "--continue=last", "And?").stderr, "not research")
	away.run(0, "run", "--continue=last", "--tools=calculate", "And?")
	req := u.api.LastRequest()
	equal(t, "the request", fmt.Sprintln(req.Model, req.Effort, promptOf(t, req), req.Turn()), "claude-opus-4-8 low Be exact. 3\n")
}

func TestResumeMendsAWrongModel(t *testing.T) {
	t.Parallel()
	u := newUser(t, ct.Say("Here."))
	u.run(1, "run", "Go", "--model=claude-nope")
	equal(t, "stdout", u.run(0, "resume", "last", "--model=claude-haiku-5-5").stdout, "Here.\n")
}

func TestCancelStopsALiveRun(t *testing.T) {
	t.Parallel()
	u := newUser(t, ct.Say("Never finished").Stall(), ct.Say("Finished."))
	live := u.start("run", "Go")
	live.reaches(u.api, 1)
	contains(t, u.run(1, "resume", "last").stderr, "shirabe cancel")
	u.elsewhere().run(0, "cancel", "last")
	equal(t, "stdout", u.run(0, live.exits(130).advice("resume")...).stdout, "Finished.\n")
	contains(t, u.run(2, "cancel", "last").stderr, "ended")
}

func TestKilledRunShowsAsInterrupted(t *testing.T) {
	t.Parallel()
	u := newUser(t, ct.Say("Never finished").Stall(), ct.Say("Finished."))
	live := u.start("run", "Go")
	live.reaches(u.api, 1)
	if err := live.cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	live.exits(-1)
	equal(t, "the status", u.run(0, "show", "last", "--json").result().Status, shirabe.StatusInterrupted)
	equal(t, "stdout", u.run(0, "resume", "last").stdout, "Finished.\n")
}

func TestShowTellsTheWholeStory(t *testing.T) {
	t.Parallel()
	u := newUser(t,
		ct.Turn(ct.Thinking("Weigh it first."),
			ct.ToolUse("think", `{"rule":"Refunds need a receipt","evidence":"There is one","decision":"Refund","confidence":"high"}`),
			ct.ToolUse("calculate", `{"expression":"1/0"}`)),
		ct.Say("Refund it.").MissCache("tools_changed"))
	u.run(0, "run", "Decide", "--tools=think,calculate", "--system="+strings.Repeat("A long prompt. ", 1500))
	contains(t, u.with("ANTHROPIC_API_KEY=").run(0, "show", "last").stdout, "done", "Decide", "turn 1", "Weigh it first.",
		"rule: Refunds need a receipt", `→ calculate {"expression":"1/0"}`, "← error", "cache miss: tools_changed", "thinking)", "Refund it.")
}

func TestListCostAndDelete(t *testing.T) {
	t.Parallel()
	u := newUser(t, ct.Say("A"), ct.Say("B"), ct.Say("C"))
	equal(t, "no runs", u.run(0, "runs", "--json").stdout, "[]\n")
	first := u.run(0, "run", "経費の精算", "--owner=a", "--json").result().ID
	u.run(0, "run", "Travel", "--owner=b")
	u.run(0, "run", "Tea", "--owner=b", "--model=claude-haiku-5-5")
	count := func(args ...string) int {
		return len(decode[[]shirabe.RunInfo](u.run(0, append([]string{"runs", "--json"}, args...)...)))
	}
	equal(t, "the counts", fmt.Sprint(count(), count("経費"), count("--owner=b"), count("--status=waiting"), count("--limit=1")), "3 1 2 0 1")
	contains(t, u.run(0, "runs").stdout, first, "経費の精算")
	contains(t, u.run(2, "show", "0000").stderr, first)
	u.run(2, "resume", first, "--owner=b")

	rows := decode[[]store.CostRow](u.run(0, "cost", "--group-by=agent", "--json"))
	if bill := u.api.Bill().Dollars; len(rows) != 1 || math.Abs(rows[0].Cost-bill) > 1e-9 {
		t.Errorf("cost is %+v, want one row of $%g", rows, bill)
	}
	contains(t, u.run(0, "cost").stdout, "claude-haiku-5-5", "total")

	contains(t, u.run(0, "delete", "--before=1d").stdout, "0 runs")
	u.run(2, "delete", "--owner=")
	u.run(2, "delete", "")
	contains(t, u.run(0, "delete", "--owner=b").stdout, "2 runs")
	contains(t, u.run(0, "delete", first[:6]).stdout, "1 run.")
	equal(t, "the runs left", count(), 0)
}

func TestNoSecretIsStored(t *testing.T) {
	t.Parallel()
	u := newUser(t, ct.Say("OK")).with("TAVILY_API_KEY=tvly-secret", "HTTPS_PROXY=http://me:proxy-secret@127.0.0.1:9")
	u.run(0, "run", "A plain task", "--tools=web_search,web_fetch")
	var stored string
	err := filepath.WalkDir(u.home, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.Type().IsRegular() {
			var data []byte
			data, err = os.ReadFile(path)
			stored += string(data)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]bool{"A plain task": true, testKey: false, "tvly-secret": false, "proxy-secret": false} {
		equal(t, "whether "+text+" is stored", strings.Contains(stored, text), want)
	}
}

func TestBrokenStoreStillGivesJSON(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	path := u.write("runs.db", strings.Repeat("not a database", 100))
	out := u.with("SHIRABE_DB="+path).run(1, "run", "Go", "--json")
	equal(t, "the status", out.result().Status, shirabe.StatusFailed)
	contains(t, out.stderr, path, "SHIRABE_DB")
}

func TestChatOverAPipe(t *testing.T) {
	t.Parallel()
	u := newUser(t, ct.Say("One."), ct.Say("Two."), ct.Say("Three."), ct.Refuse("cyber"))
	equal(t, "stdout", u.piping("a\r\n\nb").run(0, "chat").stdout, "One.\nTwo.\n")
	res := u.elsewhere().piping("c\n").run(0, "chat", "--continue", "--json").result()
	equal(t, "the turns", res.Turns, 3)
	u.piping("d\nnever sent\n").run(4, "chat", "--continue", res.ID)
	equal(t, "the last message", u.api.LastRequest().LastText(), "d")
}

func TestALimitWithNoAnswerPointsToTheWork(t *testing.T) {
	t.Parallel()
	u := newUser(t, ct.Call("calculate", `{"expression":"6*7"}`), ct.Turn(ct.Thinking("Hm.")))
	out := u.run(3, "run", "--max-turns=2", "What is 6 times 7?")
	equal(t, "stdout", out.stdout, "")
	contains(t, u.run(0, out.advice("show")...).stdout, "6*7", "42")
}
