package pdf

import (
	"math"

	"github.com/shirabe-agent/shirabe/internal/layout"
)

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
		isEdgeOfFill := pen.fills && stroke == pen.fill && !isThin(bounds)
		pen.strokes = stroke.alpha > 0 && !isEdgeOfFill && !s.isUnseen(bar{bounds, stroke, len(s.paints)})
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

type point struct {
	x, y   float64
	curved bool // a curve leads to it
}

func (s *scene) pointOf(segment pointer, toDisplay matrix) point {
	s.call(getSegmentPoint, segment, s.out, s.out+4)
	x, y := toDisplay.point(s.outFloat(0), s.outFloat(1))
	return point{x: x, y: y}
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
	if box.Area() == 0 || len(s.drawing.Fills) == maxShapes {
		return
	}
	s.drawing.Fills = append(s.drawing.Fills, layout.Fill{Box: box, Colour: pen.fill.rgb})
	if pen.fill.alpha == 255 {
		s.paints = append(s.paints, paint{box: box, colour: pen.fill, isFlat: pen.isPlain})
	}
}

func (s *scene) addCurve(box layout.Box, pen pen) {
	if len(s.drawing.Curves) == maxShapes {
		return
	}
	box = box.Intersect(s.clip)
	s.drawing.Curves = append(s.drawing.Curves, box)
	if pen.fills {
		s.paints = append(s.paints, paint{box: box})
	}
}
