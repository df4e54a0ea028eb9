package office

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/extract/colour"
)

// A paragraphFormat is what a paragraph, or a style, says of headings and lists.
type paragraphFormat struct {
	styleID string
	// heading is from 1 to 9, or 0 for body text.
	heading int
	list    string
	// level is that within the list, from 0.
	level     int
	isTitle   bool
	isCaption bool

	// numbering and start are those of PowerPoint's automatic numbers, and bullet
	// is its mark for an item that has none.
	numbering, bullet string
	start             int

	// run is the format that a style gives its text.
	run runFormat
	// shading is the colour behind it. That of a table's style holds those of all its parts.
	shading colour.Range
}

// readParagraphFormat consumes e, which is a style or a paragraph's properties.
func readParagraphFormat(x *xmlReader, e element) paragraphFormat {
	format := paragraphFormat{level: listLevelOf(e.number("lvl"))}
	isStyle := e.Name.Local == "style"
	var bulletFont runFormat
	for e := range x.inside() {
		switch value := e.attr("val"); e.Name.Local {
		case "pStyle", "basedOn":
			format.styleID = value
		case "name":
			format.setName(value)
		case "outlineLvl":
			format.heading = (e.number("val") + 1) % 10
		case "numId":
			format.list = value
		case "ilvl":
			format.level = listLevelOf(e.number("val"))
		case "buAutoNum":
			format.numbering, format.start = e.attr("type"), max(e.number("startAt"), 1)
		case "buFont":
			bulletFont.font = e.attr("typeface")
		case "buChar":
			format.bullet = bulletFont.run(e.attr("char")).Text
		case "rPr":
			// That of a paragraph is only for the mark at its end.
			if run := readRunFormat(x, e); isStyle {
				format.run = run
			}
		case "shd":
			format.shading = format.shading.Or(shadingOf(e))
		case "framePr": // It can stand anywhere on the page.
			format.shading = colour.Any
		case "tblStylePr": // the format of a part of a table
			for e := range x.inside() {
				if e.Name.Local == "shd" && !shadingOf(e).IsEmpty() {
					format.shading = colour.Any
				}
			}
		case "pPrChange": // the format before a tracked change
			x.skip()
		}
	}
	return format
}

func listLevelOf(n int) int { return min(max(n, 0), listLevels-1) }

// setName takes a style's role from its name. Built-in names are English in every locale.
func (p *paragraphFormat) setName(name string) {
	name = strings.ToLower(name)
	p.isTitle, p.isCaption = name == "title", name == "caption"
	if level, ok := strings.CutPrefix(name, "heading "); ok {
		p.heading, _ = strconv.Atoi(level)
	} else if p.isTitle {
		p.heading = 1
	}
}

// wordStyles holds Word's styles by id, each with what it inherits.
type wordStyles map[string]paragraphFormat

func (f *container) readWordStyles(parts relations) wordStyles {
	const styleBytes, deepest = 256, 20
	stated := wordStyles{}
	var usualShading colour.Range
	for x, e := range f.optional(cmp.Or(parts.ofType("styles"), "word/styles.xml")) {
		switch e.Name.Local {
		case "style":
			f.spend(styleBytes)
			style := readParagraphFormat(x, e)
			stated[e.attr("styleId")] = style
			if e.flag("default") {
				usualShading = usualShading.Or(style.shading)
			}
		case "shd": // among the document's defaults
			usualShading = usualShading.Or(shadingOf(e))
		}
	}
	delete(stated, "")
	styles := wordStyles{"": {shading: usualShading}}
	for id, style := range stated {
		base := stated[style.styleID]
		for range deepest {
			style.run = style.run.over(base.run)
			style.shading = style.shading.Over(base.shading)
			if style.list == "" {
				style.list, style.level = base.list, cmp.Or(style.level, base.level)
			}
			base = stated[base.styleID]
		}
		styles[id] = style
	}
	return styles
}
