package extract

import (
	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract/charset"
	"github.com/shirabe-agent/shirabe/internal/extract/webpage"
)

// The reasons why a document cannot be read. [Read] wraps them with detail and
// leaves it to the caller to name the file or URL.
var (
	ErrTooLarge        = document.ErrTooLarge
	ErrEmpty           = document.ErrEmpty
	ErrEncrypted       = document.ErrEncrypted
	ErrCorrupt         = document.ErrCorrupt
	ErrUnsupported     = document.ErrUnsupported
	ErrEncoding        = charset.ErrUnknown
	ErrNeedsJavaScript = webpage.ErrNeedsJavaScript
	ErrLoginWall       = webpage.ErrLoginWall
	ErrBotCheck        = webpage.ErrBotCheck
)

// A ForwardError reports a web page that only sends its reader to another.
type ForwardError = webpage.ForwardError

// A VisualError reports an image, or a PDF with no text layer. It carries the
// file so that the caller can show it to Claude.
type VisualError struct {
	MediaType string // application/pdf, image/png, image/jpeg, image/gif or image/webp
	Data      []byte
	// Reason says why its text was not read, or what to do about it. It may be empty.
	Reason string
}

func (e *VisualError) Error() string {
	message := "an image (" + e.MediaType + ") has no text to extract"
	if e.MediaType == pdfType {
		message = "the PDF has no text layer that can be read; it may be a scan"
	}
	if e.Reason != "" {
		message += "; " + e.Reason
	}
	return message
}
