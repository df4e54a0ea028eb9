package extract

import (
	"strings"
	"testing"
)

// An unseenCase holds the word "text", which is either hidden or ordinary.
type unseenCase struct {
	name, markup string
	isHidden     bool
}

func checkUnseen(t *testing.T, cases []unseenCase, readCase func(t *testing.T, markup string) Document) {
	t.Helper()
	for _, tt := range cases {
		t.Run(tt.name, func(t *testing.T) {
			got := strings.Join(readCase(t, tt.markup).Pages, "\n")
			if !strings.Contains(got, "text") || strings.Contains(got, "[hidden: text]") != tt.isHidden {
				t.Errorf("got %q, want hidden to be %t", got, tt.isHidden)
			}
		})
	}
}

func TestUnseenTextOnAPage(t *testing.T) {
	const white, linked = `<p style="color:#FFF">text</p>`, `<link rel=stylesheet href=a.css>`
	checkUnseen(t, []unseenCase{
		{"white", white, true},
		{"nearly white", `<font color=fdfdfd>text</font>`, true},
		{"by a class", `<style>.a{color:white} .b{background:navy}</style><p class=a>text`, true},
		{"blue on blue", `<div style="background:rgb(0,0,255)"><p style="color:blue">text`, true},
		{"black on black", `<span style="background-color:#000">text</span>`, true},
		{"clear", `<p style="color:rgba(0,0,0,0)">text`, true},
		{"no opacity", `<div style="opacity:0"><p>text`, true},
		{"no size", `<p style="font-size:0px">text`, true},
		{"preformatted", `<pre>a <span style="color:#fff">text</span></pre>`, true},
		{"both stated beside a linked sheet", linked + `<p style="color:#fff;background:#fff">text`, true},

		{"grey", `<p style="color:#ccc">text`, false},
		{"on a dark block", `<div style="background:#123">` + white, false},
		{"on a dark page", `<body bgcolor=black>` + white, false},
		{"on a dark head of a table", `<table><thead style="background:#123"><tr><th>a<th>` + white + `<tbody><tr><td>1<td>2</table>`, false},
		{"on a dark column", `<table><col><col style="background:#123"><tr><th>a<th>` + white + `</table>`, false},
		{"on a picture", `<div style="background:#fff url(a.png)">` + white, false},
		{"over a picture", `<img src=a.png><div style="position:absolute;top:0">` + white, false},
		{"on a veil", `<div style="background:rgba(0,0,0,.5)">` + white, false},
		{"under a rule that may hold", `<style>main > div:first-child{background:#123}</style><main><div>` + white, false},
		{"in dark mode", `<style>@media (prefers-color-scheme:dark){body{background:#000}}</style>` + white, false},
		{"under a nested rule", `<style>div{background:#000; a{color:red}}</style><div>` + white, false},
		{"beside a linked sheet", linked + white, false},
		{"beside an imported sheet", `<style>@import "a.css";</style>` + white, false},
		{"styled by a script", `<script src=a.js></script><div class=bg-black>` + white, false},
		{"coloured again", `<style>b{color:#000}</style><p style="color:#fff"><b>text</b>`, false},
		{"a link", `<p style="color:#fff"><a href=#a>text</a>`, false},
		{"with a shadow", `<p style="color:#fff;text-shadow:1px 1px #000">text`, false},
		{"cut from a gradient", `<p style="color:transparent;background:linear-gradient(red,blue);background-clip:text">text`, false},
		{"fading in", `<script>a()</script><p style="opacity:0">text`, false},
		{"sized again", `<div style="font-size:0"><p style="font-size:14px">text`, false},
	}, func(t *testing.T, markup string) Document { return read(t, markup, webPage()) })
}

