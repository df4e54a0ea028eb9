package host

import (
	"context"
	"fmt"
	"os"

	"github.com/shirabe-agent/shirabe/store"
)

// LocateStore returns the path of a SQLite file, or a PostgreSQL URL. That can
// hold a password, so it is never printed.
func LocateStore() (string, error) {
	if dsn := os.Getenv("SHIRABE_DB"); dsn != "" {
		return dsn, nil
	}
	return store.DefaultPath()
}

// WithStoreAdvice adds to an error of the store how to choose another.
func WithStoreAdvice(err error) error {
	return fmt.Errorf("%w; SHIRABE_DB says where runs are kept", err)
}

// Store opens the store of runs, once. It creates or upgrades it if need be.
func (h *Host) Store(ctx context.Context) (*store.Store, error) {
	if h.store != nil {
		return h.store, nil
	}
	dsn, err := LocateStore()
	if err != nil {
		return nil, WithStoreAdvice(err)
	}
	st, err := store.Open(ctx, dsn)
	if err != nil {
		return nil, WithStoreAdvice(err)
	}
	h.store = st
	h.CloseAtEnd(st)
	return st, nil
}

// FindRun returns the store, and the id of the run that ref names in it.
func (h *Host) FindRun(ctx context.Context, ref string) (*store.Store, string, error) {
	st, err := h.Store(ctx)
	if err != nil {
		return nil, "", err
	}
	id, err := st.Resolve(ctx, ref)
	return st, id, err
}
