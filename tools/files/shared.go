package files

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/shirabe-agent/shirabe/evidence/index"
	"github.com/shirabe-agent/shirabe/internal/background"
	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/internal/fair"
	"github.com/shirabe-agent/shirabe/internal/query"
	"github.com/shirabe-agent/shirabe/internal/stored"
)

// Shared is how package server gives the tools a tenant's documents. Other programs
// use [Open].
//
// It has one search index, the loaded tables and the latest texts, for all the folders
// that are opened from it. The index is in a file without a name, so that no exit leaves
// it behind. It is safe for concurrent use.
type Shared struct {
	source   stored.Source
	catalog  catalog
	readings readings
	tables   *query.Database
	// fetching gets the texts, which a folder may be closed without waiting for.
	fetching *background.Group
	indexed  indexed
	// batches bounds the texts that are in memory to be indexed.
	batches *fair.Pool

	mu sync.Mutex
	// held has each file of which something may be kept, and whether a query has read it.
	held map[stored.Key]bool
}

// NewShared returns one that holds nothing yet. The values of ctx go with its work.
func NewShared(ctx context.Context, source stored.Source) *Shared {
	const mostTexts = 64  // many runs each read a few
	const mostBatches = 2 // the index takes one at a time
	return &Shared{
		batches:  fair.NewPool(mostBatches, 0),
		source:   source,
		catalog:  catalog{cache: noCache},
		readings: readings{most: mostTexts},
		tables:   query.New(),
		fetching: background.NewGroup(ctx),
		held:     map[stored.Key]bool{},
	}
}

// Open returns a folder of the files in some lists, and of no others. It calls lists
// each time that it needs them.
func (s *Shared) Open(lists func() []*stored.List) *Folder {
	return &Folder{
		tree:       storedTree(lists),
		shared:     s,
		cache:      noCache,
		catalog:    &s.catalog,
		readings:   &s.readings,
		tables:     s.tables,
		parsing:    s.fetching,
		background: background.NewGroup(s.fetching.Context()),
		patience:   searchPatience,
	}
}

// Read is [stored.Source.Read], but shares the latest texts with the folders. What it
// returns must not be changed.
func (s *Shared) Read(ctx context.Context, file *stored.File) (extract.Document, error) {
	folder := s.Open(func() []*stored.List { return nil })
	defer folder.Close()
	doc, err := folder.document(ctx, storedEntry(file))
	if err != nil {
		return extract.Document{}, err
	}
	return doc.Document, nil
}

// hold notes that something of a file is kept. It must come after the keeping, so
// that an erasure in between is followed by another.
func (s *Shared) hold(key stored.Key, isQueried bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held[key] = s.held[key] || isQueried
}

// Held returns the files of which something may be kept.
func (s *Shared) Held() []stored.Key {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.held))
}

// Erase removes all that is kept of some files. If one is being read just now, it is
// among [Shared.Held] again afterwards.
func (s *Shared) Erase(ctx context.Context, keys []stored.Key) {
	names := make([]string, len(keys))
	wasQueried := false
	s.mu.Lock()
	for i, key := range keys {
		names[i] = key.String()
		wasQueried = wasQueried || s.held[key]
		delete(s.held, key)
	}
	s.mu.Unlock()

	s.readings.forget(func(v version) bool { return slices.Contains(names, v.name) })
	if s.catalog.isOpen() {
		// An index that fails is discarded, which erases them as well.
		_ = s.catalog.use(ctx, func(x *index.Index) error { return s.indexed.erase(ctx, x, names) })
	}
	if wasQueried {
		s.tables.Close()
	}
}

// Rest frees the texts in memory. They are fetched again when they are needed.
func (s *Shared) Rest() { s.readings.forget(func(version) bool { return true }) }

// IndexBytes returns about how much of the disk the index takes.
func (s *Shared) IndexBytes() int64 { return s.indexed.bytes.Load() }

// Close erases all that is kept. The folders must be closed first.
func (s *Shared) Close() error {
	s.fetching.Stop()
	s.tables.Close()
	return s.catalog.close()
}
