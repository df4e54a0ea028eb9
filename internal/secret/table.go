package secret

import (
	"iter"
	"strings"
)

// A table is one way to read the rows and cells of a text.
type table struct {
	text       string
	delimiter  byte
	isMarkdown bool
	// isInDiff is true if each row begins with a mark such as "+".
	isInDiff bool
}

// tablesThatMayHave returns the ways in which a line can be a row.
func tablesThatMayHave(text string, line span) []table {
	const longestHeader = 64 << 10
	row := line.of(text)
	if len(row) > longestHeader {
		return nil
	}
	isInDiff := row[0] == '+' || row[0] == '-'
	if isInDiff {
		row = row[1:]
	}
	if strings.HasPrefix(row, "|") {
		return []table{{text: text, delimiter: '|', isMarkdown: true, isInDiff: isInDiff}}
	}
	var tables []table
	for _, delimiter := range []byte("\t;,|") {
		// A header can begin with a blank cell, but code has no more tabs after its indent.
		isIndented := row[0] != delimiter && isBlank(row[0])
		if !isIndented && strings.IndexByte(strings.TrimLeft(row, "\t"), delimiter) >= 0 {
			tables = append(tables, table{text: text, delimiter: delimiter, isInDiff: isInDiff})
		}
	}
	return tables
}

// row returns the cells of the row at an offset, without their quotes and the space
// around them, and the start of the next row. A quoted cell can run on up to limit.
func (t table) row(start, limit int) (cells []span, next int) {
	text := t.text[:limit]
	if t.isInDiff && start < limit && text[start] != '\n' {
		start++
	}
	if t.isMarkdown && strings.HasPrefix(text[start:], "|") {
		start++
	}
	for {
		cell, end := t.cell(text, start)
		endsRow := end == limit || text[end] == '\n'
		if !endsRow || !t.isMarkdown || cell.size() > 0 {
			cells = append(cells, cell)
		}
		if endsRow {
			return cells, end + 1
		}
		start = end + 1
	}
}

// cell returns the one at an offset, and where its delimiter or line break is.
func (t table) cell(text string, start int) (cell span, end int) {
	isPadding := func(c byte) bool { return c == ' ' || c == '\r' }
	endsCell := func(i int) bool { return i == len(text) || text[i] == t.delimiter || text[i] == '\n' }
	start = skip(text, start, isPadding)
	if !t.isMarkdown && strings.HasPrefix(text[start:], `"`) {
		closing := closingQuote(text, start+1)
		end = skip(text, closing+1, isPadding)
		if closing < len(text) && endsCell(end) {
			return span{start + 1, closing}, end
		}
	}
	end = start
	for !endsCell(end) {
		if t.isMarkdown && strings.HasPrefix(text[end:], `\|`) {
			end++
		}
		end++
	}
	return span{start, max(start, skipBack(text, end, isPadding))}, end
}

// closingQuote returns the offset of the first quote from start on that is not
// doubled, or the length of the text.
func closingQuote(text string, start int) int {
	for i := start; i < len(text); i++ {
		if strings.HasPrefix(text[i:], `""`) {
			i++
		} else if text[i] == '"' {
			return i
		}
	}
	return len(text)
}

// isRule reports whether the line at an offset is the one below a Markdown header.
func (t table) isRule(start int) bool {
	if !t.isMarkdown || start >= len(t.text) {
		return false
	}
	line := t.text[start:skip(t.text, start, isWithinLine)]
	return strings.Contains(line, "--") && strings.Trim(line, "+|-: \r") == ""
}

// isFirstRow reports whether only titles stand above a line in its table.
func (t table) isFirstRow(line span) bool {
	const mostTitles = 10
	if t.isRule(line.end + 1) {
		return true
	}
	for range mostTitles {
		if line.start == 0 {
			return true
		}
		line = span{skipBack(t.text, line.start-1, isWithinLine), line.start - 1}
		if strings.TrimSpace(line.of(t.text)) == "" {
			return true
		}
		cells, _ := t.row(line.start, line.end)
		filled := 0
		for _, cell := range cells {
			filled += min(cell.size(), 1)
		}
		if filled > 1 && !t.isRule(line.start) {
			return false
		}
	}
	return false
}

// rowsFrom yields the cells of each row from an offset on, with the start of the
// next, for as long as they seem to belong under a header of that width.
func (t table) rowsFrom(start, width int) iter.Seq2[[]span, int] {
	const mostStrays = 3 // Blank lines and the titles of sections can stand among the rows.
	return func(yield func([]span, int) bool) {
		for strays := 0; start < len(t.text) && strays < mostStrays; {
			cells, next := t.row(start, len(t.text))
			switch {
			case t.isRule(start):
			case t.isMarkdown && (len(cells) < 2 || t.isRule(next)):
				return
			case len(cells) == 1 && cells[0].size() == 0:
			case len(cells) < 2:
				strays++
			case len(cells) > 2*width:
				return
			default:
				strays = 0
				if !yield(cells, next) {
					return
				}
			}
			start = next
		}
	}
}
