package original

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/internal/passage"
)

const (
	// windowBytes is how much of a page's text one view has. It is a few hundred rows
	// of a sheet, which a phone lays out without a pause.
	windowBytes = 16 << 10
	// maxColumns and maxCellBytes bound a window whose one row is very large.
	maxColumns   = 200
	maxCellBytes = 2000
)

// A Block is a heading, a paragraph, verbatim text or a table.
type Block struct {
	Kind string `json:"kind" enum:"heading,paragraph,code,table"`
	Runs []Run  `json:"runs,omitempty" doc:"The text of any kind but a table."`

	Letters      []string   `json:"letters,omitempty" doc:"The names of the columns on a sheet."`
	Rows         []ShownRow `json:"rows,omitempty" doc:"The header, and the rows that are in the window."`
	LastRow      int        `json:"last_row,omitempty" doc:"The number of the last row of a sheet."`
	OtherColumns int        `json:"other_columns,omitempty" doc:"How many columns of a very wide table are left out."`
}

// A Run is a piece of text, or a cell.
type Run struct {
	Text     string `json:"text"`
	IsMarked bool   `json:"is_marked,omitempty" doc:"Whether it is what was cited."`
}

// A ShownRow is one row of a table.
type ShownRow struct {
	Number   int   `json:"number,omitempty" doc:"Its number on a sheet, or its line in a CSV file."`
	IsHeader bool  `json:"is_header,omitempty"`
	IsHidden bool  `json:"is_hidden,omitempty" doc:"Whether its sheet hides it."`
	IsMarked bool  `json:"is_marked,omitempty" doc:"Whether it is a row that was cited."`
	Cells    []Run `json:"cells" nullable:"false"`
}

// A window is a part of one page's text.
type window struct {
	doc   *document.Document
	page  int
	text  string
	marks marks
	// from is the offset that was asked for. The span starts at the line that has it.
	from int
	span document.Span
}

func newWindow(doc *document.Document, page int, found marks, from int) window {
	text := doc.Pages[page-1]
	switch {
	case from != AtPlace:
		from = min(from, len(text))
	case found.start() < windowBytes*3/4:
		from = 0
	default:
		from = found.start() - windowBytes/3
	}
	span := document.Span{Start: lineStart(text, from), End: lineStart(text, from+windowBytes)}
	return window{doc: doc, page: page, text: text, marks: found, from: from, span: span}
}

// lineStart returns the start of the line that has an offset or, in a very long
// line, of the character.
func lineStart(text string, offset int) int {
	const longestLine = windowBytes / 4
	if offset >= len(text) {
		return len(text)
	}
	earliest := max(0, offset-longestLine)
	if i := strings.LastIndexByte(text[earliest:offset], '\n'); i >= 0 || earliest == 0 {
		return earliest + i + 1
	}
	for !utf8.RuneStart(text[offset]) {
		offset--
	}
	return offset
}

// neighbours returns the from of the windows before and after, or nil for none.
func (w window) neighbours() (previous, next *int) {
	if w.span.Start > 0 {
		previous = new(max(0, w.from-windowBytes))
	}
	if w.span.End < len(w.text) {
		next = new(w.from + windowBytes)
	}
	return previous, next
}

func (w window) blocks() (blocks []Block) {
	if len(w.doc.Blocks) == 0 {
		return []Block{{Kind: "code", Runs: w.runs(w.span)}}
	}
	for _, b := range w.doc.BlocksIn(w.page, w.span) {
		shown := document.Span{Start: max(b.Span.Start, w.span.Start), End: min(b.Span.End, w.span.End)}
		switch {
		case b.Table != nil:
			blocks = append(blocks, w.table(b.Table))
		case b.Kind == document.KindHeading:
			blocks = append(blocks, Block{Kind: "heading", Runs: w.runs(shown)})
		case b.Kind == document.KindCode:
			blocks = append(blocks, Block{Kind: "code", Runs: w.runs(shown)})
		default:
			blocks = append(blocks, Block{Kind: "paragraph", Runs: w.runs(shown)})
		}
	}
	return blocks
}

// While text loses its markup, this character stands at both ends of each mark.
// Unicode sets it aside for such use.
const markEdge = "\ufdd0"

// runs returns a part of the text without its markup, cut where the marks begin and end.
func (w window) runs(part document.Span) (runs []Run) {
	var pieces []string
	done := part.Start
	for _, m := range w.marks.words {
		start, end := max(m.Start, done), min(m.End, part.End)
		if start < end {
			pieces = append(pieces, w.text[done:start], w.text[start:end])
			done = end
		}
	}
	pieces = append(pieces, w.text[done:part.End])
	if !w.doc.Verbatim {
		for i, piece := range pieces {
			pieces[i] = strings.ReplaceAll(piece, markEdge, "")
		}
		pieces = strings.Split(extract.Plain(strings.Join(pieces, markEdge)), markEdge)
	}
	for i, piece := range pieces {
		if piece != "" {
			runs = append(runs, Run{Text: piece, IsMarked: i%2 == 1})
		}
	}
	return runs
}

// table repeats the header above the rows that are in the window.
func (w window) table(t *document.Table) Block {
	columns := w.columnsOf(t)
	b := Block{Kind: "table", LastRow: t.Row(t.Len() - 1).Number, OtherColumns: t.Columns - len(columns)}
	if b.LastRow > 0 {
		for _, column := range columns {
			b.Letters = append(b.Letters, letterOf(t, column))
		}
	}
	const mostHeaderRows = 10
	first, end := t.RowsIn(w.span)
	for i := range min(t.HeaderRows, first, mostHeaderRows) {
		b.Rows = append(b.Rows, w.row(t, i, columns))
	}
	for i := first; i < end; i++ {
		b.Rows = append(b.Rows, w.row(t, i, columns))
	}
	return b
}

// columnsOf keeps, of a very wide table, the first column and those around the first marked cell.
func (w window) columnsOf(t *document.Table) []int {
	around := 0
	for _, m := range slices.Backward(w.marks.words) {
		for cell := range t.CellsIn(m) {
			around = cell.Column
			break
		}
	}
	first := max(1, min(around-maxColumns/2, t.Columns-maxColumns+1))
	columns := []int{0}
	for column := first; column < t.Columns && len(columns) < maxColumns; column++ {
		columns = append(columns, column)
	}
	return columns
}

func (w window) row(t *document.Table, index int, columns []int) ShownRow {
	place := t.Row(index)
	row := ShownRow{Number: place.Number, IsHeader: index < t.HeaderRows, IsHidden: place.Hidden, Cells: []Run{}}
	row.IsMarked = slices.ContainsFunc(w.marks.rows, place.Span.Overlaps) || slices.ContainsFunc(w.marks.words, place.Span.Overlaps)
	for _, column := range columns {
		cell := t.Cell(index, column)
		if cell.Span.Start >= place.Span.End { // the rest of a short row is blank
			break
		}
		isMarked := cell.Text != "" && slices.ContainsFunc(w.marks.words, cell.Span.Overlaps)
		row.Cells = append(row.Cells, Run{Text: passage.Clip(cell.Text, maxCellBytes), IsMarked: isMarked})
	}
	return row
}
