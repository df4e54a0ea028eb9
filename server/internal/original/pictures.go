package original

import (
	"context"
	"fmt"
	"image"

	"github.com/shirabe-agent/shirabe/internal/clipping"
	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/internal/pdf"
	"github.com/shirabe-agent/shirabe/internal/picture"
)

// pageSide is the pixels along a page's longer edge. Small print stays sharp at that
// size when the page is shown at twice the width of a phone.
const pageSide = 2000

// Picture returns one page of a tenant's file, counted from 1, as a PNG or a JPEG.
// It never returns a file's own bytes, whose metadata nobody has checked.
func (c *Cache) Picture(ctx context.Context, tenant string, f File, page int) (clipping.File, error) {
	key := pictureKey{tenant, f.Version, page}
	if kept, ok := c.get(key); ok {
		return kept, nil
	}
	drops := c.dropCount()
	drawn, err := f.picture(ctx, page)
	if err == nil {
		c.put(key, drawn, drops)
	}
	return drawn, err
}

func (f File) picture(ctx context.Context, page int) (encoded clipping.File, err error) {
	doc, err := f.text(ctx)
	if err != nil {
		return encoded, err
	}
	pages, err := f.pageCount(ctx, doc)
	switch {
	case err != nil:
		return encoded, err
	case page > pages:
		return encoded, ErrNoPage
	case !isPrinted(doc):
		return encoded, ErrNoPicture
	case hasSecretOn(doc, page):
		return encoded, ErrSecret
	}
	err = f.withContent(ctx, doc, func(content []byte) error {
		drawn, err := draw(ctx, content, page)
		if err != nil {
			return fmt.Errorf("%w: %w", ErrNotDrawn, err)
		}
		encoded, err = clipping.Encode(drawn)
		return err
	})
	return encoded, err
}

// draw takes a PDF or an image.
func draw(ctx context.Context, content []byte, page int) (*image.RGBA, error) {
	if !picture.Is(content) {
		return pdf.Render(ctx, content, page, pageSide)
	}
	decoded, err := picture.Decode(extract.TIFFPage(content, page))
	if err != nil {
		return nil, err
	}
	return clipping.Whole(decoded), nil
}
