package layout

import (
	"slices"
	"strings"
)

// writeLines returns the text of a paragraph or a cell.
func writeLines(lines []*line) []Line {
	right := boxOfLines(lines).Right
	written := make([]Line, len(lines))
	for i, l := range lines {
		written[i] = writeLine(l.words)
		written[i].isShort = l.Right < right-2.5*l.size
	}
	return written
}

// writeLine returns the text of words that stand on one line.
func writeLine(words []*word) Line {
	box := bounds(words)
	words = inReadingOrder(words)
	var spans []Span
	var text strings.Builder
	text.Grow(8 * len(words))
	style := words[0].style
	for i, w := range words {
		spaced := i > 0 && needsSpace(words, i)
		if w.style != style {
			// The space goes with the plainer of the two, so that a mark holds only its words.
			if spaced && style == 0 {
				text.WriteByte(' ')
				spaced = false
			}
			spans = append(spans, Span{text.String(), style})
			text.Reset()
			style = w.style
		}
		if spaced {
			text.WriteByte(' ')
		}
		text.WriteString(w.text)
	}
	return Line{Spans: append(spans, Span{text.String(), style}), Box: box}
}

func needsSpace(words []*word, i int) bool {
	a, b := words[i-1], words[i]
	gap := -a.overlapX(b.Box) / max(a.size, b.size)
	switch {
	case b.isScript():
		return a.isScript() && gap > wordGap || gap > 3
	case bindsAt(words, i):
		return false
	case isOneWide(a.text) && isOneWide(b.text):
		return false
	case isWide(lastRune(a.text)) || isWide(firstRune(b.text)):
		return gap > wideGap || b.spaced && gap > wordGap
	}
	// Words that overlap by much were printed over each other.
	return b.spaced || b.led || gap >= wordGap || gap < -0.4
}

// inReadingOrder reverses a line of Hebrew or Arabic, but not the runs of other words in it.
func inReadingOrder(words []*word) []*word {
	isReversed := func(w *word) bool { return isRightToLeft(firstRune(w.text)) || isRightToLeft(lastRune(w.text)) }
	count := 0
	for _, w := range words {
		if isReversed(w) {
			count++
		}
	}
	if count == 0 {
		return words
	}
	words = slices.Clone(words)
	isMostly := 2*count >= len(words)
	if isMostly {
		slices.Reverse(words)
	}
	for from := 0; from < len(words); from++ {
		to := from
		for to < len(words) && isReversed(words[to]) != isMostly {
			to++
		}
		slices.Reverse(words[from:to])
		from = to
	}
	return words
}

// textOf returns the text of words on one line, without its styles.
func textOf(words []*word) string { return plain([]Line{writeLine(words)}) }
