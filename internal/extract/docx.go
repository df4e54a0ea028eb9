package extract

import (
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/document"
)

// readDOCX returns the body, then the notes, then each distinct header and footer.
func (f *officeFile) readDOCX(main string) Document {
	parts := f.relations(main)
	p := prose{links: parts, styles: f.readWordStyles(parts)}
	var blocks []string
	for x, e := range f.elements(main) {
		blocks = p.block(blocks, x, e)
	}
	for _, kind := range []string{"footnote", "endnote"} {
		name := parts.ofType(kind + "s")
		p.links = f.relations(name)
		for x, e := range f.optional(name) {
			if e.Name.Local != kind {
				continue
			}
			if note := oneLine(strings.Join(p.blocks(x), " ")); note != "" {
				blocks = append(blocks, noteMark(e)+": "+note)
			}
		}
	}
	seen := map[string]bool{}
	for _, name := range slices.Concat(parts.allOfType("header"), parts.allOfType("footer")) {
		p.links = f.relations(name)
		for x := range f.optional(name) {
			// A page number by itself says nothing.
			if text := joinBlocks(p.blocks(x)); !seen[text] && strings.Trim(text, "0123456789-/ \t\n") != "" {
				seen[text] = true
				blocks = append(blocks, text)
			}
		}
	}
	return Document{Document: document.Document{Title: p.title, Pages: []string{joinBlocks(blocks)}}}
}
