package extract

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"iter"
	"path"
	"slices"
	"strings"
)

const (
	zipMagic = "PK\x03\x04"
	oleMagic = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"

	maxUnpacked = 256 << 20 // XML read from one Office file
	maxXMLDepth = 256
	maxXMLToken = 8 << 20 // one tag or run of text

	// A file that unpacks to over bombSize, and to over bombRatio times its own
	// size, is a zip bomb. Real sheets pack about 10 to 1.
	bombSize  = 32 << 20
	bombRatio = 100
)

// oleError explains an OLE container, which holds either an Office file with a
// password or one in a format from before 2007.
func oleError(data []byte) error {
	streamName := strings.Join(strings.Split("EncryptedPackage", ""), "\x00") // UTF-16
	if bytes.Contains(data, []byte(streamName)) {
		return ErrEncrypted
	}
	return fmt.Errorf("%w: an old Office file; save it as .docx, .xlsx, .pptx or PDF", ErrUnsupported)
}

// An officeFile is an Office Open XML package being read. The first error is
// kept in err and ends every loop, so the format readers need not check for one.
type officeFile struct {
	ctx              context.Context
	parts            map[string]*zip.File // by lower-case name
	packed, unpacked uint64
	text             int
	err              error
}

func openOffice(ctx context.Context, data []byte) (*officeFile, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // nothing is written to disk
		return nil, fmt.Errorf("%w: not a valid zip or Office file, or cut short", ErrCorrupt)
	}
	f := &officeFile{ctx: ctx, parts: map[string]*zip.File{}, packed: uint64(len(data))}
	for _, part := range archive.File {
		f.parts[strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/"))] = part
	}
	return f, nil
}

func readOffice(ctx context.Context, data []byte) (Document, error) {
	f, err := openOffice(ctx, data)
	if err != nil {
		return Document{}, err
	}
	var doc Document
	switch main := f.mainPart(); {
	case strings.HasPrefix(main, "word/"):
		doc = f.readDOCX(main)
	case isWorkbook(main):
		doc = f.readXLSX(main)
	case strings.HasPrefix(main, "ppt/"):
		doc = f.readPPTX(main)
	default:
		f.fail(fmt.Errorf("%w: a zip archive that is not .docx, .xlsx or .pptx; unpack or convert it", ErrUnsupported))
	}
	for x, e := range f.optional("docProps/core.xml") {
		if e.Name.Local == "title" {
			setOnce(&doc.Title, x.text())
		}
	}
	return doc, f.err
}

func (f *officeFile) mainPart() string {
	for _, name := range []string{f.relations("").ofType("officeDocument"), "word/document.xml", "xl/workbook.xml", "ppt/presentation.xml"} {
		if f.parts[strings.ToLower(name)] != nil {
			return name
		}
	}
	return ""
}

func (f *officeFile) fail(err error) {
	if f.err == nil {
		f.err = err
	}
}

// spend counts n bytes of text against the limit.
func (f *officeFile) spend(n int) {
	f.text += n
	if f.text > maxText {
		f.fail(overBytes("the document's text", maxText))
	}
}

// optional is elements for a part that may be absent.
func (f *officeFile) optional(name string) iter.Seq2[*xmlReader, element] {
	if f.parts[strings.ToLower(name)] == nil {
		return func(func(*xmlReader, element) bool) {}
	}
	return f.elements(name)
}

// elements yields the elements of a part as [xmlReader.inside] does, with the
// reader that is at each.
func (f *officeFile) elements(name string) iter.Seq2[*xmlReader, element] {
	return func(yield func(*xmlReader, element) bool) {
		r, err := f.open(name)
		if err != nil {
			f.fail(err)
			return
		}
		defer r.Close()
		x := &xmlReader{file: f, name: name, source: io.LimitedReader{R: r}}
		x.decoder = xml.NewDecoder(&x.source)
		for e := range x.inside() {
			if !yield(x, e) {
				return
			}
		}
	}
}

func (f *officeFile) open(name string) (io.ReadCloser, error) {
	part := f.parts[strings.ToLower(name)]
	if part == nil {
		return nil, fmt.Errorf("%w: its part %q is missing", ErrCorrupt, name)
	}
	// The declared size can be trusted: archive/zip fails a part that outgrows it.
	const leastCost = 1 << 10 // an empty part can be opened over and over
	size := max(part.UncompressedSize64, leastCost)
	if size > maxUnpacked-f.unpacked {
		return nil, overBytes("the unpacked document", maxUnpacked)
	}
	f.unpacked += size
	if f.unpacked > max(bombSize, bombRatio*f.packed) {
		return nil, fmt.Errorf("%w: it unpacks to over %d times its size, like a zip bomb", ErrTooLarge, bombRatio)
	}
	if part.Flags&1 != 0 {
		return nil, ErrEncrypted
	}
	r, err := part.Open()
	if err != nil {
		return nil, fmt.Errorf("%w: %q: %w", ErrCorrupt, name, err)
	}
	return r, nil
}

// A relation points from one part to another, or to a web address.
type relation struct{ kind, target string }

type relations map[string]relation // by id

func (f *officeFile) relations(name string) relations {
	dir, base := path.Split(name)
	all := relations{}
	for _, e := range f.optional(dir + "_rels/" + base + ".rels") {
		if e.Name.Local != "Relationship" {
			continue
		}
		target := e.attr("Target")
		if rooted, ok := strings.CutPrefix(target, "/"); ok {
			target = rooted
		} else if e.attr("TargetMode") != "External" {
			target = path.Join(dir, target)
		}
		all[e.attr("Id")] = relation{path.Base(e.attr("Type")), target}
	}
	return all
}

// allOfType returns the targets of one kind of relation, sorted.
func (rs relations) allOfType(kind string) []string {
	var targets []string
	for _, r := range rs {
		if r.kind == kind {
			targets = append(targets, r.target)
		}
	}
	slices.Sort(targets)
	return slices.Compact(targets)
}

func (rs relations) ofType(kind string) string { return cmp.Or(rs.allOfType(kind)...) }
