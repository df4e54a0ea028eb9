package layout

import (
	"context"
	"slices"
	"strings"
)

// Analyse returns the blocks of one page. [Join] finishes them, once every page is
// known. The only error is the cause of ctx's end. It changes d's glyphs.
func Analyse(ctx context.Context, d Drawing) (Page, error) {
	page := Page{Width: d.Width, Height: d.Height}
	main := settleDirections(d.Glyphs)

	var shown, hidden, onTabs [4][]*word
	tabs := findTabs(d)
	for _, w := range makeWords(d) {
		switch {
		case w.style&Hidden != 0:
			hidden[w.direction] = append(hidden[w.direction], w)
		case slices.ContainsFunc(tabs, func(tab Box) bool { return tab.Holds(w.direction.OnPage(w.Box)) }):
			onTabs[w.direction] = append(onTabs[w.direction], w)
		default:
			shown[w.direction] = append(shown[w.direction], w)
		}
	}

	f := newFrame(ctx, d, main)
	for direction, words := range shown {
		if Direction(direction) != main {
			f.turned = append(f.turned, words...)
		}
	}
	page.Blocks = f.blocks(shown[main])

	// Text that runs another way, and hidden text, would break the lines around them.
	var asides []Block
	for direction := range Direction(4) {
		words := slices.DeleteFunc(shown[direction], func(w *word) bool { return w.taken })
		if direction != main && len(words) > 0 {
			asides = append(asides, newFrame(ctx, d, direction).blocks(words)...)
		}
		asides = append(asides, hiddenBlocks(hidden[direction], direction)...)
		if words := onTabs[direction]; len(words) > 0 {
			asides = append(asides, tabBlock(words, direction))
		}
	}
	for _, note := range d.Notes {
		span := Span{Text: note.Text}
		if note.Hidden {
			span.Style = Hidden
		}
		asides = append(asides, Block{Kind: KindNote, Box: note.Box, Lines: []Line{{Spans: []Span{span}, Box: note.Box}}})
	}
	pictures, isPicture := findPictures(d)
	page.IsPicture = isPicture
	page.Blocks = insertByPlace(page.Blocks, append(pictures, asides...), main)
	return page, context.Cause(ctx)
}

// hiddenBlocks leaves out the white brackets and dots with which typesetters pad a column.
func hiddenBlocks(words []*word, direction Direction) []Block {
	words = slices.DeleteFunc(words, func(w *word) bool { return !strings.ContainsFunc(w.text, isAlphanumeric) })
	lines := makeLines(words)
	blocks := paragraphs(lines, boxOfLines(lines))
	for i := range blocks {
		blocks[i].Kind = KindNote
		blocks[i].place(direction)
	}
	return blocks
}

// insertByPlace puts each aside after the block that is nearest above it.
func insertByPlace(blocks, asides []Block, direction Direction) []Block {
	const mostPairs = 10_000_000
	if len(asides) == 0 || len(asides)*len(blocks) > mostPairs {
		return append(blocks, asides...)
	}
	after := make([][]Block, len(blocks)+1)
	var flow Box
	for _, b := range blocks {
		flow = flow.Union(b.Box)
	}
	for _, aside := range asides {
		if aside.Box.Bottom < flow.Top { // as the heading across a page of vertical writing is
			after[0] = append(after[0], aside)
			continue
		}
		box := direction.Upright(aside.Box)
		var inColumn, anywhere int
		for i, b := range blocks {
			if other := direction.Upright(b.Box); other.Top < min(box.Bottom, box.Top+max(other.Height(), 20)) {
				anywhere = i + 1
				if other.overlapX(box) > 0 {
					inColumn = i + 1
				}
			}
		}
		if inColumn == 0 {
			inColumn = anywhere
		}
		after[inColumn] = append(after[inColumn], aside)
	}
	all := after[0]
	for i, b := range blocks {
		all = append(append(all, b), after[i+1]...)
	}
	return all
}

// A frame is a page turned so that the text of one direction runs rightward.
type frame struct {
	ctx       context.Context
	direction Direction
	rules     rules
	fills     []Fill
	curves    []Box
	tagged    []TaggedTable
	// turned holds the words of other directions, which may be the labels of a table.
	turned []*word
}

func newFrame(ctx context.Context, d Drawing, direction Direction) *frame {
	f := &frame{ctx: ctx, direction: direction, tagged: d.Tables, rules: makeRules(d.Rules, direction)}
	for _, fill := range d.Fills {
		f.fills = append(f.fills, Fill{direction.Upright(fill.Box), fill.Colour})
	}
	for _, curve := range d.Curves {
		f.curves = append(f.curves, direction.Upright(curve))
	}
	return f
}

func (f *frame) stopped() bool { return f.ctx.Err() != nil }

// blocks lays out the words of the frame's direction, given in the order drawn.
func (f *frame) blocks(words []*word) []Block {
	words = f.dropLeaders(words)
	markJustified(words)
	words = attachScripts(words)
	words, numbers := splitLineNumbers(words)
	words = f.takeRuledTables(words)
	words = f.takeTaggedTables(words)

	blocks := joinAcrossColumns(f.read(f.rules.makeLines(words), 0))
	if len(numbers) > 0 {
		blocks = append(blocks, marginBlock(numbers))
	}
	for i := range blocks {
		blocks[i].place(f.direction)
	}
	return blocks
}

// place moves a block's boxes from its frame to the page.
func (b *Block) place(direction Direction) {
	b.direction = direction
	if direction == Rightward {
		return
	}
	placeLines := func(lines []Line) {
		for i := range lines {
			lines[i].Box = direction.OnPage(lines[i].Box)
		}
	}
	b.Box = direction.OnPage(b.Box)
	placeLines(b.Lines)
	if b.Table == nil {
		return
	}
	for _, row := range b.Table.Rows {
		for i := range row {
			row[i].Box = direction.OnPage(row[i].Box)
			placeLines(row[i].Lines)
		}
	}
}
