package check

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/shirabe-agent/shirabe"
	model "github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/quantity"
)

// A table is a [shirabe.Table] with what its labels and figures mean.
type table struct {
	from    *shirabe.Table
	reading *reading
	rows    []*row

	// These are set by parse.
	isParsed bool
	columns  []*column
	// note is the unit for the whole table, and unit is how that is written.
	note quantity.Note
	unit string
	// money is the currencies that its figures can be in.
	money quantity.Unit
}

type column struct {
	label label
	note  quantity.Note
	// isChange is set if its figures are the difference of two other columns.
	isChange bool
	// hasPercent is set if any of its figures is written as a percentage.
	hasPercent bool
}

type row struct {
	table   *table
	from    *shirabe.Row
	index   int
	passage *passage

	// These are set when its table is parsed.
	cells []*cell
	label label
	note  quantity.Note
	// group is the label that it stands under.
	group string
	// underNewHeader is set below a row that names the columns anew.
	underNewHeader bool
	mentions       []*mention
}

type cell struct {
	row     *row
	column  int
	numbers []quantity.Number
	// isFigure is set if it holds a figure and little else.
	isFigure bool
}

func (c *cell) text() string { return c.row.from.Cells[c.column] }

func newTable(r *reading, from *shirabe.Table) *table {
	t := &table{from: from, reading: r}
	for i := range from.Rows {
		at := from.Rows[i].At
		if at.Passage < 0 || at.Passage >= len(r.passages) || at.Start < 0 || at.End < at.Start {
			continue
		}
		p := r.passages[at.Passage]
		added := &row{table: t, from: &from.Rows[i], index: i, passage: p}
		t.rows, p.rows = append(t.rows, added), append(p.rows, added)
	}
	return t
}

// heading returns the caption, the unit and the headers, a line for each.
func (t *table) heading() string {
	lines := []string{t.from.Caption, t.from.Unit, t.from.Sheet}
	for _, c := range t.from.Columns {
		lines = append(lines, c.Header)
	}
	return strings.Join(lines, "\n")
}

func (t *table) parse() {
	if t.isParsed {
		return
	}
	t.isParsed = true
	for _, c := range t.from.Columns {
		t.columns = append(t.columns, &column{label: newLabel(c.Header, ""), note: quantity.NoteIn(c.Header)})
	}
	for _, r := range t.rows {
		r.readCells()
	}
	t.findYearColumns()
	t.labelRows()
	t.findUnit()
	t.findChanges()
}

func (r *row) readCells() {
	t := r.table
	for i, text := range r.from.Cells[:min(len(r.from.Cells), len(t.columns))] {
		c := &cell{row: r, column: i, numbers: quantity.InCell(text)}
		c.isFigure = quantity.IsFigure(text, c.numbers)
		r.cells = append(r.cells, c)
		if c.isFigure {
			t.money = t.money.Or(c.numbers[0].Unit.Money())
			t.columns[i].hasPercent = t.columns[i].hasPercent || c.numbers[0].Percent
		}
	}
}

// findYearColumns makes labels of the cells in a column that has only years.
func (t *table) findYearColumns() {
	for i := range t.columns {
		var figures []*cell
		for _, r := range t.rows {
			if c := r.cell(i); c != nil {
				figures = append(figures, c)
			}
		}
		if !slices.ContainsFunc(figures, func(c *cell) bool { return c.numbers[0].Year() == 0 }) {
			for _, c := range figures {
				c.isFigure = false
			}
		}
	}
}

// cell returns the cell of a column if it holds a figure, or else nil.
func (r *row) cell(column int) *cell {
	if column < len(r.cells) && r.cells[column].isFigure {
		return r.cells[column]
	}
	return nil
}

