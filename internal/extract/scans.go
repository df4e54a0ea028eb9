package extract

import (
	"context"
	"fmt"
	"image"
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract/ocr"
	"github.com/shirabe-agent/shirabe/internal/layout"
	"github.com/shirabe-agent/shirabe/internal/pdf"
)

// The most pages that are recognised in one file and the files within it. Each
// takes seconds, and someone is waiting for a page from the web.
const (
	maxScans    = 200
	maxWebScans = 20
)

// ocrNotice begins each page that was recognised.
const ocrNotice = "Read by OCR, which can miss or misread text"

// readPDFWithScans reads a PDF, recognises its scanned pages if it can, and names
// those that are left.
func (r *reader) readPDFWithScans(ctx context.Context, f file) (document.Document, error) {
	doc, err := r.readPDF(ctx, f)
	if err != nil || len(doc.Scans) == 0 {
		return doc, err
	}
	var pages map[int]*layout.Page
	var whyNot error
	if !f.SkipOCR {
		pages, whyNot = r.recogniseScans(ctx, f.data, doc)
	}
	if ctx.Err() != nil {
		return document.Document{}, ctx.Err()
	}
	if len(pages) > 0 {
		doc, err = withRecognised(doc, pages)
	}
	if err != nil || len(doc.Scans) == 0 {
		return doc, err
	}
	if !hasTextOutsideScans(doc) {
		if whyNot != nil {
			doc.AddUnread(whyNot.Error())
		}
		return document.Document{}, &VisualError{MediaType: pdfType, Data: f.data, Reason: doc.Unread}
	}
	doc.AddUnread("pages with little or no text layer, such as scans, were not read: " + pageRanges(doc.Scans) + because(whyNot))
	return doc, nil
}

// because returns err as a remark to put after a clause, or "" if it is nil.
func because(err error) string {
	if err == nil {
		return ""
	}
	return " (" + err.Error() + ")"
}

func hasTextOutsideScans(doc document.Document) bool {
	for i, text := range doc.Pages {
		if _, isScan := slices.BinarySearch(doc.Scans, i+1); !isScan && hasText(text) {
			return true
		}
	}
	return false
}

// takeScans returns Tesseract, and how many of count pages it may still be given.
// If that is not all, the error says why.
func (r *reader) takeScans(ctx context.Context, count int) (ocr.Engine, int, error) {
	engine, err := ocr.Find(ctx)
	if err != nil {
		return engine, 0, err
	}
	allowed := min(count, r.scanLimit-r.scans)
	r.scans += allowed
	if allowed < count {
		err = fmt.Errorf("OCR reads at most %d pages of a file", r.scanLimit)
	}
	return engine, allowed, err
}

// recogniseScans returns, by number, the scanned pages in which text was found.
// If it could not try them all, the error says why.
func (r *reader) recogniseScans(ctx context.Context, data []byte, doc document.Document) (map[int]*layout.Page, error) {
	const atOnce = 4 // each holds a picture of some 40 MB
	engine, count, whyNotAll := r.takeScans(ctx, len(doc.Scans))
	found := make([]*layout.Page, count)
	var group errgroup.Group
	group.SetLimit(min(atOnce, runtime.GOMAXPROCS(0)))
	for i, number := range doc.Scans[:count] {
		group.Go(func() error {
			picture, err := pdf.RenderDPI(ctx, data, number, ocr.DPI)
			if err != nil {
				return err
			}
			found[i], err = recognise(ctx, engine, picture, ocr.DPI, boxesOfText(doc, number))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		whyNotAll = err
	}
	pages := map[int]*layout.Page{}
	for i, page := range found {
		if page != nil {
			pages[doc.Scans[i]] = page
		}
	}
	layout.Join(slices.DeleteFunc(found, func(page *layout.Page) bool { return page == nil }))
	return pages, whyNotAll
}

// isSound reports whether a block of a scanned page is worth keeping beside what
// OCR finds. Text in a font with no Unicode map is not, and nor is the notice of it.
func isSound(doc document.Document, b document.Block) bool {
	return !strings.ContainsRune(doc.Text(b), utf8.RuneError)
}

// boxesOfText returns where a scanned page has text of its own, such as a stamp.
func boxesOfText(doc document.Document, page int) []document.Box {
	var boxes []document.Box
	for _, b := range doc.BlocksOn(page) {
		if b.Kind != document.KindPicture && isSound(doc, b) {
			boxes = append(boxes, doc.Boxes(page, b.Span)...)
		}
	}
	return boxes
}

// recognise returns the blocks in a picture of a page, apart from the text at the
// known places. It returns nil if there are none.
func recognise(ctx context.Context, engine ocr.Engine, picture image.Image, dpi int, known []document.Box) (*layout.Page, error) {
	d, err := engine.Read(ctx, picture, dpi)
	if err != nil {
		return nil, err
	}
	const margin = 3 // points
	for _, b := range known {
		area := layout.Box{
			Left: float64(b.Left) * d.Width, Top: float64(b.Top) * d.Height,
			Right: float64(b.Right) * d.Width, Bottom: float64(b.Bottom) * d.Height,
		}.Grown(margin)
		d.Glyphs = slices.DeleteFunc(d.Glyphs, func(g layout.Glyph) bool { return area.Holds(g.Box) })
	}
	if len(d.Glyphs) == 0 {
		return nil, nil
	}
	page, err := layout.Analyse(ctx, d)
	return &page, err
}

// withRecognised returns doc with the text that was found on some of its scans.
func withRecognised(doc document.Document, pages map[int]*layout.Page) (document.Document, error) {
	var b document.Builder
	var mended []string
	for i := range doc.Pages {
		b.NewPage()
		page := pages[i+1]
		if page == nil {
			b.AddPage(doc, i+1)
			continue
		}
		for _, block := range doc.BlocksOn(i + 1) {
			if isSound(doc, block) {
				b.AddBlock(doc, block)
			} else if block.Kind == document.KindNotice {
				mended = append(mended, strings.Trim(doc.Text(block), "[]"))
			}
		}
		addRecognised(&b, page)
	}
	result, err := b.Document()
	result.Title, result.Date = doc.Title, doc.Date
	result.Scans = slices.DeleteFunc(slices.Clone(doc.Scans), func(number int) bool { return pages[number] != nil })
	for loss := range strings.SplitSeq(doc.Unread, "; ") {
		remains := slices.ContainsFunc(result.Pages, func(text string) bool { return strings.Contains(text, loss) })
		if remains || !slices.Contains(mended, loss) {
			result.AddUnread(loss)
		}
	}
	return result, err
}

func addRecognised(b *document.Builder, page *layout.Page) {
	b.Add(document.Block{Kind: document.KindNotice, OCR: true}, ocrNotice)
	for _, block := range page.Blocks {
		addPDFBlock(b, pdf.Page{Page: *page, Recognised: true}, block)
	}
}
