package office

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract/colour"
	"github.com/shirabe-agent/shirabe/internal/extract/office/numfmt"
)

// A workbook is what the cells of all sheets share.
type workbook struct {
	file     *container
	strings  []cellText
	styles   []cellStyle
	from1904 bool
	// isUncalculated is true if the file leaves its formulas to the program that opens
	// it. The libraries that write such files save 0 as the result of each.
	isUncalculated bool
	// keepsNumbers has each sheet keep its numbers as they are stored.
	keepsNumbers bool
	// general is the format of a cell that has no style.
	general NumberFormat
	// plain is the rest of its style.
	plain cellStyle
}

type cellStyle struct {
	number numfmt.Format
	font   runFormat
	fill   colour.Range
	// stored is the number format as the file gives it.
	stored *NumberFormat
}

// A cellText is a string. If it is set in several fonts, runs holds them, and
// text is empty.
type cellText struct {
	text string
	runs []cellRun
}

type cellRun struct {
	text string
	// font is nil if the run has the cell's own.
	font *runFormat
}

func (f *container) readWorkbook(parts relations) *workbook {
	f.theme = f.readTheme(parts.ofType("theme"))
	book := &workbook{file: f, styles: f.readCellStyles(cmp.Or(parts.ofType("styles"), "xl/styles.xml"))}
	for x, e := range f.optional(cmp.Or(parts.ofType("sharedStrings"), "xl/sharedStrings.xml")) {
		if e.Name.Local == "si" {
			f.spend(cellCost)
			book.strings = append(book.strings, readCellText(x))
		}
	}
	return book
}

func (f *container) readCellStyles(name string) []cellStyle {
	const styleBytes = 64
	numbers := map[int]numfmt.Format{}
	codes := map[int]string{}
	var fonts []runFormat
	var fills []colour.Range
	var styles []cellStyle
	for x, e := range f.optional(name) {
		switch id := e.number("numFmtId"); e.Name.Local {
		case "numFmt":
			f.spend(cellCost * len(e.attr("formatCode")))
			numbers[id] = numfmt.Parse(e.attr("formatCode"))
			codes[id] = e.attr("formatCode")
		case "font":
			f.spend(styleBytes)
			fonts = append(fonts, readRunFormat(x, e))
		case "fill":
			f.spend(styleBytes)
			fills = append(fills, readCellFill(x))
		case "dxfs", "cellStyleXfs": // conditional formats and named styles
			x.skip()
		case "xf":
			if _, ok := numbers[id]; !ok {
				numbers[id] = numfmt.Builtin(id)
			}
			style := cellStyle{number: numbers[id], stored: &NumberFormat{ID: id, Code: codes[id]}}
			if font := e.number("fontId"); font >= 0 && font < len(fonts) {
				style.font = fonts[font]
			}
			if fill := e.number("fillId"); fill >= 0 && fill < len(fills) {
				style.fill = fills[fill]
			}
			if strings.Contains(codes[id], "[") { // It may name a colour, which wins over the font's.
				style.fill = colour.Any
			}
			if style.number.HidesAll() {
				style.number = numfmt.Format{}
				style.font.set(document.Hidden, true)
			}
			f.spend(styleBytes)
			styles = append(styles, style)
		}
	}
	return styles
}

// readCellText consumes a string. It leaves out the phonetic runs, the furigana
// that Japanese Excel keeps unseen beside whatever is typed.
func readCellText(x *xmlReader) cellText {
	var text cellText
	var font *runFormat
	inRun := false
	for e := range x.inside() {
		switch e.Name.Local {
		case "r":
			font, inRun = nil, true
		case "rPr":
			font = new(readRunFormat(x, e))
		case "t":
			if inRun {
				x.file.spend(cellCost)
				text.runs = append(text.runs, cellRun{unescapeCell(x.text()), font})
			} else {
				text.text = unescapeCell(x.text())
			}
		case "rPh":
			x.skip()
		}
	}
	return text
}

var escapedChar = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`_x[\dA-Fa-f]{4}_`) })

