package extract

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"

	"github.com/shirabe-agent/shirabe/internal/document"
)

const (
	maxPDFPages = 10_000
	pdfTimeout  = 5 * time.Minute  // for a whole PDF
	pageTimeout = 15 * time.Second // for opening it, and for each page
)

// isPDF allows stray bytes before the header, as PDF viewers do, without taking
// prose about PDFs for one.
func isPDF(data []byte, ext string) bool {
	at := bytes.Index(data[:min(len(data), 1024)], []byte("%PDF-"))
	return at == 0 || at > 0 && (ext == ".pdf" || bytes.HasSuffix(bytes.TrimSpace(data), []byte("%%EOF")))
}

func readPDF(ctx context.Context, data []byte, stall time.Duration) (document.Document, error) {
	var doc document.Document
	err := inSandbox(ctx, stall, func(engine pdfium.Pdfium, progress func()) (err error) {
		doc, err = pdfText(engine, data, progress)
		return err
	})
	return doc, err
}

func pdfText(engine pdfium.Pdfium, data []byte, progress func()) (document.Document, error) {
	opened, err := engine.OpenDocument(&requests.OpenDocument{File: &data})
	if err != nil {
		return document.Document{}, pdfError(err)
	}
	count, err := engine.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil {
		return document.Document{}, pdfError(err)
	}
	if count.PageCount > maxPDFPages {
		return document.Document{}, fmt.Errorf("%w: the PDF has over %d pages; split it", ErrTooLarge, maxPDFPages)
	}
	doc := document.Document{Paged: true, Verbatim: true}
	var size int
	for i := range count.PageCount {
		progress()
		page := requests.Page{ByIndex: &requests.PageByIndex{Document: opened.Document, Index: i}}
		text, err := pageText(engine, page)
		if err != nil {
			return document.Document{}, fmt.Errorf("page %d: %w", i+1, pdfError(err))
		}
		size += len(text)
		if size > document.MaxText {
			return document.Document{}, document.OverLimit("the PDF's text", document.MaxText)
		}
		doc.Pages = append(doc.Pages, tidyPDFText(text))
		if isScan(engine, page, doc.Pages[i]) {
			doc.Scans = append(doc.Scans, i+1)
		}
	}
	doc.Title = pdfTitle(engine, opened.Document)
	return doc, nil
}

// pageText takes a page's text in one call. GetPageText makes one for each
// character, which doubles the time.
func pageText(engine pdfium.Pdfium, page requests.Page) (string, error) {
	loaded, err := engine.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: page})
	if err != nil {
		return "", err
	}
	chars, err := engine.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: loaded.TextPage})
	if err != nil {
		return "", err
	}
	// Count also sizes the buffer, in UTF-16 units.
	text, err := engine.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: loaded.TextPage, Count: 2 * chars.Count})
	if err != nil {
		return "", err
	}
	_, err = engine.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: loaded.TextPage})
	return text.Text, err
}

func pdfTitle(engine pdfium.Pdfium, doc references.FPDF_DOCUMENT) string {
	title, err := engine.FPDF_GetMetaText(&requests.FPDF_GetMetaText{Document: doc, Tag: "Title"})
	if err != nil || strings.EqualFold(title.Value, "untitled") {
		return ""
	}
	return tidyPDFText(title.Value)
}

func pdfError(err error) error {
	switch {
	case errors.Is(err, pdferrors.ErrPassword), errors.Is(err, pdferrors.ErrSecurity):
		return ErrEncrypted
	case errors.Is(err, pdferrors.ErrFormat):
		return fmt.Errorf("%w: not a valid PDF, or cut short", ErrCorrupt)
	case strings.Contains(err.Error(), "wasm error"): // PDFium aborts when memory runs out
		return fmt.Errorf("%w: the PDF needs over %d MiB of memory, or is damaged", ErrTooLarge, pdfMemory>>20)
	}
	return fmt.Errorf("%w: %w", ErrCorrupt, err)
}
