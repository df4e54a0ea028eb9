package office

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"iter"
	"strconv"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/document"
)

// An xmlReader streams one part of an Office file. Elements are known by their
// local names, which the strict and transitional formats share.
type xmlReader struct {
	file    *container
	name    string
	source  io.LimitedReader // its limit starts again at each token
	scanner *xmlScanner
	depth   int
	tokens  int
}

func (f *container) newXMLReader(name string, r io.Reader) *xmlReader {
	x := &xmlReader{file: f, name: name, source: io.LimitedReader{R: r}}
	x.scanner = newXMLScanner(&x.source)
	return x
}

type element xml.StartElement

func (e element) attr(name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// number returns an attribute as an integer, or 0.
func (e element) number(name string) int {
	n, _ := strconv.Atoi(e.attr(name))
	return n
}

// flag returns an attribute that is true or false, and false if it is absent.
func (e element) flag(name string) bool { return isTrue(e.attr(name)) }

// isOn reports whether an element such as <w:strike/> turns its property on,
// which it does unless its value says otherwise.
func (e element) isOn() bool {
	value := e.attr("val")
	return value == "" || isTrue(value)
}

func isTrue(value string) bool { return value == "1" || value == "true" || value == "on" }

// relationID returns r:id, which an element may have beside a plain id.
func (e element) relationID() string {
	for _, a := range e.Attr {
		if a.Name.Local == "id" && a.Name.Space != "" {
			return a.Value
		}
	}
	return ""
}

// next moves to the next token. It reports false at the end of the part, and after
// an error.
func (x *xmlReader) next() bool {
	if x.tokens%4096 == 0 {
		x.file.fail(x.file.ctx.Err())
	}
	x.tokens++
	if x.file.err != nil {
		return false
	}
	x.source.N = maxXMLToken
	err := x.scanner.scan()
	if x.source.N == 0 {
		x.file.fail(document.OverLimit("one of its XML elements", maxXMLToken))
		return false
	}
	if errors.Is(err, io.EOF) {
		if x.depth == 0 {
			return false
		}
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		x.file.fail(fmt.Errorf("%w: %q: %w", document.ErrCorrupt, x.name, err))
		return false
	}
	switch x.scanner.kind {
	case startToken:
		x.depth++
		if x.depth > maxXMLDepth {
			x.file.fail(fmt.Errorf("%w: its XML is nested over %d deep", document.ErrTooLarge, maxXMLDepth))
		}
	case endToken:
		x.depth--
	}
	return true
}

// rest yields the kind of each token up to the end of the element last opened.
func (x *xmlReader) rest(yield func(tokenKind) bool) {
	for depth := x.depth; x.depth >= depth; {
		if !x.next() || !yield(x.scanner.kind) {
			return
		}
	}
}

// inside yields the elements, at any depth, within the one last opened. The
// loop's body may consume one with inside, text or skip; if it does not, the
// loop goes on into it.
func (x *xmlReader) inside() iter.Seq[element] {
	return func(yield func(element) bool) {
		for kind := range x.rest {
			if kind == startToken && !yield(x.scanner.start) {
				return
			}
		}
	}
}

// text consumes the element last opened and returns its characters.
func (x *xmlReader) text() string {
	var b strings.Builder
	for kind := range x.rest {
		if kind == charsToken {
			b.Write(x.scanner.chars)
		}
	}
	x.file.spend(b.Len())
	return b.String()
}

// skip consumes the element last opened.
func (x *xmlReader) skip() {
	x.rest(func(tokenKind) bool { return true })
}
