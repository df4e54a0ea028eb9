package check

import (
	"regexp"
	"sort"
	"strings"
	"sync"
	"unicode/utf8"
)

// A phrase is the folded parts of a quotation, between its ellipses.
type phrase struct {
	parts [][]byte
	// negated[i] is set if the brackets before parts[i] supply a negation.
	negated []bool
	// whole rules out a match that starts or ends within a word.
	whole bool
	// strict rules out an omission that has a negation.
	strict bool
	// cutBefore and cutAfter are set if it begins or ends with an ellipsis.
	cutBefore, cutAfter bool
}

// maxOmission is how much folded text an ellipsis can stand for.
const maxOmission = 3000

var (
	omission = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\.(?: ?\.){2,}|[…‥⋯]+|・{3,}|\[[^\]]{0,60}\]|〔[^〕]{0,30}〕|[(（][中前後]?略[)）]`)
	})
	// negation matches text that has no punctuation, so "isn't" is "isn t".
	negation = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(?:not|no|never|neither|nor|none|cannot|without)\b|n t\b|ない|なかっ|ません|[さでせわらかえきれ]ず|[はも]なく`)
	})
)

func verbatim(text string, whole bool) phrase {
	if part := fold(text); part != "" {
		return phrase{parts: [][]byte{[]byte(part)}, negated: []bool{false}, whole: whole}
	}
	return phrase{}
}

// abridged takes ellipses and an editor's [brackets] as gaps.
func abridged(text string, whole bool) phrase {
	p := phrase{whole: whole}
	gaps, isNegated := omission().FindAllString(text, -1), false
	for i, written := range omission().Split(text, -1) {
		if i > 0 {
			isNegated = isNegated || negation().MatchString(strings.ToLower(gaps[i-1]))
		}
		part := fold(written)
		p.cutAfter = part == ""
		if part == "" {
			p.cutBefore = p.cutBefore || i == 0
			continue
		}
		p.parts, p.negated = append(p.parts, []byte(part)), append(p.negated, isNegated)
		isNegated = false
	}
	return p
}

// keepingNegations returns a phrase that matches only where what it leaves out
// has no negation.
func (p phrase) keepingNegations() phrase {
	p.strict = true
	return p
}

// find returns the first range of text[from:to] that p matches, or -1.
func (f *folded) find(p phrase, from, to int) (start, end int) {
	for len(p.parts) > 0 {
		start = f.findPart(p.parts[0], p.whole, from, to)
		if start < 0 {
			break
		}
		end = f.findRest(p, start+len(p.parts[0]), to)
		if end >= 0 && (!p.strict || !f.cutsNegation(p, start, end)) {
			return start, end
		}
		from = start + 1
	}
	return -1, -1
}

// findRest returns the end of the parts after the first, or -1.
func (f *folded) findRest(p phrase, end, to int) int {
	for i := 1; i < len(p.parts); i++ {
		part := p.parts[i]
		at := f.findPart(part, p.whole, end, min(to, end+maxOmission+len(part)))
		if at < 0 || p.strict && f.omitsNegation(end, at) != p.negated[i] {
			return -1
		}
		end = at + len(part)
	}
	return end
}

func (f *folded) findPart(part []byte, whole bool, from, to int) int {
	for {
		at := f.index(part, from, to)
		end := at + len(part)
		if at < 0 || !whole || !f.joined[at] && (end == len(f.text) || !f.joined[end]) {
			return at
		}
		from = at + 1
	}
}

// omitsNegation reports whether a gap has a negation. Whole sentences within it
// do not count, since they change nothing that is quoted.
func (f *folded) omitsNegation(from, to int) bool {
	stops := f.stops[sort.SearchInts(f.stops, from):sort.SearchInts(f.stops, to+1)]
	if len(stops) == 0 {
		return negation().MatchString(f.words(from, to))
	}
	return negation().MatchString(f.words(from, stops[0]) + " " + f.words(stops[len(stops)-1], to))
}

// cutsNegation reports whether an ellipsis at an end of p hides a negation right
// beside it: before it in English, and after it in Japanese.
func (f *folded) cutsNegation(p phrase, start, end int) bool {
	if p.cutBefore {
		word := max(0, start-1)
		for word > 0 && f.joined[word] {
			word--
		}
		if f.omitsNegation(word, start) != p.negated[0] {
			return true
		}
	}
	const ending = len("ていません")
	endsInJapanese := f.text[end-1] >= utf8.RuneSelf
	return p.cutAfter && endsInJapanese && f.omitsNegation(end, min(len(f.text), end+ending))
}

// words returns folded text with a space before each word of a script that has them.
func (f *folded) words(from, to int) string {
	var b strings.Builder
	for i := from; i < to; i++ {
		if !f.joined[i] && f.text[i] < utf8.RuneSelf {
			b.WriteByte(' ')
		}
		b.WriteByte(f.text[i])
	}
	return b.String()
}
