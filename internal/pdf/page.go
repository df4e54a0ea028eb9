package pdf

import "github.com/shirabe-agent/shirabe/internal/layout"

// A page is one that is open in a sandbox.
type page struct {
	*sandbox
	handle pointer

	// toDisplay takes the page's own coordinates to those of the page as a viewer
	// shows it: cropped, turned, and measured from the top left.
	toDisplay matrix
	bounds    layout.Box
}

// openPage opens the page at an index from 0. The caller must close it.
func (s *sandbox) openPage(index int) (*page, error) {
	s.startStep()
	p := &page{sandbox: s, handle: s.call(loadPage, s.document, uint32(index))}
	if p.handle == 0 {
		return nil, ErrDamaged
	}
	s.call(getPageBox, p.handle, s.out)
	left, top, right, bottom := s.outFloat(0), s.outFloat(1), s.outFloat(2), s.outFloat(3)
	switch s.call(getPageRotation, p.handle) {
	case 1:
		p.toDisplay = matrix{0, 1, 1, 0, -bottom, -left}
	case 2:
		p.toDisplay = matrix{-1, 0, 0, 1, right, -bottom}
	case 3:
		p.toDisplay = matrix{0, -1, -1, 0, top, right}
	default:
		p.toDisplay = matrix{1, 0, 0, -1, -left, top}
	}
	p.bounds = p.toDisplay.box(left, top, right, bottom)
	return p, nil
}

func (p *page) close() { p.call(closePage, p.handle) }
