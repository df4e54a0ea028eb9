package query

import (
	"context"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/table"
)

// A grid is a table as its file has it: cells of text.
type grid struct {
	// suffixes are what its names add to that of its file. A table that runs over
	// several pages has one for each.
	suffixes []string
	// header holds the rows that are known to name the columns.
	header [][]string
	// above is the row before those, which was taken for a title.
	above   []string
	columns int
	body    body

	// place is its sheet or its page, and is empty if it is all of its file.
	place         string
	caption, unit string
	hidden        bool
	// mayUseComma is set if the file itself suggests a decimal comma.
	mayUseComma bool
	warnings    []string
}

func (g *grid) visibleCells() int {
	if g.hidden {
		return 0
	}
	return g.body.rows() * g.columns
}

// A body is the rows of a grid below its header.
type body interface {
	rows() int
	cell(row, column int) cell
	// number is a row's number on its sheet, its line in a text file, or else its
	// place in the table. It rises from row to row.
	number(row int) int
	// locate names a row for a person.
	locate(row int) string
}

type cell struct {
	// text has no space around it.
	text string
	// exact and repeat are as in [document.Cell].
	exact  string
	repeat bool
}

func readGrids(ctx context.Context, file *File) ([]*grid, error) {
	if file.isDelimited() {
		t, err := file.Table(ctx)
		if err != nil {
			return nil, err
		}
		return split(delimitedGrid(t)), nil
	}
	doc, err := file.Document(ctx)
	if err != nil {
		return nil, err
	}
	if !file.isData() {
		return documentGrids(doc), nil
	}
	var grids []*grid
	for _, sheet := range documentGrids(doc) {
		grids = append(grids, split(sheet)...)
	}
	return grids, nil
}

func delimitedGrid(t *table.Table) *grid {
	g := &grid{
		suffixes: []string{""}, header: [][]string{t.Header}, columns: len(t.Header), body: delimitedBody(t.Rows),
		mayUseComma: t.UsesSemicolons(), warnings: t.Warnings,
	}
	var titles []string
	for i, row := range t.Above {
		var cells []string
		for column := range row.Width() {
			cells = append(cells, strings.TrimSpace(row.Cell(column)))
		}
		if i == len(t.Above)-1 && len(cells) > 1 && hasRepeats(t.Header) {
			g.header = [][]string{cells, t.Header} // It names the groups that the columns fall in.
			break
		}
		titles, g.above = append(titles, strings.Join(cells, " ")), cells
	}
	g.caption, g.unit = captionAndUnit(titles, t.Header)
	return g
}

func hasRepeats(labels []string) bool {
	seen := map[string]bool{}
	for _, label := range labels {
		if label != "" && seen[label] {
			return true
		}
		seen[label] = true
	}
	return false
}

type delimitedBody []table.Row

func (b delimitedBody) rows() int             { return len(b) }
func (b delimitedBody) number(row int) int    { return b[row].Line }
func (b delimitedBody) locate(row int) string { return "line " + strconv.Itoa(b[row].Line) }

func (b delimitedBody) cell(row, column int) cell {
	return cell{text: strings.TrimSpace(b[row].Cell(column))}
}

// bodyFromTop is a body with the row that was taken for its header put back.
type bodyFromTop struct {
	first []string
	rest  body
}

func (b bodyFromTop) rows() int { return 1 + b.rest.rows() }

func (b bodyFromTop) cell(row, column int) cell {
	if row == 0 {
		return cell{text: at(b.first, column)}
	}
	return b.rest.cell(row-1, column)
}

func (b bodyFromTop) number(row int) int {
	if row == 0 {
		return b.rest.number(0) - 1
	}
	return b.rest.number(row - 1)
}

func (b bodyFromTop) locate(row int) string {
	if row == 0 {
		return "the first row"
	}
	return b.rest.locate(row - 1)
}

// documentGrids returns the tables of a workbook or a document. One that goes on
// over a page break is one grid.
func documentGrids(doc *document.Document) (grids []*grid) {
	var last *documentBody
	used := map[string]int{}
	for _, block := range doc.Blocks {
		t := block.Table
		if t == nil {
			continue
		}
		suffix, place := nameInDocument(doc, block, used)
		if t.Continues && last != nil && t.Columns == grids[len(grids)-1].columns {
			g := grids[len(grids)-1]
			g.suffixes = append(g.suffixes, suffix)
			g.place = fmt.Sprintf("pages %d to %d", last.parts[0].Page, block.Page)
			last.add(block)
			continue
		}
		last = &documentBody{paged: doc.Paged}
		last.add(block)
		g := &grid{suffixes: []string{suffix}, columns: t.Columns, body: last, place: place, caption: t.Caption, unit: t.Unit, hidden: block.Hidden}
		for row := range t.HeaderRows {
			g.header = append(g.header, t.Values(row))
		}
		grids = append(grids, g)
	}
	for _, g := range grids {
		g.warnings = g.body.(*documentBody).warnings(doc)
	}
	return grids
}

