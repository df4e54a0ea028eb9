package files

import (
	"context"
	"path"
	"time"

	"github.com/shirabe-agent/shirabe/evidence/index"
)

// A search first looks for changes in the folder. Over smallFolder files that
// costs more than the search, so the later searches for one message do so only after
// rescanPerFile a file.
const (
	smallFolder   = 1000
	rescanPerFile = 2 * time.Millisecond
)

// Hit is a passage that a search found.
type Hit struct {
	// Source is the path of the file, as read_file takes it.
	Source string `json:"source"`
	// Page counts from 1, and is 0 in a document without pages.
	Page int `json:"page"`
	// Text has the caption, unit and header of its table before it, if it is in one.
	Text string `json:"text"`
}

// Search returns up to limit passages that match query, best first. The query
// is plain text, in Japanese or English. It searches the files as they are now.
func (f *Folder) Search(ctx context.Context, query string, limit int) ([]Hit, error) {
	hits, _, err := f.SearchIn(ctx, "", query, limit)
	return hits, err
}

// SearchIn is [Folder.Search] within a file, a folder or a glob, and says what it
// covered. It reads no other file. An empty path means all the files, and
// one that matches none is a [shirabe.ErrInvalid].
func (f *Folder) SearchIn(ctx context.Context, path, query string, limit int) ([]Hit, Summary, error) {
	found, err := f.search(ctx, request{query: query, path: path, limit: limit, asked: time.Now()})
	if err != nil {
		return nil, Summary{}, err
	}
	hits := make([]Hit, len(found.hits))
	for i, h := range found.hits {
		hits[i] = Hit{h.Name, h.Page, h.Lead + h.Text}
	}
	return hits, found.summary, nil
}

type request struct {
	query, path string
	limit       int
	// patience is how long to wait for many files to be indexed. Zero means for ever.
	patience time.Duration
	// asked is when the question was put. Whatever was saved before then is searched.
	asked time.Time
}

type findings struct {
	hits    []hit
	summary Summary
	whole   bool
}

// finishedScan is the last scan of the whole folder.
type finishedScan struct {
	index   *index.Index
	began   time.Time
	ended   time.Time
	summary Summary
}

// isRecent reports whether a search of x can do without another scan.
func (s *finishedScan) isRecent(x *index.Index, asked time.Time) bool {
	if s == nil || s.index != x || s.began.Before(asked) {
		return false
	}
	files := s.summary.Files + len(s.summary.Skipped)
	return files > smallFolder && time.Since(s.ended) < time.Duration(files)*rescanPerFile
}

func (f *Folder) search(ctx context.Context, r request) (found findings, err error) {
	within, err := f.scopeOf(ctx, r.path)
	if err != nil {
		return found, err
	}
	found.whole = within.whole
	err = f.catalog.use(ctx, func(x *index.Index) error {
		q := index.Query{Text: r.query, Limit: r.limit}
		if last := f.lastScan.Load(); within.whole && last.isRecent(x, r.asked) {
			found.summary = last.summary
			isCurrent, err := f.ask(ctx, x, q, within, &found)
			if err != nil || isCurrent {
				return err
			}
		}
		s, err := f.updateFor(ctx, x, within, r.patience)
		if err != nil {
			return err
		}
		found.summary = s.summary()
		// A shared index also has the files of other folders.
		if !within.whole || found.summary.Pending > 0 || f.shared != nil {
			q.Within = s.indexed()
		}
		_, err = f.ask(ctx, x, q, within, &found)
		return err
	})
	return found, err
}

// updateFor always waits for a single file, since nothing can be found without it.
func (f *Folder) updateFor(ctx context.Context, x *index.Index, within scope, patience time.Duration) (*survey, error) {
	switch {
	case patience == 0 || len(within.files) == 1:
		return f.update(ctx, x, within)
	case f.shared != nil:
		return f.updateShared(ctx, x, within, patience)
	}
	return f.updateWithin(ctx, x, within, patience)
}

// ask puts the index's hits in found, renamed from real paths to locations. It
// drops those whose file is gone or hidden, and reports whether every file is
// still as it was read.
func (f *Folder) ask(ctx context.Context, x *index.Index, q index.Query, within scope, found *findings) (isCurrent bool, err error) {
	hits, err := x.Search(ctx, q)
	if err != nil {
		return false, err
	}
	found.hits = nil
	isCurrent = true
	for _, h := range hits {
		e, err := f.findIndexed(h.Name, within)
		isCurrent = isCurrent && err == nil && sameStamp(h.Stamp, f.stamp(e))
		if err == nil {
			h.Name = e.location()
			found.hits = append(found.hits, hit{h, e})
		}
	}
	return isCurrent, nil
}

// findIndexed finds a file by its name in the index. Stored copies of a file share that
// name, so it takes the one that was searched.
func (f *Folder) findIndexed(name string, within scope) (entry, error) {
	for _, e := range within.files {
		if e.stored != nil && e.indexName() == name {
			return e, nil
		}
	}
	return f.tree.findIndexed(name)
}

// findIndexed finds a real path in the innermost root that has it, as a walk does.
func (roots diskTree) findIndexed(realPath string) (entry, error) {
	var owner *root
	var pathInOwner string
	for _, r := range roots {
		if p, ok := inside(r.whole, realPath); ok && (owner == nil || len(r.whole) > len(owner.whole)) {
			owner, pathInOwner = r, path.Join(r.only, p)
		}
	}
	if owner == nil {
		return entry{}, errOutside
	}
	return owner.find(pathInOwner)
}
