package ocr

import (
	"image"
	"math"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/shirabe-agent/shirabe/internal/layout"
)

// drawing sets the lines and rules of a page straight, and turns them into points.
func drawing(page image.Rectangle, dpi int, lines []line, rules []image.Rectangle) layout.Drawing {
	const pointsPerInch = 72
	scale := pointsPerInch / float64(dpi)
	d := layout.Drawing{Width: float64(page.Dx()) * scale, Height: float64(page.Dy()) * scale}
	slant := slantOf(lines)
	// straight turns a box back about the middle of the page.
	straight := func(b layout.Box) layout.Box {
		dx := slant * ((b.Top+b.Bottom)/2 - float64(page.Dy())/2)
		dy := -slant * ((b.Left+b.Right)/2 - float64(page.Dx())/2)
		return layout.Box{Left: (b.Left + dx) * scale, Top: (b.Top + dy) * scale, Right: (b.Right + dx) * scale, Bottom: (b.Bottom + dy) * scale}
	}
	for i, l := range lines {
		if l.hasJapanese() { // its letters fill the line, and Tesseract adds room for tails that they lack
			lines[i].size = min(l.size, l.box.Width(), l.box.Height())
		}
	}
	evenOutSizes(lines)
	for _, l := range lines {
		for _, g := range l.glyphs(slant) {
			g.Box = straight(g.Box)
			d.Glyphs = append(d.Glyphs, g)
		}
	}
	for _, r := range rules {
		d.Rules = append(d.Rules, straight(layout.Box{Left: float64(r.Min.X), Top: float64(r.Min.Y), Right: float64(r.Max.X), Bottom: float64(r.Max.Y)}))
	}
	return d
}

func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

// slantOf returns the slope at which the page lay in the scanner.
func slantOf(lines []line) float64 {
	const leastWords = 4
	var slopes []float64
	for _, l := range lines {
		if len(l.words) >= leastWords && l.hasBaseline && l.direction() == layout.Rightward {
			slopes = append(slopes, l.slope)
		}
	}
	return median(slopes)
}

// evenOutSizes gives one size to the lines that differ only by the error of
// measuring them, since a change of size would start a paragraph or a heading.
func evenOutSizes(lines []line) {
	const errorRatio = 1.3
	var all, advances []float64
	byParagraph := map[int][]float64{}
	for _, l := range lines {
		for range l.words {
			all = append(all, l.size)
			advances = append(advances, l.advance())
			byParagraph[l.paragraph] = append(byParagraph[l.paragraph], l.size)
		}
	}
	body, bodyAdvance := median(all), median(advances)
	for i, l := range lines {
		// A bullet or a speck makes a line taller, but not its letters wider.
		if l.size > body && l.advance() < 1.1*bodyAdvance {
			lines[i].size = body
		}
		for _, usual := range []float64{median(byParagraph[l.paragraph]), body} {
			if size := lines[i].size; size < usual*errorRatio && size > usual/errorRatio {
				lines[i].size = usual
			}
		}
	}
}

// advance returns the room that one of its Latin letters takes.
func (l line) advance() float64 {
	var length, letters float64
	for _, w := range l.words {
		length += max(w.box.Width(), w.box.Height())
		letters += widthOf(w.text)
	}
	return length / letters
}

// direction tells the way that a line runs from its shape and the order of its words.
func (l line) direction() layout.Direction {
	first, last := l.words[0], l.words[len(l.words)-1]
	isTall := l.isTall() && (len(l.words) > 1 || utf8.RuneCountInString(first.text) > 2)
	switch {
	case l.angle == 90:
		return layout.Upward
	case l.angle == 270, isTall:
		return layout.Downward
	case l.angle == 180 && last.box.Left <= first.box.Left:
		return layout.Leftward
	}
	return layout.Rightward
}

// glyphs spreads the letters of each word over its box, since Tesseract's boxes
// for single letters are not to be trusted.
func (l line) glyphs(slant float64) []layout.Glyph {
	direction := l.direction()
	var glyphs []layout.Glyph
	for _, w := range l.joinedWords(direction) {
		if direction == layout.Rightward {
			baseline := l.baselineAt((w.box.Left+w.box.Right)/2, slant)
			w.box.Top, w.box.Bottom = baseline-layout.Ascent*l.size, baseline+(1-layout.Ascent)*l.size
		}
		length, at := widthOf(w.text), 0.0
		for i, c := range w.text {
			width := widthOf(string(c))
			glyphs = append(glyphs, layout.Glyph{Box: l.slice(w.box, direction, at/length, (at+width)/length), Rune: c, Direction: direction, Spaced: i == 0})
			at += width
		}
	}
	return glyphs
}

// baselineAt takes the height of the baseline at the middle of the line, where it
// is surest, and goes on from there at the page's slant.
func (l line) baselineAt(x, slant float64) float64 {
	half := l.box.Width() / 2
	if l.hasJapanese() {
		return (l.box.Top+l.box.Bottom)/2 + (layout.Ascent-0.5)*l.size + slant*(x-l.box.Left-half)
	}
	return l.box.Bottom + l.offset + l.slope*half + slant*(x-l.box.Left-half)
}

// slice returns the stretch of a word's box between two fractions of its length.
func (l line) slice(b layout.Box, direction layout.Direction, from, to float64) layout.Box {
	if direction == layout.Leftward || direction == layout.Upward {
		from, to = 1-to, 1-from
	}
	switch direction {
	case layout.Downward, layout.Upward:
		middle := (l.box.Left + l.box.Right) / 2
		return layout.Box{Left: middle - l.size/2, Right: middle + l.size/2, Top: b.Top + from*b.Height(), Bottom: b.Top + to*b.Height()}
	case layout.Leftward:
		b.Top, b.Bottom = l.box.Bottom-l.size, l.box.Bottom
	}
	return layout.Box{Left: b.Left + from*b.Width(), Right: b.Left + to*b.Width(), Top: b.Top, Bottom: b.Bottom}
}

// joinedWords puts together the pieces into which Tesseract cuts Japanese, and the
// figures within it.
func (l line) joinedWords(direction layout.Direction) []word {
	hasJapanese := l.hasJapanese()
	words := []word{l.words[0]}
	for _, w := range l.words[1:] {
		last := &words[len(words)-1]
		both := last.box.Union(w.box)
		gap := both.Width() - last.box.Width() - w.box.Width()
		if direction == layout.Downward || direction == layout.Upward {
			gap = both.Height() - last.box.Height() - w.box.Height()
		}
		end, _ := utf8.DecodeLastRuneInString(last.text)
		start, _ := utf8.DecodeRuneInString(w.text)
		widest := math.Inf(-1)
		if isWide(end) || isWide(start) {
			widest = l.size
		} else if hasJapanese && (!unicode.IsLetter(end) || !unicode.IsLetter(start)) {
			widest = l.size / 5
		}
		if gap < widest {
			last.text, last.box = last.text+w.text, both
		} else {
			words = append(words, w)
		}
	}
	return words
}

func isWide(c rune) bool { return c >= 0x3000 && c <= 0x9FFF || c >= 0xFF00 && c <= 0xFF60 }

// widthOf is about how many Latin letters would take the room of text.
func widthOf(text string) float64 {
	width := 0.0
	for _, c := range text {
		width++
		if isWide(c) {
			width++
		}
	}
	return width
}
