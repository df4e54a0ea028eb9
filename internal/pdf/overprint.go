package pdf

import (
	"slices"

	"github.com/shirabe-agent/shirabe/internal/layout"
)

// untangle puts the glyphs of a line back in the order of painting, if some are
// printed over each other. PDFium sorts a line's objects from left to right. Where
// each letter is an object, that turns "2022, 3,350" into "20223,,350".
func untangle(glyphs []layout.Glyph, runs []run) {
	for start := 0; start < len(runs); {
		end, isTangled := start+1, false
		for ; end < len(runs) && runs[end].goesOnFrom(&runs[end-1]); end++ {
			isTangled = isTangled || runs[end].liesUnder(&runs[end-1])
		}
		if isTangled {
			sortByPainting(glyphs, runs[start:end])
		}
		start = end
	}
}

// goesOnFrom reports whether n is on the line of the run before it, and no further left.
func (n *run) goesOnFrom(last *run) bool {
	isRightward := n.direction == layout.Rightward && last.direction == layout.Rightward
	isOnLine := n.box.Top < last.box.Bottom-n.size/2 && last.box.Top < n.box.Bottom-n.size/2
	return isRightward && isOnLine && n.box.Left >= last.box.Left
}

// liesUnder reports whether much of n is covered by a run that was painted later.
func (n *run) liesUnder(other *run) bool {
	const much = 0.5
	covered := n.box.Intersect(other.box).Width()
	return n.order < other.order && covered > much*min(n.box.Width(), other.box.Width())
}

// sortByPainting rearranges the glyphs of runs that follow each other.
func sortByPainting(glyphs []layout.Glyph, line []run) {
	sorted := slices.Clone(line)
	slices.SortStableFunc(sorted, func(a, b run) int { return a.order - b.order })
	var moved []layout.Glyph
	for _, r := range sorted {
		moved = append(moved, glyphs[r.from:r.to]...)
	}
	copy(glyphs[line[0].from:], moved)
}
