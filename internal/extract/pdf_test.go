package extract

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/pdf/pdftest"
)

func readBytes(t *testing.T, file []byte) Document {
	t.Helper()
	return read(t, string(file), Options{})
}

func TestPDFPages(t *testing.T) {
	const vertical = "BT /Vertical 10 Tf 10 TL 300 700 Td <7d4c> Tj T* <8cbb> Tj T* <7cbe> Tj T* <7b97> Tj ET"
	file := pdftest.Pages(pdftest.Lines("A long docu-", "ment on non-", "EU trade by ~."), "", vertical)
	want := []string{"A long document on non-EU trade by 𠮷.", "", "経費精算"}
	var wg sync.WaitGroup
	for _, prefix := range []string{"", "", "", "\r\n", "\ufeff"} {
		wg.Go(func() {
			doc, err := Read(t.Context(), strings.NewReader(prefix+string(file)), Options{ContentType: "application/octet-stream"})
			if err != nil || !slices.Equal(doc.Pages, want) || !doc.Paged || doc.Title != "Annual report" {
				t.Errorf("got %q and error %v, want the pages %q", doc.Pages, err, want)
			}
		})
	}
	wg.Wait()
}

func TestPDFsThatWereMisread(t *testing.T) {
	for name, want := range map[string]string{
		"cells-fused": "| Region | Sold | Returned |\n| --- | --- | --- |\n| North | 3 | 0 |",
		"table-gaps":  "| Entry | Debit | Credit |\n| --- | --- | --- |\n| Item A | 120 |  |\n| Item B |  | 500 |",
		"form":        "Travel claim form. Fill in each box and hand it to the office.\n\nAmount claimed: 4,820",
		"superscript": "The sample held 10^6 cells, as counted by the two technicians.",
		"columns": "Staff who travel abroad may claim a daily allowance of 6,000 yen for each night that they spend away, " +
			"and need no receipt for it. The claim is due within thirty days of their return to the office.\n\n" +
			"Late claims go to the director.\n\n" +
			"Contractors are paid under their own agreements and may not claim the allowance. Their fares are " +
			"refunded up to 20,000 yen a trip if a manager approved the journey in writing before it began.\n\n" +
			"Taxis are never refunded.",
	} {
		file, err := os.ReadFile(filepath.Join("testdata", "pdf", name+".pdf"))
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff([]string{want}, readBytes(t, file).Pages); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestPDFTextAsItIsShown(t *testing.T) {
	text := pdftest.Text
	shown := text(50, 700, "Pay 45")
	for _, tt := range []struct{ name, content, entries, want string }{
		{"struck by a line", text(50, 700, "within 3045 days") + "78.5 703 m 89.6 703 l S", "", "within ~~30~~45 days"},
		{"struck by a thin bar", text(50, 700, "within 3045 days") + "78.5 702.6 11.1 0.6 re f", "", "within ~~30~~45 days"},
		{"struck by a reviewer", text(50, 700, "within 3045 days"), "/Annots[<</Subtype/StrikeOut/Rect[78.5 698 89.6 708]>>]", "within ~~30~~45 days"},
		{"letter by letter, in italics", "BT /Italic 10 Tf 50 700 Td (o) Tj 5 0 Td (f) Tj 5.3 0 Td (e) Tj 4.4 0 Td (f) Tj 2.4 0 Td (f) Tj 2.8 0 Td (e) Tj 4.4 0 Td (ct) Tj ET", "", "of effect"},
		{"made bold by drawing it twice", text(50, 700, "f") + text(50.3, 700, "f"), "", "f"},
		{"underlined", text(50, 700, "within 45 days") + "50 698.5 m 115 698.5 l S", "", "within 45 days"},
		{"crossed by a grid line", text(50, 700, "within 45 days") + "10 703 m 500 703 l S", "", "within 45 days"},
		{"a note after a figure", "BT /Latin 10 Tf 50 700 Td (It cost 120) Tj /Latin 6 Tf 4 Ts (3) Tj ET", "", "It cost 120^3"},
		{"raised at full size", "BT /Latin 10 Tf 50 700 Td (Up to 10) Tj 4 Ts (6) Tj ET", "", "Up to 10^6"},
		{"lowered", "BT /Latin 10 Tf 50 700 Td (Binary 101) Tj /Latin 6 Tf -2 Ts (2) Tj ET", "", "Binary 101_2"},
		{"white on white", shown + "1 g " + text(50, 600, "Pay 30"), "", "Pay 45\n\n[hidden: Pay 30]"},
		{"white on black", "40 690 100 30 re f 1 g " + shown, "", "Pay 45"},
		{"black on black", shown + "40 590 100 30 re f " + text(50, 600, "Pay 30"), "", "Pay 45\n\n[hidden: Pay 30]"},
		{"not painted", shown + "3 Tr " + text(50, 600, "Pay 30"), "", "Pay 45\n\n[hidden: Pay 30]"},
		{"off the page", shown + text(50, -100, "Pay 30"), "", "Pay 45\n\n[hidden: Pay 30]"},
		{"too small to see", shown + "BT /Latin 0.4 Tf 50 600 Td (Pay 30) Tj ET", "", "Pay 45\n\n[hidden: Pay 30]"},
		{"in a layer that is off", shown + "/OC /Off BDC " + text(50, 600, "Pay 30") + "EMC", "", "Pay 45\n\n[hidden: Pay 30]"},
		{"painted out and replaced", text(50, 700, "Pay 30") + "1 g 40 690 100 30 re f 0 g " + shown, "", "Pay 45\n\n[hidden: Pay 30]"},
		{"clipped away", shown + "q 0 0 5 5 re W n " + text(50, 600, "Pay 30") + "Q", "", "Pay 45\n\n[hidden: Pay 30]"},
		{"under a shape that is clipped away", shown + "q 0 0 5 5 re W n 1 g 0 0 600 800 re f Q", "", "Pay 45"},
		{"a watermark", shown + "0.8 g BT /Latin 60 Tf .7 .7 -.7 .7 50 500 Tm (DRAFT) Tj ET", "", "Pay 45\n\nDRAFT"},
		{"white and slanted", shown + "1 g BT /Latin 10 Tf .7 .7 -.7 .7 50 500 Tm (Pay 30) Tj ET", "", "Pay 45\n\n[hidden: Pay 30]"},
		{"a comment", shown, "/Annots[<</Subtype/Text/Rect[90 695 110 715]/T(Legal)/Contents(Was 30)>>]", "Pay 45\n\n[Comment by Legal: Was 30]"},
		{"a hidden comment", shown, "/Annots[<</Subtype/Text/F 2/Rect[90 695 110 715]/Contents(Was 30)>>]", "Pay 45"},
		{"a stamp", shown, "/Annots[<</Subtype/Stamp/Name/Expired/Rect[50 600 150 650]>>]", "Pay 45\n\n[Stamp: Expired]"},
		{"typed on the page", text(50, 700, "Name:"), "/Annots[<</Subtype/FreeText/Rect[90 696 200 710]/Contents(Sato)>>]", "Name: Sato"},
	} {
		file := pdftest.File{Pages: []pdftest.Page{{Content: tt.content, Entries: tt.entries}}}
		if got := readBytes(t, file.Bytes()).Pages[0]; got != tt.want {
			t.Errorf("%s: got %q, want %q", tt.name, got, tt.want)
		}
	}
}

func TestPDFFormFields(t *testing.T) {
	field := func(y int, entries string) string {
		return fmt.Sprintf("<</Type/Annot/Subtype/Widget/F 4/T(f%d)/Rect[120 %d 220 %d]%s>>", y, y-3, y+9, entries)
	}
	const fields = "[20 0 R 21 0 R 22 0 R 23 0 R 24 0 R]"
	file := pdftest.File{
		Catalog: "/AcroForm<</Fields" + fields + ">>",
		Pages: []pdftest.Page{{Entries: "/Annots" + fields, Content: pdftest.Text(50, 700, "Resident") + pdftest.Text(50, 680, "Smoker") +
			pdftest.Text(50, 660, "Country") + pdftest.Text(50, 640, "Name") + pdftest.Text(50, 620, "Password")}},
		Objects: []string{
			field(700, "/FT/Btn/V/Yes/AS/Yes"),
			field(680, "/FT/Btn/V/Off/AS/Off"),
			field(660, "/FT/Ch/Ff 131072/V(JP)/Opt[[(FR)(France)][(JP)(Japan)]]"),
			field(640, "/FT/Tx/V<feff4f5085e4>"),
			field(620, "/FT/Tx/Ff 8192/V(hunter2)"),
		},
	}
	got := readBytes(t, file.Bytes()).Pages[0]
	words := strings.Join(strings.FieldsFunc(got, func(c rune) bool { return strings.ContainsRune("|- \n", c) }), " ")
	if want := "Resident ☑ Smoker ☐ Country Japan Name 佐藤 Password"; words != want {
		t.Errorf("got %q, want the words %q", got, want)
	}
}

func TestPDFIsReadInEveryRotation(t *testing.T) {
	content := pdftest.Text(50, 700, "Item") + pdftest.Text(200, 700, "Cost") + pdftest.Text(50, 685, "Tea") + pdftest.Text(200, 685, "120") +
		pdftest.Text(50, 600, "Prices include tax.")
	const want = "| Item | Cost |\n| --- | --- |\n| Tea | 120 |\n\nPrices include tax."
	for degrees, centre := range map[int][2]float32{0: {0.35, 0.14}, 90: {0.86, 0.35}, 180: {0.65, 0.86}, 270: {0.14, 0.65}} {
		file := pdftest.File{Pages: []pdftest.Page{{Content: content, Entries: fmt.Sprint("/Rotate ", degrees)}}}
		doc := readBytes(t, file.Bytes())
		if doc.Pages[0] != want {
			t.Fatalf("turned by %d, got %q", degrees, doc.Pages[0])
		}
		box := doc.Blocks[0].Table.Cell(1, 1).Box
		if box.Left > centre[0] || box.Right < centre[0] || box.Top > centre[1] || box.Bottom < centre[1] || box.Right-box.Left > 0.05 {
			t.Errorf("turned by %d, the figure is at %v, want it around %v", degrees, box, centre)
		}
	}
}

func TestPDFTags(t *testing.T) {
	tagged := func(id int, x, y float64, text string) string {
		return fmt.Sprintf("/P <</MCID %d>> BDC %s EMC ", id, pdftest.Text(x, y, text))
	}
	// Nothing but the tags says that the first line is a heading, or where the rows part.
	content := tagged(0, 50, 730, "Terms") +
		tagged(1, 50, 700, "Notice") + tagged(2, 150, 700, "In writing") + tagged(3, 50, 688, "Period") + tagged(4, 150, 688, "One Month") +
		tagged(5, 50, 676, "Renewal") + tagged(6, 150, 676, "Automatic")
	element := func(role string, parent int, kids string) string {
		return fmt.Sprintf("<</Type/StructElem/S/%s/P %d 0 R/Pg 30 0 R/K[%s]>>", role, parent, kids)
	}
	file := pdftest.File{
		Catalog: "/MarkInfo<</Marked true>>/StructTreeRoot 20 0 R",
		Pages:   []pdftest.Page{{Content: content, Entries: "/StructParents 0"}},
		Objects: []string{
			"<</Type/StructTreeRoot/K[21 0 R 22 0 R]/ParentTree<</Nums[0[21 0 R 25 0 R 26 0 R 25 0 R 26 0 R 27 0 R 28 0 R]]>> >>",
			element("H2", 20, "0"), element("Table", 20, "23 0 R 24 0 R"),
			element("TR", 22, "25 0 R 26 0 R"), element("TR", 22, "27 0 R 28 0 R"),
			element("TD", 23, "1 3"), element("TD", 23, "2 4"), element("TD", 24, "5"), element("TD", 24, "6"),
		},
	}
	const want = "## Terms\n\n| Notice Period | In writing One Month |\n| --- | --- |\n| Renewal | Automatic |"
	if got := readBytes(t, file.Bytes()).Pages[0]; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPDFFontWithNoUnicodeMapIsNamed(t *testing.T) {
	const lost = "BT /Unmapped 10 Tf 50 600 Td <0037004b0048004f005200560057> Tj ET"
	doc := readBytes(t, pdftest.Pages(pdftest.Lines("This line can be read.")+lost, lost))
	if !strings.Contains(doc.Unread, `the font "Mystery"`) {
		t.Errorf("Unread is %q, want it to name the font", doc.Unread)
	}
	if got := doc.Pages[0]; !strings.Contains(got, "Mystery") || !strings.HasSuffix(got, "This line can be read.\n\n\ufffd") {
		t.Errorf("got %q, want a notice, the text, and a mark for what was lost", got)
	}
	if !slices.Equal(doc.Scans, []int{2}) {
		t.Errorf("got the scans %v, want the page that has nothing else", doc.Scans)
	}
}

func TestPDFFontThatGivesWrongCharactersIsNamed(t *testing.T) {
	for codes, isWrong := range map[string]bool{
		`\317\360\350\342\345\362 \354\350\360 2024`:          true, // Russian, in its own code page
		`\233\237\230\235 \231\227`:                           true, // figures, in a font of their own
		`\376\375\360ir a\360 \223caf\351\224\227s\355\360an`: false,
		`\351\224\227 \347\343 \247\266`:                      false,
	} {
		doc, err := Read(t.Context(), bytes.NewReader(pdftest.Pages(pdftest.Lines("This line can be read."), "BT /Western 10 Tf 50 600 Td ("+codes+") Tj ET")), Options{SkipOCR: true})
		if err != nil || strings.Contains(doc.Unread, "font") != isWrong || strings.Contains(doc.Pages[1], "\ufffd") != isWrong {
			t.Errorf("%s: got %q, %q and %v", codes, doc.Pages, doc.Unread, err)
		}
	}
}

func TestPartsOfAPDFAreReadOrNamed(t *testing.T) {
	file := pdftest.File{
		Catalog: "/NeedsRendering true/AcroForm<</Fields[]/XFA 20 0 R>>/Names<</EmbeddedFiles<</Names[" +
			"(a)<</F(costs.txt)/EF<</F 20 0 R>> >> (b)<</F(broken.xlsx)/EF<</F 20 0 R>> >>]>> >>",
		Pages:   []pdftest.Page{{Content: pdftest.Lines("Please wait.")}},
		Objects: []string{pdftest.Stream("", "Tea costs 120.")},
	}
	doc := readBytes(t, file.Bytes())
	if !strings.Contains(doc.Pages[0], "[Start of the attached file costs.txt]\n\nTea costs 120.") {
		t.Errorf("got %q, want the attached text", doc.Pages[0])
	}
	if !strings.Contains(doc.Unread, "XFA form") || !strings.Contains(doc.Unread, "broken.xlsx was not read") {
		t.Errorf("Unread is %q, want the form and the broken file", doc.Unread)
	}
}

func TestScannedPagesAmongTextAreNamed(t *testing.T) {
	const logo = "q 60 0 0 60 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q "
	const halves = "q 1 0 0 .5 0 0 cm " + pdftest.Scan + "Q q 1 0 0 .5 0 400 cm " + pdftest.Scan + "Q "
	text := pdftest.Lines("a")
	stamped := pdftest.Scan + pdftest.Lines("Received by the Records Office on 4 March 2024, case 2024-0173, page 2 of 9")
	boldly := pdftest.Scan + "BT /Bold 70 Tf 30 400 Td (CONFIDENTIAL) Tj ET"
	letterhead := pdftest.Scan + pdftest.Lines(slices.Repeat([]string{benchLine}, 30)...)
	doc := readBytes(t, pdftest.Pages(pdftest.Scan, text, "", stamped, halves, boldly, logo+text, letterhead))
	unread, _, _ := strings.Cut(doc.Unread, " (install Tesseract") // which a machine may lack
	if !strings.HasSuffix(unread, ": 1, 4-6") {
		t.Errorf("got %q, want pages 1 and 4-6", doc.Unread)
	}
	if got := doc.Pages[3]; !strings.Contains(got, "[Picture") || !strings.Contains(got, "Records Office") {
		t.Errorf("the stamped scan reads %q, want its picture and its stamp", got)
	}
	if _, err := Read(t.Context(), bytes.NewReader(pdftest.Pages(stamped)), Options{}); !errors.As(err, new(*VisualError)) {
		t.Errorf("got %v for a stamped scan, want a VisualError", err)
	}
}

func TestTextBehindAScanIsReadAsOCR(t *testing.T) {
	text := pdftest.Lines("Pay 45")
	for _, content := range []string{pdftest.Scan + "3 Tr " + text, text + pdftest.Scan} {
		doc := readBytes(t, pdftest.Pages(content))
		i := slices.IndexFunc(doc.Blocks, func(b document.Block) bool { return doc.Text(b) == "Pay 45" })
		if i < 0 || !doc.Blocks[i].OCR || len(doc.Scans) > 0 || !strings.Contains(doc.Pages[0], ocrNotice) {
			t.Errorf("got %q with the blocks %+v, want the text marked as OCR", doc.Pages, doc.Blocks)
		}
	}
}

func TestBadPDFs(t *testing.T) {
	hash := "<" + strings.Repeat("ab", 32) + ">"
	locked := pdftest.File{Trailer: "/ID[<01><01>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O" + hash + "/U" + hash + ">>", Pages: []pdftest.Page{{}}}
	wantError(t, string(locked.Bytes()), Options{}, ErrEncrypted)
	wantError(t, string(pdftest.Pages(pdftest.Lines("a"))[:40]), Options{}, ErrCorrupt)
	wantError(t, string(pdftest.Pages("")), Options{}, ErrEmpty)
	wantError(t, string(pdftest.Pages(pdftest.Lines(slices.Repeat([]string{strings.Repeat("ab", 10_000)}, 13)...))), Options{}, ErrTooLarge)

	scan := pdftest.Pages(pdftest.Scan)
	_, err := Read(t.Context(), bytes.NewReader(scan), Options{})
	if v, ok := errors.AsType[*VisualError](err); !ok || v.MediaType != "application/pdf" || !bytes.Equal(v.Data, scan) {
		t.Errorf("got %v, want the scan in a VisualError", err)
	}
}

func TestScanIsThatPageAlone(t *testing.T) {
	doc := readBytes(t, pdftest.Pages(pdftest.Lines("one"), pdftest.Scan+pdftest.Lines("two"), pdftest.Lines("three")))
	data, err := doc.Scan(t.Context(), 2)
	if err != nil {
		t.Fatal(err)
	}
	// With a page of text left in, it would be read; with its image lost, so would the stamp.
	_, err = Read(t.Context(), bytes.NewReader(data), Options{})
	if _, ok := errors.AsType[*VisualError](err); !ok {
		t.Errorf("reading page 2 gave %v, want a VisualError", err)
	}
	data, err = doc.Scan(t.Context(), 3)
	if err != nil || !slices.Equal(readBytes(t, data).Pages, []string{"three"}) {
		t.Errorf("page 3 is not alone: %v", err)
	}
	for _, page := range []int{-1, 0, 4} {
		if _, err := doc.Scan(t.Context(), page); err == nil || !strings.Contains(err.Error(), "the last is 3") {
			t.Errorf("page %d gave %v", page, err)
		}
	}
}
