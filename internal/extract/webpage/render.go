package webpage

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/shirabe-agent/shirabe/internal/document"
)

// maxIndent is the width past which lists and quotations are not indented further.
const maxIndent = 40

// A renderer turns HTML into blocks that are made for quoting: nothing is escaped
// and emphasis is not marked, so a sentence reads as it did on the page.
//
// Space, line breaks and opening marks are owed, not written, until some text
// follows. That is why empty elements leave no trace.
type renderer struct {
	*page
	inCell bool

	// look is how the elements around the current node set its text.
	look look
	// setting is the kind of block that the elements around it make.
	setting document.Block
	indent  string // starts each line: list indentation and quotation marks
	href    string // target of the link being written

	// block is the one being written. Its text is runs and then out, which is in outStyle.
	block    document.Block
	runs     []document.Run
	out      []byte
	outStyle document.Style

	breaks      int    // line ends owed
	space       rune   // white space owed: 0, ' ', or '\n' for a line end in the source
	marker      string // list and quotation marks owed, with the indentation before them
	opener      string // inline marks owed
	openerStyle document.Style
}

// A page is what a renderer shares with those of its tables' cells.
type page struct {
	builder document.Builder
	base    *url.URL
	rules   styleRules
	paints  paintRules
	// budget is how many bytes may still be written.
	budget int
}

// render adds the blocks in n to the page.
func (p *page) render(n *html.Node) {
	r := renderer{page: p}
	for _, outer := range slices.Backward(slices.Collect(n.Ancestors())) {
		r.look = p.lookOf(outer, r.look)
	}
	r.node(n)
	r.flush()
}

// take returns the text that has been written, and starts again.
func (r *renderer) take() string {
	text := string(r.out)
	if r.runs != nil || r.outStyle != 0 {
		text = document.Join(append(r.runs, document.Run{Text: text, Style: r.outStyle}))
	}
	r.runs, r.out, r.outStyle = nil, r.out[:0], 0
	return text
}

// flush ends the block that is being written.
func (r *renderer) flush() { r.builder.Add(r.block, r.take()) }

func (r *renderer) children(n *html.Node) {
	for c := range n.ChildNodes() {
		r.node(c)
	}
}

func (r *renderer) node(n *html.Node) {
	if n.Type == html.TextNode {
		r.text(r.look.font.Decode(n.Data))
	}
	if n.Type != html.ElementNode || r.budget < 0 {
		return
	}
	outer := r.look
	r.look = r.lookOf(n, outer)
	r.element(n)
	r.look = outer
}

func (r *renderer) element(n *html.Node) {
	switch n.DataAtom {
	case atom.Br:
		r.breaks = min(r.breaks+1, 2)
	case atom.A:
		r.link(n)
	case atom.Code:
		r.code(n)
	case atom.Math:
		r.formula(n)
	case atom.Caption, atom.Figcaption:
		r.blockOf(document.Block{Kind: document.KindCaption}, n)
	case atom.Pre:
		r.pre(n)
	case atom.Table:
		r.table(n)
	case atom.Ul, atom.Ol:
		r.list(n)
	case atom.Blockquote:
		r.endBlock(2)
		r.indented("", "> ", n)
		r.endBlock(2)
	default:
		if !isBlock(n) {
			r.children(n)
			return
		}
		setting := r.setting
		if level := headingLevel(n); level > 0 {
			setting = document.Block{Kind: document.KindHeading, Level: level}
		}
		r.blockOf(setting, n)
	}
}

// blockOf writes n's children as blocks of the given kind.
func (r *renderer) blockOf(setting document.Block, n *html.Node) {
	outer := r.setting
	r.setting = setting
	r.endBlock(2)
	r.children(n)
	r.endBlock(2)
	r.setting = outer
}

func (r *renderer) endBlock(breaks int) {
	if r.marker == "" { // the first block of a list item goes on the item's line
		r.breaks = max(r.breaks, breaks)
	}
}

// indented writes n's children with marker before the first line and indent
// before the others.
func (r *renderer) indented(marker, indent string, n *html.Node) {
	if r.inCell || len(r.indent) > maxIndent {
		r.children(n)
		return
	}
	if marker == "" {
		marker = indent
	}
	outerIndent, outerMarker := r.indent, r.marker
	if r.marker == "" {
		r.marker = r.indent
	}
	r.marker += marker
	r.indent += indent
	r.children(n)
	r.indent = outerIndent
	if r.marker != "" {
		r.marker = outerMarker
	}
}

