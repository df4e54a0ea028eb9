package shelf

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/internal/stored"
)

// A parsed copy is a parsedHeader on one line and then, unless the document could not
// be read, its encoded text. One that cannot be decoded is made again.
type parsedHeader struct {
	Masked    extract.Masking `json:"masked,omitzero"`
	Digest    string          `json:"digest,omitempty"`
	MediaType string          `json:"media_type,omitempty"`
}

// encodeRead returns the outcome and the parsed copy of a document that was read.
func encodeRead(doc extract.Document) (storage.Outcome, []byte, error) {
	outcome := storage.Outcome{Status: storage.StatusReady}
	if doc.Paged {
		outcome.Pages = len(doc.Pages)
	}
	if doc.Unread != "" {
		doc.Unread = stored.WithoutFlags(doc.Unread)
		outcome.Status = storage.StatusPartial
		outcome.Code = codePartial
		outcome.Problem = doc.Unread
	}
	text, err := document.Encode(doc.Document)
	if err != nil {
		return outcome, nil, err
	}
	header, err := json.Marshal(parsedHeader{Masked: doc.Masked, Digest: doc.Digest})
	return outcome, slices.Concat(header, []byte("\n"), text), err
}

// encodeUnread is [encodeRead] for a document that could not be read.
func encodeUnread(p *problem) (storage.Outcome, []byte, error) {
	header, err := json.Marshal(parsedHeader{MediaType: p.mediaType})
	return storage.Outcome{Status: storage.StatusUnread, Code: p.code, Problem: p.text}, header, err
}

// decode returns the document in a parsed copy, its [problem], or [document.ErrStale].
func decode(outcome storage.Outcome, parsed []byte) (extract.Document, error) {
	line, text, _ := bytes.Cut(parsed, []byte("\n"))
	var header parsedHeader
	if json.Unmarshal(line, &header) != nil {
		return extract.Document{}, document.ErrStale
	}
	if outcome.Status == storage.StatusUnread {
		return extract.Document{}, &problem{code: outcome.Code, text: outcome.Problem, mediaType: header.MediaType}
	}
	doc, err := document.Decode(text)
	return extract.Document{Document: doc, Masked: header.Masked, Digest: header.Digest}, err
}
