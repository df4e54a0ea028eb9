package layout

import (
	"math"
	"slices"
)

// A heading is a cell of a table's header, over the columns from first to last.
type heading struct {
	words       []*word
	first, last int
	tier        int // counted from the bottom
}

// headerRows stacks the lines of a header into cells, from the bottom up.
func (f *frame) headerRows(lines []*line, columns []Box) [][]draftCell {
	columns = slices.Clone(columns)
	var headings []*heading
	top := make([]*heading, len(columns)) // the highest so far in each column
	tiers := 0
	for i, l := range slices.Backward(lines) {
		floor := l.Bottom + 0.9*l.size
		if i+1 < len(lines) {
			floor = max(l.Bottom, lines[i+1].centreY())
		}
		phrases := splitAtColumns(l, columns)
		spans := f.headingSpans(phrases, columns, top, floor)
		for j, p := range phrases {
			first, last := spans[j].first, spans[j].last
			if below := top[first]; below != nil && below.first == first && below.last == last {
				below.words = append(below.words, p.words...)
				continue
			}
			h := &heading{words: slices.Clone(p.words), first: first, last: last}
			for c := first; c <= last; c++ {
				if top[c] != nil {
					h.tier = max(h.tier, top[c].tier+1)
				}
				top[c] = h
			}
			headings = append(headings, h)
			tiers = max(tiers, h.tier+1)
		}
		for _, p := range phrases {
			if first, last := overlapped(columns, p.Box); first == last && top[first] != nil && top[first].first == top[first].last {
				columns[first] = columns[first].Union(p.Box)
			}
		}
	}

	rows := make([][]draftCell, tiers)
	for r := range rows {
		rows[r] = make([]draftCell, len(columns))
	}
	for _, h := range headings {
		// A heading reaches up to the one above it, or to the top.
		ceiling := tiers
		for _, other := range headings {
			if other.tier > h.tier && other.first <= h.last && other.last >= h.first {
				ceiling = min(ceiling, other.tier)
			}
		}
		rows[tiers-ceiling][h.first] = draftCell{words: h.words, across: h.last - h.first, down: ceiling - h.tier - 1}
	}
	return rows
}

// turnedHeader returns a row of the headings that are set on end just above a line, if most columns have one.
func (f *frame) turnedHeader(below *line, columns []Box) [][]draftCell {
	const tallest, farthest = 20, 2.5
	area := Box{columns[0].Right, below.Top - tallest*below.size, columns[len(columns)-1].Right + 2*below.size, below.Top}
	row := make([]draftCell, len(columns))
	for _, label := range f.turnedLabels(area) {
		if c := nearest(columns, label.Box); c > 0 && below.Top-label.source.Bottom < farthest*below.size {
			row[c].words = append(row[c].words, label.word)
			row[c].box = row[c].box.Union(label.source)
		}
	}
	if 2*filledCells(row) < len(columns) {
		return nil
	}
	return [][]draftCell{row}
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
	lead, label := lines[first].phrases[0], lines[next].phrases[0]
	lacksLabel := lead.content == amount && label.content == wording && lead.Left > label.Right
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
		isAcross := p.Left < max(labels.Right-2*l.size, labels.Left+l.size/2) && p.Right > second.Left+l.size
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
	isCaption := captionStart().MatchString(textOf(l.words))
	return !isCentred && !isCaption && l.Left > columns[0].Right-2*l.size && gapAbove(lines, i+1) < 1.5
}

// isOverColumn reports whether a line is the start of a heading over one column but the first.
func isOverColumn(lines []*line, i int, columns []Box) bool {
	first, last := overlapped(columns, lines[i].Box)
	return lines[i].table == nil && first == last && first > 0 && lines[i].Left > columns[first-1].Right && gapAbove(lines, i+1) < 0.45
}
