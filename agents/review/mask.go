package review

import (
	"strings"

	"github.com/shirabe-agent/shirabe/internal/secret"
)

// maskSecrets overwrites the secrets in every line of f, removed ones included.
func (f *File) maskSecrets() {
	// A hunk can lie in the middle of a key, unless it is the whole file.
	mask := secret.MaskPart
	if f.Status == Whole || f.Status == Added && f.OldPath == "" {
		mask = secret.Mask
	}
	for i, h := range f.Hunks {
		masked, count := mask(h.withoutMarks())
		if count > 0 {
			f.Hunks[i].Text = h.withMarks(masked)
			f.Masked += count
		}
	}
}

func (h Hunk) withoutMarks() string {
	var text strings.Builder
	for l := range strings.Lines(h.Text) {
		text.WriteString(l[1:])
	}
	return text.String()
}

// withMarks puts the marks of h before the lines of text, which are as long as its own.
func (h Hunk) withMarks(text string) string {
	var marked strings.Builder
	for l := range strings.Lines(h.Text) {
		size := len(l) - 1
		marked.WriteString(l[:1] + text[:size])
		text = text[size:]
	}
	return marked.String()
}
