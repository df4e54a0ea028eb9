package shirabe

import "encoding/json"

// Layout is the structure of a source's passages, as the reader of the document
// found it. It is stored with the run, and must not be changed once returned.
type Layout struct {
	Sections []Section `json:"sections,omitempty"`
	Tables   []Table   `json:"tables,omitempty"`
	// Lines says where the text outside tables is printed on the page of a PDF.
	Lines []Line `json:"lines,omitempty"`
	// Digest is the SHA-256, in hexadecimal, of the PDF that the boxes were measured
	// in. A report draws the page only from a file that has it. It is empty if the
	// page must not be shown, as when it holds a secret.
	Digest string `json:"digest,omitempty"`
}

// Section is a part of a document. It lasts until the next one begins.
type Section struct {
	// At is its first text among the passages.
	At Range `json:"at"`
	// Headings are those that it stands under, the outermost first. They need not
	// be in any passage.
	Headings []string `json:"headings,omitempty"`
}

// Table is the part of a table that a source shows, with all that is needed to
// read it, wherever in the document that stands.
type Table struct {
	Caption string `json:"caption,omitempty"`
	// Unit is the remark that gives the unit or scale of its figures, as it is
	// written: "(In millions, except per share)" or "単位：千円".
	Unit string `json:"unit,omitempty"`
	// Sheet is the name of its sheet in a workbook.
	Sheet   string   `json:"sheet,omitempty"`
	Columns []Column `json:"columns"`
	// HeaderBox is where its header is printed, if that is on this page.
	HeaderBox Box `json:"header_box,omitzero"`
	// Rows are the rows below the header that are in the passages, in order.
	Rows []Row `json:"rows"`
}

// Column is one column of a [Table].
type Column struct {
	// Header is its labels from the top down, such as "Year ended June 30, 2024".
	Header string `json:"header,omitempty"`
	// Letter is its name on a sheet, such as "C".
	Letter string `json:"letter,omitempty"`
	Box    Box    `json:"box,omitzero"`
}

// Row is one row of a [Table].
type Row struct {
	At Range `json:"at,omitzero"`
	// Cells holds the text of each cell, with its label first. Blank ones at the
	// end may be left out.
	Cells []string `json:"cells"`
	// Group is the nearest row above that has only a label, such as "Current
	// assets:". It is set only where the row before is not in [Table.Rows].
	Group string `json:"group,omitempty"`
	// Number is its number on a sheet or its line in a CSV file, from 1.
	Number int `json:"n,omitempty"`
	Box    Box `json:"box,omitzero"`
}

// CellBox returns where a cell is printed: where its row and its column cross.
func (t Table) CellBox(row, column int) Box {
	across, down := t.Rows[row].Box, t.Columns[column].Box
	cell := Box{
		Left:   max(across.Left, down.Left),
		Top:    max(across.Top, down.Top),
		Right:  min(across.Right, down.Right),
		Bottom: min(across.Bottom, down.Bottom),
	}
	if cell.Left >= cell.Right || cell.Top >= cell.Bottom {
		return across
	}
	return cell
}

// Line is a printed line, or a paragraph if its lines are not known.
type Line struct {
	At  Range `json:"at"`
	Box Box   `json:"box"`
}

// Range is the bytes Passages[Passage][Start:End] of a [Source]. In JSON it is a
// list of those three numbers.
type Range struct{ Passage, Start, End int }

// MarshalJSON implements [json.Marshaler].
func (r Range) MarshalJSON() ([]byte, error) {
	return json.Marshal([3]int{r.Passage, r.Start, r.End})
}

// UnmarshalJSON implements [json.Unmarshaler].
func (r *Range) UnmarshalJSON(data []byte) error {
	var list [3]int
	err := json.Unmarshal(data, &list)
	*r = Range{Passage: list[0], Start: list[1], End: list[2]}
	return err
}

// Box is a rectangle on a page as it is shown. Its sides are in thousandths of
// the page's width and height, from the top left. The zero Box is an unknown
// place. In JSON it is a list of its four numbers.
type Box struct{ Left, Top, Right, Bottom int }

// MarshalJSON implements [json.Marshaler].
func (b Box) MarshalJSON() ([]byte, error) {
	return json.Marshal([4]int{b.Left, b.Top, b.Right, b.Bottom})
}

// UnmarshalJSON implements [json.Unmarshaler].
func (b *Box) UnmarshalJSON(data []byte) error {
	var list [4]int
	err := json.Unmarshal(data, &list)
	*b = Box{Left: list[0], Top: list[1], Right: list[2], Bottom: list[3]}
	return err
}
