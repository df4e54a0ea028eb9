package term

import (
	"slices"
	"strings"
)

// Align is the side of its column that a cell keeps to.
type Align int

// The alignments.
const (
	Left Align = iota
	Center
	Right
)

// Column is the heading and alignment of a column.
type Column struct {
	Name  string
	Align Align
}

const gutter = "  "

// Columns lays out a listing with one line for each row, so that it can be
// searched and cut. Only the last column is clipped to fit.
func (f Format) Columns(columns []Column, rows [][]string) string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	rows = append([][]string{names}, rows...)
	widths := make([]int, len(columns))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], Width(OneLine(cell)))
		}
	}
	last := len(widths) - 1
	if f.Width > 0 {
		widths[last] = min(widths[last], f.inside(tableWidth(widths)-widths[last]).Width)
	}

	var b strings.Builder
	style := Bold
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cell = Clip(OneLine(cell), widths[i])
			cells[i] = pad(f.Paint(style, cell), widths[i]-Width(cell), columns[i].Align)
		}
		b.WriteString(strings.TrimRight(strings.Join(cells, gutter), " ") + "\n")
		style = 0
	}
	return b.String()
}

// table lays out a heading row and a body, wrapping cells so that none is lost.
func (f Format) table(aligns []Align, rows [][]*styledText) (lines []string) {
	widths := make([]int, len(aligns))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], Width(cell.text.String()))
		}
	}
	f.narrow(widths)
	rules := make([]string, len(widths))
	for i, w := range widths {
		rules[i] = strings.Repeat("─", w)
	}
	for i, row := range rows {
		lines = append(lines, f.tableRow(row, widths, aligns)...)
		if i == 0 {
			lines = append(lines, f.Paint(Dim, strings.Join(rules, gutter)))
		}
	}
	return lines
}

// narrow takes from the widest columns until the table fits, or none can give.
func (f Format) narrow(widths []int) {
	const narrowest = 6
	for limit := f.Width; limit >= narrowest && tableWidth(widths) > f.Width; limit-- {
		for i := range widths {
			widths[i] = min(widths[i], limit)
		}
	}
}

func tableWidth(widths []int) int {
	total := len(gutter) * (len(widths) - 1)
	for _, w := range widths {
		total += w
	}
	return total
}

func (f Format) tableRow(row []*styledText, widths []int, aligns []Align) (lines []string) {
	wrapped := make([][]span, len(row))
	for i, cell := range row {
		wrapped[i] = cell.wrap(widths[i], true)
	}
	for n := 0; slices.ContainsFunc(wrapped, func(cell []span) bool { return n < len(cell) }); n++ {
		cells := make([]string, len(row))
		for i, cell := range row {
			var s span
			if n < len(wrapped[i]) {
				s = wrapped[i][n]
			}
			cells[i] = pad(cell.paint(f, s), widths[i]-cell.width(s), aligns[i])
		}
		lines = append(lines, strings.TrimRight(strings.Join(cells, gutter), " "))
	}
	return lines
}

func pad(s string, spare int, align Align) string {
	spare = max(spare, 0)
	before := spare * int(align) / int(Right)
	return strings.Repeat(" ", before) + s + strings.Repeat(" ", spare-before)
}
