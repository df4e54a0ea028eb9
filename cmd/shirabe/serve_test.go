//go:build unix

package main

import (
	"encoding/json"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/store"
)

// service is a process that listens.
type service struct {
	*process
	url string
}

func (u *user) listening(args ...string) service {
	u.t.Helper()
	p := u.start(append(args, "--addr", "127.0.0.1:0")...)
	eventually(u.t, func() bool { return strings.Contains(p.stdout.String(), "\n") }, &p.stderr)
	return service{p, strings.TrimSpace(p.stdout.String())}
}

func (s service) terminate() output {
	s.t.Helper()
	if err := s.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		s.t.Fatal(err)
	}
	return s.exits(0)
}

// request posts if there is a body, and requires a status.
func (s service) request(status int, token, path, body string) io.Reader {
	s.t.Helper()
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	req.Header.Set("Authorization", "Bearer "+token)
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { res.Body.Close() })
	if res.StatusCode != status {
		s.t.Fatalf("%s: got %d, want %d: %s", path, res.StatusCode, status, s.readAll(res.Body))
	}
	return res.Body
}

func (s service) readAll(r io.Reader) string {
	s.t.Helper()
	text, err := io.ReadAll(r)
	if err != nil {
		s.t.Fatal(err)
	}
	return string(text)
}

func (s service) call(status int, token, path, body string) output {
	s.t.Helper()
	return output{t: s.t, stdout: s.readAll(s.request(status, token, path, body))}
}

func TestServeFirstStart(t *testing.T) {
	t.Parallel()
	u := newUser(t, claudetest.Call("calculate", `{"expression":"6*7"}`), claudetest.Say("42."))
	u = u.with("SHIRABE_DB=" + filepath.Join(u.dir, "runs.db"))
	u.write("clerk.md", "---\nname: clerk\n---\nYou are the clerk.")
	u.write("policy.md", "Be kind.")
	s := u.listening("serve", "--agent", "clerk.md", "--policy", "policy.md", "--max-cost", "2", "--allow-model", "claude-haiku-5-5", "--base-path", "/ai/")
	link := s.url + "/#token="
	eventually(t, func() bool { return strings.Contains(s.stderr.String(), link) }, &s.stderr)
	_, token, _ := strings.Cut(s.stderr.String(), link)
	token = strings.Fields(token)[0]

	contains(t, s.call(200, "", "/", "").stdout, "<title>")
	s.call(401, "", "/v1/runs", "")
	contains(t, s.call(200, token, "/v1/agents", "").stdout, `"research"`, `"deep-research"`, `"support"`, `"clerk"`, `"max_cost_usd":2`, `"models":["claude-haiku-5-5"]`)
	served := s.call(200, token, "/v1/runs?wait=1m", `{"agent":"clerk","task":"6 times 7?"}`)
	equal(t, "the result", served.result().ToolCalls[0].Result, "42")
	equal(t, "the model", served.result().Model, "claude-haiku-5-5")
	equal(t, "the run as the command shows it", u.run(0, "show", "last", "--json").stdout, served.stdout)

	_, log, _ := strings.Cut(s.terminate().stderr, token)
	lacks(t, log+u.read("runs.db"), token, testKey)
	for line := range strings.Lines(strings.TrimSpace(log)) {
		equal(t, "whether this is JSON: "+line, json.Valid([]byte(line)), true)
	}
	again := u.listening("serve")
	again.call(200, token, "/v1/me", "")
	log = again.terminate().stderr
	lacks(t, log, "#token=")
	contains(t, log, "shirabe token create")
}

func TestServedSupportKnowsItsCustomerAndListsAHandOver(t *testing.T) {
	t.Parallel()
	u := newUser(t, claudetest.Call("orders", `{}`), claudetest.Say("It has been sent."),
		claudetest.Call("orders", `{}`), claudetest.Call("hand_over", `{"reason":"Asked.","summary":"Late."}`), claudetest.Say("One moment."))
	shop := u.shopping("orders")
	u.write("policy.md", "Be kind.")
	token := strings.TrimSpace(u.run(0, "token", "create", "--tenant", "acme").stdout)
	s := u.listening("serve", "--policy", "policy.md", "--mcp", "servers.json", "--allow-tool", "orders")

	id := s.call(200, token, "/v1/runs?wait=1m", `{"agent":"support","task":"Where is it?","customer":"customer-17"}`).result().ID
	lacks(t, s.call(200, token, "/v1/runs?handed_over=true", "").stdout, id)
	equal(t, "handed over", s.call(200, token, "/v1/runs/"+id+"/messages?wait=1m", `{"task":"A person, please."}`).result().HandedOver, true)
	contains(t, s.call(200, token, "/v1/runs?handed_over=true", "").stdout, id)
	equal(t, "the callers", shop.callers.String(), "acme customer-17\nacme customer-17\n")
	lacks(t, string(u.api.LastRequest().Body), "customer-17")
	s.terminate()
}

