package layout

import (
	"math"
	"slices"
)

// findPictures returns the pictures that are large enough to matter, and reports
// whether they are most of the page.
func findPictures(d Drawing) (blocks []Block, isMostOfPage bool) {
	const (
		smallest     = 0.04 // of the page
		mostOfPage   = 0.5
		stampGlyphs  = 200
		mostPictures = 100
		manyCurves   = 300
	)
	pageArea := d.Width * d.Height
	var covered float64
	large := slices.DeleteFunc(joinStrips(d.Pictures), func(b Box) bool { return b.Area() < smallest*pageArea })
	for _, picture := range large[:min(len(large), mostPictures)] {
		if !isBackground(picture, d.Glyphs) {
			blocks = append(blocks, Block{Kind: KindPicture, Box: picture})
			covered += picture.Area()
		}
	}
	if covered >= mostOfPage*pageArea {
		return blocks, true
	}

	// Text that was turned into outlines is a mass of curves.
	shown := 0
	for _, g := range d.Glyphs {
		if !g.Hidden {
			shown++
		}
	}
	shapes := slices.Concat(d.Pictures, d.Curves)
	isDrawing := shown == 0 && len(shapes) > 0 || shown < stampGlyphs && len(d.Curves) >= manyCurves
	if isDrawing && len(blocks) == 0 {
		var all Box
		for _, box := range shapes {
			all = all.Union(box)
		}
		blocks = append(blocks, Block{Kind: KindPicture, Box: all})
	}
	return blocks, isDrawing
}

// joinStrips puts together a picture that was drawn in strips, tiles or layers.
func joinStrips(pictures []Box) []Box {
	var joined []Box
	for _, picture := range pictures {
		for len(joined) > 0 && joined[len(joined)-1].Grown(1).Intersect(picture).Area() > 0 {
			picture = picture.Union(joined[len(joined)-1])
			joined = joined[:len(joined)-1]
		}
		joined = append(joined, picture)
	}
	return joined
}

// isBackground reports whether a picture has a body of text on it, and not only a stamp.
func isBackground(picture Box, glyphs []Glyph) bool {
	const fewestLines, leastShare = 3, 0.025 // a page of prose covers ten times that
	var area float64
	lines := map[float64]bool{}
	for _, g := range glyphs {
		if !g.Hidden && picture.Holds(g.Box) {
			area += g.Box.Area()
			lines[math.Round(g.Direction.Upright(g.Box).Bottom)] = true
		}
	}
	return len(lines) >= fewestLines && area >= leastShare*picture.Area()
}
