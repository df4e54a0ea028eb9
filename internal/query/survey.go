package query

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/shirabe-agent/shirabe/internal/written"
)

// sampleSize is about how many cells of a column decide its type. All are then read
// as that type, and any that cannot be is reported.
const sampleSize = 2000

// sample returns cells from all over a column, less those that hold no value.
func (r *relation) sample(index int) (cells []cell) {
	step := 1 + len(r.roles)/sampleSize
	for row := 0; row < len(r.roles); row++ {
		cell := r.body.cell(row, index)
		if r.roles[row] == dataRow && cell.text != "" && !cell.repeat && !written.IsMissing(cell.text) {
			cells = append(cells, cell)
			row += step - 1
		}
	}
	return cells
}

// A numberSurvey is what a sample shows when it is read as numbers.
type numberSurvey struct {
	// pointOnly and commaOnly count the cells that are numbers with only that decimal mark.
	pointOnly, commaOnly int
	// twoWays is a cell that is another number with each, as 1.234 is.
	twoWays string
	// isCode is set if the digits are a name, as those of 007 or of a card are.
	isCode bool
}

func surveyNumbers(cells []cell) (s numberSurvey) {
	const longestAmount = 16 // digits
	for _, cell := range cells {
		withPoint, pointFits := written.ParseNumber(cell.text, written.Point)
		withComma, commaFits := written.ParseNumber(cell.text, written.Comma)
		switch {
		case pointFits && !commaFits:
			s.pointOnly++
		case commaFits && !pointFits:
			s.commaOnly++
		case pointFits && withPoint.Value != withComma.Value:
			s.twoWays = cell.text
		}
		if len(cell.text) > 1 && strings.Trim(cell.text, "0123456789") == "" {
			s.isCode = s.isCode || cell.text[0] == '0' || len(cell.text) >= longestAmount
		}
	}
	return s
}

// typeColumns gives each column the type that at least half of its values have.
func (r *relation) typeColumns(g *grid) {
	samples := make([][]cell, g.columns)
	surveys := make([]numberSurvey, g.columns)
	var whole numberSurvey
	for i := range g.columns {
		samples[i] = r.sample(i)
		surveys[i] = surveyNumbers(samples[i])
		whole.pointOnly += surveys[i].pointOnly
		whole.commaOnly += surveys[i].commaOnly
	}
	r.columns = nil
	for i, cells := range samples {
		c := &column{index: i, kind: textKind, mark: written.Point, order: written.DayFirst}
		r.columns = append(r.columns, c)
		if len(cells) == 0 {
			continue
		}
		markWarning := c.chooseMark(surveys[i], whole, g.mayUseComma)
		c.chooseMeasure(cells)
		switch {
		case !surveys[i].isCode && mostly(cells, func(cell cell) bool { _, ok := c.number(cell); return ok }) && !mostlyDates(cells):
			c.kind = numberKind
			c.warn("%s", markWarning)
		case mostly(cells, func(cell cell) bool { _, ok := parseBoolean(cell.text); return ok }):
			c.kind = booleanKind
		default:
			c.tryDates(cells)
		}
	}
}

func mostly(cells []cell, fits func(cell) bool) bool { return 2*count(cells, fits) >= len(cells) }

func count(cells []cell, fits func(cell) bool) (n int) {
	for _, cell := range cells {
		if fits(cell) {
			n++
		}
	}
	return n
}

// mostlyDates is for a sheet, which stores a number behind each date that it shows.
func mostlyDates(cells []cell) bool {
	return mostly(cells, func(cell cell) bool {
		return cell.exact != "" && slices.ContainsFunc(written.Orders, func(order written.Order) bool {
			_, ok := written.ParseDate(cell.text, order)
			return ok
		})
	})
}

// chooseMark goes by the column's own numbers or, if they fit both marks, by those of
// the whole table. It returns a warning if that leaves room for doubt.
func (c *column) chooseMark(own, whole numberSurvey, mayUseComma bool) (warning string) {
	hasOwnProof := own.commaOnly != own.pointOnly
	if own.commaOnly > own.pointOnly || !hasOwnProof && whole.commaOnly > whole.pointOnly {
		c.mark = written.Comma
	}
	tableIsPlain := whole.commaOnly == 0 && (whole.pointOnly > 0 || !mayUseComma) || whole.pointOnly == 0 && whole.commaOnly > 0 && mayUseComma
	if hasOwnProof || own.twoWays == "" || tableIsPlain {
		return ""
	}
	n, _ := written.ParseNumber(own.twoWays, c.mark)
	other := written.Comma
	if c.mark == written.Comma {
		other = written.Point
	}
	return fmt.Sprintf("the decimal mark is unclear, and %s is read as %v; for the other reading use to_number(column, '%c') on the _raw table", cite(own.twoWays), n.Value, other)
}

// chooseMeasure finds the word, if any, that at least half of the numbers have after them.
func (c *column) chooseMeasure(cells []cell) {
	counts := map[string]int{}
	var numbers int
	var commonest string
	for _, cell := range cells {
		n, ok := written.ParseNumber(cell.text, c.mark)
		if !ok {
			continue
		}
		numbers++
		if isMeasure(n) {
			counts[n.Unit]++
			if counts[n.Unit] > counts[commonest] {
				commonest = n.Unit
			}
		}
	}
	if 2*counts[commonest] >= numbers {
		c.measure = commonest
	}
}

// tryDates makes it a column of dates if one order of day and month fits best. If
// two fit as well and disagree, it stays text, since either choice would be a guess.
func (c *column) tryDates(cells []cell) {
	best, doubtful := 0, ""
	for _, order := range written.Orders {
		fits, differs := 0, ""
		for _, cell := range cells {
			iso, ok := written.ParseDate(cell.text, order)
			if !ok {
				continue
			}
			fits++
			if differs == "" && order != c.order {
				if before, _ := written.ParseDate(cell.text, c.order); before != iso {
					differs = cell.text
				}
			}
		}
		if fits > best {
			best, c.order, doubtful = fits, order, ""
		} else if fits == best && differs != "" {
			doubtful = differs
		}
	}
	switch {
	case 2*best < len(cells):
	case doubtful != "":
		c.warn("it is left as text, since the order of day, month and year in %s is unclear; read it with to_date(column, 'dmy'), 'mdy' or 'ymd'", cite(doubtful))
	default:
		c.kind = dateKind
	}
}

// dateName matches the name of a column that holds dates, and notDateName one that only seems to.
var (
	dateName    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|_)date(?:_of_|$)|日付|年月日|日時`) })
	notDateName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|_)(?:to|per|by|at|on)_`) })
)

// tryNumbersAsDates reads a column that is named as dates are, and whose numbers could
// all stand for one, as they do when a spreadsheet has lost its formats.
func (r *relation) tryNumbersAsDates(c *column) {
	name := identifier(c.name)
	if c.kind != numberKind || !dateName().MatchString(name) || notDateName().MatchString(name) {
		return
	}
	cells := r.sample(c.index)
	isOtherNumber := func(cell cell) bool {
		n, ok := c.number(cell)
		return ok && (n.Unit != "" || dateOfNumber(n.Value) == nil)
	}
	if !slices.ContainsFunc(cells, isOtherNumber) {
		c.kind, c.datesAreNumbers = dateKind, true
		c.warn("its numbers, such as %s, are read as dates", cite(cells[0].text))
	}
}
