package office

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract/colour"
)

// A frame is what is said of a drawing before its content.
type frame struct {
	// description is its alternative text.
	description string
	// area is in square EMU.
	area float64
}

// drawing consumes e if it is a picture, a chart, a text box or an embedded
// object, and returns its pieces.
func (p *prose) drawing(x *xmlReader, e element) []piece {
	pieces := p.readDrawing(x, e)
	p.file.spend(recordCost * len(pieces))
	return pieces
}

func (p *prose) readDrawing(x *xmlReader, e element) []piece {
	switch e.Name.Local {
	case "drawing", "pict", "graphicFrame":
		p.frame = frame{}
	case "docPr", "cNvPr", "extent", "ext":
		p.frame.note(e)
	case "pic":
		return p.picture(x)
	case "imagedata":
		return []piece{p.picturePiece(e.relationID(), frame{description: e.attr("title")})}
	case "txbxContent":
		return p.textBox(x)
	case "textpath": // WordArt, such as a watermark
		return []piece{textPiece(document.KindParagraph, e.attr("string"))}
	case "chart":
		return p.file.chart(p.links[e.relationID()].target)
	case "relIds":
		return p.file.diagram(p.links[e.attr("dm")].target)
	case "object":
		return p.wordObject(x)
	case "oleObj", "OLEObject", "oleObject":
		x.skip()
		return []piece{p.object(e)}
	case "control":
		x.skip()
		return []piece{p.file.activeX(p.links[e.relationID()].target)}
	case "contentPart":
		return []piece{unreadPiece("handwriting was not read")}
	}
	return nil
}

func (f *frame) note(e element) {
	f.description = cmp.Or(f.description, e.attr("descr"), e.attr("title"))
	if area := float64(e.number("cx")) * float64(e.number("cy")); area > 0 {
		f.area = area
	}
}

// textBox reads the paragraphs of a box, which are no part of a field around it.
func (p *prose) textBox(x *xmlReader) []piece {
	fields, background := p.fields, p.background
	p.fields, p.background = nil, colour.Any
	pieces := p.blocks(x)
	p.fields, p.background = fields, background
	return pieces
}

func (p *prose) picture(x *xmlReader) []piece {
	known := p.frame
	p.frame = frame{}
	var id string
	for e := range x.inside() {
		switch e.Name.Local {
		case "cNvPr", "ext":
			known.note(e)
		case "blip":
			id = e.attr("embed")
		}
	}
	return []piece{p.picturePiece(id, known)}
}

func (p *prose) picturePiece(id string, known frame) piece {
	const longestDescription = 300
	picture := textPiece(document.KindPicture, fmt.Sprintf("%.*s", longestDescription, known.description))
	p.file.spendOn(picture.text)
	if part := p.links[id].target; p.file.has(part) {
		picture.block.Part = part
	}
	if p.pageArea > 0 {
		picture.share = known.area / p.pageArea
		picture.mayBeScan = picture.share > 0.5
	}
	return picture
}

// wordObject consumes an embedded object of Word. The picture that stands in for
// it is given only if the object itself cannot be read.
func (p *prose) wordObject(x *xmlReader) []piece {
	var standIns, pieces []piece
	for e := range x.inside() {
		if e.Name.Local == "imagedata" {
			standIns = append(standIns, p.drawing(x, e)...)
		} else {
			pieces = append(pieces, p.drawing(x, e)...)
		}
	}
	if len(pieces) > 0 && !pieces[0].unread {
		return pieces
	}
	return append(pieces, standIns...)
}

// object reads an embedded file, such as a workbook on a slide.
func (p *prose) object(e element) piece {
	program := cmp.Or(e.attr("progId"), e.attr("ProgID"))
	if strings.HasPrefix(program, "Equation.") {
		return unreadPiece("an equation from the old Equation Editor was not read; convert it in Office")
	}
	part := p.links[e.relationID()].target
	name := "the embedded object " + path.Base(strings.ReplaceAll(part, "\\", "/"))
	return p.file.embeddedFile(fmt.Sprintf("%.100s", name), part)
}

// diagram returns the labels of a SmartArt diagram.
func (f *container) diagram(part string) []piece {
	var pieces []piece
	sound := f.isSound(func() {
		labels := prose{file: f}
		for x, e := range f.elements(part) {
			if e.Name.Local == "p" {
				pieces = append(pieces, labels.paragraph(x)...)
			}
		}
	})
	if !sound {
		return []piece{unreadPiece("a damaged diagram was not read")}
	}
	return pieces
}

// activeX returns the caption and the value of an ActiveX control, if they were
// saved as XML. Office itself saves them in a binary form.
func (f *container) activeX(part string) piece {
	properties := map[string]string{}
	f.isSound(func() {
		for _, e := range f.optional(part) {
			if e.Name.Local == "ocxPr" {
				properties[e.attr("name")] = e.attr("value")
			}
		}
	})
	value, ok := properties["Value"]
	if !ok {
		return unreadPiece("the value of an ActiveX control was not read")
	}
	const checkBox, optionButton = "4", "5"
	if style := properties["DisplayStyle"]; style == checkBox || style == optionButton {
		value = document.TickBox(isTrue(value))
	}
	return textPiece(document.KindParagraph, strings.TrimSpace(value+" "+properties["Caption"]))
}
