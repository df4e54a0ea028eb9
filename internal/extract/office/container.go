package office

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/document"
)

const (
	// MaxUnpacked bounds what is unpacked from one file.
	MaxUnpacked = 256 << 20

	maxXMLDepth = 256
	maxXMLToken = 8 << 20 // one tag or run of text

	// cellCost is what a cell or a paragraph counts against the limit besides its text.
	cellCost = 8
	// recordCost is the same for what takes more memory, such as a block or a control.
	recordCost = 64

	// A file that unpacks to over bombSize, and to over bombRatio times its own
	// size, is a zip bomb. Real sheets pack about 10 to 1.
	bombSize  = 32 << 20
	bombRatio = 100
)

// A container is an Office Open XML package being read. The first error is
// kept in err and ends every loop, so the format readers need not check for one.
type container struct {
	ctx              context.Context
	isWorkbook       bool
	options          Options
	theme            theme                // of the workbook, or of the slide that is being read
	parts            map[string]*zip.File // by lower-case name
	packed, unpacked uint64
	unpackedAhead    uint64
	text             int
	err              error
}

func openContainer(ctx context.Context, data []byte) (*container, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // nothing is written to disk
		return nil, fmt.Errorf("%w: not a valid zip or Office file, or cut short", document.ErrCorrupt)
	}
	f := &container{ctx: ctx, parts: map[string]*zip.File{}, packed: uint64(len(data))}
	for _, part := range archive.File {
		f.parts[strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/"))] = part
	}
	return f, nil
}

func (f *container) mainPart() string {
	for _, name := range []string{f.relations("").ofType("officeDocument"), "word/document.xml", "xl/workbook.xml", "ppt/presentation.xml"} {
		if f.has(name) {
			return name
		}
	}
	return ""
}

func (f *container) fail(err error) {
	if f.err == nil {
		f.err = err
	}
}

// spend counts n bytes of text against the limit.
func (f *container) spend(n int) {
	f.text += n
	if f.text > document.MaxText {
		f.fail(document.OverLimit("the document's text", document.MaxText))
	}
}

// spendOn counts a cell or a paragraph, which takes memory even if it is empty.
func (f *container) spendOn(text string) { f.spend(len(text) + cellCost) }

// isSound runs read, which reads a part that the document can do without, and
// reports whether that part was sound. Its damage does not fail the document.
func (f *container) isSound(read func()) bool {
	if f.err != nil {
		return false
	}
	read()
	if errors.Is(f.err, document.ErrCorrupt) {
		f.err = nil
		return false
	}
	return true
}

// lookAhead runs read, which reads parts only to learn what is behind some text.
// They are read again for their text, so what it unpacks is counted apart. Damage is
// left for that reading to find.
func (f *container) lookAhead(read func()) {
	f.unpacked, f.unpackedAhead = f.unpackedAhead, f.unpacked
	f.isSound(read)
	f.unpacked, f.unpackedAhead = f.unpackedAhead, f.unpacked
}

func (f *container) has(name string) bool { return f.parts[strings.ToLower(name)] != nil }

// bytes returns the whole of a part.
func (f *container) bytes(name string) ([]byte, error) {
	r, err := f.open(name)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	data, err := io.ReadAll(r)
	if err != nil {
		return nil, fmt.Errorf("%w: %q: %w", document.ErrCorrupt, name, err)
	}
	return data, nil
}

// optional is elements for a part that may be absent.
func (f *container) optional(name string) iter.Seq2[*xmlReader, element] {
	if !f.has(name) {
		return func(func(*xmlReader, element) bool) {}
	}
	return f.elements(name)
}

// elements yields the elements of a part as [xmlReader.inside] does, with the
// reader that is at each.
func (f *container) elements(name string) iter.Seq2[*xmlReader, element] {
	return func(yield func(*xmlReader, element) bool) {
		r, err := f.open(name)
		if err != nil {
			f.fail(err)
			return
		}
		defer r.Close()
		x := f.newXMLReader(name, r)
		for e := range x.inside() {
			if !yield(x, e) {
				return
			}
		}
	}
}

func (f *container) open(name string) (io.ReadCloser, error) {
	part := f.parts[strings.ToLower(name)]
	if part == nil {
		return nil, fmt.Errorf("%w: its part %q is missing", document.ErrCorrupt, name)
	}
	// The declared size can be trusted: archive/zip fails a part that outgrows it.
	const leastCost = 1 << 10 // an empty part can be opened over and over
	size := max(part.UncompressedSize64, leastCost)
	if size > MaxUnpacked-f.unpacked {
		return nil, document.OverLimit("the unpacked document", MaxUnpacked)
	}
	f.unpacked += size
	if f.unpacked > max(bombSize, bombRatio*f.packed) {
		return nil, fmt.Errorf("%w: it unpacks to over %d times its size, like a zip bomb", document.ErrTooLarge, bombRatio)
	}
	if part.Flags&1 != 0 {
		return nil, document.ErrEncrypted
	}
	r, err := part.Open()
	if err != nil {
		return nil, fmt.Errorf("%w: %q: %w", document.ErrCorrupt, name, err)
	}
	return r, nil
}

// A relation points from one part to another, or to a web address.
type relation struct{ kind, target string }

type relations map[string]relation // by id

func (f *container) relations(name string) relations {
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
