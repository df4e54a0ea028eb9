// Package written reads numbers and dates as people write them in tables, in
// English and Japanese.
//
// Some forms can be read in two ways, such as 1.234 and 01/02/2024. The caller
// says which convention holds, and can try each on a whole column to find out.
package written

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A DecimalMark is the character that comes before the fraction of a number.
type DecimalMark byte

// The decimal marks. Whichever is not in use may separate thousands.
const (
	Point DecimalMark = '.'
	Comma DecimalMark = ','
)

// Percent is the [Number.Unit] of a percentage.
const Percent = "%"

// A Number is what a cell says.
type Number struct {
	// Value has any scale applied: it is 0.12 for 12%, and 30000 for 3万.
	Value float64
	// Places is how many decimal places Value is written to.
	Places int
	// Unit is a currency, [Percent], a word such as "kg", or empty.
	Unit string
	// IsMoney says that Unit is a currency.
	IsMoney bool
}

const (
	// maxNumberBytes is above any number with its sign, currency and unit.
	maxNumberBytes = 80
	// maxWhole is the largest whole number below which a float64 holds them all.
	maxWhole = 1<<53 - 1
)

// ParseNumber reads a number such as "1,234", "(56)", "△56", "12%", "¥1,200",
// "1億2,000万円" or "5 kg". A whole number that is too long to be kept exactly, as
// an account number may be, is not one.
func ParseNumber(text string, mark DecimalMark) (Number, bool) {
	if len(text) > maxNumberBytes {
		return Number{}, false
	}
	r := numberReader{rest: withoutNoteMark(narrow(text)), mark: mark}
	ok := r.readPrefixes() && r.readAmount() && r.readSuffixes() && r.brackets != 1
	if r.negative && r.number.Value != 0 {
		r.number.Value = -r.number.Value
	}
	return r.number, ok
}

