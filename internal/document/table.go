package document

import (
	"iter"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unsafe"
)

// A Table is the rows and cells of a block. Rows and columns count from 0, and
// the header's rows are the first.
type Table struct {
	// Caption is the table's title: the one that it states, or else a short line
	// that stands just above it.
	Caption string
	// Unit is the remark that gives its figures' unit or scale, as it is written
	// in or near the table: "(In millions, except per share)" or "単位：千円".
	Unit string
	// Sheet is the name of the sheet that it is on, in a workbook.
	Sheet string
	// Columns is the width of the widest row.
	Columns int
	// HeaderRows is how many rows name the columns. It may be zero.
	HeaderRows int
	// Continues is true if it goes on from the table before, across a page break or a gap.
	Continues bool

	layout layout
	// text is that of the table's block, which begins at start on its page.
	text  string
	start int
}

// A layout says where a table's cells stand in its text, in four bytes a cell.
// Its fields are exported for [Encode].
type layout struct {
	// Delimited is true of CSV and TSV, and false of Markdown.
	Delimited bool
	Rows      []rowLayout
	// Ends holds the end of each cell, row after row, counted from the start of
	// its row. The next cell begins one byte later, after the separator.
	Ends []uint32

	// Boxes runs beside Ends, or is empty.
	Boxes []Box
	// Repeats lists the indexes in Ends of the cells that a merged cell covers.
	Repeats []uint32
	// Exact is sorted by cell.
	Exact []exactNumber

	// SheetColumns holds the number, from 1, that each column has on its sheet.
	SheetColumns  []int
	HiddenColumns []int
}

type rowLayout struct {
	// Start and Length place the row in the table's text.
	Start, Length uint32
	// FirstCell is an index in Ends.
	FirstCell uint32
	Number    uint32
	// Lead counts the bytes before the first cell.
	Lead   uint16
	Hidden bool
}

type exactNumber struct {
	Cell  uint32
	Value float64
}

// A Row is one row of a table.
type Row struct {
	// Span is where it stands in its page's text, without the line's end.
	Span Span
	// Number is its number on a sheet, or its first line in a CSV file, from 1.
	// It is zero in other tables.
	Number int
	// Hidden is true of a row that its sheet hides or filters out.
	Hidden bool
}

// A Cell is one cell of a table.
type Cell struct {
	Row, Column int
	// Text is what the cell says, without the quotes or escapes of its table's
	// syntax. It keeps the marks of links and of struck text; Value does not.
	Text string
	// Value is Text as it is in force; see [InForce].
	Value string
	// Exact is the number that a sheet stores, in plain digits, if its format
	// shows it rounded or scaled. It is 0.1234 for a cell that shows 12%.
	Exact string
	// Repeat is true if a merged cell covers this one from above or from the
	// left. A sum must not count it again.
	Repeat bool
	// Span is where it stands in its page's text.
	Span Span
	// Box is where it stands on the page of a PDF.
	Box Box
}

// Len returns the number of rows, with those of the header.
func (t *Table) Len() int { return len(t.layout.Rows) }

// Row returns a row's place.
func (t *Table) Row(row int) Row {
	r := t.layout.Rows[row]
	start := t.start + int(r.Start)
	return Row{Span: Span{start, start + int(r.Length)}, Number: int(r.Number), Hidden: r.Hidden}
}

// Cell returns one cell. One past the end of a short row is blank.
func (t *Table) Cell(row, column int) Cell {
	cell := Cell{Row: row, Column: column}
	r := t.layout.Rows[row]
	if column >= t.width(row) {
		end := t.Row(row).Span.End
		cell.Span = Span{end, end}
		return cell
	}
	index := r.FirstCell + uint32(column)
	start := r.Start + uint32(r.Lead)
	if column > 0 {
		start = r.Start + t.layout.Ends[index-1] + 1
	}
	padded := t.text[start : r.Start+t.layout.Ends[index]]
	written := strings.TrimLeft(padded, " \t")
	cell.Span.Start = t.start + int(start) + len(padded) - len(written)
	written = strings.TrimRight(written, " \t")
	cell.Span.End = cell.Span.Start + len(written)

	if t.layout.Delimited {
		cell.Text = unquote(written)
		cell.Value = cell.Text
	} else {
		cell.Text = strings.ReplaceAll(written, `\|`, "|")
		cell.Value = strings.TrimSpace(InForce(cell.Text))
	}
	if len(t.layout.Boxes) > 0 {
		cell.Box = t.layout.Boxes[index]
	}
	_, cell.Repeat = slices.BinarySearch(t.layout.Repeats, index)
	cell.Exact = t.exact(index)
	return cell
}

