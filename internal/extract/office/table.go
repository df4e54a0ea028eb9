package office

import (
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract/colour"
)

// maxSpan bounds the columns or rows that one cell of Word or PowerPoint covers.
const maxSpan = 200

// A tableReader reads a table of Word or PowerPoint.
type tableReader struct {
	*prose
	grid document.Grid
	// open holds, by column, the index in grid.Merges of the cell that the next
	// row may go on with.
	open map[int]int
	// floats are the pictures and the like in its cells.
	floats []piece
	// shading is what may be behind a cell that states none of its own.
	shading colour.Range
}

// table consumes a table, and returns it with whatever is anchored in it.
func (p *prose) table(x *xmlReader) []piece {
	t := tableReader{prose: p, open: map[int]int{}}
	around := p.background
	t.shading = around
	if p.styles == nil { // A cell on a slide states its fill only after its text.
		t.shading = colour.Any
	}
	for e := range x.inside() {
		switch e.Name.Local {
		case "tblStyle":
			t.mayBeShaded(p.styles[e.attr("val")].shading)
		case "shd":
			t.mayBeShaded(shadingOf(e))
		case "tr":
			t.readRow(x)
		}
	}
	p.background = around
	p.file.spend(recordCost)
	t.grid.HeaderRows = max(t.grid.HeaderRows, document.HeaderRows(t.grid))
	return append([]piece{tablePiece(t.grid)}, t.floats...)
}

// mayBeShaded notes a shading that some of the cells may have.
func (t *tableReader) mayBeShaded(shading colour.Range) {
	if !shading.IsEmpty() {
		t.shading = t.shading.Over(colour.White).Or(shading)
	}
}

func (t *tableReader) readRow(x *xmlReader) {
	index := len(t.grid.Rows)
	var row []string
	for e := range x.inside() {
		switch e.Name.Local {
		case "gridBefore":
			row = t.pad(row, e.number("val"))
		case "tblHeader":
			if e.isOn() && t.grid.HeaderRows == index {
				t.grid.HeaderRows++
			}
		case "hidden":
			if e.isOn() {
				t.grid.HiddenRows = append(t.grid.HiddenRows, index)
			}
		case "shd":
			t.mayBeShaded(shadingOf(e))
		case "trPrChange":
			x.skip()
		case "showingPlcHdr": // a form control around the next cell
			t.unfilled = e.isOn()
		case "tc":
			row = t.readCell(x, e, row)
			t.unfilled = false
		}
	}
	t.file.spend(cellCost)
	t.grid.Rows = append(t.grid.Rows, row)
}

func (t *tableReader) pad(row []string, cells int) []string {
	cells = min(max(cells, 0), maxSpan)
	t.file.spend(cells * cellCost)
	return append(row, make([]string, cells)...)
}

// readCell consumes a cell and adds it to row. PowerPoint states a merge in the
// first cell and writes the covered ones too. Word leaves out those to the right,
// and has each one below say that it goes on.
func (t *tableReader) readCell(x *xmlReader, cell element, row []string) []string {
	merge := document.Merge{
		Row: len(t.grid.Rows), Column: len(row),
		Rows: min(max(cell.number("rowSpan"), 1), maxSpan), Columns: min(max(cell.number("gridSpan"), 1), maxSpan),
	}
	var pieces []piece
	var leftOut int
	var startsDown, goesOnDown, goesOnAcross bool
	t.background = t.shading
	for e := range x.inside() {
		switch e.Name.Local {
		case "gridSpan":
			merge.Columns = min(max(e.number("val"), 1), maxSpan)
			leftOut = merge.Columns - 1
		case "vMerge":
			startsDown = e.attr("val") == "restart"
			goesOnDown = !startsDown
		case "hMerge":
			goesOnAcross = e.attr("val") != "restart"
		case "shd":
			t.background = shadingOf(e).Over(t.shading)
		case "tcPrChange":
			x.skip()
		default:
			pieces = append(pieces, t.block(x, e)...)
		}
	}
	text := t.cellText(pieces)
	above, isOpen := t.open[merge.Column]
	delete(t.open, merge.Column)
	switch {
	case cell.flag("vMerge") || cell.flag("hMerge"):
		text = ""
	case goesOnDown && isOpen:
		t.grid.Merges[above].Rows++
		t.open[merge.Column] = above
		text = ""
	case goesOnAcross:
		t.widenLastCell(row)
	case startsDown || goesOnDown || merge.Rows > 1 || merge.Columns > 1:
		t.open[merge.Column] = len(t.grid.Merges)
		t.grid.Merges = append(t.grid.Merges, merge)
	}
	t.file.spend(cellCost)
	return t.pad(append(row, text), leftOut)
}

// widenLastCell makes the last text in row cover the cell that comes next.
func (t *tableReader) widenLastCell(row []string) {
	for column := len(row) - 1; column >= max(len(row)-maxSpan, 0); column-- {
		if row[column] != "" {
			t.grid.Merges = append(t.grid.Merges, document.Merge{Row: len(t.grid.Rows), Column: column, Rows: 1, Columns: len(row) + 1 - column})
			return
		}
	}
}

func (t *tableReader) cellText(pieces []piece) string {
	text, floats := flatten(tablesAsText(pieces))
	t.floats = append(t.floats, floats...)
	return text
}

// tablesAsText turns the tables among pieces into paragraphs, with commas between
// cells and semicolons between rows, for places where Markdown can have no table.
// A chart stays as it is.
func tablesAsText(pieces []piece) []piece {
	for i, p := range pieces {
		if p.grid == nil || p.grid.Caption != "" {
			continue
		}
		var rows []string
		for _, row := range p.grid.Rows {
			if slices.ContainsFunc(row, hasText) {
				rows = append(rows, strings.Join(row, ", "))
			}
		}
		pieces[i] = textPiece(document.KindParagraph, strings.Join(rows, "; "))
	}
	return pieces
}
