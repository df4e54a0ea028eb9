package files

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence"
	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/internal/secret"
)

const (
	// pageMark is how Claude is shown the page of a source.
	pageMark = "#page="

	// The largest image and scanned PDF that fit in a request, once in base64.
	maxImageBytes = 7_500_000
	maxScanBytes  = 20_000_000

	maxTitleRunes = 200
)

type readInput struct {
	Path   string `json:"path" jsonschema:"end it with #page=N to start at a page, slide or sheet"`
	Offset int    `json:"offset,omitempty" jsonschema:"first line, from 1"`
	Limit  int    `json:"limit,omitempty" jsonschema:"number of lines"`
	Scan   int    `json:"scan,omitempty" jsonschema:"a scanned page to see"`
}

// ReadFile returns the read_file tool. It gives up to 40,000 bytes of a file's
// text as sources, one for each page, with a note on how to get the rest. An
// image or a scanned PDF is sent whole, and a scanned page among others on request.
func (f *Folder) ReadFile() shirabe.Tool {
	return shirabe.NewTool("read_file", "Read a local file: text, HTML, PDF, Office or image.", f.read, shirabe.StartEarly(), shirabe.Private())
}

func (f *Folder) read(ctx context.Context, in readInput) (shirabe.ToolResult, error) {
	if in.Offset < 0 || in.Limit < 0 {
		return shirabe.ToolResult{}, errors.New("offset and limit cannot be negative")
	}
	e, page, err := f.resolvePage(in.Path)
	if err != nil {
		return shirabe.ToolResult{}, pathError(in.Path, err)
	}
	if e.info.IsDir() {
		return shirabe.ToolResult{}, pathError(in.Path, errors.New("it is a folder; use list_files"))
	}
	doc, err := f.document(ctx, e)
	if visual, ok := errors.AsType[*extract.VisualError](err); ok {
		return attach(e.location(), visual)
	}
	if err != nil {
		return shirabe.ToolResult{}, pathError(in.Path, err)
	}
	if in.Scan != 0 {
		return f.showScan(ctx, doc, e.location(), in.Scan)
	}
	part, err := cutExcerpt(doc.Pages, position{page, max(in.Offset, 1)}, in.Limit)
	if err != nil {
		return shirabe.ToolResult{}, pathError(in.Path, err)
	}
	if part.more {
		f.lastLong.Store(doc)
	}
	result := shirabe.ToolResult{Text: part.note(doc.Document, e.location())}
	for i, text := range part.texts {
		source := shirabe.Source{Location: e.location(), Title: doc.Title, Date: doc.Date, Passages: evidence.Passages(text)}
		if doc.Paged {
			source.Page = page + i
		}
		if len(source.Passages) > 0 {
			result.Sources = append(result.Sources, source)
		}
	}
	if len(result.Sources) == 0 {
		result.Text = strings.TrimSpace("This part has no text. " + result.Text)
	}
	result.Text = doc.WithScanNote(strings.TrimSpace(result.Text + " " + secret.Note(doc.Masked.Count)))
	return result, nil
}

func (f *Folder) showScan(ctx context.Context, doc *document, location string, page int) (shirabe.ToolResult, error) {
	data, err := doc.Scan(ctx, page)
	if err != nil {
		return shirabe.ToolResult{}, pathError(location, err)
	}
	f.lastLong.Store(doc)
	return attach(location+pageMark+strconv.Itoa(page), &extract.VisualError{MediaType: "application/pdf", Data: data})
}

// resolvePage is [Folder.resolve] for a path that may end in a page number.
func (f *Folder) resolvePage(name string) (e entry, page int, err error) {
	e, err = f.resolve(name)
	if i := strings.LastIndex(name, pageMark); i >= 0 && err != nil {
		if page, convErr := strconv.Atoi(name[i+len(pageMark):]); convErr == nil {
			e, err = f.resolve(name[:i])
			return e, page, err
		}
	}
	return e, 1, err
}

// document is the text of one version of a file.
type document struct {
	extract.Document
	realPath string
	stamp    int64
}

func (f *Folder) document(ctx context.Context, e entry) (*document, error) {
	doc := &document{realPath: e.realPath(), stamp: f.stamp(e)}
	if last := f.lastLong.Load(); last != nil && last.realPath == doc.realPath && sameStamp(last.stamp, doc.stamp) {
		return last, nil
	}
	var err error
	doc.Document, err = f.extract(ctx, e)
	return doc, err
}

func (f *Folder) extract(ctx context.Context, e entry) (extract.Document, error) {
	file, err := e.open()
	if err != nil {
		return extract.Document{}, err
	}
	defer file.Close()
	doc, err := extract.Read(ctx, file, extract.Options{Name: e.path, Encoding: f.options.Encoding})
	if len(doc.Title) > maxTitleRunes {
		doc.Title = fmt.Sprintf("%.*s", maxTitleRunes, doc.Title) // it goes with every passage
	}
	return doc, err
}

func attach(location string, v *extract.VisualError) (shirabe.ToolResult, error) {
	limit := maxScanBytes
	if strings.HasPrefix(v.MediaType, "image/") {
		limit = maxImageBytes
	}
	if len(v.Data) > limit {
		return shirabe.ToolResult{}, pathError(location, fmt.Errorf("%w, and it is over the %g MB that can be shown", v, float64(limit)/1e6))
	}
	return shirabe.ToolResult{Attachments: []shirabe.Attachment{{Name: location, Data: v.Data}}}, nil
}
