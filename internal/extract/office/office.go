// Package office reads Word, Excel and PowerPoint files of 2007 and later.
//
// It streams their XML, and keeps whatever changes a value: struck, raised and
// hidden text, symbols, equations, form controls, merged cells, the figures of
// charts, and embedded files. What it cannot read, it names.
package office

import (
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/document"
)

// Options say how to read what an Office file holds of other formats.
type Options struct {
	// ReadEmbedded reads a file within the file: an imported page, a workbook on a
	// slide, or a picture that fills a page. Its error is given as the reason why
	// that part was not read.
	ReadEmbedded func(name string, data []byte) (document.Document, error)
	// NumberPictures gives each picture a number, and a Part for [Picture].
	NumberPictures bool
}

// Read returns the document in a DOCX, XLSX or PPTX file.
func Read(ctx context.Context, data []byte, options Options) (document.Document, error) {
	f, err := openContainer(ctx, data)
	if err != nil {
		return document.Document{}, err
	}
	f.options = options
	var b document.Builder
	var title string
	switch main := f.mainPart(); {
	case strings.HasPrefix(main, "word/"):
		title = f.readDOCX(&b, main)
	case isWorkbook(main):
		f.readXLSX(&b, main)
	case strings.HasPrefix(main, "ppt/"):
		title = f.readPPTX(&b, main)
	default:
		f.fail(fmt.Errorf("%w: a zip archive that is not an Office file; unpack or convert it", document.ErrUnsupported))
	}
	for x, e := range f.optional("docProps/core.xml") {
		if e.Name.Local == "title" && title == "" {
			title = x.text()
		}
	}
	if f.err != nil {
		return document.Document{}, f.err
	}
	doc, err := b.Document()
	doc.Title = document.InForce(title)
	if hasOnlyPictures(doc) {
		doc.AddUnread("it holds only pictures, which were not read")
	}
	return doc, err
}

func hasOnlyPictures(doc document.Document) bool {
	hasPicture := false
	for _, b := range doc.Blocks {
		switch b.Kind {
		case document.KindPicture:
			hasPicture = true
		case document.KindHeading, document.KindCaption, document.KindMargin:
		default:
			return false
		}
	}
	return hasPicture
}

func isWorkbook(main string) bool { return strings.HasPrefix(main, "xl/") && path.Ext(main) == ".xml" }

// Picture returns the bytes of the picture that a block names as its Part.
func Picture(ctx context.Context, data []byte, part string) ([]byte, error) {
	f, err := openContainer(ctx, data)
	if err != nil {
		return nil, err
	}
	return f.bytes(part)
}