func TestUnseenTextInWord(t *testing.T) {
	const dark = `<w:shd w:val="clear" w:fill="1F3864"/>`
	white := styled(`<w:color w:val="FFFFFF" w:themeColor="background1"/>`, "text")
	table := func(ofTable, ofCell string) string {
		return "<w:tbl><w:tblPr>" + ofTable + "</w:tblPr><w:tr><w:tc><w:tcPr>" + ofCell + "</w:tcPr>" + para("", white) + "</w:tc></w:tr></w:tbl>"
	}
	floating := func(wrap string) string {
		return para("", `<w:r><w:drawing><wp:anchor><wp:extent cx="9" cy="9"/><wp:`+wrap+`/></wp:anchor></w:drawing></w:r>`)
	}
	checkUnseen(t, []unseenCase{
		{"white", para("", white), true},
		{"by a style", para("", styled(`<w:rStyle w:val="White"/>`, "text")), true},
		{"one point", para("", styled(`<w:sz w:val="2"/>`, "text")), true},
		{"dark on dark", para(dark, styled(`<w:color w:val="1F3864"/>`, "text")), true},
		{"in a plain table", table("", `<w:shd w:val="clear" w:fill="auto"/>`), true},
		{"after a dark table", strings.Replace(table("", dark), "text", "a", 1) + para("", white), true},
		{"beside a picture", para("", white) + floating("wrapSquare"), true},

		{"automatic", para(dark, styled(`<w:color w:val="auto"/>`, "text")), false},
		{"on a dark paragraph", para(dark, white), false},
		{"on a dark style", para(`<w:pStyle w:val="Banner"/>`, white), false},
		{"highlighted", para("", styled(`<w:color w:val="FFFFFF"/><w:highlight w:val="red"/>`, "text")), false},
		{"outlined", para("", styled(`<w:color w:val="FFFFFF"/><w14:textOutline><w14:srgbClr w14:val="000000"/></w14:textOutline>`, "text")), false},
		{"in a dark cell", table("", dark), false},
		{"in a dark table", table(dark, ""), false},
		{"in a styled table", table(`<w:tblStyle w:val="Grid"/>`, ""), false},
		{"in a text box", para("", "<w:r><w:txbxContent>"+para("", white)+"</w:txbxContent></w:r>"), false},
		{"on a dark page", `<w:background w:color="000000"/>` + para("", white), false},
		{"over a cover", para("", white) + floating("wrapNone"), false},
	}, func(t *testing.T, markup string) Document {
		styles := `<w:styles><w:style w:styleId="White"><w:rPr><w:color w:val="FFFFFF"/></w:rPr></w:style>` +
			`<w:style w:styleId="Dark"><w:pPr>` + dark + `</w:pPr></w:style><w:style w:styleId="Banner"><w:basedOn w:val="Dark"/></w:style>` +
			`<w:style w:styleId="Grid"><w:tblStylePr><w:tcPr>` + dark + `</w:tcPr></w:tblStylePr></w:style></w:styles>`
		return read(t, makeZip(t, "word/document.xml", "<w:document>"+markup+"</w:document>", "word/styles.xml", styles), Options{})
	})
}

const officeTheme = `<a:theme><a:clrScheme><a:dk1><a:sysClr lastClr="000000"/></a:dk1><a:lt1><a:sysClr lastClr="FFFFFF"/></a:lt1></a:clrScheme>` +
	`<a:bgFillStyleLst><a:solidFill><a:schemeClr val="phClr"/></a:solidFill><a:gradFill/></a:bgFillStyleLst></a:theme>`

