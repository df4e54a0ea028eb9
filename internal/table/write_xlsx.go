package table

import (
	"archive/zip"
	"bufio"
	"encoding/xml"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"

	"github.com/shirabe-agent/shirabe/internal/extract"
)

const (
	maxCellLength = 32_767 // UTF-16 units, Excel's limit

	openXML   = "http://schemas.openxmlformats.org/"
	sheetML   = `xmlns="` + openXML + `spreadsheetml/2006/main"`
	relation  = openXML + "officeDocument/2006/relationships"
	sheetType = "application/vnd.openxmlformats-officedocument.spreadsheetml."

	contentTypes = `<Types xmlns="` + openXML + `package/2006/content-types">` +
		`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
		`<Default Extension="xml" ContentType="application/xml"/>` +
		`<Override PartName="/xl/workbook.xml" ContentType="` + sheetType + `sheet.main+xml"/>` +
		`<Override PartName="/xl/worksheets/sheet1.xml" ContentType="` + sheetType + `worksheet+xml"/>` +
		`<Override PartName="/xl/styles.xml" ContentType="` + sheetType + `styles+xml"/></Types>`
	packageRelations = `<Relationships xmlns="` + openXML + `package/2006/relationships">` +
		`<Relationship Id="rId1" Type="` + relation + `/officeDocument" Target="xl/workbook.xml"/></Relationships>`
	workbookRelations = `<Relationships xmlns="` + openXML + `package/2006/relationships">` +
		`<Relationship Id="rId1" Type="` + relation + `/worksheet" Target="worksheets/sheet1.xml"/>` +
		`<Relationship Id="rId2" Type="` + relation + `/styles" Target="styles.xml"/></Relationships>`
	// workbook takes whether dates count from 1904.
	workbook = `<workbook ` + sheetML + ` xmlns:r="` + relation + `"><workbookPr date1904="%t"/>` +
		`<sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>`
	frozenHeader = `<sheetViews><sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>`
)

// checkXLSX reports a cell that Excel could not hold.
func (t *Table) checkXLSX() error {
	for _, r := range t.Rows {
		for _, cell := range r.cells {
			if len(cell) > maxCellLength && len(utf16.Encode([]rune(cell))) > maxCellLength {
				return fmt.Errorf("line %d has a cell over Excel's limit of %d characters; write .csv or .jsonl instead", r.Line, maxCellLength)
			}
		}
	}
	return nil
}

func (t *Table) writeXLSX(w io.Writer, added []Added) error {
	styles := t.numberStyles()
	archive := zip.NewWriter(w)
	var out *bufio.Writer
	for _, part := range [][2]string{
		{"[Content_Types].xml", contentTypes}, {"_rels/.rels", packageRelations}, {"xl/workbook.xml", fmt.Sprintf(workbook, t.from1904)},
		{"xl/_rels/workbook.xml.rels", workbookRelations}, {"xl/styles.xml", styles.styleSheet()},
		{"xl/worksheets/sheet1.xml", `<worksheet ` + sheetML + `>` + frozenHeader + styles.columns() + `<sheetData>`},
	} {
		file, err := archive.Create(part[0])
		if err != nil {
			return err
		}
		if _, err := io.WriteString(file, xml.Header+part[1]); err != nil {
			return err
		}
		out = bufio.NewWriter(file)
	}
	row := 0
	for record := range t.records(added) {
		row++
		_, _ = fmt.Fprintf(out, `<row r="%d">`, row)
		var numbers []extract.Number
		if row > 1 {
			numbers = t.numbersOf(t.Rows[row-2])
		}
		for column, cell := range record {
			ref := columnName(column) + strconv.Itoa(row)
			// A workbook has said which of its cells are numbers, so nothing is guessed.
			fromWorkbook := t.numbers != nil && column < len(t.Header)
			switch {
			case len(numbers) > 0 && numbers[0].Column == column:
				value := strconv.FormatFloat(numbers[0].Value, 'G', -1, 64)
				_, _ = fmt.Fprintf(out, `<c r="%s" s="%d"><v>%s</v></c>`, ref, styles.index[*numbers[0].Format], value)
				numbers = numbers[1:]
			case !fromWorkbook && showsAsNumber(cell):
				_, _ = fmt.Fprintf(out, `<c r="%s"><v>%s</v></c>`, ref, cell)
			case cell != "":
				writeText(out, ref, cell)
			}
		}
		_, _ = out.WriteString("</row>")
	}
	_, _ = out.WriteString("</sheetData></worksheet>")
	if err := out.Flush(); err != nil {
		return err
	}
	return archive.Close()
}

// needsEscape matches what XML cannot hold, and text that looks like the start of
// an escape. Its closing underscore could be the first of the next.
var needsEscape = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[\x00-\x08\x0b\x0c\x0e-\x1f]|_x[\dA-Fa-f]{4}`)
})

func writeText(out *bufio.Writer, ref, cell string) {
	style := ""
	if isFormula(cell) || cell[0] == '0' {
		style = ` s="1"`
	}
	_, _ = fmt.Fprintf(out, `<c r="%s"%s t="inlineStr"><is><t xml:space="preserve">`, ref, style)
	_ = xml.EscapeText(out, []byte(needsEscape().ReplaceAllStringFunc(cell, func(s string) string {
		return fmt.Sprintf("_x%04X_%s", s[0], s[1:])
	})))
	_, _ = out.WriteString("</t></is></c>")
}

// showsAsNumber reports whether Excel would show cell unchanged as a number,
// which leaves out codes with leading zeros and long ids.
func showsAsNumber(cell string) bool {
	const longest = 11 // beyond which the General format rounds
	if len(strings.TrimPrefix(cell, "-")) > longest || strings.Trim(cell, "-.0123456789") != "" || cell == "-0" {
		return false
	}
	n, err := strconv.ParseFloat(cell, 64)
	return err == nil && strconv.FormatFloat(n, 'f', -1, 64) == cell
}

// columnName returns "C" for 2.
func columnName(index int) (name string) {
	for n := index + 1; n > 0; n = (n - 1) / 26 {
		name = string(rune('A'+(n-1)%26)) + name
	}
	return name
}
