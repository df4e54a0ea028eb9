package layout

import (
	"math"
	"slices"
)

// This file finds the tables that have no grid, by the way that their text lines up.

// readColumn returns the blocks of a region that has no columns.
func (f *frame) readColumn(lines []*line) []Block {
	var blocks []Block
	done, column := 0, boxOfLines(lines)
	for i := 0; i < len(lines) && !f.stopped(); {
		table, from, to := lines[i].table, i, i+1
		if table == nil && len(lines[i].phrases) > 1 {
			to = tableEnd(lines, i)
			table, from, to = f.alignedTable(lines, done, i, to)
		}
		if table != nil {
			blocks = append(append(blocks, paragraphs(lines[done:from], column)...), *table)
			done = to
		}
		i = to
	}
	return append(blocks, paragraphs(lines[done:], column)...)
}

// gapAbove is the white above the line at i, as a share of its size.
func gapAbove(lines []*line, i int) float64 {
	return (lines[i].Top - lines[i-1].Bottom) / lines[i].size
}

// isData reports whether a line has figures, with or without a label.
func (l *line) isData() bool { return l.amounts() > 0 }

// tableEnd returns the end of the run of lines, from one with several phrases at
// start, that could be one table. The run ends with such a line too.
func tableEnd(lines []*line, start int) int {
	const widestGap, mostBetween, remembered = 3.6, 30, 6
	rows := []*line{lines[start]}
	last, hasData := start, lines[start].isData()
	for i := start + 1; i < len(lines) && i-last <= mostBetween; i++ {
		l := lines[i]
		if l.table != nil || gapAbove(lines, i) > widestGap || len(rows) > 2 && l.size > 1.45*lines[last].size {
			break
		}
		recent := rows[max(len(rows)-remembered, 0):]
		isLoneFigure := len(l.phrases) == 1 && l.phrases[0].content == amount && hasData && alignsWith(l.phrases, recent) && gapAbove(lines, i) < 1
		if len(l.phrases) == 1 && !isLoneFigure {
			continue
		}
		if !isLoneFigure && !continuesTable(lines, last, i, recent, hasData) {
			break
		}
		rows, last, hasData = append(rows, l), i, hasData || l.isData()
	}
	return last + 1
}

// alignsWith reports whether most of the phrases stand under those of earlier rows, past the first.
func alignsWith(phrases []phrase, rows []*line) bool {
	aligned := 0
	for _, p := range phrases {
		if slices.ContainsFunc(rows, func(row *line) bool {
			return slices.ContainsFunc(row.phrases, func(above phrase) bool {
				return above.overlapX(p.Box) > 0 && (above.Left > row.Left || above.content != wording || above.Width() < 2*p.Width())
			})
		}) {
			aligned++
		}
	}
	return 2*aligned >= len(phrases)
}

// continuesTable reports whether the line at next is a row of the table whose last row is at last.
func continuesTable(lines []*line, last, next int, recent []*line, hasData bool) bool {
	l := lines[next]
	secondColumn := l.phrases[1].Left
	for _, row := range recent {
		if len(row.phrases) > 1 && (row.isData() || !l.isData()) {
			secondColumn = min(secondColumn, row.phrases[1].Left)
		}
	}
	var wide, labels int
	var widestGap float64
	for i := last + 1; i <= next; i++ {
		widestGap = max(widestGap, gapAbove(lines, i))
		between := lines[i]
		switch {
		case i == next || between.Left > secondColumn-between.size:
		case between.Right > secondColumn+between.size && between.Left < min(l.Left, lines[last].Left)+4*between.size:
			wide++
			if lastRune(between.last().text) == '.' || lastRune(between.last().text) == '。' {
				return false
			}
		default:
			labels++
		}
	}
	isAligned := alignsWith(l.phrases[1:], recent)
	switch {
	case labels > 7, wide > 2, wide > 0 && !(l.isData() && isAligned):
		return false
	case !hasData && len(recent) >= 3 && widestGap > 1.5 && len(l.phrases) > len(recent[len(recent)-1].phrases)+1:
		return false
	case hasData && !l.isData():
		return !startsHeader(lines, last, next, widestGap) && (isAligned || widestGap < 0.5)
	}
	return isAligned || widestGap < 1 || widestGap < 2.5 && l.isData() && !hasData
}

