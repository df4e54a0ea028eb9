package pdf

import (
	"bytes"
	"image"
	"math"
	"slices"

	"github.com/shirabe-agent/shirabe/internal/layout"
)

// findHidden returns the runs that a viewer does not show. It reports whether the page is
// a scan with recognised text behind it, which is the page's text and not hidden.
//
// Geometry only raises a suspicion, since a shape may be clipped, patterned or
// blended. The page is then drawn with and without the suspects, and compared.
func (s *scene) findHidden(runs []run, glyphs int) (hidden []run, recognised bool) {
	const smallestSeen = 1 // points
	var suspects, behind []run
	for _, r := range runs {
		switch {
		case r.box == layout.Box{} || s.ctx.Err() != nil:
		case r.box.Grown(1).Intersect(s.bounds).Area() == 0, r.size < smallestSeen:
			hidden = append(hidden, r)
		case r.isUnlit && s.isOnPicture(r.box):
			behind = append(behind, r)
		case r.isUnlit:
			hidden = append(hidden, r)
		case r.inLayer || s.mayBeHidden(r):
			suspects = append(suspects, r)
		}
	}
	for _, r := range s.unseen(suspects) {
		if !r.inLayer && s.isUnderScan(r) {
			behind = append(behind, r)
		} else {
			hidden = append(hidden, r)
		}
	}
	count := 0
	for _, r := range behind {
		count += r.to - r.from
	}
	if 2*count > glyphs {
		return hidden, true
	}
	return append(hidden, behind...), false
}

// setAside marks the glyphs of hidden runs, and reads the rest of the page again without
// them. PDFium drops a character that is drawn where the same one already is, so
// "35" written over a hidden "30" would otherwise read as "5".
func (r *glyphReader) setAside(hidden []run) error {
	var glyphs []layout.Glyph
	for _, run := range hidden {
		glyphs = append(glyphs, r.glyphs[run.from:run.to]...)
	}
	r.setActive(hidden, false)
	if err := r.readGlyphs(r.page, r.isTagged); err != nil {
		return err
	}
	for _, g := range glyphs {
		g.Hidden = true
		r.glyphs = append(r.glyphs, g)
	}
	return nil
}

func (p *page) setActive(runs []run, active bool) {
	var flag uint32
	if active {
		flag = 1
	}
	for _, r := range runs {
		p.call(setObjectActive, r.object, flag)
	}
}

func (s *scene) isOnPicture(box layout.Box) bool {
	return slices.ContainsFunc(s.drawing.Pictures, func(picture layout.Box) bool { return picture.Holds(box) })
}

// isUnderScan reports whether a picture of most of the page was drawn over a run.
func (s *scene) isUnderScan(r run) bool {
	return s.isOnPicture(r.box) && slices.ContainsFunc(s.paints[r.paintsBefore:], func(p paint) bool {
		return !p.isFlat && p.box.Area() > s.bounds.Area()/2
	})
}

// mayBeHidden reports whether a run is clipped away, is covered, or has the colour of what is behind it.
func (s *scene) mayBeHidden(r run) bool {
	if r.isClippedAway {
		return true
	}
	before := r.paintsBefore
	for _, over := range s.paints[before:] {
		if over.box.Holds(r.box) && over.box.Intersect(r.box).Area() > 0.7*r.box.Area() {
			return true
		}
	}
	for _, under := range slices.Backward(s.paints[:before]) {
		if under.box.Holds(r.box) {
			return under.isFlat && r.colour.resembles(under.colour.rgb)
		}
	}
	return r.colour.resembles(layout.White)
}

// unseen returns those of the suspects without which the page looks the same.
func (s *scene) unseen(suspects []run) []run {
	const side = 1000
	if len(suspects) == 0 {
		return nil
	}
	with := s.render(side, false)
	s.setActive(suspects, false)
	without := s.render(side, false)
	s.setActive(suspects, true)
	scale := float64(with.Rect.Dx()) / s.bounds.Width()
	return slices.DeleteFunc(suspects, func(r run) bool {
		// The tail of a white letter may cross a rule without the letter being legible.
		upright := r.direction.Upright(r.box)
		upright.Bottom = upright.Top + layout.Ascent*upright.Height()
		box := r.direction.OnPage(upright)
		area := image.Rect(
			int(box.Left*scale), int(box.Top*scale),
			int(math.Ceil(box.Right*scale)), int(math.Ceil(box.Bottom*scale)),
		)
		return differ(with, without, area.Intersect(with.Rect))
	})
}

// differ reports whether the eye could tell two images apart within an area.
func differ(a, b *image.RGBA, area image.Rectangle) bool {
	for y := area.Min.Y; y < area.Max.Y; y++ {
		from, to := a.PixOffset(area.Min.X, y), a.PixOffset(area.Max.X, y)
		if bytes.Equal(a.Pix[from:to], b.Pix[from:to]) {
			continue
		}
		for i := from; i < to; i++ {
			if max(a.Pix[i], b.Pix[i])-min(a.Pix[i], b.Pix[i]) > faintest {
				return true
			}
		}
	}
	return false
}
