package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe"
)

// An exhibit is evidence as the reader is shown it: a sentence, some rows of a
// table, a picture, or a formula with its result.
type exhibit struct {
	location string
	page     int
	// quote is the passage that was cited for it, if one was.
	quote string

	// text is the sentence, or the result of a formula.
	text markedText
	// table has only the rows to show, and cells are the ones to highlight.
	table *shirabe.Table
	cells []cell
	// boxes are where the highlighted parts are printed, and rowBoxes where their rows are.
	boxes, rowBoxes []shirabe.Box

	formula string
	inputs  []*exhibit
	// remarks are what the result of a query says besides its rows, such as that it
	// leaves out a total.
	remarks []string

	// isPicture is set if it was read from a picture, and seen holds what Claude saw.
	isPicture bool
	seen      []*shirabe.Picture

	// figures are drawn for the HTML only. Where one could not be, undrawn says why.
	figures []figure
	undrawn omission
}

type cell struct{ row, column int }

// isQuery tells the result of a query, which is a source, from that of a calculation.
func (x *exhibit) isQuery() bool { return x.formula != "" && (x.location != "" || x.table != nil) }

func (x *exhibit) hasMarks() bool { return len(x.text.marks) > 0 || len(x.cells) > 0 }

func (x *exhibit) key() string {
	var inputs []string
	for _, input := range x.inputs {
		inputs = append(inputs, input.key())
	}
	return fmt.Sprintf("%q %d %#v %#v %v %q %v %q", x.location, x.page, x.text, x.table, x.cells, x.formula, x.seen, inputs)
}

// exhibitsOf joins the evidence that is in one sentence or one table. quote tells
// which picture of several on a page is meant, and may be empty.
func (r *report) exhibitsOf(evidence []shirabe.Evidence, quote string) (exhibits []*exhibit) {
	for _, e := range evidence {
		i := slices.IndexFunc(exhibits, func(x *exhibit) bool { return x.takes(e) })
		if i < 0 {
			i = len(exhibits)
			exhibits = append(exhibits, r.newExhibit(e, quote))
		}
		exhibits[i].add(e)
	}
	return exhibits
}

func isRow(e shirabe.Evidence) bool { return e.Table != nil && len(e.Table.Rows) > 0 }

func (r *report) newExhibit(e shirabe.Evidence, quote string) *exhibit {
	x := &exhibit{location: e.Source, page: e.Page, quote: quote, formula: e.Formula, inputs: r.exhibitsOf(e.Inputs, ""), isPicture: e.Picture}
	switch {
	case e.Picture:
		x.seen = picturesOf(r.res.Sources, e.Source, e.Page, quote)
	case isRow(e):
		x.table = new(*e.Table)
		x.table.Rows = nil
		if e.Formula != "" {
			x.remarks = r.remarksOn(e)
		}
	default:
		x.text.text = e.Text
	}
	return x
}

func (r *report) remarksOn(result shirabe.Evidence) (remarks []string) {
	for _, s := range r.res.Sources {
		if s.Location != result.Source || s.Query != result.Formula {
			continue
		}
		for line := range strings.Lines(strings.Join(s.Passages, "")) {
			text := strings.TrimSpace(line)
			if cellsOf(text) != nil || text == result.Table.Unit {
				continue
			}
			if notice, isNotice := strings.CutPrefix(text, "["); isNotice {
				text = r.words.remark(strings.TrimSuffix(notice, "]"))
			}
			remarks = addNew(remarks, oneLine(text, maxSentence))
		}
	}
	return remarks
}

// takes reports whether evidence is more of what x shows.
func (x *exhibit) takes(e shirabe.Evidence) bool {
	switch {
	case x.location != e.Source || x.page != e.Page || x.formula != e.Formula || x.isPicture != e.Picture:
		return false
	case e.Picture:
		return true
	case isRow(e):
		return x.table != nil && x.table.Caption == e.Table.Caption && x.table.Sheet == e.Table.Sheet && slices.Equal(x.table.Columns, e.Table.Columns)
	}
	return x.table == nil && x.text.text == e.Text
}

