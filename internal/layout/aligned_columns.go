package layout

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"
	"unicode"
)

// findColumns returns the columns in which the phrases of rows stand. Narrow phrases
// are placed first, so that one which spans two columns does not fuse them.
func findColumns(lines []*line) []Box {
	var phrases []phrase
	for _, l := range lines {
		if len(l.phrases) > 1 {
			phrases = append(phrases, l.phrases...)
		}
	}
	slices.SortStableFunc(phrases, func(a, b phrase) int { return cmp.Compare(a.Width(), b.Width()) })
	var columns []Box
	for _, p := range phrases {
		switch first, last := overlapped(columns, p.Box); {
		case last < first:
			columns = slices.Insert(columns, first, p.Box)
		case last == first:
			columns[first] = columns[first].Union(p.Box)
		}
	}
	columns = mergeSplitColumns(columns, lines)
	// A line with one phrase can widen a column, but cannot make one.
	for _, l := range lines {
		for _, p := range l.phrases {
			first, last := overlapped(columns, p.Box)
			if first == last && (len(l.phrases) > 1 || first+1 == len(columns) || p.Right < columns[first+1].Left-2*l.size) {
				columns[first] = columns[first].Union(p.Box)
			}
		}
	}
	return columns
}

// overlapped returns the first and last column that a box overlaps. If there is none,
// first is the column to its right and last the one to its left.
func overlapped(columns []Box, b Box) (first, last int) {
	first = sort.Search(len(columns), func(i int) bool { return columns[i].Right > b.Left })
	last = sort.Search(len(columns), func(i int) bool { return columns[i].Left >= b.Right }) - 1
	return first, last
}

// A usage counts how the phrases of a table use two neighbouring columns.
type usage struct {
	apart    int // lines with a phrase in each
	spanning int // phrases that reach into both
}

// usages returns one for each column and the next.
func usages(columns []Box, lines []*line) []usage {
	counts := make([]usage, len(columns))
	for _, l := range lines {
		previous := -2
		for _, p := range l.phrases {
			first, last := overlapped(columns, p.Box)
			if last < first {
				continue
			}
			if first == previous+1 {
				counts[previous].apart++
			}
			for c := first; c < last && len(l.phrases) > 1; c++ {
				counts[c].spanning++
			}
			previous = last
		}
	}
	return counts
}

func mergeColumns(columns []Box, isOne func(c int) bool) []Box {
	var merged []Box
	for c, column := range columns {
		if c > 0 && isOne(c-1) {
			merged[len(merged)-1] = merged[len(merged)-1].Union(column)
		} else {
			merged = append(merged, column)
		}
	}
	return merged
}

// mergeSplitColumns mends a column that short texts, or a wide space in a few rows, cut in two.
func mergeSplitColumns(columns []Box, lines []*line) []Box {
	counts := usages(columns, lines)
	return mergeColumns(columns, func(c int) bool { return counts[c].spanning > 2*counts[c].apart })
}

// mergeAlternating joins neighbouring columns that no line, even of the header, uses
// together, such as centred dashes beside figures that are set to the right.
func mergeAlternating(columns []Box, lines []*line) []Box {
	counts := usages(columns, lines)
	size := lines[len(lines)-1].size
	justMerged := false
	return mergeColumns(columns, func(c int) bool {
		gap := columns[c+1].Left - columns[c].Right
		justMerged = !justMerged && counts[c].apart == 0 && (gap < 2.5*size || counts[c].spanning > 0 && gap < 5*size)
		return justMerged
	})
}

// addHeadedColumns adds the columns that have a heading and no values.
func addHeadedColumns(columns []Box, header []*line) []Box {
	if len(header) == 0 {
		return columns
	}
	phrases := header[len(header)-1].phrases
	isHeaded := func(c int) bool {
		return c <= 0 || c >= len(columns) || slices.ContainsFunc(phrases, func(p phrase) bool { return p.overlapX(columns[c]) > 0 })
	}
	for _, p := range phrases {
		if right, left := overlapped(columns, p.Box); left < right && right > 0 && isHeaded(left) && isHeaded(right) && len(phrases) > 1 {
			columns = slices.Insert(columns, right, p.Box)
		}
	}
	return columns
}

// splitAtColumns returns a line's phrases, cutting those that are two cells set close together.
func splitAtColumns(l *line, columns []Box) []phrase {
	var phrases []phrase
	for i, p := range l.phrases {
		if first, last := overlapped(columns, p.Box); last <= first || len(l.phrases) == 1 && p.content == wording && p.Left < columns[0].Right {
			if phrases != nil {
				phrases = append(phrases, p)
			}
			continue
		}
		if phrases == nil {
			phrases = slices.Clone(l.phrases[:i:i])
		}
		from := 0
		for j := 1; j <= len(p.words); j++ {
			if j == len(p.words) || partsCells(p.words, j, columns) {
				phrases = append(phrases, newPhrase(p.words[from:j:j]))
				from = j
			}
		}
	}
	if phrases == nil {
		return l.phrases
	}
	return phrases
}

// partsCells reports whether the word at i begins a new cell.
func partsCells(words []*word, i int, columns []Box) bool {
	a, b := words[i-1], words[i]
	next, _ := overlapped(columns, b.Box)
	if next == 0 || next == len(columns) || a.Right > columns[next].Left+0.35*b.size && classify(a.text) == wording || bindsAt(words, i) {
		return false
	}
	if previous, _ := overlapped(columns, a.Box); previous == next && a.overlapX(columns[next]) > 0 {
		return false
	}
	gap := (b.Left - a.Right) / b.size
	if gap > 0.65 || gap > 0.42 && !b.spaced {
		return true
	}
	endsColumn := func(w *word, c int) bool { return math.Abs(w.Right-columns[c].Right) < 0.35*w.size }
	if classify(b.text) == amount {
		endsPhrase := i == len(words)-1 && b.Right > columns[next].Right-0.5*b.size
		if classify(a.text) == amount || endsPhrase && gap > 0.35 {
			return true
		}
	}
	// Headings that are set to the right may be only a space apart. In a longer
	// phrase of words, an edge can line up by chance.
	endsInFigure := unicode.IsDigit(lastRune(strings.TrimRight(words[len(words)-1].text, "–-")))
	if next == 1 || len(words) > 2 && !endsInFigure {
		return false
	}
	return endsColumn(a, next-1) && slices.ContainsFunc(words[i:], func(w *word) bool { return endsColumn(w, next) })
}
