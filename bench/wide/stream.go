//go:build linux

package main

import (
	"io"
	"net/http"
	"time"

	"github.com/creack/pty"

	ct "github.com/shirabe-agent/shirabe/claudetest"
)

// plainAgent is an agent file with no tools and no checks.
const plainAgent = "---\nname: writer\ndescription: Writes.\n---\nWrite.\n"

func streamJobs() []job {
	const name, size = "Streamed Japanese answer, 100 kB", 100_000
	return []job{
		{name, "CLI, pipe", size, func(t *trial, n int) {
			t.play(ct.Say(japanese(n)))
			expect(t.run("", "run", "Write."), lastWord)
		}},
		{name, "CLI, terminal", size, streamToTerminal},
		{name, "HTTP, with a listener", size, streamOverHTTP},
		{name, "MCP", size, streamOverMCP},
	}
}

// pacedAnswer is slow enough for live text to be drawn or sent many times.
func pacedAnswer(size int) ct.Reply { return ct.Say(japanese(size)).Paced(20 * time.Microsecond) }

func streamToTerminal(t *trial, n int) {
	t.play(pacedAnswer(n))
	cmd := t.command("run", "Write.")
	cmd.Stderr = nil // so that it goes to the terminal too
	terminal := must(pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 100}))
	defer terminal.Close()
	shown, _ := io.ReadAll(terminal) // a terminal ends with an error
	check(cmd.Wait())
	expect(string(shown), lastWord)
}

func streamOverHTTP(t *trial, n int) {
	t.play(pacedAnswer(n))
	t.serve(func(server *client) {
		id := runID(server.send(http.MethodPost, "/v1/runs", `{"agent":"writer","task":"Write."}`))
		events := server.send(http.MethodGet, "/v1/runs/"+id+"/events", "")
		expect(events, "event: text")
		expect(events, lastWord)
	}, "--agent", t.write("writer.md", plainAgent))
}

func streamOverMCP(t *trial, n int) {
	t.play(ct.Say(japanese(n)))
	expect(callAgent(t, "writer", "--agent", t.write("writer.md", plainAgent)), lastWord)
}
