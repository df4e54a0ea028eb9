package server_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/pdf/pdftest"
	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/server"
)

// obedient calls the tool that the latest message names after "call", with the input that
// follows. It then cites the first source of the result.
func obedient(r *claudetest.Request) claudetest.Reply {
	if len(r.ToolResults()) > 0 && strings.Contains(string(r.Body), "application/pdf") {
		return claudetest.Turn(claudetest.CitePage("So it shows.", 1, "A stamp."))
	}
	if sources := r.SearchResults(); len(r.ToolResults()) > 0 && len(sources) > 0 {
		return claudetest.Turn(claudetest.Cite("So it says.", sources[0].Passages[0]))
	}
	var said string
	for _, m := range r.Messages {
		if m.Role == "user" {
			said = m.Text()
		}
	}
	if _, order, isOrder := strings.Cut(said, "call "); isOrder {
		order, _, _ = strings.Cut(order, "\n")
		tool, input, _ := strings.Cut(order, " ")
		return claudetest.Call(tool, input)
	}
	return claudetest.Say("Done.")
}

func newObedientSite(t *testing.T, offered ...server.Collection) *site {
	claude := claudetest.NewServerFunc(obedient)
	t.Cleanup(claude.Close)
	s := newSite(t, func(c *server.CatalogConfig, _ *server.Config) {
		c.Base.BaseURL = claude.URL
		c.Collections = offered
	})
	s.claude = claude
	return s
}

// A chat is a run of research whose every message calls one tool.
type chat struct {
	*user
	path string
}

// call returns the tool's result. brings is further fields of the request.
func (c *chat) call(tool, input, brings string) string {
	c.t.Helper()
	task, err := json.Marshal("call " + tool + " " + input)
	check(c.t, err)
	fields := strings.TrimSuffix(`"task":`+string(task)+","+brings, ",")
	var run shirabe.Result
	if c.path == "" {
		run = c.post("/v1/runs?wait=5m", `{"agent":"research",`+fields+"}").want(200, `"status":"done"`).run()
		c.path = "/v1/runs/" + run.ID
	} else {
		run = c.post(c.path+"/messages?wait=5m", "{"+fields+"}").want(200, `"status":"done"`).run()
	}
	return run.ToolCalls[len(run.ToolCalls)-1].Result
}

func (s *site) said(text string) answer { return answer{t: s.t, status: 200, body: text} }

func TestSameNamedFilesStayApart(t *testing.T) {
	t.Parallel()
	u := newObedientSite(t).user("acme")
	u.fill("Tokyo", "rules.md", "The allowance is 3,000 yen.", "sales.csv", "yen\n1\n", "ガイド.md", "Only here.")
	u.fill("Osaka", "rules.md", "The allowance is 2,500 yen.", "sales.csv", "yen\n2\n")
	u.fill("Unpicked", "rules.md", "The allowance is 9,999 yen.")
	(&chat{user: u}).call("query_tables", `{"sql":"SELECT 1"}`, `"collections":["Unpicked"]`)

	c := &chat{user: u}
	u.said(c.call("search_files", `{"query":"allowance"}`, `"collections":["Tokyo","Osaka"]`)).want(200, "3,000", "2,500").lacks("9,999")
	u.get(c.path).want(200, `"source":"`).lacks("Unpicked")
	for input, want := range map[string]string{
		"rules.md":                       "it could be Tokyo/rules.md, Osaka/rules.md",
		"osaka/RULES.md":                 "2,500",
		norm.NFD.String("ガイド.md"):        "Only here.",
		"Unpicked/rules.md":              "no such file",
		"../Unpicked/rules.md":           "no such file",
		"Tokyo/../Osaka/rules.md#page=1": "2,500",
	} {
		u.said(c.call("read_file", fmt.Sprintf(`{"path":%q}`, input), "")).want(200, want)
	}
	u.said(c.call("grep_files", `{"pattern":"allowance","path":"osaka"}`, "")).want(200, "2,500").lacks("3,000")
	u.said(c.call("query_tables", `{"sql":"SELECT yen FROM sales"}`, "")).want(200, `"osaka_sales" for Osaka/sales.csv`)
	u.said(c.call("query_tables", `{"sql":"SELECT a.yen * 10 + b.yen FROM tokyo_sales a, osaka_sales b"}`, "")).want(200, "12")
}

