package office

import (
	"slices"
	"strconv"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract/symbol"
)

const maxColumns = 16384 // Excel's own limit

// A sheet is one that has been read. Its grid has only the rows with text.
type sheet struct {
	book   *workbook
	part   string
	hidden bool
	grid   document.Grid
	// numbers is as in [Sheet], if the workbook keeps them.
	numbers [][]Number
	// merged holds the merged ranges, such as "A2:A3".
	merged []string
	// objects holds the elements that refer to embedded files.
	objects  []element
	controls []sheetControl

	hasUnknownSymbols bool
	// restyled is worked out when it is first needed; see [sheet.isRestyled].
	restyled      []cellRange
	knowsRestyled bool
}

func (b *workbook) readSheet(part string) *sheet {
	s := &sheet{book: b, part: part}
	var hiddenColumns [maxColumns]bool
	number := 0
	for x, e := range b.file.elements(part) {
		switch e.Name.Local {
		case "col":
			first, last := max(e.number("min"), 1), min(e.number("max"), maxColumns)
			if first <= last && (e.flag("hidden") || e.attr("width") == "0") {
				b.file.spend(last - first)
				for column := first; column <= last; column++ {
					hiddenColumns[column-1] = true
				}
			}
		case "row":
			number = max(number+1, e.number("r"))
			s.readRow(x, e, number)
		case "mergeCell":
			b.file.spendOn(e.attr("ref"))
			s.merged = append(s.merged, e.attr("ref"))
		case "oleObject":
			b.file.spend(recordCost)
			s.objects = append(s.objects, e)
		case "control":
			b.file.spend(recordCost)
			s.controls = append(s.controls, readControlPlace(x, e))
		case "Fallback":
			x.skip()
		}
	}
	for column, hidden := range hiddenColumns {
		if hidden {
			s.grid.HiddenColumns = append(s.grid.HiddenColumns, column)
		}
	}
	return s
}

func (s *sheet) readRow(x *xmlReader, start element, number int) {
	index := len(s.grid.Rows)
	var row []string
	var numbers []Number
	column := -1
	for e := range x.inside() {
		if e.Name.Local != "c" {
			continue
		}
		stated, _ := parseAddress(e.attr("r"))
		column = max(column+1, stated)
		c := s.book.readCell(x, e)
		if c.text == "" {
			continue
		}
		if c.marked != "" && s.hides(c, column, number) {
			c.text = c.marked
		}
		if row == nil && index > 0 {
			row = make([]string, 0, min(len(s.grid.Rows[index-1]), usualWidth))
		}
		gap := column - len(row)
		x.file.spend(len(c.text) + cellCost*(gap+1))
		row = append(append(row, make([]string, gap)...), c.text)
		if c.format != nil {
			numbers = append(numbers, Number{Column: column, Value: c.exact, Format: c.format, IsRounded: c.isRounded})
		}
		if c.altered {
			s.grid.Numbers = append(s.grid.Numbers, document.Number{Row: int32(index), Column: int32(column), Value: c.exact})
		}
		s.hasUnknownSymbols = s.hasUnknownSymbols || strings.ContainsRune(c.text, symbol.Unknown)
	}
	if row == nil {
		return
	}
	if start.flag("hidden") || start.attr("ht") == "0" {
		s.grid.HiddenRows = append(s.grid.HiddenRows, index)
	}
	if s.book.keepsNumbers {
		s.numbers = append(s.numbers, numbers)
	}
	s.grid.Rows = append(s.grid.Rows, row)
	s.grid.RowNumbers = append(s.grid.RowNumbers, number)
}

// hides reports whether to mark a cell whose own style leaves it unseen. A label
// that repeats the one above is often made white, to look merged and still be
// filtered by, and hides nothing. Nor is a cell marked that is to be written back.
func (s *sheet) hides(c cell, column, number int) bool {
	if !s.book.file.isWorkbook {
		return false
	}
	if len(s.grid.Rows) > 0 {
		above := s.grid.Rows[len(s.grid.Rows)-1]
		if column < len(above) && above[column] == c.text {
			return false
		}
	}
	return !s.isRestyled(column, number)
}

// usualWidth bounds the room that a row is given for being like the one above.
const usualWidth = 64

// parseAddress returns 2 and 7 for "C7". The column is -1 if there is none.
func parseAddress(address string) (column, row int) {
	for i, c := range address {
		if c < 'A' || c > 'Z' {
			row, _ = strconv.Atoi(address[i:])
			break
		}
		column = min(column*26+int(c-'A')+1, maxColumns)
	}
	return column - 1, row
}

// merges returns the merged ranges that begin in a row with text.
func (s *sheet) merges() []document.Merge {
	var merges []document.Merge
	for _, ref := range s.merged {
		from, to, _ := strings.Cut(ref, ":")
		left, top := parseAddress(from)
		right, bottom := parseAddress(to)
		first, found := slices.BinarySearch(s.grid.RowNumbers, top)
		end, _ := slices.BinarySearch(s.grid.RowNumbers, bottom+1)
		if found && left >= 0 && right >= left && end > first {
			merges = append(merges, document.Merge{Row: first, Column: left, Rows: end - first, Columns: right - left + 1})
		}
	}
	return merges
}
