package check

import (
	"math/big"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// A number is a quantity as it is written in some text. It has no sign, since
// "-5%" and "fell 5%" say the same.
type number struct {
	// start and end are byte offsets in the text.
	start, end int
	value      *big.Rat
	// step is the worth of its last digit: 100,000 for "1.2 million".
	step *big.Rat
	// scale is the power of ten that a word such as "million" gave it.
	scale   int
	percent bool
	// spelled is set when it has no digits.
	spelled bool
	// name is set when it is part of one, as in "H2O" or "v1.2.3".
	name bool
	// others are further values that it can stand for: 2023 for 令和5年, or ten
	// million for the start of "10 to 12 million".
	others []number
}

// maxDigits is past any real quantity. Longer runs are identifiers.
const maxDigits = 60

// scanner reads numbers from text whose letters and digits are narrow.
type scanner struct {
	text    []rune
	offsets []int
	at      int
}

// numbers returns every number in s, in order.
func numbers(s string) (found []number) {
	sc := &scanner{}
	for i, r := range s {
		if r >= 0xFF00 || r == '\u3000' {
			if narrow := width.LookupRune(r).Narrow(); narrow != 0 {
				r = narrow
			}
		}
		if unicode.IsSpace(r) && r != '\n' {
			r = ' '
		}
		sc.text, sc.offsets = append(sc.text, r), append(sc.offsets, i)
	}
	sc.offsets = append(sc.offsets, len(s))
	for lastEnd := 0; sc.at < len(sc.text); {
		start := sc.at
		n, ok := sc.number()
		if !ok {
			sc.at = start + max(1, len(sc.wordAt(start)))
			continue
		}
		n.start, n.end = sc.offsets[start], sc.offsets[sc.at]
		if len(found) > 0 && start-lastEnd <= len(" and US$") {
			shareUnit(&found[len(found)-1], &n, string(sc.text[lastEnd:start]))
		}
		found, lastEnd = append(found, n), sc.at
	}
	return found
}

func (sc *scanner) rune(i int) rune {
	if i < 0 || i >= len(sc.text) {
		return 0
	}
	return sc.text[i]
}

func isLatin(r rune) bool { return r < utf8.RuneSelf && unicode.IsLetter(r) }

// wordAt returns the run of ASCII letters at i, in lower case.
func (sc *scanner) wordAt(i int) string {
	end := i
	for isLatin(sc.rune(end)) {
		end++
	}
	if end == i {
		return ""
	}
	return strings.ToLower(string(sc.text[i:end]))
}

// before returns the few characters that come before i.
func (sc *scanner) before(i int) string { return string(sc.text[max(0, i-5):i]) }

// take passes over the first of the options that comes next, after any space.
func (sc *scanner) take(options ...string) bool {
	at := sc.at
	if sc.rune(at) == ' ' {
		at++
	}
next:
	for _, option := range options {
		end := at
		for _, r := range option {
			if unicode.ToLower(sc.rune(end)) != r {
				continue next
			}
			end++
		}
		if !isLatin(sc.rune(end-1)) || !isLatin(sc.rune(end)) {
			sc.at = end
			return true
		}
	}
	return false
}

func (sc *scanner) number() (n number, ok bool) {
	start := sc.at
	switch r := sc.rune(start); {
	case isDigit(r), r == '.' && isDigit(sc.rune(start+1)) && strings.ContainsRune("\x00 ($", sc.rune(start-1)):
		n, ok = sc.decimal()
		n.name = n.name || sc.inName(start)
		if ok && !n.name {
			sc.japaneseUnits(&n)
		}
	case isKanjiNumeral(r):
		n, ok = sc.kanji()
	case isLatin(r):
		n, ok = sc.words()
	}
	if ok {
		sc.units(&n, sc.before(start))
	}
	return n, ok
}

// decimal reads digits, with separators of thousands and a fraction.
func (sc *scanner) decimal() (n number, ok bool) {
	digits := sc.digits()
	for grouped := digits != "" && len(digits) <= 3; grouped && sc.group(); {
		sc.at++
		digits += sc.digits()
		grouped = len(digits) <= maxDigits
	}
	var fraction string
	if sc.rune(sc.at) == '.' && isDigit(sc.rune(sc.at+1)) {
		sc.at++
		fraction = sc.digits()
		n.name = sc.rune(sc.at) == '.' && isDigit(sc.rune(sc.at+1))
	}
	digits += fraction
	if len(digits) > maxDigits {
		fraction, digits, n.name = fraction[:max(0, len(fraction)-len(digits)+maxDigits)], digits[:maxDigits], true
	}
	whole, ok := new(big.Int).SetString(digits, 10)
	if !ok {
		return n, false
	}
	n.step = power(-len(fraction))
	n.value = times(new(big.Rat).SetInt(whole), n.step)
	return n, true
}

func (sc *scanner) digits() string {
	start := sc.at
	for isDigit(sc.rune(sc.at)) {
		sc.at++
	}
	return string(sc.text[start:sc.at])
}

// group reports whether a comma and exactly three digits come next.
func (sc *scanner) group() bool {
	i := sc.at
	return sc.rune(i) == ',' && isDigit(sc.rune(i+1)) && isDigit(sc.rune(i+2)) && isDigit(sc.rune(i+3)) && !isDigit(sc.rune(i+4))
}

// inName reports whether the digits at i follow letters, as in "H2O", "A-100"
// or the end of "1.2.3".
func (sc *scanner) inName(i int) bool {
	last := sc.rune(i - 1)
	if last == '.' {
		return isDigit(sc.rune(i - 2))
	}
	return isLatin(last) && !hasSuffix(sc.before(i), "FY", "USD", "JPY", "EUR", "GBP", "CNY", "Rs") ||
		last == '_' || last == '-' && unicode.IsUpper(sc.rune(i-2))
}

func hasSuffix(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
}

// units applies the words around a number that change its worth.
func (sc *scanner) units(n *number, before string) {
	money := hasSuffix(strings.TrimSpace(before), "$", "¥", "€", "£", "USD", "JPY", "EUR", "GBP")
	for _, u := range scaleWords {
		at := sc.at
		if sc.take(u.word, "-"+u.word) || sc.take(u.short...) {
			*n = n.scaled(u.scale)
			return
		}
		// A lone letter may be metres or bytes instead.
		if sc.rune(at) != ' ' && sc.take(u.word[:1], u.letter) {
			plain := *n
			*n = n.scaled(u.scale)
			if !money && u.scale > 3 {
				n.others = []number{plain}
			}
			return
		}
	}
	switch {
	case sc.take("%", "percent", "per cent", "パーセント"):
		n.percent = true
	case sc.rune(sc.at) == '割' && !strings.ContainsRune("りれ当", sc.rune(sc.at+1)):
		sc.at++
		*n = n.scaled(1)
		n.percent, n.scale = true, 0
	}
	for _, era := range eras {
		if strings.HasSuffix(before, era.name) {
			n.others = append(n.others, n.after(era.zero))
		}
	}
}

var scaleWords = [...]struct {
	word, letter string
	short        []string
	scale        int
}{
	{"trillion", "t", []string{"tn", "trn"}, 12},
	{"billion", "b", []string{"bn", "bln"}, 9},
	{"million", "mm", []string{"mn", "mln"}, 6},
	{"thousand", "k", nil, 3},
}

// eras gives the year before each Japanese era's first.
var eras = [...]struct {
	name string
	zero int64
}{{"令和", 2018}, {"平成", 1988}, {"昭和", 1925}, {"大正", 1911}, {"明治", 1867}}

// shareUnit completes the two ends of a range from each other.
func shareUnit(low, high *number, between string) {
	switch strings.Trim(between, " $¥€£") {
	case "-", "–", "—", "~", "〜", "to", "and", "or", "から":
	default:
		return
	}
	if low.scale == 0 && !low.percent && (high.scale > 0 || high.percent) {
		shared := low.scaled(high.scale)
		shared.percent = high.percent
		low.others = append(low.others, shared)
	}
	if low.isYear() && high.value.IsInt() && high.value.Cmp(power(2)) < 0 { // 1914–18
		high.others = append(high.others, high.after(low.value.Num().Int64()/100*100))
	}
}

func (n number) isYear() bool {
	return n.scale == 0 && !n.percent && n.step.IsInt() && n.value.Cmp(big.NewRat(1000, 1)) > 0 && n.value.Cmp(big.NewRat(2100, 1)) <= 0
}

func (n number) scaled(scale int) number {
	n.value, n.step, n.scale, n.others = times(n.value, power(scale)), times(n.step, power(scale)), n.scale+scale, nil
	return n
}

// readings returns n and the other values that it can stand for.
func (n number) readings() []number { return append([]number{n}, n.others...) }

func integer(i int64) number { return number{value: big.NewRat(i, 1), step: big.NewRat(1, 1)} }

// after returns the year that is n years after another.
func (n number) after(year int64) number {
	out := integer(year)
	out.value.Add(out.value, n.value)
	return out
}

func times(a, b *big.Rat) *big.Rat { return new(big.Rat).Mul(a, b) }

func power(exponent int) *big.Rat {
	p := new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(exponent, -exponent))), nil))
	if exponent < 0 {
		p.Inv(p)
	}
	return p
}
