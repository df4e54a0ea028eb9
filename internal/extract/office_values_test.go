package extract

import (
	"strings"
	"testing"
)

// These are the ways in which Office itself writes what changes a value, where
// they differ from LibreOffice's.

func styled(properties, text string) string {
	return "<w:r><w:rPr>" + properties + "</w:rPr><w:t>" + text + "</w:t></w:r>"
}

func wordField(data, code, result string) string {
	return `<w:r><w:fldChar w:fldCharType="begin"><w:ffData>` + data + `</w:ffData></w:fldChar></w:r><w:r><w:instrText>` + code +
		`</w:instrText></w:r><w:r><w:fldChar w:fldCharType="separate"/></w:r>` + result + `<w:r><w:fldChar w:fldCharType="end"/></w:r>`
}

func contentControl(properties, content string) string {
	return "<w:sdt><w:sdtPr>" + properties + "</w:sdtPr><w:sdtContent>" + content + "</w:sdtContent></w:sdt>"
}

// term writes one argument of an equation.
func term(name, text string) string {
	return "<m:" + name + "><m:r><m:t>" + text + "</m:t></m:r></m:" + name + ">"
}

var wordRuns = []struct{ name, runs, want string }{
	{"strike turned off", styled(`<w:strike w:val="0"/>`, "30"), "30"},
	{"formerly struck", styled(`<w:rPrChange><w:rPr><w:strike/></w:rPr></w:rPrChange>`, "30"), "30"},
	{"struck paragraph mark", `<w:pPr><w:rPr><w:strike/></w:rPr></w:pPr>` + run("30"), "30"},
	{"inherited style", run("120") + styled(`<w:rStyle w:val="Note"/>`, "3"), "120^3"},
	{"raised by position", run("10") + styled(`<w:position w:val="8"/>`, "6"), "10^6"},
	{"lowered", run("101") + styled(`<w:vertAlign w:val="subscript"/>`, "2"), "101_2"},
	{"Wingdings run", styled(`<w:rFonts w:ascii="Wingdings"/>`, "þ") + run(" Yes"), "☑ Yes"},
	{"emoji", `<w:r><mc:Choice><w16se:symEx w16se:font="Segoe UI Emoji" w16se:char="274C"/></mc:Choice><mc:Fallback><w:t>❌</w:t></mc:Fallback></w:r>`, "❌"},
	{"tick box field", wordField(`<w:checkBox><w:default w:val="1"/><w:checked w:val="0"/></w:checkBox>`, "FORMCHECKBOX", "") +
		wordField(`<w:checkBox><w:default w:val="1"/></w:checkBox>`, "FORMCHECKBOX", ""), "☐☑"},
	{"list field", wordField(`<w:ddList><w:result w:val="1"/><w:listEntry w:val="Yes"/><w:listEntry w:val="No"/></w:ddList>`, "FORMDROPDOWN", ""), "No"},
	{"text field", wordField(`<w:textInput><w:default w:val="0"/></w:textInput>`, "FORMTEXT", run("4,820")), "4,820"},
	{"symbol field", run("5 ") + wordField("", `SYMBOL 109 \f "Symbol" \s 10`, "") + run("g"), "5 µg"},
	{"fraction field", `<w:fldSimple w:instr="EQ \f(1,\r(2))"/>`, "1/(√(2))"},
	{"reading field", wordField("", `EQ \* jc2 \* "Font:ＭＳ 明朝" \* hps10 \o\ad(\s\up 9(けいひ),経費)`, ""), "経費"},
	{"tick box control", contentControl(`<w14:checkbox><w14:checked w14:val="1"/></w14:checkbox>`, run("☒")), "☑"},
	{"prompt", run("Fee: ") + contentControl(`<w:showingPlcHdr/>`, run("500")), "Fee: [not filled in: 500]"},
	{"mixed number", run("3") + `<m:oMath><m:f>` + term("num", "1") + term("den", "2") + `</m:f></m:oMath>` + run("%"), "3 1/2 %"},
	{"equation", `<m:oMath><m:nary><m:naryPr><m:chr m:val="∑"/></m:naryPr>` + term("sub", "i=1") + term("sup", "n") +
		`<m:e><m:sSup><m:e><m:d>` + term("e", "a+b") + `</m:d></m:e>` + term("sup", "2") + `</m:sSup><m:rad>` + term("deg", "3") + term("e", "x") + `</m:rad></m:e></m:nary></m:oMath>`,
		"∑_(i=1)^n (a+b)^2 (x)^(1/3)"},
	{"watermark", `<w:r><w:pict><v:shape><v:textpath string="DRAFT"/></v:shape></w:pict></w:r>`, "DRAFT"},
}

