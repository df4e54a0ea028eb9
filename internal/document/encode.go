package document

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
)

// encodingName begins an encoded document. It changes when a field changes its meaning.
const encodingName = "shirabe document 1\n"

// ErrStale is returned for bytes that this version's [Encode] did not write, or
// that were damaged since. The file must then be read again.
var ErrStale = errors.New("the kept copy of the document is damaged or from another version")

// stored is a Document with what its tables do not export.
type stored struct {
	Document Document
	Layouts  []layout
}

// Encode returns d as bytes for a cache: its text, and a byte or two for each cell.
func Encode(d Document) ([]byte, error) {
	s := stored{Document: d}
	for _, b := range d.Blocks {
		if b.Table != nil {
			s.Layouts = append(s.Layouts, b.Table.layout)
		}
	}
	buf := bytes.NewBufferString(encodingName)
	if err := gob.NewEncoder(buf).Encode(s); err != nil {
		return nil, err
	}
	return binary.BigEndian.AppendUint32(buf.Bytes(), crc32.ChecksumIEEE(buf.Bytes())), nil
}

// Decode returns the document that [Encode] wrote, or an [ErrStale].
func Decode(data []byte) (Document, error) {
	end := len(data) - crc32.Size
	if end < len(encodingName) || !bytes.HasPrefix(data, []byte(encodingName)) {
		return Document{}, ErrStale
	}
	if crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return Document{}, ErrStale
	}
	var s stored
	if err := gob.NewDecoder(bytes.NewReader(data[len(encodingName):end])).Decode(&s); err != nil {
		return Document{}, fmt.Errorf("%w: %w", ErrStale, err)
	}
	for _, b := range s.Document.Blocks {
		if b.Table != nil {
			b.Table.layout, s.Layouts = s.Layouts[0], s.Layouts[1:]
		}
	}
	s.Document.link()
	return s.Document, nil
}
