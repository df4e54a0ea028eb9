package extract

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract/charset"
	"github.com/shirabe-agent/shirabe/internal/extract/delimited"
	"github.com/shirabe-agent/shirabe/internal/extract/mail"
	"github.com/shirabe-agent/shirabe/internal/extract/markdown"
	"github.com/shirabe-agent/shirabe/internal/extract/office"
	"github.com/shirabe-agent/shirabe/internal/extract/ole"
	"github.com/shirabe-agent/shirabe/internal/extract/webpage"
)

// The limits on files within files, such as a workbook in a mail's attachment.
// All but the depth are for all of them together.
const (
	maxDepth         = 4
	maxEmbedded      = 200
	maxEmbeddedBytes = 2 * MaxBytes
	maxEmbeddedTime  = 10 * time.Minute
)

// A reader reads one file and the files within it.
type reader struct {
	// depth is how many files are around the one being read.
	depth int
	// embedded and embeddedBytes count the files within, and their size with that of their text.
	embedded, embeddedBytes int
	// scans counts the pages that were given to OCR, which scanLimit bounds.
	scans, scanLimit int
	started          time.Time
}

func newReader(opts Options) *reader {
	r := &reader{scanLimit: maxScans, started: time.Now()}
	if opts.URL != nil {
		r.scanLimit = maxWebScans
	}
	return r
}

// read hands a file to the reader of its format.
func (r *reader) read(ctx context.Context, f file) (document.Document, error) {
	if len(f.data) == 0 {
		return document.Document{}, ErrEmpty
	}
	doc, err := r.readFormat(ctx, f)
	if err != nil {
		return document.Document{}, err
	}
	if !slices.ContainsFunc(doc.Pages, hasText) {
		return document.Document{}, ErrEmpty
	}
	return doc, nil
}

func (r *reader) readFormat(ctx context.Context, f file) (document.Document, error) {
	switch kind := f.format(); kind {
	case formatImage:
		return r.readImage(ctx, f)
	case formatTIFF:
		return r.readTIFF(ctx, f)
	case formatPDF:
		return r.readPDFWithScans(ctx, f)
	case formatOffice:
		return r.readOffice(ctx, f)
	case formatOLE:
		return r.readOLE(ctx, f)
	case formatMail:
		return r.readMail(ctx, f)
	case formatHTML:
		// A page within a file, or one that was exported for Office, has no menus to leave out.
		whole := r.depth > 0 || f.isExport() && f.URL == nil
		return webpage.Read(ctx, f.data, webpage.Options{URL: f.URL, Charset: f.charset, Encoding: f.Encoding, Whole: whole})
	case formatMisnamed:
		return document.Document{}, fmt.Errorf("%w: its content is not that of a %s file", ErrCorrupt, cmp.Or(f.declared, f.extension))
	default:
		return readText(f, kind)
	}
}

func readText(f file, kind format) (document.Document, error) {
	text, err := charset.Decode(f.data, f.charset, f.Encoding)
	if err != nil {
		return document.Document{}, err
	}
	switch kind {
	case formatMarkdown:
		return markdown.Read(text)
	case formatCSV:
		return delimited.Read(text, ','), nil
	case formatTSV:
		return delimited.Read(text, '\t'), nil
	case formatJSON:
		text = unescapeJSON(text)
	}
	return document.Document{Pages: []string{text}, Verbatim: true}, nil
}

func (r *reader) readOffice(ctx context.Context, f file) (document.Document, error) {
	data, err := asOffice(ctx, f)
	if err != nil {
		return document.Document{}, err
	}
	doc, err := office.Read(ctx, data, office.Options{
		NumberPictures: r.depth == 0,
		ReadEmbedded: func(name string, data []byte) (document.Document, error) {
			return r.readEmbedded(ctx, newFile(data, Options{Name: name, Encoding: f.Encoding}))
		},
	})
	if err == nil && losesHiding(f) {
		doc.AddUnread("which of its sections or fields are hidden was not read, so they look like the rest")
	}
	if err == nil && losesEquations(f.data, data) {
		doc.AddUnread("its equations were not read, which may need LibreOffice Math to be installed")
	}
	return doc, err
}

// readOLE reads an old Office file, or the file of any format that an embedded object wraps.
func (r *reader) readOLE(ctx context.Context, f file) (document.Document, error) {
	content, err := ole.Open(f.data)
	if err != nil {
		return document.Document{}, err
	}
	if content.Kind == ole.Wrapped {
		return r.readEmbedded(ctx, newFile(content.Data, Options{Name: content.Name, Encoding: f.Encoding}))
	}
	return r.readOffice(ctx, f)
}

func (r *reader) readMail(ctx context.Context, f file) (document.Document, error) {
	return mail.Read(ctx, f.data, mail.Options{
		Encoding: f.Encoding,
		ReadAttachment: func(name, contentType string, data []byte) (document.Document, error) {
			return r.readEmbedded(ctx, newFile(data, Options{Name: name, ContentType: contentType, Encoding: f.Encoding}))
		},
	})
}

// readEmbedded reads a file within the one that is being read.
func (r *reader) readEmbedded(ctx context.Context, f file) (document.Document, error) {
	r.embedded++
	r.embeddedBytes += len(f.data)
	switch {
	case r.depth == maxDepth:
		return document.Document{}, fmt.Errorf("%w: it lies within %d other files", ErrTooLarge, maxDepth)
	case r.embedded > maxEmbedded:
		return document.Document{}, fmt.Errorf("%w: the document holds over %d files", ErrTooLarge, maxEmbedded)
	case time.Since(r.started) > maxEmbeddedTime:
		return document.Document{}, fmt.Errorf("%w: the document hit the time limit of %v", ErrTooLarge, maxEmbeddedTime)
	case r.embeddedBytes > maxEmbeddedBytes:
		return document.Document{}, document.OverLimit("what the document holds", maxEmbeddedBytes)
	}
	r.depth++
	doc, err := r.read(ctx, f)
	r.depth--
	r.embeddedBytes += doc.Size()
	return doc, err
}

func hasText(s string) bool { return strings.TrimSpace(s) != "" }
