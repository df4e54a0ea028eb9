package document

import (
	"errors"
	"fmt"
)

// The reasons why a document of any format cannot be read. Readers wrap them
// with detail, and leave it to their caller to name the file or URL.
var (
	ErrTooLarge    = errors.New("too large to read")
	ErrEmpty       = errors.New("the document has no text")
	ErrEncrypted   = errors.New("the document is encrypted; save a copy without its password")
	ErrCorrupt     = errors.New("the document is damaged")
	ErrUnsupported = errors.New("unsupported format")
)

// OverLimit returns an [ErrTooLarge] which says that what is over limit bytes.
func OverLimit(what string, limit int) error {
	return fmt.Errorf("%w: %s is over the limit of %d MiB; split the document", ErrTooLarge, what, limit>>20)
}
