package pdf

import "errors"

// The reasons why a PDF cannot be read. They are wrapped with detail.
var (
	ErrEncrypted = errors.New("the PDF is encrypted")
	ErrDamaged   = errors.New("not a valid PDF, or cut short")
)

// A LimitError reports a PDF that needs more time, memory or pages than is allowed.
type LimitError string

func (e LimitError) Error() string { return string(e) }
