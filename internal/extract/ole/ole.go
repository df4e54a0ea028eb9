// Package ole looks into the container that Office used before 2007, and still
// uses for encrypted files and for objects within a document.
package ole

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/richardlehane/mscfb"

	"github.com/shirabe-agent/shirabe/internal/document"
)

// Magic begins every container.
const Magic = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"

// Kind is what a container holds.
type Kind int

// The kinds of content.
const (
	Word Kind = iota
	Excel
	PowerPoint
	// Wrapped is a file of any other format, such as a PDF that was put in a document.
	Wrapped
)

// Content is what a container holds.
type Content struct {
	Kind Kind
	// Locked is true of a workbook that is encrypted. It may still open, since
	// Excel encrypts with a fixed password just to protect its sheets.
	Locked bool
	// Name and Data are those of a wrapped file. Name may be empty.
	Name string
	Data []byte
}

// Open returns what a container holds, or why that cannot be read.
func Open(data []byte) (Content, error) {
	container, err := mscfb.New(bytes.NewReader(data))
	if err != nil {
		return Content{}, fmt.Errorf("%w: not a valid Office file, or cut short", document.ErrCorrupt)
	}
	streams := map[string]*mscfb.File{}
	for _, stream := range container.File {
		if len(stream.Path) == 0 {
			streams[strings.ToLower(stream.Name)] = stream
		}
	}
	// read returns as much of the start of a stream as is sound.
	read := func(name string, size int) []byte {
		start, _ := io.ReadAll(io.LimitReader(streams[name], int64(size)))
		return start
	}
	has := func(name string) bool { return streams[name] != nil }

	switch {
	case has("encryptedpackage"), has("encryptedsummary"), has("worddocument") && isLockedText(read("worddocument", 12)):
		return Content{}, document.ErrEncrypted
	case has("worddocument"):
		return Content{Kind: Word}, nil
	case has("workbook"):
		return Content{Kind: Excel, Locked: isLockedWorkbook(read("workbook", 64))}, nil
	case has("book"):
		return Content{Kind: Excel}, nil
	case has("powerpoint document"):
		return Content{Kind: PowerPoint}, nil
	case has("ole10native"):
		return unpackage(read("ole10native", len(data)))
	case has("__properties_version1.0"):
		return Content{}, fmt.Errorf("%w: an Outlook message; save it as .eml", document.ErrUnsupported)
	}
	for _, name := range []string{"package", "package_stream", "contents"} {
		if has(name) {
			return Content{Kind: Wrapped, Data: read(name, len(data))}, nil
		}
	}
	return Content{}, fmt.Errorf("%w: a file of another program than Word, Excel or PowerPoint; save it as PDF", document.ErrUnsupported)
}

// isLockedText reads the flag fEncrypted in the header of a Word document.
func isLockedText(header []byte) bool { return len(header) == 12 && header[11]&1 != 0 }

// isLockedWorkbook looks for the record FilePass among a workbook's first records.
func isLockedWorkbook(records []byte) bool {
	const filePass, headerSize = 0x2F, 4
	for len(records) >= headerSize {
		if binary.LittleEndian.Uint16(records) == filePass {
			return true
		}
		size := headerSize + int(binary.LittleEndian.Uint16(records[2:]))
		records = records[min(size, len(records)):]
	}
	return false
}

// unpackage returns a file that was dragged into a document. Its stream has a
// size and flags, a label, a path, more flags, a second path and the file.
func unpackage(stream []byte) (Content, error) {
	skip := func(n int) { stream = stream[min(n, len(stream)):] }
	text := func() string {
		before, after, _ := bytes.Cut(stream, []byte{0})
		stream = after
		return string(before)
	}
	skip(6)
	label := text()
	text()
	skip(8)
	text()
	if len(stream) < 4 || int64(binary.LittleEndian.Uint32(stream)) > int64(len(stream)-4) {
		return Content{}, fmt.Errorf("%w: an object of a kind that only its own program can show", document.ErrUnsupported)
	}
	size := int(binary.LittleEndian.Uint32(stream))
	// The label is in the writer's code page, so only its extension can be trusted.
	return Content{Kind: Wrapped, Name: strings.ToValidUTF8(path.Ext(label), ""), Data: stream[4 : 4+size]}, nil
}
