package check

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/shirabe-agent/shirabe/internal/quantity"
)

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

// coverage returns the share that is among words of what tells one label from
// another. It is -1 if nothing does.
func coverage(l, other label, words []word) float64 {
	telling, found := 0, 0
	for i, isNamed := range l.namedIn(words) {
		if !other.has(l.words[i]) {
			telling++
			if isNamed {
				found++
			}
		}
	}
	if telling > 0 && found > 0 {
		return float64(found) / float64(telling)
	}
	// Rows of one name are told apart by their groups.
	wider := label{words: slices.DeleteFunc(slices.Clone(l.wider), other.has)}
	named := wider.namedIn(words)
	switch {
	case telling == 0 && len(named) == 0:
		return -1
	case !slices.Contains(named, true):
		return 0
	case telling == 0 && !slices.Contains(named, false):
		return 1
	}
	return 0.1
}

// catchAll holds the stems of the labels that any words can paraphrase.
var catchAll = []string{"total", "other", "net", "all", "consolid", "合計", "計", "総数", "他"}

// isCatchAll reports whether a label is that of a total or a remainder.
func isCatchAll(l label) bool {
	return len(l.words) == 0 || slices.ContainsFunc(l.words, func(w word) bool { return w.stem != "net" && slices.Contains(catchAll, w.stem) })
}

// differsByName reports whether a label adds to another a word or two that a
// sentence about it could not leave out.
func differsByName(l, part label) bool {
	const most = 2
	extra := slices.DeleteFunc(slices.Clone(l.words), part.has)
	canBeLeftOut := func(w word) bool { return slices.Contains(catchAll, w.stem) }
	return len(extra) > 0 && len(extra) <= most && !slices.ContainsFunc(extra, canBeLeftOut) && !isRate(l.text)
}
