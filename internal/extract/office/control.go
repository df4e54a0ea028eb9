package office

import "github.com/shirabe-agent/shirabe/internal/document"

// A control is what one of Word's content controls says of itself.
type control struct {
	// unfilled is true if its text is only a prompt, such as "Enter the amount".
	unfilled bool
	// box is the state of a tick box, and is empty for other controls.
	box string
}

func readControl(x *xmlReader) control {
	var c control
	for e := range x.inside() {
		switch e.Name.Local {
		case "showingPlcHdr":
			c.unfilled = e.isOn()
		case "checkbox":
			c.box = document.TickBox(false)
		case "checked":
			c.box = document.TickBox(e.isOn())
		}
	}
	return c
}

func unfilledMark(prompt string) string { return "[not filled in: " + document.OneLine(prompt) + "]" }

// readInlineControl consumes a control within a paragraph.
func (p *prose) readInlineControl(x *xmlReader, para *paragraph) {
	var c control
	for e := range x.inside() {
		switch e.Name.Local {
		case "sdtPr":
			c = readControl(x)
		case "sdtContent":
			runs := p.readApart(x, para)
			switch {
			case c.box != "": // any character can be chosen to draw it
				para.add(c.box, 0)
			case c.unfilled && hasText(document.Join(runs)):
				para.add(unfilledMark(document.Join(runs)), 0)
			default:
				para.runs = append(para.runs, runs...)
			}
		}
	}
}

// blockControl consumes a control around whole paragraphs.
func (p *prose) blockControl(x *xmlReader) []piece {
	var c control
	var pieces []piece
	for e := range x.inside() {
		switch e.Name.Local {
		case "sdtPr":
			c = readControl(x)
		case "sdtContent":
			outer := p.unfilled
			p.unfilled = c.unfilled
			pieces = p.blocks(x)
			p.unfilled = outer
		}
	}
	if c.box != "" {
		return []piece{textPiece(document.KindParagraph, c.box)}
	}
	return pieces
}
