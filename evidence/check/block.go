package check

import (
	"regexp"
	"slices"
	"sort"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/v2/ast"
	table "github.com/yuin/goldmark/v2/extension/ast"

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
	quoted bool
	// headings is the text that heads a cell's column and its row.
	headings string
}

func blocksOf(a prose.Answer) (blocks []*block) {
	var columns []string
	var column int
	var row string
	for n := range prose.Nodes(a.Root) {
		switch n.(type) {
		case *table.Table:
			columns = nil
		case *table.TableRow, *table.TableHeader:
			column, row = 0, ""
		case *ast.Paragraph, *ast.Heading:
			b := newBlock(a, n)
			b.sentences = sentenceStarts(b.prose)
			blocks = append(blocks, b)
		case *table.TableCell:
			b := newBlock(a, n)
			if column == len(columns) {
				columns = append(columns, b.text)
			}
			b.headings = "|" + columns[column] + "|" + row
			if column == 0 {
				row = b.text
			}
			column++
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

// around returns a little of the prose on each side of prose[start:end].
func (b *block) around(start, end int) (before, after string) {
	const size = 30
	return strings.ToValidUTF8(b.prose[max(0, start-size):start], ""), strings.ToValidUTF8(b.prose[end:min(len(b.prose), end+size)], "")
}
