package extract

import (
	"strings"

	"github.com/shirabe-agent/shirabe/internal/document"
)

// readMarkdown keeps the text as it is, and takes the title from the front
// matter or the first heading.
func readMarkdown(text string) Document {
	doc := Document{Document: document.Document{Pages: []string{text}}}
	body := text
	if rest, ok := strings.CutPrefix(text, "---\n"); ok {
		if front, after, ok := strings.Cut(rest, "\n---\n"); ok {
			body = after
			for line := range strings.Lines(front) {
				key, value, _ := strings.Cut(line, ":")
				value = strings.Trim(value, " \t\n\"'")
				switch key {
				case "title":
					doc.Title = value
				case "date":
					doc.Date = isoDate(value)
				}
			}
		}
	}
	if doc.Title == "" {
		doc.Title = firstHeading(body)
	}
	return doc
}

func firstHeading(markdown string) string {
	var code fence
	var previous string
	for line := range strings.Lines(markdown) {
		if mark, inside := code.step(line); mark || inside {
			continue
		}
		if title, ok := cutHeading(line); ok {
			return plainInline(title)
		}
		if strings.HasPrefix(line, "===") && strings.Trim(line, "= \n") == "" && hasText(previous) {
			return plainInline(previous)
		}
		previous = line
	}
	return ""
}
