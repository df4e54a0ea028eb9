package ocr

import (
	"image"
	"slices"
)

// dark is the shade below which a pixel is ink.
const dark = 0xB0

// findRules returns the horizontal and vertical lines on a page, in pixels. A
// table is known by them, and Tesseract misses the figures that they box in.
func findRules(page *image.Gray, dpi int) []image.Rectangle {
	width, height := page.Rect.Dx(), page.Rect.Dy()
	rules := findStrokes(width, height, dpi, 0, func(x, y int) uint8 { return page.Pix[y*page.Stride+x] })
	// The sides of a table are often drawn a row at a time, with a hair between.
	for _, r := range findStrokes(height, width, dpi, dpi/100, func(y, x int) uint8 { return page.Pix[y*page.Stride+x] }) {
		rules = append(rules, image.Rect(r.Min.Y, r.Min.X, r.Max.Y, r.Max.X))
	}
	return rules
}

// findStrokes returns the thin, dark strokes that run along x, and are longer
// than those of any letter. One may have gaps of up to widestGap pixels. A line on
// a slant is found as several.
func findStrokes(width, height, dpi, widestGap int, shade func(x, y int) uint8) []image.Rectangle {
	shortest, thickest := dpi*2/5, max(dpi/36, 2)
	var strokes, open []image.Rectangle
	for y := range height + 1 {
		var runs []image.Rectangle
		for x := 0; x < width && y < height; x++ {
			if shade(x, y) >= dark {
				continue
			}
			start, end := x, x+1
			for ; x < width && x <= end+widestGap; x++ {
				if shade(x, y) < dark {
					end = x + 1
				}
			}
			if end-start >= shortest {
				runs = append(runs, image.Rect(start, y, end, y+1))
			}
			x--
		}
		for _, above := range open {
			at := slices.IndexFunc(runs, func(run image.Rectangle) bool {
				shared := min(run.Max.X, above.Max.X) - max(run.Min.X, above.Min.X)
				return 4*shared > 3*max(run.Dx(), above.Dx())
			})
			if at >= 0 {
				runs[at] = runs[at].Union(above)
			} else if above.Dy() <= thickest {
				strokes = append(strokes, above)
			}
		}
		open = runs
	}
	return slices.DeleteFunc(strokes, func(r image.Rectangle) bool { return !standsClear(r, width, height, thickest/2, shade) })
}

// standsClear reports whether a stroke has mostly paper on both sides, unlike a
// strip of a photograph or of the dark ground between white letters.
func standsClear(r image.Rectangle, width, height, margin int, shade func(x, y int) uint8) bool {
	for _, y := range []int{r.Min.Y - margin, r.Max.Y + margin} {
		inked := 0
		for x := r.Min.X; x < min(r.Max.X, width) && y >= 0 && y < height; x++ {
			if shade(x, y) < dark {
				inked++
			}
		}
		if 2*inked > r.Dx() {
			return false
		}
	}
	return true
}

// erase paints rules white, with the grey fringe around them.
func erase(page *image.Gray, rules []image.Rectangle) {
	for _, rule := range rules {
		area := rule.Inset(-1).Intersect(page.Rect)
		for y := area.Min.Y; y < area.Max.Y; y++ {
			row := page.Pix[y*page.Stride:]
			for x := area.Min.X; x < area.Max.X; x++ {
				row[x] = 0xFF
			}
		}
	}
}
