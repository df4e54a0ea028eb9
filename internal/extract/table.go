package extract

import "strings"

// cellCost is what a table cell counts against maxText besides its text, since
// even an empty one takes memory.
const cellCost = 8

// markdownTable writes rows as a table whose header is the first row that has
// text. Rows without text are left out. Only the header is padded to the full
// width, which is all that Markdown needs.
func markdownTable(rows [][]string) string {
	width := 0
	for _, row := range rows {
		width = max(width, len(trimRow(row)))
	}
	var b strings.Builder
	for _, row := range rows {
		row = trimRow(row)
		if len(row) == 0 {
			continue
		}
		header := b.Len() == 0
		if !header {
			b.WriteByte('\n')
		}
		b.WriteByte('|')
		for _, cell := range row {
			b.WriteByte(' ')
			b.WriteString(strings.ReplaceAll(oneLine(cell), "|", `\|`))
			b.WriteString(" |")
		}
		if header {
			b.WriteString(strings.Repeat("  |", width-len(row)))
			b.WriteString("\n|" + strings.Repeat(" --- |", width))
		}
	}
	return b.String()
}

func trimRow(row []string) []string {
	for len(row) > 0 && !hasText(row[len(row)-1]) {
		row = row[:len(row)-1]
	}
	return row
}
