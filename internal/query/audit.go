package query

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/shirabe-agent/shirabe/internal/written"
)

func (c *column) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); warning != "" {
		c.warnings = append(c.warnings, warning)
	}
}

// audit goes through a column's data, to describe it and to warn of what could make
// a query on it wrong.
func (r *relation) audit(c *column) {
	if c.kind == textKind {
		r.auditText(c)
		return
	}
	var unread tally
	var blank int
	least, most := math.Inf(1), math.Inf(-1)
	var first, last string
	var hasTimes bool
	for row, role := range r.roles {
		if role != dataRow {
			continue
		}
		if values := r.numbers[c]; values != nil && !math.IsNaN(values[row]) {
			least, most = min(least, values[row]), max(most, values[row])
			continue
		}
		cell := r.body.cell(row, c.index)
		switch value, isRead := r.value(row, c).(string); {
		case isRead:
			if first == "" || value < first {
				first = value
			}
			last, hasTimes = max(last, value), hasTimes || len(value) > len(time.DateOnly)
		case cell.text == "" || cell.repeat:
			blank++
		case isDash(cell.text):
			c.dashes++
		default:
			unread.add(func() string { return r.body.locate(row) + " " + cite(cell.text) })
		}
	}
	if unread.count > 0 {
		c.warn("NULL stands for %s; %s has them as written", unread.of("cell", "that could not be read as a "+string(c.kind)), quote(r.name+string(rawView)))
	}
	switch {
	case least <= most:
		c.detail("%s to %s", formatNumber(least, c.precision), formatNumber(most, c.precision))
	case c.kind == dateKind:
		c.detail("%s to %s", first, last)
	}
	if hasTimes {
		c.warn("it has times of day, so compare date(column) with a day")
	}
	if blank > 0 {
		c.detail("%d blank", blank)
	}
	if c.dashes > 0 {
		c.detail("%d with only a dash, read as NULL", c.dashes)
	}
}

func isDash(text string) bool {
	const dashes = "-‐–—―－−ー"
	return strings.ContainsAny(text, dashes) && strings.Trim(text, dashes+"$€£¥% ") == ""
}

func (c *column) detail(format string, args ...any) {
	if c.details != "" {
		c.details += "; "
	}
	c.details += fmt.Sprintf(format, args...)
}

// noteUnits takes the units that a column's numbers are written with, and whether
// some have none. Accounts put a currency only on the first and last figure, so
// that alone is no mixture.
func (c *column) noteUnits(units map[string]bool, plain bool) {
	names := slices.Sorted(maps.Keys(units))
	switch {
	case len(names) > 1:
		c.warn("it mixes figures in %s, which must not be added together", some(names, mostListed))
	case units[written.Percent] && plain:
		c.warn("it mixes percentages, where 12%% is 0.12, with plain numbers")
	case units[written.Percent]:
		c.warn("its percentages are fractions: 12%% is 0.12")
	case len(names) == 1:
		c.detail("in %s", names[0])
	}
}

// mostCategories is the number of different values past which a column is not one to
// group or filter by, so that their spellings are not compared.
const mostCategories = 1000

func (r *relation) auditText(c *column) {
	const mostShown = 8
	seen := map[string]bool{}
	var values []string
	for row := 0; row < len(r.roles) && len(values) <= mostCategories; row++ {
		if text := cleanText(r.text(row, c)); r.roles[row] == dataRow && text != "" && !seen[text] {
			seen[text] = true
			values = append(values, text)
		}
	}
	var examples []string
	for _, value := range values[:min(len(values), mostShown)] {
		examples = append(examples, cite(value))
	}
	switch {
	case len(values) == 0:
		c.detail("all blank")
	case len(values) <= mostShown:
		c.detail("%s", strings.Join(examples, ", "))
	case len(values) <= mostCategories:
		c.detail("%d values, such as %s", len(values), strings.Join(examples[:mostExamples], ", "))
	default:
		c.detail("such as %s", strings.Join(examples[:mostExamples], ", "))
	}
	c.noteSpellings(values)
	c.noteFiguresAsText(values)
}

// noteSpellings warns of values that a person would take for one, and SQL does not.
func (c *column) noteSpellings(values []string) {
	var pairs tally
	first := map[string]string{}
	for _, value := range values {
		key := strings.TrimRight(strings.Join(strings.Fields(strings.ToLower(norm.NFKC.String(value))), ""), ".。")
		if other, ok := first[key]; ok {
			pairs.add(func() string { return cite(other) + " and " + cite(value) })
		} else {
			first[key] = value
		}
	}
	if pairs.count > 0 {
		c.warn("it has %s, which SQL takes to be different", pairs.of("value", "spelt in two ways"))
	}
}

// noteFiguresAsText warns of amounts in a column that is mostly words, since SQLite
// would read "1,234" as 1 in arithmetic.
func (c *column) noteFiguresAsText(values []string) {
	for _, value := range values {
		n, isNumber := written.ParseNumber(value, c.mark)
		if _, err := strconv.ParseFloat(value, 64); isNumber && err != nil && !isMeasure(n) {
			c.warn("it is text, though it has figures such as %s; use to_number(column) to compare or calculate with them", cite(value))
			return
		}
	}
}
