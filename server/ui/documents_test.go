package ui_test

import (
	"bytes"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	ct "github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/dbtest"
	"github.com/shirabe-agent/shirabe/tools/web"
)

const (
	mealRule      = "Crew get $40 a day for meals."
	inWindows1252 = "H\xf4tel: \x80150"
)

// stock puts a document in a collection, which it makes if need be.
func (s *site) stock(collection, name, text string) {
	s.t.Helper()
	path := "collections/" + url.PathEscape(collection)
	s.send(http.MethodPut, path, "application/json", http.NoBody)
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	part, err := form.CreateFormFile("file", name)
	must(s.t, err)
	_, err = io.WriteString(part, text)
	must(s.t, err)
	must(s.t, form.Close())
	s.send(http.MethodPost, path+"/documents", form.FormDataContentType(), &body)
}

func TestAQuestionPicksCollectionsAndAFollowUpBringsMore(t *testing.T) {
	const taxiRule = "A taxi is paid after midnight."
	s := newSite(t, ct.NewServer(
		ct.Call("search_files", `{"query":"hotel meals"}`), citeHotel(),
		ct.Call("search_files", `{"query":"meals taxi"}`), ct.Turn(ct.Cite("It is $40 a day. ", mealRule), ct.Cite("Taxis are paid after midnight.", taxiRule))))
	s.stock("Travel", "hotels.md", hotelRule)
	s.stock("Galley", "meals.md", mealRule)
	p := s.visit()
	p.open("#/?collection=Travel")
	p.see("label:has([value=Travel]:checked)", "1 document")
	p.click("[value=support]")
	p.wantCount(".picker:disabled", 1)
	p.ask("research", "What may crew spend?")
	p.see("article", "The limit is $150 a night.")
	p.see(".reads", "Travel")
	if found := s.claude.LastToolResult(); strings.Contains(found, mealRule) {
		t.Errorf("a collection that was not picked was searched: %s", found)
	}

	p.click(".pick")
	p.wantCount(".picker label", 1)
	p.click("[value=Galley]")
	p.attach(file(t, "taxis.md", taxiRule))
	p.followUp("And for meals and taxis?")
	p.see("article", "Taxis are paid after midnight.")
	p.until(`all(".question h2")[0].textContent === "And for meals and taxis?"`)
	p.see(".reads", "Galley")
	p.see(".reads", "taxis.md")
	p.wantCount(".files li, .pick, .picker", 0)
}

func TestFilesForARunOnTheWebGoToANewRun(t *testing.T) {
	s := emptySite(t, ct.NewServer(ct.Say("I found nothing."), ct.Call("search_files", `{"query":"hotel"}`), citeHotel()))
	var err error
	s.pages, err = web.New(web.Options{})
	must(t, err)
	s.driver = s.startProcess(dbtest.SQLite(t))
	s.startWorker()
	s.listen(s.driver.handler)
	p := s.visit()
	p.ask("research", "What may crew spend?")
	p.see("article", "I found nothing.")

	p.attach(file(t, "hotels.md", hotelRule))
	p.followUp("And by this file?")
	p.see(".refusal", "cannot be given your files")
	p.click(".refusal button")
	p.see("article", "The limit is $150 a night.")
	p.see(".reads", "hotels.md")
}

func TestAnEncodingCanBeChosen(t *testing.T) {
	s := newSite(t, ct.NewServer(ct.Call("search_files", `{"query":"hôtel"}`), ct.Turn(ct.Cite("It is €150.", "Hôtel: €150"))))
	p := s.visit()
	p.attach(file(t, "rules.txt", inWindows1252))
	p.see("[data-state=warned]", "Choose the one it was saved in.")
	if shown := eval[string](p, `all(".files")[0].innerText`); strings.Contains(shown, "--") {
		t.Errorf("a flag is named: %s", shown)
	}
	p.tabTo(".encoding")
	p.press("W") // Western European
	p.until(`all("[data-state=ready]").length === 1 && focused().value === "windows-1252"`)
	p.ask("research", "What is the limit?")
	p.see("article .cite", "")
}

// Only one of the two servers has a worker. What starts, follows or stops a run goes to
// the other, and the rest of the page's requests alternate between them.
func TestTwoServersOnPostgreSQL(t *testing.T) {
	watching, writing := make(chan struct{}), make(chan struct{})
	s := emptySite(t, ct.NewServer(
		ct.Turn(ct.Hold(watching), ct.Thinking("The policy should say."), ct.ToolUse("search_files", `{"query":"hotel meals"}`)),
		ct.Turn(ct.Hold(writing), ct.Cite("The limit is $150 a night. ", hotelRule), ct.Cite("Meals are $40 a day.", mealRule)),
		ct.Say("Still going.").Stall(),
		ct.Call("refund", firstRefund), ct.Say("That is settled.")))
	database := dbtest.Postgres(t)
	front := s.startProcess(database)
	s.driver = s.startProcess(database)
	s.startWorker()
	var requests atomic.Int64
	s.listen(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		steers := strings.Contains(r.URL.Path, "/runs") && (r.Method == http.MethodPost || strings.HasSuffix(r.URL.Path, "/events"))
		if steers || requests.Add(1)%2 == 0 {
			front.handler.ServeHTTP(w, r)
		} else {
			s.driver.handler.ServeHTTP(w, r)
		}
	}))
	s.stock("Galley", "meals.md", mealRule)

	p := s.visit()
	p.click("[value=Galley]")
	p.ask("research", "What may crew spend?", file(t, "policy.md", hotelRule))
	p.see(".bar .badge", "Running")
	close(watching)
	p.see(".call[data-status=done]", "Search the files")
	s.http.CloseClientConnections()
	close(writing)
	p.see("article", "Meals are $40 a day.")
	p.wantCount("article .cite", 2)
	p.wantCount(".call", 1)

	p.followUp("In every port?")
	s.awaitRequests(3)
	p.click("#cancel")
	p.see(".outcome", "The run was cancelled.")
	p.do(chromedp.Reload())
	p.see(".outcome", "The run was cancelled.")
	p.see("article .cite", "")

	p.ask("support", "Refund the late crossing.")
	p.see(".decision", "")
	p.click(`[href="#/approvals"]`)
	p.see("h1", "Approvals")
	p.click(".approve")
	p.see(".verdict", "Approved.")
	p.click(".decision a")
	p.see("article", "That is settled.")
	s.wantRefunds(firstRefund)

	p.open("#/history")
	p.click("#search")
	p.press("crew" + kb.Enter)
	p.until(`shown(".task").map((e) => e.textContent).join() === "What may crew spend?"`)
}
