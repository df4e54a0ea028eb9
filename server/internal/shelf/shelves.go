// Package shelf is where one process of a server reads its tenants' documents.
//
// The database has each document's bytes and, once any process has parsed it, its
// text. What a process adds to that is a search index and loaded tables for each
// tenant, which all of the tenant's runs share. Those have no name on the disk, so they
// end with the process however it ends, and they are built again from the database.
//
// Nothing is shared between tenants.
package shelf

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/shirabe-agent/shirabe/internal/background"
	"github.com/shirabe-agent/shirabe/internal/pause"
	"github.com/shirabe-agent/shirabe/internal/storage"
)

const (
	// tick is how often a process looks for what the others have changed.
	tick = 2 * time.Second

	// The shelves that no run is using are closed, oldest first, while there are more
	// than maxShelves in all, or their indexes have more than maxIndexBytes.
	maxShelves    = 64
	maxIndexBytes = 4 << 30
)

// Config describes [Shelves].
type Config struct {
	Parts *storage.Parts
	// Encoding is that of text which is not UTF-8, and whose sender named none.
	Encoding string
	Offers   []Offer
	Log      *slog.Logger
}

// Shelves has a shelf for each tenant whose documents are in use. It is safe for
// concurrent use.
type Shelves struct {
	parts  *storage.Parts
	log    *slog.Logger
	offers offers
	reader *reader

	tasks    *background.Group
	backlogs *backlogs

	mu       sync.Mutex
	byTenant map[string]*shelf
	onErase  []func(tenant string)
}

// New starts to read, in the background, the documents that wait for that. It goes
// on until [Shelves.Close]. A mistake in an offer matches [shirabe.ErrInvalid].
func New(ctx context.Context, cfg Config) (*Shelves, error) {
	offers, err := newOffers(ctx, cfg)
	if err != nil {
		return nil, err
	}
	s := &Shelves{parts: cfg.Parts, log: cfg.Log, offers: offers, byTenant: map[string]*shelf{}}
	s.tasks = background.NewGroup(context.WithoutCancel(ctx))
	s.reader = newReader(cfg, offers, s.tasks)
	s.backlogs = newBacklogs(s.reader)
	s.tasks.Start(s.backlogs.run)
	s.tasks.Start(s.closeSurplus)
	for _, o := range offers {
		s.tasks.Start(func(ctx context.Context) { o.run(ctx, s.backlogs.wake.Raise) })
	}
	return s, nil
}

// Close stops all work, and erases what this process holds. Runs must have stopped.
func (s *Shelves) Close() error {
	s.tasks.Stop()
	s.mu.Lock()
	all := s.byTenant
	s.byTenant = map[string]*shelf{}
	s.mu.Unlock()
	var errs []error
	for _, sh := range all {
		errs = append(errs, sh.close())
	}
	return errors.Join(errs...)
}

// OnErase has f called when a document that [Shelves.Original] gave may be gone.
func (s *Shelves) OnErase(f func(tenant string)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.onErase = append(s.onErase, f)
}

func (s *Shelves) tellOfErasure(tenant string) {
	s.mu.Lock()
	listeners := s.onErase
	s.mu.Unlock()
	for _, f := range listeners {
		f(tenant)
	}
}

// Changed has this process act now on a change to a tenant's documents. The others
// find it by themselves.
func (s *Shelves) Changed(tenant string) {
	s.backlogs.wake.Raise()
	s.mu.Lock()
	defer s.mu.Unlock()
	if sh := s.byTenant[tenant]; sh != nil {
		sh.wake.Raise()
	}
}

// Await returns what came of reading a document, and reads it if nobody has begun to.
// The reading goes on if ctx ends.
func (s *Shelves) Await(ctx context.Context, tenant string, upload storage.Document) (storage.Outcome, error) {
	if upload.Reading.Status != storage.StatusReading {
		return upload.Reading.Outcome, nil
	}
	file := s.reader.fileOf(storage.Collection{}, upload)
	return s.reader.await(ctx, tenant, &file)
}

// borrow returns a tenant's shelf, which stays open until giveBack is called.
func (s *Shelves) borrow(tenant string) (sh *shelf, giveBack func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	sh = s.byTenant[tenant]
	if sh == nil {
		sh = newShelf(s.tasks.Context(), tenant, s.reader, func() { s.tellOfErasure(tenant) })
		s.byTenant[tenant] = sh
	}
	sh.users++
	return sh, sync.OnceFunc(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		sh.users--
		sh.lastUsed = time.Now()
	})
}

// closeSurplus keeps the shelves within their bounds, until ctx ends.
func (s *Shelves) closeSurplus(ctx context.Context) {
	for pause.For(ctx, tick) == nil {
		for _, sh := range s.takeSurplus() {
			if err := sh.close(); err != nil {
				s.log.ErrorContext(ctx, "a search index could not be closed", "tenant", sh.tenant, "error", err)
			}
		}
	}
}

// takeSurplus removes the shelves that are to be closed, and has the idle ones rest.
func (s *Shelves) takeSurplus() (surplus []*shelf) {
	const restAfter = time.Minute
	s.mu.Lock()
	defer s.mu.Unlock()
	all := slices.SortedFunc(maps.Values(s.byTenant), func(a, b *shelf) int { return a.lastUsed.Compare(b.lastUsed) })
	var bytes int64
	for _, sh := range all {
		bytes += sh.shared.IndexBytes()
	}
	for _, sh := range all {
		switch {
		case sh.users > 0:
		case len(s.byTenant) > maxShelves || bytes > maxIndexBytes && sh != all[len(all)-1]:
			bytes -= sh.shared.IndexBytes()
			delete(s.byTenant, sh.tenant)
			surplus = append(surplus, sh)
		case time.Since(sh.lastUsed) > restAfter:
			sh.shared.Rest()
		}
	}
	return surplus
}
