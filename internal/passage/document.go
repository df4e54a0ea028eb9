package passage

import (
	"iter"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/document"
)

// A Passage is a piece of one page of a document.
type Passage struct {
	// Page counts from 1, also in a document that is not paged.
	Page int
	Span document.Span
	Text string

	doc *document.Document
}

// Within yields the passages of a span of a page, in order. Joined, they are its
// text, less any piece that held only white space. A table is cut between rows.
func Within(doc *document.Document, page int, span document.Span) iter.Seq[Passage] {
	return func(yield func(Passage) bool) {
		text := doc.Pages[page-1][:span.End]
		for start := span.Start; start < span.End; {
			p := Passage{Page: page, Span: document.Span{Start: start, End: start + End(text[start:])}, doc: doc}
			if p.Span.End < span.End {
				p.endBetweenRows()
			}
			p.Text = text[start:p.Span.End]
			if strings.TrimSpace(p.Text) != "" && !yield(p) {
				return
			}
			start = p.Span.End
		}
	}
}

// All yields the passages of every page.
func All(doc *document.Document) iter.Seq[Passage] {
	return func(yield func(Passage) bool) {
		for i, text := range doc.Pages {
			for p := range Within(doc, i+1, document.Span{End: len(text)}) {
				if !yield(p) {
					return
				}
			}
		}
	}
}

// Follows reports whether only white space stands between another passage of its page and p.
func (p Passage) Follows(other Passage) bool {
	return other.Span.End <= p.Span.Start && strings.TrimSpace(p.doc.Pages[p.Page-1][other.Span.End:p.Span.Start]) == ""
}

// endBetweenRows moves an end that is in a row of a table back to the row's
// start, unless the row fills the passage. A header stays with its first row.
func (p *Passage) endBetweenRows() {
	last := document.Span{Start: p.Span.End - 1, End: p.Span.End}
	for _, b := range p.doc.BlocksIn(p.Page, last) {
		if b.Table == nil {
			return
		}
		row, end := b.Table.RowsIn(last)
		if row < end && b.Table.Row(row).Span.Start > p.Span.Start {
			p.Span.End = b.Table.Row(row).Span.Start
		}
		if p.Span.End <= b.Table.HeaderSpan().End && b.Span.Start > p.Span.Start {
			p.Span.End = b.Span.Start
		}
	}
}

// Lead returns what a passage that begins in a table cannot be read without:
// the table's caption, unit and header, as far as it lacks them. Each ends with a
// line feed. It is empty for other passages.
func (p Passage) Lead() string {
	const longestCaption = 200
	table, start := p.doc.FirstTableIn(p.Page, p.Span)
	if table == nil {
		return ""
	}
	var header string
	if span := table.HeaderSpan(); start < p.Span.Start && span.End > span.Start {
		text := p.doc.Pages[p.Page-1][span.Start:min(span.End, p.Span.Start)]
		header = Clip(strings.TrimSuffix(text, "\n"), maxBytes) + "\n"
	}
	var lead string
	for _, remark := range [...]string{Clip(table.Caption, longestCaption), table.Unit} {
		if !strings.Contains(document.OneLine(lead+header+p.Text), strings.TrimSuffix(remark, "…")) {
			lead += remark + "\n"
		}
	}
	return lead + header
}

// Headings returns what a passage is filed under: the two nearest headings above
// it, those within it, and the captions of its tables.
func (p Passage) Headings() []string {
	const nearest = 2
	var labels []string
	isFirst := true
	for _, b := range p.doc.BlocksIn(p.Page, p.Span) {
		if isFirst {
			labels = p.doc.Headings(b)
			labels = labels[max(0, len(labels)-nearest):]
			isFirst = false
		}
		label := b.Label
		if b.Table != nil {
			label = b.Table.Caption
		}
		if label != "" && b.Kind != document.KindPicture && !slices.Contains(labels, label) {
			labels = append(labels, label)
		}
	}
	return labels
}

// HasHeading reports whether a heading stands within p.
func (p Passage) HasHeading() bool {
	for _, b := range p.doc.BlocksIn(p.Page, p.Span) {
		if b.Kind == document.KindHeading {
			return true
		}
	}
	return false
}
