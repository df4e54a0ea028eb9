package layout

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A word is glyphs in one style with no room between them. Its box is in the frame
// of its direction. A table that has been found also stands among the words as one.
type word struct {
	Box
	text      string
	size      float64
	tag       int32
	direction Direction
	style     Style
	tagLevel  uint8
	bold      bool
	spaced    bool // the author wrote a space before it
	led       bool // a row of dots leads up to it
	justified bool // the space before it was stretched to fill its line
	taken     bool // it has been put in a table

	table *Block
	// parts are the words of another direction that this one stands for.
	parts []*word
}

func (w *word) baseline() float64 { return w.Top + Ascent*w.Height() }

func (w *word) take() {
	w.taken = true
	for _, part := range w.parts {
		part.taken = true
	}
}

func (w *word) isScript() bool { return w.style&(Raised|Lowered) != 0 }

// Gaps between glyphs, as shares of the font's size.
const (
	// wordGap parts two words though the author wrote no space.
	wordGap = 0.15
	// narrowGap is enough where a word is likely to end. Tagged figures in a filing,
	// and a capital A, are often set that close to the word before them.
	narrowGap = 0.11
	// wideGap does the same between Japanese characters, which are spread to fill a line.
	wideGap = 0.55
)

// makeWords returns the page's words in the order drawn. Following that order keeps
// apart two texts that are printed over each other.
func makeWords(d Drawing) []*word {
	glyphs := d.Glyphs
	for i := range glyphs {
		if g := &glyphs[i]; g.Direction != Rightward {
			g.Box = g.Direction.Upright(g.Box)
		}
	}
	defer func() {
		for i := range glyphs {
			if g := &glyphs[i]; g.Direction != Rightward {
				g.Box = g.Direction.OnPage(g.Box)
			}
		}
	}()

	markNarrowSpaces(glyphs)
	runs := cutWords(glyphs, nil)
	struck := findStruck(d, runs)
	if struck != nil {
		runs = cutWords(glyphs, struck)
	}
	store := make([]word, len(runs))
	words := make([]*word, len(runs))
	var text []byte
	ends := make([]int, len(runs))
	for i, run := range runs {
		first := glyphs[run.from]
		store[i] = word{
			Box: run.Box, size: run.Height(), tag: first.Tag, direction: first.Direction,
			tagLevel: first.Heading, bold: first.Bold, spaced: first.Spaced,
		}
		if first.Hidden {
			store[i].style |= Hidden
		}
		if struck != nil && struck[run.from] {
			store[i].style |= Struck
		}
		words[i] = &store[i]
		text = appendText(text, glyphs[run.from:run.to])
		ends[i] = len(text)
	}
	all, start := string(text), 0
	for i, end := range ends {
		words[i].text = all[start:end]
		start = end
	}
	return words
}

// A glyphRun is the glyphs of one word.
type glyphRun struct {
	Box
	from, to int
}

func cutWords(glyphs []Glyph, struck []bool) []glyphRun {
	runs := make([]glyphRun, 0, len(glyphs)/5)
	for i := range glyphs {
		box := glyphs[i].Box
		if i > 0 && (struck == nil || struck[i] == struck[i-1]) && continuesWord(glyphs, i, runs[len(runs)-1].Box) {
			run := &runs[len(runs)-1]
			run.Left, run.Right, run.to = min(run.Left, box.Left), max(run.Right, box.Right), i+1
		} else {
			runs = append(runs, glyphRun{box, i, i + 1})
		}
	}
	return runs
}