// narrow returns text in its ASCII spelling, with no space around it. NFKC would
// not do, since it turns 5² into 52.
func narrow(text string) string {
	if !isASCII(text) {
		text = strings.Map(narrowRune, text)
	}
	return strings.TrimSpace(text)
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func narrowRune(r rune) rune {
	switch {
	case '！' <= r && r <= '～':
		return r - '！' + '!'
	case r == '−' || r == '–' || r == '‐' || r == '‑':
		return '-'
	case r == '￥':
		return '¥'
	case r == '’':
		return '\''
	case unicode.IsSpace(r):
		return ' '
	case unicode.Is(unicode.Cf, r):
		return -1 // marks of direction and the like, which cannot be seen
	}
	return r
}

// withoutNoteMark drops a pointer to a footnote. A raised digit alone is kept, since
// it may be a power.
func withoutNoteMark(text string) string {
	if text == "" || isDigit(text[len(text)-1]) {
		return text
	}
	if at := strings.IndexAny(text, "^["); at > 0 && len(text)-at <= len("^(a)(b)") && !strings.ContainsAny(text[at:], "+-") {
		text = text[:at]
	}
	return strings.TrimRight(text, "*†‡ ")
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

type numberReader struct {
	rest   string
	mark   DecimalMark
	number Number

	signed, negative bool
	// brackets counts those that have been read: one is open, and two are closed.
	brackets int
}

// take moves past a prefix, and the spaces after it, if it comes next.
func (r *numberReader) take(prefix string) bool {
	rest, ok := strings.CutPrefix(r.rest, prefix)
	if ok {
		r.rest = strings.TrimLeft(rest, " ")
	}
	return ok
}

func (r *numberReader) atDigits() bool {
	return r.rest != "" && (isDigit(r.rest[0]) || len(r.rest) > 1 && r.rest[0] == byte(r.mark) && isDigit(r.rest[1]))
}

func (r *numberReader) readPrefixes() bool {
	for !r.atDigits() {
		switch {
		case !r.signed && r.take("+"):
			r.signed = true
		case !r.signed && r.take("("):
			r.signed, r.negative, r.brackets = true, true, 1
		case !r.signed && (r.take("-") || r.take("△") || r.take("▲")):
			r.signed, r.negative = true, true
		case !r.takeCurrency():
			return false
		}
	}
	return true
}

func (r *numberReader) readSuffixes() bool {
	for r.rest != "" {
		switch {
		case r.brackets == 1 && r.take(")"):
			r.brackets = 2
		case !r.signed && r.rest == "-":
			r.rest, r.negative = "", true
		case r.number.Unit == "" && r.take(Percent):
			r.number.Unit, r.number.Places = Percent, r.number.Places+2
			r.number.Value = shifted(r.number.Value, -2)
		case !r.takeCurrency() && !r.takeUnit():
			return false
		}
	}
	return true
}

// currencies lists the ways to write a currency, each with its usual sign. One that
// starts another comes after it. Shift_JIS has its yen sign where ASCII has a backslash.
var currencies = []struct{ written, sign string }{
	{"$", "$"}, {"¥", "¥"}, {"円", "¥"}, {"€", "€"}, {"£", "£"}, {`\`, "¥"}, {"US$", "$"}, {"USD", "$"}, {"ドル", "$"},
	{"JPY", "¥"}, {"EUR", "€"}, {"ユーロ", "€"}, {"GBP", "£"}, {"₹", "₹"}, {"INR", "₹"}, {"₩", "₩"}, {"KRW", "₩"},
	{"CNY", "CNY"}, {"RMB", "CNY"}, {"元", "CNY"}, {"CHF", "CHF"}, {"A$", "A$"}, {"AUD", "A$"}, {"C$", "C$"}, {"CA$", "C$"}, {"CAD", "C$"},
	{"HK$", "HK$"}, {"S$", "S$"}, {"NZ$", "NZ$"}, {"R$", "R$"},
}

func (r *numberReader) takeCurrency() bool {
	if r.number.Unit != "" {
		return false
	}
	for _, currency := range currencies {
		if r.take(currency.written) {
			r.number.Unit, r.number.IsMoney = currency.sign, true
			return true
		}
	}
	return false
}

// notUnits follow a number that names something and measures nothing.
var notUnits = []string{"st", "nd", "rd", "th", "am", "pm", "q", "年", "年度", "月", "月期", "日", "期", "時", "号", "位", "番"}

func (r *numberReader) takeUnit() bool {
	const longest = 12
	unit := strings.TrimRight(r.rest, ") ")
	isOdd := func(c rune) bool { return !unicode.IsLetter(c) && !strings.ContainsRune("/°²³℃㎡㎥㎏㎞", c) }
	if r.number.Unit != "" || unit == "" || len(unit) > longest || strings.IndexAny(unit, "/²³") == 0 || strings.ContainsFunc(unit, isOdd) || slices.Contains(notUnits, strings.ToLower(unit)) {
		return false
	}
	r.number.Unit = unit
	return r.take(unit)
}

// scales are the words that multiply a number. One that starts another comes after it.
var scales = []struct {
	word  string
	power int
	// ofMoney marks a letter that is a unit anywhere but after a currency, as m is.
	ofMoney bool
}{
	{"兆", 12, false}, {"千億", 11, false}, {"百億", 10, false}, {"十億", 9, false}, {"億", 8, false},
	{"千万", 7, false}, {"百万", 6, false}, {"万", 4, false}, {"千", 3, false},
	{"trillion", 12, false}, {"billion", 9, false}, {"million", 6, false}, {"thousand", 3, false}, {"bn", 9, false}, {"mn", 6, false},
	{"b", 9, true}, {"mm", 6, true}, {"m", 6, true}, {"k", 3, true},
}

// takeScale returns the power of ten that comes next as a word, or zero.
func (r *numberReader) takeScale() int {
	if r.rest == "" {
		return 0
	}
	for _, scale := range scales {
		size := len(scale.word)
		if len(r.rest) >= size && strings.EqualFold(r.rest[:size], scale.word) && (!scale.ofMoney || r.number.IsMoney) {
			r.take(r.rest[:size])
			return scale.power
		}
	}
	return 0
}

// readAmount reads digits with their scale, or several with falling scales, as
// 1億2,000万 has.
func (r *numberReader) readAmount() bool {
	for above := 99; ; {
		value, places, ok := r.readDigits()
		power := r.takeScale()
		if !ok || power >= above {
			return false
		}
		r.number.Value += shifted(value, power)
		r.number.Places = max(0, places-power)
		if power == 0 || !r.atDigits() {
			return true
		}
		above = power
	}
}

// shifted returns value times a power of ten, with no error of binary arithmetic.
func shifted(value float64, power int) float64 {
	if power == 0 {
		return value
	}
	result, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'f', -1, 64)+"e"+strconv.Itoa(power), 64)
	return result
}

// readDigits reads a whole part, a fraction and an exponent.
func (r *numberReader) readDigits() (value float64, places int, ok bool) {
	plain, ok := r.appendWhole(make([]byte, 0, maxNumberBytes))
	wholeDigits := len(plain)
	if len(r.rest) > 1 && r.rest[0] == byte(r.mark) && isDigit(r.rest[1]) {
		r.rest = r.rest[1:]
		fraction := r.takeDigits()
		plain = append(append(plain, '.'), fraction...)
		places = len(fraction)
	}
	exponent := r.takeExponent()
	if exponent != "" {
		power, _ := strconv.Atoi(exponent)
		plain = append(append(plain, 'e'), exponent...)
		places = max(0, places-power)
	}
	r.rest = strings.TrimLeft(r.rest, " ")
	value, err := strconv.ParseFloat(string(plain), 64)
	tooLong := len(plain) == wholeDigits && value > maxWhole
	return value, places, ok && err == nil && !tooLong
}

func (r *numberReader) takeDigits() string {
	end := 0
	for end < len(r.rest) && isDigit(r.rest[end]) {
		end++
	}
	digits := r.rest[:end]
	r.rest = r.rest[end:]
	return digits
}

// appendWhole appends the digits before the decimal mark, and reports whether they
// are grouped as thousands are. In India all groups but the last have two digits.
func (r *numberReader) appendWhole(plain []byte) ([]byte, bool) {
	first := r.takeDigits()
	plain = append(plain, first...)
	var separator byte
	last := 3
	for len(r.rest) > 1 && r.rest[0] != byte(r.mark) && strings.IndexByte(",.' ", r.rest[0]) >= 0 && isDigit(r.rest[1]) {
		if first == "" || len(first) > 3 || first[0] == '0' || separator != 0 && r.rest[0] != separator {
			return plain, false
		}
		separator, r.rest = r.rest[0], r.rest[1:]
		group := r.takeDigits()
		if len(group) != 3 && (len(group) != 2 || separator != ',') {
			return plain, false
		}
		plain, last = append(plain, group...), len(group)
	}
	return plain, last == 3
}

// takeExponent returns the "+05" of "e+05", or "".
func (r *numberReader) takeExponent() string {
	if len(r.rest) < 2 || r.rest[0] != 'e' && r.rest[0] != 'E' {
		return ""
	}
	start := 1
	if r.rest[1] == '+' || r.rest[1] == '-' {
		start = 2
	}
	end := start
	for end < len(r.rest) && end < start+2 && isDigit(r.rest[end]) {
		end++
	}
	if end == start {
		return ""
	}
	exponent := r.rest[1:end]
	r.rest = r.rest[end:]
	return exponent
}

// missingMarks are what people and programs write where there is no value.
var missingMarks = []string{"n/a", "n.a.", "na", "nan", "null", "none", "nil", "nm", "n.m.", "x", "?", "不明", "なし"}

// IsMissing reports whether a cell only says that there is no value, as a dash or
// "n/a" does.
func IsMissing(text string) bool {
	text = strings.Trim(narrow(text), "$€£¥% ")
	return strings.Trim(text, "-—―ー─.…・*") == "" || strings.HasPrefix(text, "#") && strings.ContainsAny(text, "/!?") ||
		slices.ContainsFunc(missingMarks, func(mark string) bool { return strings.EqualFold(mark, text) })
}
