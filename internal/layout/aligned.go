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
	case labels > 7, wide > 2, wide > 0 && (!l.isData() || !isAligned):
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
	if len(columns) < 2 || len(columns)*(end-start) > maxCells {
		return nil, start, nextTry(lines, start, end)
	}
	if hasFigures {
		from, body = f.headerStart(lines, floor, body, columns)
		// A remark such as "(in millions)" above the header is about the whole table.
		if l := lines[from]; body-from > 1 && len(l.phrases) == 1 && isBracketed(textOf(l.words)) {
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
	if len(d.rows) == 0 && hasFigures {
		d.rows = f.turnedHeader(lines[body], columns)
	}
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
