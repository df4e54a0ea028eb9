package files

import (
	"bytes"
	"context"
	"errors"
	"path"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/internal/secret"
)

// grepText is the text of a file, with its secrets masked.
type grepText struct {
	title   string
	pages   []string
	isPaged bool
	// isPartial is set if some of the file could not be read.
	isPartial bool
}

// textToGrep returns a text file as it is written, markup and all, so that the
// lines are those of an editor. Of any other file it returns what read_file shows.
// It may return nothing for a file in which the pattern cannot match.
func (f *Folder) textToGrep(ctx context.Context, e entry, pattern linePattern) (grepText, error) {
	if e.info.Size() == 0 {
		return grepText{}, nil
	}
	data, err := e.bytes()
	if err != nil {
		return grepText{}, err
	}
	if !isEncodedDocument(e.path, data) {
		text, err := extract.Text(data, f.options.Encoding)
		if err == nil {
			return plainGrepText(text, pattern), nil
		}
	}
	doc, err := f.document(ctx, e)
	if errors.Is(err, extract.ErrEncoding) {
		// Its ASCII can still be matched, as grep does.
		text := plainGrepText(strings.ToValidUTF8(string(data), "\uFFFD"), pattern)
		text.isPartial = true
		return text, nil
	}
	if err != nil {
		return grepText{}, err
	}
	return grepText{title: doc.Title, pages: doc.Pages, isPaged: doc.Paged, isPartial: doc.Unread != ""}, nil
}

// isEncodedDocument reports whether bytes that may pass for text are not what a
// reader of the file sees.
func isEncodedDocument(name string, data []byte) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".pdf", ".eml", ".mht", ".mhtml", ".rtf":
		return true
	}
	return bytes.HasPrefix(data, []byte("%PDF-"))
}

func plainGrepText(text string, pattern linePattern) grepText {
	if !strings.Contains(text, pattern.literal) {
		return grepText{}
	}
	// The pattern is tried only on the masked text, or it could be used to guess a secret.
	masked, _ := secret.Mask(text)
	return grepText{pages: []string{masked}}
}
