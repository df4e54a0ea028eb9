package web

import (
	"fmt"
	"slices"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence"
	model "github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/passage"
	"github.com/shirabe-agent/shirabe/internal/sourcelayout"
)

const (
	// partBytes is the most text in one result. Most articles fit.
	partBytes = 24_000
	// shortPage is the size up to which a page is sent whole even for a query, since
	// a second call for the rest would cost more than it saves.
	shortPage = 8_000
)

// excerpt returns the best passages for a query or, with none, the part of the
// page that starts after offset passages.
func excerpt(doc document, query string, offset int) (shirabe.ToolResult, error) {
	passages := slices.Collect(passage.All(&doc.Document.Document))
	size := 0
	for _, text := range doc.Pages {
		size += len(text)
	}
	switch {
	case query == "":
		return partFrom(doc, passages, offset)
	case size <= shortPage:
		return partFrom(doc, passages, 0)
	}
	return bestOf(doc, passages, query), nil
}

func partFrom(doc document, passages []passage.Passage, offset int) (shirabe.ToolResult, error) {
	if offset < 0 || offset >= len(passages) {
		return shirabe.ToolResult{}, fmt.Errorf("offset must be from 0 to %d", len(passages)-1)
	}
	rest := passages[offset:]
	if offset > 0 {
		rest[0].Text = rest[0].Lead() + rest[0].Text
	}
	shown := fitting(doc, rest)
	result := shirabe.ToolResult{Sources: sourcesOf(doc, shown)}
	if len(shown) < len(rest) {
		result.Text = fmt.Sprintf("Read to passage %d of %d. Go on with offset %[1]d, or give a query.", offset+len(shown), len(passages))
	}
	return result, nil
}

func bestOf(doc document, passages []passage.Passage, query string) shirabe.ToolResult {
	texts := make([]string, len(passages))
	for i, p := range passages {
		texts[i] = p.Lead() + p.Text
	}
	var best []passage.Passage
	for _, i := range evidence.Best(query, texts) {
		p := passages[i]
		p.Text = texts[i]
		best = append(best, p)
	}
	if len(best) == 0 {
		return shirabe.ToolResult{Text: "No passage matches. Try other words, or omit query."}
	}
	shown := fitting(doc, best)
	note := fmt.Sprintf("Only the best %d of the page's %d passages are shown. For the others, change the query or omit it.", len(shown), len(passages))
	return shirabe.ToolResult{Sources: sourcesOf(doc, shown), Text: note}
}

// fitting returns as many of the first passages as one result can hold, and at least one.
func fitting(doc document, passages []passage.Passage) []passage.Passage {
	room := partBytes
	pages := map[int]bool{}
	for i, p := range passages {
		if !pages[p.Page] {
			pages[p.Page] = true
			room -= len(doc.url) + len(doc.Title) // which adds up in a deck of short slides
		}
		room -= len(p.Text)
		if room < 0 && i > 0 {
			return passages[:i]
		}
	}
	return passages
}

// sourcesOf returns a source for each page, in the order in which the pages first come.
func sourcesOf(doc document, passages []passage.Passage) []shirabe.Source {
	var pages []int
	byPage := map[int][]passage.Passage{}
	for _, p := range passages {
		if byPage[p.Page] == nil {
			pages = append(pages, p.Page)
		}
		byPage[p.Page] = append(byPage[p.Page], p)
	}
	var sources []shirabe.Source
	for _, page := range pages {
		source := shirabe.Source{Location: doc.url, Title: doc.Title, Date: doc.Date}
		if doc.Paged {
			source.Page = page
		}
		var spans []model.Span
		for i, p := range byPage[page] {
			if i > 0 && !p.Follows(byPage[page][i-1]) {
				p.Text = passage.Gap + p.Text
			}
			source.Passages = append(source.Passages, p.Text)
			spans = append(spans, p.Span)
		}
		source.Layout = sourcelayout.Of(&doc.Document.Document, page, source.Passages, spans)
		if source.Layout != nil {
			source.Layout.Digest = doc.DigestToDraw(page)
		}
		sources = append(sources, source)
	}
	return sources
}
