// Package markdown reads Markdown files, and drops the marks from Markdown text.
package markdown

import (
	"strings"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract/isodate"
)

// Read keeps the text as it is, and finds its blocks. The title is that of the
// front matter, or else the first heading.
func Read(text string) (document.Document, error) {
	title, date, bodyStart := frontMatter(text)
	blocks, err := findBlocks(text, bodyStart)
	if err != nil {
		return document.Document{}, err
	}
	doc := document.FromText(text, blocks)
	doc.Title, doc.Date = title, date
	for _, b := range blocks {
		if doc.Title == "" && b.Kind == document.KindHeading {
			doc.Title = b.Label
		}
	}
	return doc, nil
}

// frontMatter returns what the YAML at the top says, and where the text goes on.
func frontMatter(text string) (title, date string, end int) {
	rest, ok := strings.CutPrefix(text, "---\n")
	if !ok {
		return "", "", 0
	}
	front, body, ok := strings.Cut(rest, "\n---\n")
	if !ok {
		return "", "", 0
	}
	for line := range strings.Lines(front) {
		key, value, _ := strings.Cut(line, ":")
		value = strings.Trim(value, " \t\n\"'")
		switch key {
		case "title":
			title = value
		case "date":
			date = isodate.Parse(value)
		}
	}
	return title, date, len(text) - len(body)
}
