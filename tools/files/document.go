package files

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/shirabe-agent/shirabe/evidence/index"
	model "github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/internal/sourcecode"
)

const maxTitleRunes = 200

// document is the text of one version of a file, with its secrets masked.
type document struct {
	extract.Document
	version
}

func (d *document) model() *model.Document { return &d.Document.Document }

// pageNumber is that of a source, which is zero in a document without pages.
func (d *document) pageNumber(page int) int {
	if !d.Paged {
		return 0
	}
	return page
}

// state is what the index knows of d. It holds on to none of the text.
func (d *document) state() index.State {
	state := index.State{Stamp: d.stamp, Title: strings.Clone(d.Title), Pages: d.pageNumber(len(d.Pages)), Masked: d.Masked.Count}
	if d.Unread != "" {
		state.Problem = inPart + d.Unread
	}
	return state
}

// version is a file as it was at one time.
type version struct {
	// name is the file's in the index.
	name  string
	stamp int64
}

func (f *Folder) version(e entry) version { return version{e.indexName(), f.stamp(e)} }

// document returns the text of a file, which is parsed only if it is not kept. A
// parse that has begun is finished and kept even if ctx ends, for the next call.
func (f *Folder) document(ctx context.Context, e entry) (*document, error) {
	const worthRemembering = 256 << 10
	if e.stored == nil && isPlain(e.path) && e.info.Size() < worthRemembering {
		return f.parse(ctx, e, f.version(e))
	}
	letSettle(e)
	v := f.version(e)
	r, isNew := f.readings.get(v)
	read := func(ctx context.Context) {
		f.readings.finish(r, f.recallOrParse(ctx, e, v))
		if e.stored != nil {
			f.shared.hold(e.stored.Key, false)
		}
	}
	if isNew && !f.parsing.Start(read) {
		f.readings.finish(r, outcome{err: fs.ErrClosed})
	}
	select {
	case <-r.done:
		return r.doc, r.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// isPlain reports whether a name is that of text which is read as fast as a copy of it.
func isPlain(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case "", ".txt", ".md", ".rst", ".log", ".csv", ".tsv", ".json", ".jsonl", ".yaml", ".yml", ".toml":
		return true
	}
	return sourcecode.Is(name)
}

func (f *Folder) recallOrParse(ctx context.Context, e entry, v version) outcome {
	if isPlain(e.path) || v.stamp == unsettled || f.cache() == "" {
		doc, err := f.parse(ctx, e, v)
		return outcome{doc, err}
	}
	if doc, err := loadKept(f.cache(), v); err == nil {
		return outcome{doc: doc}
	}
	doc, err := f.parse(ctx, e, v)
	if err == nil && (doc.Paged || !doc.Verbatim) {
		_ = keep(f.cache(), doc) // without a copy it is only parsed again
	}
	return outcome{doc, err}
}

func (f *Folder) parse(ctx context.Context, e entry, v version) (*document, error) {
	doc, err := f.extract(ctx, e)
	if err != nil {
		return nil, err
	}
	if len(doc.Title) > maxTitleRunes {
		doc.Title = fmt.Sprintf("%.*s", maxTitleRunes, doc.Title) // it goes with every passage
	}
	return &document{doc, v}, nil
}

func (f *Folder) extract(ctx context.Context, e entry) (extract.Document, error) {
	if e.stored != nil {
		return f.shared.source.Read(ctx, e.stored)
	}
	file, err := e.open()
	if err != nil {
		return extract.Document{}, err
	}
	defer file.Close()
	return extract.Read(ctx, file, extract.FileOptions(e.path, f.options.Encoding))
}

// encoding returns that of a file's text, if it is not UTF-8.
func (f *Folder) encoding(e entry) string {
	if e.stored != nil {
		return e.stored.Encoding
	}
	return f.options.Encoding
}

// open returns a reader of a file as it is, with its secrets.
func (f *Folder) open(ctx context.Context, e entry) (io.ReadCloser, error) {
	if e.root != nil {
		return e.open()
	}
	data, err := f.bytes(ctx, e)
	return io.NopCloser(bytes.NewReader(data)), err
}

// bytes returns a file as it is, with its secrets.
func (f *Folder) bytes(ctx context.Context, e entry) ([]byte, error) {
	switch {
	case e.info.Size() > extract.MaxBytes:
		return nil, fmt.Errorf("%w: the file is over %d MiB", extract.ErrTooLarge, extract.MaxBytes>>20)
	case e.info.IsDir():
		return nil, errSpecial
	case e.stored != nil:
		return f.shared.source.Bytes(ctx, e.stored)
	}
	file, err := e.open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, extract.MaxBytes))
}

// readings are the documents being read, and the last few that were. Everyone who
// asks for one of them shares it.
type readings struct {
	// most is how many are kept.
	most int

	mu sync.Mutex
	// all is in order of use, the latest last.
	all []*reading
}

type reading struct {
	version version
	done    chan struct{}
	outcome
}

type outcome struct {
	doc *document
	err error
}

// get returns the reading of a version. If it is new, the caller must finish it.
func (rs *readings) get(v version) (r *reading, isNew bool) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	i := slices.IndexFunc(rs.all, func(r *reading) bool { return r.version == v && v.stamp != unsettled })
	if i < 0 {
		r = &reading{version: v, done: make(chan struct{})}
	} else {
		r = rs.all[i]
		rs.all = slices.Delete(rs.all, i, i+1)
	}
	rs.all = append(rs.all, r)
	return r, i < 0
}

// finish hands over an outcome, and lets go of the failures and the oldest documents.
func (rs *readings) finish(r *reading, o outcome) {
	const mostBytes = 32 << 20
	rs.mu.Lock()
	defer rs.mu.Unlock()
	r.outcome = o
	close(r.done)
	documents, size := 0, 0
	for i, other := range slices.Backward(rs.all) {
		if other.doc != nil {
			documents++
			size += other.doc.Size()
		}
		isSurplus := other.doc != nil && other != r && (documents > rs.most || size > mostBytes)
		if other.err != nil || isSurplus {
			rs.all = slices.Delete(rs.all, i, i+1)
		}
	}
}

// forget lets go of some documents. Those that are being read are not among them.
func (rs *readings) forget(isMeant func(version) bool) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	rs.all = slices.DeleteFunc(rs.all, func(r *reading) bool { return r.doc != nil && isMeant(r.version) })
}
