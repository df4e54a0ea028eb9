package layout

import "slices"

// findPictures returns the pictures that are large enough to matter, and reports
// whether they are most of the page. A picture with text all over it is a background.
func findPictures(d Drawing) (blocks []Block, isMostOfPage bool) {
	const (
		smallest     = 0.04 // of the page
		mostOfPage   = 0.5
		stampShare   = 0.025 // of a picture that text may cover; body text covers ten times as much
		stampGlyphs  = 200
		mostPictures = 100
		manyCurves   = 300
	)
	pageArea := d.Width * d.Height
	var covered float64
	large := slices.DeleteFunc(joinStrips(d.Pictures), func(b Box) bool { return b.Area() < smallest*pageArea })
	for _, picture := range large[:min(len(large), mostPictures)] {
		if textArea(d.Glyphs, picture) < stampShare*picture.Area() {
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

func textArea(glyphs []Glyph, within Box) float64 {
	var area float64
	for _, g := range glyphs {
		if !g.Hidden && within.Holds(g.Box) {
			area += g.Box.Area()
		}
	}
	return area
}
