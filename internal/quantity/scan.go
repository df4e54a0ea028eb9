package quantity

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

const (
	// exactDigits is how many digits a float64 keeps.
	exactDigits = 15
	// maxDigits is past any real quantity. Longer runs are identifiers.
	maxDigits = 60
)

// scanner reads numbers from text whose letters and digits are narrow.
type scanner struct {
	text []rune
	// offsets gives the place of each rune in the text as it was written.
	offsets []int
	at      int
	// decimalComma is set where "1.234,5" is a thousand and more.
	decimalComma bool
}

func newScanner(text string) *scanner {
	sc := &scanner{text: make([]rune, 0, len(text)), offsets: make([]int, 0, len(text)+1)}
	for i, r := range text {
		sc.text = append(sc.text, narrow(r))
		sc.offsets = append(sc.offsets, i)
	}
	sc.offsets = append(sc.offsets, len(text))
	return sc
}

// narrow returns the plain form of a wide letter, digit or sign, or of a space.
func narrow(r rune) rune {
	if r != '\n' && unicode.IsSpace(r) {
		return ' '
	}
	if r >= 0xFF00 {
		if plain := width.LookupRune(r).Narrow(); plain != 0 {
			return plain
		}
	}
	return r
}

// Find returns every number in text, in order.
func Find(text string) []Number { return newScanner(text).all() }

var (
	bracketed = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[^\d()]{0,4}\([^\d()]{0,4}\d[\d,. ]*[^\d()]{0,8}\)[^\d()]{0,8}$`)
	})
	commaFraction = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\D{0,4}(?:\d{1,3}(?:\.\d{3})+,\d+|\d{1,3}(?:\.\d{3}){2,}|\d[\d ]*,\d\d?|0,\d+)\D{0,4}$`)
	})
)

// InCell returns the numbers in the cell of a table. There "(56)" is negative,
// "180 116" is one number and "12,5" has a decimal comma.
func InCell(text string) []Number {
	sc := newScanner(text)
	plain := string(sc.text)
	sc.decimalComma = strings.ContainsAny(plain, ",.") && commaFraction().MatchString(plain)
	found := sc.all()
	if len(found) == 1 {
		found[0].Parts = nil
		if strings.Contains(plain, "(") && bracketed().MatchString(plain) {
			found[0].Sign = Minus
			found[0].Percent = found[0].Percent || strings.Contains(plain, "%")
		}
	}
	return found
}

func (sc *scanner) all() []Number {
	var found []Number
	lastEnd := 0
	for sc.at < len(sc.text) {
		start := sc.at
		n, ok := sc.number()
		if !ok {
			sc.at = max(start+1, sc.wordEnd(start))
			continue
		}
		n.Start, n.End = sc.offsets[start], sc.offsets[sc.at]
		if len(found) > 0 && start-lastEnd <= len(" and US$") {
			relate(&found[len(found)-1], &n, string(sc.text[lastEnd:start]))
		}
		found = append(found, n)
		lastEnd = sc.at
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

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func hasSuffix(text string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(text, suffix) })
}

// wordEnd returns the end of the run of ASCII letters at i.
func (sc *scanner) wordEnd(i int) int {
	for isLatin(sc.rune(i)) {
		i++
	}
	return i
}

// wordAt returns the run of ASCII letters at i, in lower case.
func (sc *scanner) wordAt(i int) string {
	end := sc.wordEnd(i)
	if end == i {
		return ""
	}
	return strings.ToLower(string(sc.text[i:end]))
}

// before returns the few characters that come before i.
func (sc *scanner) before(i int) string { return string(sc.text[max(0, i-8):i]) }

// after returns the few characters that come next.
func (sc *scanner) after() string { return string(sc.text[sc.at:min(len(sc.text), sc.at+36)]) }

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

func (sc *scanner) number() (n Number, ok bool) {
	start := sc.at
	switch r := sc.rune(start); {
	case isDigit(r), r == '.' && isDigit(sc.rune(start+1)) && strings.ContainsRune("\x00 ($", sc.rune(start-1)):
		n, ok = sc.decimal(), true
		if sc.inName(start) || sc.startsName(sc.at) {
			n.Form = Name
		}
		if n.Form != Name {
			sc.exponent(&n)
			sc.japaneseUnits(&n)
		}
	case isKanjiNumeral(r):
		n, ok = sc.kanji()
	case isLatin(r):
		n, ok = sc.words()
	}
	if ok && n.Form != Month {
		sc.surroundings(&n, sc.before(start))
	}
	return n, ok
}

