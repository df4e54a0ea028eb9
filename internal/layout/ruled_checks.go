package layout

import "slices"

// This file tells a ruled table from other things that are drawn with lines.

// hasColumns tells a grid from a frame, which has no rule down a good part of its inside.
func (g *grid) hasColumns() bool {
	var length float64
	for _, rule := range g.rules.down {
		if x := rule.centreX(); x > g.xs[1]-snap && x < g.xs[len(g.xs)-2]+2*snap {
			length += rule.Height()
		}
	}
	return length > 0.35*g.Height()
}

// isDiagram reports whether the grid is separate boxes with lines between them.
func (g *grid) isDiagram(words []*word) bool {
	const widestGap = 12 // points
	for c := 1; c+1 < g.columnCount(); c++ {
		strip := Box{g.xs[c] + snap, g.Top, g.xs[c+1] - snap, g.Bottom}
		isEmpty := !slices.ContainsFunc(words, func(w *word) bool { return w.overlapX(strip) > 0 && w.Width() > strip.Width()/2 })
		isOpen := !slices.ContainsFunc(g.rules.across, func(rule Box) bool {
			return rule.overlapX(strip) > 0 && rule.Left < g.xs[c]-2*snap && rule.Right > g.xs[c+1]+2*snap
		})
		if strip.Width() > widestGap && isEmpty && isOpen {
			return true
		}
	}
	return false
}

// isPartOfTable reports whether the grid boxes only some of a table, such as its figures or its header.
func (g *grid) isPartOfTable(inside, around []*word) bool {
	lines := makeLines(inside)
	var unlabelled, labelledOutside, continuedRight int
	for _, l := range lines {
		isBeside := func(w *word) bool { return isLevel(w.Box, l.Box) }
		if l.phrases[0].content == amount {
			unlabelled++
			if slices.ContainsFunc(around, func(w *word) bool { return isBeside(w) && w.Right <= g.Left+snap }) {
				labelledOutside++
			}
		}
		if slices.ContainsFunc(around, func(w *word) bool { return isBeside(w) && w.Left >= g.Right-snap }) {
			right := slices.DeleteFunc(slices.Clone(around), func(w *word) bool { return !isBeside(w) || w.Left < g.Right-snap })
			if makeLines(right)[0].phrases[0].content == amount {
				continuedRight++
			}
		}
	}
	if 2*labelledOutside > len(lines) || 2*continuedRight > len(lines) {
		return true
	}
	for _, l := range makeLines(slices.DeleteFunc(slices.Clone(around), func(w *word) bool { return w.overlapX(g.Box) <= 0 })) {
		if l.amounts() >= 2 && l.overlapY(g.Box) > -0.7*l.size {
			return true
		}
	}
	below := slices.DeleteFunc(slices.Clone(around), func(w *word) bool { return w.centreY() < g.Bottom || w.overlapX(g.Box) <= 0 })
	hasFigures := slices.ContainsFunc(lines, (*line).isData)
	return !hasFigures && len(lines) < 8 && slices.ContainsFunc(makeLines(below), func(l *line) bool { return l.amounts() >= 2 })
}

// isDense tells a table from a diagram, whose boxes are mostly empty, and from the frames around columns of prose.
func (d draft) isDense() bool {
	const longestCell = 250 // words
	var covered, long int
	for _, row := range d.rows {
		for _, cell := range row {
			if len(cell.words) > 0 {
				covered += (cell.down + 1) * (cell.across + 1)
			}
			if len(cell.words) > longestCell {
				long++
			}
		}
	}
	return 5*covered >= len(d.rows)*len(d.columns) && (long == 0 || len(d.rows) > 3)
}

// hasFusedFigures reports whether the rules left several figures in one cell. The
// table is then better read by the way that it lines up.
func (d draft) hasFusedFigures() bool {
	fused := 0
	for _, row := range d.rows {
		for _, cell := range row {
			if len(cell.words) < 2 {
				continue
			}
			var figures, others int
			for _, l := range makeLines(cell.words) {
				for _, p := range l.phrases {
					if p.content != wording {
						figures++
					} else {
						others++
					}
				}
			}
			// A figure may have its error or its share in brackets.
			isAnnotated := figures == 2 && firstRune(cell.words[len(cell.words)-1].text) == '(' && firstRune(cell.words[0].text) != '('
			if figures >= 2 && figures > others && !isAnnotated {
				fused++
			}
		}
	}
	return fused >= 2
}
