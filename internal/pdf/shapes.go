package pdf

import (
	"math"

	"github.com/shirabe-agent/shirabe/internal/layout"
)

// The values of FPDFPageObj_GetType.
const (
	textObject = 1 + iota
	pathObject
	imageObject
	shadingObject
	formObject
)

const (
	// thickestRule is the width in points past which a bar is a fill and not a line.
	thickestRule = 3
	// maxSegments is the length past which a path is taken as a curve without being read.
	maxSegments = 4000
	// faintest is the least difference in red, green or blue that is taken to be seen.
	faintest = 12
)

// A scene is everything on a page but its glyphs.
type scene struct {
	*page
	drawing *layout.Drawing

	paints []paint
	bars   []bar
	texts  map[pointer]textPlace
	// clip is the part of the page in which the object being read can show.
	clip layout.Box
	// clipBounds remembers the clipping paths that many objects share, by their first segment.
	clipBounds map[pointer]layout.Box
}

// A textPlace is where a text object stands in the scene.
type textPlace struct {
	paintsBefore int
	clip         layout.Box
}

// A paint is an area that is drawn over whatever was there.
type paint struct {
	box    layout.Box
	colour colour // unknown for a picture or a gradient
	isFlat bool   // it is a rectangle of one opaque colour
}

// A colour is 0xRRGGBB, with an opacity from 0 to 255.
type colour struct{ rgb, alpha uint32 }

func (p *page) colourOf(f function, object pointer) (colour, bool) {
	if p.call(f, object, p.out, p.out+4, p.out+8, p.out+12) == 0 {
		return colour{alpha: 255}, false
	}
	return colour{p.outWord(0)<<16 | p.outWord(1)<<8 | p.outWord(2), p.outWord(3)}, true
}

// resembles reports whether the eye could hardly tell c from the colour rgb.
func (c colour) resembles(rgb uint32) bool {
	for shift := 0; shift < 24; shift += 8 {
		difference := int(c.rgb>>shift&0xff) - int(rgb>>shift&0xff)
		if difference > faintest || difference < -faintest {
			return false
		}
	}
	return true
}

// readScene adds the page's rules, fills, curves and pictures to drawing.
func (p *page) readScene(drawing *layout.Drawing) *scene {
	count := p.count(countPageObjects, p.handle)
	s := &scene{page: p, drawing: drawing, texts: make(map[pointer]textPlace, count), clipBounds: map[pointer]layout.Box{}}
	for i := range count {
		s.addObject(p.call(getPageObject, p.handle, uint32(i)), p.toDisplay, p.bounds)
	}
	for _, b := range s.bars {
		if !s.isUnseen(b) {
			drawing.Rules = append(drawing.Rules, b.box)
		}
	}
	return s
}

// addObject is recursive, to a depth that PDFium limits.
func (s *scene) addObject(object pointer, toDisplay matrix, clip layout.Box) {
	clip = clip.Intersect(s.clipOf(object, toDisplay))
	s.clip = clip
	switch kind := s.call(getObjectType, object); kind {
	case textObject:
		s.texts[object] = textPlace{len(s.paints), clip}
	case pathObject:
		s.addPath(object, toDisplay)
	case imageObject, shadingObject:
		box := s.boundsOf(object, toDisplay)
		switch {
		case box.Area() == 0:
		case isThin(box) && max(box.Width(), box.Height()) > thickestRule:
			s.addRule(box)
		default:
			s.paints = append(s.paints, paint{box: box})
			if kind == imageObject {
				s.drawing.Pictures = append(s.drawing.Pictures, box)
			}
		}
	case formObject:
		s.call(getObjectMatrix, object, s.out)
		inner := s.outMatrix().then(toDisplay)
		for i := range s.count(countFormObjects, object) {
			s.addObject(s.call(getFormObject, object, uint32(i)), inner, clip)
		}
	}
}

// clipOf returns the bounds of the paths that an object is clipped to. Browsers draw
// a short border as a long one that is mostly clipped away.
func (s *scene) clipOf(object pointer, toDisplay matrix) layout.Box {
	box := s.bounds
	clip := s.call(getClip, object)
	for path := range uint32(s.count(countClipPaths, clip)) {
		key := s.call(getClipSegment, clip, path, 0)
		bounds, ok := s.clipBounds[key]
		if !ok {
			bounds = layout.Box{Left: math.Inf(1), Top: math.Inf(1), Right: math.Inf(-1), Bottom: math.Inf(-1)}
			for i := range uint32(s.count(countClipSegments, clip, path)) {
				at := s.pointOf(s.call(getClipSegment, clip, path, i), toDisplay)
				bounds = layout.Box{Left: min(bounds.Left, at.x), Top: min(bounds.Top, at.y), Right: max(bounds.Right, at.x), Bottom: max(bounds.Bottom, at.y)}
			}
			s.clipBounds[key] = bounds
		}
		box = box.Intersect(bounds)
	}
	return box
}

func (s *scene) pointOf(segment pointer, toDisplay matrix) point {
	s.call(getSegmentPoint, segment, s.out, s.out+4)
	x, y := toDisplay.point(s.outFloat(0), s.outFloat(1))
	return point{x: x, y: y}
}

// boundsOf returns the part of the page that an object covers.
func (s *scene) boundsOf(object pointer, toDisplay matrix) layout.Box {
	s.call(getObjectBounds, object, s.out, s.out+4, s.out+8, s.out+12)
	return s.outBox(toDisplay).Intersect(s.clip)
}

func isThin(b layout.Box) bool { return min(b.Width(), b.Height()) <= thickestRule }