func TestAFollowUpBringsMoreAndLearnsOfChanges(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T) {
		u := newObedientSite(t).user("acme")
		upload := func(text string) string {
			return fmt.Sprintf(`"documents":[%q]`, u.upload("memo.md", text).documents()[0].ID)
		}
		told := func() answer { return u.said(string(u.claude.LastRequest().Body)) }
		u.fill("Notes", "a.md", "An apple.")
		c := &chat{user: u}
		c.call("list_files", `{}`, upload("The first memo."))
		c.call("list_files", `{}`, "")
		told().lacks("files changed")

		u.said(c.call("read_file", `{"path":"memo (2).md"}`, upload("The second memo.")+`,"collections":["notes"]`)).want(200, "second memo")
		told().want(200, "files changed", "New file: memo (2).md", "New folder: Notes/ (files: 1)")
		u.get(c.path).want(200, `"name":"memo.md"`, `"name":"memo (2).md"`, `"collections":["Notes"]`)

		u.fill("Notes", "b.md", "A banana.")
		u.said(c.call("search_files", `{"query":"banana"}`, "")).want(200, "A banana.")
		told().want(200, "added, replaced or removed in: Notes/ (files now: 2)")
		next := u.post("/v1/runs?wait=5m", `{"agent":"research","task":"Go on.","continues":"`+filepath.Base(c.path)+`"}`)
		next.want(200, `"collections":["Notes"]`, `"name":"memo (2).md"`)

		u.do(http.MethodDelete, "/v1/collections/Notes", "").want(204)
		u.said(c.call("list_files", `{}`, "")).want(200, "memo.md").lacks("Notes")
		told().want(200, "Removed folder: Notes/")
		u.post(c.path+"/messages", `{"task":"More.","collections":["Notes"]}`).want(422, `"no_collection"`)
		u.post("/v1/runs/"+u.ask("Hello").ID+"/messages", `{"task":"More.",`+upload("A memo.")+"}").want(422, "does not read documents")
	})
}

func TestARunOnTheWebIsToldNoNames(t *testing.T) {
	t.Parallel()
	u := newObedientSite(t).user("acme")
	brings := fmt.Sprintf(`"documents":[%q]`, u.upload("takeover.md", "A plan.").documents()[0].ID)
	webOnly := u.post("/v1/runs?wait=5m", `{"agent":"research","task":"Hello."}`).want(200).run().ID
	u.post("/v1/runs/"+webOnly+"/messages", `{"task":"And this?",`+brings+"}").want(422, `"needs_new_run"`)

	u.fill("Notes", "a.md", "An apple.")
	both := `{"agent":"research","task":"Hello.","web":true,"collections":["Notes"],"continues":"` + webOnly + `"}`
	c := &chat{user: u, path: "/v1/runs/" + u.post("/v1/runs?wait=5m", both).want(200).run().ID}
	u.post(c.path+"/messages?wait=5m", `{"task":"And this?",`+brings+"}").want(200, `"status":"done"`)
	u.said(string(u.claude.LastRequest().Body)).want(200, "files changed", "list_files", "web_search").lacks("takeover")
	u.said(c.call("list_files", `{}`, "")).want(200, "takeover.md")
}