// startsHeader reports whether a line of words that follows figures heads more figures.
func startsHeader(lines []*line, last, i int, gap float64) bool {
	const tallest = 8
	l := lines[i]
	hasPeriods := slices.ContainsFunc(l.phrases[1:], func(p phrase) bool { return p.content == period || isYear(p.last().text) })
	isSetOff := gap > 0.9 || hasPeriods && (i > last+1 || isBold(l.words) || gap > 0.5) || isBold(l.words) && !isBold(lines[last].words) && gap > 0.4
	return isSetOff && (hasPeriods || slices.ContainsFunc(lines[i:min(i+tallest, len(lines))], (*line).isData) || gap > 1.5)
}

// alignedTable makes a table of the lines from start to end, with what belongs to
// it from floor onward, and returns which lines it took. If they are no table it
// returns nil, and to is the next line to try.
func (f *frame) alignedTable(lines []*line, floor, start, end int) (table *Block, from, to int) {
	body := f.bodyStart(lines, start, end)
	hasFigures := body >= 0
	if !hasFigures {
		body = start
	}
	columns := findColumns(lines[body:end])
	if len(columns) < 2 {
		return nil, start, nextTry(lines, start, end)
	}
	from = body
	if hasFigures {
		from, body = f.headerStart(lines, floor, body, columns)
		// A remark such as "(in millions)" above the header is about the whole table.
		if l := lines[from]; body-from > 1 && len(l.phrases) == 1 && firstRune(l.first().text) == '(' && lastRune(l.last().text) == ')' {
			from++
		}
		columns = addHeadedColumns(mergeAlternating(columns, lines[from:end]), lines[from:body])
	} else {
		columns = mergeAlternating(columns, lines[body:end])
		for body > floor && isOverColumn(lines, body-1, columns) {
			body--
		}
		from = body
	}
	to = end
	for to < len(lines) && len(columns) > 1 && f.endsLastRow(lines, to, columns) {
		to++
	}
	if len(columns) < 2 {
		return nil, start, nextTry(lines, start, end)
	}

	d := draft{columns: columns}
	d.rows = f.headerRows(lines[from:body], columns)
	d.headerRows = len(d.rows)
	d.rows = append(d.rows, f.bodyRows(lines[body:to], columns)...)
	if !hasFigures {
		d.findHeader()
	}
	if !f.isSound(d, lines[from:to], lines[body:to], hasFigures) {
		return nil, start, nextTry(lines, start, end)
	}
	return new(d.finish()), from, to
}

// nextTry returns where a table may yet begin among lines that are not one as a whole:
// after a line that has only one phrase.
func nextTry(lines []*line, start, end int) int {
	const longest = 100 // so that the work stays in proportion to the page
	for i := start + 1; i < end && end-start <= longest; i++ {
		if len(lines[i].phrases) == 1 {
			return i
		}
	}
	return end
}

// isOverColumn reports whether a line is the start of a heading over one column but the first.
func isOverColumn(lines []*line, i int, columns []Box) bool {
	first, last := overlapped(columns, lines[i].Box)
	return lines[i].table == nil && first == last && first > 0 && lines[i].Left > columns[first-1].Right && gapAbove(lines, i+1) < 0.45
}

// bodyStart returns the first row of figures, or -1 for a table of words.
func (f *frame) bodyStart(lines []*line, start, end int) int {
	const tallestHeader = 12
	first := slices.IndexFunc(lines[start:end], (*line).isData)
	var data, worded int
	area := boxOfLines(lines[start:end])
	for _, l := range lines[start:end] {
		if l.isData() {
			data++
		} else if len(l.phrases) > 1 {
			worded++
		}
	}
	if first < 0 || first > tallestHeader || worded-first > 4*data {
		return -1
	}
	first += start
	if dated := firstDatedRow(lines[start:first]); dated >= 0 {
		return start + dated
	}

	// Figures can head columns too. A rule or a missing label then sets them off.
	isRuledBelow := func(i int) bool {
		inset := 0.06 * area.Width()
		return i+1 < end && f.rules.crossings(Box{area.Left + inset, lines[i].centreY(), area.Right - inset, lines[i+1].centreY()}) > 0
	}
	if first+2 >= end || !lines[first+1].isData() && !lines[first+2].isData() {
		return first
	}
	hasHeader := false
	for i := start; i < first; i++ {
		hasHeader = hasHeader || isRuledBelow(i) || len(lines[i].phrases) >= len(lines[first].phrases)-1
	}
	next := first + 1 + slices.IndexFunc(lines[first+1:end], (*line).isData)
	lacksLabel := lines[first].phrases[0].content == amount && lines[first].Left > lines[next].phrases[0].Right && lines[next].phrases[0].content == wording
	isSetOff := isRuledBelow(first) && !isRuledBelow(first+1) && !isRuledBelow(first+2)
	if !hasHeader && (isSetOff || lacksLabel && first > start) && !hasCurrencySign(lines[first]) {
		return next
	}
	return first
}

