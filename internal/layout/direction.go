package layout

import (
	"math"
	"slices"
)

// settleDirections finds vertical writing, whose glyphs stand upright and so arrive
// as Rightward. It returns the direction of most of the page's text.
func settleDirections(glyphs []Glyph) Direction {
	var counts [4]int
	var written Box // around all of the vertical writing
	for from := 0; from < len(glyphs); {
		to := from + 1
		for to < len(glyphs) && isStacked(glyphs[to-1], glyphs[to]) {
			to++
		}
		if to-from >= 2 && !isBeside(glyphs, from-1) && !isBeside(glyphs, to-1) || to-from >= 4 {
			for i := from; i < to; i++ {
				g := &glyphs[i]
				g.Direction = Downward
				g.Box.Right = g.Box.Left + g.Box.Height() // punctuation is drawn beyond its square
				written = written.Union(g.Box)
			}
		}
		from = to
	}
	for _, g := range glyphs {
		if !g.Hidden {
			counts[g.Direction]++
		}
	}
	main := Direction(slices.Index(counts[:], slices.Max(counts[:])))
	if main == Downward && written != (Box{}) {
		turnShortRuns(glyphs, written)
	}
	return main
}

// isStacked reports whether b is the next character below a in a vertical line.
func isStacked(a, b Glyph) bool {
	if !isWide(a.Rune) || !isWide(b.Rune) || a.Direction != Rightward || b.Direction != Rightward {
		return false
	}
	size := a.Box.Height()
	step := b.Box.Top - a.Box.Top
	return math.Abs(a.Box.Left-b.Box.Left) < 0.3*size && step > 0.4*size && step < 1.18*size
}

// isBeside reports whether the glyph after the one at i follows it in a horizontal line.
func isBeside(glyphs []Glyph, i int) bool {
	if i < 0 || i+1 >= len(glyphs) {
		return false
	}
	a, b := glyphs[i].Box, glyphs[i+1].Box
	size := a.Height()
	isLevel := math.Abs(a.Top-b.Top) < 0.2*size
	return glyphs[i].Direction == glyphs[i+1].Direction && isLevel && b.Left > a.Left && b.Left-a.Right < 0.5*size
}

// turnShortRuns takes into a page of vertical writing the characters that stand
// alone, and the numbers that are set across a line in the room of one character.
func turnShortRuns(glyphs []Glyph, within Box) {
	for from := 0; from < len(glyphs); {
		to, box := from+1, glyphs[from].Box
		for isBeside(glyphs, to-1) {
			box = box.Union(glyphs[to].Box)
			to++
		}
		if to == from+1 && isWide(glyphs[from].Rune) {
			box.Right = box.Left + box.Height()
		}
		if glyphs[from].Direction == Rightward && box.Width() < 1.7*box.Height() && box.overlapY(within) > 0 {
			step := box.Height() / float64(to-from)
			for i := from; i < to; i++ {
				top := box.Top + float64(i-from)*step
				glyphs[i].Direction = Downward
				glyphs[i].Box = Box{box.centreX() - box.Height()/2, top, box.centreX() + box.Height()/2, top + step}
			}
		}
		from = to
	}
}

// A turnedLabel is a line of text that runs another way than its table, made into one word.
type turnedLabel struct {
	*word
	source Box // where it stands
}

func (f *frame) turnedLabels(area Box) []turnedLabel {
	var byDirection [4][]*word
	for _, w := range f.turned {
		if !w.taken && area.Holds(f.direction.Upright(w.direction.OnPage(w.Box))) {
			byDirection[w.direction] = append(byDirection[w.direction], w)
		}
	}
	var labels []turnedLabel
	for direction, words := range byDirection {
		for i, l := range makeLines(words) {
			for _, p := range l.phrases {
				source := f.direction.Upright(Direction(direction).OnPage(p.Box))
				// The lines of one label are stacked thinly at one height, so that they are read in order.
				top := source.centreY()
				if len(labels) > 0 && i > 0 && labels[len(labels)-1].source.Grown(l.size/2).Intersect(source).Area() > 0 {
					top = labels[len(labels)-1].Top + 0.01
				}
				box := Box{source.Left, top, source.Right, top + 0.005}
				w := &word{Box: box, text: textOf(p.words), size: l.size, bold: p.first().bold, parts: p.words}
				labels = append(labels, turnedLabel{w, source})
			}
		}
	}
	return labels
}
