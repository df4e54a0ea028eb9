package main

import (
	"strings"
	"testing"

	ct "github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/pdf/pdftest"
)

func TestAReportShowsThePageOnlyWhileTheFileIsTheSame(t *testing.T) {
	t.Parallel()
	u := newUser(t, ct.Call("search_files", `{"query":"tea"}`), ct.Turn(ct.Cite("Tea costs 900 yen.", "900 yen")))
	u.write("docs/menu.pdf", string(pdftest.Pages(pdftest.Lines("A pot of tea costs 900 yen at the counter."))))
	u.run(0, "run", "--dir=docs", "-o", "first.html", "How much is tea?")
	contains(t, u.read("first.html"), `<img src="data:image/png;base64,`, "<mark>900</mark>")

	away := u.elsewhere()
	away.run(0, "show", "last", "-o", "again.html")
	contains(t, away.read("again.html"), `<img src="data:image/png;base64,`)

	u.write("docs/menu.pdf", string(pdftest.Pages(pdftest.Lines("A pot of tea costs 950 yen at the counter."))))
	away.run(0, "show", "last", "-o", "later.html")
	contains(t, away.read("later.html"), "the file has changed since it was read", "<mark>900</mark>")
	if strings.Contains(away.read("later.html"), "<img") {
		t.Error("the report shows another version of the file")
	}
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
