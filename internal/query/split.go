package query

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/written"
)

// A sheet or a CSV file is read as one grid, but people put an introduction above a
// table, and several tables one above another. This file finds where each begins.

// split returns the tables in a grid that has a whole sheet or file. If there are
// several, their names end in their numbers.
func split(g *grid) []*grid {
	if row := headerBelowIntroduction(g); row >= 0 {
		below := g.below(row, nil)
		below.caption, below.unit = g.caption, g.unit
		below.warnings = append(below.warnings, "its header is "+g.body.locate(row)+", and what is above that is left out")
		g = below
	}
	var grids []*grid
	for row := 1; row < g.body.rows()-1; row++ {
		if g.body.number(row) == g.body.number(row-1)+1 {
			continue // Only a blank row parts two tables.
		}
		if titles, ok := tableStartingAt(g, row); ok {
			above := *g
			above.body = partOfBody{g.body, 0, row}
			grids = append(grids, &above)
			g, row = g.below(row+len(titles), titles), 0
		}
	}
	grids = append(grids, g)
	if len(grids) > 1 {
		for i, part := range grids {
			part.suffixes = []string{part.suffixes[0] + "_" + strconv.Itoa(i+1)}
			part.place = strings.TrimPrefix(fmt.Sprintf("%s, from %s", part.place, part.body.locate(0)), ", ")
		}
	}
	return grids
}

// texts returns the cells of a row, with those that a merged cell covers left blank.
func (g *grid) texts(row int) []string {
	texts := make([]string, g.columns)
	for column := range texts {
		if cell := g.body.cell(row, column); !cell.repeat {
			texts[column] = cell.text
		}
	}
	return texts
}

func filled(texts []string) []string {
	return slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return text == "" })
}

// isFigure reports whether text is a number or a date. A year alone is more often a label.
func isFigure(text string) bool {
	_, isNumber := written.ParseNumber(text, written.Point)
	_, isDate := written.ParseDate(text, written.DayFirst)
	return isNumber && !isYear(text) || isDate
}

// headerBelowIntroduction returns a row near the top that has only labels, and over
// twice as many as any row above it has, or -1.
func headerBelowIntroduction(g *grid) int {
	const reach = 50
	widest := 1
	for _, labels := range g.header {
		widest = max(widest, len(slices.Compact(filled(labels))))
	}
	for row := range min(reach, g.body.rows()-1) {
		texts := filled(g.texts(row))
		// Just below the header, such a row names the columns of the groups above it.
		if row > 0 && len(texts) > 2*widest && !slices.ContainsFunc(texts, isFigure) {
			return row
		}
		widest = max(widest, len(texts))
	}
	return -1
}

// tableStartingAt reports whether a new table starts at a row, and returns the titles
// that come before its header. So that a row of data with one bad figure does not
// start one, it needs a title, or labels over several columns of figures.
func tableStartingAt(g *grid, row int) (titles []string, ok bool) {
	const mostTitles = 3
	for ; row < g.body.rows()-1 && len(titles) < mostTitles; row++ {
		texts := filled(g.texts(row))
		if len(texts) != 1 {
			break
		}
		titles = append(titles, texts[0])
	}
	if row >= g.body.rows()-1 {
		return nil, false
	}
	labels := g.texts(row)
	isRepeat := slices.ContainsFunc(g.header, func(header []string) bool { return slices.Equal(filled(header), filled(labels)) })
	if slices.ContainsFunc(labels, isFigure) || isRepeat && titles == nil {
		return nil, false
	}
	labelled := 0
	for column, text := range g.texts(row + 1) {
		if isFigure(text) && !written.IsMissing(labels[column]) {
			labelled++
		}
	}
	return titles, labelled > 1 || labelled == 1 && titles != nil
}

// below returns the grid whose header is a row of this one.
func (g *grid) below(row int, titles []string) *grid {
	part := *g
	part.header, part.body, part.warnings = [][]string{g.texts(row)}, partOfBody{g.body, row + 1, g.body.rows()}, slices.Clone(g.warnings)
	part.above = nil
	if whole, ok := g.body.(partOfBody); ok {
		part.body = partOfBody{whole.body, whole.start + row + 1, whole.end}
	}
	part.caption, part.unit = captionAndUnit(titles, part.header[0])
	return &part
}

// captionAndUnit asks the document model, which knows them when it sees them above a table.
func captionAndUnit(titles, header []string) (caption, unit string) {
	var b document.Builder
	for _, title := range titles {
		b.Add(document.Block{}, document.OneLine(title))
	}
	b.AddTable(document.Block{}, document.Grid{Rows: [][]string{header}, HeaderRows: 1})
	doc, _ := b.Document() // Titles too long to be a document are no caption.
	for _, block := range doc.Blocks {
		if block.Table != nil {
			return block.Table.Caption, block.Table.Unit
		}
	}
	return "", ""
}

// partOfBody is the rows of a body from start up to end.
type partOfBody struct {
	body       body
	start, end int
}

func (p partOfBody) rows() int                 { return p.end - p.start }
func (p partOfBody) cell(row, column int) cell { return p.body.cell(p.start+row, column) }
func (p partOfBody) number(row int) int        { return p.body.number(p.start + row) }
func (p partOfBody) locate(row int) string     { return p.body.locate(p.start + row) }
