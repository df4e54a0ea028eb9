package media

import (
	"bytes"
	"strconv"
)

// IsEncryptedPDF reports whether a PDF is encrypted, which many are that open with
// no password. It is false for a file whose trailer cannot be found.
func IsEncryptedPDF(pdf []byte) bool {
	rest := trailer(pdf)
	for {
		var found bool
		_, rest, found = bytes.Cut(rest, []byte("/Encrypt"))
		if !found || len(rest) == 0 {
			return false
		}
		// A longer name, such as /EncryptMetadata, is another key.
		if bytes.IndexByte([]byte(" \t\r\n<"), rest[0]) >= 0 {
			return true
		}
	}
}

// trailer returns the newest cross-reference section, with the dictionary that
// describes the file. The same words elsewhere may be the text of a page.
func trailer(pdf []byte) []byte {
	const keyword = "startxref"
	last := bytes.LastIndex(pdf, []byte(keyword))
	if last < 0 {
		return nil
	}
	number, _, _ := bytes.Cut(pdf[last+len(keyword):], []byte("%"))
	offset, err := strconv.Atoi(string(bytes.TrimSpace(number)))
	if err != nil || offset < 0 || offset > last {
		return nil
	}
	// A table's dictionary comes before the next startxref, and a stream's before its data.
	section, _, _ := bytes.Cut(pdf[offset:], []byte(keyword))
	section, _, _ = bytes.Cut(section, []byte("stream"))
	return section
}
