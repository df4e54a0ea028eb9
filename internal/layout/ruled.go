package layout

import (
	"math"
	"slices"
)

// This file reads the tables that have a grid. Few rule every row and column, so the
// way that the text lines up fills in what the rules leave out.

// takeRuledTables replaces the words of each ruled table with the table.
func (f *frame) takeRuledTables(words []*word) []*word {
	for _, g := range findGrids(f.rules) {
		if f.stopped() || g.rowCount()*g.columnCount() > maxCells {
			continue
		}
		if d, ok := f.ruledTable(g, words); ok {
			table := d.finish()
			words = append(withoutTaken(words), table.asWord())
		}
	}
	return words
}

// A ruledCell is a cell of a grid with the words in it.
type ruledCell struct {
	span
	words []*word
}

func (f *frame) ruledTable(g grid, words []*word) (draft, bool) {
	var inside, around []*word
	for _, w := range words {
		switch {
		case g.Holds(w.Box) && w.table != nil:
			return draft{}, false // a frame around a table
		case g.Holds(w.Box):
			inside = append(inside, w)
		case w.table == nil && w.overlapY(g.Box) > -3*w.size:
			around = append(around, w)
		}
	}
	if len(inside) < 3 || !g.hasColumns() || g.isDiagram(inside) || g.isPartOfTable(inside, around) {
		return draft{}, false
	}
	inside = append(g.takeHeaderAbove(around), inside...)
	g.addUnruledColumns(inside)
	g.addUnruledTiers(inside)

	all := slices.Clone(inside)
	for _, label := range f.turnedLabels(g.Box) {
		all = append(all, label.word)
	}
	var cells []ruledCell
	for _, cell := range g.fill(all) {
		for _, part := range g.splitAcross(cell) {
			cells = append(cells, g.splitDown(part)...)
		}
	}
	d := g.draft(cells)
	d.dropTitleAndNotes()
	f.splitBands(&d)
	if !d.isTable() || !d.isDense() || d.hasFusedFigures() || f.isChart(d, g.Box, inside) {
		return draft{}, false
	}
	d.findHeader()
	return d, true
}

// takeHeaderAbove adds a row for headings that stand over the columns, outside the rules.
func (g *grid) takeHeaderAbove(around []*word) []*word {
	above := slices.DeleteFunc(slices.Clone(around), func(w *word) bool { return w.centreY() > g.Top || w.overlapX(g.Box) <= 0 })
	var header []*word
	top := g.Top
	for _, l := range slices.Backward(makeLines(above)) {
		fits := !slices.ContainsFunc(l.phrases, func(p phrase) bool {
			return between(g.xs, p.Left+1) != between(g.xs, p.Right-1) || p.Left < g.Left-snap || p.Right > g.Right+snap
		})
		isFullRow := len(l.phrases) >= max(2, g.columnCount()/2)
		if !fits || top-l.Bottom > l.size || !isFullRow && (header == nil || l.Left < g.xs[1] || top-l.Bottom > 0.4*l.size) {
			break
		}
		header, top = append(header, l.words...), l.Top
	}
	if header != nil {
		g.ys = slices.Insert(g.ys, 0, top-snap-2)
		g.rules.across = append(g.rules.across, Box{g.Left, g.Top, g.Right, g.Top})
	}
	return header
}

// addUnruledColumns adds an edge, with no rule, wherever one ruled column holds several of figures.
func (g *grid) addUnruledColumns(words []*word) {
	byColumn := make([][]*word, g.columnCount())
	for _, w := range words {
		c := between(g.xs, w.centreX())
		byColumn[c] = append(byColumn[c], w)
	}
	for _, words := range byColumn {
		lines := makeLines(words)
		count := len(lines)
		lines = slices.DeleteFunc(lines, func(l *line) bool { return !l.isData() })
		if len(lines) < 2 || 3*len(lines) < count {
			continue
		}
		columns := findColumns(lines)
		columns = mergeAlternating(columns, lines)
		for c := 1; c < len(columns); c++ {
			g.xs = append(g.xs, (columns[c-1].Right+columns[c].Left)/2)
		}
	}
	slices.Sort(g.xs)
}

