package office

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/document"
)

// A sheetControl is a tick box, a radio button or a list that lies over a cell.
type sheetControl struct {
	kind, label string
	ticked      bool
	// choices is the range that a list shows, and choice the place in it, from 1.
	choices string
	choice  int
	// column counts from 0, and row from 1. The row is 0 if the place is not known.
	column, row int
	// shapeID names the shape that has its label, and relationID the part that has its state.
	shapeID, relationID string
}

// readControlPlace consumes the element by which a sheet lists a control.
func readControlPlace(x *xmlReader, start element) sheetControl {
	const emuPerPixel = 9525
	c := sheetControl{shapeID: start.attr("shapeId"), relationID: start.relationID()}
	var anchor []int
	for e := range x.inside() {
		switch e.Name.Local {
		case "col", "row":
			anchor = append(anchor, wholeNumber(x.text()))
		case "colOff", "rowOff":
			anchor = append(anchor, wholeNumber(x.text())/emuPerPixel)
		}
	}
	c.column, c.row = anchorCell(anchor)
	return c
}

func wholeNumber(text string) int {
	n, _ := strconv.Atoi(strings.TrimSpace(text))
	return n
}

// readControl reads the state of a control, and places it.
func (s *sheet) readControl(c sheetControl, state relation) []piece {
	f := s.book.file
	if state.kind == "control" {
		return []piece{f.activeX(state.target)}
	}
	sound := f.isSound(func() {
		for _, e := range f.elements(state.target) {
			if e.Name.Local == "formControlPr" {
				c.kind, c.ticked = e.attr("objectType"), e.attr("checked") == "Checked"
				c.choices, c.choice = e.attr("fmlaRange"), e.number("sel")
			}
		}
	})
	if !sound {
		return []piece{unreadPiece("a damaged form control was not read")}
	}
	return s.place(c)
}

// place puts a control in the cell under it. If that is on no row with text, it
// returns the control as a paragraph.
func (s *sheet) place(c sheetControl) []piece {
	var text string
	switch strings.ToLower(c.kind) {
	case "checkbox", "radio":
		text = strings.TrimSpace(document.TickBox(c.ticked) + " " + c.label)
	case "label", "gbox", "edit", "editbox":
		text = c.label
	case "drop", "list":
		text = s.chosen(c)
		if text == "" && c.choice > 0 {
			return []piece{unreadPiece("the choice in a list on the sheet " + s.grid.Sheet + " was not read")}
		}
	}
	if text == "" || s.addToCell(c.row, c.column, text) {
		return nil
	}
	if c.row > 0 {
		text = document.ColumnName(c.column+1) + strconv.Itoa(c.row) + ": " + text
	}
	return []piece{textPiece(document.KindParagraph, text)}
}

// readOldControls reads controls as Excel 2007 saved them, in a drawing of their own.
func (s *sheet) readOldControls(part string) []piece {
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
		if e.Name.Local == "shape" {
			pieces = append(pieces, s.place(readOldControl(x))...)
		}
	}
	return pieces
}

func readOldControl(x *xmlReader) sheetControl {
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
			c.choice = wholeNumber(x.text())
		case "Anchor":
			var anchor []int
			for _, field := range strings.SplitN(x.text(), ",", 8) {
				anchor = append(anchor, wholeNumber(field))
			}
			c.column, c.row = anchorCell(anchor)
		}
	}
	return c
}

// anchorCell returns the cell at the middle of a control's left side. The anchor
// gives a column, an offset, a row and an offset for each of two corners.
func anchorCell(anchor []int) (column, row int) {
	const usualRowHeight = 20 // pixels
	var n [8]int
	copy(n[:], anchor)
	if n == [8]int{} { // LibreOffice writes this for a control that it did not tie to a cell
		return 0, 0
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
