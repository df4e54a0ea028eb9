package shelf

import (
	"context"
	"errors"

	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/internal/stored"
)

// source is the [stored.Source] of one tenant. No error of the database gets past it,
// since Claude could repeat the address in one.
type source struct {
	reader *reader
	tenant string
}

func (s source) Bytes(ctx context.Context, f *stored.File) ([]byte, error) {
	content, err := s.reader.bytes(ctx, s.tenant, f)
	return content, s.conceal(ctx, err)
}

func (s source) Read(ctx context.Context, f *stored.File) (extract.Document, error) {
	doc, err := s.reader.read(ctx, s.tenant, f)
	return doc, s.conceal(ctx, err)
}

func (s source) Unfinished(ctx context.Context) ([]int64, error) {
	return s.reader.parts.Readings.Unfinished(ctx, s.tenant)
}

func (source) Reword(err error) error { return problemOf(err) }

func (s source) conceal(ctx context.Context, err error) error {
	_, isProblem := errors.AsType[*problem](err)
	switch {
	case err == nil, isProblem:
		return err
	case errors.Is(err, storage.ErrNoDocument):
		return stored.ErrGone
	case ctx.Err() != nil:
		return ctx.Err()
	}
	s.reader.log.ErrorContext(ctx, "a document could not be fetched", "tenant", s.tenant, "error", err)
	return stored.ErrUnavailable
}
