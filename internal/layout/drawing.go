package layout

// A Drawing is what one page shows.
type Drawing struct {
	Width, Height float64

	Glyphs   []Glyph // in the order drawn
	Rules    []Box   // horizontal and vertical lines
	Fills    []Fill  // shaded rectangles, in the order drawn
	Curves   []Box   // the bounds of every other path, as in a chart
	Pictures []Box
	Notes    []Note
	Struck   []Box // areas whose text a reviewer struck out

	// Tables are those that the author tagged. They are used where they agree with the page.
	Tables []TaggedTable
}

// A Glyph is one character on the page. White space is not a glyph.
type Glyph struct {
	// Box is as long as the glyph's advance, and reaches from [Ascent] above the
	// baseline to the rest of the font's size below it.
	Box       Box
	Rune      rune
	Tag       int32 // the tagged piece of content that it is part of, or zero
	Direction Direction
	Heading   uint8 // the level at which the author tagged it as a heading, or zero
	Spaced    bool  // the author wrote a space before it
	Bold      bool
	Hidden    bool // it is in the file, but a viewer does not show it
}

// Ascent is the share of a glyph's box that is above the baseline.
const Ascent = 0.8

// A Fill is a rectangle of one colour.
type Fill struct {
	Box    Box
	Colour uint32 // 0xRRGGBB
}

// White is the colour of the paper.
const White = 0xffffff

// A Note is a remark attached to a place on the page.
type Note struct {
	Box    Box
	Text   string
	Hidden bool
}

// A TaggedTable gives, for each cell of each row, the values of [Glyph.Tag] in it.
type TaggedTable [][][]int32
