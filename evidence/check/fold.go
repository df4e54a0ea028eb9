package check

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"html"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	model "github.com/shirabe-agent/shirabe/internal/document"
)

// markup matches the target of a Markdown link, and the tags that search
// engines and table cells leave in text.
var markup = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\]\((?:[^()\s]|\([^()\s]*\))*\)|</?(?:strong|em|b|i|br ?/?)>`)
})

func withoutMarkup(s string) string {
	if strings.Contains(s, "](") || strings.Contains(s, "<") {
		s = markup().ReplaceAllString(s, "]")
	}
	return html.UnescapeString(s)
}

// folded is text reduced to what a quotation must keep: its letters, digits and
// signs, in one case and width. What is struck out or hidden is left out.
type folded struct {
	text []byte
	// joined[i] is set when text[i] carries on a word or a number.
	joined []bool
	// stops holds, in order, where each sentence but the first begins in text.
	stops []int
	grams []gram
}

func fold(s string) string {
	var f folded
	f.add(s)
	return string(f.text)
}

func (f *folded) add(s string) {
	s = norm.NFKC.String(withoutMarkup(model.InForce(s)))
	var last rune
	gapStart := 0
	for i, r := range s {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("%$¥€£±", r) {
			continue
		}
		gap := s[gapStart:i]
		gapStart = i + utf8.RuneLen(r)
		joined := gap == "" && spaced(last) && spaced(r)
		if strings.Contains(gap, "。") || strings.Contains(gap, ". ") || strings.Contains(gap, "\n\n") || strings.Contains(gap, ".\n") {
			f.stops = append(f.stops, len(f.text))
		}
		if isDigit(last) && isDigit(r) {
			// 1.2, 1-2 and 12 differ, and 1,200 and 1200 do not.
			switch {
			case gap == ",":
				joined = true
			case gap == ".":
				f.put('.', true)
				joined = true
			case len(gap) <= 3 && strings.ContainsAny(gap, "-–—−~〜/:") && !strings.Contains(gap, " "):
				f.put('-', false)
			}
		}
		f.put(unicode.ToLower(r), joined)
		last = r
	}
}

func (f *folded) put(r rune, joined bool) {
	f.text = utf8.AppendRune(f.text, r)
	for len(f.joined) < len(f.text) {
		f.joined = append(f.joined, joined)
	}
}

// spaced reports whether r belongs to a script that puts spaces between words.
func spaced(r rune) bool { return r < 0x0E00 && (unicode.IsLetter(r) || unicode.IsDigit(r)) }

func isLetterOrDigit(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

// A gram is the hash of gramSize bytes of text. One is kept for every gramSize
// bytes, so any needle of twice that length holds one, and is found without a
// scan.
type gram struct {
	hash uint64
	at   int
}

const (
	gramSize = 8
	// scanBelow is the size of text that is quicker to scan than to look up.
	scanBelow = 16 << 10
)

var gramSeed = sync.OnceValue(maphash.MakeSeed)

func compareGrams(a, b gram) int { return cmp.Or(cmp.Compare(a.hash, b.hash), cmp.Compare(a.at, b.at)) }

// index returns the first place of needle within text[from:to], or -1.
func (f *folded) index(needle []byte, from, to int) int {
	if len(needle) < 2*gramSize || to-from < scanBelow {
		if i := bytes.Index(f.text[from:to], needle); i >= 0 {
			return from + i
		}
		return -1
	}
	if f.grams == nil {
		for at := 0; at+gramSize <= len(f.text); at += gramSize {
			f.grams = append(f.grams, gram{maphash.Bytes(gramSeed(), f.text[at:at+gramSize]), at})
		}
		slices.SortFunc(f.grams, compareGrams)
	}
	first := -1
	for shift := range gramSize {
		candidates, offset := f.rarest(needle, shift, from, to)
		for _, g := range candidates {
			if at := g.at - offset; at < to && bytes.HasPrefix(f.text[at:to], needle) {
				first, to = at, at+len(needle)
				break
			}
		}
	}
	return first
}

// rarest returns the places of whichever gram of needle has the fewest, among
// those that start shift bytes in and every gramSize after, and its offset.
func (f *folded) rarest(needle []byte, shift, from, to int) (places []gram, offset int) {
	const few = 4
	for at := shift; at+gramSize <= len(needle) && (at == shift || len(places) > few); at += gramSize {
		hash := maphash.Bytes(gramSeed(), needle[at:at+gramSize])
		low, _ := slices.BinarySearchFunc(f.grams, gram{hash, from + at}, compareGrams)
		high, _ := slices.BinarySearchFunc(f.grams, gram{hash, to + at}, compareGrams)
		if at == shift || high-low < len(places) {
			places, offset = f.grams[low:high], at
		}
	}
	return places, offset
}
