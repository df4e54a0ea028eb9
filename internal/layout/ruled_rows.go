package layout

import (
	"slices"
	"strings"
)

// This file parts the rows of a ruled table that have no rule between them.

// splitBands parts each ruled row that holds several rows of text.
func (f *frame) splitBands(d *draft) {
	var rows [][]draftCell
	reach := -1 // the last row that a merged cell above reaches
	for r, row := range d.rows {
		isMerged := reach >= r
		for _, cell := range row {
			reach = max(reach, r+cell.down)
		}
		if isMerged || reach > r {
			rows = append(rows, row)
		} else if lines := bandLines(row, r == 0 && len(d.rows) > 1, len(d.rows)); lines != nil {
			rows = append(rows, f.bodyRows(lines, d.columns)...)
		} else {
			rows = append(rows, splitAtWhite(row)...)
		}
	}
	d.rows = rows
}

// splitAtWhite parts a ruled row wherever white runs across all of it, and a new
// label with values of its own follows.
func splitAtWhite(row []draftCell) [][]draftCell {
	if len(row[0].words) < 2 || filledCells(row) < 2 {
		return [][]draftCell{row}
	}
	var words []*word
	for _, cell := range row {
		words = append(words, cell.words...)
	}
	lines := makeLines(words)
	var parts [][]draftCell
	from, entries := 0, 0
	partOf := map[*word]int{} // the first line of the part that a word is in
	for i := 1; i <= len(lines); i++ {
		if i < len(lines) && (gapAbove(lines, i) < 0.7 || startsLower(lines[i].first().text)) {
			continue
		}
		for _, l := range lines[from:i] {
			for _, w := range l.words {
				partOf[w] = from
			}
		}
		part := make([]draftCell, len(row))
		for c, cell := range row {
			part[c].across = cell.across
			for _, w := range cell.words {
				if first, ok := partOf[w]; ok && first == from {
					part[c].words = append(part[c].words, w)
				}
			}
		}
		from = i
		if len(parts) > 0 && len(part[0].words) == 0 {
			for c := range part {
				parts[len(parts)-1][c].words = append(parts[len(parts)-1][c].words, part[c].words...)
			}
			continue
		}
		if len(part[0].words) > 0 && filledCells(part) == filledCells(row) && len(makeLines(slices.Concat(part[0].words, part[len(part)-1].words))) > 1 {
			entries++
		}
		parts = append(parts, part)
	}
	if entries < 2 {
		return [][]draftCell{row}
	}
	return parts
}

// bandLines returns the lines of a ruled row, if several of them have a label and values of their own.
func bandLines(row []draftCell, isFirst bool, bands int) []*line {
	var words []*word
	var walls rules
	var stacked int // cells with several lines that are figures
	for _, cell := range row {
		words = append(words, cell.words...)
		if len(cell.words) > 0 {
			walls.down = append(walls.down, Box{cell.box.Left, cell.box.Top, cell.box.Left, cell.box.Bottom})
		}
		if len(cell.words) < 2 {
			continue
		}
		lines := makeLines(cell.words)
		figures := 0
		for _, l := range lines {
			if l.phrases[0].content != wording && (figures == 0 || !strings.HasPrefix(l.first().text, "(") || len(lines) > 2) {
				figures++
			}
		}
		if figures >= 2 && 3*figures >= 2*len(lines) {
			stacked++
		}
	}
	if stacked == 0 && (bands > 3 || isFirst) {
		return nil
	}
	lines := walls.makeLines(words)
	var labelled, whole int
	for _, l := range lines {
		isFresh := !slices.ContainsFunc(l.phrases[1:], func(p phrase) bool { return startsLower(p.first().text) })
		if len(l.phrases) > 1 && l.Left < row[0].box.Right && (stacked > 0 || isFresh && !startsLower(l.first().text)) {
			labelled++
			if len(l.phrases) >= max(len(row), 3) {
				whole++
			}
		}
	}
	if stacked > 0 && labelled >= 2 || whole >= 2 || labelled >= 4 && 2*labelled > len(lines) {
		return lines
	}
	return nil
}
