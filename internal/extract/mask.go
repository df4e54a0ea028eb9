package extract

import (
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/secret"
)

// Masking says what secrets were overwritten in a document's text.
type Masking struct {
	// Count is how many there were, and Pages lists the pages that had any.
	Count int
	Pages []int
}

// DigestToDraw returns the Digest by which a report may draw a page, or "" if a
// picture of that page would show a secret.
func (d *Document) DigestToDraw(page int) string {
	if slices.Contains(d.Masked.Pages, page) {
		return ""
	}
	return d.Digest
}

// maskSecrets overwrites the keys, tokens and passwords in all of d's text.
func (d *Document) maskSecrets() {
	// The pages are judged as one text, since a key can run from one to the next.
	rest, count := secret.Mask(strings.Join(d.Pages, "\n"))
	if count == 0 {
		d.Title, d.Masked.Count = secret.Mask(d.Title)
		return
	}
	d.Masked.Count = count
	maskedPages := map[string]string{}
	for i, text := range d.Pages {
		masked := rest[:len(text)]
		rest = strings.TrimPrefix(rest[len(text):], "\n")
		if masked != text {
			maskedPages[text] = masked
			d.Masked.Pages = append(d.Masked.Pages, i+1)
		}
	}
	d.Document = d.Rewritten(func(text string) string {
		masked, isPage := maskedPages[text]
		if !isPage {
			masked, _ = secret.MaskPart(text) // a heading or a caption can be one line of a key
		}
		return masked
	})
}
