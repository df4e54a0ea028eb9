package layout

import (
	"cmp"
	"slices"
	"sort"
)

// snap is the distance in points within which rules meet, or are one.
const snap = 2.5

// A grid is rules that cross, and the lattice of boxes that they make. Neighbouring
// boxes with no rule between them are one cell.
type grid struct {
	Box
	rules  rules
	xs, ys []float64 // the edges of the boxes
}

// findGrids returns the sets of rules that touch, the smallest first.
func findGrids(r rules) []grid {
	const mostPairs = 20_000_000 // a page with more is a map or a plan
	if len(r.down) == 0 || len(r.across)*len(r.down) > mostPairs {
		return nil
	}
	sets := newSets(len(r.across) + len(r.down))
	for j, down := range r.down {
		from := sort.Search(len(r.across), func(i int) bool { return r.across[i].centreY() >= down.Top-snap })
		for i := from; i < len(r.across) && r.across[i].centreY() <= down.Bottom+snap; i++ {
			if r.across[i].overlapX(down) > -snap {
				sets.join(i, len(r.across)+j)
			}
		}
	}
	all := make([]grid, len(sets))
	for i, rule := range slices.Concat(r.across, r.down) {
		g := &all[sets.find(i)]
		g.Box = g.Union(rule)
		if i < len(r.across) {
			g.rules.across = append(g.rules.across, rule)
		} else {
			g.rules.down = append(g.rules.down, rule)
		}
	}
	var grids []grid
	for _, g := range all {
		if len(g.rules.across) == 0 || len(g.rules.down) == 0 {
			continue
		}
		g.xs = edges(g.Left, g.Right, g.rules.down, Box.centreX)
		g.ys = edges(g.Top, g.Bottom, g.rules.across, Box.centreY)
		if len(g.xs) > 2 && len(g.ys) > 1 {
			grids = append(grids, g)
		}
	}
	slices.SortStableFunc(grids, func(a, b grid) int { return cmp.Compare(a.Area(), b.Area()) })
	return grids
}

// edges returns the places of sorted rules, with both ends, since a table need have no border.
func edges(from, to float64, rules []Box, place func(Box) float64) []float64 {
	places := []float64{from}
	for _, rule := range rules {
		if place(rule)-places[len(places)-1] > snap+1 {
			places = append(places, place(rule))
		}
	}
	if to-places[len(places)-1] > snap+1 {
		places = append(places, to)
	}
	return places
}

func (g *grid) rowCount() int    { return len(g.ys) - 1 }
func (g *grid) columnCount() int { return len(g.xs) - 1 }

// between returns the index of the interval between edges that holds a place.
func between(edges []float64, place float64) int {
	return min(max(sort.SearchFloat64s(edges, place)-1, 0), len(edges)-2)
}

// walls reports for each box whether a rule runs along its left side, and along its top.
func (g *grid) walls() (left, top []bool) {
	columns := g.columnCount()
	cover := func(rules []Box, turn func(Box) Box, along, across []float64, index func(edge, step int) int) []bool {
		lengths := make([]float64, g.rowCount()*columns)
		walled := make([]bool, len(lengths))
		for _, rule := range rules {
			rule = turn(rule)
			edge := sort.SearchFloat64s(across, rule.centreY()-snap-1)
			if edge >= len(across)-1 {
				continue
			}
			for step := between(along, rule.Left); step <= between(along, rule.Right); step++ {
				i := index(edge, step)
				lengths[i] += max(rule.overlapX(Box{Left: along[step], Right: along[step+1]}), 0)
				walled[i] = lengths[i] > 0.6*(along[step+1]-along[step])
			}
		}
		return walled
	}
	left = cover(g.rules.down, transposed, g.ys, g.xs, func(edge, step int) int { return step*columns + edge })
	top = cover(g.rules.across, func(b Box) Box { return b }, g.xs, g.ys, func(edge, step int) int { return edge*columns + step })
	return left, top
}

// A span is the boxes of one cell, from the first row and column up to the ends.
type span struct{ row, column, rowEnd, columnEnd int }

// spans cuts the lattice into cells. Each grows rightward and then downward until it meets a rule.
func (g *grid) spans() []span {
	left, top := g.walls()
	columns := g.columnCount()
	used := make([]bool, len(left))
	var spans []span
	for i := range used {
		if used[i] {
			continue
		}
		s := span{i / columns, i % columns, i/columns + 1, i%columns + 1}
		for s.columnEnd < columns && !left[s.row*columns+s.columnEnd] && !used[s.row*columns+s.columnEnd] {
			s.columnEnd++
		}
		for ; s.rowEnd < g.rowCount(); s.rowEnd++ {
			from, to := s.rowEnd*columns+s.column, s.rowEnd*columns+s.columnEnd
			isEnclosed := (s.column == 0 || left[from] || !left[i]) && (s.columnEnd == columns || left[to] || !left[s.row*columns+s.columnEnd])
			if slices.Contains(top[from:to], true) || slices.Contains(left[from+1:to], true) || !isEnclosed {
				break
			}
		}
		for r := s.row; r < s.rowEnd; r++ {
			for c := s.column; c < s.columnEnd; c++ {
				used[r*columns+c] = true
			}
		}
		spans = append(spans, s)
	}
	return spans
}

func (g *grid) boxOf(s span) Box {
	return Box{g.xs[s.column], g.ys[s.row], g.xs[s.columnEnd], g.ys[s.rowEnd]}
}

// sets is a disjoint-set forest.
type sets []int

func newSets(n int) sets {
	s := make(sets, n)
	for i := range s {
		s[i] = i
	}
	return s
}

func (s sets) find(i int) int {
	for s[i] != i {
		s[i] = s[s[i]]
		i = s[i]
	}
	return i
}

func (s sets) join(a, b int) { s[s.find(a)] = s.find(b) }