func (s *scene) addRule(box layout.Box) {
	box = box.Intersect(s.clip)
	if box.Width() >= 0 && box.Height() >= 0 {
		s.drawing.Rules = append(s.drawing.Rules, box)
	}
}

// A pen is how a path is painted.
type pen struct {
	fills, strokes bool
	fill           colour
	isPlain        bool // the fill is a colour, and not a pattern
}

func (s *scene) addPath(object pointer, toDisplay matrix) {
	s.call(getDrawMode, object, s.out, s.out+4)
	pen := pen{fills: s.outWord(0) != 0, strokes: s.outWord(1) != 0}
	bounds := s.boundsOf(object, toDisplay)
	if bounds.Width() < 0 || bounds.Height() < 0 {
		return
	}
	if pen.fills {
		pen.fill, pen.isPlain = s.colourOf(getFillColour, object)
		pen.fills = pen.fill.alpha > 0
	}
	if pen.strokes {
		stroke, _ := s.colourOf(getStrokeColour, object)
		pen.strokes = stroke.alpha > 0 && !s.isUnseen(bar{bounds, stroke, len(s.paints)}) && !(pen.fills && stroke == pen.fill && !isThin(bounds))
	}
	if !pen.fills && !pen.strokes {
		return
	}
	if isThin(bounds) && pen.fills && !pen.strokes {
		s.bars = append(s.bars, bar{bounds, pen.fill, len(s.paints)})
		return
	}
	// PDFium can be far out in the bounds of a stroke, so even a thin one is read point by point.
	count := s.count(countSegments, object)
	if count > maxSegments {
		s.addCurve(bounds, pen)
		return
	}
	s.call(getObjectMatrix, object, s.out)
	s.addFigures(object, count, s.outMatrix().then(toDisplay), pen)
}

// A bar is a thin shape, which is a rule if it can be seen.
type bar struct {
	box          layout.Box
	colour       colour
	paintsBefore int
}

// isUnseen reports whether a bar has the colour of what lies around it. Shaded
// rows are padded with such bars, and made of cells that are as thin.
func (s *scene) isUnseen(b bar) bool {
	const nearby = 100
	line, c := b.box, b.colour
	if !c.isLight() {
		return false
	}
	near := line.Grown(1)
	isOnPaint := false
	for _, under := range s.paints[max(b.paintsBefore-nearby, 0):min(b.paintsBefore+nearby, len(s.paints))] {
		shared := near.Intersect(under.box)
		runsAlong := shared.Area() > 0 && max(shared.Width(), shared.Height()) > min(max(line.Width(), line.Height())/2, 2*thickestRule)
		if !runsAlong || under.isFlat && under.colour.rgb == layout.White {
			continue
		}
		if !under.isFlat || !c.resembles(under.colour.rgb) {
			return false
		}
		isOnPaint = true
	}
	return c.rgb == layout.White || isOnPaint
}

func (c colour) isLight() bool { return c.rgb>>16+c.rgb>>8&0xff+c.rgb&0xff > 3*128 }

type point struct {
	x, y   float64
	curved bool // a curve leads to it
}

// addFigures reads a path, each of whose figures begins with a move.
func (s *scene) addFigures(object pointer, count int, toDisplay matrix, pen pen) {
	const curveTo, moveTo = 1, 2
	var figure []point
	for i := range count {
		segment := s.call(getSegment, object, uint32(i))
		kind := s.call(getSegmentType, segment)
		if kind == moveTo {
			s.addFigure(figure, pen)
			figure = figure[:0]
		}
		to := s.pointOf(segment, toDisplay)
		to.curved = kind == curveTo
		figure = append(figure, to)
	}
	s.addFigure(figure, pen)
}

func (s *scene) addFigure(figure []point, pen pen) {
	if len(figure) < 2 {
		return
	}
	bounds := boxAround(figure[0], figure[1])
	var edges []layout.Box
	var straight, bent float64
	for i, to := range figure[1:] {
		edge := boxAround(figure[i], to)
		bounds = bounds.Union(edge)
		if length := math.Hypot(edge.Width(), edge.Height()); to.curved || min(edge.Width(), edge.Height()) > 1 {
			bent += length
		} else {
			straight += length
			edges = append(edges, edge)
		}
	}
	// A box with rounded corners counts as a box.
	switch isBox := bent <= straight/4; {
	case isThin(bounds):
		s.addRule(bounds)
	case !isBox:
		s.addCurve(bounds, pen)
	default:
		if pen.fills {
			s.addFill(bounds, pen)
		}
		if pen.strokes {
			for _, edge := range edges {
				s.addRule(edge)
			}
		}
	}
}

func boxAround(a, b point) layout.Box {
	return layout.Box{Left: min(a.x, b.x), Top: min(a.y, b.y), Right: max(a.x, b.x), Bottom: max(a.y, b.y)}
}

func (s *scene) addFill(box layout.Box, pen pen) {
	box = box.Intersect(s.clip)
	if box.Area() == 0 {
		return
	}
	s.drawing.Fills = append(s.drawing.Fills, layout.Fill{Box: box, Colour: pen.fill.rgb})
	if pen.fill.alpha == 255 {
		s.paints = append(s.paints, paint{box: box, colour: pen.fill, isFlat: pen.isPlain})
	}
}

func (s *scene) addCurve(box layout.Box, pen pen) {
	box = box.Intersect(s.clip)
	s.drawing.Curves = append(s.drawing.Curves, box)
	if pen.fills {
		s.paints = append(s.paints, paint{box: box})
	}
}