func unescapeCell(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escapedChar().ReplaceAllStringFunc(text, func(escape string) string {
		c, _ := strconv.ParseUint(escape[2:6], 16, 16)
		return string(max(rune(c), ' '))
	})
}

// in returns the text as it shows in a cell of that style. With marksUnseen, what
// its colour or its size hides is marked.
func (t cellText) in(style *cellStyle, marksUnseen bool) string {
	shown := func(font *runFormat, text string) document.Run {
		run := font.run(text)
		run.Style |= style.font.on & document.Hidden
		if marksUnseen && style.hides(font) {
			run.Style |= document.Hidden
		}
		return run
	}
	if t.runs == nil {
		return document.Mark(shown(&style.font, t.text), "", "")
	}
	runs := make([]document.Run, len(t.runs))
	for i, run := range t.runs {
		runs[i] = shown(cmp.Or(run.font, &style.font), run.text)
	}
	return document.Join(runs)
}

// hides reports whether text in a font cannot be seen in a cell of this style.
func (s *cellStyle) hides(font *runFormat) bool {
	return font.isTiny(sheetPoint) || font.isUnseenOn(s.fill)
}

// isPartlyUnseen reports whether a cell's style hides any of the text.
func (t cellText) isPartlyUnseen(style *cellStyle) bool {
	if t.runs == nil {
		return style.hides(&style.font)
	}
	return slices.ContainsFunc(t.runs, func(run cellRun) bool { return style.hides(cmp.Or(run.font, &style.font)) })
}

// cell returns the text as a cell of that style.
func (t cellText) cell(style *cellStyle) cell {
	c := cell{text: t.in(style, false)}
	if t.isPartlyUnseen(style) {
		c.marked = t.in(style, true)
	}
	return c
}

// A cell is what one shows. If that is a number rounded or scaled, exact is the number itself.
type cell struct {
	text string
	// marked is set if its own colours or size hide some of the text, and marks that part.
	marked  string
	exact   float64
	altered bool
	// format is set for a number whose text has no marks, such as for being struck out.
	format    *NumberFormat
	isRounded bool
}

// readCell returns a cell as Excel shows it. A formula gives its saved result,
// or itself if the program that wrote the file saved none.
func (b *workbook) readCell(x *xmlReader, start element) cell {
	var value, formula string
	var inline cellText
	before := b.file.text
	for e := range x.inside() {
		switch e.Name.Local {
		case "v":
			value = x.text()
		case "is":
			inline = readCellText(x)
		case "f":
			formula = "=" + x.text()
		}
	}
	b.file.text = before // the caller counts what is shown, not what is stored

	style := &b.plain
	if i := start.number("s"); i >= 0 && i < len(b.styles) {
		style = &b.styles[i]
	}
	var c cell
	switch kind := start.attr("t"); {
	case inline.text != "" || inline.runs != nil:
		return inline.cell(style)
	case value == "" && kind != "str", value == "0" && formula != "" && b.isUncalculated:
		value = formula
	case kind == "s":
		return b.sharedString(value, start).cell(style)
	case kind == "b":
		value = strings.ToUpper(strconv.FormatBool(isTrue(value)))
	case kind == "" || kind == "n":
		if n, err := strconv.ParseFloat(value, 64); err == nil {
			value = style.number.Apply(n, b.from1904)
			c.exact, c.altered = n, style.font.on == 0 && style.number.Alters(n)
			if b.keepsNumbers && style.font.on == 0 && !math.IsNaN(n) && !math.IsInf(n, 0) {
				c.format = cmp.Or(style.stored, &b.general)
				c.isRounded = style.number.Rounds(n)
			}
		}
	}
	shown := cellText{text: value}.cell(style)
	c.text, c.marked = shown.text, shown.marked
	return c
}

func (b *workbook) sharedString(index string, cell element) cellText {
	i, err := strconv.Atoi(index)
	if err != nil || i < 0 || i >= len(b.strings) {
		b.file.fail(fmt.Errorf("%w: cell %q refers to a missing string", document.ErrCorrupt, cell.attr("r")))
		return cellText{}
	}
	b.file.spend(len(b.strings[i].runs))
	return b.strings[i]
}
