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
// In any other file, a further key or column is an error unless its name starts
// with an underscore, since a misspelt expectation would pass every answer.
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
		if err == nil {
			err = c.check()
		}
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
	// classified says that the table is the output of the classifier.
	classified bool
}

func layoutOf(t *table.Table, inputs []string) (layout, error) {
	column := map[string]int{}
	for _, name := range []string{"id", "label", "text", "tool_calls", "confidence"} {
		i, err := t.FirstColumn(name)
		if err != nil {
			return layout{}, err
		}
		column[name] = i
	}
	l := layout{table: t, id: column["id"], label: column["label"], text: column["text"], calls: column["tool_calls"]}
	l.classified = column["confidence"] >= 0

	var err error
	if len(inputs) == 0 {
		inputs, err = l.usualInputs()
		if err != nil {
			return layout{}, err
		}
	}
	l.inputs, err = t.TextColumns(inputs)
	if err != nil {
		return layout{}, err
	}
	if l.classified || slices.Contains(l.inputs, l.text) {
		l.text = -1 // that column is what was asked, and not what is expected
	}
	if l.classified {
		return l, nil // it has all the columns of the table that was classified
	}
	return l, l.checkAllRead()
}

// checkAllRead refuses a column that would be ignored.
func (l layout) checkAllRead() error {
	input, err := l.table.FirstColumn("input")
	if err != nil {
		return err
	}
	read := append([]int{input, l.id, l.label, l.text, l.calls}, l.inputs...)
	for i, name := range l.table.Header {
		if name == "" || strings.HasPrefix(name, "_") || slices.Contains(read, i) {
			continue
		}
		return fmt.Errorf("%.40q is not one of input, label, text, tool_calls and id; correct it, or name it %.41q to have it ignored", name, "_"+name)
	}
	return nil
}

// usualInputs names the column with the input. For a sheet from the classifier it
// names none, which stands for the columns that the classifier chose.
func (l layout) usualInputs() ([]string, error) {
	input, err := l.table.FirstColumn("input")
	switch {
	case err != nil:
		return nil, err
	case input >= 0:
		return []string{"input"}, nil
	case l.classified:
		return nil, nil
	case l.text >= 0:
		return []string{"text"}, nil
	}
	return nil, fmt.Errorf(`no column is named "input"; the columns are %s; say where the input is with --column`, l.table.Names())
}

func (l layout) read(row table.Row) (Case, error) {
	cell := func(i int) string { return strings.TrimSpace(row.Cell(i)) }
	c := Case{
		Name:  cmp.Or(cell(l.id), fmt.Sprint("line ", row.Line)),
		Input: l.table.Text(row, l.inputs),
		Label: cell(l.label),
		Text:  expectedTexts(cell(l.text)),
	}
	if calls := cell(l.calls); calls != "" {
		if err := json.Unmarshal([]byte(calls), &c.ToolCalls); err != nil {
			return c, fmt.Errorf(`tool_calls must be a list such as ["search", {"name": "calculate", "input": {"expression": "6*7"}}]: %w`, err)
		}
	}
	return c, nil
}

// expectedTexts reads a cell that has a JSON list of texts, or else one text.
func expectedTexts(cell string) []string {
	if cell == "" {
		return nil
	}
	var list []string
	if strings.HasPrefix(cell, "[") && json.Unmarshal([]byte(cell), &list) == nil {
		return list
	}
	return []string{cell}
}
