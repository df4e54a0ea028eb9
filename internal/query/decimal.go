package query

import (
	"math"
	"math/big"
	"strconv"
	"strings"
)

// SQLite has no decimal type, so numbers are stored as float64, which can hold any
// decimal of 15 digits. This file turns them back into those decimals, so that they
// are added without error and shown without the noise of binary fractions.

const (
	reliableDigits = 15
	// mostPlaces is the most decimal places that are taken to be meant. A column with
	// more was written by a program, noise and all.
	mostPlaces = 8
	// exactUnits is how many of the last decimal place a float64 can tell apart.
	exactUnits = 1 << 52
)

// precision is what is known of the numbers that a query reads.
type precision struct {
	// places is the most decimal places that any has.
	places int
	// magnitude is the most that a sum of them can be.
	magnitude float64
}

func (p precision) with(other precision) precision {
	return precision{max(p.places, other.places), max(p.magnitude, other.magnitude)}
}

// holds reports whether a float64 of that size keeps every decimal place.
func (p precision) holds(x float64) bool {
	return p.places > mostPlaces || math.Abs(x)*math.Pow10(p.places) < exactUnits
}

// mend undoes the error of subtracting nearly equal amounts: 1000000.10 - 1000000 comes
// out as 0.09999999997671694. Such a result is known by its bits, which end where
// those of the large amounts did. A quotient uses all its bits, and is left alone.
func (p precision) mend(x float64) float64 {
	if p.places == 0 || p.places > mostPlaces || x == 0 || !p.holds(x) {
		return x
	}
	scale := math.Pow10(p.places)
	nearest := math.Round(x*scale) / scale
	if nearest == x {
		return x
	}
	fraction, exponent := math.Frexp(math.Abs(x))
	bits := uint64(math.Ldexp(fraction, 53))
	lowestBit := math.Ldexp(float64(bits&-bits), exponent-53)
	noise := math.Ldexp(p.magnitude, -52)
	// The factors leave room for a few more steps, such as multiplying by a quantity.
	if math.Abs(x-nearest) <= min(1024*lowestBit, 64*noise, 0.25/scale) {
		return nearest
	}
	return x
}

// A decimal is digits times a power of ten.
type decimal struct {
	digits int64
	power  int
}

// decimalOf returns the decimal that a finite number stands for.
func (p precision) decimalOf(x float64) decimal {
	x = p.mend(x)
	if p.places <= mostPlaces && p.holds(x) {
		scale := math.Pow10(p.places)
		if units := math.Round(x * scale); units/scale == x {
			return decimal{int64(units), -p.places}
		}
	}
	mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(x, 'e', reliableDigits-1, 64), "e")
	digits, _ := strconv.ParseInt(strings.Replace(mantissa, ".", "", 1), 10, 64)
	power, _ := strconv.Atoi(exponent)
	return decimal{digits, power - (reliableDigits - 1)}
}

func (d decimal) rat() *big.Rat { return scaled(big.NewInt(d.digits), d.power) }

func scaled(digits *big.Int, power int) *big.Rat {
	scale := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(power, -power))), nil)
	if power < 0 {
		return new(big.Rat).SetFrac(digits, scale)
	}
	return new(big.Rat).SetInt(scale.Mul(scale, digits))
}

// formatNumber writes a finite number in plain digits, unless it is huge or tiny.
func formatNumber(x float64, p precision) string {
	if size := math.Abs(x); size >= 1e21 || size < 1e-15 && p.mend(x) != 0 {
		return strconv.FormatFloat(x, 'g', reliableDigits, 64)
	}
	value := p.decimalOf(x).rat()
	places, _ := value.FloatPrec()
	return value.FloatString(places)
}

// An exactSum adds decimals. It keeps a total for each power of ten, so that adding
// one never has to find a common denominator.
type exactSum struct {
	byPower map[int]*big.Int
	addend  big.Int
}

func (s *exactSum) add(d decimal) {
	if s.byPower == nil {
		s.byPower = map[int]*big.Int{}
	}
	total := s.byPower[d.power]
	if total == nil {
		total = new(big.Int)
		s.byPower[d.power] = total
	}
	total.Add(total, s.addend.SetInt64(d.digits))
}

func (s *exactSum) value() *big.Rat {
	sum := new(big.Rat)
	for power, digits := range s.byPower {
		sum.Add(sum, scaled(digits, power))
	}
	return sum
}
