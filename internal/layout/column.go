package layout

import (
	"slices"
	"sort"
	"unicode"
	"unicode/utf8"
)

// A gutter is a strip of white that runs down between the lines from and to.
type gutter struct {
	left, right float64
	from, to    int
}

// read returns the blocks of a region in reading order. If the region has columns,
// that is what stands above them, each side in turn, and what stands below.
func (f *frame) read(lines []*line, depth int) []Block {
	const deepest = 24
	if len(lines) == 0 || f.stopped() {
		return nil
	}
	var best gutter
	if depth < deepest {
		for _, g := range append(f.ruledGutters(lines), findGutters(lines)...) {
			if g.to-g.from <= best.to-best.from || f.stopped() {
				continue
			}
			g = f.trim(g, lines)
			if g.to-g.from > best.to-best.from && f.partsColumns(g, lines) {
				best = g
			}
		}
	}
	if best.to == 0 {
		return f.readColumn(lines)
	}
	var left, right []*word
	for _, l := range lines[best.from:best.to] {
		for _, w := range l.words {
			if w.centreX() < best.left {
				left = append(left, w)
			} else {
				right = append(right, w)
			}
		}
	}
	if isRightToLeft(firstRune(left[len(left)/2].text)) && isRightToLeft(firstRune(right[len(right)/2].text)) {
		left, right = right, left
	}
	return slices.Concat(
		f.read(lines[:best.from], depth+1),
		f.read(f.rules.makeLines(left), depth+1),
		f.read(f.rules.makeLines(right), depth+1),
		f.read(lines[best.to:], depth+1),
	)
}

// ruledGutters returns the long vertical rules that no text crosses. Columns can stand close to one.
func (f *frame) ruledGutters(lines []*line) []gutter {
	const fewestLines, most, halfWidth = 8, 20, 2
	var gutters []gutter
	for _, rule := range f.rules.down {
		from := sort.Search(len(lines), func(i int) bool { return lines[i].centreY() > rule.Top })
		to := sort.Search(len(lines), func(i int) bool { return lines[i].centreY() > rule.Bottom })
		if to-from < fewestLines || len(gutters) == most {
			continue
		}
		x := rule.centreX()
		isCrossed := slices.ContainsFunc(lines[from:to], func(l *line) bool {
			return slices.ContainsFunc(l.phrases, func(p phrase) bool { return p.Left < x-l.size/2 && p.Right > x+l.size/2 })
		})
		if !isCrossed {
			gutters = append(gutters, gutter{x - halfWidth, x + halfWidth, from, to})
		}
	}
	return gutters
}

// findGutters follows each gap in a line down the page until text closes it.
func findGutters(lines []*line) []gutter {
	const mostOpen, fewestLines = 64, 3
	var open, closed []gutter
	closeAt := func(g gutter, to int) {
		g.to = to
		for g.from > 0 && len(g.narrowedBy(lines[g.from-1])) == 1 && !g.isNarrowedMuchBy(lines[g.from-1]) {
			g = g.narrowedBy(lines[g.from-1])[0]
			g.from--
		}
		if g.to-g.from >= fewestLines {
			closed = append(closed, g)
		}
	}
	for i, l := range lines {
		var next []gutter
		for _, g := range open {
			parts := g.narrowedBy(l)
			if len(parts) == 0 || g.isNarrowedMuchBy(l) {
				closeAt(g, i)
			}
			next = append(next, parts...)
		}
		add := func(left, right float64) {
			isKnown := slices.ContainsFunc(next, func(g gutter) bool { return g.left < right && g.right > left })
			if right-left >= narrowestGutter*l.size && !isKnown {
				next = append(next, gutter{left: left, right: right, from: i})
			}
		}
		for j := 1; j < len(l.phrases) && len(next) < mostOpen; j++ {
			add(l.phrases[j-1].Right, l.phrases[j].Left)
		}
		// Two columns need not have any line at the same height.
		if i > 0 && l.Top < lines[i-1].Bottom+l.size {
			add(lines[i-1].Right, l.Left)
			add(l.Right, lines[i-1].Left)
		}
		open = next[:min(len(next), mostOpen)]
	}
	for _, g := range open {
		closeAt(g, len(lines))
	}
	return closed
}

