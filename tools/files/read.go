package files

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/coverage"
	model "github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/internal/passage"
	"github.com/shirabe-agent/shirabe/internal/secret"
	"github.com/shirabe-agent/shirabe/internal/sourcecode"
)

type readInput struct {
	Path   string `json:"path" jsonschema:"end it with #page=N to start at a page, slide or sheet"`
	Offset int    `json:"offset,omitempty" jsonschema:"first line, from 1"`
	Limit  int    `json:"limit,omitempty" jsonschema:"number of lines"`
	Scan   int    `json:"scan,omitempty" jsonschema:"a scanned page to see"`
}

// ReadFile returns the read_file tool. It gives up to 40,000 bytes of a file's
// text as sources, one for each page, with a note on how to get the rest. Source
// code has its lines numbered. An image or a scanned PDF is shown as it is.
func (f *Folder) ReadFile() shirabe.Tool {
	return shirabe.NewTool("read_file", "Read a local file: text, HTML, PDF, Office or image.", f.read, shirabe.StartEarly(), shirabe.Private())
}

func (f *Folder) read(ctx context.Context, in readInput) (shirabe.ToolResult, error) {
	result, err := f.readFile(ctx, in)
	if err != nil {
		return shirabe.ToolResult{}, pathError(in.Path, err)
	}
	return result, nil
}

func (f *Folder) readFile(ctx context.Context, in readInput) (shirabe.ToolResult, error) {
	if in.Offset < 0 || in.Limit < 0 {
		return shirabe.ToolResult{}, errors.New("offset and limit cannot be negative")
	}
	e, page, err := f.resolvePage(in.Path)
	if err != nil {
		return shirabe.ToolResult{}, err
	}
	if in.Scan != 0 {
		return f.show(ctx, e, in.Scan)
	}
	doc, err := f.document(ctx, e)
	if visual, ok := errors.AsType[*extract.VisualError](err); ok {
		return f.showVisual(ctx, e, visual, page)
	}
	if err != nil {
		return shirabe.ToolResult{}, err
	}
	// Its text is given only if the image would show a secret.
	if extract.IsImageName(e.path) && len(doc.Blocks) > 0 && doc.Blocks[0].OCR && doc.Masked.Count == 0 {
		return f.show(ctx, e, page)
	}
	part, err := cutExcerpt(doc.Pages, position{page, max(in.Offset, 1)}, in.Limit)
	if err != nil {
		return shirabe.ToolResult{}, err
	}
	result := shirabe.ToolResult{Sources: part.sources(doc, e)}
	result.Text = readNote(doc, e, part, len(result.Sources) > 0)
	if part.more && in.Limit == 0 && part.first == (position{1, 1}) {
		result.Text = strings.TrimSpace(result.Text + "\n" + outline(doc, shortOutlineBytes))
	}
	record := coverage.Record{Shown: places(result.Sources)}
	if doc.Unread != "" {
		record.Unread = []coverage.Gap{{Path: e.location(), Reason: inPart + doc.Unread}}
	}
	result.Record = record.JSON()
	return result, nil
}

// sources returns one for each page of the excerpt that has any text.
func (x excerpt) sources(doc *document, e entry) []shirabe.Source {
	var sources []shirabe.Source
	for i, span := range x.spans {
		page := x.first.page + i
		source := e.source()
		source.Title, source.Date, source.Page = doc.Title, doc.Date, doc.pageNumber(page)
		if sourcecode.Is(e.path) && !doc.Paged {
			source.Passages = numberedPassages(doc.Pages[0][span.Start:span.End], x.first.line)
		} else {
			source.Passages, source.Layout = passagesWithLead(doc, page, span)
		}
		if len(source.Passages) > 0 {
			sources = append(sources, source)
		}
	}
	return sources
}

// passagesWithLead puts the caption and header of a table before a part that
// begins in the middle of it.
func passagesWithLead(doc *document, page int, span model.Span) ([]string, *shirabe.Layout) {
	var passages []string
	var spans []model.Span
	for p := range passage.Within(doc.model(), page, span) {
		if len(passages) == 0 && span.Start > 0 {
			p.Text = p.Lead() + p.Text
		}
		passages = append(passages, p.Text)
		spans = append(spans, p.Span)
	}
	return passages, doc.layout(page, passages, spans)
}

// numberedPassages cuts source code between lines.
func numberedPassages(text string, firstLine int) []string {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	var passages []string
	for line := firstLine; text != ""; {
		end := 0
		for wanted := passage.End(text); end < wanted; {
			end += lineEnd(text[end:])
		}
		passages = append(passages, numberLines(text[:end], line))
		line += countLines(text[:end])
		text = text[end:]
	}
	return passages
}

func readNote(doc *document, e entry, part excerpt, hasText bool) string {
	var notes []string
	if !hasText {
		notes = append(notes, "This part has no text.")
	}
	notes = append(notes, part.note(doc, e.location()), secret.Note(doc.Masked.Count))
	if doc.Unread != "" {
		notes = append(notes, "In this file, "+doc.Unread+".")
	}
	if len(doc.Scans) > 0 {
		notes = append(notes, "To see such a page, call again with its number as scan.")
	}
	if numbers := picturesIn(doc, part); len(numbers) > 0 {
		const mostNamed = 20
		notes = append(notes, fmt.Sprintf("view_page shows the pictures here, as page %s.", listSome(numbers, mostNamed)))
	}
	return sentences(notes...)
}

// resolvePage is [Folder.resolve] for the path of a file, which may end in a page number.
func (f *Folder) resolvePage(name string) (e entry, page int, err error) {
	e, err = f.tree.resolve(name)
	page = 1
	if i := strings.LastIndex(name, pageMark); i >= 0 && err != nil {
		if number, convErr := strconv.Atoi(name[i+len(pageMark):]); convErr == nil {
			page = number
			e, err = f.tree.resolve(name[:i])
		}
	}
	if err == nil && e.info.IsDir() {
		err = errors.New("it is a folder; use list_files")
	}
	return e, page, err
}
