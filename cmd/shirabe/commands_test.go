package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/shirabe-agent/shirabe/claudetest"
)

// tab returns the words that a shell is offered for a line, and then ":0" if it
// may offer files instead.
func (u *user) tab(line string) (words []string) {
	u.t.Helper()
	for offer := range strings.Lines(u.run(0, strings.Split("__completeNoDesc "+line, " ")...).stdout) {
		offer = strings.TrimSpace(offer)
		if offer == ":0" || offer[0] != ':' {
			words = append(words, offer)
		}
	}
	return words
}

// commandLines returns every command that does work of its own.
func (u *user) commandLines() (all []string) {
	for _, name := range u.tab("") {
		if name == "token" {
			for _, sub := range u.tab("token ") {
				all = append(all, "token "+sub)
			}
		} else if name != "help" && name != "completion" {
			all = append(all, name)
		}
	}
	return all
}

func TestMistakesHaveOneForm(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("a.txt", "A")
	u.write("b.txt", "B")
	mistakes := map[string]string{
		"reserch --docs . tea":           "try research",
		"What_is_tea?":                   "shirabe research QUESTION",
		"version":                        "try --version",
		"help tea":                       `no command "tea"`,
		"completion tcsh":                "bash, zsh",
		"token make":                     "create, list",
		"research --doc . tea":           "try --docs",
		"research -docs . tea":           "try --docs",
		"research --dir . tea":           "try --docs",
		"run --mdoel x tea":              "try --model;",
		"research tea at -20 degrees":    "put -- before",
		"run tea --model":                "--model needs its MODEL",
		"eval a.txt --effort low,hgh":    "low, medium",
		"eval absent.csv":                "cannot read absent.csv",
		"classify a.txt --labels a, b":   `"b" is one too many`,
		"delete --before 3m":             "such as 30d",
		"research --docs a.txt b.txt 何か": "put --docs before each path",
		"run a.txt summarise":            "--attach",
	}
	for _, command := range u.commandLines() {
		mistakes[command+" --no-such-flag"] = "see `shirabe " + command + " --help`"
	}
	for line, want := range mistakes {
		out := u.run(2, strings.Fields(line)...)
		if out.stdout != "" || !strings.HasPrefix(out.stderr, "shirabe: ") || strings.Count(out.stderr, "\n") != 1 || !strings.Contains(out.stderr, want) {
			t.Errorf("%s: want one line on stderr with %q; got %q, and on stdout %q", line, want, out.stderr, out.stdout)
		}
	}
	equal(t, "requests", len(u.api.Requests()), 0)
	equal(t, "files at home", len(filesIn(t, u.home)), 0)
}

func TestSlipsInTheKeyAndTheModel(t *testing.T) {
	t.Parallel()
	u := newUser(t, claudetest.Say("Hello."))
	u.api.RequireKey(testKey)
	u = u.with("ANTHROPIC_API_KEY=" + testKey + "\r")
	equal(t, "the answer", u.run(0, u.run(1, "run", "--model=sonnet", "Hello").advice("resume")...).stdout, "Hello.\n")
}

