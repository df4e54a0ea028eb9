package query

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/shirabe-agent/shirabe/internal/written"
)

// A kind is the type of a column.
type kind string

const (
	textKind    kind = "text"
	numberKind  kind = "number"
	dateKind    kind = "date"
	booleanKind kind = "boolean"
)

type column struct {
	// index is its place in the grid.
	index int
	name  string
	// heading is all that the header says of it, if that is more than its name.
	heading string
	kind    kind

	// mark and order are the conventions that its numbers or dates are read by.
	mark  written.DecimalMark
	order written.Order
	// datesAreNumbers is set if its dates are written as 45322 or 20240131.
	datesAreNumbers bool
	// measure is the word, such as "kg", that most of its numbers have after them.
	measure string

	// precision is that of its numbers.
	precision precision
	// dashes counts the cells that have only a dash, which accounts write for nothing.
	dashes int
	// details say what is in it, for a description.
	details  string
	warnings []string
}

func (c *column) isTyped() bool { return c.kind == numberKind || c.kind == dateKind }

// number reads a cell of a column of numbers. One in another measure than the rest,
// as 300 g is among kilograms, is not read.
func (c *column) number(cell cell) (written.Number, bool) {
	n, ok := written.ParseNumber(cell.text, c.mark)
	if cell.exact != "" {
		exact, isExact := written.ParseNumber(cell.exact, written.Point)
		n.Value, n.Places = exact.Value, exact.Places
		return n, isExact
	}
	return n, ok && (!isMeasure(n) || n.Unit == c.measure)
}

func isMeasure(n written.Number) bool { return n.Unit != "" && n.Unit != written.Percent && !n.IsMoney }

func parseBoolean(text string) (value, ok bool) {
	value = strings.EqualFold(text, "true")
	return value, value || strings.EqualFold(text, "false")
}

// cleanText makes text that looks the same be the same: it composes accents, and
// drops the odd spaces and NULs that exports leave.
func cleanText(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r == 0 || r > unicode.MaxASCII }) {
		return text
	}
	return strings.TrimSpace(oddCharacters.Replace(norm.NFC.String(text)))
}

var oddCharacters = strings.NewReplacer("\x00", "", "\u00a0", " ", "\u202f", " ", "\u200b", "", "\ufeff", "")

// value returns what is stored for a cell, which is nil if it is blank or was not read.
func (r *relation) value(row int, c *column) any {
	if c.kind == numberKind {
		if n := r.numbers[c][row]; !math.IsNaN(n) {
			return n
		}
		return nil
	}
	text := r.text(row, c)
	switch {
	case text == "":
	case c.kind == textKind:
		return cleanText(text)
	case c.datesAreNumbers:
		if n, ok := written.ParseNumber(text, c.mark); ok {
			return dateOfNumber(n.Value)
		}
	case c.kind == dateKind:
		if iso, ok := written.ParseDate(text, c.order); ok {
			return iso
		}
	case strings.EqualFold(text, "true"):
		return "1"
	case strings.EqualFold(text, "false"):
		return "0"
	}
	return nil
}

// readNumbers parses a column. A number that a merged cell repeats is read only once.
func (r *relation) readNumbers(c *column) {
	values := slices.Repeat([]float64{math.NaN()}, len(r.roles))
	units := map[string]bool{}
	var plain bool
	for row, role := range r.roles {
		cell := r.body.cell(row, c.index)
		if role == otherRow || cell.repeat || cell.text == "" {
			continue
		}
		n, ok := c.number(cell)
		if !ok {
			continue
		}
		values[row] = n.Value
		c.precision.places = max(c.precision.places, n.Places)
		c.precision.magnitude += math.Abs(n.Value)
		if n.Unit == "" {
			plain = plain || n.Value != 0
		} else {
			units[n.Unit] = true
		}
	}
	r.numbers[c] = values
	c.noteUnits(units, plain)
}
