package files

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/shirabe-agent/shirabe"
	model "github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/internal/media"
	"github.com/shirabe-agent/shirabe/internal/pdf"
	"github.com/shirabe-agent/shirabe/internal/picture"
	"github.com/shirabe-agent/shirabe/internal/secret"
)

const (
	// pageSide is the pixels along a page's longer edge. Small print can be read at
	// that size, and no model scales it down.
	pageSide = 1568
	// maxScanBytes is the largest scanned PDF that fits in a request, once in base64.
	maxScanBytes = 20_000_000
)

var errPageHasSecret = errors.New("that page holds a key, token or password, which a picture would show; read_file gives its text with those masked")

type viewInput struct {
	Path string `json:"path"`
	Page int    `json:"page,omitempty" jsonschema:"from 1; in a Word file, which of its pictures"`
}

// ViewPage returns the view_page tool, which shows Claude a page of a PDF, the
// pictures in an Office file, or an image. Each is a source that can be cited.
func (f *Folder) ViewPage() shirabe.Tool {
	return shirabe.NewTool("view_page", "Look at a PDF page, or the pictures on a slide or sheet or in a Word file: for charts, diagrams, scans and layout.",
		f.view, shirabe.StartEarly(), shirabe.Private())
}

func (f *Folder) view(ctx context.Context, in viewInput) (shirabe.ToolResult, error) {
	e, page, err := f.resolvePage(in.Path)
	if err != nil {
		return shirabe.ToolResult{}, pathError(in.Path, err)
	}
	result, err := f.show(ctx, e, cmp.Or(in.Page, page))
	if err != nil {
		return shirabe.ToolResult{}, pathError(in.Path, err)
	}
	return result, nil
}

func (f *Folder) show(ctx context.Context, e entry, page int) (shirabe.ToolResult, error) {
	data, err := f.bytes(ctx, e)
	if err != nil {
		return shirabe.ToolResult{}, err
	}
	// The text is needed first, to know whether the page has a secret.
	doc, err := f.document(ctx, e)
	if _, isVisual := errors.AsType[*extract.VisualError](err); isVisual || errors.Is(err, extract.ErrEmpty) {
		doc, err = new(document), nil
	}
	if err != nil {
		return shirabe.ToolResult{}, err
	}
	source := e.source()
	source.Title, source.Date = doc.Title, doc.Date
	switch {
	case isPDF(data):
		return showPDFPage(ctx, source, doc, data, page)
	case picture.Is(data):
		return showImage(source, doc, data)
	}
	return showParts(ctx, source, doc, data, page)
}

// isPDF allows for the bytes that may come before the header.
func isPDF(data []byte) bool {
	isZip := bytes.HasPrefix(data, []byte("PK"))
	return !isZip && bytes.Contains(data[:min(len(data), 1024)], []byte("%PDF-"))
}

func showPDFPage(ctx context.Context, source shirabe.Source, doc *document, data []byte, page int) (shirabe.ToolResult, error) {
	if slices.Contains(doc.Masked.Pages, page) {
		return shirabe.ToolResult{}, errPageHasSecret
	}
	drawn, err := pdf.Render(ctx, data, page, pageSide)
	if err != nil {
		return shirabe.ToolResult{}, err
	}
	encoded, err := picture.Encode(drawn)
	if err != nil {
		return shirabe.ToolResult{}, err
	}
	source.Page = page
	var result shirabe.ToolResult
	addPicture(&result, source, "Page "+strconv.Itoa(page), encoded)
	return result, nil
}

func showImage(source shirabe.Source, doc *document, data []byte) (shirabe.ToolResult, error) {
	if doc.Masked.Count > 0 {
		return shirabe.ToolResult{}, errPageHasSecret
	}
	fitted, err := picture.Fit(data)
	if err != nil {
		return shirabe.ToolResult{}, err
	}
	var result shirabe.ToolResult
	addPicture(&result, source, "The image", fitted)
	return result, nil
}

// addPicture adds an image, and a source that stands for it, since the API cannot
// cite an image. The two have the same location and page.
func addPicture(result *shirabe.ToolResult, source shirabe.Source, name string, image []byte) {
	source.Opaque = true
	source.Passages = []string{name + ", as a picture. Cite this for what you see in it."}
	result.Sources = append(result.Sources, source)
	result.Attachments = append(result.Attachments, shirabe.Attachment{Name: place(source.Location, source.Page), Data: image})
}

