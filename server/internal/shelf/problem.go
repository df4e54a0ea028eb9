package shelf

import (
	"errors"

	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/internal/stored"
)

// The kinds of problem with a document. The API gives them as they are.
const (
	codeEncoding    = "encoding"
	codeEncrypted   = "encrypted"
	codeNoText      = "no_text"
	codeTooLarge    = storage.CodeTooLarge
	codeUnsupported = "unsupported"
	codeDamaged     = "damaged"
	codePartial     = "partial"
	codeOther       = "other"
)

// causes pairs each code with the error that it stands for.
var causes = []struct {
	code string
	err  error
}{
	{codeEncoding, extract.ErrEncoding},
	{codeEncrypted, extract.ErrEncrypted},
	{codeNoText, extract.ErrEmpty},
	{codeTooLarge, extract.ErrTooLarge},
	{codeUnsupported, extract.ErrUnsupported},
	{codeDamaged, extract.ErrCorrupt},
}

// A problem is why a document cannot be read, in words for a tenant.
type problem struct {
	code, text string
	// mediaType is set for an image or a scan, which can still be looked at.
	mediaType string
}

// problemOf takes an error of [extract.Read].
func problemOf(err error) *problem {
	p := &problem{code: codeOther, text: stored.WithoutFlags(err.Error())}
	if visual, ok := errors.AsType[*extract.VisualError](err); ok {
		p.code = codeNoText
		p.mediaType = visual.MediaType
		return p
	}
	for _, cause := range causes {
		if errors.Is(err, cause.err) {
			p.code = cause.code
			break
		}
	}
	return p
}

func (p *problem) Error() string { return p.text }

// Unwrap returns the kind of error that the problem was made from.
func (p *problem) Unwrap() error {
	if p.mediaType != "" {
		return &extract.VisualError{MediaType: p.mediaType}
	}
	for _, cause := range causes {
		if cause.code == p.code {
			return cause.err
		}
	}
	return nil
}