func TestServeAndRunNameAClashingMCPToolAlike(t *testing.T) {
	t.Parallel()
	const token = "a-token-from-the-environment"
	u := newUser(t, claudetest.Say("One."), claudetest.Say("Two.")).with("SHIRABE_TOKEN=" + token)
	u.shopping("read_file", "hand_over")
	u.write("clerk.md", "---\nname: clerk\n---\nYou are the clerk.")
	agent := []string{"--agent", "clerk.md", "--mcp", "servers.json"}

	u.run(0, append([]string{"run", "Hello"}, agent...)...)
	byRun := strings.Join(u.api.LastRequest().Tools, " ")
	contains(t, byRun, "shop_read_file", "shop_hand_over")
	s := u.listening(append([]string{"serve"}, agent...)...)
	s.call(200, token, "/v1/runs?wait=1m", `{"agent":"clerk","task":"Hello"}`)
	equal(t, "the tools of a served run", strings.Join(u.api.LastRequest().Tools, " "), byRun)
	s.terminate()
}

func TestSIGTERMHandsOverAndClosesStreams(t *testing.T) {
	t.Parallel()
	const token = "a-token-from-the-environment"
	u := newUser(t, claudetest.Say("Never finished.").Stall(), claudetest.Say("Finished.")).with("SHIRABE_TOKEN=" + token)
	first := u.listening("serve", "--grace", "100ms")
	run := "/v1/runs/" + first.call(202, token, "/v1/runs", `{"agent":"research","task":"Why?"}`).result().ID
	events := first.request(200, token, run+"/events", "")
	first.reaches(u.api, 1)
	lacks(t, first.terminate().stderr, token, "#token=")
	lacks(t, first.readAll(events), "event: run")

	api := u.listening("serve", "--no-worker")
	equal(t, "the status", api.call(200, token, run, "").result().Status, shirabe.StatusQueued)
	worker := u.listening("worker")
	equal(t, "the answer", api.call(200, token, run+"?wait=1m", "").result().Text, "Finished.")
	contains(t, worker.call(200, "", "/metrics", "").stdout, "shirabe_claude_requests_total{")
	worker.call(404, token, "/v1/runs", "")
	worker.terminate()
	api.terminate()
}

func TestTokenCommands(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	token := strings.TrimSpace(u.run(0, "token", "create", "--tenant", "営業", "--name", "crm", "--monthly-cap", "20").stdout)
	s := u.listening("serve")
	u.run(0, "token", "limits", "営業", "--max-queued", "3")
	contains(t, s.call(200, token, "/v1/me", "").stdout, `"tenant":"営業"`, `"rights":["read","run"]`, `"monthly_cap_usd":20`, `"max_queued":3`)

	listed := u.run(0, "token", "list", "--json")
	lacks(t, listed.stdout, token)
	u.run(0, "token", "revoke", decode[[]store.Token](listed)[0].ID)
	s.call(401, token, "/v1/me", "")
	contains(t, u.run(0, "token", "list").stdout, "(revoked)", "crm")
	lacks(t, u.run(2, "token", "revoke", token).stderr, token)
	contains(t, u.run(2, "token", "create", "--rights", "admin").stderr, "read, run, approve")
	contains(t, u.run(2, "token", "create", "--monthly-cap", "-1").stderr, "out of range")
	contains(t, u.run(2, "serve", "--addr", strings.TrimPrefix(s.url, "http://")).stderr, "in use", "--addr")
	s.terminate()
}

func TestServeRefusesMistakesAtTheStart(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("bad.md", "---\ntools: calculator\n---\nHello.")
	u.write("research.md", "---\nname: research\n---\nHello.")
	for want, args := range map[string][]string{
		`no tool "calculator"`: {"--agent", "bad.md"},
		"two agents are named": {"--agent", "research.md"},
		"add --policy":         {"--agent", "support"},
		"such as 30d":          {"--retention", "30"},
		"shirabe worker":       {"--retention", "30d", "--no-worker"},
		"secret":               {"--webhook", u.api.URL},
	} {
		out := u.run(2, append([]string{"serve", "--addr", "127.0.0.1:0"}, args...)...)
		contains(t, out.stderr, want)
		equal(t, "stdout", out.stdout, "")
	}
	for _, command := range []string{"serve", "worker"} {
		contains(t, u.with("ANTHROPIC_API_KEY=").run(2, command, "--addr", "127.0.0.1:0").stderr, "set ANTHROPIC_API_KEY")
	}
}