// continuesWord reports whether the glyph at i belongs to the word before it.
func continuesWord(glyphs []Glyph, i int, word Box) bool {
	a, b := &glyphs[i-1], &glyphs[i]
	if a.Direction != b.Direction || a.Hidden != b.Hidden {
		return false
	}
	size := a.Box.Height()
	gap := (b.Box.Left - word.Right) / size
	if isAccent(a.Rune) || isAccent(b.Rune) {
		if a.Box.overlapX(b.Box) > 0.1*size && a.Box.overlapY(b.Box) > 0 {
			return true
		}
	}
	if math.Abs(a.Box.Bottom-b.Box.Bottom) > 0.12*size || math.Abs(size-b.Box.Height()) > 0.1*size {
		return false
	}
	if isRightToLeft(a.Rune) || isRightToLeft(b.Rune) {
		return !b.Spaced && -word.overlapX(b.Box) < wordGap*size
	}
	switch {
	case b.Box.Left < a.Box.Left-0.1*size:
		return unicode.Is(unicode.Sc, a.Rune) && a.Box.overlapX(b.Box) > 0 // an amount printed over its sign
	case b.Spaced:
		return false
	case gap < wordGap:
		return true
	case isWide(a.Rune) && isWide(b.Rune):
		return gap < wideGap
	}
	return gap < 0.5 && isTracked(glyphs, i)
}

// isTracked reports whether the gap before the glyph at i is that of a heading whose
// letters are all set apart.
func isTracked(glyphs []Glyph, i int) bool {
	const fewestGaps = 3
	gapBefore := func(j int) float64 { return glyphs[j].Box.Left - glyphs[j-1].Box.Right }
	isAlike := func(j int) bool {
		return j > 0 && j < len(glyphs) && !glyphs[j].Spaced && unicode.IsLetter(glyphs[j].Rune) && unicode.IsLetter(glyphs[j-1].Rune) &&
			math.Abs(gapBefore(j)-gapBefore(i)) < 0.1*glyphs[i].Box.Height() && gapBefore(j) > 0.1*glyphs[i].Box.Height()
	}
	alike := 0
	for j := i; alike < fewestGaps && isAlike(j); j++ {
		alike++
	}
	for j := i - 1; alike > 0 && alike < fewestGaps && isAlike(j); j-- {
		alike++
	}
	return alike == fewestGaps
}

// The accents that TeX prints over a letter as glyphs of their own, and the marks that they stand for.
const accents, combiningMarks = "´`¨ˆ˜¸ˇ˚", "\u0301\u0300\u0308\u0302\u0303\u0327\u030c\u030a"

func isAccent(c rune) bool { return c >= '¨' && c <= '˜' && strings.ContainsRune(accents, c) }

// appendText undoes what typesetting did to the characters: ligatures, vertical
// punctuation, loose accents, and the Kangxi radicals that many Japanese fonts give
// in place of the kanji that look the same.
func appendText(text []byte, glyphs []Glyph) []byte {
	glyphs = inWritingOrder(glyphs)
	for i := 0; i < len(glyphs); i++ {
		c := glyphs[i].Rune
		switch {
		case c < '¨':
			text = utf8.AppendRune(text, c)
		case c >= 0x2e80 && c <= 0x2fdf, c >= 0xfb00 && c <= 0xfb06, c >= 0xfe10 && c <= 0xfe48, c >= 0xfb1d && isRightToLeft(c):
			text = append(text, norm.NFKC.String(string(c))...)
		case c == unicode.ReplacementChar && i > 0 && glyphs[i-1].Rune == c:
		case isAccent(c) && i+1 < len(glyphs) && glyphs[i+1].Box.holdsPoint(glyphs[i].Box.centreX(), glyphs[i+1].Box.centreY()):
			mark := []rune(combiningMarks)[slices.Index([]rune(accents), c)]
			text = append(text, norm.NFC.String(string([]rune{glyphs[i+1].Rune, mark}))...)
			i++
		default:
			text = utf8.AppendRune(text, c)
		}
	}
	return text
}

// inWritingOrder sorts a word of Hebrew or Arabic from the right, whichever way it was drawn.
func inWritingOrder(glyphs []Glyph) []Glyph {
	if !isRightToLeft(glyphs[len(glyphs)/2].Rune) || slices.ContainsFunc(glyphs, func(g Glyph) bool { return unicode.IsDigit(g.Rune) }) {
		return glyphs
	}
	return slices.SortedStableFunc(slices.Values(glyphs), func(a, b Glyph) int { return cmp.Compare(b.Box.centreX(), a.Box.centreX()) })
}
