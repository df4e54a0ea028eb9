// Package oletest writes small OLE containers for tests.
package oletest

import (
	"encoding/binary"
	"unicode/utf16"

	"github.com/shirabe-agent/shirabe/internal/extract/ole"
)

// File returns a container with one stream. Its content must be under 60,000
// bytes, and is padded with zeros to at least 4,096.
func File(name, content string) string {
	const (
		sector, entry, leastStream  = 512, 128, 4096
		none, endOfChain, holdsList = 0xFFFFFFFF, 0xFFFFFFFE, 0xFFFFFFFD
	)
	size := max(len(content), leastStream)
	sectors := (size + sector - 1) / sector
	// After the header come the list of sectors, the directory and the stream.
	file := make([]byte, (3+sectors)*sector)
	header, list, directory := file, file[sector:], file[2*sector:]
	put := func(b []byte, values ...uint32) {
		for i, value := range values {
			binary.LittleEndian.PutUint32(b[4*i:], value)
		}
	}

	copy(header, ole.Magic)
	copy(header[24:], "\x3e\x00\x03\x00\xfe\xff\x09\x00\x06\x00")
	put(header[44:], 1, 1, 0, leastStream, endOfChain, 0, endOfChain)
	put(list, holdsList, endOfChain)
	for i := 2; i <= sectors; i++ {
		put(list[4*i:], uint32(i+1))
	}
	put(list[4*(sectors+1):], endOfChain)

	describe := func(b []byte, name string, kind byte, child, start, size uint32) {
		units := utf16.Encode([]rune(name))
		for i, unit := range units {
			binary.LittleEndian.PutUint16(b[2*i:], unit)
		}
		b[64], b[66] = byte(2*len(units)+2), kind
		put(b[68:], none, none, child)
		put(b[116:], start, size)
	}
	describe(directory, "Root Entry", 5, 1, endOfChain, 0)
	describe(directory[entry:], name, 2, none, 2, uint32(size))
	copy(file[3*sector:], content)
	return string(file)
}
