package check

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/shirabe-agent/shirabe/internal/quantity"
)

// A sentence is one of the answer, or a cell of one of its tables.
type sentence struct {
	block *block
	// from and to are its range of the block's text.
	from, to int
	// text is its prose. That of a cell begins with its row's and column's headings,
	// which are lead bytes long.
	text string
	lead int
	// cited are its citations. borrowed is set if they are those of other cells in its row.
	cited    []*citation
	borrowed bool
	figures  []*figure
	// hasFormula is set if it writes out some arithmetic.
	hasFormula bool

	// These are set by analyse.
	words   []word
	periods []period
	// named holds what it names of each table that it has been compared with.
	named map[*table]*namedRows
}

// A figure is a number that an answer states as a fact.
type figure struct {
	quantity.Number
	sentence *sentence
	// readings are the amounts that it can stand for.
	readings []quantity.Number
	hedge    quantity.Hedge
	// isDate is set for any part of a date, which cannot have been rounded.
	isDate bool
	// isSmallWord is set for a small number in words, which the answer may have counted itself.
	isSmallWord bool
	// matches are the numbers in the cited passages that it is like.
	matches []match
	finding finding
}

func (f *figure) around() (before, after string) { return around(f.sentence.text, f.Start, f.End) }

// around returns a little of the text on each side of text[start:end].
func around(text string, start, end int) (before, after string) {
	const size = 40
	return strings.ToValidUTF8(text[max(0, start-size):start], ""), strings.ToValidUTF8(text[end:min(len(text), end+size)], "")
}

// cues holds patterns for the text on either side of a number.
type cues struct{ before, after *regexp.Regexp }

func newCues(before, after string) cues {
	const signs = `(?: ?(?-i:[A-Z]{0,2})[$¥€£]| ?(?-i:[A-Z]{3})|[ △▲+−-])*`
	return cues{regexp.MustCompile(`(?i)(?:` + before + `)` + signs + `$`), regexp.MustCompile(`(?i)^(?:` + after + `)`)}
}

func (c cues) match(before, after string) bool {
	return c.after.MatchString(after) || c.before.MatchString(before)
}

// counter matches the unit between a Japanese number and its particle.
const counter = `[\p{Han}\p{Katakana}ーa-z]{0,6}?`

var hedges = sync.OnceValue(func() map[quantity.Hedge]cues {
	return map[quantity.Hedge]cues{
		quantity.About: newCues(`\b(?:about|around|roughly|approximately|approx\.|some|close to|estimated|circa)|[~≈約]|およそ|ほぼ|おおむね`, counter+`(?:程度|ほど|前後|くらい|ぐらい)`),
		quantity.Over:  newCues(`\b(?:over|more than|above|at least|exceed(?:s|ed|ing)?)|>`, `\+|`+counter+`(?:以上|を?超|余|あまり|強|を上回)`),
		quantity.Under: newCues(`\b(?:under|less than|fewer than|below|nearly|almost)|<`, counter+`(?:近く|近い|弱|未満|足らず|を下回)`),
	}
})

// pointers mark a number that points at something, as in "page 3" or "3つ".
var pointers = sync.OnceValue(func() cues {
	return newCues(`\b(?:(?:pp?\.|pages?|lines?|rows?|slides?) ?(?:\d+ ?(?:[-–,]|and|to))*|step|table|figure|fig\.|option|footnote)|(?:^|\P{Han})[図表]|ステップ|手順|\[\^|#`,
		`つ|点目|行目|(?:ページ|頁)(?:$|[^の]|の[表図])`)
})

var dates = sync.OnceValue(func() cues {
	const month = `(?-i:(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?)`
	return newCues(`\b`+month+`|\d{4}[-/]\d\d?[-/]|\d ?月`, `(?:st|nd|rd|th)? `+month)
})

