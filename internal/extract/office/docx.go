package office

import (
	"slices"
	"strings"
	"sync"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract/colour"
)

// wordPageArea is the area within the margins of an A4 page, in square EMU.
const wordPageArea = (160 * 36000) * (247 * 36000)

// readDOCX writes the body, then the notes and comments, then each distinct header
// and footer. It returns the document's title, if a paragraph has that style.
func (f *container) readDOCX(b *document.Builder, main string) (title string) {
	p := f.newProse(main)
	parts := p.links
	p.styles, p.lists, p.pageArea = f.readWordStyles(parts), f.readWordLists(parts), wordPageArea
	margins := slices.Concat(parts.allOfType("header"), parts.allOfType("footer"))
	p.point = wordPoint
	p.pageColour = sync.OnceValue(func() colour.Range { return f.wordPageColour(main, margins) })
	for x, e := range f.elements(main) {
		f.write(b, p.block(x, e), false)
	}
	p.pageArea = 0
	for _, kind := range []string{"footnote", "endnote", "comment"} {
		name := parts.ofType(kind + "s")
		p.links = f.relations(name)
		for x, e := range f.optional(name) {
			if e.Name.Local == kind {
				f.write(b, p.note(x, e), false)
			}
		}
	}
	bodyColour := p.pageColour
	seen := map[string]bool{}
	for _, name := range margins {
		p.links = f.relations(name)
		p.pageColour = sync.OnceValue(func() colour.Range { return bodyColour().Or(f.wordPageColour(name, nil)) })
		for x := range f.optional(name) {
			text, _ := flatten(tablesAsText(p.blocks(x)))
			// A page number by itself says nothing.
			if !seen[text] && strings.Trim(text, "0123456789-/ ") != "" {
				seen[text] = true
				b.Add(document.Block{Kind: document.KindMargin}, text)
			}
		}
	}
	return p.title
}

// note consumes a footnote, an endnote or a comment.
func (p *prose) note(x *xmlReader, e element) []piece {
	text, others := flatten(p.blocks(x))
	if text == "" {
		return others
	}
	if e.Name.Local == "comment" {
		text = comment("", e.attr("author"), text)
	}
	return append([]piece{textPiece(document.KindNote, p.noteMark(e)+": "+text)}, others...)
}

// comment words a reviewer's comment so that it is not taken for the document's
// own text. The cell and the author may be empty.
func comment(cell, author, text string) string {
	lead := "Comment"
	if cell != "" {
		lead += " on " + cell
	}
	if author != "" {
		lead += " by " + author
	}
	return document.OneLine(lead + ": " + text)
}