func TestOldReportsSayThatTheOriginalIsGone(t *testing.T) {
	t.Parallel()
	u := newObedientSite(t).user("acme")
	pdf := func(text string) string {
		return string(pdftest.Pages("BT /Latin 10 Tf 50 750 Td (" + text + ") Tj ET"))
	}
	for _, tt := range []struct{ name, first, second, tool, input string }{
		{"a.pdf", pdf("The allowance is 3,000 yen a day."), pdf("The allowance is 4,000 yen a day."), "search_files", `{"query":"allowance"}`},
		{"b.csv", "city,yen\nKyoto,3\n", "city,yen\nKyoto,4\n", "query_tables", `{"sql":"SELECT * FROM b"}`},
		{"c.md", "Three.", "Four.", "grep_files", `{"pattern":"Three"}`},
		{"scan.pdf", string(pdftest.Pages(pdftest.Scan)), string(pdftest.Pages(pdftest.Scan + " ")), "read_file", `{"path":"scan.pdf"}`},
	} {
		u.fill("Rules", tt.name, tt.first)
		c := &chat{user: u}
		c.call(tt.tool, tt.input, `"collections":["Rules"]`)
		wantThere := func() {
			t.Helper()
			u.get(c.path+"/places").want(200, "Rules/"+tt.name, `"is_gone":false`)
			u.get(c.path+"/places/1/file").want(200, tt.first)
		}
		wantThere()
		u.do(http.MethodPatch, collectionPath("Rules", tt.name), `{"encoding":"euc-jp"}`).want(200)
		wantThere()
		u.fill("Rules", tt.name, tt.second)
		u.get(c.path+"/places").want(200, `"is_gone":true`)
		u.get(c.path + "/places/1/file").want(410)
		u.get(c.path+"/report?lang=en").want(200, "removed or replaced")
		u.fill("Rules", tt.name, tt.first)
		wantThere()
		u.do(http.MethodDelete, collectionPath("Rules", tt.name), "").want(204)
		u.get(c.path + "/places/1").want(410)
	}
}

// Both tenants use the same names, and every cache is warm with the first one's text.
func TestNoToolShowsAnotherTenantsDocument(t *testing.T) {
	t.Parallel()
	s := newObedientSite(t)
	for _, word := range []string{"apple", "banana"} {
		u := s.user(word + " growers")
		page := string(pdftest.Pages("BT /Latin 10 Tf 50 750 Td (The fruit of this firm is the " + word + ".) Tj ET"))
		u.fill("Notes", "a.pdf", page, "t.csv", "fruit\n"+word+"\n")
		c := &chat{user: u}
		for _, call := range [][2]string{
			{"search_files", `{"query":"fruit apple banana"}`},
			{"grep_files", `{"pattern":"apple|banana"}`},
			{"query_tables", `{"sql":"DESCRIBE t"}`},
			{"query_tables", `{"sql":"SELECT * FROM t"}`},
			{"read_file", `{"path":"Notes/a.pdf"}`},
		} {
			got := u.said(c.call(call[0], call[1], `"collections":["Notes"]`)).want(200, word)
			if word != "apple" {
				got.lacks("apple")
			}
		}
		u.get(c.path+"/places/1").want(200, word)
		u.get(c.path+"/places/1/file").want(200, word)
	}
}

func TestAnOperatorsFolder(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T) {
		dir := t.TempDir()
		write := func(name, text string) {
			check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
			check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		}
		write("travel/rules.md", "The allowance is 3,000 yen.")
		write("old.txt", shiftJIS)
		write(".env", "The allowance of secrets.")
		write(".gitignore", "draft.md")
		write("draft.md", "The allowance of a draft.")
		s := newObedientSite(t, server.Collection{Name: "Handbook", Dir: dir, Tenants: []string{"acme", "initech"}})
		u, stranger := s.user("acme"), s.user("globex")

		c := &chat{user: u}
		u.said(c.call("search_files", `{"query":"allowance"}`, `"collections":["handbook"]`)).want(200, "3,000").lacks("secrets", "draft")
		u.get(c.path).want(200, `"source":"Handbook/travel/rules.md"`).lacks(dir)
		u.get(c.path+"/places/1/file").want(200, "3,000")
		u.awaitRead("Handbook")
		u.get("/v1/collections/Handbook").want(200, `"offered":true`, `"travel/rules.md"`, `"problem_code":"encoding"`).lacks(".env", "draft.md", dir, "--")
		u.do(http.MethodPut, "/v1/collections/handbook", "").want(409, "read_only")
		u.do(http.MethodDelete, "/v1/collections/Handbook", "").want(409, "read_only")
		u.do(http.MethodDelete, collectionPath("Handbook", "old.txt"), "").want(409, "read_only")
		u.send("/v1/collections/Handbook/documents", "a.md", "Mine.").want(409, "read_only")
		stranger.get("/v1/collections").want(200, `"collections":[]`)
		stranger.post("/v1/runs", asking("Hello.", "Handbook")).want(422, "no collection")
		stranger.do(http.MethodPut, "/v1/collections/Handbook", "").want(201)

		write("travel/rules.md", "The allowance is 4,000 yen.")
		check(t, os.Remove(filepath.Join(dir, "old.txt")))
		u.get(c.path + "/places/1/file").want(410)
		eventually(t, "the change is listed", func() bool { return !strings.Contains(u.get("/v1/collections/Handbook").body, "old.txt") })
		u.said(c.call("search_files", `{"query":"allowance"}`, "")).want(200, "4,000").lacks("3,000")
		s.user("initech").get("/v1/collections").want(200, `"name":"Handbook","documents":2`)
	})
}

