package office

import (
	"strconv"

	"github.com/shirabe-agent/shirabe/internal/extract/colour"
)

// A theme holds the colours that a workbook or a slide refers to by name.
type theme struct {
	colours map[string]colour.Range
	// aliases gives the name in colours for one such as "bg1".
	aliases map[string]string
	// hasPlainBackground is true if its first style of background is one flat colour.
	hasPlainBackground bool
}

// readTheme returns a theme with no colours if the part is missing or damaged.
func (f *container) readTheme(part string) theme {
	t := theme{colours: map[string]colour.Range{}}
	f.isSound(func() {
		for x, e := range f.optional(part) {
			switch e.Name.Local {
			case "clrScheme":
				for named := range x.inside() {
					f.spend(cellCost)
					t.colours[named.Name.Local] = theme{}.readColour(x)
				}
			case "bgFillStyleLst":
				t.hasPlainBackground = firstStyleIsPlain(x)
			case "extraClrSchemeLst":
				x.skip()
			}
		}
	})
	return t
}

// firstStyleIsPlain consumes a list of fills.
func firstStyleIsPlain(x *xmlReader) bool {
	var isPlain, isPastFirst bool
	for e := range x.inside() {
		if !isPastFirst && e.Name.Local == "solidFill" {
			isPlain = theme{colours: map[string]colour.Range{"phClr": colour.White}}.readColour(x) == colour.White
		}
		isPastFirst = true
	}
	return isPlain
}

func (t theme) named(name string) colour.Range {
	if alias, ok := t.aliases[name]; ok {
		name = alias
	}
	return t.colours[name].Over(colour.Any)
}

// readColour consumes an element of a drawing that holds a colour. One that is
// lightened, see-through or changed in any other way counts as unknown.
func (t theme) readColour(x *xmlReader) colour.Range {
	found := colour.Any
	for e := range x.inside() {
		switch value := e.attr("val"); {
		case e.Name.Local == "srgbClr":
			found = colour.Hex(value)
		case e.Name.Local == "sysClr":
			found = colour.Hex(e.attr("lastClr"))
		case e.Name.Local == "schemeClr":
			found = t.named(value)
		case e.Name.Local == "prstClr" && value == "white":
			found = colour.White
		case e.Name.Local == "alpha" && value == "100000":
		default:
			found = colour.Any
		}
	}
	return found
}

// colourOf returns the colour that an element of Word or Excel states in its attributes.
func (t theme) colourOf(e element) colour.Range {
	sheetNames := [...]string{"lt1", "dk1", "lt2", "dk2", "accent1", "accent2", "accent3", "accent4", "accent5", "accent6"}
	found := colour.Hex(e.attr("val"))
	switch rgb, index := e.attr("rgb"), e.attr("indexed"); {
	case e.attr("theme") != "":
		if i := e.number("theme"); i >= 0 && i < len(sheetNames) {
			found = t.named(sheetNames[i])
		}
	case len(rgb) >= len("FFFFFF"):
		found = colour.Hex(rgb[len(rgb)-len("FFFFFF"):])
	case index == "1" || index == "9":
		found = colour.White
	case index == "0" || index == "8":
		found = colour.Black
	}
	if tint, err := strconv.ParseFloat(e.attr("tint"), 64); err == nil && found != colour.Any {
		return found.Tinted(tint)
	}
	return found
}

// shadingOf returns the colour of Word's <w:shd>, which is empty if it paints nothing.
func shadingOf(e element) colour.Range {
	pattern, fill := e.attr("val"), e.attr("fill")
	switch {
	case pattern == "nil":
		return colour.Range{}
	case pattern != "clear" && pattern != "":
		return colour.Any
	case (fill == "" || fill == "auto") && e.attr("themeFill") == "":
		return colour.Range{}
	}
	return colour.Hex(fill)
}

// highlightOf returns the colour of Word's marker pen.
func highlightOf(name string) colour.Range {
	switch name {
	case "none":
		return colour.Range{}
	case "white":
		return colour.White
	case "black":
		return colour.Black
	}
	return colour.Any
}
