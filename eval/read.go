package eval

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/table"
)

// ReadOptions say how to read cases. All are optional.
type ReadOptions struct {
	// Columns hold the input, in place of the column "input" or, if there is
	// none, "text" or the columns that the classifier reads by default.
	Columns []string
	// Sheet names a workbook's sheet, and Encoding that of text that is not UTF-8.
	Sheet, Encoding string
}

// ReadFile reads cases from JSONL, CSV, TSV or XLSX, with the keys or columns
// input, label, text, tool_calls and id. A sheet from the classifier, with its
// labels corrected, is such a file; its rows that have no label are left out.
func ReadFile(ctx context.Context, path string, o ReadOptions) ([]Case, error) {
	t, err := table.ReadFile(ctx, path, table.Options{
		Encoding: o.Encoding, Sheet: o.Sheet, Columns: o.Columns, Likely: []string{"input", "text", "label", "tool_calls"},
	})
	if err != nil {
		return nil, shirabe.Invalid("%w", err)
	}
	l, err := layoutOf(t, o.Columns)
	if err != nil {
		return nil, shirabe.Invalid("%s: %w", path, err)
	}
	var cases []Case
	for _, row := range t.Rows {
		c, err := l.read(row)
		if c.Label == "" && l.classified {
			continue
		}
		err = cmp.Or(err, c.check())
		if err != nil {
			return nil, shirabe.Invalid("%s, line %d: %w", path, row.Line, err)
		}
		cases = append(cases, c)
	}
	if len(cases) == 0 {
		return nil, shirabe.Invalid("%s has no cases", path)
	}
	return cases, nil
}

// layout holds the index of each column, or -1.
type layout struct {
	table                  *table.Table
	inputs                 []int
	id, label, text, calls int
	classified             bool
}

func layoutOf(t *table.Table, inputs []string) (l layout, err error) {
	find := func(name string) int {
		i, ambiguous := t.FirstColumn(name)
		err = cmp.Or(err, ambiguous)
		return i
	}
	l = layout{table: t, id: find("id"), label: find("label"), text: find("text"), calls: find("tool_calls"), classified: find("confidence") >= 0}
	switch {
	case len(inputs) > 0:
	case find("input") >= 0:
		inputs = []string{"input"}
	case l.classified: // the columns that the classifier chose
	case l.text >= 0:
		inputs = []string{"text"}
	default:
		return l, fmt.Errorf(`no column is named "input"; the columns are %s; say where the input is with --column`, t.Names())
	}
	if err == nil {
		l.inputs, err = t.TextColumns(inputs)
	}
	if l.classified || slices.Contains(l.inputs, l.text) {
		l.text = -1
	}
	return l, err
}

func (l layout) read(row table.Row) (c Case, err error) {
	cell := func(i int) string { return strings.TrimSpace(row.Cell(i)) }
	c = Case{Name: cmp.Or(cell(l.id), fmt.Sprint("line ", row.Line)), Input: l.table.Text(row, l.inputs), Label: cell(l.label)}
	if text := cell(l.text); text != "" && (text[0] != '[' || json.Unmarshal([]byte(text), &c.Text) != nil) {
		c.Text = []string{text}
	}
	if calls := cell(l.calls); calls != "" {
		if err := json.Unmarshal([]byte(calls), &c.ToolCalls); err != nil {
			return c, fmt.Errorf(`tool_calls must be a list such as ["search", {"name": "calculate", "input": {"expression": "6*7"}}]: %w`, err)
		}
	}
	return c, nil
}
