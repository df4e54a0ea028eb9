package pdf

import (
	"encoding/binary"
	"io/fs"
	"testing/fstest"
)

// standInFonts is the only folder that a sandbox sees while it reads text. It is in memory and
// holds one font, in which every CJK character is a square.
//
// Japanese PDFs often name a font without embedding it. If PDFium finds no
// other, the characters have no size, and it drops those that are placed one at
// a time, as in vertical writing.
func standInFonts() fs.FS {
	return fstest.MapFS{"usr/share/fonts/square.ttf": {Data: squareFont()}}
}

// squareFont builds a TrueType font that draws every character with one
// glyph. Tables are written as 16-bit words, in the OpenType order.
func squareFont() []byte {
	const (
		em, top, bottom = 1000, 880, -120
		cjkCodePages    = 0x003e // bits 17 to 21: Japanese, Chinese and Korean
	)
	os2 := make([]int, 43)
	os2[0], os2[2], os2[39] = 1, 400, cjkCodePages // version, weight, code pages
	tables := []struct {
		tag   string
		words []int
	}{
		{"OS/2", os2},
		{"cmap", []int{0, 1, 3, 10, 0, 12, 13, 0, 0, 28, 0, 0, 0, 1, 0, 0x21, 0x10, 0xffff, 0, 1}}, // all of Unicode to glyph 1
		{"glyf", []int{1, 0, bottom, em, top, 3, 0, 0x0101, 0x0101, 0, 0, em, 0, bottom, em, 0, -em, 0}},
		{"head", []int{1, 0, 1, 0, 0, 0, 0x5f0f, 0x3cf5, 0, em, 0, 0, 0, 0, 0, 0, 0, 0, 0, bottom, em, top, 0, 8, 2, 0, 0, 0}},
		{"hhea", []int{1, 0, top, bottom, 0, em, 0, 0, em, 1, 0, 0, 0, 0, 0, 0, 0, 1}},
		{"hmtx", []int{em, 0, 0, 0}},
		{"loca", []int{0, 0, 18, 0}},
		{"maxp", []int{1, 0, 2, 4, 1, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0}},
		{"name", []int{0, 1, 18, 1, 0, 0, 1, 6, 0, 'S'<<8 | 'q', 'u'<<8 | 'a', 'r'<<8 | 'e'}},
	}
	words := []int{1, 0, len(tables), 128, 3, 16}
	offset := 12 + 16*len(tables)
	for _, t := range tables {
		tag := []byte(t.tag)
		words = append(words, int(binary.BigEndian.Uint16(tag)), int(binary.BigEndian.Uint16(tag[2:])), 0, 0, 0, offset, 0, 2*len(t.words))
		offset += 2 * len(t.words)
	}
	for _, t := range tables {
		words = append(words, t.words...)
	}
	var font []byte
	for _, w := range words {
		font = binary.BigEndian.AppendUint16(font, uint16(w))
	}
	return font
}