func (r *renderer) list(n *html.Node) {
	number, err := strconv.Atoi(attr(n, "start"))
	if err != nil {
		number = 1
	}
	step := 1
	if hasAttr(n, "reversed") {
		step = -1
		if err != nil {
			number = countItems(n)
		}
	}
	gap := 2
	if n.Parent != nil && n.Parent.DataAtom == atom.Li {
		gap = 1
	}
	r.endBlock(gap)
	for item := range n.ChildNodes() {
		if item.DataAtom != atom.Li {
			r.node(item)
			continue
		}
		marker := "- "
		if n.DataAtom == atom.Ol {
			if stated, err := strconv.Atoi(attr(item, "value")); err == nil {
				number = stated
			}
			marker = itemNumber(number, attr(n, "type")) + ". "
			number += step
		}
		outer := r.look
		r.look = r.lookOf(item, outer)
		r.endBlock(1)
		r.indented(marker, strings.Repeat(" ", len(marker)), item)
		r.look = outer
	}
	r.endBlock(gap)
}

func countItems(list *html.Node) int {
	count := 0
	for item := range list.ChildNodes() {
		if item.DataAtom == atom.Li {
			count++
		}
	}
	return count
}

// itemNumber writes n as a list of the given type does, since the text may refer to "item b".
func itemNumber(n int, listType string) string {
	if (listType == "a" || listType == "A") && n >= 1 && n <= 26 {
		return string(rune(listType[0]) + rune(n-1))
	}
	return strconv.Itoa(n)
}

// text writes s with its white space collapsed, as a browser shows it.
func (r *renderer) text(s string) {
	for s != "" {
		end := strings.IndexFunc(s, isCollapsible)
		if end < 0 {
			end = len(s)
		}
		if end > 0 {
			r.write(s[:end])
			s = s[end:]
			continue
		}
		c, size := utf8.DecodeRuneInString(s)
		if c == '\n' {
			r.space = '\n'
		} else if r.space == 0 && unicode.IsSpace(c) {
			r.space = ' '
		}
		s = s[size:]
	}
}

// isCollapsible is true of white space other than the ideographic space, and of
// control characters, soft hyphens and zero-width spaces, which are dropped.
func isCollapsible(c rune) bool {
	return c <= ' ' || c >= 0x7f && c <= 0xa0 || c == 0xad || c == 0x200b || c == 0xfeff
}

// write pays what is owed and then writes s.
func (r *renderer) write(s string) {
	if r.budget < 0 {
		return
	}
	switch {
	case len(r.out) == 0 || !r.inCell && (r.breaks > 1 || r.marker != ""):
		r.startBlock()
	case r.breaks > 0:
		r.append("\n"+r.indent, 0)
	case r.space == ' ' || r.space == '\n' && !joinsWithoutSpace(r.out, s):
		r.append(" ", r.outStyle&r.look.style)
	}
	r.append(r.opener, r.openerStyle)
	r.append(s, r.look.style)
	r.breaks, r.space, r.marker, r.opener = 0, 0, "", ""
}

// startBlock ends the block before, and writes the marks that begin the next.
func (r *renderer) startBlock() {
	if r.inCell {
		return
	}
	r.flush()
	r.block = r.setting
	switch {
	case r.block.Kind == document.KindHeading: // of the marks around it, only a number says anything
		r.append(strings.TrimLeft(r.marker, "-> "), 0)
	case r.marker == "":
		r.append(r.indent, 0)
	default:
		if strings.Trim(r.marker, "> ") != "" {
			r.block = document.Block{Kind: document.KindItem}
		}
		r.append(r.marker, 0)
	}
}

func (r *renderer) append(s string, style document.Style) {
	if s == "" {
		return
	}
	if style != r.outStyle {
		r.runs = append(r.runs, document.Run{Text: string(r.out), Style: r.outStyle})
		r.out, r.outStyle = r.out[:0], style
	}
	r.out = append(r.out, s...)
	r.budget -= len(s)
}

// joinsWithoutSpace reports whether a line was broken between two Japanese or
// Chinese characters, where the break does not stand for a space.
func joinsWithoutSpace(before []byte, after string) bool {
	last, _ := utf8.DecodeLastRune(before)
	first, _ := utf8.DecodeRuneInString(after)
	return isCJK(last) && isCJK(first)
}

func isCJK(c rune) bool {
	return c >= 0x3000 && c <= 0x9fff || c >= 0xf900 && c <= 0xfaff || c >= 0xff00 && c <= 0xff9f
}

// wrap writes n's children between two marks, or nothing if they have no text.
func (r *renderer) wrap(opener, closer string, n *html.Node) {
	outer := r.opener
	if outer == "" {
		r.openerStyle = r.look.style
	}
	r.opener += opener
	r.children(n)
	if r.opener != "" {
		r.opener = outer
	} else if len(r.out) > 0 {
		r.append(closer, r.look.style)
	}
}
