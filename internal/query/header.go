package query

import (
	"slices"
	"strconv"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/written"
)

// mostExtraHeaderRows is how far a header may go on below where its reader ended it.
const mostExtraHeaderRows = 4

// findHeader returns the rows that name the columns. A reader often takes only the
// first, and the years or the units below it would then count as data.
func (r *relation) findHeader(known [][]string) [][]string {
	header := slices.Clone(known)
	for row := 0; row < min(mostExtraHeaderRows, len(r.roles)-1); row++ {
		var labels []string
		for _, c := range r.columns {
			labels = append(labels, r.text(row, c))
		}
		if !r.continuesHeader(header, labels) {
			break
		}
		header, r.roles[row] = append(header, labels), otherRow
	}
	if extra := len(header) - len(known); extra > 0 && len(known) > 0 {
		r.warn("its header goes on to %s", r.body.locate(extra-1))
	}
	return header
}

func (r *relation) typedColumns() []*column {
	return slices.DeleteFunc(slices.Clone(r.columns), func(c *column) bool { return !c.isTyped() })
}

// checkFirstRow finds out whether what a reader took for the header is the first row
// of data, and returns the header. It is data if every column of numbers or dates
// has one for a label, unless those numbers rise as the steps of a scale do.
func (r *relation) checkFirstRow(g *grid) [][]string {
	header, typed := g.header, r.typedColumns()
	if len(header) != 1 || len(typed) == 0 {
		return header
	}
	var steps []float64
	for _, c := range typed {
		label := at(header[0], c.index)
		if !r.isValue(c, label) {
			return header
		}
		if n, ok := written.ParseNumber(label, c.mark); ok {
			steps = append(steps, n.Value)
		}
	}
	start := cite(strings.Join(header[0], ", "))
	if len(steps) == len(typed) && len(steps) > 1 && slices.IsSorted(steps) {
		r.warn("its first row, %s, is read as the header though it holds figures; if it is data, it is not counted", start)
		return header
	}
	r.body, r.roles = bodyFromTop{first: header[0], rest: r.body}, append(r.roles, dataRow)
	if len(filled(g.above)) > 1 {
		r.caption = ""
		r.warn("its header, %s, has fewer cells than its rows; if a figure has a comma and no quotes, its parts are in different columns", cite(strings.Join(g.above, ", ")))
		return [][]string{g.above}
	}
	r.warn("it has no header, so its first row, %s, is read as data", start)
	return nil
}

func at(labels []string, index int) string {
	if index < len(labels) {
		return labels[index]
	}
	return ""
}

// isValue reports whether text belongs among a column's values. A year does not,
// unless the column is one of years.
func (r *relation) isValue(c *column, text string) bool {
	if c.kind == dateKind {
		_, ok := written.ParseDate(text, c.order)
		return ok
	}
	if _, ok := c.number(cell{text: text}); !ok || strings.HasSuffix(text, "'000") || strings.Trim(text, "$£€() ") == "000" {
		return false
	}
	return !isYear(text) || !mostly(r.sample(c.index), func(cell cell) bool { return !isYear(cell.text) })
}

func isYear(text string) bool {
	n, ok := written.ParseNumber(text, written.Point)
	// After its four digits a year may have the mark of a footnote, and nothing else.
	return ok && n.Value >= 1900 && n.Value <= 2100 && n.Places == 0 && n.Unit == "" && strings.HasPrefix(text, strconv.Itoa(int(n.Value)))
}

// continuesHeader reports whether a row labels the columns of numbers and dates. So
// that a row of data with a bad figure is not taken for one, the header must still
// lack a name, or the row must have no label of its own.
func (r *relation) continuesHeader(header [][]string, row []string) bool {
	var labels, ownLabels, textColumns int
	for _, c := range r.columns {
		text := row[c.index]
		if !c.isTyped() {
			textColumns++
		}
		switch {
		case text == "" || isDash(text) || c.isTyped() && written.IsMissing(text) && !isSignOfUnit(text):
		case !c.isTyped() && !isBracketed(text):
			ownLabels++
		case !c.isTyped():
		case r.isValue(c, text):
			return false
		default:
			labels++
		}
	}
	if labels == 0 {
		return false
	}
	return !r.namesAll(header) || ownLabels == 0 && (textColumns > 0 || labels > 1)
}