func (t *Table) exact(index uint32) string {
	at, found := slices.BinarySearchFunc(t.layout.Exact, index, func(n exactNumber, index uint32) int {
		return int(n.Cell) - int(index)
	})
	if !found {
		return ""
	}
	// A spreadsheet keeps 15 digits. Any more are the noise of binary fractions.
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(t.layout.Exact[at].Value, 'e', 14, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// unquote undoes CSV's quoting. A cell that only begins and ends with
// quotations, as `"a" or "b"` does, is left as it is.
func unquote(cell string) string {
	if len(cell) < 2 || cell[0] != '"' || cell[len(cell)-1] != '"' {
		return cell
	}
	inside := cell[1 : len(cell)-1]
	if strings.Count(inside, `"`) != 2*strings.Count(inside, `""`) {
		return cell
	}
	return strings.ReplaceAll(inside, `""`, `"`)
}

// width returns how many cells of a row are written.
func (t *Table) width(row int) int {
	end := len(t.layout.Ends)
	if row+1 < t.Len() {
		end = int(t.layout.Rows[row+1].FirstCell)
	}
	return end - int(t.layout.Rows[row].FirstCell)
}

// Values returns the [Cell.Value] of each column of a row.
func (t *Table) Values(row int) []string {
	values := make([]string, t.Columns)
	for column := range t.width(row) {
		values[column] = t.Cell(row, column).Value
	}
	return values
}

// Header returns the name of a column: its labels in the header's rows, from the
// top down, such as "Year ended December 31, 2024".
func (t *Table) Header(column int) string {
	var labels []string
	for row := range t.HeaderRows {
		if label := t.Cell(row, column).Value; label != "" {
			labels = append(labels, label)
		}
	}
	return strings.Join(slices.Compact(labels), " ")
}

// HeaderSpan returns where the header stands in the page's text: whole lines, up
// to the first row of data. It is empty if there is no header.
func (t *Table) HeaderSpan() Span {
	switch t.HeaderRows {
	case 0:
		return Span{t.start, t.start}
	case t.Len():
		return Span{t.start, t.start + len(t.text)}
	}
	return Span{t.start, t.Row(t.HeaderRows).Span.Start}
}

// ColumnHidden reports whether the table's sheet hides a column.
func (t *Table) ColumnHidden(column int) bool {
	return slices.Contains(t.layout.HiddenColumns, column)
}

// Address returns a cell's address in a sheet or a CSV file, such as "C7". It is
// empty in other tables.
func (t *Table) Address(row, column int) string {
	number := t.Row(row).Number
	if number == 0 {
		return ""
	}
	sheetColumn := column + 1
	if column < len(t.layout.SheetColumns) {
		sheetColumn = t.layout.SheetColumns[column]
	}
	return ColumnName(sheetColumn) + strconv.Itoa(number)
}

// ColumnName returns the letters of a sheet's column: "A" for 1 and "AA" for 27.
func ColumnName(number int) string {
	var name string
	for ; number > 0; number = (number - 1) / 26 {
		name = string(rune('A'+(number-1)%26)) + name
	}
	return name
}

// RowsIn returns the rows, from first up to end, that overlap a span of the page.
func (t *Table) RowsIn(span Span) (first, end int) {
	first = sort.Search(t.Len(), func(row int) bool { return t.Row(row).Span.End > span.Start })
	end = sort.Search(t.Len(), func(row int) bool { return t.Row(row).Span.Start >= span.End })
	return first, max(first, end)
}

// CellsIn yields the cells whose text overlaps a span of the page.
func (t *Table) CellsIn(span Span) iter.Seq[Cell] {
	return func(yield func(Cell) bool) {
		first, end := t.RowsIn(span)
		for row := first; row < end; row++ {
			for column := range t.width(row) {
				cell := t.Cell(row, column)
				if cell.Text != "" && cell.Span.Overlaps(span) && !yield(cell) {
					return
				}
			}
		}
	}
}

func (t *Table) size() int {
	l := &t.layout
	return int(unsafe.Sizeof(*t)) +
		len(l.Rows)*int(unsafe.Sizeof(rowLayout{})) +
		len(l.Boxes)*int(unsafe.Sizeof(Box{})) +
		len(l.Exact)*int(unsafe.Sizeof(exactNumber{})) +
		(len(l.Ends)+len(l.Repeats))*4
}