// narrowestGutter is a share of the font's size.
const narrowestGutter = 0.7

// narrowedBy returns the parts of a gutter that a line leaves open.
func (g gutter) narrowedBy(l *line) []gutter {
	var parts []gutter
	keep := func(left, right float64) {
		if right-left >= narrowestGutter*min(l.size, 12) {
			parts = append(parts, gutter{left, right, g.from, g.to})
		}
	}
	left := g.left
	for _, p := range l.phrases {
		if p.Right > left && p.Left < g.right {
			keep(left, p.Left)
			left = p.Right
		}
	}
	keep(left, g.right)
	return parts
}

// isNarrowedMuchBy reports whether a line has text that begins in a gutter, as a centred title does.
func (g gutter) isNarrowedMuchBy(l *line) bool {
	return slices.ContainsFunc(l.phrases, func(p phrase) bool { return p.Left > g.left && p.Right < g.right })
}

// A side is the text along one edge of a gutter.
type side struct {
	phrases []phrase
	lines   []int  // the line of each phrase
	runsOn  []bool // whether the sentence in each phrase goes on in the next
	flowing int    // how many do
	figures int
}

func (g gutter) sides(lines []*line) (left, right side) {
	for i := g.from; i < g.to; i++ {
		phrases := lines[i].phrases
		n := 0
		for n < len(phrases) && phrases[n].centreX() < g.left {
			n++
		}
		if n > 0 {
			left.add(phrases[n-1], i)
		}
		if n < len(phrases) {
			if n+1 < len(phrases) && len(phrases[n].words) == 1 && isMarker(phrases[n].first().text) && phrases[n+1].content == wording {
				n++
			}
			right.add(phrases[n], i)
		}
	}
	left.findFlow()
	right.findFlow()
	return left, right
}

func (s *side) add(p phrase, line int) {
	s.phrases = append(s.phrases, p)
	s.lines = append(s.lines, line)
	if p.content != wording {
		s.figures++
	}
}

func (s *side) findFlow() {
	s.runsOn = make([]bool, len(s.phrases))
	var widths []float64
	for _, p := range s.phrases {
		if p.isSentenceLike() {
			widths = append(widths, p.Width())
		}
	}
	if len(widths) == 0 {
		return
	}
	slices.Sort(widths)
	// The heading of a table's column wraps too, but it is narrow and soon ends.
	const narrowest, longestHeading = 12.5, 10
	width := widths[len(widths)*3/4]
	if width < narrowest*s.phrases[0].first().size && len(widths) <= longestHeading {
		return
	}
	full := 0.75 * width
	for i, p := range s.phrases[:len(s.phrases)-1] {
		next := s.phrases[i+1]
		c := firstRune(next.first().text)
		isMidSentence := unicode.IsLetter(c) && !unicode.IsUpper(c) && (unicode.IsLower(c) || !endsSentence(p.last().text))
		if isMidSentence && p.Width() >= full && p.isSentenceLike() && next.Top-p.Bottom < 1.5*p.Height() && next.overlapX(p.Box) > 0 {
			s.runsOn[i] = true
			s.flowing++
		}
	}
}

func (p phrase) isSentenceLike() bool {
	const fewestWords, fewestWide = 3, 9
	if p.content != wording || p.first().table != nil {
		return false
	}
	if len(p.words) >= fewestWords {
		return p.Width() > 7*p.first().size
	}
	return p.Width() > fewestWide*p.first().size && (isWide(firstRune(p.first().text)) || isWide(lastRune(p.last().text)))
}

func (s side) isProse() bool {
	return s.flowing >= 8 || s.flowing >= 2 && 10*s.flowing >= 3*len(s.phrases)
}

