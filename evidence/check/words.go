package check

import (
	"regexp"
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
		case r == ',' && runLength(text[at+size:], isDigit) == 3: // It is within a number.
		case strings.ContainsRune(",;:、，；—", r):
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
