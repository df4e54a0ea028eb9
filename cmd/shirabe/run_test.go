package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	ct "github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/models"
)

func TestRunPrintsOnlyTheAnswer(t *testing.T) {
	t.Parallel()
	u := newUser(t,
		ct.Turn(ct.Thinking("Multiply them."), ct.Text("Let me see."), ct.ToolUse("calculate", `{"expression":"6*7"}`)),
		ct.Turn(ct.Text("It is 41"), ct.Break(), ct.Text(".")).ErrorEvent("overloaded_error"),
		ct.Say("It is **42**."))
	out := u.run(0, "run", "--show-thinking", "What is", "6*7?")
	equal(t, "stdout", out.stdout, "It is **42**.\n")
	contains(t, out.stderr, "Multiply them.", "calculate 6*7", "Trying again")
	if !regexp.MustCompile(`\$0\.\d{4} \+ \$0\.\d{4} unconfirmed · \d+% cached · .* · run \w{16}\n$`).MatchString(out.stderr) {
		t.Errorf("the last line is not the bill:\n%s", out.stderr)
	}
	req := u.api.LastRequest()
	equal(t, "the request", fmt.Sprintf("%q %q %q", req.Task(), promptOf(t, req), req.Tools), `"What is 6*7?" "" ["calculate"]`)
}

func TestFlagsReachTheRequest(t *testing.T) {
	t.Parallel()
	u := newUser(t, ct.Call("calculate", `{"expression":"1"}`), ct.Say("はい"))
	out := u.run(0, "run", "Hi", "--quiet", "--no-store", "--model=claude-sonnet-4-6", "--effort=low", "--thinking=off", "--tool-choice=calculate",
		"--max-tokens=777", "--cache-ttl=1h", "--system=Be brief.", "--lang=ja", "--tools=notes,calculate,think")
	equal(t, "stderr", out.stderr, "")
	req := u.api.Requests()[0]
	equal(t, "the request", fmt.Sprint(req.Model, " ", req.Effort, " ", req.Thinking, " ", req.ToolChoice, " ", req.MaxTokens, req.Tools),
		"claude-sonnet-4-6 low disabled tool 777 [calculate think notes]")
	contains(t, string(req.Body), `"ttl":"1h"`, "Be brief.", "language: Japanese")
	if left, _ := os.ReadDir(u.home); len(left) > 0 {
		t.Errorf("--no-store left %v in the home folder", left)
	}
}

func TestPipedInput(t *testing.T) {
	t.Parallel()
	const shiftJIS = "\x8c\x6f\x94\xef"
	for _, tt := range []struct {
		name, piped, want string
		args              []string
	}{
		{"alone", "Say hi.", "Say hi.", nil},
		{"empty", "", "Review", []string{"Review"}},
		{"encoded", shiftJIS, "経費", []string{"--encoding=shift_jis"}},
	} {
		u := newUser(t, ct.Say("OK"))
		u.piping(tt.piped).run(0, append([]string{"run"}, tt.args...)...)
		equal(t, tt.name, u.api.LastRequest().Task(), tt.want)
	}
	u := newUser(t)
	contains(t, u.piping(shiftJIS).run(2, "run", "Read").stderr, "--encoding")
	contains(t, u.piping(strings.Repeat("word ", 2<<20)).run(2, "run", "Read").stderr, "over 8 MiB")
}

func TestPipedInputIsPrivate(t *testing.T) {
	t.Parallel()
	search, done := ct.Call("web_search", `{"query":"code 7731"}`), ct.Say("Done.")
	u, queries := newUser(t, search, search, done, search, done).searching()
	u = u.piping("The code is 7731.")
	held := u.run(5, "run", "--tools=web_search", "Look it up", "--json").result()
	equal(t, "the held call", held.Pending[0].Name, "web_search")
	contains(t, u.piping("The code is 7731.").run(2, "research", "Look it up").stderr, "--allow-tool web_search,web_fetch")
	equal(t, "the queries", queries.String(), "")

	u.piping("The code is 7731.").run(0, "research", "Look it up", "--allow-tool=web_search,web_fetch")
	u.piping("Look up code 7731.").run(0, "run", "--tools=web_search")
	equal(t, "the queries that were allowed, or the user's own", queries.String(), "code 7731\ncode 7731\n")
}