// showVisual answers read_file for an image, or a PDF with no text. The PDF goes
// whole if it can, and otherwise a page at a time.
func (f *Folder) showVisual(ctx context.Context, e entry, visual *extract.VisualError, page int) (_ shirabe.ToolResult, err error) {
	data := visual.Data
	if data == nil {
		data, err = f.bytes(ctx, e)
		if err != nil {
			return shirabe.ToolResult{}, err
		}
	}
	if !isPDF(data) {
		return showImage(e.source(), new(document), data)
	}
	if page == 1 && len(data) <= maxScanBytes && !media.IsEncryptedPDF(data) {
		result := shirabe.ToolResult{Attachments: []shirabe.Attachment{{Name: e.location(), Data: data}}}
		if source := e.source(); source.Version != "" {
			// An attachment cannot say which version it is of.
			source.Opaque = true
			source.Passages = []string{"The whole file, which is a scan."}
			result.Sources = []shirabe.Source{source}
		}
		return result, nil
	}
	result, err := showPDFPage(ctx, e.source(), new(document), data, page)
	result.Text = "The file is a scan. To see another page, call again with its number as scan."
	return result, err
}

// A part is a picture that a file keeps apart from its text.
type part struct {
	model.Block
	// number counts the file's pictures, and page is what view_page takes to show it.
	number, page int
}

func partsOf(doc *document) []part {
	var parts []part
	for _, b := range doc.Blocks {
		if b.Kind != model.KindPicture || b.Part == "" {
			continue
		}
		p := part{b, len(parts) + 1, len(parts) + 1}
		if doc.Paged {
			p.page = b.Page
		}
		parts = append(parts, p)
	}
	return parts
}

// picturesIn returns the pages that view_page takes to show the pictures in an excerpt.
func picturesIn(doc *document, x excerpt) []string {
	var pages []string
	for _, p := range partsOf(doc) {
		if i := p.Page - x.first.page; i >= 0 && i < len(x.spans) && x.spans[i].Overlaps(p.Span) {
			pages = append(pages, strconv.Itoa(p.page))
		}
	}
	return slices.Compact(pages)
}

func showParts(ctx context.Context, source shirabe.Source, doc *document, data []byte, page int) (shirabe.ToolResult, error) {
	const mostAtOnce = 8
	all := partsOf(doc)
	parts := slices.DeleteFunc(slices.Clone(all), func(p part) bool { return p.page != page })
	if len(parts) == 0 {
		return shirabe.ToolResult{}, noPicture(all, page)
	}
	if hasSecretInPicture(doc, parts[0].Page) {
		return shirabe.ToolResult{}, errPageHasSecret
	}
	var result shirabe.ToolResult
	var problems []string
	for _, p := range parts[:min(len(parts), mostAtOnce)] {
		name := "Picture " + strconv.Itoa(p.number)
		image, err := extract.Picture(ctx, data, p.Part)
		if err == nil {
			image, err = picture.Fit(image)
		}
		if err != nil {
			problems = append(problems, fmt.Sprintf("%s cannot be shown: %v.", name, err))
			continue
		}
		source.Page = doc.pageNumber(p.Page)
		addPicture(&result, source, name, image)
	}
	if len(result.Sources) == 0 {
		return shirabe.ToolResult{}, errors.New(sentences(problems...))
	}
	if len(parts) > mostAtOnce {
		problems = append(problems, fmt.Sprintf("The page has %d more, which cannot be shown.", len(parts)-mostAtOnce))
	}
	result.Text = sentences(problems...)
	return result, nil
}

// hasSecretInPicture reports whether text that was recognised on a page is masked.
func hasSecretInPicture(doc *document, page int) bool {
	for _, b := range doc.BlocksOn(page) {
		if b.OCR && strings.Contains(doc.Text(b), secret.Mark) {
			return true
		}
	}
	return false
}

func noPicture(all []part, page int) error {
	const mostNamed = 20
	if len(all) == 0 {
		return errors.New("it is not a PDF and has no picture to show; read_file gives its text")
	}
	var pages []string
	for _, p := range all {
		pages = append(pages, strconv.Itoa(p.page))
	}
	return fmt.Errorf("page %d has no picture; those that have are %s", page, listSome(slices.Compact(pages), mostNamed))
}
