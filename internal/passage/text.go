// Package passage cuts text and documents into the pieces that are searched and cited.
package passage

import (
	"strings"
	"unicode/utf8"

	"github.com/shirabe-agent/shirabe/internal/wire"
)

// Each passage costs about 27 bytes of framing in a request, and a reader must
// find the cited fact in it. These sizes, in bytes, balance the two.
const (
	minBytes = 750
	maxBytes = 1250
)

// Gap begins a passage that is shown after another which it does not follow. Without
// it, "The deal closed in May" would be read as about whatever deal came before.
const Gap = "[…]\n"

// End returns the length of the first passage of text. It cuts before a heading
// if it can, and failing that after a paragraph, a sentence, a line or a word.
func End(text string) int {
	if len(text) <= maxBytes {
		return len(text)
	}
	window := text[minBytes:maxBytes]
	if i := strings.Index(window, "\n\n#"); i >= 0 {
		return minBytes + i + len("\n\n")
	}
	for _, mark := range [...]string{"\n\n", "。\n", ".\n", "|\n", "。", "．", ". ", "\n", "、", " "} {
		if i := strings.Index(window, mark); i >= 0 {
			return minBytes + i + len(mark)
		}
	}
	end := maxBytes
	for end > maxBytes-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return end
}

// Clip returns at most so many bytes of text, with an ellipsis if that is not all.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return wire.Clip(text, limit) + "…"
}
