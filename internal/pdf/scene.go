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
	// maxShapes is how many rules, fills or curves of a page are kept. A page with more is a map.
	maxShapes = 100_000
	// faintest is the least difference in red, green or blue that is taken to be seen.
	faintest = 12
)

// A scene is everything on a page but its glyphs.
type scene struct {
	*page
	drawing *layout.Drawing

	paints  []paint
	bars    []bar
	runs    map[pointer]*run // by their objects
	lastRun *run
	// doubled gives, by the box of an f, how far on a second one stands that PDFium left out.
	doubled map[layout.Box]float64
	// clip is the part of the page in which the object being read can show.
	clip layout.Box
	// clipBounds remembers the clipping paths that many objects share, by their first segment.
	clipBounds map[pointer]layout.Box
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

// readScene adds the page's rules, fills, curves and pictures to drawing, and
// tells each run where it stands among them.
func (p *page) readScene(drawing *layout.Drawing, runs []run) *scene {
	s := &scene{
		page: p, drawing: drawing, runs: make(map[pointer]*run, len(runs)),
		clipBounds: map[pointer]layout.Box{}, doubled: map[layout.Box]float64{},
	}
	for i := range runs {
		s.runs[runs[i].object] = &runs[i]
	}
	for i := range p.count(countPageObjects, p.handle) {
		s.addObject(p.call(getPageObject, p.handle, uint32(i)), p.toDisplay, p.bounds)
	}
	s.clip = p.bounds
	for _, b := range s.bars {
		if !s.isUnseen(b) {
			s.addRule(b.box)
		}
	}
	return s
}

// addObject is recursive, to a depth that PDFium limits.
func (s *scene) addObject(object pointer, toDisplay matrix, clip layout.Box) {
	if r, ok := s.runs[object]; ok {
		// The letters of a line are clipped alike, and there are many of them.
		if !r.isContinued || r.box.Intersect(s.clip).Area() == 0 {
			s.clip = clip.Intersect(s.clipOf(object, toDisplay))
		}
		if s.lastRun != nil {
			r.order = s.lastRun.order + 1
		}
		s.lastRun = r
		r.paintsBefore = len(s.paints)
		r.isClippedAway = r.box.Grown(r.size/2).Intersect(s.clip).Area() == 0
		return
	}
	clip = clip.Intersect(s.clipOf(object, toDisplay))
	s.clip = clip
	switch kind := s.call(getObjectType, object); kind {
	case textObject:
		s.noteDoubled(object, toDisplay)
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

// boundsOf returns the part of the page that an object covers.
func (s *scene) boundsOf(object pointer, toDisplay matrix) layout.Box {
	s.call(getObjectBounds, object, s.out, s.out+4, s.out+8, s.out+12)
	return s.outBox(toDisplay).Intersect(s.clip)
}

func isThin(b layout.Box) bool { return min(b.Width(), b.Height()) <= thickestRule }

func (s *scene) addRule(box layout.Box) {
	box = box.Intersect(s.clip)
	if box.Width() >= 0 && box.Height() >= 0 && len(s.drawing.Rules) < maxShapes {
		s.drawing.Rules = append(s.drawing.Rules, box)
	}
}

func (c colour) isLight() bool { return c.rgb>>16+c.rgb>>8&0xff+c.rgb&0xff > 3*128 }
