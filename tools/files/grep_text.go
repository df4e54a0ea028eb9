package files

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/internal/picture"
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
// It may return nothing for a file in which the pattern cannot match, or for an
// image that was not asked for by name.
func (f *Folder) textToGrep(ctx context.Context, e entry, pattern linePattern, isNamed bool) (grepText, error) {
	if e.info.Size() == 0 {
		return grepText{}, nil
	}
	var data []byte
	if !isEncodedDocument(e.path) {
		var err error
		data, err = f.bytes(ctx, e)
		if err != nil {
			return grepText{}, err
		}
		if picture.Is(data) && !isNamed {
			return grepText{isPartial: true}, nil // recognising its text could take seconds
		}
		text, err := extract.Text(data, f.encoding(e))
		if err == nil && !strings.HasPrefix(text, "%PDF-") {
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

// codeToGrep is textToGrep for source code, which leaves out all that is not plain text.
func (f *Folder) codeToGrep(ctx context.Context, e entry, pattern linePattern, isNamed bool) (grepText, error) {
	if isNamed {
		return f.textToGrep(ctx, e, pattern, isNamed)
	}
	if isEncodedDocument(e.path) {
		return grepText{}, nil
	}
	data, err := f.bytes(ctx, e)
	if err != nil {
		return grepText{}, err
	}
	text, err := extract.Text(data, f.encoding(e))
	if err != nil && slices.Contains(data, 0) {
		return grepText{}, nil
	}
	if err != nil {
		text = strings.ToValidUTF8(string(data), "\uFFFD") // names in code are still found
	}
	return plainGrepText(text, pattern), nil
}

// isEncodedDocument reports whether a name is that of a file whose bytes, even if
// they pass for text, are not what its reader sees.
func isEncodedDocument(name string) bool {
	return slices.Contains([]string{".pdf", ".docx", ".xlsx", ".pptx", ".eml", ".mht", ".mhtml", ".rtf"}, strings.ToLower(path.Ext(name)))
}

func plainGrepText(text string, pattern linePattern) grepText {
	if !strings.Contains(text, pattern.literal) {
		return grepText{}
	}
	// The pattern is tried only on the masked text, or it could be used to guess a secret.
	masked, _ := secret.Mask(text)
	return grepText{pages: []string{masked}}
}