func TestEveryCommandPrintsJSON(t *testing.T) {
	t.Parallel()
	u := userOf(t, claudetest.NewServerFunc(func(r *claudetest.Request) claudetest.Reply {
		switch task := r.Task(); {
		case strings.Contains(task, "<text>"):
			return labelByWord(r)
		case strings.Contains(string(r.Body), `"findings"`):
			return claudetest.Say(`{"findings":[]}`)
		case strings.Contains(task, "hold") && r.Turn() == 0:
			return claudetest.Call("web_search", `{"query":"tea"}`)
		}
		return claudetest.Say("Done.")
	}))
	u, _ = u.searching()
	u, _ = u.onGitHub()
	u.write("in.csv", "text,label\ntea,billing\n")
	snakeCase := regexp.MustCompile(`^[a-z][a-z0-9]*(_[a-z0-9]+)*$`)
	var checkKeys func(line string, v gjson.Result)
	checkKeys = func(line string, v gjson.Result) {
		for key, inner := range v.ForEach {
			if v.IsObject() && !snakeCase.MatchString(key.Str) {
				t.Errorf("%s: the key %q is not snake_case", line, key.Str)
			}
			if inner.Type == gjson.JSON {
				checkKeys(line, inner)
			}
		}
	}

	// These print a log, speak a protocol, or print nothing.
	untried := slices.DeleteFunc(u.commandLines(), func(c string) bool {
		return slices.Contains([]string{"serve", "worker", "mcp", "token revoke"}, c)
	})
	for _, line := range []string{
		"research tea", "run tea", "chat", "review in.csv", "triage acme/shop", "classify in.csv --labels=billing", "eval in.csv --effort=low",
		"approve last CALL", "deny last CALL", "resume last", "cancel last", "runs", "show last", "cost", "delete last",
		"token create", "token list", "token limits default", "doctor", "demo", "read in.csv", "search --docs=. tea", "query --docs=. .tables", "forget in.csv", "models",
	} {
		if line == "demo" && testing.Short() { // it compiles the PDF reader
			untried = slices.DeleteFunc(untried, func(c string) bool { return c == line })
			continue
		}
		user := u
		if line == "chat" {
			user = u.piping("tea\n")
		} else if strings.Contains(line, "CALL") || line == "cancel last" {
			held := u.run(5, "run", "hold", "--tools=web_search", "--attach=in.csv", "--json").result()
			line = strings.Replace(line, "CALL", held.Pending[0].ID, 1)
		}
		out := user.run(0, strings.Fields(line+" --json")...).stdout
		if v := gjson.Parse(out); !gjson.Valid(out) || len(v.Map())+len(v.Array()) == 0 || v.Type != gjson.JSON {
			t.Errorf("%s: stdout is not a JSON object or a list with something in it: %s", line, out)
		}
		checkKeys(line, gjson.Parse(out))
		untried = slices.DeleteFunc(untried, func(c string) bool { return strings.HasPrefix(line+" ", c+" ") })
	}
	equal(t, "the commands not tried", strings.Join(untried, ", "), "")
}

func TestCompletion(t *testing.T) {
	t.Parallel()
	u, _ := newUser(t, claudetest.Say("Done."), claudetest.Call("web_search", `{"query":"tea"}`)).searching()
	equal(t, "runs, with no store", len(u.tab("show ")), 0)
	equal(t, "files at home", len(filesIn(t, u.home)), 0)

	done := u.run(0, "run", "One", "--json").result()
	held := u.piping("private").run(5, "run", "Two", "--tools=web_search", "--json").result()
	token := decode[struct{ ID string }](u.run(0, "token", "create", "--tenant=sales", "--json"))
	for line, want := range map[string]string{
		"show ": held.ID + " " + done.ID + " last", "show last ": "", "run --continue las": "last", "chat --continue las": "last",
		"approve ": held.ID, "deny last ": held.Pending[0].ID, "token revoke ": token.ID, "token limits s": "sales",
		"run --model claude-sonnet-5-6": "claude-sonnet-5-6", "eval --effort low,m": "low,medium low,max",
		"run --tools think,web": "think,web_search think,web_fetch", "run --agent s": "support", "runs --agent tr": "triage",
		"review --format ": "text json sarif", "runs --status q": "queued", "token create --rights a": "approve",
		"serve --log-level w": "warn", "read --encoding sh": "shift_jis", "doctor --platform v": "vertex",
		"run --agent book": ":0", "classify ": ":0", "review a.go ": ":0", "research --docs ": ":0", "show last -o ": ":0",
		"run ": "", "run --max-cost ": "",
	} {
		equal(t, line, strings.Join(u.tab(line), " "), want)
	}
}
