package layout

import (
	"slices"
	"strings"
)

// A tableLine is a line whose phrases have been put in columns.
type tableLine struct {
	*line
	cells []lineCell
}

// A lineCell is blank if it has no words.
type lineCell struct {
	phrase
	across int
}

func placeLine(l *line, columns []Box) tableLine {
	placed := tableLine{l, make([]lineCell, len(columns))}
	phrases := splitAtColumns(l, columns)
	for _, p := range phrases {
		first, last := overlapped(columns, p.Box)
		switch {
		case last < first:
			first = nearest(columns, p.Box)
			last = first
		case p.content == amount && last > first:
			first = nearest(columns, Box{Left: p.Right, Right: p.Right})
			last = first
		case first == 0: // a long label only runs on into the blank beside it
			last = 0
		}
		cell := &placed.cells[first]
		if len(cell.words) > 0 {
			p = newPhrase(slices.Concat(cell.words, p.words))
		}
		*cell = lineCell{p, last - first}
	}
	return placed
}

// nearest returns the column that overlaps a box most, or is closest to it.
func nearest(columns []Box, b Box) int {
	first, last := overlapped(columns, b)
	best := min(first, len(columns)-1)
	for c := max(min(first, last), 0); c <= min(max(first, last), len(columns)-1); c++ {
		if columns[c].overlapX(b) > columns[best].overlapX(b) {
			best = c
		}
	}
	return best
}

func (l tableLine) has(c int) bool { return len(l.cells[c].words) > 0 }

func (l tableLine) hasValues() bool {
	return slices.ContainsFunc(l.cells[1:], func(c lineCell) bool { return len(c.words) > 0 })
}

func (l tableLine) hasAmounts() bool {
	return slices.ContainsFunc(l.cells[1:], func(c lineCell) bool { return c.content == amount })
}

// A rowMaker decides which lines of a table's body make one row.
type rowMaker struct {
	columns []Box
	lines   []tableLine
	// parted is true of each line that a rule, a shade or extra white sets off from the one above.
	parted []bool
	// isBanded is true if such marks part nearly every row from the next.
	isBanded bool
}

func (f *frame) bodyRows(lines []*line, columns []Box) [][]draftCell {
	m := rowMaker{columns: columns}
	for _, l := range lines {
		m.lines = append(m.lines, placeLine(l, columns))
	}
	m.parted = f.ruledLines(m.lines)
	if !m.bandsAreRows() || slices.ContainsFunc(m.lines, tableLine.hasAmounts) {
		markSpacedLines(lines, m.parted)
	}
	m.isBanded = m.bandsAreRows()

	var rows [][]draftCell
	start := 0
	for i, l := range m.lines {
		if i == 0 || !m.continuesRow(start, i) {
			rows = append(rows, make([]draftCell, len(columns)))
			start = i
		}
		row := rows[len(rows)-1]
		for c, cell := range l.cells {
			row[c].words = append(row[c].words, cell.words...)
			row[c].across = max(row[c].across, cell.across)
		}
	}
	f.mergeGroupLabels(rows, columns)
	return rows
}

// ruledLines reports for each line whether a rule or a shade sets it off from the one above.
func (f *frame) ruledLines(lines []tableLine) []bool {
	ruled := make([]bool, len(lines))
	for i := 1; i < len(lines); i++ {
		above, l := lines[i-1], lines[i]
		isUnder := func(p phrase) bool { return f.separates(above.Box, l.Box, p.Left+l.size/2) }
		ruled[i] = isUnder(l.phrases[0]) || len(l.phrases) > 1 && l.phrases[1].content == wording && isUnder(l.phrases[1])
	}
	return ruled
}

// markSpacedLines marks the lines that have more white above them than a wrapped line would.
func markSpacedLines(lines []*line, marks []bool) {
	tightest := 1.0
	for i := 1; i < len(lines); i++ {
		if gap := gapAbove(lines, i); gap > -0.15 {
			tightest = min(tightest, gap)
		}
	}
	for i := 1; i < len(lines); i++ {
		marks[i] = marks[i] || gapAbove(lines, i) > min(tightest+0.3, 0.95)
	}
}