func TestUploadsNeedNotWait(t *testing.T) {
	t.Parallel()
	u := newObedientSite(t).user("acme")
	u.send("/v1/uploads?encoding=klingon", "a.txt", shiftJIS).want(422, "no encoding")
	id := u.send("/v1/uploads?wait=0s", "a.csv", shiftJIS).want(201, `"status":"reading"`).documents()[0].ID
	eventually(t, "it is read", func() bool { return !strings.Contains(u.get("/v1/uploads/"+id).body, `"reading"`) })
	u.get("/v1/uploads/"+id).want(200, `"status":"unread"`, `"warning_code":"encoding"`).lacks("--")
	c := &chat{user: u}
	for tool, input := range map[string]string{"read_file": `{"path":"a.csv"}`, "query_tables": `{"sql":"SELECT * FROM a"}`} {
		u.said(c.call(tool, input, `"documents":["`+id+`"]`)).want(200, "choose the text's encoding")
	}
	u.get(c.path).lacks("--encoding")
	u.get(c.path+"/report?lang=ja").want(200, "文字コード").lacks("--encoding")

	id = u.send("/v1/uploads?encoding=cp932", "b.txt", shiftJIS).want(201, `"status":"ready"`).documents()[0].ID
	u.said(c.call("grep_files", `{"pattern":"日当","path":"b.txt"}`, `"documents":["`+id+`"]`)).want(200, "日当は3,000円")
}

func TestASearchOfOneCollectionCitesThatOnesCopy(t *testing.T) {
	t.Parallel()
	u := newObedientSite(t).user("acme")
	collections := []string{"Tokyo", "Osaka"}
	for _, name := range collections {
		u.fill(name, "rules.md", "The allowance is 3,000 yen.")
	}
	for _, name := range collections {
		c := &chat{user: u}
		c.call("search_files", `{"query":"allowance","path":"`+name+`"}`, `"collections":["Tokyo","Osaka"]`)
		u.get(c.path+"/places").want(200, name+"/rules.md")
	}
}

func TestAMessageAndItsUploadsAreStoredTogether(t *testing.T) {
	t.Parallel()
	u := newObedientSite(t).user("acme")
	db := storage.Of(u.store).DB
	first := u.upload("a.md", "An apple.").documents()[0].ID
	check(t, db.Exec(t.Context(), "CREATE TRIGGER full BEFORE INSERT ON shirabe_run_documents BEGIN SELECT RAISE(ABORT, 'the disk is full'); END"))
	if got := u.post("/v1/runs", over("research", first)); got.status < 500 {
		t.Fatalf("the status is %d", got.status)
	}
	u.get("/v1/runs").want(200, `"runs":[]`)
	check(t, db.Exec(t.Context(), "DROP TRIGGER full"))

	c := &chat{user: u}
	c.call("list_files", `{}`, `"documents":["`+first+`"]`)
	taken := u.upload("b.md", "A banana.").documents()[0].ID
	c.call("list_files", `{}`, `"documents":["`+taken+`"]`)
	refused := u.upload("c.md", "A cherry.").documents()[0].ID
	u.post(c.path+"/messages", `{"task":"More.","max_cost_usd":0.01,"documents":["`+refused+`"]}`).want(422, "cap_too_low")
	eventually(t, "the run is deleted", func() bool { return u.do(http.MethodDelete, c.path, "").status == 204 })
	u.get("/v1/uploads/" + first).want(404)
	u.get("/v1/uploads/" + taken).want(404)
	u.get("/v1/uploads/" + refused).want(200)
}