func wordFile(t testing.TB, body string, more ...string) string {
	return makeZip(t, append(more, "word/document.xml", "<w:document>"+body+"</w:document>", "word/styles.xml",
		`<w:styles><w:style w:styleId="Up"><w:rPr><w:vertAlign w:val="superscript"/></w:rPr></w:style><w:style w:styleId="Note"><w:basedOn w:val="Up"/></w:style></w:styles>`)...)
}

func TestWordKeepsWhatChangesAValue(t *testing.T) {
	for _, tt := range wordRuns {
		t.Run(tt.name, func(t *testing.T) {
			if doc := read(t, wordFile(t, "<w:p>"+tt.runs+"</w:p>"), Options{}); doc.Pages[0] != tt.want || doc.Unread != "" {
				t.Errorf("got %q and %q, want %q", doc.Pages[0], doc.Unread, tt.want)
			}
		})
	}
}

func TestWordTableKeepsItsColumns(t *testing.T) {
	cell := func(text string) string { return "<w:tc>" + para("", run(text)) + "</w:tc>" }
	inner := "<w:tbl><w:tr>" + cell("1") + cell("2") + "</w:tr><w:tr>" + cell("3") + cell("4") + "</w:tr></w:tbl>"
	table := "<w:tbl><w:tr>" + cell("Debit") + cell("Credit") + `</w:tr><w:tr><w:trPr><w:gridBefore w:val="1"/></w:trPr>` + cell("500") +
		"</w:tr><w:tr><w:tc>" + inner + "</w:tc></w:tr></w:tbl>"
	wantText(t, read(t, wordFile(t, table), Options{}), "|  | 500 |\n| 1, 2; 3, 4 |  |")
}

func TestEmbeddedParts(t *testing.T) {
	holding := func(markup, part, data string) Document {
		body := para("", run("Report")) + markup
		return read(t, wordFile(t, body, "word/_rels/document.xml.rels", rels("package", part), "word/"+part, data), Options{})
	}
	object := func(program string) string {
		return para("", `<w:r><w:object><o:OLEObject ProgID="`+program+`" r:id="r0"/></w:object></w:r>`)
	}
	const imported = `<w:altChunk r:id="r0"/>`
	wantText(t, holding(object("Excel.Sheet.12"), "a.xlsx", load(t, "testdata/cases/xlsx-merged.xlsx")), "[Start of the embedded object a.xlsx]", "| Staff | Abroad | 14000 |")
	wantText(t, holding(imported, "a.mht", "MIME-Version: 1.0\nContent-Type: text/html\nContent-Transfer-Encoding: quoted-printable\n\n<p>90=\n0 yen"), "900 yen")
	wantUnread(t, holding(imported, "a.bin", "\x00\x01"), "an imported part was not read")
	wantUnread(t, holding(object("Equation.3"), "a.bin", "\x00"), "an equation")
	wantUnread(t, holding(para("", `<w:r><w:object><w:control r:id="r0"/></w:object></w:r>`), "a.xml", "<ax:ocx/>"), "ActiveX")
	wantUnread(t, holding(para("", `<w:r><c:chart r:id="r0"/></w:r>`), "a.xml", "<c:chartSpace><c:ser>"), "the chart")
	wantUnread(t, holding(para("", `<w:r><w:sym w:font="Webdings" w:char="F021"/></w:r>`), "a", ""), "symbols of no known meaning")

	points := func(values ...string) string {
		return `<cx:pt idx="0">` + values[0] + `</cx:pt><cx:pt idx="2">` + values[1] + `</cx:pt>`
	}
	waterfall := `<cx:chartSpace><cx:data><cx:strDim><cx:lvl>` + points("Q1", "Q3") + `</cx:lvl><cx:lvl><cx:pt idx="0">2024</cx:pt></cx:lvl></cx:strDim>` +
		`<cx:numDim><cx:lvl formatCode="0%">` + points("0.12", "-0.5") + `</cx:lvl></cx:numDim></cx:data><cx:series><cx:tx><cx:v>Growth</cx:v></cx:tx></cx:series></cx:chartSpace>`
	wantText(t, holding(para("", `<w:r><cx:chart r:id="r0"/></w:r>`), "a.xml", waterfall), "| Category | Growth |", "| 2024 Q1 | 12% |", "| 2024 Q3 | -50% |")
}

