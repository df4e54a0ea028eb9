package check

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/unicode/norm"

	"github.com/shirabe-agent/shirabe/internal/quantity"
)

// A word is a piece of a sentence or a label that can be compared.
type word struct {
	// stem is that of an English word, or two characters of a Japanese one.
	stem string
	// written is the word as it stands, and start is where.
	written string
	start   int
	role    role
}

// A role is what a word does in a sentence, as far as its form shows.
type role uint8

const (
	// naming words can be part of a label.
	naming role = iota
	// linking words, such as "of" and "was", name nothing.
	linking
	// parting words and marks, such as "while" and the comma, can begin a clause.
	parting
	// dating words, such as "fiscal" and "March", say when.
	dating
)

// roles holds the closed classes of English grammar and the words of the calendar.
var roles = sync.OnceValue(func() map[string]role {
	roles := map[string]role{}
	for role, words := range map[role]string{
		linking: "a an the of in on at to for from by with as into than over under about around roughly approximately nearly almost " +
			"some just only up down is are was were be been has have had it its their this that these those s per respectively " +
			"more less also not no or compared versus vs against out",
		parting: "and but while whereas although though which when whose",
		dating:  "fiscal fy year years end ended ending period",
	} {
		for w := range strings.FieldsSeq(words) {
			roles[w] = role
		}
	}
	return roles
})

func stemOf(lower string) string {
	env := snowballstem.NewEnv(lower)
	english.Stem(env)
	return env.Current()
}

// isUnspaced reports whether r can be part of a Japanese name for something.
func isUnspaced(r rune) bool {
	return r >= 0x3000 && (r == 'ー' || r == '々' || unicode.In(r, unicode.Han, unicode.Katakana, unicode.Hangul))
}

// splitWords returns the words of text, in order. It leaves out numbers and hiragana.
func splitWords(text string) []word {
	var words []word
	for at := 0; at < len(text); {
		r, size := utf8.DecodeRuneInString(text[at:])
		switch {
		case isUnspaced(r):
			size = runLength(text[at:], isUnspaced)
			words = appendPairs(words, text[at:at+size], at)
		case isAlphabetic(r):
			size = runLength(text[at:], func(r rune) bool { return isAlphabetic(r) || r == '&' })
			size += runLength(text[at+size:], unicode.IsDigit)
			words = append(words, newWord(text[at:at+size], at))
		case strings.ContainsRune(",;:、，；—", r) && !(r == ',' && runLength(text[at+size:], isDigit) == 3):
			words = append(words, word{written: string(r), start: at, role: parting})
		}
		at += size
	}
	return words
}

func isAlphabetic(r rune) bool {
	return unicode.IsLetter(r) && (r < 0x0E00 || r >= 'Ａ' && r <= 'ｚ')
}

// runLength returns how many bytes at the start of text are characters of one kind.
func runLength(text string, isOfKind func(rune) bool) int {
	return len(text) - len(strings.TrimLeftFunc(text, isOfKind))
}

func newWord(written string, start int) word {
	written = norm.NFKC.String(written)
	lower := strings.ToLower(written)
	w := word{stem: lower, written: written, start: start, role: roles()[lower]}
	if strings.HasPrefix(lower, "fy") {
		w.role = dating
	}
	if w.role == naming {
		w.stem = stemOf(lower)
	}
	if written == lower {
		return w
	}
	if numbers := quantity.Find(written); len(numbers) == 1 && numbers[0].Form == quantity.Month {
		w.stem, w.role = "month "+strconv.Itoa(int(numbers[0].Value)), dating
	}
	return w
}

