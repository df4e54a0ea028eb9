package extract

import (
	"bytes"
	"mime"
	"net/http"
	"path"
	"slices"
	"strings"
)

// A format is a kind of file that has a reader of its own.
type format int

const (
	formatText format = iota
	formatMarkdown
	formatJSON
	formatCSV
	formatTSV
	formatHTML
	formatPDF
	formatImage
	formatOffice
	formatOldOffice
	// formatMisnamed is text whose name or header promises a binary format.
	formatMisnamed
)

const (
	pdfType  = "application/pdf"
	zipMagic = "PK\x03\x04"
	oleMagic = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
)

// A file is some bytes with what is known of them.
type file struct {
	Options
	data []byte
	// declared and charset are from the Content-Type, and sniffed is from the bytes.
	declared, charset, sniffed string
	// extension is in lower case, with its dot.
	extension string
}

func newFile(data []byte, opts Options) file {
	f := file{Options: opts, data: data}
	declared, params, _ := mime.ParseMediaType(opts.ContentType)
	f.declared, f.charset = declared, params["charset"]
	f.sniffed, _, _ = strings.Cut(http.DetectContentType(data), ";")
	name := opts.Name
	if name == "" && opts.URL != nil {
		name = opts.URL.Path
	}
	f.extension = strings.ToLower(path.Ext(name))
	return f
}

func (f file) startsWith(magic string) bool { return bytes.HasPrefix(f.data, []byte(magic)) }

func (f file) isNamed(extensions ...string) bool { return slices.Contains(extensions, f.extension) }

// format knows binary formats by their bytes, since names and headers are often
// wrong, and text formats by header, then name, then bytes.
func (f file) format() format {
	switch {
	case slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, f.sniffed):
		return formatImage
	case f.startsWith(zipMagic):
		return formatOffice
	case f.startsWith(oleMagic):
		return formatOldOffice
	case isPDF(f.data, f.extension):
		return formatPDF
	case f.isHTML():
		return formatHTML
	case f.declared == pdfType || f.declared == "" && f.isNamed(".pdf", ".docx", ".xlsx", ".pptx"):
		return formatMisnamed
	case f.isNamed(".md", ".markdown", ".mdx") || f.declared == "text/markdown":
		return formatMarkdown
	case f.isNamed(".json", ".jsonl", ".ndjson") || strings.HasSuffix(f.declared, "json"):
		return formatJSON
	case f.isNamed(".csv") || f.declared == "text/csv":
		return formatCSV
	case f.isNamed(".tsv", ".tab") || f.declared == "text/tab-separated-values":
		return formatTSV
	}
	return formatText
}

func (f file) isHTML() bool {
	switch f.declared {
	case "text/html", "application/xhtml+xml":
		return true
	case "", "application/octet-stream":
	default:
		return false
	}
	if f.isNamed(".html", ".htm", ".xhtml", ".shtml") {
		return true
	}
	// Any other file's name is believed: a README or a template may well begin with a tag.
	return f.sniffed == "text/html" && (f.extension == "" || f.URL != nil)
}
