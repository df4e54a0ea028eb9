package layout

import (
	"strings"
	"unsafe"
)

// A Page is the blocks of one page in reading order. Margins come last.
type Page struct {
	Width, Height float64
	Blocks        []Block
	// IsPicture is true of a page that is mostly a picture or a drawing with
	// little text on it, such as a scan with a stamp.
	IsPicture bool
}

// Size is about how many bytes p keeps in memory.
func (p *Page) Size() int {
	size := len(p.Blocks) * int(unsafe.Sizeof(Block{}))
	for lines := range texts([]*Page{p}) {
		size += int(unsafe.Sizeof(Cell{}))
		for _, l := range lines {
			size += int(unsafe.Sizeof(l))
			for _, s := range l.Spans {
				size += int(unsafe.Sizeof(s)) + len(s.Text)
			}
		}
	}
	return size
}

// Kind is what a [Block] is.
type Kind uint8

// The kinds of block.
const (
	KindParagraph Kind = iota
	KindHeading
	KindItem // its text begins with its bullet or number
	KindCaption
	KindTable
	KindPicture
	KindNote   // a footnote, an annotation, or text that is set at a slant
	KindMargin // a running header or footer, or a page number
)

// A Block is a paragraph, a table or the like.
type Block struct {
	Kind  Kind
	Level int // of a heading, from 1
	Box   Box
	Lines []Line
	Table *Table

	size      float64
	bold      bool
	tagLevel  uint8
	direction Direction
}

// A Line is a printed line. After [Join] it ends with whatever parts it from the
// next, so the text of a block or a cell is that of its lines with nothing between.
type Line struct {
	Spans []Span
	Box   Box

	// isShort is true of a line that was ended before it was full.
	isShort bool
}

// A Span is text in one style.
type Span struct {
	Text  string
	Style Style
}

// A Style is what, in the way that text is set, changes what it says.
type Style uint8

// The styles, which can be combined.
const (
	Struck Style = 1 << iota
	Raised
	Lowered
	Hidden
)

// A Table is rows of cells. Every row has a cell for each column.
type Table struct {
	Rows       [][]Cell
	HeaderRows int
	// Continues is true of a table that carries on from the page before. If the
	// page does not print its header again, the header is copied here, without places.
	Continues bool

	columns []Box
	// headerIsGuess is true if nothing but its place marks the first row as a header.
	headerIsGuess bool
}

// A Cell is blank if it has no lines, as is one that a merged cell covers.
type Cell struct {
	Lines []Line
	Box   Box
	// Down and Across count the further rows and columns that a merged cell covers.
	Down, Across int
}

// plain returns the text of lines without its styles.
func plain(lines []Line) string {
	if len(lines) == 1 && len(lines[0].Spans) == 1 {
		return lines[0].Spans[0].Text
	}
	var b strings.Builder
	for _, l := range lines {
		for _, s := range l.Spans {
			b.WriteString(s.Text)
		}
	}
	return b.String()
}
