package layout

import (
	"math"
	"slices"
)

// This file finds which columns a heading stands over.

// A columnRange is the columns from first to last.
type columnRange struct{ first, last int }

// headingSpans returns the columns that each phrase of a line heads. A column that two
// neighbours reach goes to the nearer, or it would stand under both 2019 and 2020.
func (f *frame) headingSpans(phrases []phrase, columns []Box, below []*heading, floor float64) []columnRange {
	spans := make([]columnRange, len(phrases))
	for i := range phrases {
		spans[i].first, spans[i].last = f.headingSpan(phrases, i, columns, below, floor)
	}
	for i := 1; i < len(spans); i++ {
		left, right := &spans[i-1], &spans[i]
		if left.last < right.first || left.first >= right.first || left.last >= right.last {
			continue
		}
		middle := (phrases[i-1].centreX() + phrases[i].centreX()) / 2
		for right.first <= left.last && columns[right.first].centreX() < middle {
			right.first++
		}
		left.last = right.first - 1
	}
	return spans
}

// headingSpan returns the columns that the phrase at i heads. Rules down to floor can underline it.
func (f *frame) headingSpan(phrases []phrase, i int, columns []Box, below []*heading, floor float64) (first, last int) {
	p := phrases[i]
	first, last = overlapped(columns, p.Box)
	if first == 0 && (last <= 0 || p.centreX() < columns[0].Right) {
		return 0, 0
	}
	if a, b, ok := f.underlinedColumns(phrases, i, columns, floor); ok {
		return a, b
	}
	lowest, highest := 1, len(columns)-1
	if i > 0 {
		lowest = max(nearest(columns, Box{Left: phrases[i-1].Right, Right: phrases[i-1].Right})+1, 1)
	}
	if i+1 < len(phrases) {
		highest = nearest(columns, Box{Left: phrases[i+1].Left, Right: phrases[i+1].Left}) - 1
	}
	own := nearest(columns, p.Box)
	if lowest > highest {
		return own, own
	}
	if h := below[own]; h != nil && (last <= first || h.first <= first && last <= h.last) && isWrappedLine(phrases, i, h) {
		return h.first, h.last
	}
	if a, b, ok := repeatedGroup(phrases, i, columns, below); ok {
		return a, b
	}
	own = min(max(own, lowest), highest)
	isOverYear := below[own] != nil && len(below[own].words) == 1 && isYear(below[own].words[0].text)
	isOverYears := isOverYear && p.content == wording && lowest < own && own < highest
	if last <= first && !isOverYears && !isGroupHeading(p, own, columns, below) {
		return own, own
	}
	if last <= first {
		first, last = own, own
	}
	return centredSpan(p, columns, max(first, lowest), min(last, highest), lowest, highest)
}

// underlinedColumns returns the columns that a rule under the phrase at i, and no other, runs over.
func (f *frame) underlinedColumns(phrases []phrase, i int, columns []Box, floor float64) (first, last int, ok bool) {
	p := phrases[i]
	for _, rule := range f.rules.acrossBetween(p.centreY(), floor) {
		isShared := i > 0 && rule.Left < phrases[i-1].centreX() || i+1 < len(phrases) && rule.Right > phrases[i+1].centreX()
		if isShared || rule.overlapX(p.Box) < 0.8*p.Width() || rule.Width() < p.Width()+2 {
			continue
		}
		first = slices.IndexFunc(columns, func(c Box) bool { return c.centreX() > rule.Left })
		last = first - 1
		for first >= 0 && last+1 < len(columns) && columns[last+1].centreX() < rule.Right {
			last++
		}
		if first > 0 && last >= first {
			return first, last, true
		}
	}
	return 0, 0, false
}

// isWrappedLine reports whether the phrase at i is an upper line of the heading below
// it: set tight above its words, and in line with them. Over one column it is not enough
// to be centred, as the heading of three is too, unless it recurs along its line.
func isWrappedLine(phrases []phrase, i int, below *heading) bool {
	p := phrases[i]
	size, under := p.first().size, bounds(below.words)
	if p.content != wording || classify(textOf(below.words)) != wording || under.Top-p.Bottom > 0.25*size {
		return false
	}
	isAlike := func(other phrase) bool { return other.Left != p.Left && textOf(other.words) == textOf(p.words) }
	mayBeCentred := below.first < below.last || slices.ContainsFunc(phrases, isAlike)
	return math.Abs(p.Right-under.Right) < 0.15*size || mayBeCentred && math.Abs(p.centreX()-under.centreX()) < 0.3*size
}

// repeatedGroup shares out the columns evenly when the headings below repeat, as in
// "Shares, Amount, Shares, Amount" under two years.
func repeatedGroup(phrases []phrase, i int, columns []Box, below []*heading) (first, last int, ok bool) {
	if phrases[0].centreX() < columns[0].Right {
		phrases, i = phrases[1:], i-1
	}
	values := len(columns) - 1
	if len(phrases) < 2 || values%len(phrases) != 0 || values == len(phrases) || i < 0 {
		return 0, 0, false
	}
	width := values / len(phrases)
	for c := 1; c+width < len(columns); c++ {
		if below[c] == nil || below[c+width] == nil || below[c].words[0].text != below[c+width].words[0].text {
			return 0, 0, false
		}
	}
	first, last = 1+i*width, (i+1)*width
	p := phrases[i]
	isOneLineOfMany := p.content == wording && math.Abs(p.Right-columns[last].Right) < p.first().size && p.Left > columns[last-1].Right
	return first, last, p.overlapX(columns[first].Union(columns[last])) > 0 && !isOneLineOfMany
}

// isGroupHeading reports whether a phrase that is over at most column c heads its neighbours too.
func isGroupHeading(p phrase, c int, columns []Box, below []*heading) bool {
	size := p.first().size
	if below[c] == nil {
		return firstRune(p.first().text) == '(' && len(p.words) > 1 && p.Width() > columns[c].Width()+size
	}
	under := bounds(below[c].words)
	isInLine := math.Abs(p.Right-under.Right) < 0.3*size || math.Abs(p.Left-under.Left) < 0.3*size
	isCentred := math.Abs(p.centreX()-under.centreX()) < 0.5*size
	switch {
	case below[c].first != below[c].last:
		return !isInLine && !isCentred && len(p.words) > 1
	case p.overlapX(columns[c]) <= 0 && p.overlapX(under) <= 0:
		return true
	case isInLine:
		return false
	}
	return !isCentred || p.Width() > 1.5*columns[c].Width() || under.Top-p.Bottom > 0.7*size
}

// centredSpan returns the widest span, around first and last and within lowest and
// highest, over which a phrase is about as well centred as over any.
func centredSpan(p phrase, columns []Box, first, last, lowest, highest int) (int, int) {
	const farthest = 12
	if first > last {
		return last, last
	}
	offset := func(a, b int) float64 { return math.Abs((columns[a].Left+columns[b].Right)/2 - p.centreX()) }
	bestFirst, bestLast := first, last
	for a := first; a >= max(lowest, first-farthest); a-- {
		for b := last; b <= min(highest, last+farthest); b++ {
			slack := 0.0
			if b-a > bestLast-bestFirst {
				slack = 1.2 * p.first().size
			}
			if offset(a, b) < max(offset(bestFirst, bestLast), slack) && (slack > 0 || offset(bestFirst, bestLast) > 1.2*p.first().size) {
				bestFirst, bestLast = a, b
			}
		}
	}
	return bestFirst, bestLast
}
