package quantity

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// A Note is a unit that is given once for many numbers, as in a table's heading:
// "in millions", "($bn)", "（単位：百万円）" or "(%)".
type Note struct {
	// Scales are powers of ten. There are two in "dollars in millions, shares in thousands".
	Scales  []int
	Percent bool
	Unit    Unit
	// Exception is what follows "except", as in "in millions, except per share".
	Exception string
}

// IsZero reports whether the note says nothing.
func (n Note) IsZero() bool { return len(n.Scales) == 0 && !n.Percent && n.Unit == nil }

// Or returns the note that allows what either does.
func (n Note) Or(other Note) Note {
	for _, scale := range other.Scales {
		if !slices.Contains(n.Scales, scale) {
			n.Scales = append(slices.Clip(n.Scales), scale)
		}
	}
	n.Percent = n.Percent || other.Percent
	n.Unit = n.Unit.Or(other.Unit)
	n.Exception += other.Exception
	return n
}

// Apply returns the readings of a bare number under the note.
func (n Note) Apply(number Number) []Number {
	if number.Scale != 0 || number.Percent {
		return nil
	}
	var readings []Number
	for _, scale := range n.Scales {
		readings = append(readings, number.Scaled(scale))
	}
	if n.Percent && number.Unit == nil {
		number.Percent = true
		readings = append(readings, number)
	}
	return readings
}

const (
	scaleWord = `(?:thousand|million|billion|trillion)s?`
	// counters are what 千 or 万 must come before to be a scale and no part of a word.
	counters = `円|米?ドル|ユーロ|元|人|名|株|件|台|戸|個|本|枚|社|回|口|世帯|トン|キロ|時間|平方|立方|[a-z㎡㎥]|[)、,]|$`
)

var (
	scaleMark = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(` + scaleWord + `)\b|(?:[$¥€£]|\b(?-i:[A-Z]{3})) ?['’]?(m|mm|mn|mil|k|b|bn)\b|\b(bn|mn|mln|mio)\b|` +
			`(?:^|[^\d,.])(000)['’]?s?\b|\b1[, ](000)s?\b|(十億|百万|100万|千万|[千万億兆])(?:` + counters + `)`)
	})
	exception = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\b(?:except|excluding|other than|unless)\b.*|[^、,(]*を除`)
	})
	// remark matches the parts of a label or of prose that may be a note.
	remark = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\([^()]{1,120}\)|\[[^\[\]]{1,40}\]|単位 ?:? ?[^\s|]{1,20}|` +
			`(?:[$¥€£] ?|dollars )?\bin (?:` + scaleWord + `|percent)\b[^().:|\n]{0,60}|(?:^|[|,] ?)` + scaleWord + `\b[^().:|\n]{0,30}|` +
			`(?:[A-Z]{0,2}[$¥€£]|\b(?-i:[A-Z]{3})) ?(?:['’]?000s?|m|mm|mn|k|bn|` + scaleWord + `)\b|['’]000|(?:^|[ |])%|_(?:usd|eur|gbp|jpy|pct|` + scaleWord + `)`)
	})
)

var scaleOfMark = map[string]int{
	"thousand": 3, "k": 3, "000": 3, "千": 3, "万": 4,
	"million": 6, "m": 6, "mm": 6, "mn": 6, "mil": 6, "mln": 6, "mio": 6, "百万": 6, "100万": 6, "千万": 7, "億": 8,
	"billion": 9, "b": 9, "bn": 9, "十億": 9, "trillion": 12, "兆": 12,
}

// ReadNote reads text that is known to be a note.
func ReadNote(text string) Note {
	note, _ := readNote(strings.Map(narrow, text))
	return note
}

// readNote also counts the letters and digits that are no part of any unit.
func readNote(text string) (note Note, unread int) {
	note.Exception = exception().FindString(text)
	rest := []byte(strings.Replace(text, note.Exception, "", 1))
	for _, match := range scaleMark().FindAllStringSubmatchIndex(text, -1) {
		for group := 2; group < len(match); group += 2 {
			if match[group] >= 0 {
				mark := text[match[group]:match[group+1]]
				note = note.Or(Note{Scales: []int{scaleOfMark[strings.TrimSuffix(strings.ToLower(mark), "s")]}})
				rest = []byte(strings.Replace(string(rest), mark, " ", 1))
			}
		}
	}
	lower := strings.ToLower(string(rest))
	note.Percent = strings.Contains(lower, "%") || strings.Contains(lower, "percent") || strings.Contains(lower, "per cent") || strings.Contains(lower, "pct")
	note.Unit, unread = unitsIn(string(rest))
	return note, unread
}

