package extract

import (
	"bytes"
	"context"
	"errors"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract/libreoffice"
)

func load(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// wantText checks that a document has each phrase, and that nothing was left unread.
func wantText(t *testing.T, doc Document, phrases ...string) {
	t.Helper()
	text := strings.Join(doc.Pages, "\n\n")
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is not in:\n%.3000s", phrase, text)
		}
	}
	if doc.Unread != "" {
		t.Errorf("unread: %s", doc.Unread)
	}
	checkBlocks(t, doc.Document)
}

// wantUnread checks that a loss is named, and marked where it stands.
func wantUnread(t *testing.T, doc Document, phrase string) {
	t.Helper()
	if !strings.Contains(doc.Unread, phrase) || !strings.Contains(strings.Join(doc.Pages, ""), phrase) {
		t.Errorf("%q should be in both %q and %q", phrase, doc.Unread, doc.Pages)
	}
}

func firstTable(t *testing.T, doc Document) *document.Table {
	t.Helper()
	at := slices.IndexFunc(doc.Blocks, func(b document.Block) bool { return b.Table != nil })
	if at < 0 {
		t.Fatalf("no table in %q", doc.Pages)
	}
	return doc.Blocks[at].Table
}

func needLibreOffice(t *testing.T) {
	t.Helper()
	if libreoffice.Path() == "" {
		t.Skip("LibreOffice is not installed")
	}
}

// withoutPrograms hides LibreOffice and Tesseract for the rest of a test.
func withoutPrograms(t *testing.T) {
	t.Helper()
	t.Setenv("PATH", t.TempDir())
	if libreoffice.Path() != "" {
		t.Skip("LibreOffice is installed outside the PATH")
	}
}

func TestFilesThatWereMisread(t *testing.T) {
	struck := []string{"Pay within ~~30~~45 days.", "~~Taxi fares are refunded.~~"}
	raised := []string{"10^6 cells", "120^3 in all"}
	for name, phrases := range map[string][]string{
		"docx-altchunk.docx":     {"Monthly report\n\nThe fee is 900 yen."},
		"docx-symbol.docx":       {"Give 5 µg if age ≥ 65; store at −20 °C.", "☑ Rejected ☐ Approved", "Give 5 µg daily."},
		"hidden-ssr.html":        {"The limit is 40 requests"},
		"mail-and-rtf.eml":       {"# 日当", "出張の日当は3000円です"},
		"mail-and-rtf.rtf":       {"日当 3000"},
		"pptx-chart.pptx":        {"| Q1 | 120 |\n| Q2 | 135 |"},
		"strikethrough.docx":     struck,
		"strikethrough.html":     struck,
		"superscript.docx":       raised,
		"superscript.html":       raised,
		"table-header-lost.xlsx": {"| Item | Cost | Price |"},
		"xlsx-merged.xlsx":       {"| Director | Abroad | 22000 |"},
	} {
		t.Run(name, func(t *testing.T) {
			if filepath.Ext(name) == ".rtf" {
				needLibreOffice(t)
			}
			wantText(t, read(t, load(t, "testdata/cases/"+name), Options{Name: name}), phrases...)
		})
	}
	wantError(t, load(t, "testdata/cases/bot-wall.html"), webPage(), ErrBotCheck)
}

// The files in testdata/made were saved by LibreOffice. These are what each must
// say, in whatever format it is saved.
var (
	inEveryFile = []string{"旅費規程", "10^6 cells in H2O.", "Give 5 µg.", "| Director | Abroad | 22000 | 5000 |"}
	madeFiles   = map[string][]string{
		"text.docx": {
			"Pay within ~~30~~45 days.", "The fee is [hidden: 9]100 yen.", "~~Taxi fares are refunded.~~",
			"1/2 x^2", "120[^1] in all.", "[^1]: Full time only.", "Comment by Editor: Check this.",
		},
		"sheet.xlsx": {
			"Pay within ~~30~~45 days.", "| ~~500~~ |", "| Old | 90 | 9 | [hidden row]", "[Hidden columns: C (Cost)]",
			"# Draft [hidden sheet]", "Comment on A5: Check this.",
		},
		"slides.pptx": {"[hidden slide]\n\nThe old price was 90."},
	}
)

func checkMadeFile(t *testing.T, doc Document, name string) {
	t.Helper()
	wantText(t, doc, slices.Concat(inEveryFile, madeFiles[name])...)
	table := firstTable(t, doc)
	if table.Header(2) != "Limit Hotel" || table.HeaderRows != 2 || !table.Cell(3, 0).Repeat {
		t.Errorf("the table has %d header rows, and its third column is %q", table.HeaderRows, table.Header(2))
	}
}

func checkPicture(t *testing.T, doc Document, file string) {
	t.Helper()
	pictures := doc.Pictures()
	if len(pictures) != 1 || !strings.HasPrefix(doc.Text(pictures[0]), "[Picture 1") {
		t.Fatalf("the pictures are %+v", pictures)
	}
	data, err := Picture(t.Context(), []byte(file), pictures[0].Part)
	if err != nil {
		t.Fatal(err)
	}
	if size, err := png.DecodeConfig(bytes.NewReader(data)); err != nil || size.Width != 8 {
		t.Errorf("got a picture of %+v, %v", size, err)
	}
}

