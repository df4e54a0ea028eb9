package extract

import (
	"strconv"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxSpan bounds colspan and rowspan, and the columns that they can cover.
const maxSpan = 200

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
	if text := markdownTable(r.grid(n)); text != "" {
		indent := r.indent
		r.indent, r.marker, r.breaks = "", "", 2
		r.write(text)
		r.indent = indent
	}
	r.endBlock(2)
}

// grid lays a table's cells out in their columns. A cell that spans rows is
// repeated in each, so that a row can be read, and quoted, by itself.
func (r *renderer) grid(table *html.Node) [][]string {
	type spanning struct {
		text string
		rows int // still to fill
	}
	var above [maxSpan]spanning
	var grid [][]string
	for _, tr := range tableRows(table) {
		var row []string
		fill := func() {
			for len(row) < maxSpan && above[len(row)].rows > 0 {
				cell := &above[len(row)]
				cell.rows--
				row = append(row, cell.text)
				*r.budget -= len(cell.text) + cellCost
			}
		}
		for _, td := range rowCells(tr) {
			fill()
			cell := renderer{base: r.base, budget: r.budget, inCell: true, href: r.href}
			cell.children(td)
			text := string(cell.out)
			for range span(td, "colspan") {
				if len(row) < maxSpan {
					above[len(row)] = spanning{text, span(td, "rowspan") - 1}
				}
				row = append(row, text)
				text = ""
				*r.budget -= cellCost
			}
			if *r.budget < 0 {
				return nil
			}
		}
		fill()
		if *r.budget < 0 {
			return nil
		}
		grid = append(grid, row)
	}
	return grid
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
			if len(oneLine(textOf(td))) > longestCell {
				return false
			}
		}
	}
	return true
}
