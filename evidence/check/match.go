package check

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/quantity"
)

// A match is a number in a source that a figure is like.
type match struct {
	*mention
	fit fit
	// why says what is doubtful or wrong.
	why string
}

// A fit is how well a figure agrees with a number. The better are the greater.
type fit uint8

const (
	unlike fit = iota
	// wrong has the same digits, and another unit, scale or sign.
	wrong
	// doubtful would agree under a reading that code cannot confirm.
	doubtful
	same
)

// matchesAmong returns the mentions that f is like, the best first.
func (f *figure) matchesAmong(mentions []*mention) []match {
	var matches []match
	for _, m := range mentions {
		if fit, why := f.compare(m); fit != unlike {
			matches = append(matches, match{m, fit, why})
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int {
		return cmp.Or(cmp.Compare(b.fit, a.fit), cmp.Compare(f.distanceTo(a.mention), f.distanceTo(b.mention)))
	})
	return matches
}

// distanceTo returns how far f is from the nearest amount that m can stand for. Of
// several numbers that round to a figure, the nearest is the one that was meant.
func (f *figure) distanceTo(m *mention) float64 {
	distance := math.Inf(1)
	for _, stated := range m.readings {
		distance = min(distance, math.Abs(stated.Value-f.Value))
	}
	return distance
}

func (f *figure) compare(m *mention) (fit, string) {
	switch {
	case f.Form == quantity.Month:
		if m.Value == f.Value && (m.Form == quantity.Month || m.isPartOfDate()) {
			return same, ""
		}
		return unlike, ""
	case m.Form == quantity.Month && !f.isDate, f.Long != "" && m.Long != "" && f.Long != m.Long:
		return unlike, ""
	}
	best, why := f.compareValues(m)
	if best == unlike && !f.isDate {
		best, why = f.compareScales(m)
	}
	if best <= wrong {
		return best, why
	}
	if m.withdrawn {
		// A sentence with one figure states it as the one in force.
		if len(f.sentence.amounts()) == 1 {
			return wrong, WhyWithdrawn
		}
		return doubtful, WhyWithdrawn
	}
	if _, after := m.around(); hasPrefix(after, "[?]", " [?]") {
		return doubtful, WhyMisread
	}
	if signs := f.compareSigns(m); signs < best {
		return signs, WhySign
	}
	return best, why
}

// around returns a little of the cell or the sentence on each side of m.
func (m *mention) around() (before, after string) {
	switch {
	case m.cell != nil:
		return around(m.cell.text(), m.Start, m.End)
	case m.line != nil:
		return around(m.line.text, m.Start, m.End)
	}
	return "", ""
}

// isPartOfDate reports whether m stands beside a slash, a dot or a hyphen, as in "3/31/2024".
func (m *mention) isPartOfDate() bool {
	if m.passage() == nil {
		return true
	}
	before, after := m.around()
	return hasSuffix(before, "/", "-", ".") || strings.HasPrefix(after, "/") || strings.HasPrefix(after, "-")
}

// window returns the values that a reading of f can be a rounding of.
func (f *figure) window(reading quantity.Number) quantity.Interval {
	if f.isDate || f.isSmallWord && f.hedge == quantity.Unhedged {
		return reading.Exactly()
	}
	return reading.RoundedFrom(f.hedge)
}

// compareValues compares the amounts, in whatever units they have.
func (f *figure) compareValues(m *mention) (fit, string) {
	best, why := unlike, ""
	for _, said := range f.readings {
		within := f.window(said)
		for _, stated := range m.readings {
			value, ok := inTermsOf(said, stated)
			if !ok {
				continue
			}
			for _, factor := range m.unitFor(stated, said).Factors(said.Unit) {
				for _, per := range said.Per.Factors(stated.Per) {
					if within.Holds(value * factor * per) {
						return same, ""
					}
				}
			}
			if within.Holds(value) {
				best, why = wrong, WhyUnit
			}
		}
	}
	return best, why
}

// inTermsOf returns the stated value in the terms of what was said: as a
// percentage, or as none.
func inTermsOf(said, stated quantity.Number) (float64, bool) {
	switch {
	case said.Percent == stated.Percent:
		return stated.Value, true
	case said.Percent:
		return stated.Value * 100, stated.Value < 1 && stated.Unit == nil
	}
	// "3.2 points" and "a rate of 3.2" may well be 3.2%.
	return stated.Value, said.Unit == nil && said.Scale == 0
}

// unitFor returns the unit of a reading of m. A figure in a table that has none
// of its own is taken to be in the table's currency, if it is said to be money.
func (m *mention) unitFor(stated, said quantity.Number) quantity.Unit {
	if m.cell == nil || !m.cell.isFigure {
		return stated.Unit
	}
	isMoney := said.Unit.IsMoney()
	switch t := m.cell.row.table; {
	case stated.Unit == nil && isMoney && t.money != nil:
		return t.money
	case stated.Unit == nil && isMoney:
		return t.reading.currencies()
	case stated.Unit.IsMoney() && !isMoney && m.cell.numbers[0].Unit == nil:
		return nil // A table of money can have a row of years or tonnes.
	}
	return stated.Unit
}

// currencies returns all those that the passages of r name.
func (r *reading) currencies() quantity.Unit {
	if !r.knowsMoney {
		r.knowsMoney = true
		for _, m := range mentionsOf(r.passages) {
			r.money = r.money.Or(m.Unit.Money())
		}
	}
	return r.money
}

// compareScales looks for the digits of f at another power of ten.
func (f *figure) compareScales(m *mention) (fit, string) {
	within := f.window(f.Number)
	if m.Form == quantity.Name || m.Year() != 0 && m.line != nil {
		return unlike, ""
	}
	isFigureOfTable := m.cell != nil && m.cell.isFigure && m.Scale == 0 && !m.Percent
	switch {
	case f.Percent != m.Percent && within.Holds(m.Value):
		if isFigureOfTable && m.Unit == nil {
			return doubtful, WhyUnitUnknown
		}
		return wrong, WhyUnit
	case f.Percent || m.Percent:
		return unlike, ""
	case f.sentence.hasFormula && f.Scale == 0 && within.Holds(m.Value):
		return same, "" // An operand is written as the table has it.
	case m.mayBeCount && !f.Unit.IsMoney() && m.cell.numbers[0].Unit == nil && within.Holds(m.Value):
		return doubtful, WhyUnitUnknown
	}
	if m.Value == 0 || f.Value == 0 {
		return unlike, ""
	}
	if scale := int(math.Round(math.Log10(f.Value / m.Value))); within.Holds(quantity.Shift(m.Value, scale)) {
		if m.scaleUnknown && scale > 0 && scale%3 == 0 || m.mayShareScale(scale) {
			return m.fitAtUnknownScale(f)
		}
		isWrittenAlike := quantity.Shift(f.Value, -f.Scale) == quantity.Shift(m.Value, -m.Scale)
		if isWrittenAlike || f.Significant() >= 2 {
			return wrong, WhyScale
		}
	}
	return unlike, ""
}

// mayShareScale reports whether m is bare in a sentence that has a number of some
// scale, as in "up to 25 million, but mostly 17".
func (m *mention) mayShareScale(scale int) bool {
	return m.line != nil && m.Scale == 0 && scale > 0 &&
		slices.ContainsFunc(quantity.Find(m.line.text), func(n quantity.Number) bool { return n.Scale == scale && slices.Equal(n.Unit, m.Unit) })
}

func (m *mention) fitAtUnknownScale(f *figure) (fit, string) {
	if len(m.unitFor(m.Number, f.Number).Factors(f.Unit)) == 0 {
		return wrong, WhyUnit
	}
	return doubtful, WhyUnitUnknown
}

// compareSigns leaves to the judge what only words can settle: "a loss of 5" is
// -5, and so is "fell 5".
func (f *figure) compareSigns(m *mention) fit {
	before, after := f.around()
	isBracketed := hasSuffix(strings.TrimRight(before, " $¥€£"), "(", "（") && strings.HasPrefix(after, ")")
	isNegative := m.Sign == quantity.Minus
	switch {
	case f.Value == 0, f.Sign == m.Sign, isNegative && isBracketed:
		return same
	case f.Sign == quantity.Unsigned && isNegative:
		return doubtful
	case f.Sign == quantity.Minus && m.Sign == quantity.Unsigned && (m.cell == nil || !m.cell.isFigure):
		return doubtful
	case f.Sign == quantity.Minus, isNegative:
		return wrong
	}
	return same
}