func (t *table) labelRows() {
	var group, above string
	var groupNote quantity.Note
	isUnderNewHeader := false
	for _, r := range t.rows {
		if r.from.Group != "" {
			group, groupNote = r.from.Group, quantity.NoteIn(r.from.Group)
		}
		names := r.readLabels()
		// A label that spans rows may be written only in the first of them.
		if len(r.cells) > 1 && r.cells[0].text() == "" && !r.cells[1].isFigure && len(names) > 0 {
			names = slices.Insert(names, 0, above)
		} else if len(r.cells) > 0 {
			above = r.cells[0].text()
		}
		name := strings.Join(names, " | ")
		r.label, r.group = newLabel(name, group), group
		isGroup := len(names) <= 1 && !slices.ContainsFunc(r.cells, func(c *cell) bool { return c.isFigure })
		if isGroup {
			r.group, group, groupNote = "", name, r.note
		} else if len(r.note.Scales) == 0 {
			r.note = r.note.Or(groupNote)
		}
		if model.EndsGroup(name, group) {
			group, groupNote = "", quantity.Note{}
		}
		isUnderNewHeader = isUnderNewHeader || r.namesColumns()
		r.underNewHeader = isUnderNewHeader
	}
}

// readLabels returns the cells that name the row, and notes those that give its unit.
func (r *row) readLabels() []string {
	const longestLaterLabel = 60
	var names []string
	hasFigure := false
	for _, c := range r.cells {
		hasFigure = hasFigure || c.isFigure
		text := c.text()
		if c.isFigure || text == "" || hasFigure && len(text) > longestLaterLabel {
			continue
		}
		if note, isNote := quantity.WholeNote(text); isNote && c.column > 0 {
			r.note = r.note.Or(note)
			continue
		}
		r.note = r.note.Or(quantity.NoteIn(text))
		names = append(names, text)
	}
	return names
}

// namesColumns reports whether the row is a header of years within the table.
func (r *row) namesColumns() bool {
	years := 0
	for _, c := range r.cells[min(1, len(r.cells)):] {
		switch {
		case slices.ContainsFunc(c.numbers, func(n quantity.Number) bool { return n.Year() != 0 }):
			years++
		case c.isFigure:
			return false
		}
	}
	return years > 1
}

// findUnit settles the table's unit. If it states no scale, that is the one of the
// nearest remark above it or, failing that, below it.
func (t *table) findUnit() {
	t.unit, t.note = t.from.Unit, quantity.ReadNote(t.from.Unit).Or(quantity.NoteIn(t.from.Caption))
	if len(t.columns) > 1 && len(t.rows) > 0 && t.rows[0].cell(0) == nil {
		t.note = t.note.Or(t.columns[0].note) // The corner speaks for all.
	}
	t.money = t.money.Or(t.note.Unit.Money())
	for _, c := range t.columns {
		t.money = t.money.Or(c.note.Unit.Money())
	}
	if len(t.note.Scales) > 0 || len(t.rows) == 0 {
		return
	}
	top := t.rows[0].from.At
	for _, r := range t.reading.remarks {
		isAbove := r.passage < top.Passage || r.passage == top.Passage && r.Start < top.Start
		if len(r.Scales) > 0 && (isAbove || len(t.note.Scales) == 0) {
			t.unit, t.note = r.Text, r.Note
		}
	}
	t.money = t.money.Or(t.note.Unit.Money())
}

func (r *reading) isInHeader(text string) bool {
	folded := fold(text)
	has := func(c shirabe.Column) bool { return strings.Contains(fold(c.Header), folded) }
	return slices.ContainsFunc(r.tables, func(t *table) bool { return slices.ContainsFunc(t.from.Columns, has) })
}

// findChanges marks each column whose figures are, in most rows, the difference
// of two columns before it. A sentence about it names those two.
func (t *table) findChanges() {
	const widest, sample = 16, 8
	for change := 2; change < min(len(t.columns), widest); change++ {
		for a := range change {
			for b := range a {
				if isDifference(t.rows[:min(len(t.rows), sample)], change, a, b) {
					t.columns[change].isChange = true
				}
			}
		}
	}
}

func isDifference(rows []*row, change, a, b int) bool {
	agree, tried := 0, 0
	for _, r := range rows {
		if r.cell(change) == nil || r.cell(a) == nil || r.cell(b) == nil {
			continue
		}
		tried++
		difference := math.Abs(signed(r.cell(a).numbers[0]) - signed(r.cell(b).numbers[0]))
		if n := r.cell(change).numbers[0]; math.Abs(difference-n.Value) <= 1.5*n.Step {
			agree++
		}
	}
	return 2*agree > tried
}

