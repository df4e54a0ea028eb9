package layout

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Join finishes the pages of one document with what only the whole can tell: which
// lines are running headers, which are headings, which hyphens are real, and which
// tables carry on from the page before.
func Join(pages []*Page) {
	joinLines(pages)
	markMargins(pages)
	markHeadings(pages)
	for i := 1; i < len(pages); i++ {
		continueTable(pages[i-1], pages[i])
	}
}

// markHeadings finds the short blocks that are larger or bolder than the body, and ranks them by size.
func markHeadings(pages []*Page) {
	const deepest = 6
	body := bodyStyle(pages)
	var headings []*Block
	var styles []textStyle
	for _, page := range pages {
		for i := range page.Blocks {
			if b := &page.Blocks[i]; isHeading(b, body) {
				headings = append(headings, b)
				if !slices.Contains(styles, b.style()) {
					styles = append(styles, b.style())
				}
			}
		}
	}
	// A size that only a cover or a title uses shares the first level.
	slices.SortFunc(styles, func(a, b textStyle) int { return cmp.Compare(b.rank(), a.rank()) })
	uses := map[textStyle]int{}
	for _, b := range headings {
		uses[b.style()]++
	}
	levels, level := map[textStyle]int{}, 1
	for i, style := range styles {
		levels[style] = min(level, deepest)
		if i == 0 || 50*uses[style] >= len(headings) {
			level++
		}
	}
	for _, b := range headings {
		b.Kind, b.Level = KindHeading, cmp.Or(int(b.tagLevel), levels[b.style()])
	}
}

type textStyle struct {
	halfPoints int
	bold       bool
}

func (b *Block) style() textStyle { return textStyle{int(math.Round(2 * b.size)), b.bold} }

func (s textStyle) rank() int {
	if s.bold {
		return 2*s.halfPoints + 1
	}
	return 2 * s.halfPoints
}

// bodyStyle returns the style of most of the text outside tables.
func bodyStyle(pages []*Page) textStyle {
	lengths := map[textStyle]float64{}
	var body textStyle
	for _, page := range pages {
		for i := range page.Blocks {
			b := &page.Blocks[i]
			if b.size == 0 || b.Kind == KindMargin {
				continue
			}
			length := float64(len(b.Lines))
			if b.Table != nil {
				length = float64(len(b.Table.Rows)) / 10
			}
			lengths[b.style()] += length
			if lengths[b.style()] > lengths[body] {
				body = b.style()
			}
		}
	}
	return body
}

func isHeading(b *Block, body textStyle) bool {
	const mostLines, longest = 3, 160
	if b.Kind != KindParagraph && b.Kind != KindItem || len(b.Lines) > mostLines {
		return false
	}
	text := plain(b.Lines)
	first, size := utf8.DecodeRuneInString(text)
	isBracketed := (first == '(' || first == '（') && strings.IndexAny(text, ")）") >= len(text)-size
	if utf8.RuneCountInString(text) > longest || !strings.ContainsFunc(text, unicode.IsLetter) || isBullet(text[:size]) && first != 'o' {
		return false
	}
	if b.tagLevel > 0 {
		return true
	}
	isSentence := strings.ContainsRune(".。,;", lastRune(text)) && (strings.Count(text, " ") > 11 || isWide(lastRune(text)))
	if isBracketed || isSentence || startsLower(text) || size == len(text) {
		return false
	}
	ratio := 2 * b.size / float64(body.halfPoints)
	return ratio >= 1.15 || b.bold && !body.bold && ratio >= 0.88
}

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
	places, ok := matchColumns(below.columns, above.columns)
	if !ok {
		return
	}
	var rows [][]Cell
	for _, row := range header {
		copied := slices.Clone(row)
		for c := range copied {
			copied[c].Box = Box{}
		}
		rows = append(rows, copied)
	}
	for _, row := range below.Rows {
		spread := make([]Cell, len(above.columns))
		for c, cell := range row {
			cell.Across = places[min(c+cell.Across, len(places)-1)] - places[c]
			spread[places[c]] = cell
		}
		rows = append(rows, spread)
	}
	*below = Table{Rows: rows, HeaderRows: len(header), Continues: true, columns: above.columns, headerIsGuess: above.headerIsGuess}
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
