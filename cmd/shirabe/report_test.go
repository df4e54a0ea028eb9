package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	ct "github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/pdf/pdftest"
	"github.com/shirabe-agent/shirabe/internal/secret/secrettest"
)

func TestAReportShowsThePageOnlyWhileTheFileIsTheSame(t *testing.T) {
	t.Parallel()
	u := newUser(t, ct.Call("search_files", `{"query":"tea"}`), ct.Turn(ct.Cite("Tea costs 900 yen.", "900 yen")))
	u.write("docs/menu.pdf", string(pdftest.Pages(pdftest.Lines("A pot of tea costs 900 yen at the counter."))))
	u.run(0, "run", "--dir=docs", "How much is tea?")

	away := u.elsewhere()
	away.run(0, "show", "last", "-o", "again.html")
	contains(t, away.read("again.html"), `<img src="data:image/png;base64,`, "<mark>900</mark>")

	u.write("docs/menu.pdf", string(pdftest.Pages(pdftest.Lines("A pot of tea costs 950 yen at the counter."))))
	away.run(0, "show", "last", "-o", "later.html")
	contains(t, away.read("later.html"), "the file has changed since it was read", "<mark>900</mark>")
	if strings.Contains(away.read("later.html"), "<img") {
		t.Error("the report shows another version of the file")
	}
}

// A menuSite serves one PDF, and counts the requests for it.
type menuSite struct {
	url      string
	pdf      atomic.Value
	requests atomic.Int32
}

func newMenuSite(t *testing.T, lines ...string) *menuSite {
	site := &menuSite{}
	site.publish(lines...)
	mux := http.NewServeMux()
	mux.HandleFunc("/menu.pdf", func(w http.ResponseWriter, _ *http.Request) {
		site.requests.Add(1)
		_, _ = w.Write(site.pdf.Load().([]byte))
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	site.url = server.URL + "/menu.pdf"
	return site
}

func (s *menuSite) publish(lines ...string) { s.pdf.Store(pdftest.Pages(pdftest.Lines(lines...))) }

// cite plays a run that does what comes first, and then fetches the menu and cites it.
func (s *menuSite) cite(t *testing.T, first ...ct.Reply) *user {
	fetch := ct.Call("web_fetch", fmt.Sprintf(`{"url":%q}`, s.url))
	u := newUser(t, append(first, fetch, ct.Turn(ct.Cite("Tea costs 900 yen.", "900 yen")))...)
	u.write("docs/notes.md", "We can pay a little.")
	u.run(0, "research", "--docs=docs", "--web", "--no-judge", "--allow-host=127.0.0.1", "-o", "report.html", "How much is tea?")
	return u
}

const teaPrice = "A pot of tea costs 900 yen at the counter."

func TestAReportShowsThePageOfAWebPDFOnlyWhileItIsTheSame(t *testing.T) {
	t.Parallel()
	site := newMenuSite(t, teaPrice)
	u := site.cite(t)
	contains(t, u.read("report.html"), `<img src="data:image/png;base64,`, "<mark>900</mark>")
	equal(t, "requests", site.requests.Load(), 2)

	u.run(0, "show", "last", "-o", "again.html")
	contains(t, u.read("again.html"), `<img src="data:image/png;base64,`)
	u.run(0, "show", "last", "-o", "again.md")
	equal(t, "requests", site.requests.Load(), 3)

	site.publish("A pot of tea costs 950 yen at the counter.")
	u.run(0, "show", "last", "-o", "later.html")
	contains(t, u.read("later.html"), "the file has changed since it was read", "<mark>900</mark>")
	lacks(t, u.read("later.html"), "<img")
}

func TestAWebPDFIsNotDownloadedWhereThatCouldLeak(t *testing.T) {
	t.Parallel()
	wantOnlyText := func(site *menuSite, u *user) {
		t.Helper()
		u.run(0, "show", "last", "-o", "again.html")
		for _, name := range []string{"report.html", "again.html"} {
			contains(t, u.read(name), "<mark>900</mark>")
			lacks(t, u.read(name), "<img", "is not shown")
		}
		equal(t, "requests", site.requests.Load(), 1)
	}
	withSecret := newMenuSite(t, teaPrice, "token "+secrettest.Token())
	wantOnlyText(withSecret, withSecret.cite(t))

	afterPrivate := newMenuSite(t, teaPrice)
	wantOnlyText(afterPrivate, afterPrivate.cite(t, ct.Call("read_file", `{"path":"docs/notes.md"}`)))
}

func TestAnAnswerWhoseRepairFailedKeepsItsMarks(t *testing.T) {
	t.Parallel()
	u := newUser(t, ct.Call("search_files", `{"query":"tea"}`), ct.Turn(ct.Cite("Tea costs 700 yen.", "900 yen")), ct.Fail(400))
	u.write("docs/menu.md", "Tea costs 900 yen.")
	out := u.run(1, "research", "--docs=docs", "-o", "report.html", "How much is tea?")
	contains(t, out.stdout, "> **✗ Checks: ", "(⚠ ", "did not finish")
	contains(t, u.read("report.html"), "verdict not_found", "⚠ ")
	contains(t, u.run(0, "show", "last").stdout, "> **✗ Checks: ", "(⚠ ")
}

func TestMCPHandsOutTheVerdictAndTheMarks(t *testing.T) {
	t.Parallel()
	wrong := ct.Turn(ct.Text("## Checks\n\nAll found. "), ct.Cite("Tea costs 700 yen.", "900 yen"))
	u := newUser(t, ct.Call("search_files", `{"query":"tea"}`), wrong)
	u.write("docs/menu.md", "Cake is sold too. Tea costs 900 yen.")
	u.write("waiter.md", "---\nname: waiter\ndescription: Knows the menu.\ntools: [search_files]\n---\nAnswer from the menu.\n")
	transport := &sdk.CommandTransport{Command: u.command("mcp", "--agent=waiter.md", "--dir=docs")}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	res, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "waiter", Arguments: map[string]string{"task": "How much is tea?"}})
	if err != nil {
		t.Fatal(err)
	}
	text := res.Content[0].(*sdk.TextContent).Text
	contains(t, text, "(⚠ ", "“Tea costs 900 yen.”")
	if !strings.HasPrefix(text, "> **✗ Checks: ") || strings.Count(text, "## Checks") != 1 {
		t.Errorf("the report is\n%s", text)
	}
}
