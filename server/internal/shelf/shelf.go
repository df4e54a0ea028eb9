package shelf

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shirabe-agent/shirabe/internal/background"
	"github.com/shirabe-agent/shirabe/internal/fair"
	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/internal/stored"
	"github.com/shirabe-agent/shirabe/tools/files"
)

// A shelf is what one process holds of one tenant's documents. It follows the database:
// within a tick, its runs see a change, and what was erased there is erased here.
type shelf struct {
	tenant string
	reader *reader
	shared *files.Shared
	tasks  *background.Group
	wake   background.Signal
	// onErase is called when one of the originals may be gone.
	onErase func()

	// users and lastUsed are guarded by the mutex of [Shelves].
	users    int
	lastUsed time.Time

	// loading is held while listings are brought up to date.
	loading sync.Mutex

	mu sync.Mutex
	// listings has the collections that runs have picked, by the number that each had then.
	listings map[int64]*listing
	// originals has the files that were handed out to be shown.
	originals map[stored.Key]bool
}

// A listing is the files of one collection, for all the runs that have picked it.
type listing struct {
	list atomic.Pointer[stored.List]
	// collection and revision are those of list, and are guarded by [shelf.loading].
	collection storage.Collection
	revision   storage.Revision
	// users is guarded by the shelf's mutex.
	users      int
	isIndexing atomic.Bool
}

func newShelf(ctx context.Context, tenant string, r *reader, onErase func()) *shelf {
	sh := &shelf{
		tenant:    tenant,
		reader:    r,
		tasks:     background.NewGroup(fair.WithOwner(ctx, tenant)),
		wake:      background.NewSignal(),
		onErase:   onErase,
		listings:  map[int64]*listing{},
		originals: map[stored.Key]bool{},
	}
	sh.shared = files.NewShared(sh.tasks.Context(), source{r, tenant})
	sh.tasks.Start(sh.follow)
	return sh
}

func (sh *shelf) close() error {
	sh.tasks.Stop()
	sh.onErase() // nothing watches its originals any more
	return sh.shared.Close()
}

// pick returns the listings of some collections, which are kept up to date until they
// are given to [shelf.putBack].
func (sh *shelf) pick(ctx context.Context, collections []storage.Collection) ([]*listing, error) {
	if len(collections) == 0 {
		return nil, nil
	}
	var picked []*listing
	sh.mu.Lock()
	for _, c := range collections {
		l := sh.listings[c.Num]
		if l == nil {
			l = &listing{collection: c}
			l.list.Store(stored.NewList(nil))
			sh.listings[c.Num] = l
		}
		l.users++
		picked = append(picked, l)
	}
	sh.mu.Unlock()
	if _, err := sh.load(ctx); err != nil {
		sh.putBack(picked)
		return nil, err
	}
	return picked, nil
}

func (sh *shelf) putBack(picked []*listing) {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	for _, l := range picked {
		l.users--
	}
}

// load brings the listings that are in use up to date, and returns the tenant's revisions.
func (sh *shelf) load(ctx context.Context) (map[int64]storage.Revision, error) {
	sh.loading.Lock()
	defer sh.loading.Unlock()
	parts := sh.reader.parts
	revisions, err := parts.Documents.Revisions(ctx, sh.tenant)
	if err != nil {
		return nil, err
	}
	if err := sh.followRemade(ctx, revisions); err != nil {
		return nil, err
	}
	for _, l := range sh.outdated(revisions) {
		documents, err := parts.Collections.Documents(ctx, l.collection, storage.DocumentFilter{})
		if err != nil {
			return nil, err
		}
		list := make([]stored.File, len(documents))
		for i, d := range documents {
			list[i] = sh.reader.fileOf(l.collection, d)
		}
		l.list.Store(stored.NewList(list))
		l.revision = revisions[l.collection.Num]
	}
	return revisions, nil
}

