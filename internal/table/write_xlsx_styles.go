package table

import (
	"encoding/xml"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/extract"
)

const (
	// Style 0 is the usual one, and style 1 keeps a cell as text even after it has
	// been edited. Those of numbers follow.
	fixedStyles = `<xf xfId="0"/><xf xfId="0" quotePrefix="1"/>`
	fixedCount  = 2
	// firstOwnFormat is the lowest id that Excel leaves to a file's own formats.
	firstOwnFormat = 164
)

// numberStyles are what it takes to show a table's numbers as their workbook did.
type numberStyles struct {
	formats []extract.NumberFormat
	// index gives the style for each of formats.
	index map[extract.NumberFormat]int
	// widths has the length of the longest number in each column that has any.
	widths map[int]int
}

// numbersOf returns the cells of a row that were numbers or dates in a workbook.
func (t *Table) numbersOf(r Row) []extract.Number {
	if t.numbers == nil {
		return nil
	}
	return t.numbers[r.Line-1]
}

func (t *Table) numberStyles() numberStyles {
	s := numberStyles{index: map[extract.NumberFormat]int{}, widths: map[int]int{}}
	for _, r := range t.Rows {
		for _, n := range t.numbersOf(r) {
			s.widths[n.Column] = max(s.widths[n.Column], len(r.Cell(n.Column)))
			if _, known := s.index[*n.Format]; !known {
				s.index[*n.Format] = fixedCount + len(s.formats)
				s.formats = append(s.formats, *n.Format)
			}
		}
	}
	return s
}

func (s numberStyles) styleSheet() string {
	var codes, styles strings.Builder
	own := 0
	for _, format := range s.formats {
		id := format.ID
		if format.Code != "" {
			id = firstOwnFormat + own
			own++
			fmt.Fprintf(&codes, `<numFmt numFmtId="%d" formatCode="`, id)
			_ = xml.EscapeText(&codes, []byte(format.Code)) // A builder takes any write.
			codes.WriteString(`"/>`)
		}
		fmt.Fprintf(&styles, `<xf numFmtId="%d" xfId="0" applyNumberFormat="1"/>`, id)
	}
	var ownFormats string
	if own > 0 {
		ownFormats = fmt.Sprintf(`<numFmts count="%d">%s</numFmts>`, own, codes.String())
	}
	return `<styleSheet ` + sheetML + `>` + ownFormats + `<fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts>` +
		`<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>` +
		`<borders count="1"><border/></borders><cellStyleXfs count="1"><xf/></cellStyleXfs>` +
		fmt.Sprintf(`<cellXfs count="%d">%s%s</cellXfs>`, fixedCount+len(s.formats), fixedStyles, styles.String()) +
		`<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`
}

// columns widens those with numbers, since Excel shows one that does not fit as ####.
func (s numberStyles) columns() string {
	const margin, narrowest, widest = 3, 9, 255
	if len(s.widths) == 0 {
		return ""
	}
	var b strings.Builder
	for _, column := range slices.Sorted(maps.Keys(s.widths)) {
		width := min(max(s.widths[column]+margin, narrowest), widest)
		fmt.Fprintf(&b, `<col min="%d" max="%[1]d" width="%d" customWidth="1"/>`, column+1, width)
	}
	return "<cols>" + b.String() + "</cols>"
}
