package report

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	"golang.org/x/net/html"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence/check"
	"github.com/shirabe-agent/shirabe/evidence/internal/prose"
)

const pageURL = "https://example.com/report"

// checked returns a checked result in which text between { and } cites the passage.
func checked(t *testing.T, text, passage string) *shirabe.Result {
	t.Helper()
	return recheck(t, answered(t, text, passage).res)
}

func recheck(t *testing.T, res *shirabe.Result) *shirabe.Result {
	t.Helper()
	v, err := check.Checker{}.Check(t.Context(), res)
	if err != nil {
		t.Fatal(err)
	}
	res.Checks = v.Checks
	return res
}

// answerIn returns what a report in Markdown has between its verdict and its checks.
func answerIn(markdown string) string {
	_, answer, _ := strings.Cut(markdown, "\n\n")
	answer, _, _ = strings.Cut(answer, "\n\n## ")
	return answer
}

func bodyOf(page string) string {
	_, body, _ := strings.Cut(page, "</head>")
	return body
}

// both checks that each form of the report has all of want, or with a leading !
// lacks it.
func both(t *testing.T, res *shirabe.Result, o Options, want ...string) {
	t.Helper()
	has(t, Markdown(res, o), want...)
	has(t, html.UnescapeString(bodyOf(pageOf(t, res, o))), want...)
}

func TestMarksAndMarkdownSurvive(t *testing.T) {
	for _, tt := range [][2]string{
		{"{It is 5.\n\n}Next.", "It is 5.[^1]\n\nNext."},
		{"{It is 6}(or so){!}", "It is 6 (⚠ the figure is not in the cited passage)[^1]\\(or so)\\![^1]"},
		{"| a | b |\n|-|-:|\n{| `x\\|y` | 5 |\n}", "| a | b |\n|---|---:|\n| `x\\|y` | 5[^1] |"},
		{"{See [the page](" + pageURL + ")} and {`code`}.", "See [the page](" + pageURL + ")[^1] and `code`[^1]."},
		{"{```go\nx := <b>\n```\n}", "```go\nx := <b>\n```\n\n[^1]"},
		{"3. a\n   - {**「五」**です}\n4. b_c_d & *e* < f", "3. a\n   - **「五」** です[^1]\n4. b_c_d & *e* < f"},
		{"{x} ![alt](https://evil.example/p.png) <img src=x> https://evil.example/?q", "x[^1] alt &lt;img src=x> `https://evil.example/?q` (⚠ the link is to no page that was retrieved)"},
		{"{x} [^1] \x1b[31m", "x[^1] \\[^1\\] \\[31m"},
	} {
		got := answerIn(Markdown(checked(t, tt[0], "It is 5. 五 31m"), Options{}))
		if got != tt[1] {
			t.Errorf("%q:\n got %q\nwant %q", tt[0], got, tt[1])
		}
	}
}

func TestOnlyCitedPassagesAreShown(t *testing.T) {
	res := checked(t, "I will search.{It is 5.}", "It is 5."+strings.Repeat(" More.", 1000)+" The end.")
	res.Preamble = res.Citations[0].Start
	res.ToolCalls = []shirabe.ToolCall{{Name: "read_file", Input: json.RawMessage(`{"path":"a.md"}`), Result: "An uncited secret."}}
	both(t, res, Options{}, "It is ", "!More.", "2026-03-01", "p. 3", "not that they prove", "!uncited secret", "!The end", "!I will search")
}

func TestEvidenceFromAScanSaysSo(t *testing.T) {
	res := checked(t, "{The fee is 900 yen.}", "The fee is 900 yen.")
	res.Sources[0].Layout = &shirabe.Layout{OCR: true}
	both(t, res, Options{}, "can misread a figure", "read by OCR")
}

func TestJapanese(t *testing.T) {
	res := checked(t, "{6件です。}", "5件です。")
	res.Task = "売上は？"
	both(t, res, Options{Files: 12, Skipped: []Skip{{"a.pdf", "encrypted"}}}, "出典", "3ページ", "⚠ 出典の記載は", "12件", "a.pdf", "!Sources", "!%!")
}

func TestCitationsFromNowhere(t *testing.T) {
	res := checked(t, "{It is 5.}", "An invented passage.")
	res.Sources = nil
	both(t, recheck(t, res), Options{}, "Nothing was found", "no such source", "!invented passage", "!example.com", "![^1]", `!class="cite`)
}

func TestAnUncheckedAnswerSaysSo(t *testing.T) {
	res := checked(t, "{It is 5.}", "It is 5.")
	res.Checks, res.Status, res.Reason = nil, shirabe.StatusLimit, "max_cost"
	both(t, res, Options{}, "stopped at the spending cap", "0 of 1 found, 1 unchecked")
	if Passes(res) {
		t.Error("it passes")
	}
}