// addUnruledTiers draws the rule between a heading and those of the columns under it, where they share a box.
func (g *grid) addUnruledTiers(words []*word) {
	var added []Box
	for _, cell := range g.fill(words) {
		if cell.columnEnd-cell.column < 2 || len(cell.words) < 3 || cell.row > 3 {
			continue
		}
		lines := makeLines(cell.words)
		box := g.boxOf(cell.span)
		i := slices.IndexFunc(lines, func(l *line) bool { return len(l.phrases) > 1 })
		if i > 0 && !lines[i].isData() && math.Abs(lines[0].centreX()-box.centreX()) < 0.1*box.Width() {
			y := (lines[i-1].Bottom + lines[i].Top) / 2
			added = append(added, Box{box.Left, y, box.Right, y})
		}
	}
	for _, rule := range added {
		if !slices.ContainsFunc(g.ys, func(y float64) bool { return math.Abs(y-rule.Top) < snap }) {
			g.ys = slices.Insert(g.ys, between(g.ys, rule.Top)+1, rule.Top)
		}
		g.rules.across = append(g.rules.across, rule)
	}
}

// fill puts words, given in the order drawn, in the grid's cells.
func (g *grid) fill(words []*word) []ruledCell {
	spans := g.spans()
	cells := make([]ruledCell, len(spans))
	owner := make([]int, g.rowCount()*g.columnCount())
	for i, s := range spans {
		cells[i].span = s
		for r := s.row; r < s.rowEnd; r++ {
			for c := s.column; c < s.columnEnd; c++ {
				owner[r*g.columnCount()+c] = i
			}
		}
	}
	var cell *ruledCell
	for i, w := range words {
		if i == 0 || !runsOn(words[i-1], w) {
			x := w.centreX()
			if classify(w.text) == wording {
				x = min(x, w.Left+w.size)
			}
			cell = &cells[owner[between(g.ys, w.centreY())*g.columnCount()+between(g.xs, x)]]
		}
		cell.words = append(cell.words, w)
	}
	return cells
}

// runsOn reports whether b is the next word of a's text. Text that is too long for
// its cell runs on under the next one.
func runsOn(a, b *word) bool {
	gap := (b.Left - a.Right) / b.size
	return isLevel(a.Box, b.Box) && gap > -0.2 && gap < 0.4 && (b.spaced && classify(a.text) != amount || b.isScript())
}

// splitAcross parts a cell over several columns whose text keeps to those columns.
func (g *grid) splitAcross(cell ruledCell) []ruledCell {
	if cell.columnEnd-cell.column == 1 || len(cell.words) < 2 {
		return []ruledCell{cell}
	}
	isCrossed := make([]bool, len(g.xs))
	isParted := make([]bool, len(g.xs))
	lines := makeLines(cell.words)
	for _, l := range lines {
		for i, p := range l.phrases {
			first, last := between(g.xs, p.Left+1), between(g.xs, p.Right-1)
			for c := first + 1; c <= last && (len(l.phrases) > 1 || len(lines) < 4); c++ {
				isCrossed[c] = true
			}
			if i > 0 {
				for c := between(g.xs, l.phrases[i-1].Right-1) + 1; c <= first; c++ {
					isParted[c] = true
				}
			}
		}
	}
	var parts []ruledCell
	part := ruledCell{span: cell.span}
	for c := cell.column + 1; c <= cell.columnEnd; c++ {
		if c == cell.columnEnd || isParted[c] && !isCrossed[c] {
			part.columnEnd = c
			parts = append(parts, part)
			part.column = c
		}
	}
	for _, l := range lines {
		for _, p := range l.phrases {
			column := between(g.xs, p.Left+1)
			i := max(slices.IndexFunc(parts, func(part ruledCell) bool { return column < part.columnEnd }), 0)
			parts[i].words = append(parts[i].words, p.words...)
		}
	}
	return parts
}

