package webpage

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/shirabe-agent/shirabe/internal/document"
)

const (
	// maxSpan bounds colspan and rowspan, and the columns that they can cover.
	maxSpan = 200
	// cellCost is what a cell counts against the budget besides its text.
	cellCost = 8
)

func (r *renderer) table(n *html.Node) {
	r.endBlock(2)
	if r.inCell || !isDataTable(n) {
		r.children(n)
		r.endBlock(2)
		return
	}
	for c := range n.ChildNodes() {
		if c.DataAtom == atom.Caption {
			r.node(c)
		}
	}
	grid := r.grid(n)
	r.flush()
	r.builder.AddTable(document.Block{}, grid)
	r.marker, r.breaks = "", 2
}

// grid lays a table's cells out in their columns.
func (r *renderer) grid(table *html.Node) document.Grid {
	var grid document.Grid
	// coveredUntil holds, by column, the first row that no cell from above covers.
	var coveredUntil [maxSpan]int
	for i, tr := range tableRows(table) {
		var row []string
		var merges []document.Merge
		rowLook := r.rowLook(tr)
		for _, td := range rowCells(tr) {
			for len(row) < maxSpan && coveredUntil[len(row)] > i {
				row = append(row, "")
			}
			merge := document.Merge{Row: i, Column: len(row), Rows: span(td, "rowspan"), Columns: span(td, "colspan")}
			for column := merge.Column; column < min(merge.Column+merge.Columns, maxSpan); column++ {
				coveredUntil[column] = i + merge.Rows
			}
			if merge.Rows > 1 || merge.Columns > 1 {
				merges = append(merges, merge)
			}
			row = append(row, r.cellText(td, rowLook))
			row = append(row, make([]string, merge.Columns-1)...)
			if len(row)*cellCost > r.budget {
				r.budget = -1
				return document.Grid{}
			}
		}
		r.budget -= len(row) * cellCost
		joinSigns(row, merges)
		grid.Rows = append(grid.Rows, row)
		grid.Merges = append(grid.Merges, merges...)
		if grid.HeaderRows == i && isHeaderRow(tr) {
			grid.HeaderRows++
		}
	}
	hasHeader := slices.ContainsFunc(grid.Rows[:grid.HeaderRows], func(row []string) bool { return slices.ContainsFunc(row, hasText) })
	if !hasHeader || grid.HeaderRows == len(grid.Rows) {
		grid.HeaderRows = guessHeaderRows(table, grid)
	}
	return grid
}

// rowLook returns the look of a row of the table that is being written.
func (r *renderer) rowLook(tr *html.Node) look {
	if tr.Parent.DataAtom == atom.Table {
		return r.lookOf(tr, r.look)
	}
	return r.lookOf(tr, r.lookOf(tr.Parent, r.look))
}

func (r *renderer) cellText(td *html.Node, rowLook look) string {
	cell := renderer{page: r.page, inCell: true, href: r.href, look: r.lookOf(td, rowLook)}
	cell.children(td)
	return cell.take()
}

// joinSigns puts a figure together with the "$" before it and the ")" or "%"
// after it, which financial statements set in cells of their own to line them up.
func joinSigns(row []string, merges []document.Merge) {
	figure := -1
	for i, text := range row {
		switch {
		case text == "":
		case figure >= 0 && (text == ")" || text == "%" || text == ")%" || text == "%)"):
			row[figure] += text
			row[i] = ""
		case !isFigure(text):
			figure = -1
		case i > 0 && isCurrencySign(row[i-1]) && !startsMerge(merges, i):
			figure = i - 1
			row[figure] += text
			row[i] = ""
		default:
			figure = i
		}
	}
}

func isCurrencySign(text string) bool {
	return text == "$" || text == "€" || text == "£" || text == "¥"
}

func isFigure(text string) bool { return strings.Trim(text, "0123456789,.()-−–— ") == "" }

func startsMerge(merges []document.Merge, column int) bool {
	_, found := slices.BinarySearchFunc(merges, column, func(m document.Merge, column int) int { return m.Column - column })
	return found
}

func isHeaderRow(tr *html.Node) bool {
	hasData := slices.ContainsFunc(rowCells(tr), func(cell *html.Node) bool {
		return cell.DataAtom == atom.Td && hasText(textOf(cell))
	})
	return tr.Parent.DataAtom == atom.Thead || !hasData
}

// guessHeaderRows is for a table that marks no row as its header. One whose
// first row is a label and a value, as in a list of facts, has none.
func guessHeaderRows(table *html.Node, grid document.Grid) int {
	cells := rowCells(tableRows(table)[0])
	if len(cells) == 2 && cells[0].DataAtom == atom.Th && cells[1].DataAtom == atom.Td {
		return 0
	}
	return document.HeaderRows(grid)
}

func span(cell *html.Node, name string) int {
	value := attr(cell, name)
	if value == "" {
		return 1
	}
	n, _ := strconv.Atoi(value)
	return min(max(n, 1), maxSpan)
}

func tableRows(table *html.Node) []*html.Node {
	var rows []*html.Node
	for c := range table.ChildNodes() {
		switch c.DataAtom {
		case atom.Tr:
			rows = append(rows, c)
		case atom.Thead, atom.Tbody, atom.Tfoot:
			rows = append(rows, tableRows(c)...)
		}
	}
	return rows
}

func rowCells(tr *html.Node) []*html.Node {
	var cells []*html.Node
	for c := range tr.ChildNodes() {
		if c.DataAtom == atom.Td || c.DataAtom == atom.Th {
			cells = append(cells, c)
		}
	}
	return cells
}

// isDataTable tells a table of data from one that only lays the page out.
func isDataTable(table *html.Node) bool {
	if attr(table, "role") == "presentation" || find(table, atom.Table) != nil {
		return false
	}
	rows := tableRows(table)
	width := 0
	for _, tr := range rows {
		width = max(width, len(rowCells(tr)))
	}
	if width < 2 {
		return false
	}
	if find(table, atom.Th, atom.Caption) != nil {
		return true
	}
	if find(table, atom.Pre, atom.H1, atom.H2, atom.Blockquote) != nil {
		return false
	}
	const longestCell = 1500
	for _, tr := range rows {
		for _, td := range rowCells(tr) {
			if len(document.OneLine(textOf(td))) > longestCell {
				return false
			}
		}
	}
	return true
}
