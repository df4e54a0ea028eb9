package quantity

import (
	"math"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// A Unit is all that a currency sign or a unit of measure can mean: "$" is any
// dollar, and "pounds" is money or weight. It is nil if none is known.
type Unit []meaning

type meaning struct {
	// kind is a currency's code in capitals, or what is measured.
	kind string
	// size is in the kind's base unit.
	size float64
}

func (m meaning) isMoney() bool { return m.kind[0] <= 'Z' }

// IsMoney reports whether u can be a currency.
func (u Unit) IsMoney() bool { return slices.ContainsFunc(u, meaning.isMoney) }

// Money returns the currencies that u can be.
func (u Unit) Money() Unit {
	var money Unit
	for _, m := range u {
		if m.isMoney() {
			money = append(money, meaning{m.kind, 1})
		}
	}
	return money
}

// Or returns the unit that can mean what either can.
func (u Unit) Or(other Unit) Unit {
	for _, m := range other {
		if !slices.Contains(u, m) {
			u = append(slices.Clip(u), m)
		}
	}
	return u
}

// Factors returns what a value in u can be multiplied by to be in another unit.
// That is 1 if either is not known, and nothing if they measure different things
// or are different currencies.
func (u Unit) Factors(to Unit) []float64 {
	if u == nil || to == nil || slices.Equal(u, to) {
		return one
	}
	var factors []float64
	for _, a := range u {
		for _, b := range to {
			if a.kind == b.kind && !slices.Contains(factors, a.size/b.size) {
				factors = append(factors, a.size/b.size)
			}
		}
	}
	return factors
}

var one = []float64{1}

// IsConversion reports whether n is the ratio of two units, such as 3,600 or
// 1.609. Unless it is exact, it needs three digits.
func IsConversion(n Number) bool {
	within := n.Exactly()
	if n.Significant() >= 3 {
		within = Interval{n.Value - n.Step/2, n.Value + n.Step/2}
	}
	return slices.ContainsFunc(conversions(), func(ratio float64) bool {
		return within.Holds(ratio) || math.Abs(ratio-n.Value) < ratio*1e-9
	})
}

var conversions = sync.OnceValue(func() []float64 {
	// These are of the calendar and of temperature, which have no fixed ratio.
	ratios := []float64{4, 30, 52, 360, 365, 366, 8760, 1.8}
	var all Unit
	for _, u := range units().after {
		all = all.Or(u)
	}
	for _, a := range all {
		for _, b := range all {
			if a.kind == b.kind && a.size != b.size {
				ratios = append(ratios, a.size/b.size)
			}
		}
	}
	return ratios
})

// A unitIndex finds units by their spelling. A word in lower case matches in any
// case, and a symbol with a capital only as it is.
type unitIndex struct {
	// before holds the currencies that stand before a number.
	before, after map[string]Unit
}

// longestUnit is the length in bytes of the longest spelling.
const longestUnit = 24

var units = sync.OnceValue(func() unitIndex {
	index := unitIndex{before: map[string]Unit{}, after: map[string]Unit{}}
	for _, c := range currencies {
		for spelling := range strings.SplitSeq(c.before+"|"+c.code, "|") {
			index.before[spelling] = index.before[spelling].Or(Unit{{c.code, 1}})
		}
		index.add(c.after+"|"+c.code, meaning{c.code, 1})
		index.add(c.hundredth, meaning{c.code, 0.01})
	}
	for _, m := range measures {
		index.add(m.spellings, meaning{m.kind, m.size})
	}
	delete(index.before, "")
	delete(index.after, "")
	return index
})

func (x unitIndex) add(spellings string, m meaning) {
	for spelling := range strings.SplitSeq(spellings, "|") {
		x.after[spelling] = x.after[spelling].Or(Unit{m})
	}
}

// currencyBefore returns the currency that text ends with, and the text before it.
func currencyBefore(text string) (Unit, string) {
	trimmed := strings.TrimRight(text, " (")
	for start := max(0, len(trimmed)-len("US $")); start < len(trimmed); start++ {
		inWord := start > 0 && isLatin(rune(trimmed[start-1])) && isLatin(rune(trimmed[start]))
		if unit := units().before[trimmed[start:]]; unit != nil && !inWord {
			return unit, trimmed[:start]
		}
	}
	return nil, text
}

// unitAfter returns the unit that text begins with, after a space or a hyphen.
func unitAfter(text string) Unit {
	unit, _ := leadingUnit(strings.TrimPrefix(strings.TrimPrefix(text, " "), "-"))
	return unit
}

// leadingUnit returns the longest unit that text begins with, and its length.
func leadingUnit(text string) (Unit, int) {
	for end := min(len(text), longestUnit); end > 0; end-- {
		next, _ := utf8.DecodeRuneInString(text[end:])
		if isLatin(rune(text[end-1])) && (isLatin(next) || isDigit(next)) || end < len(text) && !utf8.RuneStart(text[end]) {
			continue
		}
		spelling := text[:end]
		unit := units().after[spelling]
		if unit == nil && end > len("mph") {
			word := strings.ToLower(spelling)
			unit = units().after[word].Or(units().after[strings.TrimSuffix(word, "s")])
		}
		if unit != nil {
			return unit, end
		}
	}
	return nil, 0
}
