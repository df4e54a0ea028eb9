package document

import (
	"iter"
	"slices"
	"sort"
)

// A Place is what stands at one byte of a page.
type Place struct {
	// Block is an index in [Document.Blocks].
	Block int
	// Row and Column are those of a table's cell, from 0. Both are -1 outside one.
	Row, Column int
}

// At returns what stands at a byte of a page, and false between blocks.
func (d Document) At(page, offset int) (Place, bool) {
	for i, b := range d.BlocksIn(page, Span{offset, offset + 1}) {
		place := Place{Block: i, Row: -1, Column: -1}
		if b.Table != nil {
			for cell := range b.Table.CellsIn(Span{offset, offset + 1}) {
				place.Row, place.Column = cell.Row, cell.Column
			}
		}
		return place, true
	}
	return Place{}, false
}

// BlocksOn yields the blocks of a page, each with its index in d.Blocks.
func (d Document) BlocksOn(page int) iter.Seq2[int, Block] {
	return d.BlocksIn(page, Span{0, MaxText})
}

// BlocksIn yields the blocks that overlap a span of a page, each with its index
// in d.Blocks.
func (d Document) BlocksIn(page int, span Span) iter.Seq2[int, Block] {
	return func(yield func(int, Block) bool) {
		first := sort.Search(len(d.Blocks), func(i int) bool {
			b := &d.Blocks[i]
			return b.Page > page || b.Page == page && b.Span.End > span.Start
		})
		for i := first; i < len(d.Blocks); i++ {
			b := d.Blocks[i]
			if b.Page != page || b.Span.Start >= span.End || !yield(i, b) {
				return
			}
		}
	}
}

// Headings returns the headings that a block stands under, the outermost first.
// They may be on earlier pages. A heading does not stand under itself.
func (d Document) Headings(b Block) []string {
	var labels []string
	for i := b.Under; i >= 0; i = d.Blocks[i].Under {
		labels = append(labels, d.Blocks[i].Label)
	}
	slices.Reverse(labels)
	return labels
}

// Pictures returns the pictures that have a [Block.Part]. The first is the one
// that the text calls "[Picture 1]".
func (d Document) Pictures() []Block {
	var pictures []Block
	for _, b := range d.Blocks {
		if b.Part != "" {
			pictures = append(pictures, b)
		}
	}
	return pictures
}

// Boxes returns where a span of a page's text is printed, as closely as is
// known: by cell, by line or by block.
func (d Document) Boxes(page int, span Span) []Box {
	var boxes []Box
	for _, b := range d.BlocksIn(page, span) {
		parts := slices.DeleteFunc(b.partBoxes(span), Box.IsZero)
		if len(parts) == 0 && !b.Box.IsZero() {
			parts = []Box{b.Box}
		}
		boxes = append(boxes, parts...)
	}
	return slices.Compact(boxes)
}

// partBoxes returns the boxes of the cells or lines that overlap span.
func (b Block) partBoxes(span Span) []Box {
	var boxes []Box
	if b.Table != nil {
		for cell := range b.Table.CellsIn(span) {
			boxes = append(boxes, cell.Box)
		}
	}
	start := b.Span.Start
	for _, line := range b.Lines {
		end := b.Span.Start + line.End
		if span.Overlaps(Span{start, end}) {
			boxes = append(boxes, line.Box)
		}
		start = end
	}
	return boxes
}

// FirstTableIn returns the first table in a span of a page, or nil, and where that
// table starts on the page.
func (d *Document) FirstTableIn(page int, span Span) (table *Table, start int) {
	for _, b := range d.BlocksIn(page, span) {
		if b.Table != nil {
			return b.Table, b.Span.Start
		}
	}
	return nil, 0
}
