package table

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// sampleRows is how far down a header is looked for.
const sampleRows = 50

// trim drops the blank cells that end a row.
func trim(cells []string) []string {
	for len(cells) > 0 && blank(cells[len(cells)-1]) {
		cells = cells[:len(cells)-1]
	}
	return cells
}

func (r Row) filled() (n int) {
	for _, cell := range r.cells {
		if !blank(cell) {
			n++
		}
	}
	return n
}

func (r Row) lastLine() int { return r.Line + strings.Count(strings.Join(r.cells, ""), "\n") }

func (r Row) hasAny(names []string) bool {
	return slices.ContainsFunc(r.cells, func(cell string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return fold(name) == fold(cell) })
	})
}

// firstFullRow returns the first row that is as wide as most. A title is not.
func firstFullRow(rows []Row) int {
	widths := make([]int, len(rows))
	for i, r := range rows {
		widths[i] = len(r.cells)
	}
	slices.Sort(widths)
	usual := widths[len(widths)/2]
	return max(0, slices.IndexFunc(rows, func(r Row) bool { return len(r.cells) >= usual && r.filled() >= min(usual, 2) }))
}

// namedHeader returns the row that has a name from o among at least so many
// cells, or -1.
func namedHeader(rows []Row, o Options, cells int) int {
	rows = rows[:min(len(rows), sampleRows)]
	if len(rows) == 0 {
		return -1
	}
	full := firstFullRow(rows)
	for i, r := range rows {
		// Further down, a cell that says "question" is more likely to be data.
		atTop := i <= full || i == 1 && len(rows[0].cells) == 1 || r.Line > rows[i-1].lastLine()+1
		if r.filled() >= cells && (r.hasAny(o.Columns) || len(o.Columns) == 0 && atTop && r.hasAny(o.Likely)) {
			return i
		}
	}
	return -1
}

// setRows splits rows, none of which is blank, into the header and the rest.
func (t *Table) setRows(rows []Row, o Options) error {
	if len(rows) == 0 {
		return errEmpty
	}
	at := namedHeader(rows, o, 2)
	if at < 0 {
		at = namedHeader(rows, o, 1)
	}
	if at < 0 {
		at = firstFullRow(rows[:min(len(rows), sampleRows)])
	}
	t.Above, t.Header, t.Rows = rows[:at], rows[at].cells, rows[at+1:]
	for i, name := range t.Header {
		t.Header[i] = strings.TrimSpace(name)
	}
	if at > 0 {
		t.warn("line %d is the header; what is above it is left out", rows[at].Line)
	}
	named, long, first := len(t.Header), 0, 0
	for _, r := range t.Rows {
		if len(r.cells) > named {
			long, first = long+1, cmp.Or(first, r.Line)
			t.Header = append(t.Header, make([]string, max(0, len(r.cells)-len(t.Header)))...)
		}
	}
	if long > 0 {
		t.warn("line %d has more cells than the header (rows like it: %d); they are kept in unnamed columns, but check for a missing pair of quotes", first, long)
	}
	return checkSize(len(t.Rows), len(t.Header), len(t.Rows)*len(t.Header))
}

func (t *Table) warn(format string, args ...any) {
	t.Warnings = append(t.Warnings, fmt.Sprintf(format, args...))
}