func TestPipedInputGetsNoFootnotes(t *testing.T) {
	t.Parallel()
	u := newUser(t, ct.Turn(ct.CiteDocument("Add a menu", "<nav>x</nav>")))
	page := "<!doctype html><nav>x</nav>" + strings.Repeat(" padding", 2000) + "\x00\n"
	equal(t, "stdout", u.piping(page).run(0, "run", "Write a commit message").stdout, "Add a menu\n")
}

func TestTypedOutputAndAttachment(t *testing.T) {
	t.Parallel()
	u := newUser(t, ct.Say(`{"total": 1200}`), ct.Say(`{"total": 1320}`))
	u.write("schema.json", "\ufeff"+`{"type":"object","properties":{"total":{"type":"integer"}},"required":["total"]}`)
	u.write("receipt.txt", "合計 1,200円")
	equal(t, "stdout", u.run(0, "run", "Read it", "--schema=schema.json", "--attach=receipt.txt").stdout, `{"total":1200}`+"\n")
	contains(t, string(u.api.LastRequest().Body), "合計 1,200円")
	equal(t, "the output", string(u.elsewhere().run(0, "run", "--continue=last", "--json", "With tax").result().Output), `{"total":1320}`)
}

func TestRunNumbersCitationsFromASubAgent(t *testing.T) {
	t.Parallel()
	u := newUser(t,
		ct.Call("agent", `{"task":"Read note.txt"}`), ct.Call("read_file", `{"path":"note.txt"}`),
		ct.Turn(ct.Cite("It is 7.", "shelf 7")), ct.Turn(ct.Cite("On shelf 7.", "shelf 7")))
	u.write("note.txt", "The tea is on shelf 7.")
	out := u.run(0, "run", "Where is the tea?", "--tools=agent,read_file")
	contains(t, out.stdout, "On shelf 7.[^1]", "note.txt")
	contains(t, out.stderr, "  ✓ read_file note.txt")
	equal(t, "the sub-agent's tools", fmt.Sprint(u.api.Requests()[1].Tools), "[read_file]")
	contains(t, u.run(0, "show", "last").stdout, "→ agent", "        Run ", "→ read_file")
}

func TestEndings(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct {
		status, stdout, says string
		code                 int
		reply                ct.Reply
	}{
		{"failed", "", "shirabe resume", 1, ct.Fail(403)},
		{"limit", "So far\n", "--max-tokens 4000", 3, ct.Say("So far").StopWith("max_tokens")},
		{"refused", "", "cyber", 4, ct.Refuse("cyber", ct.Text("First you"))},
	} {
		u := newUser(t, tt.reply, tt.reply)
		out := u.run(tt.code, "run", "Go", "--max-tokens=2000")
		equal(t, "stdout", out.stdout, tt.stdout)
		contains(t, out.stderr, tt.says)
		equal(t, "the status", string(u.run(tt.code, "run", "Go", "--max-tokens=2000", "--json").result().Status), tt.status)
	}
}

func TestFallback(t *testing.T) {
	t.Parallel()
	u := newUser(t, ct.Refuse("cyber"), ct.Say("Here."))
	equal(t, "the model", u.run(0, "run", "Go", "--json", "--fallback=claude-opus-4-8").result().Model, "claude-opus-4-8")
}

