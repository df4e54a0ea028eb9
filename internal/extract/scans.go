package extract

import (
	"context"
	"slices"

	"github.com/shirabe-agent/shirabe/internal/document"
)

// readPDFWithScans reads a PDF, and names the pages whose text could not be read.
func (r *reader) readPDFWithScans(ctx context.Context, f file) (document.Document, error) {
	doc, err := readPDF(ctx, f.data)
	if err != nil || len(doc.Scans) == 0 {
		return doc, err
	}
	if !hasTextOutsideScans(doc) {
		return document.Document{}, &VisualError{MediaType: pdfType, Data: f.data}
	}
	doc.AddUnread("pages with little or no text layer, such as scans, were not read: " + pageRanges(doc.Scans))
	return doc, nil
}

func hasTextOutsideScans(doc document.Document) bool {
	for i, text := range doc.Pages {
		if _, isScan := slices.BinarySearch(doc.Scans, i+1); !isScan && hasText(text) {
			return true
		}
	}
	return false
}
