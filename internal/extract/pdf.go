package extract

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/layout"
	"github.com/shirabe-agent/shirabe/internal/pdf"
)

// isPDF allows stray bytes before the header, as PDF viewers do, without taking
// prose about PDFs for one.
func isPDF(data []byte, ext string) bool {
	at := bytes.Index(data[:min(len(data), 1024)], []byte("%PDF-"))
	return at == 0 || at > 0 && (ext == ".pdf" || bytes.HasSuffix(bytes.TrimSpace(data), []byte("%%EOF")))
}

// readPDF lists in Scans the pages that have next to no text which can be read.
// It leaves them to the caller, and names any other loss in Unread.
func (r *reader) readPDF(ctx context.Context, f file) (document.Document, error) {
	read, err := pdf.Read(ctx, f.data)
	if err != nil {
		return document.Document{}, pdfError(err)
	}
	var b document.Builder
	var scans, pictures []int
	for i, page := range read.Pages {
		b.NewPage()
		if i == 0 && read.HasXFA {
			b.AddUnread("the XFA form in this PDF was not read; print it to a new PDF")
		}
		const stamp = 300 // characters
		switch {
		case page.Recognised:
			b.Add(document.Block{Kind: document.KindNotice, OCR: true}, ocrNotice)
		case page.IsPicture && page.Glyphs <= stamp, 2*page.Unmapped > page.Glyphs && page.UnmappedFonts != nil:
			scans = append(scans, i+1)
		case page.IsPicture:
			pictures = append(pictures, i+1)
		}
		for _, font := range page.UnmappedFonts {
			b.AddUnread(fmt.Sprintf("text in the font %q, which has no Unicode map, was not read and is shown as \ufffd", font))
		}
		for _, block := range page.Blocks {
			addPDFBlock(&b, page, block)
		}
	}
	for _, attachment := range read.Attachments {
		r.addPDFAttachment(ctx, &b, attachment, f.Options)
	}
	if err := ctx.Err(); err != nil {
		return document.Document{}, err
	}
	doc, err := b.Document()
	if err != nil {
		return document.Document{}, err
	}
	doc.Title, doc.Scans = read.Title, scans
	if pictures != nil {
		doc.AddUnread("the pictures that are most of these pages were not read: " + pageRanges(pictures))
	}
	return doc, nil
}

// addPDFAttachment adds a file to the end of the last page, or says why it was not read.
func (r *reader) addPDFAttachment(ctx context.Context, b *document.Builder, a pdf.Attachment, outer Options) {
	name := "the attached file " + a.Name
	var doc document.Document
	err := document.OverLimit("what the PDF holds", pdf.MaxAttachedBytes)
	if !a.IsTooLarge {
		doc, err = r.readEmbedded(ctx, newFile(a.Data, Options{Name: a.Name, Encoding: outer.Encoding, SkipOCR: outer.SkipOCR}))
	}
	if err != nil {
		b.AddUnread(name + " was not read" + because(err))
		return
	}
	b.AddEmbedded(name, doc)
}

func pdfError(err error) error {
	_, isLimit := errors.AsType[pdf.LimitError](err)
	switch {
	case errors.Is(err, pdf.ErrEncrypted):
		return ErrEncrypted
	case errors.Is(err, pdf.ErrDamaged):
		return fmt.Errorf("%w: %w", ErrCorrupt, err)
	case isLimit:
		return fmt.Errorf("%w: %w", ErrTooLarge, err)
	}
	return err
}

var blockKinds = [...]document.Kind{
	layout.KindParagraph: document.KindParagraph,
	layout.KindHeading:   document.KindHeading,
	layout.KindItem:      document.KindItem,
	layout.KindCaption:   document.KindCaption,
	layout.KindTable:     document.KindTable,
	layout.KindPicture:   document.KindPicture,
	layout.KindNote:      document.KindNote,
	layout.KindMargin:    document.KindMargin,
}

func addPDFBlock(b *document.Builder, page pdf.Page, from layout.Block) {
	block := document.Block{Kind: blockKinds[from.Kind], Level: from.Level, Box: placeOn(page, from.Box), OCR: page.Recognised}
	if from.Table != nil {
		b.AddTable(block, pdfGrid(page, from.Table))
		return
	}
	var text strings.Builder
	for _, line := range from.Lines {
		text.WriteString(markedText(line))
		if len(from.Lines) > 1 {
			block.Lines = append(block.Lines, document.Line{End: text.Len(), Box: placeOn(page, line.Box)})
		}
	}
	b.Add(block, text.String())
}

func pdfGrid(page pdf.Page, table *layout.Table) document.Grid {
	grid := document.Grid{HeaderRows: table.HeaderRows, Continues: table.Continues}
	for r, row := range table.Rows {
		texts, boxes := make([]string, len(row)), make([]document.Box, len(row))
		for c, cell := range row {
			for _, line := range cell.Lines {
				texts[c] += markedText(line)
			}
			boxes[c] = placeOn(page, cell.Box)
			if cell.Down+cell.Across > 0 {
				grid.Merges = append(grid.Merges, document.Merge{Row: r, Column: c, Rows: cell.Down + 1, Columns: cell.Across + 1})
			}
		}
		grid.Rows, grid.Boxes = append(grid.Rows, texts), append(grid.Boxes, boxes)
	}
	return grid
}

var runStyles = map[layout.Style]document.Style{
	layout.Struck:  document.Struck,
	layout.Raised:  document.Raised,
	layout.Lowered: document.Lowered,
	layout.Hidden:  document.Hidden,
}

func markedText(line layout.Line) string {
	if len(line.Spans) == 1 && line.Spans[0].Style == 0 {
		return line.Spans[0].Text
	}
	runs := make([]document.Run, len(line.Spans))
	for i, span := range line.Spans {
		runs[i].Text = span.Text
		for from, to := range runStyles {
			if span.Style&from != 0 {
				runs[i].Style |= to
			}
		}
	}
	return document.Join(runs)
}

// placeOn returns the part of a box that is on the page, as fractions of the page.
func placeOn(page pdf.Page, box layout.Box) document.Box {
	box = box.Intersect(layout.Box{Right: page.Width, Bottom: page.Height})
	if box.Area() == 0 {
		return document.Box{}
	}
	return document.Box{
		Left:   float32(box.Left / page.Width),
		Top:    float32(box.Top / page.Height),
		Right:  float32(box.Right / page.Width),
		Bottom: float32(box.Bottom / page.Height),
	}
}
