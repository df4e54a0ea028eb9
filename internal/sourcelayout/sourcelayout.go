// Package sourcelayout carries the structure of a document into a source, so that
// it is stored with the run for the checks and the report.
package sourcelayout

import (
	"math"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/document"
)

// Of returns the layout of passages that come from one page of doc, which counts
// from 1. It is nil if there is nothing to say.
//
// Each passage has a span, which is the text of the page that it ends with. Other
// text, such as a table's header, may come first. A passage that does not end
// with its span is passed over.
func Of(doc *document.Document, page int, passages []string, spans []document.Span) *shirabe.Layout {
	b := builder{doc: doc, tables: map[int]*tableBuilder{}}
	for i, span := range spans {
		if strings.HasSuffix(passages[i], doc.Pages[page-1][span.Start:span.End]) {
			b.add(page, shown{passage: i, span: span, lead: len(passages[i]) - (span.End - span.Start)})
		}
	}
	return b.finish()
}

// Spans finds passages that follow each other in text, from an offset on. One
// that is not there gets an empty span.
func Spans(text string, from int, passages []string) []document.Span {
	spans := make([]document.Span, len(passages))
	for i, passage := range passages {
		at := strings.Index(text[from:], passage)
		if at >= 0 {
			spans[i] = document.Span{Start: from + at, End: from + at + len(passage)}
			from = spans[i].End
		}
	}
	return spans
}

// shown is the part of a page that is in one passage, after lead bytes of other text.
type shown struct {
	passage int
	span    document.Span
	lead    int
}

// rangeOf returns where a span of the page is in the passage, as far as it is.
func (s shown) rangeOf(span document.Span) shirabe.Range {
	shift := s.lead - s.span.Start
	return shirabe.Range{Passage: s.passage, Start: max(span.Start, s.span.Start) + shift, End: min(span.End, s.span.End) + shift}
}

type builder struct {
	doc    *document.Document
	layout shirabe.Layout
	// hasBegun is set once a block has been added.
	hasBegun bool
	// headings are those of the last section.
	headings []string
	// tables is keyed by the index of the block, and order lists those indexes.
	tables map[int]*tableBuilder
	order  []int
}

func (b *builder) add(page int, s shown) {
	if s.span.Start == s.span.End {
		return
	}
	for index, block := range b.doc.BlocksIn(page, s.span) {
		b.layout.OCR = b.layout.OCR || block.OCR
		if !b.hasBegun {
			b.layout.Unit, b.hasBegun = b.doc.StandingUnit(index), true
		}
		b.addSection(block, s)
		if block.Table == nil {
			b.addLines(block, s)
			continue
		}
		if b.tables[index] == nil {
			b.tables[index] = newTableBuilder(block.Table)
			b.order = append(b.order, index)
		}
		b.tables[index].addRows(s)
	}
}

func (b *builder) addSection(block document.Block, s shown) {
	headings := b.doc.Headings(block)
	if block.Kind == document.KindHeading {
		headings = append(headings, block.Label)
	}
	if !slices.Equal(headings, b.headings) {
		b.headings = headings
		b.layout.Sections = append(b.layout.Sections, shirabe.Section{At: s.rangeOf(block.Span), Headings: headings})
	}
}

func (b *builder) addLines(block document.Block, s shown) {
	lines := block.Lines
	if len(lines) == 0 {
		lines = []document.Line{{End: block.Span.End - block.Span.Start, Box: block.Box}}
	}
	start := block.Span.Start
	for _, line := range lines {
		span := document.Span{Start: start, End: block.Span.Start + line.End}
		if span.Overlaps(s.span) && !line.Box.IsZero() {
			b.layout.Lines = append(b.layout.Lines, shirabe.Line{At: s.rangeOf(span), Box: InThousandths(line.Box)})
		}
		start = span.End
	}
}

func (b *builder) finish() *shirabe.Layout {
	for _, index := range b.order {
		table := b.tables[index].finish()
		if len(table.Rows) > 0 {
			b.layout.Tables = append(b.layout.Tables, table)
		}
	}
	if len(b.layout.Sections)+len(b.layout.Tables)+len(b.layout.Lines)+len(b.layout.Unit) == 0 && !b.layout.OCR {
		return nil
	}
	return &b.layout
}

// InThousandths returns a box of a document as one of a source.
func InThousandths(box document.Box) shirabe.Box {
	round := func(side float32) int { return int(math.Round(float64(side) * 1000)) }
	return shirabe.Box{Left: round(box.Left), Top: round(box.Top), Right: round(box.Right), Bottom: round(box.Bottom)}
}