// calendarJapanese matches a whole run of characters that only says when.
var calendarJapanese = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:令和|平成|昭和|[当今前本翌]?(?:連結|会計|事業|年度?|月|日|同?期|末|時点|現在|比)+|約)$`)
})

// appendPairs adds each two neighbouring characters of a run, or its only one.
func appendPairs(words []word, run string, start int) []word {
	if calendarJapanese().MatchString(run) {
		return append(words, word{stem: run, written: run, start: start, role: dating})
	}
	runes := []rune(run)
	if len(runes) == 1 {
		return append(words, word{stem: run, written: run, start: start})
	}
	for i := range len(runes) - 1 {
		pair := string(runes[i : i+2])
		words = append(words, word{stem: pair, written: pair, start: start})
		start += utf8.RuneLen(runes[i])
	}
	return words
}

// A wordSet holds stems.
type wordSet map[string]bool

// wordsOf returns the stems of the naming words in text.
func wordsOf(text string) wordSet {
	set := wordSet{}
	for _, w := range splitWords(text) {
		if w.role == naming {
			set[w.stem] = true
		}
	}
	return set
}

func (s wordSet) shared(other wordSet) int {
	count := 0
	for stem := range s {
		if other[stem] {
			count++
		}
	}
	return count
}

// A label is the name of a row or a column.
type label struct {
	text string
	// words are those of its own that can tell it from another, in order.
	words []word
	// wider are the words of its group and of its asides in brackets.
	wider []word
	// periods are the years that it names.
	periods []period
}

var aside = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[(（][^()（）]*[)）]`) })

func newLabel(text, group string) label {
	l := label{text: text, periods: periodsIn(text)}
	// A year "from April 2023 to March 2024" goes by its end.
	if len(l.periods) > 1 && l.periods[1].endsEarly && l.periods[1].year == l.periods[0].year+1 && !l.periods[0].endsEarly {
		l.periods = l.periods[1:]
	}
	if len(l.periods) == 0 {
		l.periods = periodsIn(group)
	}
	own, wider := text, group
	for _, remark := range aside().FindAllString(text, -1) {
		// "（予想）" may be all that tells one column from the next.
		isUnit := !quantity.NoteIn(remark).IsZero()
		if isUnit || len(telling(aside().ReplaceAllString(text, " "))) > 0 {
			own, wider = strings.Replace(own, remark, " ", 1), wider+" "+remark
		}
	}
	l.words, l.wider = telling(joinBrokenJapanese(own)), telling(wider)
	return l
}

// telling returns the words of text that can tell one label from another.
func telling(text string) []word {
	return slices.DeleteFunc(splitWords(text), func(w word) bool {
		return w.role != naming && !strings.HasPrefix(w.stem, "month ")
	})
}

var brokenJapanese = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`([\p{Han}\p{Katakana}ー]) ([\p{Han}\p{Katakana}])`)
})

// joinBrokenJapanese removes the spaces that line ends leave within a word.
func joinBrokenJapanese(text string) string { return brokenJapanese().ReplaceAllString(text, "$1$2") }

// has reports whether the label, its group or an aside has a word.
func (l label) has(w word) bool {
	return slices.ContainsFunc(l.words, w.isLike) || slices.ContainsFunc(l.wider, w.isLike)
}

// isLike reports whether two words have one stem, or one is the other with an
// ending, as "German" and "Germany" are.
func (w word) isLike(other word) bool {
	const shortest, longestEnding = 5, 3
	short, long := w.stem, other.stem
	if len(short) > len(long) {
		short, long = long, short
	}
	return short == long || len(short) >= shortest && short[0] < utf8.RuneSelf && w.role == naming &&
		len(long)-len(short) <= longestEnding && strings.HasPrefix(long, short)
}

// initials returns the letters of an abbreviation such as "R&D", or "".
func (w word) initials() string {
	letters := strings.TrimSuffix(strings.ReplaceAll(w.written, "&", ""), "s")
	if len(letters) < 2 || len(letters) > 5 || strings.ContainsFunc(letters, func(r rune) bool { return r < 'A' || r > 'Z' }) {
		return ""
	}
	return strings.ToLower(letters)
}

// namedIn returns which of the label's words are among others, in full or by their initials.
func (l label) namedIn(others []word) []bool {
	named := make([]bool, len(l.words))
	var initials []byte
	for i, w := range l.words {
		named[i] = slices.ContainsFunc(others, w.isLike)
		initials = append(initials, w.stem[0])
	}
	for _, other := range others {
		letters := other.initials()
		if at := strings.Index(string(initials), letters); letters != "" && at >= 0 {
			for i := range len(letters) {
				named[at+i] = true
			}
		}
	}
	return named
}
