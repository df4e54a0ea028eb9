package layout

import (
	"cmp"
	"slices"
	"unicode"
	"unicode/utf8"
)

// A line is the words at one height, from left to right, or else a table.
type line struct {
	Box
	words   []*word
	phrases []phrase
	size    float64
	table   *Block
}

// A phrase is a part of a line with no wide gap in it, such as the text of a cell.
type phrase struct {
	Box
	words   []*word
	content content
}

// phraseGap is the share of the font's size past which a gap is more than a space.
const phraseGap = 0.8

// makeLines sorts words into lines, from the top down.
func makeLines(words []*word) []*line { return rules{}.makeLines(words) }

// makeLines also ends a phrase at each vertical rule.
func (r rules) makeLines(words []*word) []*line {
	words = slices.Clone(words)
	height := func(w *word) float64 {
		if w.table != nil {
			return w.Top
		}
		return w.centreY()
	}
	slices.SortStableFunc(words, func(a, b *word) int { return cmp.Compare(height(a), height(b)) })
	var lines []*line
	for len(words) > 0 {
		first := words[0]
		if first.table != nil {
			whole := phrase{Box: first.Box, words: words[:1:1]}
			lines = append(lines, &line{Box: first.Box, words: whole.words, phrases: []phrase{whole}, size: first.size, table: first.table})
			words = words[1:]
			continue
		}
		n, guide := 1, first
		for ; n < len(words) && words[n].table == nil && isLevel(guide.Box, words[n].Box); n++ {
			// A bullet or a large initial is a poor guide to where the line is.
			if utf8.RuneCountInString(guide.text) == 1 {
				guide = words[n]
			}
		}
		lines = append(lines, r.newLine(words[:n:n]))
		words = words[n:]
	}
	return lines
}

func isLevel(a, b Box) bool { return a.overlapY(b) > 0.62*min(a.Height(), b.Height()) }

func (r rules) newLine(words []*word) *line {
	slices.SortStableFunc(words, func(a, b *word) int { return cmp.Compare(a.Left, b.Left) })
	l := &line{words: words}
	longest := words[0]
	for _, w := range words {
		if !w.isScript() && (len(w.text) > len(longest.text) || longest.isScript()) {
			longest = w
		}
	}
	l.Box, l.size = bounds(words), longest.size
	l.Top, l.Bottom = longest.Top, longest.Bottom

	from := 0
	for i := 1; i <= len(words); i++ {
		if i == len(words) || l.breaksAt(i, from) || r.parts(words[i-1], words[i]) && !bindsAt(words, i) {
			l.phrases = append(l.phrases, newPhrase(words[from:i:i]))
			from = i
		}
	}
	// The bullet or number of a list is not a column.
	if len(l.phrases) == 2 && len(l.phrases[0].words) == 1 && l.phrases[1].content == wording {
		marker := words[0]
		// A bullet in a font of symbols can come as any character.
		isOddBullet := utf8.RuneCountInString(marker.text) == 1 && classify(marker.text) == wording && len(words) > 6
		if marker.isScript() || isMarker(marker.text) || isOddBullet {
			l.phrases = []phrase{newPhrase(words)}
		}
	}
	return l
}

func bounds(words []*word) Box {
	box := words[0].Box
	for _, w := range words[1:] {
		box = Box{min(box.Left, w.Left), min(box.Top, w.Top), max(box.Right, w.Right), max(box.Bottom, w.Bottom)}
	}
	return box
}

func boxOfLines(lines []*line) Box {
	var box Box
	for _, l := range lines {
		box = box.Union(l.Box)
	}
	return box
}

func newPhrase(words []*word) phrase {
	p := phrase{Box: bounds(words), words: words}
	hasCurrency := false
	for _, w := range words {
		switch c := classify(w.text); {
		case w.isScript() || isSuffix(w.text) || w.text == "(" || p.content == amount && isUnit(w.text):
		case isCurrency(w.text):
			hasCurrency = true
		case c == wording && hasCurrency && p.content == amount && len(words) <= 3: // as in "$2 million"
		case c == wording:
			p.content = wording
			return p
		default:
			p.content = max(p.content, c)
			hasCurrency = hasCurrency || unicode.Is(unicode.Sc, firstRune(w.text))
		}
	}
	return p
}

func isUnit(s string) bool { return s == "pt" || s == "pts" || s == "bps" || s == "x" }

func isSuffix(s string) bool { return s == ")" || s == "%" || s == ")%" || s == "%)" }

// breaksAt reports whether the word at i begins a phrase. The last one began at from.
func (l *line) breaksAt(i, from int) bool {
	a, b := l.words[i-1], l.words[i]
	gap := b.Left - a.Right
	switch {
	case b.led:
		return true
	case gap < 0.4*l.size:
		return isCurrency(b.text) && classify(a.text) == amount
	case bindsAt(l.words, i), b.justified:
		return false
	case gap > phraseGap*l.size:
		isSentenceGap := b.spaced && gap < 1.4*l.size && endsSentence(a.text) && i-from > 2 && classify(b.text) == wording
		isSpreadLabel := from == 0 && gap < 4*l.size && isOneWide(a.text) && isOneWide(b.text)
		return !isSentenceGap && !isSpreadLabel
	}
	isFigure := func(w *word) bool { return classify(w.text) != wording || isCurrency(w.text) || isSuffix(w.text) }
	mayBeThousands := len(b.text) == 3 && len(a.text) <= 3 && gap < 0.65*l.size
	return isFigure(a) && isFigure(b) && !mayBeThousands
}

func isOneWide(s string) bool {
	c, size := utf8.DecodeRuneInString(s)
	return size == len(s) && isWide(c) && unicode.IsLetter(c)
}

// bindsAt reports whether the word at i belongs with the one before, however far
// apart they are set: a figure with its currency, its closing bracket or its note.
func bindsAt(words []*word, i int) bool {
	a, b := words[i-1], words[i]
	gap := (b.Left - a.Right) / b.size
	switch {
	case isCurrency(a.text) || a.text == "(" || a.text == "△" || a.text == "▲":
		return gap < 15 && (classify(b.text) != wording || b.text == "(")
	case isSuffix(b.text):
		return gap < 2 && (classify(a.text) == amount || isSuffix(a.text))
	}
	return b.isScript() && (gap < 1 || gap < 3 && classify(a.text) == amount)
}

// amounts counts the figures of a line, apart from one that begins it.
func (l *line) amounts() int {
	count := 0
	for _, p := range l.phrases[1:] {
		if p.content == amount {
			count++
		}
	}
	return count
}

func (l *line) first() *word { return l.words[0] }
func (l *line) last() *word  { return l.words[len(l.words)-1] }

func (p phrase) first() *word { return p.words[0] }
func (p phrase) last() *word  { return p.words[len(p.words)-1] }

// isBold reports whether nearly all of the letters are bold.
func isBold(words []*word) bool {
	var bold, all int
	for _, w := range words {
		if w.isScript() {
			continue
		}
		all += len(w.text)
		if w.bold {
			bold += len(w.text)
		}
	}
	return 10*bold > 9*all
}