// followRemade moves the listing of a collection that was deleted under a run to the one
// that has been made with its name.
func (sh *shelf) followRemade(ctx context.Context, revisions map[int64]storage.Revision) error {
	var emptied []*listing
	sh.mu.Lock()
	for _, l := range sh.listings {
		if l.users > 0 && !l.collection.Offered && revisions[l.collection.Num].Count == 0 {
			emptied = append(emptied, l)
		}
	}
	sh.mu.Unlock()
	for _, l := range emptied {
		named, err := sh.reader.parts.Collections.Named(ctx, sh.tenant, l.collection.Name)
		if err != nil {
			return err
		}
		if len(named) > 0 && !named[0].Offered {
			l.collection = named[0]
		}
	}
	return nil
}

// outdated returns the listings that have to be loaded. It drops those of them that no
// run is using.
func (sh *shelf) outdated(revisions map[int64]storage.Revision) (inUse []*listing) {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	for num, l := range sh.listings {
		switch {
		case l.revision == revisions[l.collection.Num]:
		case l.users > 0:
			inUse = append(inUse, l)
		default:
			delete(sh.listings, num)
		}
	}
	return inUse
}

// indexMeanwhile starts to index a collection, unless that is under way. It goes on
// after the run that asked for it, for the next.
func (sh *shelf) indexMeanwhile(l *listing) {
	if !l.isIndexing.CompareAndSwap(false, true) {
		return
	}
	sh.tasks.Start(func(ctx context.Context) {
		defer l.isIndexing.Store(false)
		folder := sh.shared.Open(func() []*stored.List { return []*stored.List{l.list.Load()} })
		defer folder.Close()
		_, _ = folder.Index(ctx) // a search meets any failure again, and reports it
	})
}

// watch has onErase called when a file is erased.
func (sh *shelf) watch(key stored.Key) {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	sh.originals[key] = true
}

// follow keeps the shelf in step with the database, until ctx ends.
func (sh *shelf) follow(ctx context.Context) {
	failures := failures{log: sh.reader.log, task: "erasing removed documents"}
	var last sweep
	for sh.wake.WaitAtMost(ctx, tick) {
		failures.note(ctx, sh.sweep(ctx, &last))
	}
}

// A sweep is the files that were found to exist, and the revisions at that time.
type sweep struct {
	revisions map[int64]storage.Revision
	existing  map[stored.Key]bool
}

// sweep erases what is held of documents that no longer exist, and updates last.
func (sh *shelf) sweep(ctx context.Context, last *sweep) error {
	sh.mu.Lock()
	held := slices.AppendSeq(sh.shared.Held(), maps.Keys(sh.originals))
	isEmpty := len(held) == 0 && len(sh.listings) == 0
	sh.mu.Unlock()
	if isEmpty {
		return nil
	}
	revisions, err := sh.load(ctx)
	if err != nil {
		return err
	}
	if last.existing == nil || !maps.Equal(revisions, last.revisions) {
		*last = sweep{revisions, map[stored.Key]bool{}}
	}
	doubtful := slices.DeleteFunc(held, func(key stored.Key) bool { return last.existing[key] })
	if len(doubtful) == 0 {
		return nil
	}
	readings := make([]int64, len(doubtful))
	for i, key := range doubtful {
		readings[i] = key.Reading
	}
	names, err := sh.reader.parts.Documents.Names(ctx, readings)
	if err != nil {
		return err
	}
	for reading, ofReading := range names {
		for _, name := range ofReading {
			last.existing[stored.Key{Reading: reading, Name: name}] = true
		}
	}
	gone := slices.DeleteFunc(doubtful, func(key stored.Key) bool { return last.existing[key] })
	if len(gone) > 0 {
		sh.erase(ctx, gone)
	}
	return nil
}

func (sh *shelf) erase(ctx context.Context, keys []stored.Key) {
	sh.mu.Lock()
	for _, key := range keys {
		delete(sh.originals, key)
	}
	sh.mu.Unlock()
	sh.onErase()
	sh.shared.Erase(ctx, keys)
}