func TestBadInputGetsOneLine(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.api.RequireKey(testKey)
	u.write("bad.json", "{")
	gone := httptest.NewServer(nil)
	gone.Close()
	for _, tt := range []struct {
		args, env, want string
		code            int
	}{
		{"run Hi", "ANTHROPIC_API_KEY=", "set ANTHROPIC_API_KEY", 2},
		{"run Hi", "ANTHROPIC_API_KEY=sk-wrong-key", "check the API key", 1},
		{"run Hi --model=claude-nope", "", "--model MODEL`", 1},
		{"run Hi", "ANTHROPIC_BASE_URL=" + gone.URL, "cannot reach the API", 1},
		{"run Hi --max-cots=1", "", "no flag --max-cots; try --max-cost; see `shirabe run --help`", 2},
		{"reserch Hi", "", "; try research", 2},
		{"run Hi --tool-choice=think", "", "not in --tools", 2},
		{"research Hi --allow-tool=websearch", "", `no tool "websearch"`, 2},
		{"run", "", "the task is empty", 2},
		{"research --continue 海外は？", "", "takes a run and then the task", 2},
		{"chat", "", "no message", 2},
		{"run Hi --dir=missing", "", "missing: no such file", 2},
		{"research Hi --docs=missing", "", "missing: no such file", 2},
		{"run Hi --attach=missing.png", "", "missing.png", 2},
		{"run Hi --max-cost=-1", "", "above zero", 2},
		{"run Hi --max-cost=NaN", "", "above zero", 2},
		{"run Hi --max-cost=Inf", "", "above zero", 2},
		{"run Hi --max-cost=0", "", "above zero", 2},
		{"run Hi --max-turns=ten", "", "whole number", 2},
		{"run Hi --timeout=30", "", "such as 90s", 2},
		{"run Hi --max-cost=0.00001", "", "needs at least $", 2},
		{"run Hi --effort=hihg", "", "low, medium, high", 2},
		{"run Hi --thinking-budget=2000", "", "set the effort instead", 2},
		{"run Hi --tools=calc", "", `no tool "calc"; use calculate`, 2},
		{"run Hi --allow-tool=websearch", "", `no tool "websearch"`, 2},
		{"run Hi --schema=bad.json", "", "is not JSON", 2},
		{"run Hi --encoding=klingon", "", "klingon", 2},
		{"run Hi --platform=foundry", "", "FOUNDRY", 2},
		{"models", "SHIRABE_MODELS=bad.json", "bad.json", 2},
		{"research Hi --since=30d", "", "cannot apply --since", 2},
		{"research Hi -o missing/report.md", "", "cannot write", 2},
		{"research Hi -o report.pdf", "", ".md or .html", 2},
		{"approve last", "", "takes RUN and CALL", 2},
		{"delete", "", "--owner or --before", 2},
		{"search tea", "", "--docs PATH", 2},
		{"read missing.pdf", "", "check the path", 2},
	} {
		t.Run(tt.args+" "+tt.want, func(t *testing.T) {
			u := u.with(strings.Fields(tt.env)...)
			u.t = t
			sent := len(u.api.Requests())
			out := u.run(tt.code, strings.Fields(tt.args)...)
			contains(t, out.stderr, tt.want)
			lacks(t, out.stderr, "sk-wrong-key")
			if out.stdout != "" || strings.Count(out.stderr, "\n") != 1 || tt.code == 2 && len(u.api.Requests()) > sent {
				t.Errorf("want one line on stderr, and nothing sent on exit 2; got %q and %q", out.stdout, out.stderr)
			}
		})
	}
}

const escapes = "\x1b]0;x\x07\x1b[2J\u009b\u202e\r"

func TestNoEscapeReachesEitherStream(t *testing.T) {
	t.Parallel()
	script := []ct.Reply{ct.Turn(ct.Thinking("a"+escapes), ct.ToolUse("read_file", `{"path":"\u001b[2J\u202e"}`)), ct.Say("b" + escapes)}
	u := newUser(t, append(script, script...)...)
	u.write("note.txt", "tea \u202e\u009b time")
	for _, args := range [][]string{
		{"run", "--dir=.", "--show-thinking", "c" + escapes}, {"run", "--dir=.", "--json", "Go"}, {"show", "last", "--full"}, {"runs"},
		{"read", "note.txt"}, {"read", "note.txt", "--json"}, {"search", "--docs=.", "tea"},
	} {
		out := u.run(0, args...)
		lacks(t, out.stdout+out.stderr, "\x1b", "\x07", "\u009b", "\u202e", "\r")
	}
	equal(t, "the text in JSON", u.run(0, "show", "last", "--json").result().Text, "b"+escapes)
}

