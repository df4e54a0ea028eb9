package office

import (
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/extract/colour"
)

// maxRestyled bounds the ranges that a cell is compared with. A sheet that has more
// counts as restyled all over.
const maxRestyled = 200

// A cellRange counts columns from 0 and rows from 1, and includes its edges.
type cellRange struct{ left, top, right, bottom int }

func wholeSheet() []cellRange {
	const maxRows = 1 << 20
	return []cellRange{{0, 0, maxColumns, maxRows}}
}

// isRestyled reports whether a cell may have colours that are not those of its own style.
func (s *sheet) isRestyled(column, row int) bool {
	if !s.knowsRestyled {
		s.restyled, s.knowsRestyled = wholeSheet(), true
		s.book.file.lookAhead(func() { s.restyled = s.book.file.restyledRanges(s.part) })
	}
	return slices.ContainsFunc(s.restyled, func(r cellRange) bool {
		return r.left <= column && column <= r.right && r.top <= row && row <= r.bottom
	})
}

// restyledRanges returns those that a table's style, a conditional format or a
// picture behind the sheet may colour.
func (f *container) restyledRanges(part string) []cellRange {
	links := f.relations(part)
	var ranges []cellRange
	for _, name := range slices.Concat(links.allOfType("table"), links.allOfType("pivotTable"), []string{part}) {
		for x, e := range f.optional(name) {
			switch e.Name.Local {
			case "sheetData":
				x.skip()
			case "picture":
				return wholeSheet()
			case "table", "location":
				ranges = appendRanges(ranges, e.attr("ref"))
			case "conditionalFormatting":
				ranges = appendRanges(ranges, e.attr("sqref"))
			case "sqref":
				ranges = appendRanges(ranges, x.text())
			}
			if len(ranges) > maxRestyled {
				return wholeSheet()
			}
		}
	}
	return ranges
}

// appendRanges reads a list such as "A1:C9 E4".
func appendRanges(ranges []cellRange, list string) []cellRange {
	for ref := range strings.FieldsSeq(strings.ReplaceAll(list, "$", "")) {
		from, to, isRange := strings.Cut(ref, ":")
		if !isRange {
			to = from
		}
		var r cellRange
		r.left, r.top = parseAddress(from)
		r.right, r.bottom = parseAddress(to)
		if r.right < 0 || r.bottom == 0 || len(ranges) > maxRestyled { // whole rows or columns
			r = wholeSheet()[0]
		}
		ranges = append(ranges, r)
	}
	return ranges
}

// readCellFill consumes a fill. A cell with none is white.
func readCellFill(x *xmlReader) colour.Range {
	fill, pattern := colour.White, ""
	for e := range x.inside() {
		switch e.Name.Local {
		case "patternFill":
			pattern = e.attr("patternType")
			if pattern != "" && pattern != "none" {
				fill = colour.Any
			}
		case "fgColor":
			if pattern == "solid" {
				fill = x.file.theme.colourOf(e)
			}
		case "gradientFill":
			fill = colour.Any
		}
	}
	return fill
}