// counting matches what makes a small number in digits as good as a word: an
// ordinal's ending, or a counter, since Japanese writes "2社" for "two firms".
var counting = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(?:st|nd|rd|th)\b|[^\P{Han}日月]|[かカヶ])`)
})

// fractions mark the parts of one such as "3分の1", which is a paraphrase of a share.
var fractions = sync.OnceValue(func() cues { return newCues(`分の`, `分の`) })

// monthCues tell the name of a month from a verb or a person.
var monthCues = sync.OnceValue(func() cues {
	return newCues(`\d(?:st|nd|rd|th)?|\b(?:in|of|on|since|until|by|to|from|through|ended|early|late|mid-?)`, `\.?,? ?\d|月`)
})

// enumerates reports whether a number only labels an item: "1. ", "(2)", "[3]".
func enumerates(text, before, after string) bool {
	opens := strings.TrimSpace(before) == "" || strings.HasSuffix(before, "\n")
	next, _ := utf8.DecodeRuneInString(after)
	switch length := utf8.RuneCountInString(text); {
	case length > 2:
		return false
	case opens && strings.ContainsRune(".．)）:：、", next) && utf8.RuneCountInString(after) > 1:
		return true
	case length == 1 && hasSuffix(before, "(", "（") && strings.ContainsRune(")）", next):
		return true
	}
	return strings.HasSuffix(before, "[") && next == ']'
}

func hasPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func hasSuffix(text string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(text, suffix) })
}

var arithmetic = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[\d)）%](?: [-+−*/=] | ?[×÷＋＝] ?)[(（$¥€£]*\d`)
})

// readFigures finds the figures of s. A note of a unit that the answer gave
// earlier may or may not be meant for them, and the heading of a cell is.
func (s *sentence) readFigures(earlier quantity.Note) {
	s.hasFormula = arithmetic().MatchString(s.text)
	heading := quantity.NoteIn(s.text[:s.lead])
	for _, n := range quantity.Find(s.text[s.lead:]) {
		n.Start, n.End = n.Start+s.lead, n.End+s.lead
		if f := s.newFigure(n, heading, earlier); f != nil {
			s.figures = append(s.figures, f)
		}
	}
}

// newFigure returns nil for a number that states nothing.
func (s *sentence) newFigure(n quantity.Number, heading, earlier quantity.Note) *figure {
	text := s.text[n.Start:n.End]
	before, after := around(s.text[s.lead:], n.Start-s.lead, n.End-s.lead)
	isBare := !n.Percent && n.Scale == 0
	isKanjiInWord := n.Form == quantity.Spelled && utf8.RuneCountInString(text) == 1
	switch {
	case n.Form == quantity.Name, n.Form == quantity.Ordinal, isKanjiInWord:
		return nil
	case n.Form == quantity.Month && !monthCues().match(before, after) && !strings.HasSuffix(before, "-"):
		return nil
	case isBare && fractions().match(before, after):
		return nil
	case isBare && (enumerates(text, before, after) || pointers().match(before, after)):
		return nil
	}
	if n.Unit == nil && !n.Percent {
		n.Unit = heading.Unit
	}
	f := &figure{Number: n, sentence: s}
	f.readings = slices.Concat(n.Readings(), heading.Apply(n), earlier.Apply(n))
	isSmallCount := n.Value <= 10 && n.Step == 1 && n.Unit == nil && n.Form != quantity.Month && counting().MatchString(after)
	f.isSmallWord = isBare && (n.Form == quantity.Spelled && n.Value <= 100 || isSmallCount)
	for _, h := range []quantity.Hedge{quantity.About, quantity.Over, quantity.Under} {
		if f.hedge == quantity.Unhedged && hedges()[h].match(before, after) {
			f.hedge = h
		}
	}
	isYear := n.Year() != 0 && (f.hedge == quantity.Unhedged || strings.HasPrefix(after, "年"))
	f.isDate = isYear || n.Form == quantity.Month || isBare && n.Value <= 31 && dates().match(before, after)
	return f
}

// analyse finds the words and the periods of s, once. The words of a figure, such
// as "million", are not among them.
func (s *sentence) analyse() {
	if s.words != nil {
		return
	}
	blanked := []byte(s.text)
	for _, f := range s.figures {
		if !f.isDate && !f.isSmallWord {
			copy(blanked[f.Start:], strings.Repeat(" ", f.End-f.Start))
		}
	}
	s.words = append([]word{}, splitWords(string(blanked))...)
	s.periods = periodsIn(s.text)
	s.named = map[*table]*namedRows{}
}

// amounts returns the figures that are neither dates nor small words.
func (s *sentence) amounts() []*figure {
	return slices.DeleteFunc(slices.Clone(s.figures), func(f *figure) bool { return f.isDate || f.isSmallWord })
}

// span returns the place in the answer of a figure.
func (f *figure) span() (int, int) {
	shift := f.sentence.from - f.sentence.lead
	return f.sentence.block.span(f.Start+shift, f.End+shift)
}

// passages returns those that s cites, each once.
func (s *sentence) passages() []*passage {
	var passages []*passage
	for _, c := range s.cited {
		for _, p := range c.passages {
			if !slices.Contains(passages, p) {
				passages = append(passages, p)
			}
		}
	}
	return passages
}
