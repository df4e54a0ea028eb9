package table

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// Added is a column to write after a table's own. One of those that has its
// name is kept, with "input_" in front.
type Added struct {
	Name string
	// Value returns the cell for an index in [Table.Rows].
	Value func(row int) string
	// Number marks values that are numbers or empty. JSONL gets no quotes.
	Number bool
}

// Write writes the table and the added columns. Text is plain UTF-8, for a
// pipe; [Table.WriteForExcel] is for a file.
func (t *Table) Write(w io.Writer, f Format, added ...Added) error {
	out := bufio.NewWriter(w) // it keeps the first error for Flush
	switch f {
	case XLSX:
		if err := t.writeXLSX(out, added); err != nil {
			return err
		}
	case JSONL:
		t.writeJSONL(out, added)
	case TSV:
		t.writeDelimited(out, "\t", added)
	case CSV:
		delimiter := ","
		if t.delimiter == ';' { // the Excel that saved it expects that
			delimiter = ";"
		}
		t.writeDelimited(out, delimiter, added)
	}
	return out.Flush()
}

// WriteForExcel is [Table.Write] with the byte order mark without which Excel
// takes CSV and TSV to be in the system's old code page.
func (t *Table) WriteForExcel(w io.Writer, f Format, added ...Added) error {
	if f == CSV || f == TSV {
		if _, err := io.WriteString(w, "\uFEFF"); err != nil {
			return err
		}
	}
	return t.Write(w, f, added...)
}

// header returns the names of all the columns to write.
func (t *Table) header(added []Added) []string {
	names := slices.Clone(t.Header)
	for _, a := range added {
		names = append(names, a.Name)
	}
	for i, name := range t.Header {
		if !slices.ContainsFunc(added, func(a Added) bool { return fold(a.Name) == fold(name) }) {
			continue
		}
		for slices.ContainsFunc(names, func(taken string) bool { return fold(taken) == fold(name) }) {
			name = "input_" + name
		}
		names[i] = name
	}
	return names
}

// roundedColumns returns those in which a workbook shows a number with fewer digits than it has.
func (t *Table) roundedColumns() map[int]bool {
	rounded := map[int]bool{}
	for _, r := range t.Rows {
		for _, n := range t.numbersOf(r) {
			if n.IsRounded {
				rounded[n.Column] = true
			}
		}
	}
	return rounded
}

// cellsToWrite returns a row with the numbers of those columns in full, and all in one form.
func (t *Table) cellsToWrite(r Row, rounded map[int]bool) []string {
	if len(rounded) == 0 {
		return r.cells
	}
	cells := slices.Clone(r.cells)
	for _, n := range t.numbersOf(r) {
		if rounded[n.Column] && n.Column < len(cells) {
			cells[n.Column] = n.Plain()
		}
	}
	return cells
}

// records yields the header and then each row, in a slice that is reused.
func (t *Table) records(added []Added) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		record, rounded := t.header(added), t.roundedColumns()
		for i := 0; yield(record) && i < len(t.Rows); i++ {
			clear(record)
			copy(record, t.cellsToWrite(t.Rows[i], rounded))
			for j, a := range added {
				record[len(t.Header)+j] = a.Value(i)
			}
		}
	}
}

func (t *Table) writeDelimited(out *bufio.Writer, delimiter string, added []Added) {
	for record := range t.records(added) {
		for i, cell := range record {
			if i > 0 {
				_, _ = out.WriteString(delimiter)
			}
			if isFormula(cell) {
				cell = "'" + cell
			}
			// Excel splits at its locale's delimiter, whichever was written.
			if strings.ContainsAny(cell, ",;\t\r\n\"") {
				cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
			}
			_, _ = out.WriteString(cell)
		}
		_ = out.WriteByte('\n')
	}
}

var negativeNumber = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^-\d[\d,.]*([eE][-+]?\d+|%)?$`)
})

// isFormula reports whether a spreadsheet might evaluate cell.
func isFormula(cell string) bool {
	cell = strings.TrimSpace(cell)
	for _, first := range cell {
		return strings.ContainsRune("=+-@＝＋－＠", first) && !negativeNumber().MatchString(cell)
	}
	return false
}

// unguard drops the apostrophe that was written to keep a cell as text.
func unguard(cell string) string {
	if rest, ok := strings.CutPrefix(cell, "'"); ok && isFormula(rest) {
		return rest
	}
	return cell
}

// writeJSONL keeps the values of a row that came from JSONL exactly as they were.
func (t *Table) writeJSONL(out *bufio.Writer, added []Added) {
	keys, keyOf := jsonKeys(t.header(added)), map[string]string{}
	for i, name := range t.Header {
		keyOf[name] = keys[i]
	}
	var members []string
	rounded := t.roundedColumns()
	for i, r := range t.Rows {
		members = members[:0]
		if r.object != "" {
			for key, value := range gjson.Parse(r.object).ForEach {
				members = append(members, keyOf[key.Str]+value.Raw)
			}
		} else {
			r.cells = t.cellsToWrite(r, rounded)
			for column := range t.Header {
				members = append(members, keys[column]+quote(r.Cell(column)))
			}
		}
		for j, a := range added {
			value := a.Value(i)
			if !a.Number {
				value = quote(value)
			}
			members = append(members, keys[len(t.Header)+j]+cmp.Or(value, "null"))
		}
		_, _ = out.WriteString("{" + strings.Join(members, ",") + "}\n")
	}
}

// jsonKeys returns a distinct key, with its colon, for each name.
func jsonKeys(names []string) []string {
	keys, taken := make([]string, len(names)), map[string]bool{}
	for i, name := range names {
		for name == "" || taken[name] {
			name = fmt.Sprintf("%s_%d", cmp.Or(name, "column"), i+1)
		}
		keys[i], taken[name] = quote(name)+":", true
	}
	return keys
}

func quote(s string) string {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(s) // a string always encodes
	return strings.TrimSuffix(b.String(), "\n")
}
