package layout

// A Box is a rectangle in points, measured from the top left of the page.
type Box struct{ Left, Top, Right, Bottom float64 }

// Width is the distance from Left to Right.
func (b Box) Width() float64 { return b.Right - b.Left }

// Height is the distance from Top to Bottom.
func (b Box) Height() float64 { return b.Bottom - b.Top }

// Area is zero for a box that is empty or inside out.
func (b Box) Area() float64 { return max(b.Width(), 0) * max(b.Height(), 0) }

// Union returns the smallest box around both. The zero Box stands for no box.
func (b Box) Union(c Box) Box {
	switch {
	case b == Box{}:
		return c
	case c == Box{}:
		return b
	}
	return Box{min(b.Left, c.Left), min(b.Top, c.Top), max(b.Right, c.Right), max(b.Bottom, c.Bottom)}
}

// Intersect returns what both boxes cover. It has no area if they are apart.
func (b Box) Intersect(c Box) Box {
	return Box{max(b.Left, c.Left), max(b.Top, c.Top), min(b.Right, c.Right), min(b.Bottom, c.Bottom)}
}

// Holds reports whether the centre of c is in b.
func (b Box) Holds(c Box) bool { return b.holdsPoint(c.centreX(), c.centreY()) }

func (b Box) holdsPoint(x, y float64) bool {
	return x >= b.Left && x <= b.Right && y >= b.Top && y <= b.Bottom
}

func (b Box) centreX() float64 { return (b.Left + b.Right) / 2 }
func (b Box) centreY() float64 { return (b.Top + b.Bottom) / 2 }

// overlapX is the width that both boxes share, or minus the gap between them.
func (b Box) overlapX(c Box) float64 { return min(b.Right, c.Right) - max(b.Left, c.Left) }

// overlapY is the height that both boxes share, or minus the gap between them.
func (b Box) overlapY(c Box) float64 { return min(b.Bottom, c.Bottom) - max(b.Top, c.Top) }

// Grown returns b with each side moved outward.
func (b Box) Grown(by float64) Box { return Box{b.Left - by, b.Top - by, b.Right + by, b.Bottom + by} }

// A Direction is the way that text runs on the page.
type Direction uint8

// Each direction is a quarter turn clockwise from the one before.
const (
	Rightward Direction = iota
	Downward
	Leftward // upside down
	Upward
)

// Upright turns a box so that text in this direction runs rightward and its lines
// follow downward. Vertical Japanese, whose lines follow leftward, is Downward.
func (d Direction) Upright(b Box) Box {
	switch d {
	case Downward:
		return Box{b.Top, -b.Right, b.Bottom, -b.Left}
	case Leftward:
		return Box{-b.Right, -b.Bottom, -b.Left, -b.Top}
	case Upward:
		return Box{-b.Bottom, b.Left, -b.Top, b.Right}
	}
	return b
}

// OnPage undoes Upright.
func (d Direction) OnPage(b Box) Box { return ((4 - d) % 4).Upright(b) }
