package calc

import (
	"math/big"
	"strconv"
	"strings"
	"time"
)

const (
	shownDigits = 20 // of a result that is rounded
	// An exact result is shown in full up to these sizes.
	maxShownBits   = 3322 // 1,000 digits
	maxShownPlaces = 60
	// maxFractionBits keeps "rounded from" to fractions that can be read.
	maxFractionBits = 40
)

// format writes v, and says how the text falls short of it, if it does.
func format(v value, inexact bool) (text, remark string) {
	if v.kind == calendarDate {
		return v.time().Format(time.DateOnly), v.time().Weekday().String()
	}
	texts := make([]string, len(v.numbers))
	for i, x := range v.numbers {
		var ok bool
		texts[i], ok = exactly(x)
		if ok && !inexact {
			continue
		}
		texts[i], remark = rounded(x), "rounded"
		if !v.list && size(x) <= maxFractionBits {
			remark = "rounded from " + x.String()
		}
	}
	if inexact {
		remark = "approximate"
	}
	if unit := map[kind]string{dayCount: "days", monthCount: "months"}[v.kind]; unit != "" {
		remark = strings.TrimSuffix(unit+"; "+remark, "; ")
	}
	text = strings.Join(texts, ", ")
	if v.list {
		text = "[" + text + "]"
	}
	return text, remark
}

func exactly(x *big.Rat) (string, bool) {
	if places, ends := x.FloatPrec(); ends && places <= maxShownPlaces && size(x) <= maxShownBits {
		return x.FloatString(places), true
	}
	text := rounded(x) // 1e-100 is short, for all its places
	back, _ := new(big.Rat).SetString(text)
	return text, back.Cmp(x) == 0
}

func rounded(x *big.Rat) string {
	text := new(big.Float).SetPrec(256).SetRat(x).Text('e', shownDigits-1)
	digits, exponent, _ := strings.Cut(text, "e")
	if e, _ := strconv.Atoi(exponent); e >= shownDigits || e < -9 {
		return strings.TrimSuffix(strings.TrimRight(digits, "0"), ".") + "e" + exponent
	}
	short, _ := new(big.Rat).SetString(text)
	places, _ := short.FloatPrec()
	return short.FloatString(places)
}
