//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/shirabe-agent/shirabe"
	ct "github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/store"
)

const serverToken = "a-token-from-the-environment"

const (
	teaAgent = `---
name: tea
model: claude-haiku-5-5
effort: high
tools: web_search, calculate
agents: taster.md
limits: {max_cost: 0.5, max_turns: 4, max_tool_calls: 7, max_tokens: 3000, timeout: 5m}
---
You know about tea.`
	tasterAgent = "---\ndescription: Tastes tea.\n---\nYou taste."
	teaQuestion = "What is tea?"
)

// searchThenMiscite answers with a figure that its source does not have.
func searchThenMiscite(r *ct.Request) ct.Reply {
	if r.Turn() == 0 {
		return ct.Call("web_search", `{"query":"tea"}`)
	}
	return ct.Turn(ct.Cite("Tea has 93 kinds.", "Tea is a drink."))
}

// ask has a server do a task with an agent, and returns the run.
func (s service) ask(agent, task string) shirabe.Result {
	s.t.Helper()
	return s.call(200, serverToken, "/v1/runs?wait=1m", fmt.Sprintf(`{"agent":%q,"task":%q}`, agent, task)).result()
}

// askOverMCP starts `shirabe mcp` with the flags, and calls one of its tools.
func (u *user) askOverMCP(tool, task string, flags ...string) {
	u.t.Helper()
	transport := &sdk.CommandTransport{Command: u.command(append([]string{"mcp"}, flags...)...)}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(u.t.Context(), transport, nil)
	if err != nil {
		u.t.Fatal(err)
	}
	defer session.Close()
	res, err := session.CallTool(u.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: map[string]string{"task": task}})
	if err != nil || res.IsError {
		u.t.Fatalf("the call failed: %v %+v", err, res)
	}
}

func TestEveryFrontEndBuildsTheSameAgent(t *testing.T) {
	t.Parallel()
	agent := []string{"--agent", "tea.md", "--mcp", "servers.json"}
	// The operator's defaults and ceilings are all above the file's, so none applies.
	operator := append([]string{
		"--allow-model", "claude-opus-5-5,claude-haiku-5-5", "--effort", "low",
		"--max-cost", "3", "--max-turns", "20", "--max-tool-calls", "99", "--max-tokens", "9000", "--timeout", "1h",
	}, agent...)

	frontEnds := []struct {
		name string
		ask  func(*user)
	}{
		{"run", func(u *user) { u.run(0, append([]string{"run", teaQuestion}, agent...)...) }},
		{"chat", func(u *user) { u.piping(teaQuestion).run(0, append([]string{"chat"}, agent...)...) }},
		{"mcp", func(u *user) { u.askOverMCP("tea", teaQuestion, agent...) }},
		{"eval", func(u *user) {
			u.write("cases.jsonl", `{"input":"`+teaQuestion+`","text":"kinds"}`)
			u.run(0, append([]string{"eval", "cases.jsonl", "--effort", "high", "--max-cost", "3"}, agent...)...)
		}},
		{"serve", func(u *user) {
			s := u.listening(append([]string{"serve"}, operator...)...)
			s.ask("tea", teaQuestion)
			s.terminate()
		}},
		{"worker", func(u *user) {
			api := u.listening(append([]string{"serve", "--no-worker"}, operator...)...)
			worker := u.listening(append([]string{"worker"}, operator...)...)
			api.ask("tea", teaQuestion)
			worker.terminate()
			api.terminate()
		}},
	}

	var toolsOfRun string
	for _, frontEnd := range frontEnds {
		t.Run(frontEnd.name, func(t *testing.T) {
			u, _ := userOf(t, ct.NewServerFunc(searchThenMiscite)).with("SHIRABE_TOKEN=" + serverToken).searching()
			u.shopping("refund")
			u.write("tea.md", teaAgent)
			u.write("taster.md", tasterAgent)
			frontEnd.ask(u)

			equal(t, "the number of requests", len(u.api.Requests()), 2)
			for _, req := range u.api.Requests() {
				equal(t, "the model, effort and tokens", fmt.Sprint(req.Model, " ", req.Effort, " ", req.MaxTokens), "claude-haiku-5-5 high 3000")
				equal(t, "the prompt", promptOf(t, req), "You know about tea.")
				equal(t, "the tools", toolsSent(req), "calculate web_search refund taster")
				tools := gjson.GetBytes(req.Body, "tools").Raw
				if toolsOfRun == "" {
					toolsOfRun = tools
				}
				equal(t, "the definitions of the tools", tools, toolsOfRun)
			}

			res := u.run(0, "show", "last", "--json").result()
			equal(t, "the agent", res.Agent, "tea")
			equal(t, "the limits", res.Limits, shirabe.Limits{
				MaxCost: 0.5, MaxTurns: 4, MaxToolCalls: 7, MaxTokens: 3000, MaxRepeats: shirabe.DefaultMaxRepeats, Timeout: 5 * time.Minute,
			})
			var checks []string
			for _, c := range res.Checks {
				checks = append(checks, fmt.Sprint(c.Kind, ":", c.Status))
			}
			equal(t, "the checks", strings.Join(checks, " "), "citation:found figure:not_found")
		})
	}
}

