package files

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"maps"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/shirabe-agent/shirabe/evidence"
	"github.com/shirabe-agent/shirabe/evidence/index"
)

const (
	// A batch is stored in one transaction, so it is the most that a kill loses.
	batchBytes = 6 << 20
	batchTime  = 5 * time.Second

	// Reading runs ahead of storing by at most this much, or by one large file.
	aheadFiles = 256
	aheadBytes = 16 << 20
)

// inPart begins the problem of a file whose other pages are searched.
const inPart = "in part: "

// Summary says what a search covers.
type Summary struct {
	// Files counts the files whose text is searched.
	Files int
	// Skipped lists, by path, those that could not be read, or not all of. It leaves
	// out secret and ignored files, whose names are not shown either.
	Skipped []Skip
}

// Skip is a file or folder that is not searched, and why.
type Skip struct{ Path, Reason string }

// Index brings the index up to date, reading only new and changed files. A
// search does that too; call Index to do it ahead of time, or for the summary.
// A file that cannot be read is no error. If ctx ends, most of the work is kept.
func (f *Folder) Index(ctx context.Context) (summary Summary, err error) {
	err = f.withIndex(ctx, func(c *catalog) error {
		if err := f.scan(ctx, c); err != nil {
			return err
		}
		summary = Summary{c.summary.Files, slices.Clone(c.summary.Skipped)}
		return nil
	})
	return summary, err
}

// scan compares the folder with the index, and stores the difference.
func (f *Folder) scan(ctx context.Context, c *catalog) error {
	c.scanned, c.summary = time.Time{}, Summary{}
	unseen, err := c.index.States()
	if err != nil {
		return err
	}
	var changed []entry
	w := walker{roots: f.roots}
	w.skip = func(location string, reason error) { c.summary.add(location, reason.Error()) }
	w.file = func(e entry) {
		name := e.realPath()
		if state := unseen[name]; sameStamp(state.Stamp, f.stamp(e)) {
			c.summary.add(e.location(), state.Problem)
		} else {
			changed = append(changed, e)
		}
		delete(unseen, name)
	}
	if err := w.walkAll(ctx); err != nil {
		return err
	}
	if len(unseen) > 0 {
		if err := c.index.Update(ctx, nil, slices.Collect(maps.Keys(unseen))); err != nil {
			return err
		}
	}
	if err := f.store(ctx, c, changed); err != nil {
		return err
	}
	slices.SortFunc(c.summary.Skipped, func(a, b Skip) int { return strings.Compare(a.Path, b.Path) })
	c.scanned = time.Now()
	return nil
}

func (s *Summary) add(location, problem string) {
	if problem == "" || strings.HasPrefix(problem, inPart) {
		s.Files++
	}
	if problem != "" {
		s.Skipped = append(s.Skipped, Skip{location, problem})
	}
}

// store reads files into the index, in batches.
func (f *Folder) store(ctx context.Context, c *catalog, files []entry) error {
	var batch []index.Document
	size, started := 0, time.Now()
	for i, doc := range f.readAhead(ctx, files) {
		c.summary.add(files[i].location(), doc.Problem)
		batch = append(batch, doc)
		for _, p := range doc.Passages {
			size += len(p.Text)
		}
		if size >= batchBytes || time.Since(started) > batchTime || i == len(files)-1 {
			if err := c.index.Update(ctx, batch, nil); err != nil {
				return err
			}
			batch, size, started = nil, 0, time.Now()
		}
		if f.options.Progress != nil {
			f.options.Progress(i+1, len(files))
		}
	}
	return ctx.Err()
}

// readAhead reads files in parallel and yields them in order, so that equal
// passages rank alike in every run. It stops early if ctx ends.
func (f *Folder) readAhead(ctx context.Context, files []entry) iter.Seq2[int, index.Document] {
	weight := func(e entry) int64 { return min(e.info.Size(), aheadBytes) }
	return func(yield func(int, index.Document) bool) {
		var wg sync.WaitGroup
		defer wg.Wait()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		cores := make(chan struct{}, runtime.GOMAXPROCS(0))
		var ahead []chan index.Document
		var bytes int64
		for i, e := range files {
			for next := i + len(ahead); next < len(files) && len(ahead) < aheadFiles && bytes+weight(files[next]) <= aheadBytes; next++ {
				result := make(chan index.Document, 1)
				ahead, bytes = append(ahead, result), bytes+weight(files[next])
				wg.Go(func() {
					cores <- struct{}{}
					result <- f.prepare(ctx, files[next])
					<-cores
				})
			}
			if doc := <-ahead[0]; ctx.Err() != nil || !yield(i, doc) {
				return
			}
			ahead, bytes = ahead[1:], bytes-weight(e)
		}
	}
}

// prepare turns a file into passages, or into the reason why it has none.
func (f *Folder) prepare(ctx context.Context, e entry) index.Document {
	letSettle(e.info)
	d := index.Document{Name: e.realPath(), State: index.State{Stamp: f.stamp(e)}}
	doc, err := f.extract(ctx, e)
	if err != nil {
		d.Problem = cause(err).Error()
		if _, ok := errors.AsType[*fs.PathError](err); ok || errors.Is(err, errChanged) {
			d.Stamp = unsettled // the fault is not the document's, so try again next time
		}
		return d
	}
	if doc.Unread != "" {
		d.Problem = inPart + doc.Unread
	}
	d.Title, d.Date = doc.Title, doc.Date
	d.Keywords = doc.Title + " " + strings.TrimSuffix(e.path, path.Ext(e.path))
	for i, text := range doc.Pages {
		p := index.Passage{Line: 1}
		if doc.Paged {
			p.Page = i + 1
		}
		for _, p.Text = range evidence.Passages(text) {
			gap := strings.Index(text, p.Text) // white space that is in no passage
			p.Line += strings.Count(text[:gap], "\n")
			d.Passages = append(d.Passages, p)
			p.Line += strings.Count(p.Text, "\n")
			text = text[gap+len(p.Text):]
		}
	}
	return d
}
