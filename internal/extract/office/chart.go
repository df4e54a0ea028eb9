package office

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract/office/numfmt"
)

// maxPoints bounds the points of one series.
const maxPoints = 1 << 20

// A chart is the figures that were saved with one, from which it is drawn.
type chart struct {
	title string
	// axes holds the titles of the axes, which often give the unit.
	axes     []string
	series   []series
	from1904 bool
	// names holds the names of the series of a chart of Office 2016, such as a
	// waterfall, which keeps them apart from the figures.
	names []string
	// ranges holds the cells that the figures came from.
	ranges []string
}

type series struct {
	name                      string
	categories, values, sizes []string
}

// chart returns a chart's saved figures as a table, with a row for each category.
func (f *container) chart(part string) []piece {
	var c chart
	sound := f.isSound(func() {
		for x, e := range f.elements(part) {
			c.read(x, e)
		}
	})
	caption := strings.TrimSuffix("Chart: "+c.title, ": ")
	if sound && f.isWorkbook && len(c.ranges) > 0 && !c.hasFigures() { // they are on a sheet, and are read there
		return []piece{textPiece(document.KindCaption, caption+", drawn from "+strings.Join(c.ranges[:min(len(c.ranges), 10)], ", "))}
	}
	if !sound || !c.hasFigures() {
		return []piece{unreadPiece(strings.TrimSpace("the chart "+c.title) + " has no saved figures, and was not read")}
	}
	if len(c.axes) > 0 {
		caption += " (axes: " + strings.Join(c.axes, "; ") + ")"
	}
	for i, name := range c.names[:min(len(c.names), len(c.series))] {
		c.series[i].name = name
	}
	// Series that do not share their categories, as in a scatter chart, get a table each.
	var pieces []piece
	for rest := c.series; len(rest) > 0; {
		n := 1
		for n < len(rest) && (rest[n].categories == nil || slices.Equal(rest[n].categories, rest[0].categories)) {
			n++
		}
		pieces = append(pieces, tablePiece(document.Grid{Caption: caption, HeaderRows: 1, Rows: f.chartRows(rest[:n])}))
		rest = rest[n:]
	}
	return pieces
}

func (c *chart) hasFigures() bool {
	return slices.ContainsFunc(c.series, func(s series) bool { return len(s.values) > 0 })
}

func (c *chart) read(x *xmlReader, e element) {
	switch e.Name.Local {
	case "date1904":
		c.from1904 = e.isOn()
	case "title":
		c.title = readLabel(x)
	case "catAx", "valAx", "dateAx", "serAx", "axis":
		for e := range x.inside() {
			if e.Name.Local != "title" {
				continue
			}
			if label := readLabel(x); label != "" {
				c.axes = append(c.axes, label)
			}
		}
	case "ser", "data":
		x.file.spend(recordCost)
		c.series = append(c.series, c.readSeries(x))
	case "series":
		c.names = append(c.names, c.readSeries(x).name)
	case "extLst", "Fallback": // series that are filtered out, and second copies
		x.skip()
	}
}

// readLabel consumes a title or a name, which is typed in or taken from cells.
func readLabel(x *xmlReader) string {
	var typed, fromCells []string
	labels := prose{file: x.file}
	for e := range x.inside() {
		switch e.Name.Local {
		case "p":
			text, _ := flatten(labels.paragraph(x))
			typed = append(typed, text)
		case "v":
			fromCells = append(fromCells, x.text())
		}
	}
	return cmp.Or(document.OneLine(strings.Join(fromCells, " ")), document.OneLine(strings.Join(typed, " ")))
}

func (c *chart) readSeries(x *xmlReader) series {
	var s series
	for e := range x.inside() {
		switch e.Name.Local {
		case "tx":
			s.name = readLabel(x)
		case "cat", "xVal", "strDim":
			s.categories = c.readPoints(x)
		case "val", "yVal", "numDim":
			s.values = c.readPoints(x)
		case "bubbleSize":
			s.sizes = c.readPoints(x)
		case "dLbls", "dataLabels", "trendline", "errBars", "extLst":
			x.skip()
		}
	}
	return s
}

// readPoints consumes a list of labels or figures. Labels may have several
// levels, the innermost first, such as quarters and then years.
func (c *chart) readPoints(x *xmlReader) []string {
	var levels [][]string
	var format numfmt.Format
	for e := range x.inside() {
		switch e.Name.Local {
		case "f":
			c.ranges = append(c.ranges, x.text())
		case "formatCode":
			format = numfmt.Parse(x.text())
		case "lvl":
			format = numfmt.Parse(e.attr("formatCode"))
			levels = append(levels, nil)
		case "pt":
			if levels == nil {
				levels = append(levels, nil)
			}
			level := &levels[len(levels)-1]
			index := min(max(e.number("idx"), len(*level)), maxPoints)
			gap := max(index-len(*level), 0)
			x.file.spend(cellCost * (gap + 1))
			*level = append(*level, make([]string, gap)...)
			*level = append(*level, c.show(strings.TrimSpace(x.text()), format))
		case "extLst":
			x.skip()
		}
	}
	if levels == nil {
		return nil
	}
	points := levels[0]
	for _, outer := range levels[1:] {
		var label string
		for i := 0; i < len(points) && x.file.err == nil; i++ {
			if i < len(outer) && outer[i] != "" {
				label = outer[i]
			}
			points[i] = label + " " + points[i]
			x.file.spendOn(points[i])
		}
	}
	return points
}

func (c *chart) show(value string, format numfmt.Format) string {
	n, err := strconv.ParseFloat(value, 64)
	// A label such as "007" only looks like a number.
	if err != nil || len(value) > 1 && value[0] == '0' && value[1] != '.' {
		return value
	}
	return cmp.Or(format.Apply(n, c.from1904), value)
}

// chartRows lays out series that share their categories.
func (f *container) chartRows(all []series) [][]string {
	header := []string{"Category"}
	columns := [][]string{all[0].categories}
	for _, s := range all {
		header = append(header, cmp.Or(s.name, "Value"))
		columns = append(columns, s.values)
		if s.sizes != nil {
			header = append(header, strings.TrimSpace(s.name+" size"))
			columns = append(columns, s.sizes)
		}
	}
	rows := [][]string{header}
	for c, column := range columns {
		for i := 0; i < len(column) && f.err == nil; i++ {
			if i+1 == len(rows) {
				f.spend(cellCost * len(header))
				rows = append(rows, make([]string, len(header)))
			}
			rows[i+1][c] = column[i]
		}
	}
	return rows
}
