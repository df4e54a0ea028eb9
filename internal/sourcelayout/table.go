package sourcelayout

import (
	"maps"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/passage"
)

const (
	// maxCell is the most bytes that are kept of a cell. The rest of a longer one
	// is prose, which the passages hold.
	maxCell = 500
	// groupReach is how many rows above a row the label of its group may stand.
	groupReach = 40
)

// A tableBuilder gathers the rows of one table that the passages show.
type tableBuilder struct {
	from    *document.Table
	columns []shirabe.Column
	// headerRows may be more than the table itself marks.
	headerRows int
	// rows is keyed by the index in from.
	rows map[int]shirabe.Row
}

func newTableBuilder(from *document.Table) *tableBuilder {
	t := &tableBuilder{from: from, columns: make([]shirabe.Column, from.Columns), rows: map[int]shirabe.Row{}}
	t.headerRows = countHeaderRows(from)
	for i, header := range headers(from, t.headerRows) {
		t.columns[i].Header = passage.Clip(header, maxCell)
		if from.Sheet != "" {
			t.columns[i].Letter = strings.TrimRight(from.Address(0, i), "0123456789")
		}
	}
	return t
}

// addRows adds those that a passage shows. A row that is split between passages
// is put down to the first.
func (t *tableBuilder) addRows(s shown) {
	first, end := t.from.RowsIn(s.span)
	for index := max(first, t.headerRows); index < end; index++ {
		if _, known := t.rows[index]; !known {
			t.rows[index] = t.row(index, s)
		}
	}
}

func (t *tableBuilder) row(index int, s shown) shirabe.Row {
	place := t.from.Row(index)
	row := shirabe.Row{At: s.rangeOf(place.Span), Number: place.Number}
	written := 0
	for column := range t.columns {
		cell := t.from.Cell(index, column)
		row.Cells = append(row.Cells, passage.Clip(cell.Value, maxCell))
		if cell.Value == "" {
			continue
		}
		written = column + 1
		box := InThousandths(cell.Box)
		row.Box = union(row.Box, box)
		isMerged := cell.Repeat || column+1 < len(t.columns) && t.from.Cell(index, column+1).Repeat
		if !isMerged {
			t.columns[column].Box = union(t.columns[column].Box, box)
		}
	}
	row.Cells = row.Cells[:written]
	return row
}

func (t *tableBuilder) finish() shirabe.Table {
	table := shirabe.Table{Caption: t.from.Caption, Unit: t.from.Unit, Sheet: t.from.Sheet, Columns: t.columns}
	for row := range t.headerRows {
		for column := range t.columns {
			table.HeaderBox = union(table.HeaderBox, InThousandths(t.from.Cell(row, column).Box))
		}
	}
	for _, index := range slices.Sorted(maps.Keys(t.rows)) {
		row := t.rows[index]
		if _, follows := t.rows[index-1]; !follows {
			row.Group = t.groupOf(index)
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

// groupOf returns the nearest row above that has only a label, unless the total of
// that group stands between.
func (t *tableBuilder) groupOf(index int) string {
	var between []string
	for above := index - 1; above >= max(t.headerRows, index-groupReach); above-- {
		values := t.from.Values(above)
		if len(values) < 2 || values[0] == "" {
			continue
		}
		if strings.Join(values[1:], "") != "" {
			between = append(between, values[0])
			continue
		}
		if slices.ContainsFunc(between, func(label string) bool { return document.EndsGroup(label, values[0]) }) {
			return ""
		}
		return passage.Clip(values[0], maxCell)
	}
	return ""
}

func union(a, b shirabe.Box) shirabe.Box {
	switch (shirabe.Box{}) {
	case a:
		return b
	case b:
		return a
	}
	return shirabe.Box{Left: min(a.Left, b.Left), Top: min(a.Top, b.Top), Right: max(a.Right, b.Right), Bottom: max(a.Bottom, b.Bottom)}
}
