package numfmt

import (
	"math"
	"strconv"
	"strings"
)

// A layout is what a section's digit placeholders ask for.
type layout struct {
	places, zeros       int // placeholders before the point, and how many must be filled
	decimals, fixed     int // the same after it
	grouped, scientific bool
	scale               int // a power of ten
}

func isPlaceholder(code string) bool { return code == "0" || code == "#" || code == "?" }

func (s section) layout() layout {
	var l layout
	commas, afterPoint := 0, false
	for _, t := range s.tokens {
		switch {
		case t.code == ",":
			commas++
		case t.code == ".":
			afterPoint = true
		case t.code == "%":
			l.scale += 2
		case strings.HasPrefix(t.code, "e"):
			l.scientific = true
		case isPlaceholder(t.code) && afterPoint:
			l.decimals++
			if t.code == "0" {
				l.fixed = l.decimals
			}
		case isPlaceholder(t.code):
			l.grouped, commas = l.grouped || commas > 0, 0
			l.places++
			if t.code == "0" || l.zeros > 0 {
				l.zeros++
			}
		}
	}
	l.scale -= 3 * commas // each comma after the last digit means thousands
	return l
}

// digits returns the parts of n that go before and after the point, and its exponent.
func (l layout) digits(n float64) (whole, fraction, exponent string) {
	n *= math.Pow10(l.scale)
	var text string
	if l.scientific {
		text, exponent, _ = strings.Cut(strconv.FormatFloat(n, 'E', l.decimals, 64), "E")
	} else {
		// Spreadsheets round the decimal number, and halves upwards: 1.005 is 1.01.
		unit := math.Pow10(l.decimals)
		if scaled, _ := strconv.ParseFloat(general(n*unit), 64); scaled < 1e15 {
			n = math.Round(scaled) / unit
		}
		text = strconv.FormatFloat(n, 'f', l.decimals, 64)
	}
	whole, fraction, _ = strings.Cut(text, ".")
	whole = strings.TrimLeft(whole, "0")
	whole = strings.Repeat("0", max(l.zeros-len(whole), 0)) + whole
	for i := len(whole) - 3; l.grouped && i > 0; i -= 3 {
		whole = whole[:i] + "," + whole[i:]
	}
	for len(fraction) > l.fixed && strings.HasSuffix(fraction, "0") {
		fraction = fraction[:len(fraction)-1]
	}
	return whole, fraction, exponent
}

func (s section) number(n float64) string {
	l := s.layout()
	whole, fraction, exponent := l.digits(n)
	var b strings.Builder
	for _, t := range s.tokens {
		switch {
		case t.code == "general":
			b.WriteString(general(n))
		case isPlaceholder(t.code) && l.places > 0:
			// Digits fill the places from the right, around any text, as in 000-0000.
			l.places--
			cut := max(len(whole)-l.places, 0)
			b.WriteString(whole[:cut])
			whole = whole[cut:]
		case t.code == "." && l.decimals > 0:
			b.WriteString(whole)
			if fraction != "" {
				b.WriteString("." + fraction)
			}
			whole, fraction = "", ""
		case strings.HasPrefix(t.code, "e"):
			b.WriteString("E" + exponent)
		case !isPlaceholder(t.code) && t.code != ",":
			b.WriteString(t.text)
		}
	}
	return b.String()
}
