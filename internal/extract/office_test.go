package extract

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/shirabe-agent/shirabe/internal/document"
)

// makeZip packs names and contents, given in turn.
func makeZip(t testing.TB, parts ...string) string {
	t.Helper()
	var b strings.Builder
	z := zip.NewWriter(&b)
	for i := 0; i < len(parts); i += 2 {
		w, err := z.Create(parts[i])
		if err == nil {
			_, err = io.WriteString(w, parts[i+1])
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := z.Close(); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

// rels lists kinds and targets, given in turn, with the ids r0, r1 and so on.
func rels(pairs ...string) string {
	var b strings.Builder
	for i := 0; i < len(pairs); i += 2 {
		mode := ""
		if pairs[i] == "hyperlink" {
			mode = "External"
		}
		fmt.Fprintf(&b, `<Relationship Id="r%d" Type="x/%s" Target=%q TargetMode=%q/>`, i/2, pairs[i], pairs[i+1], mode)
	}
	return "<Relationships>" + b.String() + "</Relationships>"
}

func run(text string) string { return "<w:r><w:t>" + text + "</w:t></w:r>" }

func para(properties, runs string) string {
	return "<w:p><w:pPr>" + properties + "</w:pPr>" + runs + "</w:p>"
}

func wordBody() string {
	item := func(level, text string) string {
		return para(`<w:numPr><w:ilvl w:val="`+level+`"/><w:numId w:val="1"/></w:numPr>`, run(text))
	}
	box := "<w:txbxContent>" + para("", run("In a box")) + "</w:txbxContent>"
	return para(`<w:pStyle w:val="a3"/>`, run("旅費規程")) + para(`<w:pStyle w:val="2"/><w:tabs><w:tab/></w:tabs>`, run("Scope")) +
		item("0", "目的") + item("1", "国内") + item("0", "日当") + item("1", "海外") +
		para("", `<w:ruby><w:rt>`+run("けいひ")+`</w:rt><w:rubyBase>`+run("経費")+`</w:rubyBase></w:ruby><w:del>`+run("old")+`</w:del><w:ins>`+run(" new ")+
			`</w:ins><w:hyperlink r:id="r2">`+run("link")+`</w:hyperlink><w:footnoteReference w:id="2"/><mc:Choice>`+box+`</mc:Choice><mc:Fallback>`+box+`</mc:Fallback>`) +
		`<w:tbl><w:tr><w:tc><w:gridSpan w:val="2"/>` + para("", run("a")) + `</w:tc><w:tc><w:vMerge w:val="restart"/>` + para("", run("b")) + `</w:tc></w:tr>` +
		`<w:tr><w:tc>` + para("", run("c")) + para("", run("d")) + `</w:tc><w:tc>` + para("", run("e")) + `</w:tc><w:tc><w:vMerge/></w:tc></w:tr></w:tbl>`
}

const wordNumbering = `<w:abstractNum w:abstractNumId="7">
<w:lvl w:ilvl="0"><w:start w:val="1"/><w:numFmt w:val="decimalFullWidth"/><w:lvlText w:val="第%1条"/></w:lvl>
<w:lvl w:ilvl="1"><w:start w:val="1"/><w:numFmt w:val="lowerLetter"/><w:lvlText w:val="(%2)"/></w:lvl>
</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="7"/></w:num>`

func makeDOCX(t testing.TB, body, numbering string) string {
	return makeZip(t, "word/document.xml", "<w:document>"+body+"</w:document>",
		"word/_rels/document.xml.rels", rels("numbering", "numbering.xml", "footnotes", "footnotes.xml", "hyperlink", "https://example.com/", "header", "header1.xml"),
		"word/styles.xml", `<w:styles><w:style w:styleId="a3"><w:name w:val="Title"/></w:style><w:style w:styleId="2"><w:name w:val="heading 2"/></w:style></w:styles>`,
		"word/numbering.xml", numbering,
		"word/footnotes.xml", `<w:footnotes><w:footnote w:id="0"><w:p/></w:footnote><w:footnote w:id="2">`+para("", run("A note"))+`</w:footnote></w:footnotes>`,
		"word/header1.xml", "<w:hdr>"+para("", run("Confidential"))+"</w:hdr>")
}

const sheetRows = `<row><c r="A1" t="s"><v>0</v></c><c r="C1" t="inlineStr"><is><t>a_x000D_b</t></is></c></row><row><c s="1"/></row>
<row><c s="1"><v>45383</v></c><c s="2"><f>A1*2</f><v>1200000</v></c><c t="b"><v>1</v></c><c><f>SUM(B:B)</f></c></row>`

func makeXLSX(t testing.TB, rows, shared string) string {
	return makeZip(t, "xl/workbook.xml", `<workbook><sheets><sheet name="Blank" r:id="r1"/><sheet name="4月" r:id="r0"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels", rels("worksheet", "/xl/a.xml", "worksheet", "b.xml"),
		"xl/a.xml", "<worksheet>"+rows+"</worksheet>", "xl/b.xml", "<worksheet/>",
		"xl/sharedStrings.xml", "<sst><si>"+shared+"</si></sst>",
		"xl/styles.xml", `<styleSheet><numFmt numFmtId="164" formatCode="#,##0&quot;円&quot;"/><cellStyleXfs><xf numFmtId="9"/></cellStyleXfs>
		<cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="164"/></cellXfs></styleSheet>`)
}

func shape(placeholder, text string) string {
	return `<p:sp><p:ph type="` + placeholder + `"/><a:p><a:r><a:t>` + text + `</a:t></a:r></a:p></p:sp>`
}

func makePPTX(t testing.TB, firstSlide string) string {
	return makeZip(t, "ppt/presentation.xml", `<p:presentation><p:sldId id="256" r:id="r1"/><p:sldId id="257" r:id="r0"/><p:extLst><p14:sldId id="256"/></p:extLst></p:presentation>`,
		"ppt/_rels/presentation.xml.rels", rels("slide", "slides/slide1.xml", "slide", "slides/slide2.xml"),
		"ppt/slides/slide1.xml", "<p:sld><p:grpSp>"+shape("body", "Last")+"</p:grpSp></p:sld>",
		"ppt/slides/slide2.xml", "<p:sld>"+firstSlide+"</p:sld>",
		"ppt/slides/_rels/slide2.xml.rels", rels("notesSlide", "../notes/n.xml"),
		"ppt/notes/n.xml", "<p:notes>"+shape("body", "Smile")+shape("sldNum", "1")+"</p:notes>")
}

func TestOffice(t *testing.T) {
	for _, tt := range []struct {
		name, file string
		want       document.Document
	}{
		{"DOCX", makeDOCX(t, wordBody(), wordNumbering), document.Document{Title: "旅費規程", Pages: []string{strings.Join([]string{
			"# 旅費規程", "## Scope", "第１条 目的\n  (a) 国内\n第２条 日当\n  (a) 海外",
			"経費 new [link](https://example.com/)[^1]", "In a box",
			"| a | a | b |\n| --- | --- | --- |\n| c d | e | b |", "[^1]: A note", "Confidential",
		}, "\n\n")}}},
		{"XLSX", makeXLSX(t, sheetRows, "<r><t>経</t></r><r><t>費</t></r><rPh><t>ケイヒ</t></rPh>"), document.Document{Paged: true, Pages: []string{
			"", "# 4月\n\n| 経費 |  | a b |  |\n| --- | --- | --- | --- |\n| 2024-04-01 | 1,200,000円 | TRUE | =SUM(B:B) |",
		}}},
		{"PPTX", makePPTX(t, shape("body", "Point")+shape("title", "Plan")), document.Document{Title: "Plan", Paged: true, Pages: []string{
			"# Plan\n\nPoint\n\nSpeaker notes: Smile", "Last",
		}}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if diff := cmp.Diff(tt.want, read(t, tt.file, Options{}).Document, cmpopts.IgnoreFields(document.Document{}, "Blocks")); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

// declaring returns a DOCX whose main part claims a size that it does not have.
func declaring(t *testing.T, size uint64, content string) string {
	t.Helper()
	var b strings.Builder
	z := zip.NewWriter(&b)
	w, err := z.CreateRaw(&zip.FileHeader{Name: "word/document.xml", UncompressedSize64: size, CompressedSize64: uint64(len(content))})
	if err == nil {
		_, err = io.WriteString(w, content)
	}
	if err := errors.Join(err, z.Close()); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestBadOfficeFiles(t *testing.T) {
	word := func(xml string) string { return makeZip(t, "word/document.xml", xml) }
	for _, tt := range []struct {
		name, file string
		want       error
	}{
		{"cut short", word(wordBody())[:100], ErrCorrupt},
		{"XML cut short", word("<w:p>" + run("a")), ErrCorrupt},
		{"entity", word(`<!DOCTYPE a [<!ENTITY b SYSTEM "b.txt">]>` + para("", run("&b;"))), ErrCorrupt},
		{"missing string", makeXLSX(t, `<row><c t="s"><v>9</v></c></row>`, ""), ErrCorrupt},
		{"no text", word("<w:p/>"), ErrEmpty},
		{"other zip", makeZip(t, "a.txt", "a"), ErrUnsupported},
		{"huge part", declaring(t, 1<<40, "a"), ErrTooLarge},
		{"zip bomb", declaring(t, 32<<20+1, "a"), ErrTooLarge},
		{"part larger than declared", declaring(t, 10, wordBody()), ErrCorrupt},
		{"endless tag", word("<w:p a='" + strings.Repeat("a", 16<<20)), ErrTooLarge},
		{"deep", word(strings.Repeat("<w:tbl><w:tr><w:tc>", 1000)), ErrTooLarge},
		{"one string in every cell", makeXLSX(t, "<row>"+strings.Repeat(`<c t="s"><v>0</v></c>`, 1000)+"</row>", "<t>"+strings.Repeat("a", 1<<17)+"</t>"), ErrTooLarge},
	} {
		t.Run(tt.name, func(t *testing.T) { wantError(t, tt.file, Options{}, tt.want) })
	}
}

func FuzzOffice(f *testing.F) {
	f.Add(uint8(0), wordBody(), wordNumbering)
	for _, tt := range wordRuns {
		f.Add(uint8(0), para("", tt.runs), "")
	}
	f.Add(uint8(1), sheetRows, "<t>a</t>")
	f.Add(uint8(2), shape("title", "a"), "")
	f.Add(uint8(0), para(`<w:shd w:fill="FFFFFF"/>`, styled(`<w:color w:val="FFFFFF"/><w:sz w:val="2"/>`, "a")), "")
	f.Add(uint8(1), sheetRows+`<conditionalFormatting sqref="A1:B2 C:C"/>`, `<r><rPr><sz val="1"/><color theme="0" tint="-0.1"/></rPr><t>a</t></r>`)
	f.Fuzz(func(t *testing.T, kind uint8, main, other string) {
		switch kind % 3 {
		case 0:
			checkContract(t, makeDOCX(t, main, other), Options{})
		case 1:
			checkContract(t, makeXLSX(t, main, other), Options{})
		default:
			checkContract(t, makePPTX(t, main), Options{})
		}
	})
}
