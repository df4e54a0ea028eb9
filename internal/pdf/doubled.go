package pdf

import (
	"math"

	"github.com/shirabe-agent/shirabe/internal/layout"
)

// PDFium leaves out a text object that mostly overlaps an equal one, since that is how
// some files make text bold. Where each letter is an object, the second f of an italic
// "affect" overlaps the first as much. This file puts it back.

// noteDoubled looks at a text object from which PDFium gave no glyph.
func (s *scene) noteDoubled(object pointer, toDisplay matrix) {
	r := s.lastRun
	if r == nil || !r.endsInF || r.to-r.from != 1 {
		return
	}
	first, second := s.boundsOf(r.object, toDisplay), s.boundsOf(object, toDisplay)
	isAlike := math.Abs(first.Width()-second.Width())+math.Abs(first.Top-second.Top) < 0.02*r.size
	if step := second.Left - first.Left; isAlike && step > 0.15*r.size && step < 0.5*r.size {
		s.doubled[r.box] = step
	}
}

func (s *scene) restoreDoubled(glyphs []layout.Glyph) []layout.Glyph {
	if len(s.doubled) == 0 {
		return glyphs
	}
	restored := make([]layout.Glyph, 0, len(glyphs)+len(s.doubled))
	for _, g := range glyphs {
		restored = append(restored, g)
		if g.Rune != 'f' {
			continue
		}
		if step, ok := s.doubled[g.Box]; ok {
			g.Box.Left, g.Box.Right, g.Spaced = g.Box.Left+step, g.Box.Right+step, false
			restored = append(restored, g)
		}
	}
	return restored
}