func isSignOfUnit(text string) bool {
	return slices.Contains([]string{"%", "％", "$", "€", "£", "¥"}, text)
}

func isBracketed(text string) bool { return strings.IndexAny(text, "([（") == 0 }

// namesAll reports whether a header gives each column of numbers or dates a name of its own.
func (r *relation) namesAll(header [][]string) bool {
	var names []string
	for _, c := range r.typedColumns() {
		names = append(names, joinLabels(header, c.index))
	}
	return !slices.Contains(names, "") && !hasRepeats(names)
}

func joinLabels(header [][]string, index int) string {
	var labels []string
	for _, row := range header {
		if label := document.OneLine(cleanText(at(row, index))); label != "" {
			labels = append(labels, label)
		}
	}
	return strings.Join(slices.Compact(labels), " ")
}

// nameColumns names each column by its lowest label or, if others have that too, by
// all its labels. A column with no label and no value is dropped.
func (r *relation) nameColumns(header [][]string) {
	naming := header
	for len(naming) > 1 && isRowOfUnits(naming[len(naming)-1]) && r.namesAll(naming[:len(naming)-1]) {
		naming = naming[:len(naming)-1]
	}
	var lowest []string
	uses := map[string]int{}
	for _, c := range r.columns {
		var label string
		for row := len(naming) - 1; row >= 0 && label == ""; row-- {
			label = joinLabels(naming[row:row+1], c.index)
		}
		lowest = append(lowest, label)
		uses[strings.ToLower(label)]++
	}
	grouped := withGroupsFilled(naming, len(r.columns))
	taken := map[string]bool{totalColumn: true}
	var kept []*column
	for _, c := range r.columns {
		name := lowest[c.index]
		switch {
		case name == "" && !r.hasText(c):
			continue
		case name == "" && len(kept) == 0 && c.kind == textKind:
			name = "label"
		case name == "":
			name = "column_" + strconv.Itoa(len(kept)+1)
		case uses[strings.ToLower(name)] > 1:
			name = joinLabels(grouped, c.index)
		}
		c.name = name
		for number := 2; taken[strings.ToLower(c.name)]; number++ {
			c.name = name + "_" + strconv.Itoa(number)
		}
		taken[strings.ToLower(c.name)] = true
		if heading := joinLabels(header, c.index); !strings.Contains(c.name, heading) {
			c.heading = heading
		}
		if unit := joinLabels(header[len(naming):], c.index); unit != "" && c.kind == numberKind {
			c.warn("below its name, its header says %s", cite(unit))
		}
		kept = append(kept, c)
	}
	r.columns = kept
}

// isRowOfUnits reports whether a row of a header has no year or date, which would be
// a better name than whatever stands above it.
func isRowOfUnits(labels []string) bool {
	return !slices.ContainsFunc(labels, func(label string) bool { return strings.ContainsAny(label, "123456789") })
}

// withGroupsFilled repeats the label of a group over all its columns, where it is
// written only over the first.
func withGroupsFilled(header [][]string, columns int) [][]string {
	filled := slices.Clone(header)
	for row := range max(0, len(header)-1) {
		filled[row] = make([]string, columns)
		var group string
		for index := range columns {
			if label := at(header[row], index); label != "" {
				group = label
			}
			filled[row][index] = group
			if group == at(header[row+1], index) {
				group = "" // A label that is merged downwards is of that one column.
			}
		}
	}
	return filled
}

func (r *relation) hasText(c *column) bool {
	for row := range r.roles {
		if r.text(row, c) != "" {
			return true
		}
	}
	return false
}
