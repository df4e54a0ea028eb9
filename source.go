package shirabe

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/shirabe-agent/shirabe/internal/wire"
)

// Source is text that a tool shows Claude and that Claude can cite.
type Source struct {
	// Location is a URL or a path. Once a source from the web has been shown, it
	// and the URLs in it are known; see [Call.KnownURL].
	Location string `json:"location"`
	Title    string `json:"title,omitempty"`
	// Date is when it was published, if known.
	Date string `json:"date,omitempty"`
	// Page counts from 1. A document with pages is one source for each.
	Page int `json:"page,omitempty"`
	// Passages are the units of citation, so a few sentences each works best.
	Passages []string `json:"passages,omitempty"`
	// Opaque marks a source of which Claude saw more than is stored here: a
	// server-side search result, an image or a PDF sent whole.
	Opaque bool `json:"opaque,omitempty"`

	// Layout, if set, tells the checks and the report what stands where in
	// Passages. Claude does not see it.
	Layout *Layout `json:"layout,omitempty"`
	// Query is set if the passages are the result of one, such as an SQL statement.
	// The checks then take its figures as calculated. Claude does not see it.
	Query string `json:"query,omitempty"`
	// Picture is the image or PDF that Claude was shown, in [Result.Sources]. A
	// tool gives one in [ToolResult.Attachments], not here.
	Picture *Picture `json:"-"`
}

// Picture is an image or a PDF as it was sent.
type Picture struct {
	// MediaType is one such as "image/png" or "application/pdf".
	MediaType string
	Base64    string
}

// Citation ties Text[Start:End] of a [Result] to what Claude quoted for it.
type Citation struct {
	Start int `json:"start"`
	End   int `json:"end"`
	// Location and Page are those of a [Source], if the citation is sound.
	Location string `json:"source"`
	Page     int    `json:"page,omitempty"`
	Title    string `json:"title,omitempty"`
	Quote    string `json:"quote"`
}

const pageMark = "#page="

// label returns the location and the title that Claude is shown.
func (s Source) label() (location, title string) {
	location, title = s.Location, cmp.Or(s.Title, s.Location)
	if s.Page > 0 {
		location += pageMark + strconv.Itoa(s.Page)
	}
	if s.Date != "" {
		title += " (" + s.Date + ")"
	}
	return location, title
}

// blocks returns the source as Claude is sent it. Where it cannot be cited it is
// plain text, a heading and then the passages, because beside server-side search
// the API refuses a search_result block whose citations are off.
func (s Source) blocks(cite bool) []wire.Block {
	location, title := s.label()
	if cite {
		return []wire.Block{wire.SearchResult(location, title, s.Passages, true)}
	}
	heading := "Source: " + location + "\nTitle: " + title + passageCountMark + strconv.Itoa(len(s.Passages))
	blocks := []wire.Block{wire.Text(heading)}
	for _, passage := range s.Passages {
		blocks = append(blocks, wire.Text(passage))
	}
	return blocks
}

// passageCountMark starts the last line of a source's heading. It is stored.
const passageCountMark = "\nPassages: "

// readSource returns the passages of the source that blocks start with, in either
// form, and the blocks after it. If they start with no source, it returns no passages.
func readSource(blocks []wire.Block) (passages []string, rest []wire.Block) {
	if blocks[0].Type == "search_result" {
		return textsOf(wire.Split(blocks[0].Get("content").Raw)), blocks[1:]
	}
	heading := blocks[0].Get("text").Str
	mark := strings.LastIndex(heading, passageCountMark)
	if mark < 0 {
		return nil, blocks
	}
	count, err := strconv.Atoi(heading[mark+len(passageCountMark):])
	if err != nil || count < 1 || count >= len(blocks) {
		return nil, blocks
	}
	return textsOf(blocks[1 : 1+count]), blocks[1+count:]
}

// textsOf returns the text of each text block.
func textsOf(blocks []wire.Block) (texts []string) {
	for _, b := range blocks {
		if b.Type == wire.TypeText {
			texts = append(texts, b.Get("text").Str)
		}
	}
	return texts
}

// readCitation takes the place of a citation from its own fields. Its indexes
// count across a request, so compaction would shift them.
func readCitation(c gjson.Result, start, end int) Citation {
	out := Citation{Start: start, End: end, Quote: c.Get("cited_text").Str, Page: int(c.Get("start_page_number").Int())}
	document := c.Get("document_title").Str
	out.Location, out.Title = cmp.Or(c.Get("source").Str, c.Get("url").Str, document), cmp.Or(c.Get("title").Str, document)
	if i := strings.LastIndex(out.Location, pageMark); i >= 0 {
		switch page, err := strconv.Atoi(out.Location[i+len(pageMark):]); {
		case err != nil:
		case c.Get("source").Exists():
			out.Location, out.Page = out.Location[:i], page
		case out.Page > 0:
			out.Page += page - 1 // the attachment is the part of a PDF that starts there
		}
	}
	return out
}

// searchHits lists what a server-side search found.
func searchHits(b wire.Block) (hits []Source) {
	if content := b.Get("content"); b.Type == "web_search_tool_result" && content.IsArray() {
		for _, hit := range content.Array() {
			hits = append(hits, Source{Location: hit.Get("url").Str, Title: hit.Get("title").Str, Date: hit.Get("page_age").Str, Opaque: true})
		}
	}
	return hits
}
