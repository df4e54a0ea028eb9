package office

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract/office/numfmt"
)

// A workbook is what the cells of all sheets share.
type workbook struct {
	file     *container
	strings  []cellText
	styles   []cellStyle
	from1904 bool
	// keepsNumbers has each sheet keep its numbers as they are stored.
	keepsNumbers bool
	// general is the format of a cell that has no style.
	general NumberFormat
}

type cellStyle struct {
	number numfmt.Format
	font   runFormat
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

// in returns the text as it shows in a cell that has the given font.
func (t cellText) in(cellFont runFormat) string {
	if t.runs == nil {
		return document.Mark(cellFont.run(t.text), "", "")
	}
	runs := make([]document.Run, len(t.runs))
	for i, run := range t.runs {
		runs[i] = cmp.Or(run.font, &cellFont).run(run.text)
		runs[i].Style |= cellFont.on & document.Hidden
	}
	return document.Join(runs)
}

// A cell is what one shows. If that is a number rounded or scaled, exact is the number itself.
type cell struct {
	text    string
	exact   float64
	altered bool
	// format is set for a number whose text has no marks, such as for being struck out.
	format *NumberFormat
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

	var style cellStyle
	if i := start.number("s"); i >= 0 && i < len(b.styles) {
		style = b.styles[i]
	}
	var c cell
	switch kind := start.attr("t"); {
	case inline.text != "" || inline.runs != nil:
		return cell{text: inline.in(style.font)}
	case value == "" && kind != "str":
		value = formula
	case kind == "s":
		return cell{text: b.sharedString(value, start).in(style.font)}
	case kind == "b":
		value = strings.ToUpper(strconv.FormatBool(isTrue(value)))
	case kind == "" || kind == "n":
		if n, err := strconv.ParseFloat(value, 64); err == nil {
			value = style.number.Apply(n, b.from1904)
			c.exact, c.altered = n, style.font.on == 0 && style.number.Alters(n)
			if b.keepsNumbers && style.font.on == 0 && !math.IsNaN(n) && !math.IsInf(n, 0) {
				c.format = cmp.Or(style.stored, &b.general)
			}
		}
	}
	c.text = cellText{text: value}.in(style.font)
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
