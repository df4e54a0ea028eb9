package claudetest

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// A citer returns the JSON of a citation, given the blocks that Claude has seen.
type citer func(seen []*Content) (string, error)

// Cite is a text block that cites the first search_result passage in the
// request that contains passage. It is a script error if none does, or if
// citations are off for it.
func Cite(text, passage string) Block {
	return Block{kind: textBlock, text: text, cite: func(seen []*Content) (string, error) {
		for i, result := range ofType(seen, "search_result") {
			j := slices.IndexFunc(result.Content, func(c *Content) bool { return strings.Contains(c.Text, passage) })
			if j >= 0 && result.citable {
				return searchCitation(result.Source, result.Title, result.Content[j].Text, i, j), nil
			}
		}
		return "", fmt.Errorf("no search_result with citations enabled contains %q", passage)
	}}
}

// ForgeCitation is a text block that claims citedText is in source, whatever
// the request holds. Its indexes are those of the first search_result from
// that source, or out of range if there is none.
func ForgeCitation(text, source, citedText string) Block {
	return Block{kind: textBlock, text: text, cite: func(seen []*Content) (string, error) {
		results := ofType(seen, "search_result")
		if i := slices.IndexFunc(results, func(c *Content) bool { return c.Source == source }); i >= 0 {
			return searchCitation(source, results[i].Title, citedText, i, 0), nil
		}
		return searchCitation(source, source, citedText, len(results), 0), nil
	}}
}

func searchCitation(source, title, cited string, result, block int) string {
	return fmt.Sprintf(`{"type":"search_result_location","cited_text":%s,"source":%s,"title":%s,"search_result_index":%d,"start_block_index":%d,"end_block_index":%d}`,
		quote(cited), quote(source), quote(title), result, block, block+1)
}

// CiteWeb is a text block that cites a hit of a server-side search, in this
// reply or an earlier one. The passage is not checked against the hit's text.
// As in the API, one of over 150 characters is cut.
func CiteWeb(text, url, passage string) Block {
	if runes := []rune(passage); len(runes) > 150 {
		passage = string(runes[:150]) + "..."
	}
	return Block{kind: textBlock, text: text, cite: func(seen []*Content) (string, error) {
		for _, hit := range ofType(seen, "web_search_result") {
			if hit.Source == url {
				return fmt.Sprintf(`{"type":"web_search_result_location","cited_text":%s,"url":%s,"title":%s,"encrypted_index":%q}`,
					quote(passage), quote(url), quote(hit.Title), proof{Text: url}.seal()), nil
			}
		}
		return "", fmt.Errorf("no WebSearch has a hit with the URL %q", url)
	}}
}

// CiteDocument is a text block that cites passage in the first text or content
// document that contains it and has citations enabled. For a PDF see [CitePage].
func CiteDocument(text, passage string) Block {
	return Block{kind: textBlock, text: text, cite: func(seen []*Content) (string, error) {
		for i, doc := range ofType(seen, "document") {
			if !doc.citable {
				continue
			}
			if before, _, ok := strings.Cut(doc.Text, passage); ok {
				start := utf8.RuneCountInString(before)
				return documentCitation("char_location", "char_index", doc, i, passage, start, start+utf8.RuneCountInString(passage)), nil
			}
			for j, c := range doc.Content {
				if strings.Contains(c.Text, passage) {
					return documentCitation("content_block_location", "block_index", doc, i, c.Text, j, j+1), nil
				}
			}
		}
		return "", fmt.Errorf("no document with citations enabled contains %q", passage)
	}}
}

// CitePage is a text block that cites a page, counted from 1, of the first PDF
// that has citations enabled. The passage is not checked.
func CitePage(text string, page int, passage string) Block {
	return Block{kind: textBlock, text: text, cite: func(seen []*Content) (string, error) {
		for i, doc := range ofType(seen, "document") {
			if kind := gjson.Get(doc.Raw, "source.type").Str; doc.citable && kind != "text" && kind != "content" {
				return documentCitation("page_location", "page_number", doc, i, passage, page, page+1), nil
			}
		}
		return "", fmt.Errorf("no PDF with citations enabled, to cite page %d of", page)
	}}
}

func documentCitation(kind, unit string, doc *Content, index int, cited string, start, end int) string {
	return fmt.Sprintf(`{"type":%q,"cited_text":%s,"document_index":%d,"document_title":%s,"start_%s":%d,"end_%s":%d}`,
		kind, quote(cited), index, quoteOrNull(doc.Title), unit, start, unit, end)
}

// checkCitations rejects a citation of a search result that a summary has
// replaced. Users have reported this; Anthropic's docs do not say.
func (x *exchange) checkCitations() {
	if len(x.prompt) == 0 || !isSummary(x.prompt[0].Content) {
		return
	}
	var seen []*Content
	for _, p := range x.prompt {
		seen = append(seen, p.Content)
		if !p.cites {
			continue
		}
		for _, c := range gjson.Get(p.Raw, `citations.#(type=="search_result_location")#`).Array() {
			isSource := func(result *Content) bool { return result.Source == c.Get("source").Str }
			if !slices.ContainsFunc(ofType(seen, "search_result"), isSource) {
				x.failAt(p, "Could not find search result for citation index %d", c.Get("search_result_index").Int())
			}
		}
	}
}
