package term

import (
	"cmp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	east "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/parser"
)

var markdownParser = sync.OnceValue(func() parser.Parser {
	return parser.New(
		// CommonMark's own rule misses emphasis beside Japanese brackets: **「…」**.
		parser.WithParseDelimiterFunc(parser.ParseDelimiterSimple),
		parser.WithExtensions(extension.NewTableParser(), extension.NewStrikethroughParser(), extension.NewFootnoteParser()),
	)
})

// Markdown renders a document as lines. Links show their targets, and HTML is
// shown as the text that it is.
func (f Format) Markdown(source string) []string {
	r := renderer{Format: f, source: []byte(Safe(source))}
	return r.blocks(markdownParser().Parse(r.source), true)
}

// MarkdownTail renders the last n lines of a document that is still being
// written, in a time that does not grow with its length.
func (f Format) MarkdownTail(source string, n int) []string {
	const enough = 16 << 10
	if cut := len(source) - enough; cut > 0 {
		cut += strings.IndexByte(source[cut:], '\n') + 1
		inCode := strings.Count(source[:cut], "```")%2 == 1
		source = source[cut:]
		if inCode {
			source = "```\n" + source
		}
	}
	lines := f.Markdown(source)
	return lines[max(0, len(lines)-max(n, 0)):]
}

// deepestMargin is how many quotes and lists are indented inside each other.
const deepestMargin = 12

type renderer struct {
	Format
	source []byte
	depth  int
}

func (r renderer) blocks(parent ast.Node, spaced bool) (lines []string) {
	for n := range parent.Children() {
		block := r.block(n)
		if spaced && len(lines) > 0 && len(block) > 0 {
			lines = append(lines, "")
		}
		lines = append(lines, block...)
	}
	return lines
}

func (r renderer) block(n ast.Node) []string {
	var t styledText
	switch n := n.(type) {
	case *ast.Heading:
		if !r.Color || n.Level > 2 {
			t.add(Dim, strings.Repeat("#", n.Level)+" ")
		}
		style := Bold | Cyan
		if n.Level == 1 {
			style |= Underline
		}
		r.inlines(&t, n, style)
	case *ast.Paragraph:
		r.inlines(&t, n, 0)
	case *ast.HTMLBlock:
		t.add(0, n.Value.Str(r.source))
	case *ast.CodeBlock:
		return r.code(n.Value.Str(r.source))
	case *ast.ThematicBreak:
		return []string{r.Paint(Dim, strings.Repeat("─", min(cmp.Or(r.Width, 40), 40)))}
	case *ast.Blockquote:
		return r.nested(n, "│ ", "│ ", true)
	case *ast.List:
		return r.list(n)
	case *east.FootnoteDefinition:
		return r.item(n, "["+n.Label.Value(r.source)+"] ", false)
	case *east.Table:
		return r.markdownTable(n)
	default:
		return r.blocks(n, true)
	}
	t.paintWarnings()
	return r.lines(&t)
}

// paintWarnings colours what a report has put beside a doubtful sentence, which is
// in brackets that begin with a warning sign.
func (t *styledText) paintWarnings() {
	text, depth := t.text.String(), 0
	for i, r := range text {
		end := i + utf8.RuneLen(r)
		if (r == '(' || r == '（') && (depth > 0 || strings.HasPrefix(text[end:], "⚠")) {
			depth++
		}
		if depth == 0 {
			continue
		}
		for b := i; b < min(end, len(text)); b++ {
			t.styles[b] = Bold | Red
		}
		if r == ')' || r == '）' {
			depth--
		}
	}
}

// code is never wrapped, so that it can be copied.
func (r renderer) code(text string) (lines []string) {
	for line := range strings.Lines(text) {
		lines = append(lines, r.Paint(Yellow, strings.TrimSuffix(line, "\n")))
	}
	return hang("    ", "    ", lines)
}

func (r renderer) list(list *ast.List) (lines []string) {
	number := list.Start
	for item := range list.Children() {
		marker := "• "
		if list.IsOrdered() {
			marker, number = strconv.Itoa(number)+". ", number+1
		}
		if !list.IsTight && len(lines) > 0 {
			lines = append(lines, "")
		}
		lines = append(lines, r.item(item, marker, !list.IsTight)...)
	}
	return lines
}

func (r renderer) item(n ast.Node, marker string, spaced bool) []string {
	return r.nested(n, marker, strings.Repeat(" ", Width(marker)), spaced)
}

// nested renders the children of n behind a margin.
func (r renderer) nested(n ast.Node, first, rest string, spaced bool) []string {
	r.depth++
	if r.depth > deepestMargin {
		return r.blocks(n, spaced)
	}
	r.Format = r.inside(Width(first))
	lines := r.blocks(n, spaced)
	if len(lines) == 0 {
		lines = []string{""}
	}
	if strings.TrimSpace(rest) != "" {
		rest = r.Paint(Dim, rest)
	}
	return hang(r.Paint(Dim, first), rest, lines)
}

func (r renderer) markdownTable(table *east.Table) []string {
	var aligns []Align
	var rows [][]*styledText
	addRow := func(row ast.Node, style Style) {
		var cells []*styledText
		for cell := range row.Children() {
			if len(rows) == 0 {
				aligns = append(aligns, alignOf(cell))
			}
			t := new(styledText)
			r.inlines(t, cell, style)
			t.paintWarnings()
			cells = append(cells, t)
		}
		rows = append(rows, cells[:min(len(cells), len(aligns))])
	}
	for part := range table.Children() {
		if _, ok := part.(*east.TableHeader); ok {
			addRow(part, Bold)
			continue
		}
		for row := range part.Children() {
			addRow(row, 0)
		}
	}
	return r.table(aligns, rows)
}

func alignOf(n ast.Node) Align {
	cell, ok := n.(*east.TableCell)
	switch {
	case ok && cell.Alignment == east.AlignRight:
		return Right
	case ok && cell.Alignment == east.AlignCenter:
		return Center
	}
	return Left
}

func (r renderer) inlines(t *styledText, parent ast.Node, style Style) {
	for n := range parent.Children() {
		switch n := n.(type) {
		case *ast.Text:
			t.add(style, n.Value.Value(r.source))
			if n.SoftLineBreak() || n.HardLineBreak() {
				t.add(0, "\n")
			}
		case *ast.CodeSpan:
			t.add(style|Yellow, r.mark("`")+n.Value.Value(r.source)+r.mark("`"))
		case *ast.RawHTML:
			t.add(style, n.Value.Value(r.source))
		case *ast.AutoLink:
			t.add(style|Underline, n.Label.Value(r.source))
		case *ast.Link:
			r.link(t, n, n.Destination.Value(r.source), style)
		case *ast.Image:
			r.link(t, n, n.Destination.Value(r.source), style)
		case *east.FootnoteReference:
			t.add(Cyan, "["+n.Label.Value(r.source)+"]")
		case *ast.Emphasis:
			r.inlines(t, n, style|Italic)
		case *ast.Strong:
			r.inlines(t, n, style|Bold)
		case *east.Strikethrough:
			t.add(style, r.mark("~~"))
			r.inlines(t, n, style|Strike)
			t.add(style, r.mark("~~"))
		}
	}
}

// mark returns a Markdown mark where no style can carry its meaning.
func (r renderer) mark(s string) string {
	if r.Color {
		return ""
	}
	return s
}

func (r renderer) link(t *styledText, n ast.Node, target string, style Style) {
	from := t.text.Len()
	r.inlines(t, n, style|Underline)
	if target != "" && t.text.String()[from:] != target {
		t.add(Dim, " ("+target+")")
	}
}