// nameInDocument returns a table's suffix, and where it stands. It counts in used
// the tables so far that were named after each sheet or page.
func nameInDocument(doc *document.Document, block document.Block, used map[string]int) (suffix, place string) {
	switch sheet := block.Table.Sheet; {
	case sheet != "":
		suffix, place = "_"+identifier(sheet), fmt.Sprintf("sheet %q", sheet)
		if suffix == "_" {
			suffix = "_sheet" + strconv.Itoa(block.Page)
		}
		for base := suffix; used[suffix] > 0; {
			used[base]++
			suffix = base + "_" + strconv.Itoa(used[base])
		}
		used[suffix]++
		return suffix, place
	case doc.Paged:
		page := "_p" + strconv.Itoa(block.Page)
		used[page]++
		return page + "_" + strconv.Itoa(used[page]), "page " + strconv.Itoa(block.Page)
	}
	used[""]++
	return "_t" + strconv.Itoa(used[""]), "table " + strconv.Itoa(used[""])
}

type documentBody struct {
	paged bool
	parts []document.Block
	// ends holds how many rows there are up to the end of each part.
	ends []int
}

func (b *documentBody) add(block document.Block) {
	b.ends = append(b.ends, b.rows()+block.Table.Len()-block.Table.HeaderRows)
	b.parts = append(b.parts, block)
}

func (b *documentBody) rows() int {
	if len(b.ends) == 0 {
		return 0
	}
	return b.ends[len(b.ends)-1]
}

// find returns the part that holds a row, and which row of that part's table it is.
func (b *documentBody) find(row int) (*document.Block, int) {
	i := sort.SearchInts(b.ends, row+1)
	return &b.parts[i], b.parts[i].Table.Len() - (b.ends[i] - row)
}

func (b *documentBody) cell(row, column int) cell {
	part, own := b.find(row)
	c := part.Table.Cell(own, column)
	// A sheet's own sums count the cells that it hides, as they do its hidden rows.
	if hidden, ok := document.WhollyHidden(c.Text); ok && part.Table.Sheet != "" {
		c.Value = document.InForce(hidden)
	}
	return cell{text: c.Value, exact: c.Exact, repeat: c.Repeat}
}

// hiddenCells counts those that [documentBody.cell] brings to light.
func (b *documentBody) hiddenCells(doc *document.Document) (hidden tally) {
	for _, part := range b.parts {
		if part.Table.Sheet == "" || !strings.Contains(doc.Text(part), "[hidden: ") {
			continue
		}
		for c := range part.Table.CellsIn(part.Span) {
			if _, ok := document.WhollyHidden(c.Text); ok {
				hidden.add(func() string { return part.Table.Address(c.Row, c.Column) })
			}
		}
	}
	return hidden
}

func (b *documentBody) number(row int) int {
	part, own := b.find(row)
	if number := part.Table.Row(own).Number; number > 0 {
		return number
	}
	return row + 1
}

func (b *documentBody) locate(row int) string {
	if part, _ := b.find(row); b.paged && len(b.parts) > 1 {
		return fmt.Sprintf("row %d on page %d", b.number(row), part.Page)
	}
	return "row " + strconv.Itoa(b.number(row))
}

func (b *documentBody) warnings(doc *document.Document) (warnings []string) {
	var hidden tally
	for row := range b.rows() {
		if part, own := b.find(row); part.Table.Row(own).Hidden {
			hidden.add(func() string { return b.locate(row) })
		}
	}
	if hidden.count > 0 {
		warnings = append(warnings, "it includes "+hidden.of("row", "that the sheet hides"))
	}
	if cells := b.hiddenCells(doc); cells.count > 0 {
		warnings = append(warnings, "it includes "+cells.of("cell", "that the sheet does not show"))
	}
	if b.parts[0].Hidden {
		warnings = append(warnings, "it is hidden in its file")
	}
	if slices.ContainsFunc(b.parts, func(part document.Block) bool { return part.OCR }) {
		warnings = append(warnings, "it was recognised in a picture, so digits may be misread")
	}
	if doc.Unread != "" && b.parts[0].Table.Sheet != "" {
		warnings = append(warnings, "in its file, "+doc.Unread)
	}
	return warnings
}
