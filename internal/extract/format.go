package extract

import (
	"bytes"
	"mime"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/extract/mail"
	"github.com/shirabe-agent/shirabe/internal/extract/ole"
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
	formatTIFF
	formatOffice
	formatOLE
	formatMail
	// formatMisnamed is text whose name or header promises a binary format.
	formatMisnamed
)

const (
	pdfType  = "application/pdf"
	zipMagic = "PK\x03\x04"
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
	_, isOfficeText := f.officeText()
	switch {
	case slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, f.sniffed):
		return formatImage
	case f.startsWith(littleTIFF), f.startsWith(bigTIFF):
		return formatTIFF
	case f.startsWith(zipMagic), isOfficeText:
		return formatOffice
	case f.startsWith(ole.Magic):
		return formatOLE
	case f.isMail():
		return formatMail
	case isPDF(f.data, f.extension):
		return formatPDF
	case f.isHTML():
		return formatHTML
	case f.declared == pdfType || f.declared == "" && f.isNamed(".pdf", ".docx", ".xlsx", ".pptx", ".ppt", ".odt", ".ods", ".odp"):
		return formatMisnamed
	case f.isNamed(".md", ".markdown", ".mdx") || f.declared == "text/markdown":
		return formatMarkdown
	case f.isNamed(".json", ".jsonl", ".ndjson") || strings.HasSuffix(f.declared, "json"):
		return formatJSON
	case f.isNamed(".csv") || f.declared == "text/csv":
		return formatCSV
	case f.isNamed(".tsv", ".tab", ".xls") || f.declared == "text/tab-separated-values":
		return formatTSV
	}
	return formatText
}

// isMail knows a mail by its header or name, and also by its bytes if its name
// says nothing else. A patch, for one, begins as a mail does.
func (f file) isMail() bool {
	switch f.declared {
	case "message/rfc822", "application/mbox", "multipart/related", "application/x-mimearchive":
		return true
	case "text/html":
		return false
	}
	if f.isNamed(".eml", ".mbox", ".mht", ".mhtml") {
		return true
	}
	const longestExtension = 8 // a mail folder's files have long names with dots in them
	return (f.isNamed("", ".txt", ".doc", ".xls", ".msg") || len(f.extension) > longestExtension) && mail.IsEncoded(f.data)
}

// isExport reports whether f is named as a Word or Excel file, as the web pages
// are that many systems export for those programs to open.
func (f file) isExport() bool { return f.isNamed(".doc", ".xls") }

func (f file) isHTML() bool {
	if f.isExport() && bytes.HasPrefix(bytes.TrimLeft(f.data, "\ufeff \t\r\n"), []byte("<")) {
		return true
	}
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
