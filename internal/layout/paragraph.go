package layout

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// paragraphs joins the lines of one column into blocks.
func paragraphs(lines []*line, column Box) []Block {
	if len(lines) == 0 {
		return nil
	}
	m := measurement{column, usualLeading(lines)}
	var blocks []Block
	from := 0
	for i := 1; i <= len(lines); i++ {
		if i == len(lines) || !m.continues(lines, from, i) {
			blocks = append(blocks, newParagraph(lines[from:i]))
			from = i
		}
	}
	return blocks
}

// A measurement is how a column of text is set.
type measurement struct {
	Box
	// leading is the usual gap between the lines of a paragraph, as a share of their size.
	leading float64
}

func usualLeading(lines []*line) float64 {
	var gaps []float64
	for i, l := range lines[1:] {
		above := lines[i]
		isWrapped := startsLower(l.first().text) && !isMarker(l.first().text) || isWide(firstRune(l.first().text)) && above.Width() > 15*l.size
		if gap := (l.Top - above.Bottom) / l.size; isWrapped && !endsSentence(above.last().text) && gap < 2 {
			gaps = append(gaps, gap)
		}
	}
	if len(gaps) == 0 {
		return 0.3
	}
	slices.Sort(gaps)
	return max(gaps[len(gaps)/2], 0.1)
}

// continues reports whether the line at i carries on the paragraph that began at from.
func (m measurement) continues(lines []*line, from, i int) bool {
	a, b := lines[i-1], lines[i]
	size := max(a.size, b.size)
	gap := (b.Top - a.Bottom) / size
	isMidSentence := !endsSentence(a.last().text) && (startsLower(b.first().text) || breaksOff(a.last().text))
	isResized := math.Abs(a.size-b.size) > 0.13*size && (math.Abs(a.last().size-b.first().size) > 0.13*size || a.last().isScript())
	switch {
	case a.overlapX(b.Box) <= 0, isResized && (!isMidSentence || gap >= 0.5):
		return false
	case a.first().tagLevel != b.first().tagLevel, (a.isSpread() || b.isSpread()) && !isMidSentence:
		return false
	case startsItem(b) && (!isMidSentence || isBullet(b.first().text) || b.words[1].Left-b.first().Right > 0.5*size):
		return false
	case isMidSentence:
		return gap < max(m.leading+0.35, 0.7) || gap < 1.6 && m.isFull(lines, from, i) && startsLower(b.first().text)
	case gap > m.leading+0.3, isBold(a.words) != isBold(b.words) && a.last().bold != b.first().bold:
		return false
	case isBold(a.words) && !isBold(b.words) && i-from == 1 && a.Right < m.Right-4*size:
		return false
	}
	isCentred := math.Abs(a.centreX()-b.centreX()) < size && math.Abs(a.Left-b.Left) > size/2
	if isCentred && a.Left > m.Left+size {
		return a.Width() > 0.7*m.Width()
	}
	isHanging := i-from == 1 && (startsItem(a) || !endsSentence(a.last().text))
	isIndented := b.Left > a.Left+0.7*size && !isHanging
	isOutdented := b.Left < a.Left-0.7*size && i-from > 1
	return !isIndented && !isOutdented && m.isFull(lines, from, i)
}

// isFull reports whether the line before i had no room for the first word of the next.
func (m measurement) isFull(lines []*line, from, i int) bool {
	a, b := lines[i-1], lines[i]
	right := max(a.Right, b.Right)
	for _, l := range lines[max(from, i-4):min(i+3, len(lines))] {
		if math.Abs(l.size-a.size) < 0.1*a.size && math.Abs(l.Top-a.Top) < 5*a.size {
			right = max(right, l.Right)
		}
	}
	room := b.first().Width() + a.size
	if isWide(firstRune(b.first().text)) {
		room = 1.9 * a.size
	}
	if endsSentence(a.last().text) {
		room -= 0.6 * a.size
	} else {
		room += 0.05 * a.Width()
	}
	isLong := a.Width() > 0.55*m.Width() && a.Width() > 9*a.size || a.Width() > 22*a.size
	return isLong && a.Right+room > right
}

// isSpread reports whether a line has figures or wide gaps, as a row that is in no table does.
func (l *line) isSpread() bool {
	return l.isData() || len(l.phrases) > 1 && l.phrases[1].Left-l.phrases[0].Right > 4*l.size
}

func startsItem(l *line) bool {
	if len(l.words) < 2 {
		return firstRune(l.first().text) == '・'
	}
	marker, gap := l.first(), l.words[1].Left-l.first().Right
	// These also begin ordinary lines, unless a wide gap follows.
	isFigure := classify(marker.text) == amount && !isBullet(marker.text) && marker.text[0] != '(' && lastRune(marker.text) != '.'
	if (isFigure || marker.text == "o" || marker.text == "§") && gap < 0.45*l.size {
		return false
	}
	return marker.style&Raised != 0 || isMarker(marker.text) || firstRune(marker.text) == '・' || firstRune(marker.text) == '•'
}

var captionStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(?i:table|figure|fig\.|chart|exhibit) [A-Z]{0,3}[-.]?\d[\w.–-]*(?:$|[:.] | [^a-z])|(?:図表|図|表) ?[0-9０-９ⅠⅡⅢI])`)
})

func newParagraph(lines []*line) Block {
	first := lines[0]
	b := Block{size: first.size, bold: true, tagLevel: first.last().tagLevel}
	if len(first.words) > 1 && (first.first().text == "\ufffd" || first.first().text == "·") && first.words[1].text != "\ufffd" {
		first.first().text = "•"
	}
	b.Lines = writeLines(lines)
	for i, l := range lines {
		b.Box = b.Box.Union(b.Lines[i].Box)
		b.bold = b.bold && isBold(l.words)
	}
	switch {
	case first.first().style&Raised != 0:
		b.Kind = KindNote
	case startsItem(first):
		b.Kind = KindItem
	case len(lines) <= 4 && captionStart().MatchString(b.Lines[0].Spans[0].Text):
		b.Kind = KindCaption
	}
	return b
}

// joinAcrossColumns joins a paragraph that breaks off at the foot of a column to
// its end at the head of the next.
func joinAcrossColumns(blocks []Block) []Block {
	var joined []Block
	for _, b := range blocks {
		i := len(joined) - 1
		for i > 0 && joined[i].Kind == KindNote {
			i--
		}
		if i < 0 || !resumes(joined[i], b) {
			joined = append(joined, b)
			continue
		}
		last := &joined[i]
		last.Lines = append(last.Lines, b.Lines...)
		last.Box = last.Box.Union(b.Box)
	}
	return joined
}

func resumes(a, b Block) bool {
	if len(a.Lines) == 0 || b.Kind != KindParagraph || math.Abs(a.size-b.size) > 0.05*a.size || a.bold != b.bold {
		return false
	}
	end, start := a.Lines[len(a.Lines)-1], b.Lines[0]
	before, after := end.Spans[len(end.Spans)-1].Text, start.Spans[0].Text
	isInNextColumn := start.Box.Left > end.Box.Right && start.Box.Top < end.Box.Top
	isFullWide := isWide(lastRune(before)) && len(a.Lines) > 1 && end.Box.Right > a.Box.Right-a.size
	lastWord := before[strings.LastIndexByte(before, ' ')+1:]
	isMidSentence := !endsSentence(before) && (startsLower(after) || isFullWide || breaksOff(lastWord))
	return isInNextColumn && isMidSentence && end.Box.Width() > 8*a.size
}
