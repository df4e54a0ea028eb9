//go:build unix

package main

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/shirabe-agent/shirabe"
	ct "github.com/shirabe-agent/shirabe/claudetest"
)

// releasedDatabase was written by the binary of commit 4480ca4, the first release,
// through TestWriteReleasedDatabase. Never replace it; add another for a new release.
const releasedDatabase = "testdata/released/4480ca4.sqlite"

var releasedBinary = flag.String("released", "", "write the fixture, which must not exist, with the binary at this `path`")

var releasedServer = []string{"serve", "--agent", "lead.md", "--policy", "policy.md", "--mcp", "servers.json"}

// shopkeeper replies by what it was last sent, so that any process can go on with
// a conversation that another began.
func shopkeeper(r *ct.Request) ct.Reply {
	said := strings.ToLower(r.LastText())
	switch results, sources := r.ToolResults(), r.SearchResults(); {
	case strings.HasPrefix(r.Task(), "Triage"):
		var entries []string
		for _, issue := range regexp.MustCompile(`<issue number="(\d+)">`).FindAllStringSubmatch(r.Task(), -1) {
			entries = append(entries, `{"number":`+issue[1]+`,"summary":"A fault.","priority":"low","labels":[],"duplicates":[]}`)
		}
		return ct.Say(`{"issues":[` + strings.Join(entries, ",") + `]}`)
	case gjson.GetBytes(r.Body, "output_config.format").Exists():
		return ct.Say(cartFinding)
	case len(results) > 0 && len(sources) > 0:
		return ct.Turn(ct.Cite(sources[0].Passages[0], sources[0].Passages[0]))
	case len(results) > 0:
		return ct.Say("The tool said: " + results[0].Text)
	case strings.Contains(said, "refund") && slices.Contains(r.Tools, "clerk"):
		return ct.Call("clerk", `{"task":"Refund order 7."}`)
	case strings.Contains(said, "refund"):
		return ct.Turn(ct.Thinking("The policy allows it."), ct.ToolUse("refund", `{}`))
	case strings.Contains(said, "allowance"):
		return ct.Call("search_files", `{"query":"allowance"}`)
	case strings.Contains(said, "tea"):
		return ct.Call("web_search", `{"query":"tea"}`)
	case strings.Contains(said, "multiply"):
		return ct.Call("calculate", `{"expression":"6*7"}`)
	}
	return ct.Turn(ct.Thinking("A greeting."), ct.Text("Hello."))
}

// releasedShop returns a user with the files and services that the runs were given.
func releasedShop(t *testing.T, database string) (*user, *shopServer) {
	u, _ := userOf(t, ct.NewServerFunc(shopkeeper)).with("SHIRABE_DB="+database, "SHIRABE_TOKEN="+serverToken).searching()
	u.write("policy.md", "Refund within 14 days.")
	u.write("lead.md", "---\nmodel: claude-haiku-5-5\ntools: calculate\nagents: clerk.md\nlimits: {max_turns: 9}\n---\nYou lead.")
	u.write("clerk.md", "---\ndescription: Pays.\ntools: refund\n---\nYou pay.")
	return u, u.shopping("refund")
}