func signed(n quantity.Number) float64 {
	if n.Sign == quantity.Minus {
		return -n.Value
	}
	return n.Value
}

// numbers returns the mentions in the cells of r.
func (r *row) numbers() []*mention {
	r.table.parse()
	if r.mentions != nil {
		return r.mentions
	}
	for _, c := range r.cells {
		for _, n := range c.numbers {
			m := &mention{Number: n, cell: c, readings: n.Readings()}
			if c.isFigure {
				c.applyUnit(m)
			}
			r.mentions = append(r.mentions, m)
		}
	}
	return r.mentions
}

// applyUnit works out what a figure in c stands for. The unit of its row or its
// column comes before that of the table.
func (c *cell) applyUnit(m *mention) {
	t, n := c.row.table, m.Number
	if n.Percent {
		return
	}
	own := c.row.note.Or(t.columns[c.column].note)
	if n.Unit == nil {
		n.Unit = own.Unit
	}
	if n.Unit == nil && !own.Percent {
		n.Unit = t.note.Unit
	}
	m.Unit, m.readings = n.Unit, n.Readings()
	if n.Scale != 0 {
		return
	}
	note := own
	if len(own.Scales) == 0 {
		note = own.Or(t.note)
	}
	note.Percent = note.Percent || t.columns[c.column].hasPercent || c.row.hasPercent()
	m.readings = note.Apply(n)
	if len(note.Scales) == 0 || own.Percent || c.isException(note, own) {
		m.readings = append(m.readings, n.Readings()...)
	}
	m.scaleUnknown = len(note.Scales) == 0 && !own.Percent && !t.isWhole()
	m.mayBeCount = len(own.Scales) == 0 && (t.money != nil || note.Exception != "")
}

func (r *row) hasPercent() bool {
	first := slices.IndexFunc(r.cells, func(c *cell) bool { return c.isFigure })
	return first >= 0 && r.cells[first].numbers[0].Percent
}

// isWhole reports whether nothing outside the table can give it a scale, as with a
// CSV file or the result of a query.
func (t *table) isWhole() bool {
	source := t.reading.source
	isCSV := t.from.Sheet == "" && t.rows[0].from.Number > 0 && !strings.Contains(t.rows[0].passage.text, "|")
	return source.Query != "" || isCSV
}

// isException reports whether the table's scale may not be meant for c: it is a
// rate, has a unit of its own or is named as an exception.
func (c *cell) isException(note, own quantity.Note) bool {
	t := c.row.table
	labels := c.row.label.text + " " + c.row.group + " " + t.columns[c.column].label.text
	switch {
	case note.Exception != "" && wordsOf(note.Exception).shared(wordsOf(labels)) > 0:
		return true
	case len(own.Scales) > 0:
		return false
	}
	return own.Unit != nil && !own.Unit.IsMoney() || isRate(labels) || c.isFinerThanItsColumn()
}

func isRate(label string) bool {
	lower := strings.ToLower(label)
	words := strings.FieldsFunc(lower, func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.Contains(words, "per") || strings.Contains(label, "当たり") || strings.Contains(label, "あたり") ||
		strings.Contains(label, "（円）") || strings.Contains(label, "(円)")
}

// isFinerThanItsColumn reports whether c has two decimals where most figures
// above and below it have fewer, as an amount for each share has.
func (c *cell) isFinerThanItsColumn() bool {
	const cents, sample = 0.011, 100
	if c.numbers[0].Step > cents {
		return false
	}
	coarser, rows := 0, c.row.table.rows
	for _, r := range rows[:min(len(rows), sample)] {
		if other := r.cell(c.column); other != nil && other.numbers[0].Step > cents {
			coarser++
		}
	}
	return coarser > 0
}

// isPercent reports whether the figure in c is a percentage.
func (c *cell) isPercent() bool {
	return c.numbers[0].Percent || c.row.note.Percent || c.row.table.columns[c.column].note.Percent
}
