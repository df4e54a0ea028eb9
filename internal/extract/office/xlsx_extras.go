package office

import (
	"strings"

	"github.com/shirabe-agent/shirabe/internal/document"
)

// readExtras returns what lies on a sheet besides its cells: text boxes, charts,
// pictures, embedded files and comments. A form control goes in the cell under it.
func (s *sheet) readExtras() []piece {
	f := s.book.file
	p := f.newProse(s.part)
	var pieces []piece
	read := func(kind, what string, readPart func(part string) []piece) {
		for _, part := range p.links.allOfType(kind) {
			if !f.isSound(func() { pieces = append(pieces, readPart(part)...) }) {
				pieces = append(pieces, unreadPiece("the damaged "+what+" of the sheet "+s.grid.Sheet+" were not read"))
			}
		}
	}
	labels := map[string]string{}
	for _, c := range s.controls {
		labels[c.shapeID] = ""
	}
	read("drawing", "drawings", func(part string) []piece {
		drawing := shapes{prose: f.newProse(part), controlLabels: labels}
		drawing.readPart(part)
		return drawing.pieces
	})
	if len(s.controls) == 0 {
		read("vmlDrawing", "form controls", s.readOldControls)
	}
	for _, c := range s.controls {
		c.label = labels[c.shapeID]
		pieces = append(pieces, s.readControl(c, p.links[c.relationID])...)
	}
	for _, e := range s.objects {
		pieces = append(pieces, p.object(e))
	}
	read("comments", "comments", f.cellComments)
	return pieces
}

func (f *container) cellComments(part string) []piece {
	var pieces []piece
	for x, e := range f.elements(part) {
		if e.Name.Local != "comment" {
			continue
		}
		text := readCellText(x).in(new(cellStyle), false)
		// A thread is also saved here for old versions, after a notice about them.
		if strings.HasPrefix(text, "[Threaded comment]") {
			if _, thread, ok := strings.Cut(text, "Comment:"); ok {
				text = thread
			}
		}
		if hasText(text) {
			pieces = append(pieces, textPiece(document.KindNote, comment(e.attr("ref"), "", text)))
		}
	}
	return pieces
}
