package layout

import (
	"slices"
	"strings"
)

// continueTable marks a table at the head of a page that carries on from the foot
// of the one before, and gives it the header if it has none.
func continueTable(before, page *Page) {
	above, below := lastTable(before), firstTable(page)
	if above == nil || below == nil || above.HeaderRows == 0 {
		return
	}
	header := above.Rows[:above.HeaderRows]
	if below.HeaderRows > 0 && slices.Equal(rowText(header[len(header)-1]), rowText(below.Rows[below.HeaderRows-1])) {
		below.Continues = true
		return
	}
	if below.HeaderRows > 0 && (!below.headerIsGuess || above.headerIsGuess && before.tableBottom() < 0.8*before.Height) {
		return
	}
	below.carryOn(above)
}

// continueAfterGaps does the same for a table that only a gap parts from the one above
// it, if it has no header for sure and its first row has figures in every column.
func continueAfterGaps(page *Page) {
	for i := 1; i < len(page.Blocks); i++ {
		above, below := page.Blocks[i-1].Table, page.Blocks[i].Table
		if above == nil || below == nil || above.HeaderRows == 0 || below.HeaderRows > 0 && !below.headerIsGuess {
			continue
		}
		isHeaded := !hasOnlyFigures(above.Rows[above.HeaderRows-1])
		if isHeaded && len(above.columns) == len(below.columns) && hasOnlyFigures(below.Rows[0]) {
			below.carryOn(above)
		}
	}
}

// hasOnlyFigures reports whether each cell of a row but its label begins with an amount.
func hasOnlyFigures(row []Cell) bool {
	return !slices.ContainsFunc(rowText(row)[1:], func(text string) bool {
		first, _, _ := strings.Cut(text, " ")
		return classify(first) != amount
	})
}

// carryOn puts all the rows of t under the header of another table, if their columns line up.
func (t *Table) carryOn(above *Table) {
	places, ok := matchColumns(t.columns, above.columns)
	if !ok {
		return
	}
	header := above.Rows[:above.HeaderRows]
	var rows [][]Cell
	for _, row := range header {
		copied := slices.Clone(row)
		for c := range copied {
			copied[c].Box = Box{}
		}
		rows = append(rows, copied)
	}
	for _, row := range t.Rows {
		spread := make([]Cell, len(above.columns))
		for c, cell := range row {
			cell.Across = places[min(c+cell.Across, len(places)-1)] - places[c]
			spread[places[c]] = cell
		}
		rows = append(rows, spread)
	}
	*t = Table{Rows: rows, HeaderRows: len(header), Continues: true, columns: above.columns, headerIsGuess: above.headerIsGuess}
}

func rowText(row []Cell) []string {
	texts := make([]string, len(row))
	for c, cell := range row {
		texts[c] = plain(cell.Lines)
	}
	return texts
}

// matchColumns returns, for each of columns, the one of earlier that it stands under.
func matchColumns(columns, earlier []Box) (places []int, ok bool) {
	// Facing pages may have different margins.
	for _, shift := range []float64{0, earlier[len(earlier)-1].Right - columns[len(columns)-1].Right} {
		places = places[:0]
		for _, column := range columns {
			moved := Box{Left: column.Left + shift, Right: column.Right + shift}
			place := nearest(earlier, moved)
			if earlier[place].overlapX(moved) < 0.5*min(moved.Width(), earlier[place].Width()) || len(places) > 0 && place <= places[len(places)-1] {
				break
			}
			places = append(places, place)
		}
		if len(places) == len(columns) && (len(columns) == len(earlier) || shift == 0 && 3*len(columns) >= 2*len(earlier)) {
			return places, true
		}
	}
	return nil, false
}

func (b Block) isAside() bool {
	return b.Kind == KindMargin || b.Kind == KindNote || b.Kind == KindPicture
}

// saysContinued reports whether a block is a remark such as "(continued)".
func (b Block) saysContinued() bool {
	text := strings.ToLower(plain(b.Lines))
	return len(b.Lines) <= 2 && (strings.Contains(text, "continued") || strings.Contains(text, "続き") || strings.Contains(text, "つづき"))
}

func firstTable(page *Page) *Table {
	for _, b := range page.Blocks {
		if !b.isAside() && !b.saysContinued() {
			return b.Table
		}
	}
	return nil
}

func lastTable(page *Page) *Table {
	for _, b := range slices.Backward(page.Blocks) {
		if !b.isAside() && !b.saysContinued() {
			return b.Table
		}
	}
	return nil
}

func (p *Page) tableBottom() float64 {
	var bottom float64
	for _, b := range p.Blocks {
		if b.Table != nil {
			bottom = max(bottom, b.Box.Bottom)
		}
	}
	return bottom
}
