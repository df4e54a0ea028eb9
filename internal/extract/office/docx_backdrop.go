package office

import (
	"strings"

	"github.com/shirabe-agent/shirabe/internal/extract/colour"
)

// wordPageColour returns what may be behind the unshaded text of a part. Where a
// drawing lands on the page is not known without laying it out, so any that text
// can run over makes the colour unknown. Margins are the headers and footers.
func (f *container) wordPageColour(part string, margins []string) colour.Range {
	const inch = 914400 // A lower drawing in a margin, such as a logo, stays there.
	page := colour.White
	f.lookAhead(func() {
		page = f.backdropIn(part, 0).Over(page)
		for _, margin := range margins {
			page = page.Or(f.backdropIn(margin, inch))
		}
	})
	return page
}

// backdropIn returns any colour that a part gives the page. It passes over
// drawings of less than the given height, in EMU.
func (f *container) backdropIn(part string, leastHeight int) colour.Range {
	var page colour.Range
	height := 0
	for x, e := range f.optional(part) {
		switch e.Name.Local {
		case "background":
			// Word shows it on the screen and, as a rule, does not print it.
			page = colour.White.Or(colour.Hex(e.attr("color")))
			for range x.inside() {
				return colour.Any
			}
		case "extent":
			height = e.number("cy")
		case "wrapNone":
			if height >= leastHeight {
				return colour.Any
			}
		case "shape", "rect", "roundrect", "oval", "group":
			const wordArt = "#_x0000_t136"
			if strings.Contains(e.attr("style"), "absolute") && e.attr("type") != wordArt {
				return colour.Any
			}
		case "Fallback":
			x.skip()
		}
	}
	return page
}
