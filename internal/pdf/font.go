package pdf

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"strings"
	"unicode"

	"github.com/shirabe-agent/shirabe/internal/extract/symbol"
	"github.com/shirabe-agent/shirabe/internal/layout"
)

// A font is one that a page uses.
type font struct {
	handle   pointer
	name     string
	isBold   bool
	isItalic bool
	// unmapped lists the page's glyphs for which the font gives a code but no character.
	unmapped []int
	// symbols is set for a font such as Wingdings.
	symbols *symbol.Font
	isGreek bool // it is Symbol, whose codes PDFium knows
}

func (r *glyphReader) fontOf(object pointer) *font {
	const italic, forceBold = 1 << 6, 1 << 18
	handle := r.call(getFont, object)
	if last := r.lastRun(); last != nil && last.font.handle == handle {
		return last.font
	}
	if f, ok := r.fonts[handle]; ok {
		return f
	}
	name := r.fontName(getFontName, handle)
	if len(name) > 7 && name[6] == '+' { // the prefix of a subset
		name = name[7:]
	}
	// Windows prints to PDF with fonts named like this, whose files still know what they are.
	isAnonymous := strings.HasPrefix(name, "CIDFont+")
	if isAnonymous {
		name = cmp.Or(r.fontName(getFontFamily, handle), name)
	}
	lower := strings.ToLower(name)
	isHeavy := slices.ContainsFunc([]string{"bold", "black", "heavy", "demi", "-medi", "cmbx", "-bd"}, func(weight string) bool {
		return strings.Contains(lower, weight)
	})
	isHeavy = isHeavy || isAnonymous && r.hasBoldStyle(handle)
	flags := r.count(getFontFlags, handle)
	f := &font{handle: handle, name: name, isBold: isHeavy || flags&forceBold != 0}
	f.isItalic = flags&italic != 0 || strings.Contains(lower, "ital") || strings.Contains(lower, "obli")
	family, _, _ := strings.Cut(lower, ",")
	f.symbols, f.isGreek = symbol.Lookup(family), strings.HasPrefix(family, "symbol")
	r.fonts[handle] = f
	return f
}

func (r *glyphReader) fontName(f function, font pointer) string {
	return strings.ToValidUTF8(strings.TrimRight(string(r.bytes(f, font)), "\x00"), "")
}

// hasBoldStyle looks in the "head" table of a TrueType font.
func (r *glyphReader) hasBoldStyle(font pointer) bool {
	const directoryEnd, offsetInEntry, styleInTable = 512, 8, 44
	r.call(getFontData, font, 0, 0, r.out)
	size := r.outWord(0)
	buffer := r.allocate(size + 1)
	defer r.call(free, buffer)
	r.call(getFontData, font, buffer, size, r.out)
	data := r.view(buffer, size)
	if len(data) < 2*directoryEnd {
		return false
	}
	entry := bytes.Index(data[:directoryEnd], []byte("head"))
	if entry < 0 {
		return false
	}
	lowByte := int64(binary.BigEndian.Uint32(data[entry+offsetInEntry:])) + styleInTable + 1
	return lowByte < int64(len(data)) && data[lowByte]&1 != 0
}

// character returns what a glyph shows, given what PDFium says that it is. If that
// is not known, it returns the glyph's code and false.
func (f *font) character(c rune, isMapped bool) (rune, bool) {
	// A symbol often comes as its code or as a private character, so that a ticked box reads as "þ".
	if f.symbols != nil && (symbol.IsPrivate(c) || c > ' ' && (!isMapped || !f.isGreek)) {
		c, isMapped = f.symbols.Rune(c), true
	}
	switch {
	case c < unicode.MaxASCII && c >= ' ':
		return c, isMapped
	case c >= 0xf730 && c <= 0xf739, c >= 0xf761 && c <= 0xf77a: // Adobe's old-style figures and small capitals
		return c - 0xf700, isMapped
	}
	isKnown := !unicode.IsControl(c) && !unicode.Is(unicode.Co, c) && (c < 0xfffd || c > 0xffff) && c <= unicode.MaxRune
	return c, isMapped && isKnown
}

// resolveUnmapped settles the glyphs that have only a code. A font whose codes
// read as ordinary text keeps them, as do the bitmap fonts of old TeX documents.
// Other glyphs become U+FFFD. It returns the names of the fonts that lost words, and
// how many glyphs were lost.
func (r *glyphReader) resolveUnmapped() (names []string, lost int) {
	const fewestLost = 3 // fewer in a row are bullets and ornaments
	r.disbelieveMojibake()
	for _, f := range r.fonts {
		isText := codesAreText(r.glyphs, f.unmapped)
		inRow, longest := 0, 0
		for n, i := range f.unmapped {
			g := &r.glyphs[i]
			if isText && g.Rune > ' ' && g.Rune < unicode.MaxASCII {
				continue
			}
			g.Rune = unicode.ReplacementChar
			lost++
			if n == 0 || f.unmapped[n-1] != i-1 {
				inRow = 0
			}
			inRow++
			longest = max(longest, inRow)
		}
		if longest >= fewestLost {
			names = append(names, f.name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), lost
}

// codesAreText reports whether codes, taken as ASCII, have the letters of a European language.
func codesAreText(glyphs []layout.Glyph, indexes []int) bool {
	const fewestLetters = 20
	var lower, common, vowels int
	for _, i := range indexes {
		c := glyphs[i].Rune
		if c >= 'a' && c <= 'z' {
			lower++
		}
		if strings.ContainsRune("etaoinsr", c) {
			common++
		}
		if strings.ContainsRune("aeiou", c) {
			vowels++
		}
	}
	return lower >= fewestLetters && 2*lower > len(indexes) && 100*common > 55*lower && 100*vowels > 30*lower
}
