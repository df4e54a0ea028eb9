// Package extract turns a web page or a file into text that can be quoted.
//
// Everything in shirabe that reads a document calls [Read], so a search, a
// fetch and the check of a citation all see the same words. Input is not
// trusted: each format is read within limits of size, depth and time.
package extract

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/document"
)

const (
	// MaxBytes is the size of the largest file that [Read] accepts.
	MaxBytes = 64 << 20

	// maxText bounds the text made from one document, which compression,
	// shared strings or a long base URL can make far larger than the file.
	maxText = 64 << 20

	pdfType = "application/pdf"
)

// A Document is what was read from a page or a file.
type Document struct {
	document.Document
	// Masked says what secrets were overwritten. Whoever passes on Pages should say so.
	Masked Masking

	pdf []byte // the file, kept for Scan if it has scanned pages
}

// Size is about how many bytes d keeps in memory.
func (d Document) Size() int { return d.Document.Size() + len(d.pdf) }

// Options say where a document came from. All are optional.
type Options struct {
	Name        string   // file name or path; only its extension matters
	ContentType string   // the Content-Type header
	URL         *url.URL // the page's address after redirects, for making links absolute
	Encoding    string   // of text that is not UTF-8 and does not declare its own
	Public      bool     // anyone can get it, so what looks like a secret is not masked
}

// Read returns the text of the document in r, of which it reads at most one
// byte over [MaxBytes]. It is safe for concurrent use.
//
// A fault of the document matches one of this package's Err values, or is a
// [*VisualError]. Errors from r and ctx are returned as they are.
func Read(ctx context.Context, r io.Reader, opts Options) (Document, error) {
	if err := ctx.Err(); err != nil {
		return Document{}, err
	}
	if err := CheckEncoding(opts.Encoding); err != nil {
		return Document{}, err
	}
	data, err := readAll(r)
	if err != nil {
		return Document{}, err
	}
	doc, err := parse(ctx, data, opts)
	if err != nil {
		return Document{}, err
	}
	if !slices.ContainsFunc(doc.Pages, hasText) {
		return Document{}, ErrEmpty
	}
	doc.Title = oneLine(strings.ToValidUTF8(doc.Title, ""))
	if !opts.Public {
		doc.maskSecrets()
	}
	return doc, nil
}

func readAll(r io.Reader) ([]byte, error) {
	// A file's size allows a refusal without reading, and a single allocation.
	var size int64
	if f, ok := r.(fs.File); ok {
		if info, err := f.Stat(); err == nil {
			size = info.Size()
		}
	}
	if size > MaxBytes {
		return nil, overBytes("the file", MaxBytes)
	}
	buf := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	if _, err := buf.ReadFrom(io.LimitReader(r, MaxBytes+1)); err != nil {
		return nil, err
	}
	if buf.Len() > MaxBytes {
		return nil, overBytes("the file", MaxBytes)
	}
	return buf.Bytes(), nil
}

// parse picks the format. Binary formats are known by their bytes, since names
// and headers are often wrong; text formats by header, then name, then bytes.
func parse(ctx context.Context, data []byte, opts Options) (Document, error) {
	if len(data) == 0 {
		return Document{}, ErrEmpty
	}
	declared, params, _ := mime.ParseMediaType(opts.ContentType)
	ext := opts.extension()
	sniffed, _, _ := strings.Cut(http.DetectContentType(data), ";")

	switch {
	case slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, sniffed):
		return Document{}, &VisualError{MediaType: sniffed, Data: data}
	case bytes.HasPrefix(data, []byte(zipMagic)):
		return readOffice(ctx, data)
	case bytes.HasPrefix(data, []byte(oleMagic)):
		return Document{}, oleError(data)
	case isPDF(data, ext):
		return readPDF(ctx, data, pageTimeout)
	case isHTML(declared, ext, sniffed, opts.URL != nil):
		return readHTML(ctx, data, params["charset"], opts)
	case declared == pdfType || declared == "" && slices.Contains([]string{".pdf", ".docx", ".xlsx", ".pptx"}, ext):
		return Document{}, fmt.Errorf("%w: its content is not that of a %s file", ErrCorrupt, cmp.Or(declared, ext))
	}
	text, err := decodeText(data, params["charset"], opts.Encoding)
	if err != nil {
		return Document{}, err
	}
	switch {
	case ext == ".md" || ext == ".markdown" || ext == ".mdx" || declared == "text/markdown":
		return readMarkdown(text), nil
	case ext == ".json" || ext == ".jsonl" || ext == ".ndjson" || strings.HasSuffix(declared, "json"):
		text = unescapeJSON(text)
	}
	return Document{Document: document.Document{Pages: []string{text}, Verbatim: true}}, nil
}

func (o Options) extension() string {
	name := o.Name
	if name == "" && o.URL != nil {
		name = o.URL.Path
	}
	return strings.ToLower(path.Ext(name))
}

func isHTML(declared, ext, sniffed string, served bool) bool {
	switch declared {
	case "text/html", "application/xhtml+xml":
		return true
	case "", "application/octet-stream":
	default:
		return false
	}
	switch ext {
	case ".html", ".htm", ".xhtml", ".shtml":
		return true
	}
	// Any other file's name is believed: a README or a template may well begin with a tag.
	return sniffed == "text/html" && (ext == "" || served)
}

func hasText(s string) bool { return strings.TrimSpace(s) != "" }

func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }
