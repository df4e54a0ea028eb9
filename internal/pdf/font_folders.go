package pdf

import (
	"encoding/binary"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing/fstest"
)

// Two of the folders in which PDFium looks for fonts.
const standInFolder, machineFolder = "usr/local/share/fonts", "usr/share/fonts"

// standInFonts is the only folder that a sandbox sees while it reads text. It is in memory and
// holds one font, in which every CJK character is an empty square.
//
// Japanese PDFs often name a font without embedding it. If PDFium finds no
// other, the characters have no size, and it drops those that are placed one at
// a time, as in vertical writing.
func standInFonts() fstest.MapFS {
	return fstest.MapFS{standInFolder + "/square.ttf": {Data: squareFont()}}
}

// machineFonts is the folder that a sandbox sees while it draws: the machine's fonts,
// and the stand-in, so that text in a font that is missing is not left blank.
func machineFonts() fs.FS {
	dir := "/usr/share/fonts"
	switch runtime.GOOS {
	case "darwin":
		dir = "/System/Library/Fonts"
	case "windows":
		dir = filepath.Join(os.Getenv("SystemRoot"), "Fonts")
	}
	rest := standInFonts()
	rest[machineFolder] = &fstest.MapFile{Mode: fs.ModeDir} // listing a folder looks at its parent
	return fontFolders{machine: os.DirFS(dir), rest: rest}
}

// fontFolders puts machine at machineFolder. PDFium can use only one mount.
type fontFolders struct{ machine, rest fs.FS }

func (f fontFolders) Open(name string) (fs.File, error) {
	if within, ok := strings.CutPrefix(name+"/", machineFolder+"/"); ok {
		return f.machine.Open(path.Clean("./" + within))
	}
	return f.rest.Open(name)
}

// squareFont builds a TrueType font that draws every character with one
// glyph. Tables are written as 16-bit words, in the OpenType order.
func squareFont() []byte {
	const (
		em, top, bottom = 1000, 880, -120
		wall, hole      = 60, em - 2*60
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
		{"glyf", []int{
			2, 0, bottom, em, top, 3, 7, 0, 0x0101, 0x0101, 0x0101, 0x0101, // two contours of four points
			0, 0, em, 0, wall - em, hole, 0, -hole, // the steps in x
			bottom, em, 0, -em, wall, 0, hole, 0, // and in y
		}},
		{"head", []int{1, 0, 1, 0, 0, 0, 0x5f0f, 0x3cf5, 0, em, 0, 0, 0, 0, 0, 0, 0, 0, 0, bottom, em, top, 0, 8, 2, 0, 0, 0}},
		{"hhea", []int{1, 0, top, bottom, 0, em, 0, 0, em, 1, 0, 0, 0, 0, 0, 0, 0, 1}},
		{"hmtx", []int{em, 0, 0, 0}},
		{"loca", []int{0, 0, 28, 0}},
		{"maxp", []int{1, 0, 2, 8, 2, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0}},
		// The family is "Square". The style is "Bold Italic", so that PDFium prefers any real font.
		{"name", slices.Concat([]int{0, 2, 30, 1, 0, 0, 1, 6, 0, 1, 0, 0, 2, 11, 6}, wordsOf("SquareBold Italic "))},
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

// wordsOf packs text of an even length into 16-bit words.
func wordsOf(text string) []int {
	var words []int
	for i := 0; i < len(text); i += 2 {
		words = append(words, int(text[i])<<8|int(text[i+1]))
	}
	return words
}
