// Package textfile reads the small files in which people write settings and
// prompts, as their editors save them.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxBytes is the size of the largest file that is read.
const maxBytes = 4 << 20

// Read is [Decode] for the file at path. Its errors name the file.
func Read(path string) ([]byte, error) {
	data, err := ReadBytes(path)
	if err != nil {
		return nil, err
	}
	data, err = Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return data, nil
}

// ReadIn is [Read] for a file that may be in the named encoding. The caller
// brings the decoder, so that programs which use only Read need not link it.
func ReadIn(path, encoding string, decode func(data []byte, encoding string) (string, error)) (string, error) {
	data, err := ReadBytes(path)
	if err != nil {
		return "", err
	}
	text, err := decode(data, encoding)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return text, nil
}

// ReadBytes is [Read] for a caller that decodes the file itself.
func ReadBytes(path string) (data []byte, err error) {
	f, err := os.Open(path)
	if err == nil {
		defer f.Close()
		data, err = io.ReadAll(io.LimitReader(f, maxBytes+1))
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot read %s: %w; check the path", path, failed.Err)
	}
	if len(data) > maxBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB; check the path", path, maxBytes>>20)
	}
	return data, err
}

// Decode returns UTF-8 or marked UTF-16 as UTF-8, with no mark and no CRLF.
func Decode(data []byte) ([]byte, error) {
	if len(data) > maxBytes {
		return nil, fmt.Errorf("the text is larger than %d MiB", maxBytes>>20)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return nil, errors.New("it is not UTF-8 text; save it as UTF-8")
	}
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), nil
}
