package layout

import (
	"math"
	"strings"
	"unicode"
	"unicode/utf8"
)

// dropLeaders removes the rows of dots that lead the eye to a figure, and turns
// rows of dashes and underscores into rules.
func (f *frame) dropLeaders(words []*word) []*word {
	const shortest = 4
	kept := make([]*word, 0, len(words))
	led, drawn := false, false
	for i := 0; i < len(words); i++ {
		w := words[i]
		end, dots := i, 0
		for end < len(words) && strings.Trim(words[end].text, ".…·・‥") == "" && words[end].overlapY(w.Box) > 0 {
			dots += utf8.RuneCountInString(words[end].text)
			end++
		}
		isEllipsis := dots == shortest && end < len(words) && words[end].Left-words[end-1].Right < w.size && classify(words[end].text) == wording
		switch {
		case dots >= shortest && !isEllipsis:
			i, led = end-1, true
		case len(w.text) >= shortest && strings.Trim(w.text, "-_=─━") == "" && w.Width() > 1.9*w.size:
			y := w.centreY()
			if w.text[0] == '_' {
				y = w.Bottom
			}
			f.rules.across = append(f.rules.across, Box{w.Left, y, w.Right, y})
			drawn = true
		default:
			w.led, led = led, false
			if before, after, found := strings.Cut(w.text, "...."); found {
				kept, led = appendAroundDots(kept, w, before, strings.TrimLeft(after, "."))
			} else {
				kept = append(kept, w)
			}
		}
	}
	if drawn {
		f.rules.across = joinRules(f.rules.across)
	}
	return kept
}

// appendAroundDots adds the parts of a word that has a leader within it, and reports
// whether the dots lead on to the next word.
func appendAroundDots(words []*word, w *word, before, after string) ([]*word, bool) {
	widthOf := func(s string) float64 { return min(0.5*w.size*float64(utf8.RuneCountInString(s)), w.Width()/2) }
	if before != "" {
		part := *w
		part.text, part.Right = before, w.Left+widthOf(before)
		words = append(words, &part)
	}
	if after != "" {
		part := *w
		part.text, part.Left, part.led = after, w.Right-widthOf(after), true
		words = append(words, &part)
	}
	return words, after == ""
}

// markJustified finds the spaces that were stretched to fill a line of prose. They
// can be wider than the gap between two columns, but within a line they are equal.
func markJustified(words []*word) {
	const widest = 6
	gapBefore := func(i int) float64 {
		if i == 0 || i == len(words) || !isLevel(words[i-1].Box, words[i].Box) {
			return -1
		}
		return (words[i].Left - words[i-1].Right) / words[i].size
	}
	for from := 1; from < len(words); from++ {
		gap := gapBefore(from)
		if gap < 0.4 || gap > widest {
			continue
		}
		to, lower := from, 0
		for ; math.Abs(gapBefore(to)-gap) < 0.12; to++ {
			if startsLower(words[to].text) {
				lower++
			}
		}
		isWholeLine := gapBefore(from-1) < 0 && gapBefore(to) < 0
		isProse := 2*lower >= to-from
		switch to - from { // the fewer the gaps, the more else it takes
		case 1:
			isProse = isProse && isWholeLine && words[from].spaced && startsLower(words[from-1].text)
		case 2:
			isProse = isProse && (isWholeLine || lower == 2)
		}
		for _, w := range words[from:to] {
			w.justified = isProse && !w.led
		}
		from = to - 1
	}
}

// markNarrowSpaces finds the spaces that are too narrow to be told by their width alone.
func markNarrowSpaces(glyphs []Glyph) {
	for i := 1; i < len(glyphs); i++ {
		a, b := &glyphs[i-1], &glyphs[i]
		left := b.Box.Left
		if i+1 < len(glyphs) && b.Box.overlapX(glyphs[i+1].Box) > b.Box.Width()/2 {
			left = min(left, glyphs[i+1].Box.Left) // an amount that is printed over its sign
		}
		gap := (left - a.Box.Right) / a.Box.Height()
		isNarrow := gap >= narrowGap && gap < wordGap && mayEndWord(a.Rune, b.Rune) && !isLoneLetter(glyphs, i)
		isOverComma := a.Rune == ',' && b.Box.Left < a.Box.Left && b.Box.Right > a.Box.Right
		if (isNarrow || isOverComma) && a.Box.Bottom == b.Box.Bottom {
			b.Spaced = true
		}
	}
}

// mayEndWord reports whether a narrow gap between two characters is taken for a space.
func mayEndWord(last, next rune) bool {
	beginsWord := unicode.In(next, unicode.Latin, unicode.Sc) || unicode.IsDigit(next)
	isAfterWord := unicode.IsLower(last) || unicode.IsUpper(last) && next == 'A'
	isAfterMark := strings.ContainsRune(",.)", last) && !unicode.IsDigit(next)
	return beginsWord && (isAfterWord || isAfterMark)
}

// isLoneLetter reports whether the glyph at i would be a word by itself. It is then
// more likely the last letter of a link, which is often set a little apart.
func isLoneLetter(glyphs []Glyph, i int) bool {
	if !unicode.IsLetter(glyphs[i].Rune) {
		return false
	}
	if i+1 == len(glyphs) {
		return true
	}
	letter, next := glyphs[i], glyphs[i+1]
	return !unicode.IsLetter(next.Rune) || next.Spaced || math.Abs(next.Box.Left-letter.Box.Right) > wordGap*letter.Box.Height()
}
