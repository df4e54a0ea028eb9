package extract

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/requests"
)

// WithScanNote returns the note of a tool's result, with how to see the pages that
// were not read, if there are any. The tool must pass its input "scan" to [Document.Scan].
func (d Document) WithScanNote(note string) string {
	if d.Unread == "" {
		return note
	}
	note = strings.TrimSpace(note + " In this file, " + d.Unread + ".")
	if d.pdf == nil {
		return note
	}
	return note + " To see one, call again with its number as scan."
}

// Scan returns one page, counted from 1, of a PDF that has unread pages, as a PDF
// of its own. The whole file could cost a thousand times as much to show.
func (d Document) Scan(ctx context.Context, page int) (data []byte, err error) {
	switch {
	case d.pdf == nil:
		return nil, errors.New("it has no scanned pages; omit scan")
	case page < 1 || page > len(d.Pages):
		return nil, fmt.Errorf("there is no page %d; the last is %d", page, len(d.Pages))
	}
	err = inSandbox(ctx, pageTimeout, func(engine pdfium.Pdfium, _ func()) (err error) {
		data, err = copyPage(engine, d.pdf, page)
		if err != nil {
			return pdfError(err)
		}
		return nil
	})
	return data, err
}

func copyPage(engine pdfium.Pdfium, file []byte, page int) ([]byte, error) {
	from, err := engine.OpenDocument(&requests.OpenDocument{File: &file})
	if err != nil {
		return nil, err
	}
	to, err := engine.FPDF_CreateNewDocument(&requests.FPDF_CreateNewDocument{})
	if err != nil {
		return nil, err
	}
	if _, err := engine.FPDF_ImportPages(&requests.FPDF_ImportPages{Source: from.Document, Destination: to.Document, PageRange: new(strconv.Itoa(page))}); err != nil {
		return nil, err
	}
	saved, err := engine.FPDF_SaveAsCopy(&requests.FPDF_SaveAsCopy{Document: to.Document})
	if err != nil {
		return nil, err
	}
	return *saved.FileBytes, nil
}

// isScan reports whether a page shows something and has no text, or is mostly one
// image with only a stamp, such as a page number or the scanner's name.
func isScan(engine pdfium.Pdfium, page requests.Page, text string) bool {
	const stampRunes, stampObjects = 40, 50
	if utf8.RuneCountInString(text) > stampRunes {
		return false
	}
	objects, err := engine.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: page})
	if err != nil || !hasText(text) {
		return !hasText(text) && (err != nil || objects.Count > 0)
	}
	size, err := engine.GetPageSize(&requests.GetPageSize{Page: page})
	if err != nil {
		return false
	}
	for i := range min(objects.Count, stampObjects) {
		if imageArea(engine, page, i) > size.Width*size.Height/2 {
			return true
		}
	}
	return false
}

// imageArea is zero for an object that is not an image.
func imageArea(engine pdfium.Pdfium, page requests.Page, index int) float64 {
	object, err := engine.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: page, Index: index})
	if err != nil {
		return 0
	}
	kind, err := engine.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object.PageObject})
	if err != nil || kind.Type != enums.FPDF_PAGEOBJ_IMAGE {
		return 0
	}
	box, err := engine.FPDFPageObj_GetBounds(&requests.FPDFPageObj_GetBounds{PageObject: object.PageObject})
	if err != nil {
		return 0
	}
	return float64((box.Right - box.Left) * (box.Top - box.Bottom))
}

// pageRanges writes ascending numbers as in "2, 5-7".
func pageRanges(pages []int) string {
	const most = 30
	var ranges []string
	for len(pages) > 0 {
		if len(ranges) == most {
			return fmt.Sprintf("%s and %d more", strings.Join(ranges, ", "), len(pages))
		}
		n := 1
		for n < len(pages) && pages[n] == pages[0]+n {
			n++
		}
		text := strconv.Itoa(pages[0])
		if n > 1 {
			text += "-" + strconv.Itoa(pages[n-1])
		}
		ranges, pages = append(ranges, text), pages[n:]
	}
	return strings.Join(ranges, ", ")
}
