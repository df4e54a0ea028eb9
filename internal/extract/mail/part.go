package mail

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"mime/quotedprintable"
	"net/textproto"
	"net/url"
	"regexp"
	"strings"
	"sync"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract/charset"
)

const (
	maxDepth = 20
	maxParts = 1000
)

// A part is the body of a mail, or one of the parts of that.
type part struct {
	// kind is its media type, in lower case.
	kind       string
	parameters map[string]string
	// name is that of an attached file.
	name     string
	attached bool
	// embedded is true of a picture or a style sheet that the text refers to.
	embedded bool

	// data is decoded. A part of several has parts instead.
	data  []byte
	parts []part
	// damaged is true if it is cut short, or cannot be decoded to its end.
	damaged bool
}

func (p part) isEncrypted() bool {
	isSealed := strings.HasSuffix(p.kind, "pkcs7-mime") && !strings.EqualFold(p.parameters["smime-type"], "signed-data")
	return isSealed || p.kind == "multipart/encrypted"
}

func (r *reader) readPart(header textproto.MIMEHeader, body io.Reader, depth int) (part, error) {
	r.parts++
	if depth > maxDepth || r.parts > maxParts {
		return part{}, fmt.Errorf("%w: the mail has over %d parts, or parts over %d deep", document.ErrTooLarge, maxParts, maxDepth)
	}
	var p part
	p.kind, p.parameters = parseParameters(cmp.Or(header.Get("Content-Type"), "text/plain"))
	disposition, parameters := parseParameters(header.Get("Content-Disposition"))
	p.name = r.decodeHeader(cmp.Or(parameters["filename"], p.parameters["name"]))
	p.attached = disposition == "attachment" || p.name != ""
	p.embedded = disposition != "attachment" && (header.Get("Content-Id") != "" || header.Get("Content-Location") != "")

	if !strings.HasPrefix(p.kind, "multipart/") {
		var err error
		p.data, err = decodeBody(body, header.Get("Content-Transfer-Encoding"))
		p.damaged = err != nil
		return p, nil
	}
	parts := multipart.NewReader(body, p.parameters["boundary"])
	for {
		next, err := parts.NextRawPart()
		if err != nil {
			// Only the end of the last part is a bare io.EOF.
			p.damaged = !errors.Is(err, io.EOF) || errors.Unwrap(err) != nil || p.parts == nil
			return p, nil
		}
		inner, err := r.readPart(next.Header, next, depth+1)
		if err != nil {
			return part{}, err
		}
		p.parts = append(p.parts, inner)
	}
}

// decodeBody returns as much as can be decoded, with any error.
func decodeBody(body io.Reader, encoding string) ([]byte, error) {
	switch strings.ToLower(strings.TrimSpace(encoding)) {
	case "quoted-printable":
		return io.ReadAll(quotedprintable.NewReader(body))
	case "base64":
		text, readErr := io.ReadAll(body)
		text = bytes.TrimRight(bytes.Join(bytes.Fields(text), nil), "=")
		data, decodeErr := base64.RawStdEncoding.AppendDecode(nil, text)
		return data, errors.Join(readErr, decodeErr)
	case "", "7bit", "8bit", "binary":
		return io.ReadAll(body)
	}
	return nil, errors.ErrUnsupported
}

var parameter = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`;\s*([\w-]+)(?:\*\d+)?(\*?)\s*=\s*(?:"((?:\\.|[^"\\])*)"|([^;]*))`)
})

// parseParameters reads a header such as `text/plain; charset=x`. mime.ParseMediaType
// will not do: it drops every parameter if one lacks its quotes, and any name that
// is in a Japanese encoding.
func parseParameters(header string) (value string, parameters map[string]string) {
	const longest = 8 << 10
	header = header[:min(len(header), longest)]
	parameters = map[string]string{}
	escaped := map[string]bool{}
	for _, m := range parameter().FindAllStringSubmatch(header, -1) {
		name := strings.ToLower(m[1])
		isContinued := strings.Contains(m[0][:strings.IndexByte(m[0], '=')], "*") && !strings.Contains(m[0], "*0")
		text := m[3] + strings.TrimSpace(m[4])
		if isContinued && (escaped[name] || m[2] == "") {
			text = parameters[name] + text
		}
		parameters[name] = text
		escaped[name] = escaped[name] || m[2] != ""
	}
	for name, isEscaped := range escaped {
		if isEscaped {
			parameters[name] = unescapeParameter(parameters[name])
		}
	}
	value, _, _ = strings.Cut(header, ";")
	return strings.ToLower(strings.TrimSpace(value)), parameters
}

// unescapeParameter reads a value such as iso-2022-jp'ja'%1B%24B.
func unescapeParameter(value string) string {
	fields := strings.SplitN(value, "'", 3)
	raw, err := url.PathUnescape(fields[len(fields)-1])
	if err != nil {
		return value
	}
	text, err := charset.Decode([]byte(raw), fields[0])
	if err != nil {
		return value
	}
	return text
}

// decodeHeader returns a header's text on one line. It may have encoded words,
// such as =?UTF-8?B?5pel?=, or be in the raw bytes of the sender's encoding.
func (r *reader) decodeHeader(value string) string {
	if text, err := charset.Decode([]byte(value), "iso-2022-jp", r.options.Encoding); err == nil {
		value = text
	}
	words := mime.WordDecoder{CharsetReader: charset.NewReader}
	if text, err := words.DecodeHeader(value); err == nil {
		value = text
	}
	return document.OneLine(strings.ToValidUTF8(value, "\uFFFD"))
}
