// Package original shows the file that an answer cites, at the cited place: as a
// picture of its page, as a window of its sheet or its text, or whole.
//
// Nothing that it returns has a secret which the file's text has masked.
package original

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/internal/fair"
	"github.com/shirabe-agent/shirabe/internal/pdf"
	"github.com/shirabe-agent/shirabe/internal/picture"
	"github.com/shirabe-agent/shirabe/internal/secret"
)

// The reasons why a part of a file is not shown.
var (
	// ErrNotHeld is for a source that never was one of the server's documents, such
	// as one from a tool of the operator's.
	ErrNotHeld   = errors.New("the server does not hold the original of this source")
	ErrSecret    = errors.New("it holds a key, token or password, so only its text is shown, with those masked")
	ErrNoPage    = errors.New("the document has no such page")
	ErrNoPicture = errors.New("the document has no pictures of its pages")
	ErrNotDrawn  = errors.New("the page could not be drawn")
)

// A File is one version of a document. Making one loads nothing.
type File struct {
	Name string
	// Version is the SHA-256 of the content, in hexadecimal, or else anything that
	// changes when the content does.
	Version string
	// Content returns the bytes as they are stored.
	Content func(context.Context) ([]byte, error)
	// Read returns what [extract.Read] does for them, with the secrets masked.
	Read func(context.Context) (*extract.Document, error)
}

// text returns what was read from f. That of a file with no text, such as a
// photograph, has no pages.
func (f File) text(ctx context.Context) (*extract.Document, error) {
	doc, err := f.Read(ctx)
	if _, isVisual := errors.AsType[*extract.VisualError](err); isVisual || errors.Is(err, extract.ErrEmpty) {
		return new(extract.Document), nil
	}
	return doc, err
}

// pageCount returns how many pages f has. A file that has no text must be opened for that.
func (f File) pageCount(ctx context.Context, doc *extract.Document) (int, error) {
	if len(doc.Pages) > 0 {
		return len(doc.Pages), nil
	}
	count := 1
	err := f.withContent(ctx, doc, func(content []byte) (err error) {
		if !picture.Is(content) {
			count, err = pdf.PageCount(ctx, content)
		}
		return err
	})
	return count, err
}

// isPrinted reports whether a document is a PDF or an image, whose pages can be drawn.
func isPrinted(doc *extract.Document) bool {
	return len(doc.Pages) == 0 || slices.ContainsFunc(doc.Blocks, func(b document.Block) bool { return !b.Box.IsZero() })
}

func hasSecretOn(doc *extract.Document, page int) bool {
	return slices.Contains(doc.Masked.Pages, page)
}

// Download returns the whole file, or [ErrSecret].
func (f File) Download(ctx context.Context) ([]byte, error) {
	doc, err := f.text(ctx)
	if err != nil {
		return nil, err
	}
	if doc.Masked.Count > 0 {
		return nil, ErrSecret
	}
	var content []byte
	err = f.withContent(ctx, doc, func(loaded []byte) error {
		if hasUnreadSecret(loaded) {
			return ErrSecret
		}
		content = loaded
		return nil
	})
	return content, err
}

// loads bounds the files that are in memory to be drawn or checked, and shares that
// room between tenants.
var loads = fair.NewPool(4, 2)

// withContent calls use with the bytes that doc was read from. A file that has changed
// since then is gone, since its secrets may be on other pages.
func (f File) withContent(ctx context.Context, doc *extract.Document, use func(content []byte) error) error {
	return loads.Do(ctx, func() error {
		content, err := f.Content(ctx)
		if err != nil {
			return err
		}
		if doc.Digest != "" && doc.Digest != fmt.Sprintf("%x", sha256.Sum256(content)) {
			return fs.ErrNotExist
		}
		return use(content)
	})
}

// hasUnreadSecret looks for one in what a reader leaves out, such as the scripts of a
// web page. Among the bytes of a binary file, only a token's own form means anything.
func hasUnreadSecret(content []byte) bool {
	mask := secret.MaskKnown
	if strings.HasPrefix(http.DetectContentType(content), "text/") {
		mask = secret.Mask
	}
	_, count := mask(string(content))
	return count > 0
}
