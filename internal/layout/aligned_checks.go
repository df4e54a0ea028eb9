package layout

import (
	"math"
	"slices"
)

// This file tells a table from other text that happens to line up.

// isSound reports whether a draft is a table, and not prose, a list or a chart that happens to line up.
func (f *frame) isSound(d draft, all, body []*line, hasFigures bool) bool {
	isHeadedFigures := hasFigures && d.headerRows > 0 && len(d.rows) > 1
	if !d.isTable() && !isHeadedFigures {
		return false
	}
	var words []*word
	for _, l := range all {
		words = append(words, l.words...)
	}
	if f.isChart(d, bounds(words), words) || d.hasAxis() {
		return false
	}
	var cells, straddling, rows int
	for _, l := range body {
		if len(l.phrases) < 2 {
			continue
		}
		rows++
		for _, p := range splitAtColumns(l, d.columns) {
			cells++
			if first, last := overlapped(d.columns, p.Box); last > first {
				straddling++
			}
		}
	}
	if 4*straddling > cells || d.alignedShare() < 0.7 {
		return false
	}
	if hasFigures {
		return rows > 1 || d.headerRows > 0
	}
	full := 0
	for _, row := range d.rows {
		if filledCells(row) >= 2 {
			full++
		}
	}
	area := bounds(words)
	isRuled := f.rules.crossings(Box{d.columns[0].Right, area.Top - 6, d.columns[1].Left, area.Bottom + 6}) >= 2
	return (full >= 3 || isRuled || len(d.columns) > 2 && d.isSetOff(0)) && !d.isList() && d.alignedShare() >= 0.8
}

// alignedShare returns the share of the body's cells that have an edge or a centre
// in line with a neighbour's in their column. Figures that merely stand under each
// other count too, since they may line up at a decimal point.
func (d draft) alignedShare() float64 {
	body := d.rows[d.headerRows:]
	if d.headerIsGuess {
		body = d.rows
	}
	var aligned, all float64
	for c := range d.columns {
		var cells []phrase
		for _, row := range body {
			if len(row[c].words) > 0 {
				cells = append(cells, newPhrase(row[c].words))
			}
		}
		for i, p := range cells {
			all++
			if len(cells) == 1 && (p.content == amount || len(body) == 1) {
				aligned++
			}
			for j := max(i-2, 0); j < min(i+3, len(cells)); j++ {
				q := cells[j]
				nearest := min(math.Abs(p.Left-q.Left), math.Abs(p.Right-q.Right), math.Abs(p.centreX()-q.centreX()))
				if j != i && (nearest < 0.35*p.first().size || c == 0 || max(p.content, q.content) == amount && p.overlapX(q.Box) > 0) {
					aligned++
					break
				}
			}
		}
	}
	return aligned / max(all, 1)
}

// isList reports whether every other column holds only bullets or the numbers of items.
func (d draft) isList() bool {
	worded := 0
	for c := range d.columns {
		if slices.ContainsFunc(d.rows, func(row []draftCell) bool {
			words := row[c].words
			return len(words) > 1 || len(words) == 1 && !isMarker(words[0].text) && !words[0].isScript()
		}) {
			worded++
		}
	}
	return worded < 2
}
