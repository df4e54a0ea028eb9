package extract

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"image"
	"slices"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract/ocr"
	"github.com/shirabe-agent/shirabe/internal/layout"
	_ "github.com/shirabe-agent/shirabe/internal/picture" // registers the formats for image.Decode
)

// readImage returns the text of an image that is a picture of a page. Any other
// is a [*VisualError].
func (r *reader) readImage(ctx context.Context, f file) (document.Document, error) {
	visual := &VisualError{MediaType: f.sniffed, Data: f.data}
	if !f.ReadImages && r.depth == 0 {
		return document.Document{}, visual
	}
	picture := decodePage(f.data)
	if picture == nil {
		return document.Document{}, visual
	}
	engine, count, err := r.takeScans(ctx, 1)
	var page *layout.Page
	if count > 0 {
		page, err = recognisePicture(ctx, engine, picture)
	}
	if ctx.Err() != nil {
		return document.Document{}, ctx.Err()
	}
	if err != nil {
		visual.Reason = err.Error()
	}
	if page == nil {
		return document.Document{}, visual
	}
	var b document.Builder
	addRecognised(&b, page)
	return b.Document()
}

// decodePage returns an image that is large enough for a page and mostly as light
// as paper, or nil. Icons and photographs are thus spared the seconds that OCR takes.
func decodePage(data []byte) image.Image {
	const shortestSide, longerSide, mostPixels, samples = 200, 600, 50_000_000, 40
	size, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil || min(size.Width, size.Height) < shortestSide || max(size.Width, size.Height) < longerSide || size.Width*size.Height > mostPixels {
		return nil
	}
	picture, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil
	}
	light := 0
	for i := range samples * samples {
		at := picture.Bounds().Min.Add(image.Pt(i%samples*size.Width/samples, i/samples*size.Height/samples))
		r, g, b, a := picture.At(at.X, at.Y).RGBA()
		if min(r, g, b)+(0xFFFF-a) > 0x8000 {
			light++
		}
	}
	if 2*light < samples*samples {
		return nil
	}
	return picture
}

// dpiOf takes an image for a page of the usual size, or for a part of a screen if it is small.
func dpiOf(picture image.Image) int {
	const pageInches, screenDPI = 11, 96
	return max(max(picture.Bounds().Dx(), picture.Bounds().Dy())/pageInches, screenDPI)
}

// The first bytes of a TIFF file, in each order of bytes.
const (
	littleTIFF = "II*\x00"
	bigTIFF    = "MM\x00*"
)

// readTIFF recognises each page of a TIFF file, as scanners and faxes save them.
func (r *reader) readTIFF(ctx context.Context, f file) (document.Document, error) {
	starts := tiffPages(f.data)
	engine, count, whyNotAll := r.takeScans(ctx, len(starts))
	data := slices.Clone(f.data)
	var b document.Builder
	var unread []int
	for i, start := range starts {
		var page *layout.Page
		// The decoder reads only the page that the file's header points to.
		copy(data[4:], start)
		if i < count {
			var err error
			page, err = recogniseImage(ctx, engine, data)
			if err != nil {
				whyNotAll = err
			}
		}
		if ctx.Err() != nil {
			return document.Document{}, ctx.Err()
		}
		b.NewPage()
		if page == nil {
			unread = append(unread, i+1)
			b.Add(document.Block{Kind: document.KindPicture}, "")
			continue
		}
		addRecognised(&b, page)
	}
	if len(unread) == len(starts) {
		return document.Document{}, fmt.Errorf("%w: a TIFF image whose text could not be read%s; save it as PDF or PNG", ErrUnsupported, because(whyNotAll))
	}
	doc, err := b.Document()
	if unread != nil {
		doc.AddUnread("no text was read on these pages: " + pageRanges(unread) + because(whyNotAll))
	}
	return doc, err
}

// TIFFPage returns a copy of a TIFF file that decodes as one of its pages, counted
// from 1. Any other image, and a file without that page, is returned as it is.
func TIFFPage(data []byte, page int) []byte {
	if newFile(data, Options{}).format() != formatTIFF {
		return data
	}
	starts := tiffPages(data)
	if page < 1 || page > len(starts) {
		return data
	}
	data = slices.Clone(data)
	copy(data[len(bigTIFF):], starts[page-1])
	return data
}

// tiffPages returns the pointer to each page's directory, as it is written.
func tiffPages(data []byte) [][]byte {
	const most, pointerSize, entrySize = 10_000, 4, 12
	var order binary.ByteOrder = binary.LittleEndian
	if data[0] == bigTIFF[0] {
		order = binary.BigEndian
	}
	var starts [][]byte
	seen := map[int64]bool{0: true}
	size := int64(len(data))
	for at := int64(len(bigTIFF)); at+pointerSize <= size && len(starts) < most; {
		directory := int64(order.Uint32(data[at:]))
		if seen[directory] || directory+2 > size {
			break
		}
		seen[directory] = true
		starts = append(starts, data[at:at+pointerSize])
		at = directory + 2 + entrySize*int64(order.Uint16(data[directory:]))
	}
	return starts
}

// recogniseImage returns the blocks in an image, or nil if it is no page of text.
func recogniseImage(ctx context.Context, engine ocr.Engine, data []byte) (*layout.Page, error) {
	picture := decodePage(data)
	if picture == nil {
		return nil, nil
	}
	return recognisePicture(ctx, engine, picture)
}

func recognisePicture(ctx context.Context, engine ocr.Engine, picture image.Image) (*layout.Page, error) {
	page, err := recognise(ctx, engine, picture, dpiOf(picture), nil)
	if page != nil {
		layout.Join([]*layout.Page{page})
	}
	return page, err
}
