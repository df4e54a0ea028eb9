package office

import (
	"slices"

	"github.com/shirabe-agent/shirabe/internal/extract/colour"
)

// maxLayers bounds the shapes of a slide whose backgrounds are worked out, since
// each is compared with all that are below it.
const maxLayers = 500

// A backdrop is what a slide, its layout or its master paints.
type backdrop struct {
	theme      theme
	background colour.Range
	// layers are the shapes, from the bottom up.
	layers []layer
}

// A layer is a shape, or a group of them.
type layer struct {
	id string
	// box is zero if its place is not known.
	box box
	// fill is empty if it paints nothing. If covers is true, its own text stands on that alone.
	fill          colour.Range
	covers        bool
	isPlaceholder bool
	// inherits is true of a placeholder that states no fill, and so has that of its layout.
	inherits bool
}

type box struct{ left, top, width, height int }

func (b box) mayOverlap(other box) bool {
	if b == (box{}) || other == (box{}) {
		return true
	}
	return b.left < other.left+other.width && other.left < b.left+b.width &&
		b.top < other.top+other.height && other.top < b.top+b.height
}

// behind returns all that may be behind the text of the slide's shape with that id.
func (b backdrop) behind(id string) colour.Range {
	if len(b.layers) > maxLayers {
		return colour.Any
	}
	for top, shape := range slices.Backward(b.layers) {
		if shape.id != id || id == "" {
			continue
		}
		if shape.covers {
			return shape.fill
		}
		background := b.background.Over(colour.Any).Or(shape.fill)
		for _, below := range b.layers[:top] {
			if below.box.mayOverlap(shape.box) || shape.inherits && below.isPlaceholder {
				background = background.Or(below.fill)
			}
		}
		return background
	}
	return colour.Any
}

// slideBackdrop returns that of a slide on its layout and master. Layouts holds
// those that have been read, by their part.
func (f *container) slideBackdrop(slide string, layouts map[string]backdrop) backdrop {
	var painted backdrop
	f.lookAhead(func() {
		layout := f.relations(slide).ofType("slideLayout")
		if _, ok := layouts[layout]; !ok {
			master := f.relations(layout).ofType("slideMaster")
			blank := backdrop{theme: f.readTheme(f.relations(master).ofType("theme"))}
			painted := f.paintOver(f.paintOver(blank, master), layout)
			for i := range painted.layers {
				painted.layers[i].id = "" // Ids are unique only within one part.
			}
			layouts[layout] = painted
			f.spend(recordCost * len(layouts[layout].layers))
		}
		painted = f.paintOver(layouts[layout], slide)
	})
	return painted
}

// paintOver returns b with what a part adds.
func (f *container) paintOver(b backdrop, part string) backdrop {
	// The names of the colours are settled after the shapes that use them.
	for _, e := range f.optional(part) {
		if e.Name.Local == "clrMap" || e.Name.Local == "overrideClrMapping" {
			b.theme.aliases = map[string]string{}
			for _, a := range e.Attr {
				b.theme.aliases[a.Name.Local] = a.Value
			}
			// What the master has painted may have other colours under the new names.
			if !b.background.IsEmpty() {
				b.background = colour.Any
			}
		}
	}
	b.layers = slices.Clip(b.layers) // Slides share those of their layout.
	for x, e := range f.optional(part) {
		switch e.Name.Local {
		case "bgPr":
			b.background = b.theme.readBackground(x)
		case "bgRef":
			b.background = b.theme.readColour(x)
			if e.attr("idx") != "1001" || !b.theme.hasPlainBackground {
				b.background = colour.Any
			}
		case "sp", "pic", "cxnSp", "grpSp", "graphicFrame", "contentPart":
			if len(b.layers) <= maxLayers {
				b.layers = append(b.layers, b.theme.readLayer(x, e.Name.Local == "sp"))
			}
		}
	}
	return b
}

// readLayer consumes a shape. All but a simple one, such as a picture, a table or
// a group, may paint any colour.
func (t theme) readLayer(x *xmlReader, isSimple bool) layer {
	var l layer
	var hasBox, statesFill bool
	for e := range x.inside() {
		switch e.Name.Local {
		case "cNvPr":
			if l.id == "" {
				l.id = e.attr("id")
			}
		case "ph":
			l.isPlaceholder = true
		case "xfrm":
			if !hasBox {
				l.box, hasBox = readBox(x, e), true
			}
		case "solidFill":
			l.fill, l.covers, statesFill = t.readColour(x), true, true
		case "noFill":
			statesFill = true
		case "gradFill", "blipFill", "pattFill", "grpFill":
			l.fill, statesFill = colour.Any, true
			x.skip()
		case "fillRef":
			if !statesFill && e.number("idx") > 0 {
				l.fill = colour.Any
			}
		case "ln", "txBody", "extLst", "effectLst":
			x.skip()
		}
	}
	l.inherits = l.isPlaceholder && !statesFill
	if !isSimple {
		l.fill, l.covers = colour.Any, false
	}
	return l
}

// readBox consumes a shape's transform. The place of a turned shape is not worked out.
func readBox(x *xmlReader, transform element) box {
	var b box
	for e := range x.inside() {
		switch e.Name.Local {
		case "off":
			b.left, b.top = e.number("x"), e.number("y")
		case "ext":
			b.width, b.height = e.number("cx"), e.number("cy")
		}
	}
	if transform.number("rot") != 0 {
		return box{}
	}
	return b
}

// readBackground consumes the properties of a slide's background.
func (t theme) readBackground(x *xmlReader) colour.Range {
	background := colour.Any
	for e := range x.inside() {
		if e.Name.Local == "solidFill" {
			background = t.readColour(x)
		} else {
			x.skip()
		}
	}
	return background
}