func TestUnseenTextOnASheet(t *testing.T) {
	const plain, white, whiteOnDark, darkened = "0", "1", "2", "3"
	row := func(style, text string) string {
		return `<row><c s="` + style + `" t="inlineStr"><is><t>` + text + `</t></is></c></row>`
	}
	workbook := func(t *testing.T, markup string) string {
		return makeZip(t, "xl/workbook.xml", `<workbook><sheet name="A" r:id="r0"/></workbook>`,
			"xl/_rels/workbook.xml.rels", rels("worksheet", "a.xml", "theme", "theme.xml"), "xl/theme.xml", officeTheme,
			"xl/a.xml", "<worksheet>"+markup+"</worksheet>",
			"xl/_rels/a.xml.rels", rels("table", "table.xml"), "xl/table.xml", `<table ref="A5:B9"/>`,
			"xl/styles.xml", `<styleSheet><font/><font><color theme="0"/></font><font><color theme="0" tint="-0.5"/></font>`+
				`<fill><patternFill patternType="none"/></fill><fill><patternFill patternType="solid"><fgColor rgb="FF1F3864"/></patternFill></fill>`+
				`<xf/><xf fontId="1"/><xf fontId="1" fillId="1"/><xf fontId="2"/></styleSheet>`)
	}
	checkUnseen(t, []unseenCase{
		{"white", row(white, "text"), true},
		{"one run", `<row><c t="inlineStr"><is><r><t>a </t></r><r><rPr><color indexed="9"/></rPr><t>text</t></r></is></c></row>`, true},
		{"beside a conditional format", row(white, "text") + `<conditionalFormatting sqref="B1:B9"/>`, true},

		{"on a dark fill", row(whiteOnDark, "text"), false},
		{"darkened", row(darkened, "text"), false},
		{"under a conditional format", row(white, "text") + `<conditionalFormatting sqref="C3 A1:B9"/>`, false},
		{"in a styled table", `<row r="4"/>` + row(white, "text"), false},
		{"a repeated label", row(plain, "text") + row(white, "text") + row(white, "text"), false},
	}, func(t *testing.T, markup string) Document { return read(t, workbook(t, markup), Options{}) })

	sheets, err := Sheets(t.Context(), []byte(workbook(t, row(white, "text"))), false)
	if err != nil || sheets[0].Rows[0][0] != "text" {
		t.Errorf("a table that is to be written back has %v, %v", sheets, err)
	}
}

func TestUnseenTextOnASlide(t *testing.T) {
	fill := func(name string) string { return `<a:solidFill><a:schemeClr val="` + name + `"/></a:solidFill>` }
	at := func(x string) string { return `<a:xfrm><a:off x="` + x + `" y="0"/><a:ext cx="10" cy="10"/></a:xfrm>` }
	white := func(properties string) string {
		return `<p:sp><p:cNvPr id="2"/><p:spPr>` + properties + `</p:spPr><p:txBody><a:p><a:r><a:rPr>` + fill("bg1") + `</a:rPr><a:t>text</a:t></a:r></a:p></p:txBody></p:sp>`
	}
	picture := `<p:pic><p:cNvPr id="3"/>` + at("5") + `</p:pic>`
	checkUnseen(t, []unseenCase{
		{"white", white(at("0")), true},
		{"beside a picture", picture + white(at("20")), true},
		{"in a white box on a picture", picture + white(at("0")+fill("bg1")), true},

		{"in a dark box", white(at("0") + fill("tx1")), false},
		{"in a styled box", white(at("0") + `<a:fillRef idx="1"/>`), false},
		{"on a picture", picture + white(at("0")), false},
		{"on the master's band", white(at("95")), false},
		{"in an unknown place", white(""), false},
		{"on a dark slide", `<p:bg><p:bgPr>` + fill("tx1") + `</p:bgPr></p:bg>` + white(at("0")), false},
		{"in a table", `<p:graphicFrame><p:cNvPr id="2"/><a:tbl><a:tr><a:tc><a:p><a:r><a:rPr>` + fill("bg1") + `</a:rPr><a:t>text</a:t></a:r></a:p></a:tc></a:tr></a:tbl></p:graphicFrame>`, false},
	}, func(t *testing.T, markup string) Document {
		master := `<p:sldMaster><p:bgRef idx="1001"><a:schemeClr val="bg1"/></p:bgRef><p:sp><p:cNvPr id="2"/>` + at("100") + fill("tx1") +
			`</p:sp><p:clrMap bg1="lt1" tx1="dk1"/></p:sldMaster>`
		return read(t, makeZip(t, "ppt/presentation.xml", `<p:presentation><p:sldId r:id="r0"/></p:presentation>`,
			"ppt/_rels/presentation.xml.rels", rels("slide", "a.xml"), "ppt/a.xml", "<p:sld>"+markup+"</p:sld>",
			"ppt/_rels/a.xml.rels", rels("slideLayout", "layout.xml"), "ppt/layout.xml", "<p:sldLayout/>",
			"ppt/_rels/layout.xml.rels", rels("slideMaster", "master.xml"), "ppt/master.xml", master,
			"ppt/_rels/master.xml.rels", rels("theme", "theme.xml"), "ppt/theme.xml", officeTheme), Options{})
	})
}
