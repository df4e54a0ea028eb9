package claudetest

import (
	"bytes"
	"unicode/utf8"
)

// What the server bills for content that is not text.
const (
	ImageTokens   = 1500
	PDFPageTokens = 3000
)

const bytesPerToken = 4

// Tokens is the server's count for text: one token for every four ASCII bytes,
// rounded up, and one for each other character.
func Tokens(text string) int {
	total := 0
	for _, r := range text {
		total += weight(r)
	}
	return (total + bytesPerToken - 1) / bytesPerToken
}

func weight(r rune) int {
	if r < utf8.RuneSelf {
		return 1
	}
	return bytesPerToken
}

// truncate returns the longest start of text that fits in the given tokens.
func truncate(text string, tokens int) string {
	left := tokens * bytesPerToken
	for i, r := range text {
		left -= weight(r)
		if left < 0 {
			return text[:i]
		}
	}
	return text
}

// pdfTokens counts the page objects that are not compressed, and at least one.
func pdfTokens(data []byte) int {
	data = bytes.ReplaceAll(data, []byte("/Type /"), []byte("/Type/"))
	pages := bytes.Count(data, []byte("/Type/Page")) - bytes.Count(data, []byte("/Type/Pages"))
	return max(pages, 1) * PDFPageTokens
}
