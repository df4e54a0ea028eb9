// Package evidence cuts text into passages that Claude can cite, and finds the
// ones that bear on a query, in Japanese as in English.
package evidence

import (
	"strings"

	"github.com/shirabe-agent/shirabe/internal/passage"
)

// Passages cuts text into pieces of about a paragraph, at most 1,250 bytes each.
// It cuts before a heading if it can, and failing that after a paragraph, a
// sentence, a line or a word.
//
// The pieces are verbatim and in order, white space included. Joined, they are
// text, less any piece that held only white space.
func Passages(text string) []string {
	passages := []string{}
	for text != "" {
		end := passage.End(text)
		if strings.TrimSpace(text[:end]) != "" {
			passages = append(passages, text[:end])
		}
		text = text[end:]
	}
	return passages
}
