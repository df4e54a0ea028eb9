// Package media reads, from the header of an image or the trailer of a PDF, the
// facts on which the API accepts or refuses it.
//
// It does not use package image, whose DecodeConfig would link four whole decoders
// into every program that imports shirabe.
package media

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
)

// Size is the size of an image in pixels. It is zero if it could not be read.
type Size struct{ Width, Height int }

// Longest returns the length of the longer side.
func (s Size) Longest() int { return max(s.Width, s.Height) }

// headerBytes is enough to hold the size in every format but JPEG.
const headerBytes = 30

// ImageSize returns the size of a JPEG, PNG, GIF or WebP image. It reads little
// more than the header.
func ImageSize(image io.Reader) Size {
	r := bufio.NewReader(image)
	header, _ := r.Peek(headerBytes) // A header that is too short matches no case.
	starts := func(signature string, length int) bool {
		return len(header) >= length && bytes.HasPrefix(header, []byte(signature))
	}
	switch {
	case starts("\x89PNG\r\n\x1a\n\x00\x00\x00\x0dIHDR", 24):
		return Size{int(binary.BigEndian.Uint32(header[16:])), int(binary.BigEndian.Uint32(header[20:]))}
	case starts("GIF8", 10):
		return Size{int(binary.LittleEndian.Uint16(header[6:])), int(binary.LittleEndian.Uint16(header[8:]))}
	case starts("RIFF", headerBytes):
		return webpSize(header)
	case starts("\xff\xd8", 2):
		return jpegSize(r)
	}
	return Size{}
}

// webpSize reads the first chunk, which is of one of three kinds.
func webpSize(header []byte) Size {
	const fourteenBits, threeBytes = 1<<14 - 1, 1<<24 - 1
	at := func(offset int) uint32 { return binary.LittleEndian.Uint32(header[offset:]) }
	switch string(header[8:16]) {
	case "WEBPVP8 ":
		return Size{int(at(26) & fourteenBits), int(at(26) >> 16 & fourteenBits)}
	case "WEBPVP8L":
		return Size{int(at(21)&fourteenBits) + 1, int(at(21)>>14&fourteenBits) + 1}
	case "WEBPVP8X":
		return Size{int(at(24)&threeBytes) + 1, int(at(26)>>8) + 1}
	}
	return Size{}
}

// jpegSize steps over segments until one starts a frame. Searching for that marker
// would not do, since a camera's thumbnail comes first and has one too.
func jpegSize(r *bufio.Reader) Size {
	for {
		segment, err := r.Peek(9)
		if err != nil {
			return Size{}
		}
		var skip int
		switch marker := segment[1]; {
		case segment[0] != 0xff || marker == 0xff:
			skip = 1 // padding
		case marker == 0 || marker >= 0xd0 && marker <= 0xd8:
			skip = 2 // a marker with no length
		case startsFrame(marker):
			return Size{int(binary.BigEndian.Uint16(segment[7:])), int(binary.BigEndian.Uint16(segment[5:]))}
		default:
			skip = 2 + int(binary.BigEndian.Uint16(segment[2:]))
		}
		_, _ = r.Discard(skip) // If the data ends here, the next Peek fails.
	}
}

func startsFrame(marker byte) bool {
	return marker >= 0xc0 && marker <= 0xcf && marker != 0xc4 && marker != 0xc8 && marker != 0xcc
}
