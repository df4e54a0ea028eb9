package pdf

import "github.com/shirabe-agent/shirabe/internal/layout"

// A matrix takes the point (x, y) to (ax + cy + e, bx + dy + f), as in the PDF standard.
type matrix struct{ a, b, c, d, e, f float64 }

func (m matrix) point(x, y float64) (float64, float64) {
	return m.a*x + m.c*y + m.e, m.b*x + m.d*y + m.f
}

// then returns the matrix that applies m and then n.
func (m matrix) then(n matrix) matrix {
	e, f := n.point(m.e, m.f)
	return matrix{m.a*n.a + m.b*n.c, m.a*n.b + m.b*n.d, m.c*n.a + m.d*n.c, m.c*n.b + m.d*n.d, e, f}
}

// box returns the bounds of the rectangle with these opposite corners, once it is transformed.
func (m matrix) box(x0, y0, x1, y1 float64) layout.Box {
	return layout.Box{
		Left:   min(m.a*x0, m.a*x1) + min(m.c*y0, m.c*y1) + m.e,
		Top:    min(m.b*x0, m.b*x1) + min(m.d*y0, m.d*y1) + m.f,
		Right:  max(m.a*x0, m.a*x1) + max(m.c*y0, m.c*y1) + m.e,
		Bottom: max(m.b*x0, m.b*x1) + max(m.d*y0, m.d*y1) + m.f,
	}
}

// outBox transforms the rectangle in l.out, which is two opposite corners.
func (l *library) outBox(m matrix) layout.Box {
	return m.box(l.outFloat(0), l.outFloat(1), l.outFloat(2), l.outFloat(3))
}