func TestWriteReleasedDatabase(t *testing.T) {
	if *releasedBinary == "" {
		t.Skip("it only writes a fixture; see -released")
	}
	if _, err := os.Stat(releasedDatabase); err == nil {
		t.Fatal("the fixture exists")
	}
	binary = *releasedBinary
	database := filepath.Join(t.TempDir(), "runs.db")
	u, _ := releasedShop(t, database)
	u.write("docs/rules.txt", "The allowance is 3,000 yen.")

	u.run(0, "run", "plain: Hello", "--model=claude-opus-5-5", "--effort=low", "--system=Be exact.", "--tools=calculate,think", "--cache-ttl=1h")
	u.run(3, "run", "limited: Multiply", "--max-turns=2")
	u.run(5, "run", "delegated: Refund it", "--agent=lead.md", "--mcp=servers.json")
	u.run(5, "run", "customer: Refund it", "--agent=support", "--policy=policy.md", "--mcp=servers.json")
	u.run(0, "research", "searched: Tea?", "--lang=ja", "--site=example.com")
	u.run(0, "research", "documents: Allowance?", "--docs=docs")
	failing := u.with("ANTHROPIC_BASE_URL=" + userOf(t, always(ct.Fail(401))).api.URL)
	failing.piping(cartDiff).run(1, "review", "--diff=-", "--fail-on=high")
	failsOnePart := userOf(t, ct.NewServerFunc(func(r *ct.Request) ct.Reply {
		if strings.Contains(r.Task(), "(part 2 of 2)") {
			return ct.Fail(401)
		}
		return shopkeeper(r)
	}))
	triager, gh := u.with("ANTHROPIC_BASE_URL=" + failsOnePart.api.URL).onGitHub()
	for range 16 {
		gh.Add("A fault", "")
	}
	triager.run(1, "triage", "acme/shop")

	s := u.listening(releasedServer...)
	s.ask("lead", "served-plain: Hello")
	s.ask("lead", "served-delegated: Refund it")
	s.ask("support", "served-customer: Refund it")
	document := s.upload("rules.txt", "The allowance is 3,000 yen.")
	s.call(200, serverToken, "/v1/runs?wait=1m",
		`{"agent":"research","task":"served-documents: Allowance?","model":"claude-opus-5-5","max_cost_usd":4,"lang":"ja","documents":["`+document+`"]}`)
	s.terminate()
	s = u.listening(append(releasedServer, "--no-worker")...)
	s.call(202, serverToken, "/v1/runs", `{"agent":"lead","task":"served-queued: Multiply"}`)
	s.terminate()

	copyFile(t, database, releasedDatabase)
}

func (s service) upload(name, text string) (id string) {
	s.t.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	file, err := form.CreateFormFile("file", name)
	if err != nil {
		s.t.Fatal(err)
	}
	fmt.Fprint(file, text)
	form.Close()
	req, err := http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.url+"/v1/uploads", &body)
	if err != nil {
		s.t.Fatal(err)
	}
	req.Header.Set("Authorization", "Bearer "+serverToken)
	req.Header.Set("Content-Type", form.FormDataContentType())
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		s.t.Fatal(err)
	}
	defer res.Body.Close()
	reply, _ := io.ReadAll(res.Body) // a reply that is cut has no id
	return gjson.GetBytes(reply, "documents.0.id").Str
}

func copyFile(t *testing.T, from, to string) {
	t.Helper()
	data, err := os.ReadFile(from)
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(to, data, 0o644); err != nil {
		t.Fatal(err)
	}
}

// upgraded returns a user of today's binary, with a copy of the released database.
func upgraded(t *testing.T) (*user, *shopServer) {
	database := filepath.Join(t.TempDir(), "runs.db")
	copyFile(t, releasedDatabase, database)
	return releasedShop(t, database)
}

// runOf returns the stored run whose first message starts with label.
func (u *user) runOf(label string) shirabe.Result {
	u.t.Helper()
	for _, run := range decode[[]shirabe.RunInfo](u.run(0, "runs", "--json")) {
		if strings.HasPrefix(run.Task, label) {
			return u.run(0, "show", run.ID, "--json").result()
		}
	}
	u.t.Fatalf("no run starts with %q", label)
	return shirabe.Result{}
}

