// Package quantity reads numbers as people write them, in English and Japanese,
// with their scale, sign and unit, and says which values each is a rounding of.
package quantity

import "math"

// Form is the way in which a number is written.
type Form uint8

// The forms of a number.
const (
	Digits Form = iota
	// Spelled is a number in words or in kanji.
	Spelled
	// Ordinal is one such as "third".
	Ordinal
	// Month is the name of one, or its number in a date. Its value is from 1 to 12.
	Month
	// Name is part of one, as in "H2O" or "v1.2.3".
	Name
)

// Sign is the sign that is written with a number.
type Sign int8

// The signs. Most numbers have none, since "fell 5%" says the same as "-5%".
const (
	Unsigned Sign = 0
	Plus     Sign = 1
	Minus    Sign = -1
)

// A Number is a quantity as it is written in some text.
type Number struct {
	// Start and End are the bytes of its digits, with any scale and percent sign.
	Start, End int
	Form       Form
	// Value is never negative, and includes the scale. It is 12 for 12%.
	Value float64
	// Step is the worth of its last digit: 100,000 for "1.2 million".
	Step float64
	// Scale is the power of ten that a word such as "million" gave it.
	Scale   int
	Percent bool
	Sign    Sign
	Unit    Unit
	// Per is the unit that it is a rate for, as in "4,400 people per square mile".
	Per Unit
	// Long holds the digits of a number that has more than Value can keep.
	Long string
	// Others are further values that it can stand for: 2023 for 令和5年, or ten
	// million for the start of "10 to 12 million".
	Others []Number
	// Parts are the numbers that "180 116" is, if it is not one.
	Parts []Number

	// grouped is set if it has separators of thousands, which no year has.
	grouped bool
	// myriads is set if it has a unit such as 万 or 億.
	myriads bool
}

// Integer returns a whole number that stands in no text.
func Integer(value int) Number { return Number{Value: float64(value), Step: 1} }

// Readings returns n and the other values that it can stand for.
func (n Number) Readings() []Number { return append([]Number{n}, n.Others...) }

// Scaled returns n times a power of ten.
func (n Number) Scaled(scale int) Number {
	n.Value, n.Step = Shift(n.Value, scale), Shift(n.Step, scale)
	n.Scale += scale
	n.Others = nil
	return n
}

// Shift returns value times a power of ten.
func Shift(value float64, scale int) float64 {
	if scale < 0 {
		return value / math.Pow10(-scale)
	}
	return value * math.Pow10(scale)
}

// Year returns the year that n can stand for, or 0.
func (n Number) Year() int {
	for _, r := range n.Readings() {
		isBare := r.Scale == 0 && !r.Percent && !r.grouped && r.Unit == nil && r.Sign == Unsigned
		if isBare && r.Step >= 1 && r.Value > 1000 && r.Value <= 2100 {
			return int(r.Value)
		}
	}
	return 0
}

// Significant counts the digits of n, less the zeros at either end.
func (n Number) Significant() int {
	if n.Value == 0 {
		return 0
	}
	return int(math.Log10(math.Round(n.Value/n.lastNonZero()))) + 1
}

// lastNonZero returns the worth of the last digit that is not zero.
func (n Number) lastNonZero() float64 {
	step := n.Step
	for n.Value >= 10*step && math.Mod(math.Round(n.Value/step), 10) == 0 {
		step *= 10
	}
	return step
}

// A Hedge is a word beside a figure that says how it was rounded.
type Hedge int

// The hedges.
const (
	Unhedged Hedge = iota
	About
	Over
	Under
)

// An Interval is the values from Low to High, both included.
type Interval struct{ Low, High float64 }

// Holds reports whether value is in the interval, but for the error of binary fractions.
func (i Interval) Holds(value float64) bool {
	const slack = 1e-15
	return value >= i.Low*(1-slack) && value <= i.High*(1+slack)
}

// Exactly returns the interval that holds only the value of n.
func (n Number) Exactly() Interval { return Interval{n.Value, n.Value} }

// RoundedFrom returns the values that n is a fair rounding of: those within half
// of its last digit, and within 5% of it. With a hedge, trailing zeros are not
// digits, the bound is 20%, and "over" and "under" allow a whole digit one way.
// A percentage has the wider bound too. An amount in 万 or 億 may have been cut
// short, as Japanese accounts do.
func (n Number) RoundedFrom(hedge Hedge) Interval {
	const half, almostOne = 0.5, 0.999_999
	step, bound := n.Step, 0.05
	if hedge != Unhedged || n.Value >= 10_000 {
		step = n.lastNonZero()
	}
	if hedge != Unhedged || n.Percent {
		bound = 0.2
	}
	reach := func(steps float64) float64 { return min(step*steps, n.Value*bound) }
	below, above := reach(half), reach(half)
	switch {
	case hedge == Over:
		below, above = 0, reach(almostOne)
	case hedge == Under:
		below, above = reach(almostOne), 0
	case n.myriads && n.Significant() >= 3:
		above = max(above, n.Step*almostOne)
	}
	return Interval{n.Value - below, n.Value + above}
}
