package office

import (
	"bytes"
	"slices"
	"strconv"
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
	read("vmlDrawing", "form controls", s.readControls)
	read("control", "form controls", func(part string) []piece { return []piece{f.activeX(part)} })
	read("drawing", "drawings", func(part string) []piece { return f.readShapes(part, 0).pieces })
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
		text := readCellText(x).in(runFormat{})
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

// A sheetControl is a tick box, a radio button or a list that lies over a cell.
type sheetControl struct {
	kind, label string
	ticked      bool
	// choices is the range that a list shows, and choice the place in it, from 1.
	choices string
	choice  int
	// column counts from 0, and row from 1.
	column, row int
}

// readControls puts each control in the cell under it, and returns those that
// are on no row with text.
func (s *sheet) readControls(part string) []piece {
	f := s.book.file
	data, err := f.bytes(part)
	if err != nil {
		f.fail(err)
		return nil
	}
	// Excel leaves this one tag open, as in HTML.
	x := f.newXMLReader(part, bytes.NewReader(bytes.ReplaceAll(data, []byte("<br>"), []byte(" "))))
	var pieces []piece
	for e := range x.inside() {
		if e.Name.Local != "shape" {
			continue
		}
		c := readSheetControl(x)
		address := document.ColumnName(c.column+1) + strconv.Itoa(c.row)
		var text string
		switch c.kind {
		case "Checkbox", "Radio":
			text = strings.TrimSpace(document.TickBox(c.ticked) + " " + c.label)
		case "Label", "GBox", "Edit":
			text = c.label
		case "Drop", "List":
			text = s.chosen(c)
			if text == "" && c.choice > 0 {
				pieces = append(pieces, unreadPiece("the choice in the list at "+address+" was not read"))
			}
		}
		if text != "" && !s.addToCell(c.row, c.column, text) {
			pieces = append(pieces, textPiece(document.KindParagraph, address+": "+text))
		}
	}
	return pieces
}

func readSheetControl(x *xmlReader) sheetControl {
	var c sheetControl
	for e := range x.inside() {
		switch e.Name.Local {
		case "textbox":
			c.label = document.OneLine(x.text())
		case "ClientData":
			c.kind = e.attr("ObjectType")
		case "Checked":
			c.ticked = strings.TrimSpace(x.text()) == "1"
		case "FmlaRange":
			c.choices = strings.TrimSpace(x.text())
		case "Sel":
			c.choice, _ = strconv.Atoi(strings.TrimSpace(x.text()))
		case "Anchor":
			c.column, c.row = anchorCell(x.text())
		}
	}
	return c
}

// anchorCell returns the cell at the middle of a control's left side. The anchor
// gives a column, an offset, a row and an offset for each of two corners.
func anchorCell(anchor string) (column, row int) {
	const usualRowHeight = 20 // pixels
	var n [8]int
	for i, field := range strings.SplitN(anchor, ",", len(n)) {
		n[i], _ = strconv.Atoi(strings.TrimSpace(field))
	}
	top := n[2]*usualRowHeight + min(n[3], usualRowHeight-1)
	bottom := n[6]*usualRowHeight + min(n[7], usualRowHeight-1)
	return min(max(n[0], 0), maxColumns-1), (top+bottom)/2/usualRowHeight + 1
}

// chosen returns the choice from a list whose range is on the same sheet.
func (s *sheet) chosen(list sheetControl) string {
	first, _, _ := strings.Cut(strings.ReplaceAll(list.choices, "$", ""), ":")
	column, top := parseAddress(first)
	row, found := slices.BinarySearch(s.grid.RowNumbers, top+list.choice-1)
	if strings.Contains(first, "!") || list.choice < 1 || !found || column < 0 || column >= len(s.grid.Rows[row]) {
		return ""
	}
	return s.grid.Rows[row][column]
}

// addToCell puts text before that of a cell, and reports whether its row has any.
func (s *sheet) addToCell(number, column int, text string) bool {
	index, found := slices.BinarySearch(s.grid.RowNumbers, number)
	if !found {
		return false
	}
	row := s.grid.Rows[index]
	missing := max(column+1-len(row), 0)
	row = append(row, make([]string, missing)...)
	row[column] = strings.TrimSpace(text + " " + row[column])
	s.book.file.spend(missing*cellCost + len(row[column]))
	s.grid.Rows[index] = row
	return true
}
