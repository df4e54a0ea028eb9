package extract

import (
	"strings"

	"github.com/shirabe-agent/shirabe/internal/document"
)

// readPPTX returns a page for each slide, in the order of the show, which need
// not be that of the slides' file names.
func (f *officeFile) readPPTX(main string) Document {
	doc := Document{Document: document.Document{Paged: true}}
	parts := f.relations(main)
	for x, e := range f.elements(main) {
		switch e.Name.Local {
		case "extLst": // sections list the slides again
			x.skip()
		case "sldId":
			title, page := f.readSlide(parts[e.relationID()].target)
			if len(doc.Pages) == 0 {
				doc.Title = title
			}
			doc.Pages = append(doc.Pages, page)
		}
	}
	return doc
}

func (f *officeFile) readSlide(name string) (title, page string) {
	title, blocks := f.readShapes(name)
	if title != "" {
		blocks = append([]string{"# " + title}, blocks...)
	}
	parts := f.relations(name)
	for _, diagram := range parts.allOfType("diagramData") {
		_, labels := f.readShapes(diagram)
		blocks = append(blocks, labels...)
	}
	if name := parts.ofType("notesSlide"); name != "" {
		_, notes := f.readShapes(name)
		if text := joinBlocks(notes); text != "" {
			blocks = append(blocks, "Speaker notes: "+text)
		}
	}
	return title, joinBlocks(blocks)
}

func (f *officeFile) readShapes(name string) (title string, blocks []string) {
	var p prose
	for x, e := range f.elements(name) {
		if e.Name.Local != "sp" {
			blocks = p.block(blocks, x, e)
			continue
		}
		var placeholder string
		var lines []string
		for e := range x.inside() {
			if e.Name.Local == "ph" {
				placeholder = e.attr("type")
			}
			lines = p.block(lines, x, e)
		}
		switch text := strings.TrimSpace(strings.Join(lines, "\n")); {
		case title == "" && (placeholder == "title" || placeholder == "ctrTitle"):
			title = oneLine(text)
		case placeholder != "sldNum":
			blocks = append(blocks, text)
		}
	}
	return title, blocks
}
