package server

import (
	"bytes"
	"context"
	"errors"
	"io/fs"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/internal/spec"
	"github.com/shirabe-agent/shirabe/server/internal/original"
)

// original returns the document that one of a run's sources was read from, from among
// its tenant's own. It never opens the server's files, whatever a source is called.
// If the document was removed or replaced, the error matches [fs.ErrNotExist]. If it
// never was one of the run's, that is [original.ErrNotHeld].
func (s *server) original(ctx context.Context, tenant string, run spec.Spec, source shirabe.Source) (original.File, error) {
	for _, doc := range run.Documents {
		if doc.Name != source.Location {
			continue
		}
		_, err := s.parts.Uploads.Describe(ctx, tenant, doc.ID)
		if errors.Is(err, shirabe.ErrInvalid) {
			return original.File{}, fs.ErrNotExist
		}
		file := original.File{Name: doc.Name, Version: doc.ID}
		file.Content = func(ctx context.Context) ([]byte, error) { return s.parts.Uploads.Content(ctx, tenant, doc.ID) }
		file.Read = func(ctx context.Context) (*extract.Document, error) {
			content, err := file.Content(ctx)
			if err != nil {
				return nil, err
			}
			read, err := extract.Read(ctx, bytes.NewReader(content), extract.Options{Name: doc.Name, Encoding: s.Catalog.workspaces.encoding, ReadImages: true})
			return &read, err
		}
		return file, err
	}
	return original.File{}, original.ErrNotHeld
}
