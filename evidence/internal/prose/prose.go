// Package prose parses an answer's Markdown, so that the checks and the report
// agree on what is text, what is code and what is a link, and on where each is.
package prose

import (
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/links"
)

// Answer is the parsed text of a result. Positions in the tree are offsets in
// [shirabe.Result.Text].
type Answer struct {
	Source []byte
	Root   ast.Node
}

var markdown = sync.OnceValue(func() parser.Parser {
	return parser.New(parser.WithParseDelimiterFunc(parseDelimiter), parser.WithExtensions(extension.NewTableParser()))
})

// parseDelimiter lets **「…」** be bold next to Japanese text, which CommonMark
// does not, and still leaves snake_case_names alone.
func parseDelimiter(r text.Reader, minimum int, p parser.DelimiterProcessor, pc parser.Context) ast.Node {
	if r.Peek() == '_' {
		return parser.ParseDelimiter(r, minimum, p, pc)
	}
	return parser.ParseDelimiterSimple(r, minimum, p, pc)
}

// Parse parses the answer, less a preamble that cites nothing. The tree has no
// autolinks and no HTML: every URL or name that starts with www. is an [ast.Link],
// and markup is text.
func Parse(res *shirabe.Result) Answer {
	source := []byte(res.Text)
	cited := len(res.Citations) > 0 && res.Citations[0].Start < res.Preamble
	if !cited && res.Preamble < len(strings.TrimRight(res.Text, " \n")) {
		copy(source, strings.Repeat("\n", res.Preamble))
	}
	a := Answer{source, markdown().Parse(source)}
	for _, n := range slices.Collect(Nodes(a.Root)) {
		a.simplify(n)
	}
	for _, n := range slices.Collect(Nodes(a.Root)) {
		if t, ok := n.(*ast.Text); ok && t.Parent() != nil {
			joinFollowing(t)
			a.linkify(t)
		}
	}
	for _, n := range slices.Collect(Nodes(a.Root)) {
		if t, ok := n.(*ast.Text); ok {
			a.linkifyWWW(t)
		}
	}
	return a
}

// Nodes yields n and all below it, in the order of the text.
func Nodes(n ast.Node) iter.Seq[ast.Node] {
	return func(yield func(ast.Node) bool) { walk(n, yield) }
}

func walk(n ast.Node, yield func(ast.Node) bool) bool {
	if !yield(n) {
		return false
	}
	for c := n.FirstChild(); c != nil; c = c.NextSibling() {
		if !walk(c, yield) {
			return false
		}
	}
	return true
}

// Enclosing returns the outermost T that holds n.
func Enclosing[T ast.Node](n ast.Node) (outer T, found bool) {
	for n = n.Parent(); n != nil; n = n.Parent() {
		if t, ok := n.(T); ok {
			outer, found = t, true
		}
	}
	return outer, found
}

func textAt(start, end int) *ast.Text {
	return ast.NewText(text.NewSingleLineValueFromIndex(text.NewIndex(start, end), decoder()))
}

var decoder = sync.OnceValue(func() text.Decoder { return text.NewDecoder() })

func (a Answer) simplify(n ast.Node) {
	switch n := n.(type) {
	case *ast.AutoLink:
		link := ast.NewLink(n.Destination)
		link.AppendChild(ast.NewText(n.Label))
		n.Parent().ReplaceChild(n, link)
	case *ast.RawHTML:
		if tag := strings.ToLower(n.Value.Str(a.Source)); tag == "<br>" || tag == "<br/>" || tag == "<br />" {
			lineBreak := textAt(n.Pos(), n.Pos())
			lineBreak.SetHardLineBreak(true)
			n.Parent().InsertBefore(n, lineBreak)
		} else {
			for _, line := range n.Value.Indices() {
				n.Parent().InsertBefore(n, a.line(line.Start, line.Stop))
			}
		}
		n.Parent().RemoveChild(n)
	case *ast.HTMLBlock:
		p := ast.NewParagraph()
		for _, line := range n.Value.Segments() {
			p.AppendChild(a.line(line.Start, line.Stop))
		}
		n.Parent().ReplaceChild(n, p)
	case *ast.LinkReferenceDefinition:
		n.Parent().RemoveChild(n)
	}
}

func (a Answer) line(start, end int) *ast.Text {
	content := strings.TrimRight(string(a.Source[start:end]), "\r\n")
	t := textAt(start, start+len(content))
	t.SetSoftLineBreak(start+len(content) < end)
	return t
}

// joinFollowing undoes the splits that the parser leaves at unused delimiters.
func joinFollowing(t *ast.Text) {
	for !t.SoftLineBreak() && !t.HardLineBreak() {
		next, ok := t.NextSibling().(*ast.Text)
		if !ok || t.Value.IsOwned() || next.Value.IsOwned() || next.Value.Index().Start != t.Value.Index().Stop {
			return
		}
		t.Value = t.Value.WithStop(next.Value.Index().Stop)
		t.SetSoftLineBreak(next.SoftLineBreak())
		t.SetHardLineBreak(next.HardLineBreak())
		t.Parent().RemoveChild(next)
	}
}

// Cut moves the text of t before an offset into a node of its own, and returns it.
func Cut(t *ast.Text, at int) *ast.Text {
	span := t.Value.Index()
	head := textAt(span.Start, at)
	t.Value = textAt(at, span.Stop).Value
	t.Parent().InsertBefore(t, head)
	return head
}

func (a Answer) linkify(t *ast.Text) {
	if _, linked := Enclosing[*ast.Link](t); linked || t.Value.IsOwned() {
		return
	}
	rest := string(t.Value.Bytes(a.Source))
	for long, short := range links.Find(rest) {
		// Japanese runs on after a URL with no space, but a path can be Japanese too.
		url := short
		if strings.HasSuffix(short, "/") || strings.HasSuffix(short, "=") {
			url = withoutParticle(long, len(short))
		}
		i := strings.Index(rest, url)
		start := t.Value.Index().Start + i
		rest = rest[i+len(url):]
		Cut(t, start)
		label := Cut(t, start+len(url))
		link := ast.NewLink(label.Value)
		t.Parent().ReplaceChild(label, link)
		link.AppendChild(label)
	}
}

// withoutParticle cuts url at the first Japanese particle that follows from.
func withoutParticle(url string, from int) string {
	if i := strings.IndexAny(url[from:], "をにでがはへ"); i >= 0 {
		return url[:from+i]
	}
	return url
}

// Span returns where the content of a text, a code span or a code block is. It
// is empty for other nodes.
func Span(n ast.Node) (start, end int) {
	switch n := n.(type) {
	case *ast.Text:
		if !n.Value.IsOwned() {
			return n.Value.Index().Start, n.Value.Index().Stop
		}
	case *ast.CodeSpan:
		if parts := n.Value.Indices(); !n.Value.IsOwned() && len(parts) > 0 {
			return parts[0].Start, parts[len(parts)-1].Stop
		}
	case *ast.CodeBlock:
		if lines := n.Value.Segments(); len(lines) > 0 {
			return lines[0].Start, lines[len(lines)-1].Stop
		}
	}
	return 0, 0
}
