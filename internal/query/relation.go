package query

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"sync"

	"github.com/shirabe-agent/shirabe/internal/written"
)

// maxColumns is SQLite's limit, less the one that [allView] adds.
const maxColumns = 1999

// A role is what a row of a grid turned out to be.
type role uint8

const (
	dataRow role = iota
	totalRow
	// otherRow is a part of the header, a repeat of it, or a note below the table.
	otherRow
)

// A summary is what is known of a table once its cells have been let go.
type summary struct {
	name, file           string
	place, caption, unit string
	dataRows             int
	columns              []*column
	// warnings bear on every view, and the other two each on one.
	warnings, dataWarnings, allWarnings []string
}

func (s *summary) warn(format string, args ...any) {
	s.warnings = append(s.warnings, fmt.Sprintf(format, args...))
}

// A relation is a grid with named and typed columns.
type relation struct {
	*summary
	body  body
	roles []role
	// numbers holds the values of each column of numbers, with NaN where there is none.
	numbers map[*column][]float64
}

func newRelation(ctx context.Context, g *grid, name, file string) (*relation, error) {
	if g.columns > maxColumns {
		return nil, fmt.Errorf("%s has %d columns, and a table can have %d", file, g.columns, maxColumns)
	}
	r := &relation{
		summary: &summary{name: name, file: file, place: g.place, caption: g.caption, unit: g.unit, warnings: slices.Clone(g.warnings)},
		body:    g.body, roles: make([]role, g.body.rows()), numbers: map[*column][]float64{},
	}
	// The types tell the header from the data, and the data then tells the types.
	r.typeColumns(g)
	known := r.checkFirstRow(g)
	header := r.findHeader(known)
	r.dropRowsThatAreNotData(known)
	r.typeColumns(g)
	r.nameColumns(header)
	for _, c := range r.columns {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		r.tryNumbersAsDates(c)
		if c.kind == numberKind {
			r.readNumbers(c)
		}
	}
	r.findTotals()
	for _, c := range r.columns {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		r.audit(c)
	}
	for _, role := range r.roles {
		if role == dataRow {
			r.dataRows++
		}
	}
	return r, nil
}

func (r *relation) text(row int, c *column) string { return r.body.cell(row, c.index).text }

// dropRowsThatAreNotData finds a header that is repeated where files were joined, and
// notes below the table.
func (r *relation) dropRowsThatAreNotData(header [][]string) {
	var dropped tally
	drop := func(row int) {
		r.roles[row] = otherRow
		dropped.add(func() string { return r.body.locate(row) + " " + cite(r.label(row)) })
	}
	for row := range r.roles {
		if r.roles[row] == dataRow && len(header) > 0 && r.repeats(row, header[len(header)-1]) {
			drop(row)
		}
	}
	for row := len(r.roles) - 1; row > 0 && r.isFootnote(row); row-- {
		drop(row)
	}
	if dropped.count > 0 {
		r.warn("it leaves out %s", dropped.of("row", "of notes or repeated headers"))
	}
}

func (r *relation) repeats(row int, labels []string) bool {
	for column, label := range labels {
		if r.body.cell(row, column).text != label {
			return false
		}
	}
	return len(labels) > 1
}

var footnoteStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?i)^(?:```|[*※†]|\\(\\w\\) |(?:notes?|sources?) ?\\d*[:.]|[(（]?(?:注|備考|資料|出典|出所))")
})

// isFootnote reports whether a row has nothing but a remark.
func (r *relation) isFootnote(row int) bool {
	const sentence = 60 // bytes
	filled := 0
	for _, c := range r.columns {
		if cell := r.body.cell(row, c.index); cell.text != "" && !cell.repeat {
			filled++
		}
	}
	label := r.label(row)
	isRemark := footnoteStart().MatchString(label) || len(label) > sentence && len(r.columns) > 2
	return len(r.columns) > 1 && filled == 1 && isRemark
}

// label returns the first text in a row that is not a number, or else its first text.
func (r *relation) label(row int) (first string) {
	for _, c := range r.columns {
		text := r.text(row, c)
		if _, isNumber := written.ParseNumber(text, c.mark); text != "" && !isNumber {
			return text
		}
		if first == "" {
			first = text
		}
	}
	return first
}