// unitsIn returns all the units that a note names, less what they are "per".
func unitsIn(text string) (all Unit, unread int) {
	text, _, _ = strings.Cut(text, " per ")
	text, _, _ = strings.Cut(text, "/")
	for text != "" {
		unit, size := leadingUnit(text)
		for end := min(len(text), len("US $")); unit == nil && end > 0; end-- {
			inWord := isLatin(rune(text[end-1])) && end < len(text) && isLatin(rune(text[end]))
			if !inWord {
				unit, size = units().before[text[:end]], end
			}
		}
		if unit == nil {
			size = wordLength(text)
			if r, _ := utf8.DecodeRuneInString(text); unicode.IsLetter(r) || unicode.IsDigit(r) {
				unread += utf8.RuneCountInString(text[:size])
			}
		}
		all, text = all.Or(unit), text[size:]
	}
	return all, unread
}

// wordLength returns the length of the ASCII word, or else the character, that text begins with.
func wordLength(text string) int {
	end := 0
	for end < len(text) && isLatin(rune(text[end])) {
		end++
	}
	_, size := utf8.DecodeRuneInString(text)
	return max(end, size)
}

// WholeNote reads a cell that is nothing but a unit, such as "£m" or "千人".
func WholeNote(text string) (Note, bool) {
	const longest, mostUnread = 60, 2
	if len(text) > longest {
		return Note{}, false
	}
	text = strings.Map(narrow, text)
	note, unread := readNote(text)
	isBracketed := strings.HasPrefix(text, "(") && strings.HasSuffix(text, ")")
	hasFigure := strings.ContainsAny(strings.ReplaceAll(text, "100万", ""), "123456789")
	if note.IsZero() || hasFigure || unread > mostUnread && !isBracketed {
		return Note{}, false
	}
	return note, true
}

// A Remark is a note, and where it stands in some text.
type Remark struct {
	Note
	Text  string
	Start int
}

// Remarks returns the notes that stand within a label or prose.
func Remarks(text string) []Remark {
	text = strings.Map(narrow, text)
	var found []Remark
	for _, at := range remark().FindAllStringIndex(text, -1) {
		written := strings.TrimLeft(text[at[0]:at[1]], "|, ")
		if hasAmount(written) {
			continue
		}
		plain := written
		if code, isSuffix := strings.CutPrefix(written, "_"); isSuffix {
			plain = strings.ToUpper(code)
		}
		// In a long aside, such as "(see the year before)", a word is no unit.
		const mostUnread = 8
		note, unread := readNote(plain)
		if len(note.Scales) > 0 || !note.IsZero() && unread <= mostUnread {
			found = append(found, Remark{Note: note, Text: written, Start: at[0]})
		}
	}
	return found
}

// hasAmount reports whether text states an amount of its own, as "($5 million in 2018)" does.
func hasAmount(text string) bool {
	return slices.ContainsFunc(Find(text), func(n Number) bool {
		isUnit := n.Value == 0 || n.Significant() == 1 && (n.Value == 1e3 || n.Value == 1e6 && n.myriads)
		return n.Form == Digits && !isUnit && (n.Scale != 0 || n.Percent || n.Unit != nil)
	})
}

// NoteIn returns all that the remarks within text allow.
func NoteIn(text string) Note {
	var note Note
	for _, r := range Remarks(text) {
		note = note.Or(r.Note)
	}
	return note
}

// IsFigure reports whether a cell that has these numbers is a figure and little
// else, as "$1,200", "3.4 km" and "52 (3.1%)" are, and "Tier 1" and a date are not.
func IsFigure(text string, numbers []Number) bool {
	const mostLetters = 4
	if len(numbers) == 0 || numbers[0].Form != Digits || slices.ContainsFunc(numbers, func(n Number) bool { return n.Form == Month }) {
		return false
	}
	first := numbers[0]
	if strings.ContainsFunc(text[:first.Start], unicode.IsLetter) && first.Unit == nil || strings.HasPrefix(text[first.End:], "年") {
		return false
	}
	_, unread := unitsIn(strings.Map(narrow, strings.Map(dropDigit, text[first.End:])))
	return unread <= mostLetters && (len(numbers) == 1 || first.Year() == 0)
}

func dropDigit(r rune) rune {
	if unicode.IsDigit(r) {
		return -1
	}
	return r
}
