package layout

import (
	"cmp"
	"math"
	"slices"
	"sort"
)

// findStruck reports for each glyph whether a line is drawn through it. It returns
// nil if there is none.
func findStruck(d Drawing, runs []glyphRun) []bool {
	if len(d.Rules)+len(d.Struck) == 0 {
		return nil
	}
	var struck []bool
	var byDirection [4][]glyphRun
	for _, run := range runs {
		direction := d.Glyphs[run.from].Direction
		byDirection[direction] = append(byDirection[direction], run)
	}
	strike := func(line Box, crossed []glyphRun) {
		if struck == nil {
			struck = make([]bool, len(d.Glyphs))
		}
		for _, run := range crossed {
			for i := run.from; i < run.to; i++ {
				x := d.Glyphs[i].Box.centreX()
				struck[i] = struck[i] || x > line.Left && x < line.Right
			}
		}
	}
	for direction, runs := range byDirection {
		if len(runs) == 0 {
			continue
		}
		slices.SortFunc(runs, func(a, b glyphRun) int { return cmp.Compare(a.centreY(), b.centreY()) })
		for _, area := range d.Struck {
			area = Direction(direction).Upright(area)
			strike(area, runsCrossedBy(area, runs, 0.45))
		}
		for _, rule := range makeRules(d.Rules, Direction(direction)).across {
			if crossed := runsCrossedBy(rule, runs, 0.2); isStrike(rule, crossed) {
				strike(rule, crossed)
			}
		}
	}
	return struck
}

// runsCrossedBy returns the words whose middle is within reach of a line's, as a
// share of their size. The runs must be sorted by their middles.
func runsCrossedBy(line Box, runs []glyphRun, reach float64) []glyphRun {
	const farthest = 12 // points
	y := line.centreY()
	var crossed []glyphRun
	from := sort.Search(len(runs), func(i int) bool { return runs[i].centreY() > y-farthest })
	for _, run := range runs[from:] {
		if run.centreY() > y+farthest {
			break
		}
		if run.overlapX(line) > 0 && math.Abs(run.centreY()-y) < reach*run.Height() {
			crossed = append(crossed, run)
		}
	}
	return crossed
}

// isStrike tells a line that was drawn for the words from a grid line that runs on past them.
func isStrike(line Box, crossed []glyphRun) bool {
	var all Box
	var covered float64
	for _, run := range crossed {
		all = all.Union(run.Box)
		covered += run.overlapX(line)
	}
	size := all.Height()
	return covered > 0.5*line.Width() && line.Left > all.Left-size && line.Right < all.Right+size && line.Height() < 0.25*size
}
