package quantity

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// surroundings applies the words and signs around a number that change its worth.
func (sc *scanner) surroundings(n *Number, before string) {
	n.Unit, before = currencyBefore(before)
	n.Sign = signBefore(before)
	if n.Unit == nil && n.Sign != Unsigned { // as in "$-5"
		_, size := utf8.DecodeLastRuneInString(before)
		n.Unit, _ = currencyBefore(before[:len(before)-size])
	}
	sc.scale(n)
	sc.percent(n)
	if n.Unit == nil && !n.Percent {
		n.Unit = unitAfter(sc.after())
	}
	n.Per = perUnit(sc.after())
	sc.calendar(n, before)
	if last := len(n.Parts) - 1; last > 0 && n.Percent {
		n.Parts[last].Percent = true
	}
}

var rate = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?: ?[A-Za-z]+){0,2}?(?: per |/| an? (?:(year|month|week|day|hour)(?:[.,;)]|$)))`)
})

// perUnit returns the unit that text says a number is for each of.
func perUnit(text string) Unit {
	if !strings.Contains(text, "/") && !strings.Contains(text, " per ") && !strings.Contains(text, " a") {
		return nil
	}
	match := rate().FindStringSubmatch(text)
	if match == nil {
		return nil
	}
	return unitAfter(match[1] + text[len(match[0]):])
}

// signBefore returns the sign that text ends with. A dash after a word or a number
// joins the two, and one before a space is punctuation.
func signBefore(text string) Sign {
	if hasSuffix(strings.TrimSuffix(text, " "), "△", "▲", "マイナス", "minus") {
		return Minus
	}
	sign, size := utf8.DecodeLastRuneInString(text)
	last, _ := utf8.DecodeLastRuneInString(text[:len(text)-size])
	joins := isLatin(last) || unicode.IsDigit(last) || strings.ContainsRune("%-)/年月日円万億人", last)
	switch {
	case joins:
		return Unsigned
	case sign == '+':
		return Plus
	case sign == '-', sign == '−', sign == '–' && (last == ' ' || last == utf8.RuneError):
		return Minus
	}
	return Unsigned
}

var scaleWords = [...]struct {
	words, letters []string
	scale          int
}{
	{[]string{"trillion", "-trillion", "tn", "trn"}, []string{"t"}, 12},
	{[]string{"billion", "-billion", "bn", "bln"}, []string{"b"}, 9},
	{[]string{"million", "-million", "mn", "mln"}, []string{"m", "mm"}, 6},
	{[]string{"thousand", "-thousand"}, []string{"k"}, 3},
}

func (sc *scanner) scale(n *Number) {
	for _, s := range scaleWords {
		if sc.take(s.words...) {
			*n = n.Scaled(s.scale)
			return
		}
		isMoney, rest := n.Unit != nil, sc.at
		if (isMoney || sc.rune(sc.at) != ' ') && sc.take(s.letters...) {
			plain := *n
			*n = n.Scaled(s.scale)
			// A lone letter may be metres or bytes instead.
			if !isMoney && s.scale > 3 {
				plain.Unit = unitAfter(string(sc.text[rest:sc.at]))
				n.Others = []Number{plain}
			}
			return
		}
	}
}

func (sc *scanner) percent(n *Number) {
	switch {
	case n.Scale > 0:
	case sc.take("%", "percentage points", "percentage point", "percentage-point", "percent", "per cent", "パーセント"):
		n.Percent = true
	case sc.take("basis points", "basis point", "basis-point", "bps", "bp"):
		points := n.Scaled(-2)
		points.Percent, points.Scale = true, 0
		n.Others = append(n.Others, points)
	case sc.rune(sc.at) == '割' && !strings.ContainsRune("りれ当", sc.rune(sc.at+1)):
		sc.at++
		*n = n.Scaled(1)
		n.Percent, n.Scale = true, 0
	}
}

// eras gives the year before each Japanese era's first.
var eras = [...]struct {
	name string
	zero int
}{{"令和", 2018}, {"平成", 1988}, {"昭和", 1925}, {"大正", 1911}, {"明治", 1867}}

// calendar reads a number as the year of an era, a fiscal year or a month.
func (sc *scanner) calendar(n *Number, before string) {
	if n.Value >= 100 || n.Step != 1 && n.Form == Digits || n.Percent {
		return
	}
	before = strings.TrimSuffix(before, " ")
	for _, era := range eras {
		if strings.HasSuffix(before, era.name) {
			n.Others = append(n.Others, Integer(era.zero+int(n.Value)))
		}
	}
	if strings.HasSuffix(before, "FY") {
		n.Others = append(n.Others, Integer(2000+int(n.Value)))
	}
	if strings.HasPrefix(strings.TrimPrefix(sc.after(), " "), "月") && n.Value >= 1 && n.Value <= 12 {
		n.Form = Month
	}
}

// relate completes two numbers from each other, if they are the ends of a range
// or the parts of a date.
func relate(low, high *Number, between string) {
	switch strings.Trim(between, " $¥€£") {
	case "-", "–", "—", "~", "〜", "to", "and", "or", "から":
		shareUnit(low, high)
		completeYear(low, high)
	case "/":
		completeYear(low, high)
	}
}

func shareUnit(low, high *Number) {
	if low.Scale == 0 && !low.Percent && (high.Scale > 0 || high.Percent) {
		shared := low.Scaled(high.Scale)
		shared.Percent = high.Percent
		low.Others = append(low.Others, shared)
	}
}

// completeYear reads the end of "1914–18" as a year, and the "03" of "2024-03" as a month.
func completeYear(low, high *Number) {
	year := low.Year()
	if year == 0 || high.Step != 1 || high.Value >= 100 {
		return
	}
	if later := year/100*100 + int(high.Value); later > year {
		high.Others = append(high.Others, Integer(later))
	} else if high.Value >= 1 && high.Value <= 12 {
		high.Form = Month
	}
}
