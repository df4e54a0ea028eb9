package layout

import (
	"cmp"
	"slices"
	"sort"
)

// rules are the lines of a frame, each made whole from the pieces that it was drawn in.
type rules struct {
	across []Box // sorted from the top
	down   []Box // sorted from the left
}

func makeRules(pieces []Box, direction Direction) rules {
	var r rules
	for _, piece := range pieces {
		piece = direction.Upright(piece)
		isDot := max(piece.Width(), piece.Height()) < 2
		if isDot || piece.Width() >= piece.Height() {
			r.across = append(r.across, piece)
		}
		if isDot || piece.Width() < piece.Height() {
			r.down = append(r.down, transposed(piece))
		}
	}
	r.across, r.down = joinRules(r.across), joinRules(r.down)
	for i, rule := range r.down {
		r.down[i] = transposed(rule)
	}
	return r
}

func transposed(b Box) Box { return Box{b.Top, b.Left, b.Bottom, b.Right} }

// joinRules joins the horizontal pieces that touch, or that are the dashes of one line.
func joinRules(pieces []Box) []Box {
	const (
		level    = 0.6 // all in points
		touching = 1.0
		dash     = 5.0
		dashGap  = 3.0
		shortest = 3.0
	)
	byHeight := func(a, b Box) int { return cmp.Compare(a.centreY(), b.centreY()) }
	slices.SortFunc(pieces, byHeight)
	var joined []Box
	for len(pieces) > 0 {
		n := 1
		for n < len(pieces) && pieces[n].centreY()-pieces[0].centreY() <= level {
			n++
		}
		slices.SortFunc(pieces[:n], func(a, b Box) int { return cmp.Compare(a.Left, b.Left) })
		rule := pieces[0]
		for _, piece := range pieces[1:n] {
			if gap := piece.Left - rule.Right; gap <= touching || gap <= dashGap && piece.Width() <= dash {
				rule = rule.Union(piece)
				continue
			}
			joined = append(joined, rule)
			rule = piece
		}
		joined = append(joined, rule)
		pieces = pieces[n:]
	}
	joined = slices.DeleteFunc(joined, func(b Box) bool { return b.Width() < shortest })
	slices.SortStableFunc(joined, byHeight)
	return joined
}

// acrossBetween returns the horizontal rules from one height to another.
func (r rules) acrossBetween(top, bottom float64) []Box {
	from := sort.Search(len(r.across), func(i int) bool { return r.across[i].centreY() >= top })
	to := sort.Search(len(r.across), func(i int) bool { return r.across[i].centreY() > bottom })
	return r.across[from:max(from, to)]
}

// crossings counts the horizontal rules between two heights that span from left to right.
func (r rules) crossings(area Box) int {
	count := 0
	for _, rule := range r.acrossBetween(area.Top, area.Bottom) {
		if rule.Left <= area.Left && rule.Right >= area.Right {
			count++
		}
	}
	return count
}

// parts reports whether a vertical rule stands between two words of a line.
func (r rules) parts(a, b *word) bool {
	y := b.centreY()
	from := sort.Search(len(r.down), func(i int) bool { return r.down[i].centreX() >= a.Right-0.5 })
	for _, rule := range r.down[from:] {
		if rule.centreX() > b.Left+0.5 {
			break
		}
		if rule.Top < y && rule.Bottom > y {
			return true
		}
	}
	return false
}

// boxesOneSide reports whether the side of a box runs down an area: a vertical rule at
// whose ends horizontal rules stop.
func (r rules) boxesOneSide(area Box) bool {
	for _, side := range r.down {
		x := side.centreX()
		if x < area.Left || x > area.Right || side.overlapY(area) < 0.8*area.Height() {
			continue
		}
		isCorner := func(y float64) bool {
			near := r.acrossBetween(y-snap, y+snap)
			meets := func(rule Box) bool { return rule.Left < x+snap && rule.Right > x-snap }
			passes := func(rule Box) bool { return rule.Left < x-2*snap && rule.Right > x+2*snap }
			return slices.ContainsFunc(near, meets) && !slices.ContainsFunc(near, passes)
		}
		if isCorner(side.Top) && isCorner(side.Bottom) {
			return true
		}
	}
	return false
}

// shadeAt returns the colour of the page at a point.
func (f *frame) shadeAt(x, y float64) uint32 {
	for _, fill := range slices.Backward(f.fills) {
		if fill.Box.holdsPoint(x, y) {
			return fill.Colour
		}
	}
	return White
}

// separates reports whether a rule or a change of shade lies between two lines of
// text, at the place x. A rule that only underlines the upper one does not count.
func (f *frame) separates(above, below Box, x float64) bool {
	for _, rule := range f.rules.acrossBetween(above.Bottom-0.3*min(above.Height(), below.Height()), below.centreY()) {
		isUnderline := rule.Left > above.Left-1 && rule.Right < above.Right+1 && rule.Top < above.Bottom
		if rule.Left <= x && rule.Right >= x && !isUnderline {
			return true
		}
	}
	upper := f.shadeAt(x, above.Bottom-0.5*min(above.Height(), below.Height()))
	return upper != f.shadeAt(x, below.centreY()) || upper != f.shadeAt(x, (above.Bottom+below.Top)/2) && below.Top-above.Bottom > 3
}
