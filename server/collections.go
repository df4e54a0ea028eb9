package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/server/internal/shelf"
)

// folderWait is how long a listing waits for the scan of an operator's folder.
const folderWait = time.Second

type collectionSummary struct {
	Name      string `json:"name"`
	Documents int    `json:"documents" doc:"How many it has."`
	Size      int64  `json:"size" doc:"In bytes."`
	Reading   int    `json:"reading" doc:"How many of its documents have yet to be read."`
	Unread    int    `json:"unread" doc:"How many cannot be searched at all."`
	Offered   bool   `json:"offered" doc:"Whether it is a folder of the operator's, which cannot be changed here."`
}

func summarize(c storage.Collection, t storage.Tally) collectionSummary {
	return collectionSummary{Name: c.Name, Documents: t.Documents, Size: t.Size, Reading: t.Reading, Unread: t.Unread, Offered: c.Offered}
}

type collectionList struct {
	Collections []collectionSummary `json:"collections" nullable:"false"`
}

func (s *server) listCollections(ctx context.Context, c caller, _ *struct{}) (*reply[collectionList], error) {
	collections, err := s.shelves.Collections(ctx, c.Tenant)
	if err != nil {
		return nil, err
	}
	s.catchUpBriefly(ctx, c.Tenant, collections...)
	tallies, err := s.parts.Collections.Tallies(ctx, c.Tenant)
	if err != nil {
		return nil, err
	}
	list := collectionList{Collections: []collectionSummary{}}
	for _, collection := range collections {
		list.Collections = append(list.Collections, summarize(collection, tallies[collection.Num]))
	}
	return replyWith(list), nil
}

func (s *server) catchUpBriefly(ctx context.Context, tenant string, collections ...storage.Collection) {
	ctx, cancel := context.WithTimeout(ctx, folderWait)
	defer cancel()
	for _, collection := range collections {
		_ = s.shelves.CatchUp(ctx, tenant, collection) // the list is then that of the last scan
	}
}

type collectionInput struct {
	Name string `path:"name"`
}

type createReply struct {
	Status int
	Body   collectionSummary
}

func (s *server) createCollection(ctx context.Context, c caller, in *collectionInput) (*createReply, error) {
	name, err := shelf.CollectionName(in.Name)
	if err != nil {
		return nil, err
	}
	existing, err := s.shelves.Find(ctx, c.Tenant, name)
	switch {
	case errors.Is(err, storage.ErrNoCollection):
		created, err := s.parts.Collections.Create(ctx, c.Tenant, name)
		return &createReply{http.StatusCreated, summarize(created, storage.Tally{})}, err
	case err != nil:
		return nil, err
	case existing.Offered:
		return nil, errOffered(existing)
	}
	tallies, err := s.parts.Collections.Tallies(ctx, c.Tenant)
	return &createReply{http.StatusOK, summarize(existing, tallies[existing.Num])}, err
}

func (s *server) deleteCollection(ctx context.Context, c caller, in *collectionInput) (*struct{}, error) {
	collection, err := s.ownCollection(ctx, c, in.Name)
	if err != nil {
		return nil, err
	}
	// It goes on if the caller leaves, so that no collection is left half erased.
	err = s.parts.Collections.Delete(context.WithoutCancel(ctx), c.Tenant, collection)
	return nil, errors.Join(err, s.purge(ctx, c.Tenant))
}

// purge erases the traces of the documents that a tenant has just removed or replaced.
func (s *server) purge(ctx context.Context, tenant string) error {
	s.shelves.Changed(tenant)
	return s.parts.Documents.Purge(context.WithoutCancel(ctx))
}

// ownCollection returns one that the caller's tenant can change.
func (s *server) ownCollection(ctx context.Context, c caller, name string) (storage.Collection, error) {
	collection, err := s.shelves.Find(ctx, c.Tenant, name)
	if err != nil {
		return collection, notFound(err)
	}
	if collection.Offered {
		return collection, errOffered(collection)
	}
	return collection, nil
}

func errOffered(c storage.Collection) error {
	return refuse(http.StatusConflict, "read_only", fmt.Sprintf("the collection %q is a folder of the operator's, and cannot be changed here", c.Name))
}

// notFound is for a collection or a document that a path names.
func notFound(err error) error {
	switch {
	case errors.Is(err, storage.ErrNoCollection):
		return refuse(http.StatusNotFound, "no_collection", withoutPrefixes(err))
	case errors.Is(err, storage.ErrNoDocument):
		return refuse(http.StatusNotFound, "no_document", withoutPrefixes(err))
	}
	return err
}
