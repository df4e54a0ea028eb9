package pdf

import (
	"cmp"
	"fmt"
	"math"
	"unicode"
	"unicode/utf16"

	"github.com/shirabe-agent/shirabe/internal/layout"
)

// maxGlyphs bounds the work of laying out a page. A dense page has 10,000.
const maxGlyphs = 250_000

var errTooManyGlyphs = LimitError(fmt.Sprintf("the page has over %d characters", maxGlyphs))

// A run is the glyphs of one text object, which share a font, a size and a colour.
type run struct {
	object    pointer
	from, to  int // in the page's glyphs
	box       layout.Box
	font      *font
	size      float64
	direction layout.Direction
	isSlanted bool // it runs along neither side of the page
	isBold    bool
	isUnlit   bool // it is neither filled nor stroked, as the text behind a scan
	inLayer   bool // it is in a layer that may be switched off
	colour    colour
	tag       int32

	isContinued   bool // it carries on the line of the run before
	endsInF       bool
	isClippedAway bool
	order         int // its place among the runs, in the order of painting
	paintsBefore  int // how many of the scene's paints are under it
}

// A glyphReader reads the text of one page.
type glyphReader struct {
	*page
	text     pointer
	isTagged bool

	glyphs  []layout.Glyph
	runs    []run
	fonts   map[pointer]*font
	slanted slantedText

	outline  layout.Box // PDFium's box around the last glyph
	baseline float64
}

// readGlyphs reuses the memory of an earlier page's reader.
func (r *glyphReader) readGlyphs(p *page, isTagged bool) error {
	*r = glyphReader{page: p, isTagged: isTagged, glyphs: r.glyphs[:0], runs: r.runs[:0], fonts: map[pointer]*font{}}
	r.text = p.call(loadTextPage, p.handle)
	if r.text == 0 {
		return ErrDamaged
	}
	defer p.call(closeTextPage, r.text)
	count := uint32(p.count(countChars, r.text))
	if count > maxGlyphs {
		return errTooManyGlyphs
	}
	var space layout.Box // the last that was written since the last glyph
	for i := uint32(0); i < count; i++ {
		c := rune(p.call(getUnicode, r.text, i))
		if isBlank(c) {
			space = cmp.Or(r.spaceAt(i), space)
			continue
		}
		first := i
		if utf16.IsSurrogate(c) && i+1 < count {
			i++
			c = utf16.DecodeRune(c, rune(p.call(getUnicode, r.text, i)))
		}
		if !isZeroWidth(c) {
			r.addGlyph(first, c, space)
			space = layout.Box{}
		}
	}
	return nil
}

// isBlank includes the two control characters with which InDesign marks an indent.
func isBlank(c rune) bool { return unicode.IsSpace(c) || c == '\a' || c == '\b' }

// spaceAt returns the box of a space, or none for one that PDFium only guessed at.
// The layout guesses with more to go on.
func (r *glyphReader) spaceAt(index uint32) layout.Box {
	r.call(getCharInk, r.text, index, r.out, r.out+8, r.out+16, r.out+24)
	box := r.toDisplay.box(r.outDouble(0), r.outDouble(2), r.outDouble(1), r.outDouble(3))
	if box.Area() == 0 {
		return layout.Box{}
	}
	return box
}

func isZeroWidth(c rune) bool {
	return c == '\u200b' || c == '\ufeff' || c == '\u200e' || c == '\u200f'
}

func (r *glyphReader) addGlyph(index uint32, c rune, space layout.Box) {
	const lineEndHyphen, softHyphen = 2, 0xad // the first is PDFium's mark
	if c == softHyphen || c == lineEndHyphen && r.call(isHyphen, r.text, index) == 1 {
		c = '-'
	}
	r.call(getCharBox, r.text, index, r.out)
	outline := r.outBox(r.toDisplay)
	object := r.call(getCharObject, r.text, index)
	if last := r.lastRun(); last == nil || last.object != object {
		r.runs = append(r.runs, r.newRun(object, index, outline))
	}
	run := r.lastRun()
	isLevel := (run.to > run.from || run.isContinued) && outline.Top == r.outline.Top && outline.Bottom == r.outline.Bottom
	r.outline, run.endsInF = outline, c == 'f'
	c, isMapped := run.font.character(c, r.call(hasUnicodeMapError, r.text, index) != 1)
	if run.isSlanted {
		r.slanted.add(c, isMapped, space != layout.Box{}, outline, run.size)
		run.box = run.box.Union(outline)
		return
	}
	// Most letters stand on the baseline of the last and begin at their origin, which saves a call.
	x, y := outline.Left, r.baseline
	if !isLevel || run.direction != layout.Rightward || run.font.isItalic || c > 'z' || c == 'j' {
		r.call(getCharOrigin, r.text, index, r.out, r.out+8)
		x, y = r.toDisplay.point(r.outDouble(0), r.outDouble(1))
	}
	r.baseline = y
	box := run.glyphBox(x, y, outline)
	if sum := box.Left + box.Top + box.Right + box.Bottom; math.IsNaN(sum) || math.IsInf(sum, 0) {
		return
	}
	if c == 'f' && run.direction == layout.Rightward && box.Width() < 0.55*run.size {
		// PDFium's box takes in the hook of an f, which hangs over the space after it.
		box.Right = min(box.Right, box.Left+max(0.34*run.size, box.Width()-0.14*run.size))
	}
	spaced := space != layout.Box{} && r.isParting(space, box, run.direction)
	if !isMapped {
		run.font.unmapped = append(run.font.unmapped, len(r.glyphs))
	}
	r.glyphs = append(r.glyphs, layout.Glyph{Box: box, Rune: c, Tag: run.tag, Direction: run.direction, Spaced: spaced, Bold: run.isBold})
	run.to = len(r.glyphs)
	run.box = run.box.Union(box)
}