func TestSlideKeepsWhatChangesAValue(t *testing.T) {
	numbered := `<a:p><a:pPr><a:buAutoNum type="alphaLcParenR" startAt="2"/></a:pPr><a:r><a:t>item</a:t></a:r></a:p>`
	slide := `<p:grpSp><p:cNvPr id="1" hidden="1"/>` + shape("body", "Old price") + `</p:grpSp><p:sp>` + numbered + numbered +
		`<a:p><a:r><a:rPr><a:sym typeface="Wingdings"/></a:rPr><a:t>up &#xF0E0; 5</a:t></a:r></a:p></p:sp>`
	wantText(t, read(t, makePPTX(t, slide), Options{}), "[hidden: Old price]\n\nb) item\nc) item\n\nup → 5")
}

func TestPicturesThatAreMostOfAFileAreNamed(t *testing.T) {
	const picture = `<p:pic><a:blip r:embed="r0"/><a:ext cx="40" cy="50"/></p:pic>`
	if doc := read(t, wordFile(t, "<w:p>"+picture+"</w:p>"), Options{}); !strings.Contains(doc.Unread, "only pictures") {
		t.Errorf("got %q and %q", doc.Pages, doc.Unread)
	}
	slide := func(content string) Document {
		return read(t, makeZip(t, "ppt/presentation.xml", `<p:presentation><p:sldId r:id="r0"/><p:sldSz cx="100" cy="100"/></p:presentation>`,
			"ppt/_rels/presentation.xml.rels", rels("slide", "a.xml"), "ppt/a.xml", "<p:sld>"+content+"</p:sld>",
			"ppt/_rels/a.xml.rels", rels("image", "a.png"), "ppt/a.png", "\x89PNG\r\n\x1a\n"), Options{})
	}
	wantUnread(t, slide(shape("title", "Sales")+picture+picture), "the large picture a.png was not read")
	wantText(t, slide(shape("body", strings.Repeat("Sales rose. ", 10))+picture+picture), "[Picture 2]")
}

func TestSheetControlsOfExcel2007(t *testing.T) {
	control := func(kind, label, more string) string {
		return `<v:shape><v:textbox><div>` + label + `<br></div></v:textbox><x:ClientData ObjectType="` + kind + `">` + more + `</x:ClientData></v:shape>`
	}
	cell := func(text string) string { return `<row><c t="inlineStr"><is><t>` + text + `</t></is></c></row>` }
	file := makeZip(t, "xl/workbook.xml", `<workbook><sheet name="Form" r:id="r0"/></workbook>`, "xl/_rels/workbook.xml.rels", rels("worksheet", "a.xml"),
		"xl/a.xml", "<worksheet>"+cell("Paid")+cell("Month")+cell("April")+"</worksheet>", "xl/_rels/a.xml.rels", rels("vmlDrawing", "a.vml"),
		"xl/a.vml", "<xml>"+control("Checkbox", "Yes", "<x:Anchor>1, 0, 0, 2, 2, 0, 1, 1</x:Anchor><x:Checked>1</x:Checked>")+
			control("Drop", "", "<x:Anchor>1, 0, 0, 18, 2, 0, 2, 1</x:Anchor><x:FmlaRange>$A$2:$A$3</x:FmlaRange><x:Sel>2</x:Sel>")+"</xml>")
	wantText(t, read(t, file, Options{}), "| Paid | ☑ Yes |", "| Month | April |")
}

func TestSheetCannotAskForEndlessMerges(t *testing.T) {
	rows := strings.Repeat("<row><c><v>1</v></c><c><v>2</v></c></row>", 20_000)
	wantError(t, makeXLSX(t, rows+strings.Repeat(`<mergeCell ref="A1:XFD1048576"/>`, 20_000), ""), Options{}, ErrTooLarge)
}

func TestAFormulaThatWasNeverWorkedOutIsNotZero(t *testing.T) {
	for calculation, want := range map[string]string{`<calcPr fullCalcOnLoad="1"/>`: "| 0 | =SUM(B2:B9) | 7 |", `<calcPr/>`: "| 0 | 0 | 7 |"} {
		file := makeZip(t, "xl/workbook.xml", `<workbook><sheet name="A" r:id="r0"/>`+calculation+`</workbook>`, "xl/_rels/workbook.xml.rels", rels("worksheet", "a.xml"),
			"xl/a.xml", `<worksheet><row><c><v>0</v></c><c><f>SUM(B2:B9)</f><v>0</v></c><c><f>3+4</f><v>7</v></c></row></worksheet>`)
		wantText(t, read(t, file, Options{}), want)
	}
}
