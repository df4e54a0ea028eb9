package review

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	"pgregory.net/rapid"
)

// rendered is what another parser makes of a comment.
type rendered struct {
	code       []string
	text       string
	paragraphs int
	// markup lists the kinds of node that could link, load or hide something.
	markup []string
}

func render(comment string) (r rendered) {
	source := []byte(comment)
	_ = ast.Walk(parser.New(parser.WithExtensions(extension.NewGFMParser())).Parse(source), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := n.(type) {
		case *ast.CodeSpan:
			r.code = append(r.code, n.Value.Value(source))
			r.text += " "
		case *ast.CodeBlock:
			r.code = append(r.code, n.Value.Str(source))
			if language, _ := n.Language(source); language != "" {
				r.markup = append(r.markup, language)
			}
		case *ast.Text:
			r.text += n.Value.Value(source)
			if n.SoftLineBreak() {
				r.text += "\n"
			}
		case *ast.Paragraph:
			r.paragraphs++
			r.text += "\n"
		case *ast.Image, *ast.Link, *ast.AutoLink, *ast.RawHTML, *ast.HTMLBlock:
			r.markup = append(r.markup, n.Kind().String())
		}
		return ast.WalkContinue, nil
	})
	return r
}

func TestCodeCopiesOutExactly(t *testing.T) {
	spans := []string{"a[i] < b && c", `"\n"`, "@Override", "#include <x>", "https://example.com/a#1", "a | b", "<!-- x -->", "&amp;"}
	block := "@app.route(\"/\")\ndef f():\n\tif a < b:  # <!-- x -->\n\n\t\treturn \"```\"\n"
	unfenced := "if (a[0]) {\n    b();\n}\n"
	f := Finding{Claim: Claim{
		Severity: High,
		Title:    "`m[k]` is nil",
		Detail:   "First `" + strings.Join(spans, "`, `") + "`.\n\nSecond ``a`b``.\n````python\n" + block + "````\n\n" + unfenced,
		Fix:      "Use `x<T>`.",
	}}
	got := render(f.markdown(""))
	want := slices.Concat([]string{"m[k]"}, spans, []string{"a`b", block, unfenced, "x<T>"})
	if !slices.Equal(got.code, want) || got.paragraphs != 4 || len(got.markup) > 0 {
		t.Errorf("got %+v from\n%s", got, f.markdown(""))
	}
}

func hostileText() *rapid.Generator[string] {
	piece := rapid.SampledFrom([]string{
		"\n", "\n\n", "\r", " ", "    ", "\t", "`", "``", "```", "~~~", `\`, "x", "- ", "1. ", "1) ", "> ", "|", "---", ":-:", "suggestion",
		"@someone", "&#64;someone", "#12", "GH-12", "www.example.com", "https://example.com", "a@example.com", "@@a",
		"![a](https://example.com/a.png)", `<img src="//example.com/a">`, "[a]: //example.com",
		"::add-mask::x", "##[error]x", "\x1b[2J", "\u202e", "%0A", "<!--", fingerprint{"aa", []string{"bb"}}.marker(), stateMarker + "x" + markerEnd,
	})
	return rapid.Map(rapid.SliceOfN(piece, 0, 12), func(p []string) string { return strings.Join(p, "") })
}

func TestTextFromOthersStaysTextOnGitHub(t *testing.T) {
	text, notifies := hostileText(), regexp.MustCompile(`@\w|#12|GH-\d|://|www\.`)
	rapid.Check(t, func(t *rapid.T) {
		draw := func() string { return text.Draw(t, "text") }
		f := Finding{Claim: Claim{draw(), 3, High, draw(), draw(), draw(), draw(), draw()}}
		r := &Report{Note: draw(), Unreviewed: []Skip{{draw(), draw()}}, Skipped: []Skip{{draw(), draw()}}}
		summary := r.summaryText(state{Findings: []entry{{Finding: f}}}, "abc")
		comment := joinBlocks(f.markdown(""), fingerprintOf(f, "", nil).marker())
		// Their own markers are the only HTML in each.
		for body, markers := range map[string]int{summary: 2, comment: 1} {
			got := render(body)
			if !slices.Equal(got.markup, slices.Repeat([]string{"HTMLBlock"}, markers)) || notifies.MatchString(got.text) {
				t.Fatalf("got %+v from %q", got, body)
			}
		}
	})
}

func FuzzProse(f *testing.F) {
	f.Add("a `b` <i>\n\n```go\n![x](y)\n```\n- c\n\td")
	f.Add("``a` [b](c) `` \\`<img>`")
	f.Fuzz(func(t *testing.T, text string) {
		// What follows the text must not be drawn into it.
		body := joinBlocks(prose(text), summaryMarker)
		if got := render(body); !slices.Equal(got.markup, []string{"HTMLBlock"}) {
			t.Fatalf("got %v from %q", got.markup, body)
		}
	})
}