// isParting reports whether a space takes room between the last glyph and the next.
// Spaces from a neighbouring cell may be printed over a word.
func (r *glyphReader) isParting(space, next layout.Box, direction layout.Direction) bool {
	if len(r.glyphs) == 0 {
		return true
	}
	last := direction.Upright(r.glyphs[len(r.glyphs)-1].Box)
	space, next = direction.Upright(space), direction.Upright(next)
	room := next.Left - space.Left
	isOnLast := space.Left < (last.Left+last.Right)/2 && next.Left < last.Right+0.1*last.Height()
	return next.Left < last.Left || room > 0.08*next.Height() && !isOnLast
}

// newRun describes a text object, given its first character.
func (r *glyphReader) newRun(object pointer, index uint32, outline layout.Box) run {
	const strokeOnly, fillAndStroke, invisible, clipOnly = 1, 2, 3, 7
	n := run{object: object, from: len(r.glyphs), to: len(r.glyphs), font: r.fontOf(object)}

	if last := r.lastRun(); last != nil && last.isFollowedBy(n.font, r.outline, outline) {
		n.size, n.direction, n.isContinued = last.size, last.direction, true
	} else {
		r.call(getFontSize, object, r.out)
		size := r.outFloat(0)
		r.call(getCharMatrix, r.text, index, r.out)
		n.setGeometry(r.outMatrix().then(r.toDisplay), size, outline)
	}

	mode := r.call(getRenderMode, object)
	n.isBold = n.font.isBold || mode == fillAndStroke
	if mode == strokeOnly {
		n.colour, _ = r.colourOf(getStrokeColour, object)
	} else {
		n.colour, _ = r.colourOf(getFillColour, object)
	}
	n.isUnlit = mode == invisible || mode == clipOnly || n.colour.alpha == 0 && mode != fillAndStroke

	marks := r.count(countMarks, object)
	for i := range marks {
		n.inLayer = n.inLayer || r.markName(r.call(getMark, object, uint32(i))) == "OC"
	}
	if r.isTagged && marks > 0 {
		n.tag = int32(r.integer(getMarkedContentID, object)) + 1
	}
	return n
}

func (r *glyphReader) lastRun() *run {
	if len(r.runs) == 0 {
		return nil
	}
	return &r.runs[len(r.runs)-1]
}

// isFollowedBy reports whether a glyph carries on the run's line at the same size. Many
// files make an object of each letter, and this saves asking for the size of each.
func (n *run) isFollowedBy(f *font, last, outline layout.Box) bool {
	isLevel := outline.Top == last.Top && outline.Bottom == last.Bottom
	isNext := outline.Left > last.Left && outline.Left < last.Right+n.size
	return f == n.font && n.direction == layout.Rightward && !n.isSlanted && isLevel && isNext
}

func (r *glyphReader) markName(mark pointer) string {
	const sizeIndex = outBytes/4 - 1
	if r.call(getMarkName, mark, r.out, 4*sizeIndex, r.out+4*sizeIndex) == 0 {
		return ""
	}
	return decodeUTF16(r.view(r.out, min(r.outWord(sizeIndex), 4*sizeIndex)))
}

// setGeometry works out the run's size and direction from its matrix.
func (n *run) setGeometry(m matrix, fontSize float64, outline layout.Box) {
	const steepest = 0.15 // the slope of about 9 degrees
	dx, dy := m.a*fontSize, m.b*fontSize
	advance, height := outline.Width(), outline.Height()
	switch {
	case dx >= math.Abs(dy):
		n.direction = layout.Rightward
	case -dx >= math.Abs(dy):
		n.direction = layout.Leftward
	case dy > 0:
		n.direction, advance, height = layout.Downward, height, advance
	default:
		n.direction, advance, height = layout.Upward, height, advance
	}
	n.isSlanted = min(math.Abs(dx), math.Abs(dy)) > steepest*max(math.Abs(dx), math.Abs(dy))
	if scale := math.Hypot(m.a, m.b); scale > 0 {
		n.size = math.Abs(fontSize*(m.a*m.d-m.b*m.c)) / scale
	}
	// A Type 3 font has a scale of its own, which PDFium does not tell.
	if advance > 4*n.size && height > 2*n.size || max(advance, height) < n.size/12 {
		n.size = max(height, 1.8*advance)
	}
	n.size = max(n.size, 0.01)
}

// glyphBox returns the box of a glyph with its origin at x and y. Only the advance
// is taken from its outline, since fonts disagree wildly about their height.
func (n *run) glyphBox(x, y float64, outline layout.Box) layout.Box {
	above, below := layout.Ascent*n.size, (1-layout.Ascent)*n.size
	switch n.direction {
	case layout.Downward:
		return layout.Box{Left: x - below, Top: y, Right: x + above, Bottom: max(outline.Bottom, y)}
	case layout.Leftward:
		return layout.Box{Left: min(outline.Left, x), Top: y - below, Right: x, Bottom: y + above}
	case layout.Upward:
		return layout.Box{Left: x - above, Top: min(outline.Top, y), Right: x + below, Bottom: y}
	}
	return layout.Box{Left: x, Top: y - above, Right: max(outline.Right, x), Bottom: y + below}
}