// mergeGroupLabels finds the labels in the first column that stand for several rows,
// which the rules between those rows stop short of.
func (f *frame) mergeGroupLabels(rows [][]draftCell, columns []Box) {
	if len(columns) < 3 || len(rows) < 3 {
		return
	}
	x := columns[0].centreX()
	var starts []int
	var above Box
	for r, row := range rows {
		if len(row[1].words) == 0 || row[1].isAmount() {
			return
		}
		box := bounds(row[1].words)
		switch {
		case r == 0 || f.separates(above, box, x):
			starts = append(starts, r)
		case !f.separates(above, box, box.Left+1):
			return
		}
		above = box
	}
	for i, start := range starts {
		end := len(rows)
		if i+1 < len(starts) {
			end = starts[i+1]
		}
		label := &rows[start][0]
		for _, row := range rows[start+1 : end] {
			label.words = append(label.words, row[0].words...)
			row[0] = draftCell{}
		}
		label.down = end - start - 1
	}
}

func (m rowMaker) bandsAreRows() bool {
	var parted, unparted int
	sincePart := 0
	for i, l := range m.lines {
		if m.parted[i] {
			parted++
			sincePart = 0
		}
		if l.hasAmounts() || l.has(0) && l.hasValues() && !startsLower(l.first().text) {
			if sincePart > 0 {
				unparted++
			}
			sincePart++
		}
	}
	return parted >= 2 && parted >= 3*unparted
}

// above returns the last text in column c of the row so far.
func (m rowMaker) above(start, i, c int) (phrase, bool) {
	for j := i - 1; j >= start; j-- {
		if m.lines[j].has(c) {
			return m.lines[j].cells[c].phrase, true
		}
	}
	return phrase{}, false
}

// continuesRow reports whether the line at i is part of the row that began at start.
func (m rowMaker) continuesRow(start, i int) bool {
	l, row := m.lines[i], m.lines[start:i]
	for c := 1; c < len(m.columns); c++ {
		if above, ok := m.above(start, i, c); ok && l.has(c) && min(above.content, l.cells[c].content) != wording {
			return false
		}
	}
	if l.overlapY(m.lines[i-1].Box) > 0.2*l.size && !m.parted[i] { // one is centred beside the other
		return true
	}
	label, hasLabel := m.above(start, i, 0)
	hasValues := slices.ContainsFunc(row, tableLine.hasValues)
	switch {
	case m.parted[i]:
		return !hasValues && l.has(0) && (isUnfinished(label)) && l.Top-label.Bottom < 0.7*l.size
	case !hasValues && !l.has(0):
		return lastRune(label.last().text) != ':'
	case !hasValues && m.isFirstChild(i, label):
		return false
	case !hasValues:
		return m.wraps(label, l.cells[0].phrase, 0) || m.isBanded && !isSectionLabel(label, l.cells[0].phrase) && m.isLong(label, 0)
	case !l.hasValues():
		return hasLabel && m.endsLabel(start, i, label)
	case l.hasAmounts() && slices.ContainsFunc(row, tableLine.hasAmounts):
		return false
	}

	var wrapped, fresh int
	var isMidSentence bool
	for c := range m.columns {
		if !l.has(c) {
			continue
		}
		above, ok := m.above(start, i, c)
		switch {
		case ok && m.wraps(above, l.cells[c].phrase, c):
			wrapped++
			isMidSentence = isMidSentence || c > 0 && len(above.words) >= 8 && !endsSentence(above.last().text) && startsLower(l.cells[c].first().text)
		case ok || c == 0:
			fresh++
		}
	}
	if !l.has(0) {
		return m.isBanded || wrapped > 0 || !l.hasAmounts() && filled(l) < len(m.columns)-1
	}
	if !hasLabel && start == 0 && !l.hasAmounts() {
		return true // the heading of the labels is shorter than the others
	}
	isMidLabel := hasLabel && startsLower(l.first().text) && !startsLower(row[0].first().text)
	return isMidLabel || isMidSentence && !l.hasAmounts() || m.isBanded && (wrapped >= fresh || !l.hasAmounts())
}