func TestPasses(t *testing.T) {
	for text, want := range map[string]bool{"{It is 5.}": true, "{It is 6.}": false, "{It is 5.} Or 7.": false, "No citation.": false} {
		if got := Passes(checked(t, text, "It is 5.")); got != want {
			t.Errorf("Passes(%q) = %t", text, got)
		}
	}
}

func TestLanguage(t *testing.T) {
	for _, tt := range [][3]string{
		{"経費の上限は？", "en_US", "ja"}, {"経費精算", "", "ja"}, {"Go の context package とは", "C", "ja"},
		{"What does the word すし mean here?", "ja_JP.UTF-8", "en"}, {"Explain 経費 rules", "ja_JP", "en"},
		{"Kubernetes", "ja_JP.UTF-8", "ja"}, {"", "", "en"},
	} {
		if got := Language(tt[0], tt[1]); got != tt[2] {
			t.Errorf("Language(%q, %q) = %s", tt[0], tt[1], got)
		}
	}
}

// FuzzTextStaysText puts the same text wherever a model or a source can write.
func FuzzTextStaysText(f *testing.F) {
	for _, seed := range []string{
		"<script>alert(1)</script>", "{a} <img src=https://evil.example/x>", "![a](https://evil.example/x)", "![a][r]\n\n[r]: //evil.example/x",
		"[a](javascript:alert(1))", "<javascript:alert(1)>", "{!}[a](" + pageURL + ` "t")`, "{a}(javascript:x)", "<\x01b>", "&lt;b&gt; &#91;a](b)",
		`https://a.example/"><b>)![x](y`, "| a |\n|-|\n| `\\|<b>` |", "``` `\n<b>\n````", "- ```\n  <b>", `http://"`, "<div>\n\n*a*", "\x1b]8;;x\a\u202e",
		"www.evil.example/x", "a`b@evil.example`", "a`b`@evil.example", "(WWW.evil.example) ftp://evil.example", "`a`www.evil.example`b`", "www&#46;evil.example",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "")
		res := checked(t, text, text)
		res.Task, res.Reason, res.Model = text, text, text
		res.Sources = append(res.Sources, shirabe.Source{Location: text, Title: text, Date: text})
		res.Citations = append(res.Citations, shirabe.Citation{Start: len(res.Text), End: len(res.Text), Location: text, Quote: text})
		input, _ := json.Marshal(map[string]string{"task": text})
		res.ToolCalls = []shirabe.ToolCall{{Name: text, Turn: 1, Input: input, IsError: true, Result: text}}
		o := Options{Skipped: []Skip{{text, text}}}

		inspectMarkdown(t, Markdown(recheck(t, res), o))
		inspectBody(t, pageOf(t, res, o))
	})
}

const controlCharacters = "\x1b\a\u202e"

func inspectMarkdown(t *testing.T, markdown string) {
	t.Helper()
	if strings.ContainsAny(markdown, controlCharacters) {
		t.Fatalf("a control character in %q", markdown)
	}
	viewer := parser.New(parser.WithExtensions(extension.NewTableParser(), extension.NewFootnoteParser(), extension.NewLinkifyParser()))
	for n := range prose.Nodes(viewer.Parse([]byte(markdown))) {
		switch n := n.(type) {
		case *ast.RawHTML, *ast.HTMLBlock, *ast.Image, *ast.AutoLink, *ast.LinkReferenceDefinition:
			t.Fatalf("%T in\n%s", n, markdown)
		case *ast.Link:
			if webURL(n.Destination.Value([]byte(markdown))) == "" {
				t.Fatalf("a link that is not to the web in\n%s", markdown)
			}
		}
	}
}

func inspectBody(t *testing.T, page string) {
	t.Helper()
	if strings.ContainsAny(page, controlCharacters) {
		t.Fatalf("a control character in %q", page)
	}
	elements := strings.Fields("body main header article section div p span a h1 h2 h3 h4 h5 h6 ul ol li dl dt dd em strong code pre blockquote mark button br hr table thead tbody tr th td")
	attributes := strings.Fields("class id role href start align popover popovertarget popovertargetaction aria-label data-header")
	for z := html.NewTokenizer(strings.NewReader(bodyOf(page))); z.Next() != html.ErrorToken; {
		token := z.Token()
		if token.Type == html.StartTagToken && !slices.Contains(elements, token.Data) {
			t.Fatalf("unexpected %s", token)
		}
		for _, a := range token.Attr {
			if !slices.Contains(attributes, a.Key) || a.Key == "href" && a.Val != "#checks" && !strings.HasPrefix(strings.ToLower(a.Val), "http") {
				t.Fatalf("unexpected %s", token)
			}
		}
	}
}
