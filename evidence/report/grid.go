package report

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/shirabe-agent/shirabe"
)

// A grid is the text of a table as it is shown.
type grid struct {
	caption string
	// header is nil if the table has none.
	header []string
	rows   [][]gridCell
}

type gridCell struct {
	text     string
	isMarked bool
}

func (x *exhibit) grid() grid {
	t := x.table
	g := grid{caption: x.caption(), rows: make([][]gridCell, len(t.Rows))}
	for _, column := range x.shownColumns() {
		g.header = append(g.header, oneLine(at(t.Columns, column).Header, maxLabel))
		for i, row := range t.Rows {
			text := oneLine(at(row.Cells, column), maxPassage)
			g.rows[i] = append(g.rows[i], gridCell{text, slices.Contains(x.cells, cell{i, column})})
		}
	}
	if strings.Join(g.header, "") == "" {
		g.header = nil
	}
	return g
}

// shownColumns leaves out those that are blank in all the rows shown. Of a table too
// wide to be seen at once, it keeps the first two, which name the row, and those
// nearest to a highlighted cell.
func (x *exhibit) shownColumns() []int {
	const mostColumns, labelColumns = 6, 2
	width := 0
	for _, row := range x.table.Rows {
		width = max(width, len(row.Cells))
	}
	columns := []int{0}
	for column := 1; column < width; column++ {
		if slices.ContainsFunc(x.table.Rows, func(row shirabe.Row) bool { return at(row.Cells, column) != "" }) {
			columns = append(columns, column)
		}
	}
	if len(columns) <= mostColumns || len(x.cells) == 0 {
		return columns
	}
	distance := func(column int) int {
		least := width
		for _, c := range x.cells {
			least = min(least, max(column-c.column, c.column-column))
		}
		return least
	}
	others := columns[labelColumns:]
	slices.SortStableFunc(others, func(a, b int) int { return distance(a) - distance(b) })
	kept := mostColumns - 1
	for kept < len(columns) && distance(columns[kept]) == 0 {
		kept++
	}
	return slices.Sorted(slices.Values(columns[:kept]))
}

// caption names a table and its unit and, on a sheet, the highlighted cells.
func (x *exhibit) caption() string {
	t := x.table
	parts := addNew(nil, oneLine(t.Sheet, maxLabel), oneLine(t.Caption, maxLabel))
	if !strings.Contains(t.Caption, t.Unit) && !strings.Contains(at(t.Columns, 0).Header, t.Unit) {
		parts = addNew(parts, oneLine(t.Unit, maxLabel))
	}
	for _, c := range x.cells {
		letter, number := at(t.Columns, c.column).Letter, t.Rows[c.row].Number
		if letter != "" && number > 0 {
			parts = addNew(parts, fmt.Sprint(oneLine(letter, maxLabel), number))
		}
	}
	return strings.Join(parts, " · ")
}

// isNumeric reports whether a column holds figures, which are set to the right.
func (g grid) isNumeric(column int) bool {
	const longestUnit = 3
	isWords := func(row []gridCell) bool {
		text := lettersOf(row[column].text)
		letters := utf8.RuneCountInString(figurePattern().ReplaceAllString(text, ""))
		return letters > longestUnit || letters > 0 && !strings.ContainsFunc(text, unicode.IsDigit)
	}
	return column > 0 && !slices.ContainsFunc(g.rows, isWords)
}
