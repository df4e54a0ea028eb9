package sourcelayout

import (
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/quantity"
)

// deepestHeader is the most rows that are taken to be a header.
const deepestHeader = 5

// countHeaderRows returns how many rows name the columns. Markdown and CSV can mark
// only one, though the years and the unit often stand in the rows below it.
func countHeaderRows(t *document.Table) int {
	count := t.HeaderRows
	for count < min(deepestHeader, t.Len()-1) && continuesHeader(t, count) {
		count++
	}
	for row := count; row < min(t.Len(), count+deepestHeader); row++ {
		if slices.ContainsFunc(t.Values(row), isAmount) {
			return count
		}
	}
	return t.HeaderRows // In a table of text, a row of data looks like a header.
}

// isAmount reports whether a cell holds a figure that is not a year.
func isAmount(text string) bool {
	numbers := quantity.InCell(text)
	_, isNote := quantity.WholeNote(text)
	return quantity.IsFigure(text, numbers) && numbers[0].Year() == 0 && !isNote
}

func continuesHeader(t *document.Table, row int) bool {
	values := t.Values(row)
	if len(values) < 2 || strings.Join(values[1:], "") == "" || slices.ContainsFunc(values[1:], isAmount) {
		return false
	}
	isUnitOrBlank := func(text string) bool {
		_, isNote := quantity.WholeNote(text)
		return isNote || text == ""
	}
	if isUnitOrBlank(values[0]) || !slices.ContainsFunc(values[1:], func(text string) bool { return !isUnitOrBlank(text) }) {
		return true
	}
	// A row with a label is data, unless the rows above leave columns with one name.
	above := headers(t, row)[1:]
	slices.Sort(above)
	return row == 0 || len(slices.Compact(above)) < t.Columns-1
}

// headers returns the name of each column: its labels in so many rows, from the top down.
func headers(t *document.Table, rows int) []string {
	labels := make([][]string, t.Columns)
	for row := range rows {
		values := t.Values(row)
		if len(values) > 2 && (row < rows-1 || isOneNote(values[1:])) {
			spread(values[1:])
		}
		for column, value := range values {
			if value != "" {
				labels[column] = append(labels[column], value)
			}
		}
	}
	names := make([]string, t.Columns)
	for column := range names {
		names[column] = strings.Join(slices.Compact(labels[column]), " ")
	}
	return names
}

// isOneNote reports whether a row has one cell that is written, and that gives a scale.
func isOneNote(values []string) bool {
	text := strings.Join(values, "")
	note, _ := quantity.WholeNote(text)
	return len(note.Scales) > 0 && slices.Contains(values, text)
}

// spread repeats each label over the blank cells that it spans: an equal share of
// the row if each stands in its own, and otherwise those up to the next label.
func spread(values []string) {
	var written []int
	for i, value := range values {
		if value == "" {
			continue
		}
		if i > 0 && value == values[i-1] {
			return // The reader knew the merged cells, so a blank one is blank.
		}
		written = append(written, i)
	}
	if len(written) == 0 {
		return
	}
	share := len(values) / len(written)
	isEven := len(values)%len(written) == 0
	for n, i := range written {
		isEven = isEven && i/share == n
	}
	labels := slices.Clone(values)
	for i := range values {
		if isEven {
			values[i] = labels[written[i/share]]
		} else if i > 0 && values[i] == "" {
			values[i] = values[i-1]
		}
	}
}