func TestFilesSavedByLibreOffice(t *testing.T) {
	for name, more := range map[string]string{"text.docx": "☑Rejected ☐Approved", "sheet.xlsx": "☑ Rejected", "slides.pptx": "Pay within ~~30~~45 days."} {
		t.Run(name, func(t *testing.T) {
			file := load(t, "testdata/made/"+name)
			doc := read(t, file, Options{})
			checkMadeFile(t, doc, name)
			wantText(t, doc, more, "Chart: Sales (axes: in millions)\n\n| Category | East |\n| --- | --- |\n| Q1 | 120 |", "[Picture 1: A blue square]")
			checkPicture(t, doc, file)
		})
	}
}

func TestSheetKnowsItsCells(t *testing.T) {
	doc := read(t, load(t, "testdata/made/sheet.xlsx"), Options{})
	limits := firstTable(t, doc)
	if limits.Sheet != "Limits" || limits.Caption != "旅費規程" || limits.Unit != "（単位：円）" || limits.Address(3, 2) != "C6" {
		t.Errorf("got %q, %q, %q and %s", limits.Sheet, limits.Caption, limits.Unit, limits.Address(3, 2))
	}
	place, _ := doc.At(2, strings.Index(doc.Pages[1], "12 |"))
	terms := doc.Blocks[place.Block].Table
	if cell := terms.Cell(place.Row, place.Column); cell.Value != "12" || cell.Exact != "12.4" || terms.Cell(2, 1).Value != "" {
		t.Errorf("got %+v above %+v", cell, terms.Cell(2, 1))
	}
	if last := doc.Blocks[len(doc.Blocks)-1]; !last.Hidden {
		t.Errorf("the table of the hidden sheet is %+v", last)
	}
}

// saveAs has LibreOffice save a file in another format.
func saveAs(t *testing.T, path, format string) string {
	t.Helper()
	dir := t.TempDir()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, libreoffice.Path(), "-env:UserInstallation=file://"+filepath.ToSlash(dir), "--headless", "--convert-to", format, "--outdir", dir, path)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return load(t, filepath.Join(dir, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))+"."+format))
}

func TestOldAndOpenFormats(t *testing.T) {
	needLibreOffice(t)
	if testing.Short() {
		t.Skip("it starts LibreOffice 16 times")
	}
	for format, name := range map[string]string{
		"doc": "text.docx", "odt": "text.docx", "rtf": "text.docx", "xls": "sheet.xlsx", "ods": "sheet.xlsx", "ppt": "slides.pptx", "odp": "slides.pptx",
	} {
		t.Run(format, func(t *testing.T) {
			file := saveAs(t, "testdata/made/"+name, format)
			// Each is known by its bytes, as a download with no name must be.
			doc := read(t, file, Options{ContentType: "application/octet-stream"})
			if format == "xls" { // the format has no place for a chart's own figures
				wantUnread(t, doc, "the chart Sales")
				doc.Unread = ""
			}
			checkMadeFile(t, doc, name)
			switch format {
			case "doc", "odt":
				wantText(t, doc, "☑Rejected ☐Approved")
			case "odp":
				checkPicture(t, doc, file)
			case "xls":
				if sheets, err := Sheets(t.Context(), []byte(file), false); err != nil || len(sheets) != 3 || !sheets[2].Hidden {
					t.Errorf("got %+v, %v", sheets, err)
				}
			}

			withoutPrograms(t)
			_, err := Read(t.Context(), strings.NewReader(file), Options{Name: "a.txt"})
			if !errors.Is(err, ErrUnsupported) || !strings.Contains(err.Error(), "install LibreOffice") {
				t.Errorf("without LibreOffice: %v", err)
			}
		})
	}
}

func TestOpenDocumentIsScreenedBeforeItIsConverted(t *testing.T) {
	withoutPrograms(t)
	const text = "application/vnd.oasis.opendocument.text"
	wantError(t, makeZip(t, "mimetype", text, "META-INF/manifest.xml", "<manifest:encryption-data/>"), Options{}, ErrEncrypted)
	wantError(t, makeZip(t, "mimetype", "application/vnd.oasis.opendocument.graphics"), Options{}, ErrUnsupported)
	wantError(t, `{\rtf1 \'93\'fa}`, Options{Name: "a.txt"}, ErrUnsupported)
}

func TestWhatConvertingLosesIsKnown(t *testing.T) {
	const text = "application/vnd.oasis.opendocument.text"
	withSection := func(attributes string) file {
		return file{data: []byte(makeZip(t, "mimetype", text, "content.xml", `<text:section text:name="a" `+attributes+">"))}
	}
	if !losesHiding(withSection(`text:display="none"`)) || losesHiding(withSection("")) {
		t.Error("only a hidden section loses its hiding")
	}
	withFormula := []byte(makeZip(t, "mimetype", text, "META-INF/manifest.xml", "application/vnd.oasis.opendocument.formula"))
	if !losesEquations(withFormula, []byte(makeDOCX(t, "", ""))) || losesEquations(withFormula, []byte(load(t, "testdata/made/text.docx"))) {
		t.Error("only a copy without equations has lost them")
	}
}

func TestExportsNamedAsOfficeFiles(t *testing.T) {
	wantText(t, read(t, "<table><tr><td>a<td>b<tr><td>1<td>2</table>", Options{Name: "sales.xls"}), "| 1 | 2 |")
	if got := firstTable(t, read(t, "a\tb\n1\t2\n", Options{Name: "sales.xls"})).Values(1); !slices.Equal(got, []string{"1", "2"}) {
		t.Errorf("got %q", got)
	}
}