// firstDatedRow finds where rows begin whose values are years or dates. One or two
// such lines are a header. It returns -1 if there are no more than that.
func firstDatedRow(lines []*line) int {
	first, count := -1, 0
	for i, l := range lines {
		if l.phrases[0].content == wording && slices.ContainsFunc(l.phrases, func(p phrase) bool { return p.content == period }) {
			if count == 0 {
				first = i
			}
			count++
		}
	}
	if count < 3 {
		return -1
	}
	return first
}

func hasCurrencySign(l *line) bool {
	return slices.ContainsFunc(l.words, func(w *word) bool { return isCurrency(w.text) })
}

// headerStart looks up from the first row of figures. It returns the first line of
// the header, and the first of the body, which may be a label with no figures.
func (f *frame) headerStart(lines []*line, floor, firstData int, columns []Box) (header, body int) {
	const tallest, widestGap = 14, 1.9
	labels, second, last := columns[0], columns[1], columns[len(columns)-1]
	header, body = firstData, firstData
	for i := firstData - 1; i >= max(floor, firstData-tallest); i-- {
		l := lines[i]
		gap := gapAbove(lines, i+1)
		p := l.phrases[0]
		isLabel := len(l.phrases) == 1 && p.Right < second.Left+l.size && p.centreX() < (labels.Right+second.Left)/2
		isAcross := p.Left < labels.Right-2*l.size && p.Right > second.Left+l.size
		isOutside := l.Left > last.Right+l.size || l.Right < labels.Left-l.size
		hasHeader := header < body
		switch {
		case gap > widestGap && (hasHeader || gap > 3), l.size > 1.35*lines[firstData].size && len(l.phrases) == 1, isOutside:
			return header, body
		case isLabel || isAcross && len(l.phrases) == 1 && !hasHeader && isHeaded(lines, floor, i):
			// A label between the lines of the header is taken with the next one above.
			if hasHeader && (gap > 0.5 || f.separates(l.Box, lines[i+1].Box, l.centreX())) {
				return header, body
			}
			if hasHeader && l.overlapY(lines[i+1].Box) > 0 {
				header = i
			}
			isLeadIn := lastRune(l.last().text) == ':' && len(l.words) <= 5 || startsLower(lines[i+1].first().text)
			if !hasHeader && body == i+1 && gap < 0.6 && isLeadIn {
				header, body = i, i
			}
		case isAcross, hasHeader && len(l.phrases) == 1 && !f.spansHeader(lines, i, columns):
			return header, body
		default:
			if !hasHeader {
				body = i + 1
				// The heading of the labels may end below those of the figures.
				for body < firstData && lines[body].overlapY(lines[body-1].Box) > 0 {
					body++
				}
			}
			header = i
		}
	}
	return header, body
}

// isHeaded reports whether a line with several phrases stands just above the one at i.
func isHeaded(lines []*line, floor, i int) bool {
	return slices.ContainsFunc(lines[max(floor, i-2):i], func(l *line) bool { return len(l.phrases) > 1 })
}

// spansHeader tells a heading over several columns from a title over the whole table.
func (f *frame) spansHeader(lines []*line, i int, columns []Box) bool {
	l := lines[i]
	whole := Box{Left: columns[0].Left, Right: columns[len(columns)-1].Right}
	isCentred := math.Abs(l.centreX()-whole.centreX()) < 1.5*l.size && l.Left < columns[1].Left
	return !isCentred && l.Left > columns[0].Right-2*l.size && gapAbove(lines, i+1) < 1.5 && !captionStart().MatchString(writeLine(l.words).Spans[0].Text)
}

// endsLastRow reports whether the line at i, which follows a table, is the end of its last cell.
func (f *frame) endsLastRow(lines []*line, i int, columns []Box) bool {
	l, above := lines[i], lines[i-1]
	if l.table != nil || len(l.phrases) > 1 || gapAbove(lines, i) > 0.45 || math.Abs(l.size-above.size) > 0.1*l.size {
		return false
	}
	first, last := overlapped(columns, l.Box)
	if first != last || f.separates(above.Box, l.Box, l.centreX()) {
		return false
	}
	return first > 0 && l.Left > columns[first-1].Right || startsLower(l.first().text) || l.overlapY(above.Box) > 0.15*l.size
}

// isSound reports whether a draft is a table, and not prose, a list or a chart that happens to line up.
func (f *frame) isSound(d draft, all, body []*line, hasFigures bool) bool {
	if !d.isTable() && !(hasFigures && d.headerRows > 0 && len(d.rows) > 1) {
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
