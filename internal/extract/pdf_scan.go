package extract

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/pdf"
)

// WithScanNote returns the note of a tool's result, with what was not read and how
// to see a scanned page. The tool must pass its input "scan" to [Document.Scan].
func (d Document) WithScanNote(note string) string {
	if d.Unread != "" {
		note += " In this file, " + d.Unread + "."
	}
	if d.pdf != nil {
		note += " To see a scanned page, call again with its number as scan."
	}
	return strings.TrimSpace(note)
}

func (d Document) hasOCR() bool {
	return slices.ContainsFunc(d.Blocks, func(b document.Block) bool { return b.OCR })
}

// Scan returns one page, counted from 1, of a PDF that has scanned pages, as a PDF
// of its own. The whole file could cost a thousand times as much to show.
func (d Document) Scan(ctx context.Context, page int) ([]byte, error) {
	if d.pdf == nil {
		return nil, errors.New("it has no scanned pages; omit scan")
	}
	data, err := pdf.Excerpt(ctx, d.pdf, page)
	return data, pdfError(err)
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