// isFirstChild reports whether the line at i is the first of several that are indented under a label.
func (m rowMaker) isFirstChild(i int, label phrase) bool {
	l := m.lines[i]
	if startsLower(l.first().text) || isUnfinished(label) || i+1 == len(m.lines) {
		return false
	}
	return l.Left > label.Left+0.3*l.size && m.lines[i+1].Left > l.Left-0.2*l.size && m.lines[i+1].has(0)
}

func filled(l tableLine) int {
	count := 0
	for c := range l.cells {
		if l.has(c) {
			count++
		}
	}
	return count
}

// endsLabel tells the end of a label whose figures are on its first line from the
// start of the next label.
func (m rowMaker) endsLabel(start, i int, label phrase) bool {
	l := m.lines[i]
	p := l.cells[0].phrase
	isLastInBand := i+1 == len(m.lines) || m.parted[i+1]
	switch {
	case startsLower(p.first().text) && !startsLower(m.lines[start].first().text), breaksOff(label.last().text), !m.lines[i-1].has(0):
		return true
	case isSectionLabel(label, p), lastRune(p.last().text) == ':':
		return false
	case isLastInBand:
		return m.isBanded || m.wraps(label, p, 0)
	}
	next := m.lines[i+1]
	if m.isBanded && !next.hasValues() {
		return true
	}
	isIndented := p.Left > label.Left+0.3*l.size && next.Left < p.Left-0.3*l.size
	return isIndented && (m.wraps(label, p, 0) || firstRune(p.first().text) == '(' || m.isLong(label, 0))
}

// isSectionLabel reports whether a heads the rows below it, of which b is the first.
func isSectionLabel(a, b phrase) bool {
	return strings.ContainsRune(":：", lastRune(a.last().text)) || isBold(a.words) != isBold(b.words) || isCapitals(a) && !isCapitals(b)
}

func isCapitals(p phrase) bool {
	return !slices.ContainsFunc(p.words, func(w *word) bool { return strings.ToUpper(w.text) != w.text }) &&
		slices.ContainsFunc(p.words, func(w *word) bool { return strings.ToLower(w.text) != w.text })
}

// wraps reports whether b goes on with the text a above it, in column c.
func (m rowMaker) wraps(a, b phrase, c int) bool {
	switch {
	case strings.ContainsRune(":：", lastRune(a.last().text)):
		return false
	case startsLower(b.first().text), isUnfinished(a):
		return true
	case isSectionLabel(a, b):
		return false
	}
	room := b.first().Width() + a.first().size/2
	if isWide(firstRune(b.first().text)) {
		room = a.first().size
	}
	return a.Right+room > m.columns[c].Right && m.isLong(a, c)
}

// isUnfinished reports whether a cell could not end with a phrase, as when it leaves a bracket open.
func isUnfinished(p phrase) bool {
	if last := p.last().text; breaksOff(last) || lastRune(last) == ';' {
		return true
	}
	depth := 0
	for _, w := range p.words {
		depth += strings.Count(w.text, "(") - strings.Count(w.text, ")")
	}
	return depth > 0
}

// isLong reports whether a phrase takes most of the room that column c has.
func (m rowMaker) isLong(p phrase, c int) bool {
	right := m.columns[c].Right
	if c+1 < len(m.columns) {
		right = m.columns[c+1].Left
	}
	return p.Right-m.columns[c].Left > 0.62*(right-m.columns[c].Left) && (len(p.words) > 1 || isWide(lastRune(p.last().text)))
}
