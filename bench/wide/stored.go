//go:build linux

package main

import (
	"fmt"
	"net/http"

	ct "github.com/shirabe-agent/shirabe/claudetest"
)

func storedJobs() []job {
	const long = "1,000-turn run"
	afterLongRun := func(want string, args ...string) func(*trial, int) {
		return func(t *trial, n int) {
			longRun(t, n)
			expect(t.run("", args...), want)
		}
	}
	startUp := func(arg, want string) job {
		return job{"Start-up, with 100 stored runs", "CLI, `" + arg + "`", 100, func(t *trial, n int) {
			t.play(ct.Say(lastWord))
			t.serve(func(server *client) {
				for range n {
					runID(server.send(http.MethodPost, "/v1/runs", `{"agent":"research","task":"Say hello."}`))
				}
			})
			expect(t.run("", arg), want)
		}}
	}
	return []job{
		{long, "CLI, `run`", 1000, func(t *trial, n int) { longRun(t, n) }},
		{long, "CLI, `show`", 1000, afterLongRun("calculate", "show", "last")},
		{long, "CLI, `show --json`", 1000, afterLongRun("tool_calls", "show", "last", "--json")},
		{long, "CLI, `resume`", 1000, afterLongRun(lastWord, "resume", "last", "--max-turns=2000")},
		{long, "HTTP, the run and its events", 1000, getLongRun},
		{"Chat of 300 messages", "CLI, pipe", 300, chat},
		startUp("--version", "shirabe"), startUp("models", "claude-"), startUp("runs", "Say hello."),
	}
}

// longRun stores a run that stops at a limit of so many turns, and returns its id.
func longRun(t *trial, turns int) string {
	t.script = func(r *ct.Request) ct.Reply {
		if r.Turn() >= turns {
			return ct.Say(lastWord)
		}
		return ct.Turn(ct.Thinking(sentence(r.Turn())), ct.ToolUse("calculate", fmt.Sprintf(`{"expression":"%d * 1.1"}`, r.Turn())))
	}
	run := t.run("", "run", "--json", "--owner=default", "--max-cost=1000", fmt.Sprint("--max-turns=", turns), "Add tax to each price.")
	expect(run, fmt.Sprintf("%d * 1.1", turns-2))
	return runID(run)
}

func getLongRun(t *trial, n int) {
	path, late := "/v1/runs/"+longRun(t, n), fmt.Sprintf("%d * 1.1", n-2)
	t.serve(func(server *client) {
		expect(server.send(http.MethodGet, path, ""), late)
		expect(server.send(http.MethodGet, path+"/events", ""), "event: run")
	})
}

func chat(t *trial, n int) {
	t.script = func(r *ct.Request) ct.Reply { return ct.Say(fmt.Sprint(japanese(600), r.Turn()+1)) }
	expect(t.run(lines(n, sentence), "chat", "--max-cost=1000"), fmt.Sprint(lastWord, n))
}
