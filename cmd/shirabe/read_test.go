package main

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/shirabe-agent/shirabe/claudetest"
)

func TestPipedTextKeepsItsContent(t *testing.T) {
	t.Parallel()
	const text = "\t# not a heading  \n| a | `b` |\n\f\u05e9\u05dc\u05d5\u05dd\u200f! \u2067x\u2069\t**経費**\u3000\n"
	const coloured = "\x1b[1;31m" + text
	u := newUser(t, claudetest.Say(coloured))
	u.write("build.sh", coloured)
	equal(t, "read", u.run(0, "read", "build.sh").stdout, text)
	equal(t, "read --plain", u.run(0, "read", "build.sh", "--plain").stdout, text)
	equal(t, "the answer", u.run(0, "run", "Go").stdout, text)
	u.run(0, "show", "last", "-o", "answer.md")
	equal(t, "the saved answer", u.read("answer.md"), text)
}

// halfScanned has text on its first page and an image on its second.
const halfScanned = `%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Count 2/Kids[3 0 R 4 0 R]/MediaBox[0 0 600 800]>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/Contents 5 0 R/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Type/Page/Parent 2 0 R/Contents 6 0 R>> endobj
5 0 obj <</Length 44>> stream
BT /F 10 Tf 50 750 Td (Rent is monthly) Tj ET
endstream endobj
6 0 obj <</Length 34>> stream
BI /W 1 /H 1 /BPC 8 /CS /G ID x EI
endstream endobj
trailer <</Root 1 0 R>>
%%EOF
`

func TestScannedPagesAreNamed(t *testing.T) {
	t.Parallel()
	const note = "were not read: 2"
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(halfScanned)) }))
	defer site.Close()
	u := newUser(t, claudetest.Call("search_files", `{"query":"rent"}`), claudetest.Turn(
		claudetest.ToolUse("read_file", `{"path":"lease.pdf"}`),
		claudetest.ToolUse("web_fetch", `{"url":"`+site.URL+`/lease.pdf"}`),
	), claudetest.Say("Monthly."), claudetest.Say("Monthly."))
	u.write("lease.pdf", halfScanned)

	contains(t, u.run(0, "read", "lease.pdf").stderr, note)
	contains(t, u.run(0, "search", "--docs", ".", "rent").stderr, note)
	u.run(0, "run", "--dir", ".", "--tools", "read_file,search_files,web_fetch", "--allow-host", "127.0.0.1", "When?")
	results := append(u.api.Requests()[1].ToolResults(), u.api.LastRequest().ToolResults()...)
	equal(t, "results", len(results), 3)
	for _, result := range results {
		contains(t, result.Text, "Rent is monthly", note)
	}
	u.piping(halfScanned).run(0, "run", "When?")
	contains(t, string(u.api.LastRequest().Body), note)
}
