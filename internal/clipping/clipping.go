// Package clipping cuts the part that a claim rests on out of the picture of a
// page, and marks it as a reader would with a highlighter.
package clipping

import (
	"image"
	"image/color"
	"slices"

	"golang.org/x/image/draw"

	"github.com/shirabe-agent/shirabe"
)

// A Place is where some evidence is printed.
type Place struct {
	// Marks are the lines of a sentence, or cells.
	Marks []shirabe.Box
	// Rows are the rows of a table, and Header is its header if that is on the page.
	Rows   []shirabe.Box
	Header shirabe.Box
}

// These distances are in thousandths of the page.
const (
	// around is how much is shown on each side of the evidence.
	around = 30
	// aboveHeader leaves room for a table's title and unit.
	aboveHeader = 50
	// longestGap is the most that is kept between two parts of the evidence.
	longestGap = 150
	// narrowest keeps a short line from being cut out alone.
	narrowest = 350
	// reach is how far an edge may move to pass between lines of print.
	reach = 25
)

// margin is the white border in pixels, and also the height of a tear.
const margin = 18

var (
	rowTint  = color.RGBA{255, 248, 214, 255}
	markTint = color.RGBA{255, 228, 110, 255}
	outline  = color.RGBA{217, 119, 6, 255}
	tear     = color.RGBA{170, 170, 170, 255}
)

// Cut returns the part of a page around a place, with the place marked. A long
// stretch between a header and its row is left out, and a dashed line shows where.
// The page is not changed.
func Cut(page *image.RGBA, place Place) *image.RGBA {
	s := sheet{page}
	var parts []image.Rectangle
	for _, box := range slices.Concat(place.Marks, place.Rows) {
		parts = append(parts, s.pixels(grown(box, around)))
	}
	if place.Header != (shirabe.Box{}) {
		header := grown(place.Header, around)
		header.Top = place.Header.Top - aboveHeader
		parts = append(parts, s.pixels(header))
	}
	strips := s.strips(parts)

	size := image.Pt(2*margin, margin)
	for _, strip := range strips {
		size = image.Pt(strip.Dx()+2*margin, size.Y+strip.Dy()+margin)
	}
	out := whitePaper(size)
	to := image.Pt(margin, margin)
	for i, strip := range strips {
		if i > 0 {
			drawTear(out, to.Y-margin/2)
		}
		target := image.Rectangle{to, to.Add(strip.Size())}
		draw.Draw(out, target, page, strip.Min, draw.Src)
		s.mark(out.SubImage(target.Inset(-margin/3)).(*image.RGBA), place, to.Sub(strip.Min))
		to.Y += strip.Dy() + margin
	}
	return out
}

// IsBlank reports whether nothing is printed at a place.
func IsBlank(page *image.RGBA, place Place) bool {
	s := sheet{page}
	return !slices.ContainsFunc(slices.Concat(place.Marks, place.Rows), func(box shirabe.Box) bool { return s.ink(s.pixels(box)) > 0 })
}

// Whole returns a picture on white, no larger than a report shows it.
func Whole(picture image.Image) *image.RGBA {
	const longestSide = 1600
	size := picture.Bounds().Size()
	longer := max(size.X, size.Y)
	if longer <= longestSide {
		out := whitePaper(size)
		draw.Draw(out, out.Bounds(), picture, picture.Bounds().Min, draw.Over)
		return out
	}
	out := whitePaper(image.Pt(max(1, size.X*longestSide/longer), max(1, size.Y*longestSide/longer)))
	draw.BiLinear.Scale(out, out.Bounds(), picture, picture.Bounds(), draw.Over, nil)
	return out
}

func whitePaper(size image.Point) *image.RGBA {
	paper := image.NewRGBA(image.Rectangle{Max: size})
	draw.Draw(paper, paper.Bounds(), image.White, image.Point{}, draw.Src)
	return paper
}

func grown(box shirabe.Box, by int) shirabe.Box {
	return shirabe.Box{Left: box.Left - by, Top: box.Top - by, Right: box.Right + by, Bottom: box.Bottom + by}
}

// A sheet is the picture of a whole page.
type sheet struct{ *image.RGBA }

func (s sheet) across(thousandths int) int { return thousandths * s.Rect.Dx() / 1000 }
func (s sheet) down(thousandths int) int   { return thousandths * s.Rect.Dy() / 1000 }

func (s sheet) pixels(box shirabe.Box) image.Rectangle {
	return image.Rect(s.across(box.Left), s.down(box.Top), s.across(box.Right), s.down(box.Bottom)).Intersect(s.Rect)
}

