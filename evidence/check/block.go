package check

import (
	"regexp"
	"slices"
	"sort"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/v2/ast"
	gfm "github.com/yuin/goldmark/v2/extension/ast"

	"github.com/shirabe-agent/shirabe/evidence/internal/prose"
)

// A block is a paragraph, a heading or a table cell, without its Markdown.
type block struct {
	// text is what a reader sees. prose is the same with code and URLs blanked.
	text, prose string
	// offsets gives the place in the answer of each byte of text.
	offsets []int
	// sentences holds the start of each, in text.
	sentences []int
	// quoted is set in a block quote.
	quoted    bool
	isHeading bool
	// under is the heading that it stands under, and the sentence that leads in to
	// its list or table.
	under string
	// row is set in a table.
	row *tableRow
	// column is the text that heads a cell's column.
	column string
}

// A tableRow is one of a table in the answer.
type tableRow struct {
	cells    []*block
	isHeader bool
	// header is the first row of its table, unless it is that.
	header *tableRow
}

func blocksOf(a prose.Answer) []*block {
	var blocks []*block
	var header, row *tableRow
	var heading, leadIn string
	for n := range prose.Nodes(a.Root) {
		switch n.(type) {
		case *gfm.TableHeader:
			header = &tableRow{isHeader: true}
			row = header
		case *gfm.TableRow:
			row = &tableRow{header: header}
		case *ast.Heading:
			b := newBlock(a, n)
			b.isHeading = true
			heading, leadIn = b.text, ""
			blocks = append(blocks, b)
		case *ast.Paragraph:
			b := newBlock(a, n)
			b.sentences, b.under = sentenceStarts(b.prose), heading
			if _, isListed := prose.Enclosing[*ast.List](n); isListed || b.quoted {
				b.under += "\n" + leadIn
			} else {
				leadIn = b.text[b.sentences[len(b.sentences)-1]:]
			}
			blocks = append(blocks, b)
		case *gfm.TableCell:
			b := newBlock(a, n)
			b.row, b.under = row, heading+"\n"+leadIn
			if row != header && len(row.cells) < len(header.cells) {
				b.column = header.cells[len(row.cells)].text
			}
			row.cells = append(row.cells, b)
			blocks = append(blocks, b)
		}
	}
	return blocks
}

func newBlock(a prose.Answer, parent ast.Node) *block {
	b := &block{sentences: []int{0}}
	_, b.quoted = prose.Enclosing[*ast.Blockquote](parent)
	var text, plain []byte
	for n := range prose.Nodes(parent) {
		start, end := prose.Span(n)
		content := a.Source[start:end]
		text = append(text, content...)
		for i := start; i < end; i++ {
			b.offsets = append(b.offsets, i)
		}
		t, isText := n.(*ast.Text)
		if link, linked := prose.Enclosing[*ast.Link](n); !isText || linked && link.Destination.Str(a.Source) == string(content) {
			content = slices.Repeat([]byte{' '}, len(content))
		}
		plain = append(plain, content...)
		if isText && (t.SoftLineBreak() || t.HardLineBreak()) {
			text, plain, b.offsets = append(text, '\n'), append(plain, '\n'), append(b.offsets, end)
		}
	}
	b.text, b.prose = string(text), string(plain)
	return b
}

// span returns the place in the answer of text[start:end], which is not empty.
func (b *block) span(start, end int) (int, int) { return b.offsets[start], b.offsets[end-1] + 1 }

// widen returns the range of the sentences that hold text[start:end].
func (b *block) widen(start, end int) (int, int) {
	start = b.sentences[sort.SearchInts(b.sentences, start+1)-1]
	if next := sort.SearchInts(b.sentences, end); next < len(b.sentences) {
		return start, max(start, b.sentences[next])
	}
	return start, len(b.text)
}

var (
	fullStop     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[。！？]+[」』）]*\s*|[.!?]+["'”’)]*\s+`) })
	abbreviation = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:^|[\s.(])(?:\pL|Mr|Mrs|Ms|Dr|Prof|St|No|Inc|Co|Corp|Ltd|vs|approx|ca|pp|Fig|Jan|Feb|Aug|Sept?|Oct|Nov|Dec)$`)
	})
)

func sentenceStarts(text string) []int {
	starts := []int{0}
	for _, m := range fullStop().FindAllStringIndex(text, -1) {
		next, _ := utf8.DecodeRuneInString(text[m[1]:])
		runsOn := unicode.IsLower(next) || hasSuffix(text[:m[1]], "」", "』", "）") && next == 'と'
		if m[1] < len(text) && !runsOn && (text[m[0]] != '.' || !abbreviation().MatchString(text[max(0, m[0]-8):m[0]])) {
			starts = append(starts, m[1])
		}
	}
	return starts
}
