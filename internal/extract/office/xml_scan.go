package office

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"io"
	"strings"
	"unicode/utf8"
)

// An xmlScanner gives the tokens that [xml.Decoder.RawToken] does, several times
// as fast. A large sheet is millions of plain tags, such as <c r="A1" s="2">, and
// the scanner reads those straight from its buffer. It leaves all else, and every
// mistake, to the decoder.
type xmlScanner struct {
	input   *bufio.Reader
	decoder *xml.Decoder
	// decoding is set while the decoder may hold a byte or a token back, as it never
	// does after the end of an element.
	decoding bool
	// closing is set after a tag such as <v/>, whose end is still to be given.
	closing bool

	// The latest token. Its characters are valid until the next.
	kind  tokenKind
	start element
	chars []byte
}

type tokenKind int

const (
	otherToken tokenKind = iota // such as a comment
	startToken
	endToken
	charsToken
)

func newXMLScanner(r io.Reader) *xmlScanner {
	input := bufio.NewReader(r)
	return &xmlScanner{input: input, decoder: xml.NewDecoder(input)}
}

// scan moves to the next token.
func (s *xmlScanner) scan() error {
	if s.closing {
		s.kind, s.closing = endToken, false
		return nil
	}
	if !s.decoding {
		ahead, _ := s.input.Peek(s.input.Buffered())
		if size := s.readPlain(ahead); size > 0 {
			_, err := s.input.Discard(size)
			return err
		}
	}
	token, err := s.decoder.RawToken()
	switch token := token.(type) {
	case xml.StartElement:
		s.kind, s.start = startToken, element(token)
	case xml.EndElement:
		s.kind = endToken
	case xml.CharData:
		s.kind, s.chars = charsToken, token
	default:
		s.kind = otherToken
	}
	s.decoding = s.kind != endToken
	return err
}

// readPlain takes the token at the start of data, if it is plain and whole, and
// returns its size. Otherwise it returns zero.
func (s *xmlScanner) readPlain(data []byte) (size int) {
	if !bytes.HasPrefix(data, []byte("<")) {
		end := bytes.IndexByte(data, '<')
		if end < 0 || !isPlainText(data[:end]) {
			return 0
		}
		s.kind, s.chars = charsToken, data[:end]
		return end
	}
	end := bytes.IndexByte(data, '>')
	if end < 0 {
		return 0
	}
	tag := data[1:end]
	if name, isEnd := bytes.CutPrefix(tag, []byte("/")); isEnd {
		if len(name) == 0 || plainNameSize(name) != len(name) {
			return 0
		}
		s.kind = endToken
		return end + 1
	}
	tag, isEmpty := bytes.CutSuffix(tag, []byte("/"))
	if !isPlainText(tag) {
		return 0
	}
	start, ok := parsePlainTag(string(tag))
	if !ok {
		return 0
	}
	s.kind, s.start, s.closing = startToken, start, isEmpty
	return end + 1
}

// isPlainText reports whether text is allowed in XML and stands for itself.
func isPlainText(text []byte) bool {
	isASCII := true
	for _, c := range text {
		if c < ' ' || c == '&' || c == '<' || c == '>' {
			return false
		}
		isASCII = isASCII && c < utf8.RuneSelf
	}
	return isASCII || utf8.Valid(text) && !bytes.Contains(text, []byte("\uFFFE")) && !bytes.Contains(text, []byte("\uFFFF"))
}

// parsePlainTag reads a name, and attributes that are each written ` name="value"`.
func parsePlainTag(tag string) (e element, ok bool) {
	e.Name, tag, ok = cutPlainName(tag)
	if !ok || tag == "" {
		return e, ok
	}
	e.Attr = make([]xml.Attr, 0, strings.Count(tag, `"`)/2)
	for tag != "" {
		if tag[0] != ' ' {
			return element{}, false
		}
		name, rest, ok := cutPlainName(tag[1:])
		if !ok || !strings.HasPrefix(rest, `="`) {
			return element{}, false
		}
		value, rest, ok := strings.Cut(rest[len(`="`):], `"`)
		if !ok {
			return element{}, false
		}
		e.Attr = append(e.Attr, xml.Attr{Name: name, Value: value})
		tag = rest
	}
	return e, true
}

func cutPlainName(text string) (name xml.Name, rest string, ok bool) {
	size := plainNameSize(text)
	name.Local = text[:size]
	if colon := strings.IndexByte(name.Local, ':'); colon >= 0 {
		name = xml.Name{Space: text[:colon], Local: text[colon+1 : size]}
	}
	return name, text[size:], size > 0
}

// plainNameSize returns the size of the name that text begins with: ASCII letters
// and digits that start with a letter, with or without a prefix of the same kind.
func plainNameSize[T string | []byte](text T) (size int) {
	isLetter := func(i int) bool { return i < len(text) && 'a' <= text[i]|0x20 && text[i]|0x20 <= 'z' }
	hasPrefix := false
	for ; size < len(text); size++ {
		switch c := text[size]; {
		case isLetter(size), size > 0 && '0' <= c && c <= '9':
		case c == ':' && size > 0 && !hasPrefix && isLetter(size+1):
			hasPrefix = true
		default:
			return size
		}
	}
	return size
}
