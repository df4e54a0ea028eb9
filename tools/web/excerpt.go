package web

import (
	"fmt"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence"
)

// partBytes is the most text in one result. Most articles fit.
const partBytes = 24_000

// excerpt returns the best passages for a query or, with none, the part of the
// page that starts after offset passages.
func excerpt(doc document, query string, offset int) (shirabe.ToolResult, error) {
	passages, numbers := split(doc)
	var order []int
	if query != "" {
		order = evidence.Best(query, passages)
		if len(order) == 0 {
			return shirabe.ToolResult{Text: "No passage matches. Try other words, or omit query."}, nil
		}
	} else {
		if offset < 0 || offset >= len(passages) {
			return shirabe.ToolResult{}, fmt.Errorf("offset must be from 0 to %d", len(passages)-1)
		}
		for i := offset; i < len(passages); i++ {
			order = append(order, i)
		}
	}

	var result shirabe.ToolResult
	sourceOf := map[int]int{} // by page number
	shown, room := 0, partBytes
	for _, i := range order {
		if _, ok := sourceOf[numbers[i]]; !ok {
			// Each page repeats these, which adds up in a deck of short slides.
			room -= len(doc.url) + len(doc.Title)
		}
		room -= len(passages[i])
		if room < 0 && shown > 0 {
			break
		}
		n, ok := sourceOf[numbers[i]]
		if !ok {
			n, sourceOf[numbers[i]] = len(result.Sources), len(result.Sources)
			result.Sources = append(result.Sources, shirabe.Source{Location: doc.url, Title: doc.Title, Date: doc.Date, Page: numbers[i]})
		}
		result.Sources[n].Passages = append(result.Sources[n].Passages, passages[i])
		shown++
	}
	if query == "" && shown < len(order) {
		result.Text = fmt.Sprintf("Read to passage %d of %d. Go on with offset %[1]d, or give a query.", offset+shown, len(passages))
	}
	return result, nil
}

// split returns the passages of a document, and for each its page number or zero.
func split(doc document) (passages []string, numbers []int) {
	for i, text := range doc.Pages {
		var number int
		if doc.Paged {
			number = i + 1
		}
		for _, p := range evidence.Passages(text) {
			passages, numbers = append(passages, p), append(numbers, number)
		}
	}
	return passages, numbers
}