// trim takes off the ends of a gutter what is set apart and is not prose, such as
// a table across both columns that happens to have a gap at the same place.
func (f *frame) trim(g gutter, lines []*line) gutter {
	left, right := g.sides(lines)
	first, last := g.to, g.from
	for _, s := range []side{left, right} {
		for i, runsOn := range s.runsOn {
			if runsOn {
				first, last = min(first, s.lines[i]), max(last, s.lines[i+1])
			}
		}
	}
	if first > last {
		return g
	}
	trimmed := g
	bottom := lines[g.from].Bottom
	for i := g.from + 1; i < g.to; i++ {
		l := lines[i]
		isApart := l.Top-bottom > 1.6*l.size || f.rules.crossings(Box{g.left, bottom - 1, g.right, l.Top + 1}) > 0
		if isApart && i <= first {
			trimmed.from = i
		}
		if isApart && i > last {
			trimmed.to = i
			break
		}
		bottom = max(bottom, l.Bottom)
	}
	return trimmed
}

// partsColumns tells a gutter between columns of the page from one between columns of a table.
func (f *frame) partsColumns(g gutter, lines []*line) bool {
	left, right := g.sides(lines)
	if len(left.phrases) == 0 || len(right.phrases) == 0 || 2*right.figures > len(right.phrases) {
		return false
	}
	if right.figures >= 2 && right.figures > right.flowing/2 && right.isLabelledBy(left, lines) {
		return false
	}
	area := Box{g.left, lines[g.from].Bottom, g.right, lines[g.to-1].Top}
	if f.rules.boxesOneSide(area) && f.rules.crossings(area) < 2 {
		return true
	}
	if crossings := f.rules.crossings(area); crossings >= 2 && min(left.flowing, right.flowing) < 10*crossings {
		return false
	}
	switch {
	case left.isProse() && right.isProse():
		return !startTogether(left, right)
	case left.isProse():
		return left.flowing >= 3 && !right.annotates(left)
	case right.isProse():
		return right.flowing >= 3 && !left.annotates(right)
	}
	shared := len(left.lines) + len(right.lines) - (g.to - g.from)
	fewest := min(len(left.lines), len(right.lines))
	return fewest >= 5 && 4*shared < fewest && 2*left.figures < len(left.phrases) && f.rules.crossings(area) == 0
}

// isLabelledBy reports whether the figures of s are rows whose only labels are on the other side.
func (s side) isLabelledBy(labels side, lines []*line) bool {
	rows := 0
	for i, p := range s.phrases {
		l := lines[s.lines[i]]
		j, _ := slices.BinarySearch(labels.lines, s.lines[i])
		near := labels.phrases[max(j-1, 0):min(j+1, len(labels.phrases))]
		isBeside := slices.ContainsFunc(near, func(label phrase) bool { return label.overlapY(p.Box) > 0 })
		if p.content == amount && isBeside && l.phrases[len(l.phrases)-1].content == amount && !isMarker(p.first().text) {
			rows++
		}
	}
	return rows >= 2
}

// starts returns the lines at which text begins after a gap.
func (s side) starts() []int {
	var starts []int
	for i := 1; i < len(s.phrases); i++ {
		if p := s.phrases[i]; !s.runsOn[i-1] && p.Top-s.phrases[i-1].Bottom > 0.7*p.first().size && !startsLower(p.first().text) {
			starts = append(starts, s.lines[i])
		}
	}
	return starts
}

// startTogether reports whether the paragraphs of two sides are level, as the cells of a row are.
func startTogether(left, right side) bool {
	a, b := left.starts(), right.starts()
	together := 0
	for _, line := range a {
		if _, found := slices.BinarySearch(b, line); found {
			together++
		}
	}
	return together >= 3 && 10*together >= 8*max(len(a), len(b))
}

// annotates reports whether each text of s is level with the start or end of a
// paragraph of prose, as a term is with its definition or a bullet with its item.
func (s side) annotates(prose side) bool {
	var texts, level, length int
	for i, p := range s.phrases {
		length += utf8.RuneCountInString(p.first().text) + 4*(len(p.words)-1)
		if p.first().table != nil {
			return false
		}
		isWrapped := i > 0 && p.Top-s.phrases[i-1].Bottom < 0.5*p.Height() && len(s.phrases) < len(prose.phrases)*2/3
		if isWrapped {
			continue
		}
		texts++
		j, found := slices.BinarySearch(prose.lines, s.lines[i])
		if found && (j == 0 || !prose.runsOn[j-1] || !prose.runsOn[j]) {
			level++
		}
	}
	return length <= 3*len(s.phrases) || 10*level >= 7*texts
}
