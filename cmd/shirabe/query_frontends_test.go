package main

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	ct "github.com/shirabe-agent/shirabe/claudetest"
)

// upload gives a server a document, and returns its id.
func (s service) upload(name, text string) string {
	s.t.Helper()
	body := fmt.Sprintf("--b\r\nContent-Disposition: form-data; name=file; filename=%q\r\n\r\n%s\r\n--b--\r\n", name, text)
	req, err := http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.url+"/v1/uploads", strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	req.Header.Set("Authorization", "Bearer "+serverToken)
	req.Header.Set("Content-Type", "multipart/form-data; boundary=b")
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		s.t.Fatal(err)
	}
	defer res.Body.Close()
	uploaded := decode[struct{ Documents []struct{ ID string } }](output{t: s.t, stdout: s.readAll(res.Body)})
	if len(uploaded.Documents) != 1 {
		s.t.Fatalf("the upload got %s", res.Status)
	}
	return uploaded.Documents[0].ID
}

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
			s := u.with("SHIRABE_TOKEN="+serverToken).listening("serve")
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
