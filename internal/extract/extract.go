// Package extract turns a web page or a file into text that can be quoted.
//
// Everything in shirabe that reads a document calls [Read], so a search, a
// fetch and the check of a citation all see the same words. Input is not
// trusted: each format is read within limits of size, depth and time.
package extract

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/document"
)

// MaxBytes is the size of the largest file that [Read] accepts.
const MaxBytes = 64 << 20

// A Document is what was read from a page or a file.
type Document struct {
	document.Document
	// Masked says what secrets were overwritten. Whoever passes on Pages should say so.
	Masked Masking
	// Digest is the SHA-256, in hexadecimal, of a file that has pages.
	Digest string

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

	// ReadImages asks for the text of an image that is a picture of a page, in
	// place of a [*VisualError].
	ReadImages bool
	// SkipOCR leaves the scans of a PDF unread, for a caller that shows it whole.
	SkipOCR bool
}

// FileOptions returns those with which a file is read in order to be searched.
func FileOptions(name, encoding string) Options {
	return Options{Name: name, Encoding: encoding, ReadImages: IsImageName(name)}
}

// IsImageName reports whether a name is that of an image which is searched by the
// text in it, but is read by showing it.
func IsImageName(name string) bool {
	return slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp"}, strings.ToLower(path.Ext(name)))
}

// Read returns the text of the document in r, of which it reads at most one
// byte over [MaxBytes]. It is safe for concurrent use.
//
// A fault of the document matches one of this package's Err values, or is a
// [*VisualError] or a [*ForwardError]. Errors from r and ctx are returned as they are.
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
	f := newFile(data, opts)
	var doc Document
	doc.Document, err = newReader(opts).read(ctx, f)
	if err != nil {
		return Document{}, err
	}
	if f.format() == formatPDF && (len(doc.Scans) > 0 || doc.hasOCR()) {
		doc.pdf = data
	}
	if doc.Paged {
		doc.Digest = fmt.Sprintf("%x", sha256.Sum256(data))
	}
	doc.Title = document.OneLine(strings.ToValidUTF8(doc.Title, ""))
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
		return nil, document.OverLimit("the file", MaxBytes)
	}
	buf := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	if _, err := buf.ReadFrom(io.LimitReader(r, MaxBytes+1)); err != nil {
		return nil, err
	}
	if buf.Len() > MaxBytes {
		return nil, document.OverLimit("the file", MaxBytes)
	}
	return buf.Bytes(), nil
}
