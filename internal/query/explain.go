package query

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/plural"
)

// mostWarnings keeps the warnings on a wide and untidy table from drowning its result.
const mostWarnings = 20

func (r *Result) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(r.Warnings, warning) {
		r.Warnings = append(r.Warnings, warning)
	}
}

// explain adds where a result came from, and the warnings on the tables and columns
// that its statement read.
func (r *Result) explain(s statement, p *plan) {
	var tables []*loadedTable
	var units []string
	for _, read := range p.reads {
		if !slices.Contains(tables, read.table) {
			tables = append(tables, read.table)
			units = append(units, read.table.summary.unit)
		}
	}
	if len(slices.Compact(units)) == 1 {
		r.Unit = units[0]
	}
	for _, t := range tables {
		if !slices.Contains(r.Files, t.summary.file) {
			r.Files = append(r.Files, t.summary.file)
		}
		if t.summary.unit != r.Unit {
			r.warn("Table %s: its unit is %s.", quote(t.askedAs), t.summary.unit)
		}
		for _, warning := range t.summary.warningsOn(t.view) {
			r.warn("Table %s: %s.", quote(t.askedAs), warning)
		}
		r.warnOfBareNumbers(s, t)
	}
	var columns []*column
	var dashes int
	for _, read := range p.reads {
		if read.column == nil || read.table.view == rawView || slices.Contains(columns, read.column) {
			continue
		}
		columns, dashes = append(columns, read.column), dashes+read.column.dashes
		name := quote(read.column.name)
		if len(tables) > 1 {
			name += " of " + quote(read.table.askedAs)
		}
		for _, warning := range read.column.warnings {
			r.warn("Column %s: %s.", name, warning)
		}
	}
	if dashes > 0 {
		r.warn("NULL stands for %s with only a dash.", plural.Count(dashes, "cell"))
	}
	if more := len(r.Warnings) - mostWarnings; more > 0 {
		r.Warnings = append(r.Warnings[:mostWarnings], fmt.Sprintf("There are %s more; select fewer columns to see them.", plural.Count(more, "warning")))
	}
}

func (s *summary) warningsOn(v view) []string {
	switch v {
	case dataView:
		return slices.Concat(s.dataWarnings, s.warnings)
	case allView:
		return slices.Concat(s.allWarnings, s.warnings)
	}
	return []string{"it has every row as it is written, with any totals and notes"}
}

// warnOfBareNumbers catches sum(2019) where a column is called "2019".
func (r *Result) warnOfBareNumbers(s statement, t *loadedTable) {
	for _, c := range t.summary.columns {
		if strings.Trim(c.name, "0123456789") == "" && slices.Contains(s.tokens, c.name) {
			r.warn("In the query, %s is a number; write %s for the column.", c.name, quote(c.name))
		}
	}
}