func TestModels(t *testing.T) {
	t.Parallel()
	u := newUser(t).with("ANTHROPIC_API_KEY=")
	contains(t, u.run(0, "models").stdout, models.Default, "default")
	path := u.write("more.json", `[{"id":"house-1","price":{"input":1.5,"output":2,"cache_read":1,"cache_write_5m":2,"cache_write_1h":3}}]`)
	all := decode[[]models.Model](u.run(0, "models", "--json", "--models", filepath.Base(path)))
	equal(t, "the number of models", len(all), len(models.Builtin().All())+1)
}

func TestEveryCommandHasExamples(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for name := range strings.FieldsSeq("research run chat demo models read search runs show resume approve deny cancel delete cost") {
		_, examples, _ := strings.Cut(u.run(0, name, "--help").stdout, "Examples:")
		contains(t, examples, "shirabe "+name)
	}
}

func TestTelemetryIsFlushedOnlyWhenAskedFor(t *testing.T) {
	t.Parallel()
	var received transcript
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintln(&received, r.URL.Path, string(body))
	}))
	defer collector.Close()
	u := newUser(t, ct.Say("An answer."), ct.Say("An answer.")).with("OTEL_EXPORTER_OTLP_ENDPOINT=" + collector.URL)
	u.with("OTEL_SDK_DISABLED=true").run(0, "run", "A secret task")
	equal(t, "the export when disabled", received.String(), "")
	u.run(0, "run", "A secret task")
	contains(t, received.String(), "/v1/traces", "/v1/metrics", "gen_ai.", models.Default)
	lacks(t, received.String(), "A secret task", "An answer.", testKey)
}

func TestPlatformIsKeptWithTheRun(t *testing.T) {
	t.Parallel()
	u := newUser(t, ct.Say("One."), ct.Say("Two."))
	u.api.RequireKey("foundry-key")
	u = u.with("ANTHROPIC_FOUNDRY_BASE_URL="+u.api.URL, "ANTHROPIC_FOUNDRY_API_KEY=foundry-key")
	u.run(0, "run", "--platform=foundry", "Go")
	equal(t, "stdout", u.run(0, "run", "--continue=last", "And?").stdout, "Two.\n")
}

func TestRunChecksItsCitations(t *testing.T) {
	t.Parallel()
	u := newUser(t, ct.Call("read_file", `{"path":"note.txt"}`), ct.Turn(ct.Cite("Tea costs 500 yen.", "300 yen")))
	u.write("note.txt", "Tea costs 300 yen.")
	contains(t, u.run(0, "run", "--dir", ".", "How much?").stdout, "Citations: 1 of 1 found", "Figures: 0 of 1 found")
}

func TestNewMessageNamesTheCallThatItDrops(t *testing.T) {
	t.Parallel()
	u, queries := newUser(t, readThenSearch(`{"query":"tea"}`, slices.Repeat([]ct.Reply{ct.Say("Very").StopWith("max_tokens")}, 8)...)...).searching()
	u.write("note.txt", "tea")
	u.run(5, "run", "--tools", "read_file,web_search", "Go")
	contains(t, u.run(3, "run", "--continue", "last", "Never mind").stderr, "web_search call that waited is dropped", "--max-tokens 128000")
	equal(t, "queries", queries.String(), "")
}

func TestAShortFollowUpKeepsTheLanguage(t *testing.T) {
	t.Parallel()
	u := newUser(t, ct.Say("二つです。"), ct.Say("連邦捜査局です。"), ct.Say("Nothing."))
	u.run(0, "run", "どの機関が調べましたか？")
	u.run(0, "run", "--continue", "last", "FBI")
	contains(t, u.api.LastRequest().LastText(), "answer in Japanese")
	u.run(0, "run", "--continue", "last", "What did they find?")
	lacks(t, u.api.LastRequest().LastText(), "Japanese")
}