// splitDown parts a cell over several rows whose lines are separate entries.
func (g *grid) splitDown(cell ruledCell) []ruledCell {
	rows := cell.rowEnd - cell.row
	if rows == 1 || len(cell.words) < 2 {
		return []ruledCell{cell}
	}
	lines := makeLines(cell.words)
	var parts []ruledCell
	part := ruledCell{span: cell.span}
	for i, l := range lines {
		row := between(g.ys, l.centreY())
		if i > 0 && row > between(g.ys, lines[i-1].centreY()) && lines[i-1].Bottom < g.ys[row]+snap && l.Top > g.ys[row]-snap {
			areFigures := l.phrases[0].content == amount && lines[i-1].phrases[0].content == amount
			fillsRows := rows >= 4 && 4*len(lines) >= 3*rows && len(lines) <= 2*rows
			if areFigures || !startsLower(l.first().text) && (fillsRows || gapAbove(lines, i) > 0.8) {
				part.rowEnd = row
				parts = append(parts, part)
				part = ruledCell{span: span{row, cell.column, cell.rowEnd, cell.columnEnd}}
			}
		}
		part.words = append(part.words, l.words...)
	}
	return append(parts, part)
}

// draft leaves out the rows and columns in which no text begins, such as those between double rules.
func (g *grid) draft(cells []ruledCell) draft {
	rowIndex, columnIndex := make([]int, len(g.ys)), make([]int, len(g.xs))
	cells = slices.DeleteFunc(cells, func(cell ruledCell) bool { return len(cell.words) == 0 })
	for _, cell := range cells {
		rowIndex[cell.row+1], columnIndex[cell.column+1] = 1, 1
	}
	var d draft
	for c := range g.columnCount() {
		if columnIndex[c+1] == 1 {
			d.columns = append(d.columns, Box{Left: g.xs[c], Right: g.xs[c+1]})
		}
		columnIndex[c+1] += columnIndex[c]
	}
	for r := range g.rowCount() {
		if rowIndex[r+1] == 1 {
			d.rows = append(d.rows, make([]draftCell, len(d.columns)))
		}
		rowIndex[r+1] += rowIndex[r]
	}
	for _, cell := range cells {
		r, c := rowIndex[cell.row], columnIndex[cell.column]
		d.rows[r][c] = draftCell{cell.words, g.boxOf(cell.span), rowIndex[cell.rowEnd] - r - 1, columnIndex[cell.columnEnd] - c - 1}
	}
	d.joinSigns()
	return d
}

// joinSigns moves a currency sign, a closing bracket or a per cent sign that has a cell of its own to its figure.
func (d *draft) joinSigns() {
	for _, row := range d.rows {
		for c, cell := range row {
			if len(cell.words) != 1 {
				continue
			}
			to := c
			if isCurrency(cell.words[0].text) {
				to = c + 1
			} else if isSuffix(cell.words[0].text) {
				to = c - 1
			}
			if to != c && to >= 0 && to < len(row) && row[to].isAmount() {
				row[to].words = append(row[to].words, cell.words[0])
				row[c] = draftCell{}
			}
		}
	}
}

// dropTitleAndNotes leaves to the text a title or notes that are inside the table's frame.
func (d *draft) dropTitleAndNotes() {
	isProse := func(row []draftCell, fewest int) bool {
		if filledCells(row) != 1 || row[0].across < len(row)-1 {
			return false
		}
		words := row[0].words
		return len(words) >= fewest || bounds(words).Width() > 15*words[0].size || captionStart().MatchString(plain(writeCell(words)))
	}
	for len(d.rows) > 0 && isProse(d.rows[0], 6) {
		d.rows = d.rows[1:]
	}
	for len(d.rows) > 0 && isProse(d.rows[len(d.rows)-1], 3) {
		d.rows = d.rows[:len(d.rows)-1]
	}
}
