// Package charset turns the bytes of a text into UTF-8.
package charset

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/gogs/chardet"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/shirabe-agent/shirabe/internal/document"
)

// ErrUnknown is returned for text that fits none of the encodings that were named.
var ErrUnknown = errors.New("name the text's encoding with --encoding, such as shift_jis, euc-jp or windows-1252")

// Check reports whether name is that of an encoding. The names are those of the
// WHATWG Encoding Standard, and cp932. The empty name is valid.
func Check(name string) error {
	if name != "" && lookupEncoding(name) == nil {
		return fmt.Errorf("unknown encoding %q; use a name such as utf-8, shift_jis, euc-jp, utf-16le or windows-1252", name)
	}
	return nil
}

// NewReader returns a reader of the text in r, which is in the named encoding.
func NewReader(name string, r io.Reader) (io.Reader, error) {
	enc := lookupEncoding(name)
	if enc == nil {
		return nil, fmt.Errorf("unknown encoding %q", name)
	}
	return enc.NewDecoder().Reader(r), nil
}

func lookupEncoding(name string) encoding.Encoding {
	switch strings.ToLower(name) {
	case "cp932":
		name = "shift_jis"
	case "iso-2022-jp-1", "iso-2022-jp-2", "iso-2022-jp-ms": // mail's names for it with a few more characters
		name = "iso-2022-jp"
	}
	enc, _ := htmlindex.Get(name)
	return enc
}

// Decode returns data as UTF-8 with "\n" line ends, from the first of the
// named encodings that fits. A byte order mark wins over them. So does being
// valid UTF-8, which text in other encodings almost never is, so that one
// --encoding serves a folder of mixed files.
func Decode(data []byte, names ...string) (string, error) {
	switch {
	case bytes.HasPrefix(data, []byte("\xef\xbb\xbf")):
		data, names = data[3:], nil
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		data, names = data[2:], []string{"utf-16le"}
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		data, names = data[2:], []string{"utf-16be"}
	default:
		if isUTF8(data) {
			names = nil
		}
	}
	if names == nil && isUTF8(data) {
		return UnixLines(string(data)), nil
	}
	problem := "not UTF-8"
	for _, name := range names {
		enc := lookupEncoding(name)
		if enc == nil {
			continue
		}
		text, err := enc.NewDecoder().Bytes(data)
		if err == nil && !bytes.ContainsRune(text, utf8.RuneError) && !isBinary(text) {
			return UnixLines(string(text)), nil
		}
		problem = "neither UTF-8 nor " + name
	}
	if isBinary(data) {
		return "", fmt.Errorf("%w: a binary file; convert it to PDF or text (UTF-16 text without a byte order mark needs --encoding utf-16le)", document.ErrUnsupported)
	}
	return "", fmt.Errorf("%s: %w", problem, ErrUnknown)
}

// isUTF8 leaves out UTF-16 and ISO-2022-JP, which can be valid UTF-8 by chance
// and by design.
func isUTF8(data []byte) bool {
	return utf8.Valid(data) && !isBinary(data) && !bytes.Contains(data, []byte("\x1b$B"))
}

// isBinary applies Git's test: a NUL near the start.
func isBinary(data []byte) bool {
	return bytes.IndexByte(data[:min(len(data), 8000)], 0) >= 0
}

// UnixLines returns s with "\n" for each line end.
func UnixLines(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\r", "\n")
}

var metaCharset = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)<(?:meta[^>]*charset|\?xml[^>]*encoding)\s*=\s*["']?\s*([\w-]+)`)
})

// DecodeReceived is Decode for web pages and mail, which can declare their encoding
// in a tag, may declare none, and have no owner at hand to repair a stray byte.
func DecodeReceived(data []byte, header, option string) (string, error) {
	if isUTF8(data) || mostlyUTF8(data) {
		return Decode(bytes.ToValidUTF8(data, []byte("\uFFFD")))
	}
	head := data[:min(len(data), 64<<10)]
	var meta string
	if m := metaCharset().FindSubmatch(head); m != nil {
		meta = string(m[1])
	}
	// Servers name Latin-1 by default, and any bytes would fit it.
	if lookupEncoding(header) == charmap.Windows1252 {
		header, meta = meta, header
	}
	text, err := Decode(data, header, meta, option)
	if err == nil {
		return text, nil
	}
	for _, name := range []string{header, meta, option, guessEncoding(head)} {
		if enc := lookupEncoding(name); enc != nil && !isBinary(data) {
			if text, err := enc.NewDecoder().String(string(data)); err == nil && fewBadBytes(text) {
				return UnixLines(text), nil
			}
		}
	}
	return "", err
}

func mostlyUTF8(data []byte) bool {
	return !utf8.Valid(data) && fewBadBytes(string(data))
}

// fewBadBytes reports whether undecodable bytes are rare enough among the
// non-ASCII characters to be damage and not the sign of another encoding.
func fewBadBytes(text string) bool {
	var good, bad int
	for _, r := range text {
		if r == utf8.RuneError {
			bad++
		} else if r >= utf8.RuneSelf {
			good++
		}
	}
	return bad*20 <= good
}

func guessEncoding(page []byte) string {
	guess, err := chardet.NewHtmlDetector().DetectBest(page)
	if err != nil || guess.Confidence < 50 {
		return ""
	}
	return guess.Charset
}
