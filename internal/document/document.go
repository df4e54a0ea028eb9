// Package document is the one model of a document, whatever its format.
//
// A [Document] is the text of each page, as Claude is shown it, and a list of
// blocks that say what stands where in that text. Blocks and cells point into
// the text and hold no copy of it, so the model costs little more than the text,
// and any byte of a page leads back to its block, row and cell.
//
// Readers make a Document with a [Builder], which writes the Markdown.
package document

import (
	"slices"
	"strings"
	"unsafe"
)

// MaxText bounds the text of one document, which compression, shared strings or
// merged cells can make far larger than its file.
const MaxText = 64 << 20

// A Document is what was read from a page or a file. All of its text is valid
// UTF-8 with "\n" line ends. It is not changed once built, so it can be shared.
type Document struct {
	// Title is empty when the document states none.
	Title string
	// Date is the day of publication as YYYY-MM-DD, when the document states one.
	Date string

	// Pages holds the text of each page. There is one, unless Paged.
	Pages []string
	// Paged is true of PDF pages, slides and sheets. A blank one keeps its place.
	Paged bool
	// Verbatim is true of plain text, source code, CSV and JSON, whose pages are
	// the file's own text and not Markdown.
	Verbatim bool

	// Blocks are in reading order, and never overlap. Plain text, source code and
	// JSON have none.
	Blocks []Block

	// Unread says what part of the document was not read, and is empty if all was.
	// Whoever passes on Pages must pass it on too.
	Unread string
	// Scans lists the pages that are mostly a picture whose text was not read.
	Scans []int
}

// Kind is what a [Block] is.
type Kind uint8

// The kinds of block.
const (
	KindParagraph Kind = iota
	KindHeading
	// KindItem is an item of a list. Its text begins with its bullet or number.
	KindItem
	KindCode
	KindTable
	// KindCaption is the title of a table or a picture.
	KindCaption
	KindPicture
	// KindNote is a footnote, a comment, an annotation or a speaker's notes.
	KindNote
	// KindMargin is a running header or footer, which is no part of the flow.
	KindMargin
	// KindNotice is the reader's own remark, such as that a part was not read.
	KindNotice
)

// A Block is a heading, a paragraph, a table or the like.
type Block struct {
	Kind Kind
	// Hidden is true of what the document's own program does not show, such as
	// a hidden sheet or slide.
	Hidden bool
	// OCR is true of text that was recognised in a picture, and may be misread.
	OCR bool
	// Level is the rank of a heading, from 1. Any other block but an item can have
	// one too, to end the sections of that rank and below without beginning another.
	Level int

	// Page counts from 1, also in a document that is not paged.
	Page int
	// Span is where the block stands in its page's text, with its Markdown marks.
	Span Span
	// Box is where it stands on the page of a PDF or in a scanned picture.
	Box Box
	// Lines says more closely where its text stands, if the reader knows.
	Lines []Line

	// Label is the text of a heading without marks, or what a picture is said to show.
	Label string
	// Part names a picture within its file, for those formats that keep it apart.
	Part string
	// Table is set if Kind is [KindTable].
	Table *Table

	// Under is the index in [Document.Blocks] of the heading that the block
	// stands under, or -1.
	Under int
}

// A Span is the bytes from Start up to End of a page's text.
type Span struct{ Start, End int }

// Overlaps reports whether s and other share a byte.
func (s Span) Overlaps(other Span) bool { return s.Start < other.End && other.Start < s.End }

// A Box is a rectangle on a page as it is shown, after any rotation. Its sides
// are fractions of the page's width and height, measured from the top left, so
// it fits a picture of the page at any size. The zero Box is an unknown place.
type Box struct{ Left, Top, Right, Bottom float32 }

// IsZero reports whether the place is unknown.
func (b Box) IsZero() bool { return b == Box{} }

// A Line is one printed line of a block. It begins where the one before ends.
type Line struct {
	// End counts bytes from the start of the block.
	End int
	Box Box
}

// Text returns a block as it stands on its page.
func (d Document) Text(b Block) string {
	return d.Pages[b.Page-1][b.Span.Start:b.Span.End]
}

// Size is about how many bytes d keeps in memory.
func (d Document) Size() int {
	size := len(d.Blocks) * int(unsafe.Sizeof(Block{}))
	for _, text := range d.Pages {
		size += len(text)
	}
	for _, b := range d.Blocks {
		size += len(b.Label) + len(b.Lines)*int(unsafe.Sizeof(Line{}))
		if b.Table != nil {
			size += b.Table.size()
		}
	}
	return size
}

// AddUnread records that a part of the document was not read. The message is a
// clause that names the part, such as "the attachment a.zip was not read".
func (d *Document) AddUnread(message string) {
	const longest, more = 2000, "; and more"
	switch {
	case message == "" || strings.Contains(d.Unread, message) || strings.HasSuffix(d.Unread, more):
	case d.Unread == "":
		d.Unread = message
	case len(d.Unread)+len(message) > longest:
		d.Unread += more
	default:
		d.Unread += "; " + message
	}
}

// Rewritten returns a copy of d in which rewrite has been applied to all of its
// text. It must keep the length of a page in bytes, as masking a secret does.
func (d Document) Rewritten(rewrite func(string) string) Document {
	d.Title = rewrite(d.Title)
	d.Pages = slices.Clone(d.Pages)
	for i, text := range d.Pages {
		d.Pages[i] = rewrite(text)
	}
	d.Blocks = slices.Clone(d.Blocks)
	for i := range d.Blocks {
		b := &d.Blocks[i]
		b.Label = rewrite(b.Label)
		if b.Table != nil {
			b.Table = new(*b.Table)
			b.Table.Caption, b.Table.Unit = rewrite(b.Table.Caption), rewrite(b.Table.Unit)
		}
	}
	d.link()
	return d
}

// link ties each block to its heading and each table to its text.
func (d *Document) link() {
	heading := -1
	for i := range d.Blocks {
		b := &d.Blocks[i]
		endsSection := b.Level > 0 && b.Kind != KindItem
		for endsSection && heading >= 0 && d.Blocks[heading].Level >= b.Level {
			heading = d.Blocks[heading].Under
		}
		b.Under = heading
		if b.Kind == KindHeading {
			heading = i
		}
		if b.Table != nil {
			b.Table.text, b.Table.start = d.Text(*b), b.Span.Start
		}
	}
}
