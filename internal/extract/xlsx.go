package extract

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/shirabe-agent/shirabe/internal/extract/numfmt"

	"github.com/shirabe-agent/shirabe/internal/document"
)

const maxColumns = 16384 // Excel's own limit

type workbook struct {
	file     *officeFile
	strings  []string
	formats  []numfmt.Format // by cell style
	from1904 bool
}

// A Sheet is one sheet of a workbook.
type Sheet struct {
	Name   string
	Hidden bool
	// Rows holds the cells as Excel shows them. Empty rows are left out, and so
	// are the empty cells that end a row.
	Rows [][]string
}

// IsOffice reports whether data is in a container that Office files use.
func IsOffice(data []byte) bool {
	return bytes.HasPrefix(data, []byte(zipMagic)) || bytes.HasPrefix(data, []byte(oleMagic))
}

// Sheets returns the cells of an XLSX file, within the limits of [Read].
func Sheets(ctx context.Context, data []byte) ([]Sheet, error) {
	if bytes.HasPrefix(data, []byte(oleMagic)) {
		return nil, oleError(data)
	}
	f, err := openOffice(ctx, data)
	if err != nil {
		return nil, err
	}
	main := f.mainPart()
	if !isWorkbook(main) {
		return nil, cmp.Or(f.err, fmt.Errorf("%w: not an Excel workbook; save it as .xlsx or .csv", ErrUnsupported))
	}
	sheets := f.readSheets(main)
	return sheets, f.err
}

func isWorkbook(main string) bool { return strings.HasPrefix(main, "xl/") && path.Ext(main) == ".xml" }

// readXLSX returns a page for each sheet: its name, then its cells as a table.
func (f *officeFile) readXLSX(main string) Document {
	doc := Document{Document: document.Document{Paged: true}}
	for _, sheet := range f.readSheets(main) {
		page := markdownTable(sheet.Rows)
		if page != "" {
			page = "# " + oneLine(sheet.Name) + "\n\n" + page
		}
		doc.Pages = append(doc.Pages, page)
	}
	return doc
}

func (f *officeFile) readSheets(main string) (sheets []Sheet) {
	parts := f.relations(main)
	book := workbook{file: f, formats: f.readCellFormats(cmp.Or(parts.ofType("styles"), "xl/styles.xml"))}
	for x, e := range f.optional(cmp.Or(parts.ofType("sharedStrings"), "xl/sharedStrings.xml")) {
		if e.Name.Local == "si" {
			f.spend(cellCost)
			book.strings = append(book.strings, cellString(x))
		}
	}
	for _, e := range f.elements(main) {
		switch e.Name.Local {
		case "workbookPr":
			book.from1904 = book.from1904 || isTrue(e.attr("date1904"))
		case "sheet":
			hidden := cmp.Or(e.attr("state"), "visible") != "visible"
			sheets = append(sheets, Sheet{e.attr("name"), hidden, book.readSheet(parts[e.relationID()].target)})
		}
	}
	return sheets
}

func (f *officeFile) readCellFormats(name string) []numfmt.Format {
	byID := map[int]numfmt.Format{}
	var formats []numfmt.Format
	for x, e := range f.optional(name) {
		switch id := e.number("numFmtId"); e.Name.Local {
		case "numFmt":
			f.spend(cellCost * len(e.attr("formatCode")))
			byID[id] = numfmt.Parse(e.attr("formatCode"))
		case "dxfs", "cellStyleXfs": // conditional formats and named styles
			x.skip()
		case "xf":
			if _, ok := byID[id]; !ok {
				byID[id] = numfmt.Builtin(id)
			}
			f.spend(cellCost)
			formats = append(formats, byID[id])
		}
	}
	return formats
}

var escapedChar = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`_x[\dA-Fa-f]{4}_`) })

// cellString returns a string without its phonetic runs, the furigana that
// Japanese Excel keeps unseen beside whatever is typed.
func cellString(x *xmlReader) string {
	var b strings.Builder
	for e := range x.inside() {
		switch e.Name.Local {
		case "t":
			b.WriteString(x.text())
		case "rPh":
			x.skip()
		}
	}
	return escapedChar().ReplaceAllStringFunc(b.String(), func(escape string) string {
		c, _ := strconv.ParseUint(escape[2:6], 16, 16)
		return string(max(rune(c), ' '))
	})
}

func (b *workbook) readSheet(name string) [][]string {
	var rows [][]string
	for x, e := range b.file.elements(name) {
		if e.Name.Local != "row" {
			continue
		}
		var row []string
		column := -1
		for e := range x.inside() {
			if e.Name.Local != "c" {
				continue
			}
			column = max(column+1, columnIndex(e.attr("r")))
			if text := b.readCell(x, e); text != "" {
				gap := column - len(row)
				b.file.spend(len(text) + cellCost*(gap+1))
				row = append(append(row, make([]string, gap)...), text)
			}
		}
		if row != nil {
			rows = append(rows, row)
		}
	}
	return rows
}

// columnIndex returns 2 for "C7", and -1 for a reference with no column.
func columnIndex(ref string) int {
	n := 0
	for _, c := range ref {
		if c < 'A' || c > 'Z' {
			break
		}
		n = min(n*26+int(c-'A')+1, maxColumns)
	}
	return n - 1
}

// readCell returns a cell as Excel shows it. A formula gives its saved result,
// or itself if the program that wrote the file saved none.
func (b *workbook) readCell(x *xmlReader, cell element) string {
	var value, formula string
	before := b.file.text
	for e := range x.inside() {
		switch e.Name.Local {
		case "v":
			value = x.text()
		case "is":
			value = cellString(x)
		case "f":
			formula = x.text()
		}
	}
	b.file.text = before // the caller counts what is shown, not what is stored
	kind := cell.attr("t")
	if value == "" {
		if formula != "" && kind != "str" {
			return "=" + formula
		}
		return ""
	}
	switch kind {
	case "s":
		i, err := strconv.Atoi(value)
		if err != nil || i < 0 || i >= len(b.strings) {
			b.file.fail(fmt.Errorf("%w: cell %q refers to a missing string", ErrCorrupt, cell.attr("r")))
			return ""
		}
		return b.strings[i]
	case "b":
		return strings.ToUpper(strconv.FormatBool(isTrue(value)))
	case "", "n":
		if n, err := strconv.ParseFloat(value, 64); err == nil {
			var format numfmt.Format
			if style := cell.number("s"); style >= 0 && style < len(b.formats) {
				format = b.formats[style]
			}
			return format.Apply(n, b.from1904)
		}
	}
	return value
}