func TestTheReleasedCommandsRunsGoOn(t *testing.T) {
	t.Parallel()
	t.Run("a finished run keeps its settings, and learns the date", func(t *testing.T) {
		u, _ := upgraded(t)
		equal(t, "stdout", u.run(0, "run", "--continue", u.runOf("plain:").ID, "Multiply", "--cache-ttl=1h").stdout, "The tool said: 42\n")
		req := u.api.Requests()[0]
		equal(t, "the request", fmt.Sprintln(req.Model, req.Effort, req.System, req.Tools), "claude-opus-5-5 low Be exact. [calculate think]\n")
		contains(t, req.LastText(), "Today is")
		lacks(t, req.LastText(), "Be exact.")
	})
	t.Run("a run at a limit", func(t *testing.T) {
		u, _ := upgraded(t)
		id := u.runOf("limited:").ID
		u.run(3, "resume", id)
		equal(t, "the turns allowed", u.run(0, "resume", id, "--max-turns=8", "--json").result().Limits.MaxTurns, 8)
	})
	t.Run("an agent file whose sub-agent waits", func(t *testing.T) {
		u, shop := upgraded(t)
		held := u.runOf("delegated:")
		u.write("clerk.md", "The stored run does not read this.")
		contains(t, u.run(0, "approve", held.ID, held.Pending[0].ID, "--mcp=servers.json").stdout, "ran refund")
		equal(t, "the calls", shop.calls.String(), "refund ")
		equal(t, "the model", u.api.LastRequest().Model, "claude-haiku-5-5")
	})
	t.Run("support that waits", func(t *testing.T) {
		u, shop := upgraded(t)
		held := u.runOf("customer:")
		u.run(5, "run", "--continue", held.ID, "Any news?", "--mcp=servers.json")
		contains(t, u.run(0, "approve", held.ID, held.Pending[0].ID, "--mcp=servers.json").stdout, "ran refund")
		equal(t, "the calls", shop.calls.String(), "refund ")
		contains(t, u.api.LastRequest().System, "Refund within 14 days.")
	})
	t.Run("research", func(t *testing.T) {
		u, _ := upgraded(t)
		u, queries := u.with("SEARXNG_URL=").searching()
		contains(t, u.run(0, "research", "--continue", u.runOf("searched:").ID, "More on tea?").stdout, "Tea is a drink.", "出典")
		contains(t, queries.String(), "site:example.com")
		contains(t, u.run(0, "show", u.runOf("documents:").ID).stdout, "3,000 yen", "rules.txt", "Files searched: 1.")
	})
	t.Run("a triage with one of its parts left", func(t *testing.T) {
		u, _ := upgraded(t)
		u, _ = u.onGitHub()
		contains(t, u.run(0, "resume", u.runOf("Triage").ID).stdout, "Triaged 16 of 16")
		equal(t, "the requests", len(u.api.Requests()), 1)
	})
	t.Run("a review that failed", func(t *testing.T) {
		u, _ := upgraded(t)
		contains(t, u.run(6, "resume", u.runOf("Review").ID).stdout, "Division by zero")
	})
}

func TestTheReleasedServersRunsGoOn(t *testing.T) {
	t.Parallel()
	u, shop := upgraded(t)
	s := u.listening(releasedServer...)
	post := func(run shirabe.Result, route, body string) shirabe.Result {
		t.Helper()
		return s.call(200, serverToken, "/v1/runs/"+run.ID+"/"+route+"?wait=1m", body).result()
	}

	queued := s.call(200, serverToken, "/v1/runs/"+u.runOf("served-queued:").ID+"?wait=1m", "").result()
	equal(t, "the answer to the queued run", queued.Text, "The tool said: 42")
	equal(t, "the follow-up", post(u.runOf("served-plain:"), "messages", `{"task":"Multiply"}`).Text, "The tool said: 42")

	for _, label := range []string{"served-delegated:", "served-customer:"} {
		held := u.runOf(label)
		equal(t, "the status of "+label, held.Status, shirabe.StatusWaiting)
		lacks(t, u.run(0, "show", held.ID).stdout, "shirabe approve")
		contains(t, post(held, "decisions", `{"approve":true,"call_id":"`+held.Pending[0].ID+`"}`).Text, "ran refund")
	}
	equal(t, "the calls", shop.calls.String(), "refund refund ")

	research := post(u.runOf("served-documents:"), "messages", `{"task":"The allowance again?"}`)
	equal(t, "the caller's choices", fmt.Sprint(research.Model, " ", research.Limits.MaxCost), "claude-opus-5-5 4")
	contains(t, research.ToolCalls[1].Result, "3,000 yen")
	contains(t, s.call(200, serverToken, "/v1/runs/"+research.ID+"/report", "").stdout, "出典", "rules.txt")
	s.terminate()
}
