package pdf

import (
	"context"
	"fmt"
	"image"
	"math"
)

// MaxSide is the most pixels that an image from [Render] can have along one side.
const MaxSide = 6000

// Render draws one page of a PDF, counted from 1, as a viewer shows it, with its
// form fields and annotations. The image has side pixels along its longer edge.
// A place on the page is scaled to it by the ratio of its width to the page's.
func Render(ctx context.Context, file []byte, number, side int) (*image.RGBA, error) {
	if side < 1 || side > MaxSide {
		return nil, fmt.Errorf("a page cannot be drawn %d pixels long; the limit is %d", side, MaxSide)
	}
	return render(ctx, file, number, func(float64) int { return side })
}

// RenderDPI is [Render] at a number of pixels to the inch, or fewer for a page
// that would then be longer than [MaxSide].
func RenderDPI(ctx context.Context, file []byte, number, dpi int) (*image.RGBA, error) {
	const pointsPerInch = 72
	return render(ctx, file, number, func(points float64) int {
		return int(max(min(points/pointsPerInch*float64(dpi), MaxSide), 1))
	})
}

// PageCount returns how many pages a PDF has, without reading them.
func PageCount(ctx context.Context, file []byte) (count int, err error) {
	err = withSandbox(ctx, imageEngine, file, defaultLimits, func(s *sandbox) error {
		count = s.pageCount()
		return nil
	})
	return count, err
}

func render(ctx context.Context, file []byte, number int, pixels func(points float64) int) (*image.RGBA, error) {
	var picture *image.RGBA
	err := withSandbox(ctx, imageEngine, file, defaultLimits, func(s *sandbox) error {
		if err := s.checkPage(number); err != nil {
			return err
		}
		p, err := s.openPage(number - 1)
		if err != nil {
			return err
		}
		picture = p.render(pixels(max(p.bounds.Width(), p.bounds.Height())), true)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return picture, nil
}

func (p *page) render(side int, annotated bool) *image.RGBA {
	const annotationsFlag, rgbFlag, opaqueWhite = 0x01, 0x10, 0xffffffff
	scale := float64(side) / max(p.bounds.Width(), p.bounds.Height())
	width := uint32(max(math.Round(p.bounds.Width()*scale), 1))
	height := uint32(max(math.Round(p.bounds.Height()*scale), 1))

	bitmap := p.call(createBitmap, width, height, 1)
	if bitmap == 0 {
		p.fail()
	}
	defer p.call(destroyBitmap, bitmap)
	p.call(fillBitmap, bitmap, 0, 0, width, height, opaqueWhite)
	if annotated {
		form := p.documentForm()
		p.call(loadPageFields, p.handle, form)
		p.call(renderPage, bitmap, p.handle, 0, 0, width, height, 0, rgbFlag|annotationsFlag)
		p.call(renderFields, form, bitmap, p.handle, 0, 0, width, height, 0, rgbFlag|annotationsFlag)
	} else {
		p.call(renderPage, bitmap, p.handle, 0, 0, width, height, 0, rgbFlag)
	}

	picture := image.NewRGBA(image.Rect(0, 0, int(width), int(height)))
	copy(picture.Pix, p.view(p.call(getBitmapBuffer, bitmap), 4*width*height))
	return picture
}
