package main

import (
	"fmt"
	"testing"

	ct "github.com/shirabe-agent/shirabe/claudetest"
)

func TestEveryFrontEndCanQuery(t *testing.T) {
	t.Parallel()
	const question = "What was sold?"
	for name, ask := range map[string]func(*user){
		"run": func(u *user) { u.run(0, "run", "--dir", "data", question) },
		"an agent file": func(u *user) {
			u.run(0, "run", "--agent", u.write("a.md", "---\ntools: query_tables\n---\n"), question)
		},
		"mcp": func(u *user) { u.askOverMCP("research", question, "--docs", "data") },
		"serve": func(u *user) {
			s := u.with("SHIRABE_TOKEN=" + serverToken).listening("serve")
			id := s.upload("sales.csv", u.read("data/sales.csv"))
			s.call(200, serverToken, "/v1/runs?wait=1m", fmt.Sprintf(`{"agent":"research","task":%q,"documents":[%q]}`, question, id))
			s.terminate()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t, ct.Call("query_tables", `{"sql":"SELECT sum(amount) AS total FROM sales"}`), ct.Turn(ct.Cite("The total is 1,144.", "1144")))
			u.write("data/sales.csv", "region,amount\nEast,\"1,200\"\nWest,(56)\n")
			ask(u)
			contains(t, u.api.Requests()[1].ToolResults()[0].Text, "| 1144 |")
		})
	}
}
