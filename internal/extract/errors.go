package extract

import (
	"errors"

	"github.com/shirabe-agent/shirabe/internal/document"
)

// The reasons why a document cannot be read. [Read] wraps them with detail and
// leaves it to the caller to name the file or URL.
var (
	ErrTooLarge        = document.ErrTooLarge
	ErrEmpty           = document.ErrEmpty
	ErrEncrypted       = document.ErrEncrypted
	ErrCorrupt         = document.ErrCorrupt
	ErrEncoding        = errors.New("name the text's encoding with --encoding, such as shift_jis, euc-jp or windows-1252")
	ErrUnsupported     = document.ErrUnsupported
	ErrNeedsJavaScript = errors.New("the page shows its text only with JavaScript; save it from a browser and read that file")
	ErrLoginWall       = errors.New("the page asks for a login; save it from a browser and read that file")
)

// A VisualError reports an image, or a PDF with no text layer. It carries the
// file so that the caller can show it to Claude.
type VisualError struct {
	MediaType string // application/pdf, image/png, image/jpeg, image/gif or image/webp
	Data      []byte
}

func (e *VisualError) Error() string {
	if e.MediaType == pdfType {
		return "the PDF has no text layer; it may be a scan"
	}
	return "an image (" + e.MediaType + ") has no text to extract"
}

func overBytes(what string, limit int) error {
	return document.OverLimit(what, limit)
}