// decimal reads digits, with separators of thousands and a fraction.
func (sc *scanner) decimal() Number {
	separator, point := ',', '.'
	if sc.decimalComma {
		separator, point = point, separator
	}
	var n Number
	start := sc.at
	digits := sc.digits()
	if sc.groupAfter(' ') && sc.rune(start) != '0' {
		separator = ' '
	}
	canGroup := digits != "" && len(digits) <= 3
	for canGroup && len(digits) <= maxDigits && sc.groupAfter(separator) {
		sc.at++
		digits += sc.digits()
		n.grouped = true
	}
	var fraction string
	if sc.rune(sc.at) == point && isDigit(sc.rune(sc.at+1)) {
		sc.at++
		fraction = sc.digits()
		if sc.rune(sc.at) == '.' && isDigit(sc.rune(sc.at+1)) {
			n.Form = Name
		}
	}
	if len(digits)+len(fraction) > maxDigits {
		n.Form = Name
		digits, fraction = (digits + fraction)[:maxDigits], ""
	}
	if significant := strings.Trim(digits+fraction, "0"); len(significant) > exactDigits && fraction == "" {
		n.Long = significant
	}
	n.Value, _ = strconv.ParseFloat(digits+"."+fraction, 64) // it has a digit, and is short
	n.Step = Shift(1, -len(fraction))
	if n.grouped && separator == ' ' {
		n.Parts = sc.parts(start)
	}
	return n
}

// parts reads what lies between the spaces, from start to here, as numbers of their own.
func (sc *scanner) parts(start int) []Number {
	var parts []Number
	for group := range strings.SplitSeq(string(sc.text[start:sc.at]), " ") {
		part := newScanner(group).decimal()
		part.Start, part.End = sc.offsets[start], sc.offsets[start+len(group)]
		parts = append(parts, part)
		start += len(group) + 1
	}
	return parts
}

func (sc *scanner) digits() string {
	start := sc.at
	for isDigit(sc.rune(sc.at)) {
		sc.at++
	}
	return string(sc.text[start:sc.at])
}

// groupAfter reports whether the separator and exactly three digits come next.
// Before ",000" a space parts two numbers.
func (sc *scanner) groupAfter(separator rune) bool {
	i := sc.at
	if sc.rune(i) != separator || !isDigit(sc.rune(i+1)) || !isDigit(sc.rune(i+2)) || !isDigit(sc.rune(i+3)) || isDigit(sc.rune(i+4)) {
		return false
	}
	return separator != ' ' || sc.decimalComma || sc.rune(i+4) != ',' || !isDigit(sc.rune(i+5))
}

// startsName reports whether digits that end at i go on with a hyphen and a single
// capital, as the forms "10-K" and "20-F" do.
func (sc *scanner) startsName(i int) bool {
	letter := sc.rune(i + 1)
	return sc.rune(i) == '-' && isLatin(letter) && unicode.IsUpper(letter) && !isLatin(sc.rune(i+2))
}

// inName reports whether the digits at i follow letters, as in "H2O", "A-100"
// or the end of "1.2.3".
func (sc *scanner) inName(i int) bool {
	last := sc.rune(i - 1)
	switch {
	case last == '.':
		return isDigit(sc.rune(i - 2))
	case isLatin(last):
		unit, _ := currencyBefore(sc.before(i))
		return unit == nil && !strings.HasSuffix(sc.before(i), "FY")
	}
	return last == '_' || last == '-' && unicode.IsUpper(sc.rune(i-2))
}

var (
	powerOfTen = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:[eE]([-+]?\d\d?)\b| ?[×xX*·] ?10(?:\^[({]?([-+−]?\d\d?)[)}]?|([⁺⁻]?[⁰¹²³⁴-⁹]{1,2})))`)
	})
	raisedDigits = strings.NewReplacer("−", "-", "⁻", "-", "⁺", "+",
		"⁰", "0", "¹", "1", "²", "2", "³", "3", "⁴", "4", "⁵", "5", "⁶", "6", "⁷", "7", "⁸", "8", "⁹", "9")
)

// exponent reads the rest of "1.2e6", "1.2 × 10^6" or "10⁶".
func (sc *scanner) exponent(n *Number) {
	if !strings.ContainsRune("eE×xX*·^⁺⁻⁰¹²³⁴⁵⁶⁷⁸⁹", sc.rune(sc.at)) && !strings.ContainsRune("×xX*·", sc.rune(sc.at+1)) {
		return
	}
	rest, implied := sc.after(), ""
	if n.Value == 10 && !powerOfTen().MatchString(rest) {
		implied = "x10"
	}
	match := powerOfTen().FindStringSubmatch(implied + rest)
	if match == nil {
		return
	}
	scale, _ := strconv.Atoi(raisedDigits.Replace(match[1] + match[2] + match[3])) // the pattern allows only a small number
	if implied != "" {
		*n = Integer(1)
	}
	*n = n.Scaled(scale)
	sc.at += utf8.RuneCountInString(match[0]) - len(implied)
}
