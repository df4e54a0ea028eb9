package server

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/internal/spec"
	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/internal/stored"
	"github.com/shirabe-agent/shirabe/server/internal/original"
)

// original returns the document that one of a run's sources was read from, from among
// its tenant's own. It never opens the server's files, whatever a source is called.
// If the document was removed or replaced, the error matches [fs.ErrNotExist]. If it
// never was one of the run's, that is [original.ErrNotHeld].
func (s *server) original(ctx context.Context, tenant string, run spec.Spec, source shirabe.Source) (original.File, error) {
	collection, d, err := s.documentAt(ctx, tenant, run, source.Location)
	if err != nil {
		return original.File{}, goneAsNotExist(err)
	}
	// An upload never changes, and the first release stored no versions.
	if isUpload := collection.Num == 0; !isUpload && source.Version != d.Reading.Content {
		return original.File{}, fs.ErrNotExist
	}
	file, from := s.shelves.Original(tenant, collection, d)
	return original.File{
		Name:    path.Base(source.Location),
		Version: file.Key.String(),
		Content: func(ctx context.Context) ([]byte, error) {
			content, err := from.Bytes(ctx, file)
			return content, goneAsNotExist(err)
		},
		Read: func(ctx context.Context) (*extract.Document, error) {
			doc, err := from.Read(ctx, file)
			return &doc, goneAsNotExist(err)
		},
	}, nil
}

// documentAt returns the one that is now at a location in a run's folder. An upload has
// the zero collection.
func (s *server) documentAt(ctx context.Context, tenant string, run spec.Spec, location string) (c storage.Collection, d storage.Document, err error) {
	for _, u := range run.Documents {
		if u.Name == location {
			d, err = s.parts.Uploads.Describe(ctx, tenant, u.ID)
			return c, d, err
		}
	}
	folder, name, isInFolder := strings.Cut(location, "/")
	for _, picked := range run.Collections {
		if !isInFolder || storage.FoldCollectionName(picked.Name) != storage.FoldCollectionName(folder) {
			continue
		}
		c, err = s.shelves.Find(ctx, tenant, folder)
		if err != nil {
			return c, d, err
		}
		d, err = s.parts.Collections.Document(ctx, c, name)
		return c, d, err
	}
	return c, d, original.ErrNotHeld
}

func goneAsNotExist(err error) error {
	if errors.Is(err, storage.ErrNoDocument) || errors.Is(err, storage.ErrNoCollection) || errors.Is(err, stored.ErrGone) {
		return fs.ErrNotExist
	}
	return err
}
