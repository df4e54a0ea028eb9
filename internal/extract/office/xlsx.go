package office

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract/office/numfmt"
)

// A Sheet is one sheet of a workbook.
type Sheet struct {
	Name   string
	Hidden bool
	// Rows holds the cells as Excel shows them. Empty rows are left out, and so
	// are the empty cells that end a row.
	Rows [][]string
	// Numbers has, for each of Rows, its cells that are stored as numbers, which
	// include dates and times. They are in the order of their columns.
	Numbers [][]Number
	// From1904 says that dates count from 1904, as in workbooks from old Macs.
	From1904 bool
}

// A Number is a cell as it is stored.
type Number struct {
	Column int
	Value  float64
	Format *NumberFormat
	// IsRounded is true if the cell's text leaves out some of its digits.
	IsRounded bool
}

// Plain returns the number with all its digits, and no format.
func (n Number) Plain() string { return numfmt.Plain(n.Value) }

// A NumberFormat says how a number is shown: by its Code or, if that is empty, as
// the format that Excel knows by its ID.
type NumberFormat struct {
	ID   int
	Code string
}

// Sheets returns the cells of an XLSX file, within the limits of [Read].
// Their Numbers are filled in only with keepNumbers.
func Sheets(ctx context.Context, data []byte, keepNumbers bool) ([]Sheet, error) {
	f, err := openContainer(ctx, data)
	if err != nil {
		return nil, err
	}
	main := f.mainPart()
	if !isWorkbook(main) {
		return nil, cmp.Or(f.err, fmt.Errorf("%w: not an Excel workbook; save it as .xlsx or .csv", document.ErrUnsupported))
	}
	var sheets []Sheet
	for s := range f.sheets(main, keepNumbers) {
		sheets = append(sheets, Sheet{Name: s.grid.Sheet, Hidden: s.hidden, Rows: s.grid.Rows, Numbers: s.numbers, From1904: s.book.from1904})
	}
	return sheets, f.err
}

// sheets reads a workbook's sheets one at a time.
func (f *container) sheets(main string, keepNumbers bool) iter.Seq[*sheet] {
	return func(yield func(*sheet) bool) {
		parts := f.relations(main)
		book := f.readWorkbook(parts)
		book.keepsNumbers = keepNumbers
		for _, e := range f.elements(main) { // This is said after the list of sheets.
			book.isUncalculated = book.isUncalculated || e.Name.Local == "calcPr" && e.flag("fullCalcOnLoad")
		}
		for _, e := range f.elements(main) {
			switch e.Name.Local {
			case "workbookPr":
				book.from1904 = book.from1904 || e.flag("date1904")
			case "sheet":
				s := book.readSheet(parts[e.relationID()].target)
				s.grid.Sheet = e.attr("name")
				s.hidden = cmp.Or(e.attr("state"), "visible") != "visible"
				if !yield(s) {
					return
				}
			}
		}
	}
}

// readXLSX writes a page for each sheet: its name, its cells as a table, and then
// its text boxes, charts and comments.
func (f *container) readXLSX(b *document.Builder, main string) {
	f.isWorkbook = true
	for s := range f.sheets(main, false) {
		b.NewPage()
		extras := s.readExtras()
		if len(s.grid.Rows) == 0 && len(extras) == 0 {
			continue
		}
		name := s.grid.Sheet
		if s.hidden {
			name += " [hidden sheet]"
		}
		b.Add(document.Block{Kind: document.KindHeading, Level: 1, Hidden: s.hidden}, name)
		f.write(b, s.table(), s.hidden)
		f.write(b, extras, s.hidden)
	}
}

// table returns the sheet's cells: any titles at the top as paragraphs, and the
// rest as one table.
func (s *sheet) table() []piece {
	grid := s.grid
	grid.Merges = s.merges()
	titles := titleRows(grid)
	var pieces []piece
	for i, row := range grid.Rows[:titles] {
		title := document.Run{Text: document.OneLine(strings.Join(row, " "))}
		if slices.Contains(grid.HiddenRows, i) {
			title.Style = document.Hidden
		}
		pieces = append(pieces, textPiece(document.KindParagraph, document.Join([]document.Run{title})))
		grid.Rows[i] = nil
	}
	grid.HeaderRows = document.HeaderRows(grid)
	if names := hiddenColumnNames(grid); names != "" {
		pieces = append(pieces, textPiece(document.KindNotice, "Hidden columns: "+names))
	}
	if s.hasUnknownSymbols {
		pieces = append(pieces, unreadPiece(unknownSymbols))
	}
	return append(pieces, tablePiece(grid))
}

// titleRows stops at a cell that is merged over some of the columns, which heads them.
func titleRows(grid document.Grid) int {
	titles := document.TitleRows(grid.Rows)
	if titles == 0 {
		return 0
	}
	left := slices.IndexFunc(grid.Rows[len(grid.Rows)/2], hasText)
	for _, m := range grid.Merges {
		headsColumns := m.Columns > 1 && m.Column > left && m.Row == titles-1 && grid.RowNumbers[titles] == grid.RowNumbers[m.Row]+1
		if m.Row < titles && (headsColumns || m.Row+m.Rows > titles) {
			titles = m.Row
		}
	}
	return titles
}

// hiddenColumnNames lists the hidden columns that have text, as in "C (Cost), F".
func hiddenColumnNames(grid document.Grid) string {
	const most = 50
	if len(grid.HiddenColumns) == 0 {
		return ""
	}
	// The first text of a column is its header.
	headers := map[int]string{}
	for _, row := range grid.Rows {
		for _, column := range grid.HiddenColumns {
			if column >= len(row) {
				break
			}
			if row[column] != "" && headers[column] == "" {
				headers[column] = row[column]
			}
		}
	}
	var names []string
	for _, column := range grid.HiddenColumns {
		if headers[column] != "" {
			names = append(names, fmt.Sprintf("%s (%.40s)", document.ColumnName(column+1), document.OneLine(headers[column])))
		}
	}
	if len(names) > most {
		return strings.Join(names[:most], ", ") + " and " + strconv.Itoa(len(names)-most) + " more"
	}
	return strings.Join(names, ", ")
}
