package office

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract/colour"
	"github.com/shirabe-agent/shirabe/internal/extract/symbol"
)

// A runFormat is what a run, a style or a cell's font says of how text is set.
// Word, Excel and PowerPoint say it in different words that never clash.
type runFormat struct {
	// stated holds the styles that it turns on or off, and on those that it turns on.
	stated, on document.Style
	// styleID names a character style of Word.
	styleID string
	// font is the name of the font for Latin text, and symbolFont that for symbols.
	font, symbolFont string
	// shift is how far Word moves the text up or down without making it smaller.
	shift document.Style
	// ink is the colour of the text. Its highlight lies over its shading.
	ink, highlight, shading colour.Range
	// size is in the program's own unit, or zero if it is not stated.
	size int
}

// The size of one point, at and below which text is too small to read.
const (
	wordPoint  = 2
	sheetPoint = 1
	slidePoint = 100
)

// isTiny reports whether the text is too small to read, given the size of a point.
func (r *runFormat) isTiny(point int) bool { return r.size > 0 && r.size <= point }

// isUnseenOn reports whether the text is sure to have the colour of what is behind it.
func (r *runFormat) isUnseenOn(background colour.Range) bool {
	return r.ink.IsUnseenOn(r.highlight.Over(r.shading).Over(background))
}

func (r *runFormat) set(style document.Style, on bool) {
	r.stated |= style
	if on {
		r.on |= style
	}
}

// over returns r with what it leaves unsaid taken from base.
func (r runFormat) over(base runFormat) runFormat {
	r.on |= base.on &^ r.stated
	r.stated |= base.stated
	if r.font == "" {
		r.font = base.font
	}
	r.size = cmp.Or(r.size, base.size)
	r.ink = r.ink.Over(base.ink)
	r.highlight = r.highlight.Over(base.highlight)
	r.shading = r.shading.Over(base.shading)
	return r
}

// readRunFormat consumes e, which holds the properties of a run or a font.
func readRunFormat(x *xmlReader, e element) runFormat {
	format := runFormat{size: e.number("sz")}
	// hasEffect is true if something, such as an outline, shows the text whatever its colour.
	hasEffect := false
	if strike := e.attr("strike"); strike != "" {
		format.set(document.Struck, strike != "noStrike")
	}
	if baseline, err := strconv.ParseFloat(strings.TrimSuffix(e.attr("baseline"), "%"), 64); err == nil {
		format.set(document.Raised, baseline > 0)
		format.set(document.Lowered, baseline < 0)
	}
	for e := range x.inside() {
		switch value := e.attr("val"); e.Name.Local {
		case "strike", "dstrike":
			format.set(document.Struck, e.isOn())
		case "vanish":
			format.set(document.Hidden, e.isOn())
		case "vertAlign":
			format.set(document.Raised, value == "superscript")
			format.set(document.Lowered, value == "subscript")
		case "position":
			format.shift = shiftOf(e.number("val"))
		case "rStyle":
			format.styleID = value
		case "rFonts":
			format.font = e.attr("ascii")
		case "rFont", "name":
			format.font = value
		case "latin":
			format.font = e.attr("typeface")
		case "sym":
			format.symbolFont = e.attr("typeface")
		case "sz":
			format.size = e.number("val")
		case "color":
			format.ink = x.file.theme.colourOf(e)
		case "solidFill":
			format.ink = x.file.theme.readColour(x)
		case "shd":
			format.shading = shadingOf(e)
		case "highlight":
			format.highlight = highlightOf(value)
			x.skip()
		case "outline", "shadow", "emboss", "imprint":
			hasEffect = hasEffect || e.isOn()
		case "ln", "textOutline", "effectLst":
			for inner := range x.inside() {
				hasEffect = hasEffect || strings.HasSuffix(inner.Name.Local, "Clr")
			}
		case "textFill", "glow", "hlinkClick":
			hasEffect = true
		case "uLn", "uFill", "rPrChange": // an underline, and the format before a tracked change
			x.skip()
		}
	}
	if hasEffect {
		format.highlight = colour.Any
	}
	return format
}

func shiftOf(halfPoints int) document.Style {
	const least = 4 // less only evens out a line
	switch {
	case halfPoints >= least:
		return document.Raised
	case halfPoints <= -least:
		return document.Lowered
	}
	return 0
}

// run returns text as it shows in this format.
func (r runFormat) run(text string) document.Run {
	const longestShifted = 8 // more is a line that was moved, and no exponent or note
	style := r.on
	if len(text) <= longestShifted && style&(document.Raised|document.Lowered) == 0 {
		style |= r.shift
	}
	if strings.ContainsFunc(text, symbol.IsPrivate) {
		text = strings.Map(r.privateRune, text)
	} else {
		text = symbol.Lookup(r.font).Decode(text)
	}
	return document.Run{Text: text, Style: style}
}

// privateRune decodes a character of a run that has codes of a font of symbols.
func (r runFormat) privateRune(c rune) rune {
	font := symbol.Lookup(r.font)
	if !symbol.IsPrivate(c) {
		return font.Rune(c)
	}
	if stated := symbol.Lookup(r.symbolFont); stated != nil {
		font = stated
	}
	if font == nil {
		return symbol.Unknown
	}
	return font.Rune(c)
}

// unknownSymbols says why a text has [symbol.Unknown] in it.
const unknownSymbols = "symbols of no known meaning were not read, and are written as \uFFFD"
