// Package files gives Claude tools to list, search, read and look at folders and
// files that you choose.
//
// The tools cannot leave those roots. Within them they never show .git, files
// that git ignores, or files whose names mark them as secret, and they mask the
// keys, tokens and passwords in the rest. They write nothing there.
package files

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/background"
	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/internal/query"
)

// Options adjust a [Folder]. The zero value works.
type Options struct {
	// Encoding is that of text files which are not UTF-8 and do not declare
	// their own, such as "shift_jis". Without it they are refused, by name.
	Encoding string
	// Progress is called, by one goroutine at a time, as new and changed files
	// are read into the index. That can be in the background, until the Folder is
	// closed. It must not call the Folder.
	Progress func(done, total int)
	// Base is the folder that relative roots start from. Empty means the current one.
	Base string
	// CacheDir is where shirabe/index is made, to keep the search index in.
	// Empty means [os.UserCacheDir].
	CacheDir string
	// NoCache keeps no text once the Folder is closed, so each Folder reads the files
	// afresh. Its index is in a temporary file that no exit leaves behind.
	NoCache bool
	// Unrooted has a file known by its path in its root alone, which keeps a
	// server's own paths out of results. It is for a single folder.
	Unrooted bool
}

// Folder is a set of roots that Claude can read. It is safe for concurrent use.
type Folder struct {
	tree tree
	// A folder has either roots, or what it shares with others of stored files.
	roots   []*root
	shared  *Shared
	options Options

	// cache returns the folder of the index and the kept documents, or "" if there is none.
	cache    func() string
	catalog  *catalog
	readings *readings
	tables   *query.Database
	// background runs the scans, and parsing the work that readings wait for.
	background, parsing *background.Group

	// scanning holds a token during a scan of the whole folder. It is a lock that a
	// context can stop waiting for.
	scanning          chan struct{}
	scansInBackground atomic.Bool
	lastScan          atomic.Pointer[finishedScan]
	// patience is how long search_files waits for a scan.
	patience time.Duration
}

// Open opens roots, each a folder or a single file. It reads no document and
// leaves the index for the first search. Its errors match [shirabe.ErrInvalid].
//
// A file is known by its root, as given here, joined with its path in the root.
func Open(roots []string, o Options) (*Folder, error) {
	if len(roots) == 0 {
		return nil, shirabe.Invalid("no folder to read; name a folder or a file")
	}
	if err := extract.CheckEncoding(o.Encoding); err != nil {
		return nil, shirabe.Invalid("%w", err)
	}
	const mostTexts = 4
	f := &Folder{
		options:    o,
		catalog:    new(catalog),
		readings:   &readings{most: mostTexts},
		tables:     query.New(),
		background: background.NewGroup(context.Background()),
		scanning:   make(chan struct{}, 1),
		patience:   searchPatience,
	}
	f.parsing = f.background
	for _, name := range roots {
		r, err := openRoot(name, o.Base)
		if err != nil {
			_ = f.Close() // nothing was written
			return nil, shirabe.Invalid("cannot read %q: %w", name, cause(err))
		}
		if slices.ContainsFunc(f.roots, func(other *root) bool { return other.whole == r.whole }) {
			_ = r.dir.Close()
			continue
		}
		if o.Unrooted {
			r.name = "."
		}
		f.roots = append(f.roots, r)
	}
	f.tree = diskTree(f.roots)
	f.cache = sync.OnceValue(func() string { return openCache(o.CacheDir, f.roots) })
	if o.NoCache {
		f.cache = noCache
	}
	f.catalog.cache, f.catalog.name = f.cache, indexName(f.roots)
	return f, nil
}

// Tools returns read_file, list_files, search_files, grep_files, view_page and
// query_tables.
func (f *Folder) Tools() []shirabe.Tool {
	return []shirabe.Tool{f.ReadFile(), f.ListFiles(), f.SearchFiles(), f.GrepFiles(), f.ViewPage(), f.QueryTables()}
}

// Close stops any indexing in the background, and releases the roots and the index.
func (f *Folder) Close() error {
	f.background.Stop()
	if f.shared != nil {
		return nil
	}
	f.tables.Close()
	errs := []error{f.catalog.close()}
	for _, r := range f.roots {
		errs = append(errs, r.dir.Close())
	}
	return errors.Join(errs...)
}
