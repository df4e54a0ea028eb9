package shelf

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/internal/spec"
	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/internal/stored"
	"github.com/shirabe-agent/shirabe/tools/files"
)

// Open returns a run's documents as a folder, until release is called. It has the uploads
// at its top, and a subfolder for each collection. Nothing is copied or read for it.
//
// An error matches [shirabe.ErrInvalid] if the run cannot go on here, and otherwise
// [shirabe.ErrJournal], so that the run is taken up again.
func (s *Shelves) Open(ctx context.Context, tenant string, uploads []storage.Upload, picked []spec.Collection) (_ *files.Folder, release func(), err error) {
	defer func() {
		if err != nil && !errors.Is(err, shirabe.ErrInvalid) {
			err = fmt.Errorf("%w: %w", shirabe.ErrJournal, err)
		}
	}()
	own, err := s.listUploads(ctx, tenant, uploads)
	if err != nil {
		return nil, nil, err
	}
	collections, err := s.findPicked(ctx, tenant, picked)
	if err != nil {
		return nil, nil, err
	}
	sh, giveBack := s.borrow(tenant)
	listings, err := sh.pick(ctx, collections)
	if err != nil {
		giveBack()
		return nil, nil, err
	}
	for _, l := range listings {
		sh.indexMeanwhile(l)
	}
	folder := sh.shared.Open(func() []*stored.List {
		lists := []*stored.List{own}
		for _, l := range listings {
			lists = append(lists, l.list.Load())
		}
		return lists
	})
	return folder, func() {
		_ = folder.Close() // one that is shared has nothing of its own that could fail
		sh.putBack(listings)
		giveBack()
	}, nil
}

func (s *Shelves) listUploads(ctx context.Context, tenant string, uploads []storage.Upload) (*stored.List, error) {
	var list []stored.File
	for _, u := range uploads {
		d, err := s.parts.Uploads.Describe(ctx, tenant, u.ID)
		if errors.Is(err, storage.ErrNoDocument) {
			return nil, shirabe.Invalid("there is no document %.40q; upload it again", u.ID)
		}
		if err != nil {
			return nil, err
		}
		file := s.reader.fileOf(storage.Collection{}, d)
		file.Path = u.Name // the run may have numbered it
		list = append(list, file)
	}
	return stored.NewList(list), nil
}

// findPicked leaves out the collections that have been deleted.
func (s *Shelves) findPicked(ctx context.Context, tenant string, picked []spec.Collection) (found []storage.Collection, err error) {
	for _, p := range picked {
		c, err := s.Find(ctx, tenant, p.Name)
		isMissing := errors.Is(err, storage.ErrNoCollection)
		switch {
		case isMissing && p.Offered && !p.Gone:
			return nil, shirabe.Invalid("the collection %q is not offered by the worker that took this run; ask the operator to offer it on every worker", p.Name)
		case isMissing:
			continue
		case err != nil:
			return nil, err
		}
		if err := s.CatchUp(ctx, tenant, c); err != nil {
			return nil, err
		}
		found = append(found, c)
	}
	return found, nil
}

// Collections returns those that a tenant has, in order of name.
func (s *Shelves) Collections(ctx context.Context, tenant string) ([]storage.Collection, error) {
	all, err := s.parts.Collections.List(ctx, tenant)
	return s.visible(tenant, all), err
}

// Find returns the one of [Shelves.Collections] that has a name, or [storage.ErrNoCollection].
func (s *Shelves) Find(ctx context.Context, tenant, name string) (storage.Collection, error) {
	named, err := s.parts.Collections.Named(ctx, tenant, name)
	if err != nil {
		return storage.Collection{}, err
	}
	named = s.visible(tenant, named)
	if len(named) == 0 {
		return storage.Collection{}, storage.NoCollection(name)
	}
	return named[0], nil
}

// visible drops the folders that this process does not offer to the tenant, and those
// that have the name of a collection of the tenant's own.
func (s *Shelves) visible(tenant string, all []storage.Collection) []storage.Collection {
	all = slices.DeleteFunc(all, func(c storage.Collection) bool { return c.Offered && s.offers.find(tenant, c.Name) == nil })
	return slices.CompactFunc(all, func(a, b storage.Collection) bool {
		return storage.FoldCollectionName(a.Name) == storage.FoldCollectionName(b.Name)
	})
}

// CatchUp waits until the database lists an operator's folder as it is. It does nothing
// for any other collection. Its only error is that of ctx.
func (s *Shelves) CatchUp(ctx context.Context, tenant string, c storage.Collection) error {
	if !c.Offered {
		return nil
	}
	return s.offers.find(tenant, c.Name).catchUp(ctx)
}

// Original returns a document of a collection or, with the zero collection, an upload,
// and where to get it. Its erasure is told to [Shelves.OnErase].
func (s *Shelves) Original(tenant string, c storage.Collection, d storage.Document) (*stored.File, stored.Source) {
	sh, giveBack := s.borrow(tenant)
	defer giveBack()
	file := s.reader.fileOf(c, d)
	sh.watch(file.Key)
	return &file, shelvedSource{source{s.reader, tenant}, s}
}

// A shelvedSource reads through the tenant's shelf. Many looks at a long document then
// share one copy of its text, with each other and with the runs.
type shelvedSource struct {
	source
	shelves *Shelves
}

func (s shelvedSource) Read(ctx context.Context, f *stored.File) (extract.Document, error) {
	sh, giveBack := s.shelves.borrow(s.tenant)
	defer giveBack()
	return sh.shared.Read(ctx, f)
}