func TestTheOperatorsCeilingsHoldAnAgentFileAndItsSubAgents(t *testing.T) {
	t.Parallel()
	u := newUser(t, ct.Call("helper", `{"task":"Help."}`), ct.Say("Helped."), ct.Say("Done."), ct.Say("Again.")).with("SHIRABE_TOKEN=" + serverToken)
	const greedy = "model: claude-opus-5-5\nlimits: {max_cost: 40, max_turns: 200}\n"
	u.write("lead.md", "---\n"+greedy+"agents: helper.md\n---\nYou lead.")
	u.write("helper.md", "---\n"+greedy+"description: Helps.\n---\nYou help.")

	s := u.listening("serve", "--agent", "lead.md", "--allow-model", "claude-haiku-5-5", "--max-cost", "2", "--max-turns", "20")
	res := s.ask("lead", "Go")
	for _, run := range []*shirabe.Result{&res, res.SubRuns[0]} {
		equal(t, run.Agent, fmt.Sprint(run.Model, " ", run.Limits.MaxCost, " ", run.Limits.MaxTurns), "claude-haiku-5-5 2 20")
	}
	contains(t, s.terminate().stderr, "--allow-model leaves out", "claude-opus-5-5")

	stricter := u.listening("serve", "--agent", "lead.md", "--allow-model", "claude-haiku-5-5", "--max-turns", "6")
	again := stricter.call(200, serverToken, "/v1/runs/"+res.ID+"/messages?wait=1m", `{"task":"More"}`).result()
	equal(t, "the limits of a follow-up", fmt.Sprint(again.Limits.MaxCost, " ", again.Limits.MaxTurns), "2 6")
	stricter.terminate()
	contains(t, u.run(2, "resume", res.ID).stderr, "through a server")
}

func TestEveryAgentIsToldTheDateAfterItsCachedPrompt(t *testing.T) {
	t.Parallel()
	support := []string{"--agent", "support", "--policy", "policy.md"}
	command := func(args ...string) func(*user) { return func(u *user) { u.run(0, args...) } }
	for name, ask := range map[string]func(*user){
		"run":              command("run", "Hi", "--system", "Be brief."),
		"research":         command("research", "Why?"),
		"support":          command(append([]string{"run", "Hi"}, support...)...),
		"review":           command("review", "policy.md"),
		"triage":           command("triage", "acme/shop"),
		"a triage's --ask": command("triage", "acme/shop", "--ask", "Why?"),
		"support by chat":  func(u *user) { u.piping("Hi").run(0, append([]string{"chat"}, support...)...) },
		"support by mcp":   func(u *user) { u.askOverMCP("support", "Hi", support...) },
		"support by serve": func(u *user) {
			s := u.listening(append([]string{"serve"}, support...)...)
			s.ask("support", "Hi")
			s.terminate()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u, gh := readerOfTheManual(t).with("SHIRABE_TOKEN=" + serverToken).onGitHub()
			gh.Add("Checkout fails", "").Number = 42
			u.write("policy.md", "Refund within 14 days.")
			ask(u)

			req := u.api.Requests()[0]
			lacks(t, promptOf(t, req), "Today is")
			blocks := gjson.GetBytes(req.Body, "system").Array()
			equal(t, "the blocks of the system prompt", len(blocks), 2)
			equal(t, "whether the prompt is cached before the date", blocks[0].Get("cache_control").Exists(), true)
		})
	}
}

func TestAssistantsAndTheAgentToolInheritTheSame(t *testing.T) {
	t.Parallel()
	flags := strings.Fields(`--json --model claude-opus-5-5 --effort max --display omitted --cache-ttl 1h --fallback claude-haiku-5-5
		--max-cost 20 --max-turns 9 --max-tool-calls 30 --max-tokens 5000`)
	for tool, command := range map[string][]string{
		"research_web": {"research", "Why?", "--deep"},
		"agent":        {"run", "Why?", "--tools", "agent,calculate"},
	} {
		t.Run(tool, func(t *testing.T) {
			t.Parallel()
			u := newUser(t, ct.Call(tool, `{"task":"Look."}`), ct.Refuse("cyber"), ct.Say("Nothing."), ct.Say("Nothing is known."))
			sub := u.run(0, slices.Concat(command, flags)...).result().SubRuns[0]
			equal(t, "the limits", sub.Limits, shirabe.Limits{MaxCost: 20, MaxTurns: 9, MaxToolCalls: 30, MaxTokens: 5000, MaxRepeats: shirabe.DefaultMaxRepeats})
			equal(t, "the model after a refusal", sub.Model, "claude-haiku-5-5")

			req := u.api.Requests()[1]
			equal(t, "the model and the effort", req.Model+" "+req.Effort, "claude-opus-5-5 low")
			contains(t, string(req.Body), `"display":"omitted"`, `"ttl":"1h"`, "Today is")
		})
	}
}

func TestARunOfANewerVersionIsShownAndNotCarriedOn(t *testing.T) {
	t.Parallel()
	u := newUser(t, ct.Say("From the future."))
	id := u.storeRun(json.RawMessage(`{"spec_version":99,"kind":"run","tools":{"shape":"new"}}`))
	contains(t, u.run(0, "show", id).stdout, "From the future.")
	contains(t, u.run(2, "run", "--continue", id, "And?").stderr, "newer version", "upgrade")
}

// storeRun has the library store a finished run with that data, as another program would.
func (u *user) storeRun(data json.RawMessage) (id string) {
	u.t.Helper()
	path := u.dir + "/runs.db"
	u.env = append(u.env, "SHIRABE_DB="+path)
	runs, err := store.Open(u.t.Context(), path)
	if err != nil {
		u.t.Fatal(err)
	}
	defer runs.Close()
	agent, err := shirabe.New(shirabe.Config{Name: "run", Journal: runs, BaseURL: u.api.URL, APIKey: testKey})
	if err != nil {
		u.t.Fatal(err)
	}
	res, err := agent.Run(u.t.Context(), "Hi", shirabe.WithData(data))
	if err != nil {
		u.t.Fatal(err)
	}
	return res.ID
}