// strips returns bands of one width that cover the parts, from the top down.
func (s sheet) strips(parts []image.Rectangle) (strips []image.Rectangle) {
	parts = slices.DeleteFunc(parts, image.Rectangle.Empty)
	slices.SortFunc(parts, func(a, b image.Rectangle) int { return a.Min.Y - b.Min.Y })
	var all image.Rectangle
	for _, part := range parts {
		all = all.Union(part)
		if last := len(strips) - 1; last >= 0 && part.Min.Y-strips[last].Max.Y <= s.down(longestGap) {
			strips[last] = strips[last].Union(part)
		} else {
			strips = append(strips, part)
		}
	}
	lack := max(0, s.across(narrowest)-all.Dx())
	all.Min.X = max(all.Min.X-lack/2, 0)
	all.Max.X = min(all.Max.X+lack/2, s.Rect.Max.X)

	inkInColumn := func(x int) (ink int) {
		for _, strip := range strips {
			ink += s.ink(image.Rect(x, strip.Min.Y, x+1, strip.Max.Y))
		}
		return ink
	}
	left := clearest(all.Min.X, s.across(reach), s.Rect.Dx(), inkInColumn)
	right := clearest(all.Max.X, s.across(reach), s.Rect.Dx(), inkInColumn)
	inkInRow := func(y int) int { return s.ink(image.Rect(left, y, right, y+1)) }
	for i, strip := range strips {
		top := clearest(strip.Min.Y, s.down(reach), s.Rect.Dy(), inkInRow)
		bottom := clearest(strip.Max.Y, s.down(reach), s.Rect.Dy(), inkInRow)
		strips[i] = image.Rect(left, top, right, bottom)
	}
	return strips
}

// clearest returns the line of pixels near start that has the least ink, and of
// several the nearest. Cutting there leaves no letter in halves.
func clearest(start, reach, size int, ink func(line int) int) int {
	best, least := start, ink(start)
	for distance := 1; distance <= reach && least > 0; distance++ {
		for _, line := range [...]int{start - distance, start + distance} {
			if line < 0 || line > size {
				continue
			}
			if amount := ink(line); amount < least {
				best, least = line, amount
			}
		}
	}
	return best
}

// ink counts the dark pixels in an area.
func (s sheet) ink(area image.Rectangle) (count int) {
	const dark = 160
	area = area.Intersect(s.Rect)
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := area.Min.X; x < area.Max.X; x++ {
			if s.RGBAAt(x, y).G < dark {
				count++
			}
		}
	}
	return count
}

// mark highlights a place on a part of the page that has been moved by shift.
func (s sheet) mark(part *image.RGBA, place Place, shift image.Point) {
	const thickness = 3
	padding := 3 // around lines of text, which have no room of their own as cells do
	if len(place.Rows) > 0 {
		padding = 0
	}
	areas := func(boxes []shirabe.Box) (all []image.Rectangle) {
		for _, box := range boxes {
			all = append(all, s.pixels(box).Add(shift).Inset(-padding))
		}
		return all
	}
	marks, rows := areas(place.Marks), areas(place.Rows)
	if len(marks) == 0 {
		marks, rows = rows, nil
	}
	isIn := func(p image.Point, areas []image.Rectangle) bool { return slices.ContainsFunc(areas, p.In) }
	// A tint alone is lost on a coloured table, so a cell also gets a frame.
	var frames []image.Rectangle
	if len(place.Rows) > 0 {
		for _, area := range marks {
			frames = append(frames, area.Inset(-thickness))
		}
	}
	for y := part.Rect.Min.Y; y < part.Rect.Max.Y; y++ {
		for x := part.Rect.Min.X; x < part.Rect.Max.X; x++ {
			switch p := image.Pt(x, y); {
			case isIn(p, marks):
				part.SetRGBA(x, y, tinted(part.RGBAAt(x, y), markTint))
			case isIn(p, frames):
				part.SetRGBA(x, y, tinted(part.RGBAAt(x, y), outline))
			case isIn(p, rows):
				part.SetRGBA(x, y, tinted(part.RGBAAt(x, y), rowTint))
			}
		}
	}
}

// tinted gives the paper a tint, even if it is shaded, and leaves the print dark.
func tinted(c, tint color.RGBA) color.RGBA {
	const paper = 215 // and all that is lighter
	lightness := min(int(color.GrayModel.Convert(c).(color.Gray).Y), paper)
	shade := func(value uint8) uint8 { return uint8(int(value) * lightness / paper) }
	return color.RGBA{shade(tint.R), shade(tint.G), shade(tint.B), 255}
}

func drawTear(out *image.RGBA, y int) {
	const dash, thickness = 10, 2
	for x := 0; x < out.Rect.Dx(); x += 2 * dash {
		draw.Draw(out, image.Rect(x, y, x+dash, y+thickness), image.NewUniform(tear), image.Point{}, draw.Src)
	}
}
