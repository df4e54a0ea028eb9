package shirabe

import (
	"cmp"
	"encoding/json"
	"slices"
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
	// Version, if set, stands for the content that Location had when it was read. By it
	// a server knows that a document has since been replaced. Claude does not see it.
	Version string `json:"version,omitempty"`
	// Passages are the units of citation, so a few sentences each works best.
	Passages []string `json:"passages,omitempty"`
	// Opaque marks a source of which Claude saw more than is stored here: a
	// server-side search result, an image or a PDF sent whole.
	Opaque bool `json:"opaque,omitempty"`

	// Layout, if set, tells the checks and the report what stands where in
	// Passages. Claude does not see it. It is dropped if [Hooks.AfterTool] changes them.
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
	heading := blocks[0].Text()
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
			texts = append(texts, b.Text())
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

// Layout is the structure of a source's passages, as the reader of the document
// found it. It is stored with the run, and must not be changed once returned.
type Layout struct {
	Sections []Section `json:"sections,omitempty"`
	Tables   []Table   `json:"tables,omitempty"`
	// Unit is a remark from earlier in the document that may hold for this text too,
	// such as "(Dollars in millions)" at the head of a filing's notes.
	Unit string `json:"unit,omitempty"`
	// Lines says where the text outside tables is printed on the page of a PDF.
	Lines []Line `json:"lines,omitempty"`
	// Digest is the SHA-256, in hexadecimal, of the PDF that the boxes were measured
	// in. A report draws the page only from a file that has it. It is empty if the
	// page must not be shown, as when it holds a secret.
	Digest string `json:"digest,omitempty"`
	// OCR is set if any of the passages was recognised in a picture, and may be misread.
	OCR bool `json:"ocr,omitempty"`
}

// Section is a part of a document. It lasts until the next one begins.
type Section struct {
	// At is its first text among the passages.
	At Range `json:"at"`
	// Headings are those that it stands under, the outermost first. They need not
	// be in any passage.
	Headings []string `json:"headings,omitempty"`
}

// Table is the part of a table that a source shows, with all that is needed to
// read it, wherever in the document that stands.
type Table struct {
	Caption string `json:"caption,omitempty"`
	// Unit is the remark that gives the unit or scale of its figures, as it is
	// written: "(In millions, except per share)" or "単位：千円".
	Unit string `json:"unit,omitempty"`
	// Sheet is the name of its sheet in a workbook.
	Sheet   string   `json:"sheet,omitempty"`
	Columns []Column `json:"columns"`
	// HeaderBox is where its header is printed, if that is on this page.
	HeaderBox Box `json:"header_box,omitzero"`
	// Rows are the rows below the header that are in the passages, in order.
	Rows []Row `json:"rows"`
}

// Column is one column of a [Table].
type Column struct {
	// Header is its labels from the top down, such as "Year ended June 30, 2024".
	Header string `json:"header,omitempty"`
	// Letter is its name on a sheet, such as "C".
	Letter string `json:"letter,omitempty"`
	Box    Box    `json:"box,omitzero"`
}

// Row is one row of a [Table].
type Row struct {
	At Range `json:"at,omitzero"`
	// Cells holds the text of each cell, with its label first. Blank ones at the
	// end may be left out.
	Cells []string `json:"cells"`
	// Group is the nearest row above that has only a label, such as "Current
	// assets:". It is set only where the row before is not in [Table.Rows].
	Group string `json:"group,omitempty"`
	// Number is its number on a sheet or its line in a CSV file, from 1.
	Number int `json:"n,omitempty"`
	Box    Box `json:"box,omitzero"`
}

// CellBox returns where a cell is printed: where its row and its column cross.
func (t Table) CellBox(row, column int) Box {
	across, down := t.Rows[row].Box, t.Columns[column].Box
	cell := Box{
		Left:   max(across.Left, down.Left),
		Top:    max(across.Top, down.Top),
		Right:  min(across.Right, down.Right),
		Bottom: min(across.Bottom, down.Bottom),
	}
	if cell.Left >= cell.Right || cell.Top >= cell.Bottom {
		return across
	}
	return cell
}

// Line is a printed line, or a paragraph if its lines are not known.
type Line struct {
	At  Range `json:"at"`
	Box Box   `json:"box"`
}

// Range is the bytes Passages[Passage][Start:End] of a [Source]. In JSON it is a
// list of those three numbers.
type Range struct{ Passage, Start, End int }

// MarshalJSON implements [json.Marshaler].
func (r Range) MarshalJSON() ([]byte, error) {
	return json.Marshal([3]int{r.Passage, r.Start, r.End})
}

// UnmarshalJSON implements [json.Unmarshaler].
func (r *Range) UnmarshalJSON(data []byte) error {
	var list [3]int
	err := json.Unmarshal(data, &list)
	*r = Range{Passage: list[0], Start: list[1], End: list[2]}
	return err
}

// Box is a rectangle on a page as it is shown. Its sides are in thousandths of
// the page's width and height, from the top left. The zero Box is an unknown
// place. In JSON it is a list of its four numbers.
type Box struct{ Left, Top, Right, Bottom int }

// MarshalJSON implements [json.Marshaler].
func (b Box) MarshalJSON() ([]byte, error) {
	return json.Marshal([4]int{b.Left, b.Top, b.Right, b.Bottom})
}

// UnmarshalJSON implements [json.Unmarshaler].
func (b *Box) UnmarshalJSON(data []byte) error {
	var list [4]int
	err := json.Unmarshal(data, &list)
	*b = Box{Left: list[0], Top: list[1], Right: list[2], Bottom: list[3]}
	return err
}

// within returns the part of l that is for the passages which a source has kept.
// kept gives the new index of each of them by its old one. One that was cut short
// is the last, and loses what ends past lastLength.
func (l *Layout) within(kept map[int]int, lastLength int) *Layout {
	if l == nil {
		return nil
	}
	move := func(at *Range) bool {
		index, ok := kept[at.Passage]
		at.Passage = index
		return ok && (index < len(kept)-1 || at.End <= lastLength)
	}
	part := &Layout{Digest: l.Digest, OCR: l.OCR}
	for _, section := range l.Sections {
		section.At.End = section.At.Start
		if move(&section.At) {
			part.Sections = append(part.Sections, section)
		}
	}
	for _, line := range l.Lines {
		if move(&line.At) {
			part.Lines = append(part.Lines, line)
		}
	}
	for _, table := range l.Tables {
		rows := table.Rows
		table.Rows = nil
		for _, row := range rows {
			if move(&row.At) {
				table.Rows = append(table.Rows, row)
			}
		}
		if len(table.Rows) > 0 {
			part.Tables = append(part.Tables, table)
		}
	}
	return part
}

// passagesByLayout returns a copy of the passages that each layout is for.
func passagesByLayout(sources []Source) map[*Layout][]string {
	passages := map[*Layout][]string{}
	for _, s := range sources {
		if s.Layout != nil {
			passages[s.Layout] = slices.Clone(s.Passages)
		}
	}
	return passages
}

// withoutStaleLayouts drops each layout whose passages have changed. It holds a
// copy of their cells, and would keep what was redacted from them.
func withoutStaleLayouts(sources []Source, before map[*Layout][]string) []Source {
	sources = slices.Clone(sources)
	for i, s := range sources {
		if passages, ok := before[s.Layout]; ok && !slices.Equal(passages, s.Passages) {
			sources[i].Layout = nil
		}
	}
	return sources
}
