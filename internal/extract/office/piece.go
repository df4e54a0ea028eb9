package office

import (
	"path"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract/charset"
)

// A piece is a block that waits for its place. A text box or a chart is met in
// the midst of a paragraph or a cell, and is written after it.
type piece struct {
	block document.Block
	text  string

	// grid is set for a table.
	grid *document.Grid
	// file is set for a file within the file. If text names it, it is an object
	// on the page. If not, it is a stretch of the document's own text.
	file *document.Document
	// unread is true if text says what was not read.
	unread bool
	// share is how much of its page a picture covers. mayBeScan is true if it is so
	// much of what the page shows that its text is wanted.
	share     float64
	mayBeScan bool
}

func textPiece(kind document.Kind, text string) piece {
	return piece{block: document.Block{Kind: kind}, text: text}
}

func unreadPiece(message string) piece {
	return piece{block: document.Block{Kind: document.KindNotice}, text: message, unread: true}
}

func tablePiece(grid document.Grid) piece {
	return piece{block: document.Block{Kind: document.KindTable}, grid: &grid}
}

// isText reports whether p is words of the document, which can go in a cell or a note.
func (p piece) isText() bool {
	switch p.block.Kind {
	case document.KindParagraph, document.KindHeading, document.KindItem, document.KindCaption:
		return p.file == nil
	}
	return false
}

// flatten returns the words of pieces on one line, and the pieces that are not words.
func flatten(pieces []piece) (text string, others []piece) {
	var texts []string
	for _, p := range pieces {
		if p.isText() {
			texts = append(texts, p.text)
		} else {
			others = append(others, p)
		}
	}
	return document.OneLine(strings.Join(texts, " ")), others
}

// write adds pieces to the document. Hidden is true on a hidden sheet or slide.
func (f *container) write(b *document.Builder, pieces []piece, hidden bool) {
	for _, p := range pieces {
		p.block.Hidden = p.block.Hidden || hidden
		switch {
		case p.unread:
			b.AddUnread(p.text)
		case p.grid != nil:
			b.AddTable(p.block, *p.grid)
		case p.file != nil && p.text != "":
			b.AddEmbedded(p.text, *p.file)
		case p.file != nil:
			for i := range p.file.Pages {
				b.AddPage(*p.file, i+1)
			}
			b.AddUnread(p.file.Unread)
		case p.block.Kind == document.KindPicture:
			f.writePicture(b, p)
		default:
			b.Add(p.block, charset.UnixLines(p.text))
		}
	}
	f.fail(b.Err())
}

func (f *container) writePicture(b *document.Builder, picture piece) {
	part := picture.block.Part
	if !f.options.NumberPictures {
		picture.block.Part = ""
	}
	b.Add(picture.block, picture.text)
	if picture.mayBeScan && part != "" {
		f.write(b, []piece{f.embeddedFile("the large picture "+path.Base(part), part)}, picture.block.Hidden)
	}
}

// embeddedFile reads a part that is a file of its own, or says why it could not.
func (f *container) embeddedFile(name, part string) piece {
	if !f.has(part) {
		return unreadPiece(name + " was not read (it is only a link to another file)")
	}
	data, err := f.bytes(part)
	var doc document.Document
	if err == nil {
		doc, err = f.options.ReadEmbedded(path.Base(part), data)
	}
	if err != nil {
		f.fail(f.ctx.Err())
		return unreadPiece(name + " was not read (" + err.Error() + ")")
	}
	f.spend(doc.Size())
	return piece{text: name, file: &doc}
}

func hasText(s string) bool { return strings.TrimSpace(s) != "" }
