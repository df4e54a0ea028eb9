package quantity

import (
	"slices"
	"strings"
	"unicode"
)

// kanjiDigit returns the digit that r stands for, or -1.
func kanjiDigit(r rune) int { return slices.Index(kanjiDigits, r) }

var kanjiDigits = []rune("〇一二三四五六七八九")

// kanjiUnit returns the power of ten that r stands for, or 0.
func kanjiUnit(r rune) int {
	switch r {
	case '十':
		return 1
	case '百':
		return 2
	case '千':
		return 3
	case '万':
		return 4
	case '億':
		return 8
	case '兆':
		return 12
	}
	return 0
}

func isKanjiNumeral(r rune) bool {
	return r >= '〇' && (kanjiDigit(r) >= 0 || kanjiUnit(r) > 0 && kanjiUnit(r) < 4)
}

// kanji reads a number such as 二〇二四 or 三千五百万.
func (sc *scanner) kanji() (Number, bool) {
	start := sc.at
	n, ok := sc.coefficient()
	if !ok {
		n = Integer(1)
	}
	sc.japaneseUnits(&n)
	n.Form = Spelled
	return n, sc.at > start
}

// coefficient reads the digits, of either kind, that come before a unit.
func (sc *scanner) coefficient() (Number, bool) {
	if isDigit(sc.rune(sc.at)) {
		return sc.decimal(), true
	}
	start, value := sc.at, 0
	for kanjiDigit(sc.rune(sc.at)) >= 0 && sc.at-start < 9 {
		value = value*10 + kanjiDigit(sc.rune(sc.at))
		sc.at++
	}
	return Integer(value), sc.at > start
}

// japaneseUnits reads the rest of a number such as 1億2,000万 or 3万5千, of
// which n is the first digits.
func (sc *scanner) japaneseUnits(n *Number) {
	// Total holds the finished groups of 万, 億 and 兆, and group the current one.
	var total, group float64
	term, hasTerm := *n, true
	large, small := 16, 4 // each unit must be below the last of its kind
	for {
		at := sc.at
		if sc.rune(at) == ' ' && isDigit(sc.rune(at-1)) { // as PDFs have it
			at++
		}
		unit := kanjiUnit(sc.rune(at))
		if unit == 0 || unit >= large || unit < 4 && unit >= small || unit == 3 && sc.rune(at+1) == '葉' {
			return
		}
		sc.at = at + 1
		if unit < 4 {
			if !hasTerm {
				term = Integer(1)
			}
			group += Shift(term.Value, unit)
			n.Step, n.Scale, small = Shift(term.Step, unit), max(n.Scale, unit), unit
		} else {
			if hasTerm {
				group += term.Value
				n.Step = term.Step
			}
			total += Shift(group, unit)
			n.Step, n.Scale, n.myriads = Shift(n.Step, unit), unit, true
			group, large, small = 0, unit, 4
		}
		n.Value, n.Parts = total+group, nil
		term, hasTerm = sc.coefficient()
		if hasTerm && kanjiUnit(sc.rune(sc.at)) == 0 {
			n.Value += term.Value
			n.Step, n.Scale = term.Step, 0
			return
		}
	}
}

var (
	cardinals = strings.Fields("zero one two three four five six seven eight nine ten eleven twelve " +
		"thirteen fourteen fifteen sixteen seventeen eighteen nineteen")
	ordinals = strings.Fields("zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh " +
		"twelfth thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth")
	tens   = strings.Fields("twenty thirty forty fifty sixty seventy eighty ninety")
	months = strings.Fields("january february march april may june july august september october november december")
)

// numberWords gives the number that each English word stands for.
var numberWords = func() map[string]Number {
	words := map[string]Number{"sept": {Form: Month, Value: 9, Step: 1}}
	add := func(word string, form Form, value int) {
		words[word] = Number{Form: form, Value: float64(value), Step: 1}
	}
	for i, word := range cardinals {
		add(word, Spelled, i)
	}
	for i, word := range ordinals {
		add(word, Ordinal, i)
	}
	for i, word := range tens {
		add(word, Spelled, (i+2)*10)
	}
	for i, word := range months {
		add(word, Month, i+1)
		add(word[:3], Month, i+1)
	}
	return words
}()

// words reads English for a month, or for a number below a thousand.
func (sc *scanner) words() (Number, bool) {
	word := sc.wordAt(sc.at)
	n, ok := numberWords[word]
	if word == "a" {
		next := sc.wordAt(sc.at + 2)
		n = numberWords["one"]
		ok = next == "hundred" || next == "thousand" || next == "dozen" || strings.HasSuffix(next, "illion")
	}
	if ok && word == "a" && strings.HasSuffix(strings.ToLower(sc.before(sc.at)), "half ") {
		n.Value, n.Step = 0.5, 0.1
	}
	if !ok || n.Form == Month && !unicode.IsUpper(sc.rune(sc.at)) {
		return Number{}, false
	}
	sc.at += len(word)
	if n.Form != Spelled {
		return n, true
	}
	if sc.take("dozen") {
		n.Value *= 12
	} else if sc.take("hundred") {
		n.Value *= 100
	}
	sc.lowerWords(&n, 100)
	sc.lowerWords(&n, 10)
	return n, true
}

// lowerWords adds to a multiple of room the smaller number that follows it.
func (sc *scanner) lowerWords(n *Number, room int) {
	start := sc.at
	if room == 100 {
		sc.take("and")
	}
	if r := sc.rune(sc.at); r == ' ' || r == '-' {
		sc.at++
	}
	word := sc.wordAt(sc.at)
	next, ok := numberWords[word]
	if !ok || next.Form == Month || n.Value <= 10 || int(n.Value)%room != 0 || int(next.Value) >= room {
		sc.at = start
		return
	}
	n.Value += next.Value
	n.Form = next.Form
	sc.at += len(word)
}