func (x *exhibit) add(e shirabe.Evidence) {
	if x.table == nil {
		x.text = newMarkedText(x.text.text, append(x.text.marks, span{e.Start, e.End}))
		x.boxes = addNew(x.boxes, e.Boxes...)
		return
	}
	row := e.Table.Rows[0]
	i := slices.IndexFunc(x.table.Rows, func(known shirabe.Row) bool { return isSameRow(known, row) })
	if i < 0 {
		i = len(x.table.Rows)
		x.table.Rows = append(x.table.Rows, row)
	}
	x.rowBoxes = addNew(x.rowBoxes, row.Box)
	if e.Text == "" {
		x.rowBoxes = addNew(x.rowBoxes, e.Boxes...)
		return
	}
	if marked := (cell{i, e.Column}); !slices.Contains(x.cells, marked) {
		x.cells = append(x.cells, marked)
	}
	x.boxes = addNew(x.boxes, e.Boxes...)
}

func isSameRow(a, b shirabe.Row) bool {
	return a.Box == b.Box && a.Number == b.Number && slices.Equal(a.Cells, b.Cells)
}

// addNew appends the values that are neither zero nor in the list.
func addNew[T comparable](list []T, values ...T) []T {
	var zero T
	for _, v := range values {
		if v != zero && !slices.Contains(list, v) {
			list = append(list, v)
		}
	}
	return list
}

// markFigures highlights the places that have one of some figures.
func (x *exhibit) markFigures(wanted []string) {
	x.text = newMarkedText(x.text.text, findFigures(x.text.text, wanted))
	if x.table == nil {
		return
	}
	for i, row := range x.table.Rows {
		for column, text := range row.Cells {
			if column > 0 && len(findFigures(text, wanted)) > 0 {
				x.cells = append(x.cells, cell{i, column})
			}
		}
	}
	for _, c := range x.cells {
		if c.column < len(x.table.Columns) {
			x.boxes = addNew(x.boxes, x.table.CellBox(c.row, c.column))
		}
	}
}

// at returns the zero value for an index that is out of range.
func at[T any](list []T, i int) (value T) {
	if 0 <= i && i < len(list) {
		return list[i]
	}
	return value
}

// shows reports whether evidence is in the passage that c cites, and not just on its page.
func (c citation) shows(e shirabe.Evidence) bool {
	if isRow(e) {
		return containsAll(c.Quote, e.Table.Rows[0].Cells) || slices.ContainsFunc(c.check.Evidence, func(own shirabe.Evidence) bool {
			return isRow(own) && isSameRow(own.Table.Rows[0], e.Table.Rows[0])
		})
	}
	return e.Text != "" && strings.Contains(c.Quote, e.Text)
}

// isOf reports whether c quotes a source. A quote may join several passages.
func (c citation) isOf(s shirabe.Source) bool {
	if s.Location != c.Location || s.Page != c.Page && s.Page != 0 {
		return false
	}
	quote := strings.TrimSpace(c.Quote)
	return slices.ContainsFunc(s.Passages, func(p string) bool {
		return strings.Contains(quote, strings.TrimSpace(p)) || strings.Contains(p, quote)
	})
}

func containsAll(text string, parts []string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
}

// result returns that of a calculation, highlighted.
func (x *exhibit) result() markedText {
	text := oneLine(x.text.text, maxLabel)
	return newMarkedText(text, []span{{0, len(text)}})
}

// origin names the place that an exhibit is from.
func (r *report) origin(x *exhibit) string {
	switch {
	case x.location == "" && x.formula != "":
		return r.words.calculation
	case x.location == "":
		return r.words.sourceHas
	case x.isQuery():
		file, _ := queriedFile(x.location)
		return fmt.Sprintf(r.words.queryOf, oneLine(file, maxLabel))
	}
	return r.placeName(x.location, x.page)
}

func (r *report) placeName(location string, page int) string {
	if page > 0 {
		return oneLine(location, maxLabel) + r.words.comma + r.words.pages(page)
	}
	return oneLine(location, maxLabel)
}

func (r *report) inputLabel(x *exhibit) string {
	if x.location == "" {
		return r.words.input
	}
	return r.words.input + " · " + r.origin(x)
}
