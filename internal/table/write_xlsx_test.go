package table

import (
	"archive/zip"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe/internal/extract"
)

// ledger returns a workbook with a title, and a row with a date, a rounded amount,
// a long number and a code that is text.
func ledger(t *testing.T, from1904 bool) string {
	t.Helper()
	text := func(s string) string { return `<c t="inlineStr"><is><t>` + s + `</t></is></c>` }
	var file strings.Builder
	archive := zip.NewWriter(&file)
	for name, content := range map[string]string{
		"[Content_Types].xml":        contentTypes,
		"_rels/.rels":                packageRelations,
		"xl/workbook.xml":            fmt.Sprintf(workbook, from1904),
		"xl/_rels/workbook.xml.rels": workbookRelations,
		"xl/styles.xml": `<styleSheet><numFmts><numFmt numFmtId="170" formatCode="#,##0&quot;円&quot;"/></numFmts>` +
			`<cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="170"/></cellXfs></styleSheet>`,
		"xl/worksheets/sheet1.xml": `<worksheet><sheetData><row>` + text("Sales") + `</row><row r="3">` +
			text("text") + text("day") + text("yen") + text("units") + text("code") + `</row><row>` +
			text("Late") + `<c s="1"><v>46113.5</v></c><c s="2"><v>1234.56</v></c><c><v>123456789012</v></c>` + text("123") + `</row></sheetData></worksheet>`,
	} {
		part, err := archive.Create(name)
		if err == nil {
			_, err = io.WriteString(part, content)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func TestXLSXKeepsNumbersAndDates(t *testing.T) {
	o := Options{Likely: hints.Likely, KeepNumbers: true}
	for from1904, day := range map[bool]string{false: "2026-04-01", true: "2030-04-02"} {
		output := read(t, written(t, read(t, ledger(t, from1904), o), XLSX), o)
		if want := []string{"Late", day, "1,235円", "123456789012", "123"}; !reflect.DeepEqual(output.Rows[0].cells, want) {
			t.Errorf("the row shows as %q, want %q", output.Rows[0].cells, want)
		}
		want := []extract.Number{
			{Column: 1, Value: 46113.5, Format: &extract.NumberFormat{ID: 14}},
			{Column: 2, Value: 1234.56, Format: &extract.NumberFormat{ID: firstOwnFormat, Code: `#,##0"円"`}, IsRounded: true},
			{Column: 3, Value: 123456789012, Format: &extract.NumberFormat{}},
		}
		if got := output.numbersOf(output.Rows[0]); !reflect.DeepEqual(got, want) {
			t.Errorf("the numbers are %+v, want %+v", got, want)
		}
	}
}

func TestTextFormatsGetAWorkbooksNumbersUnrounded(t *testing.T) {
	input := read(t, ledger(t, false), Options{Likely: hints.Likely, KeepNumbers: true})
	for format, want := range map[Format]string{CSV: "Late,2026-04-01,1234.56,123456789012,123", JSONL: `"day":"2026-04-01","yen":"1234.56"`} {
		if got := written(t, input, format); !strings.Contains(got, want) {
			t.Errorf("got %q, want it to have %q", got, want)
		}
	}
}
