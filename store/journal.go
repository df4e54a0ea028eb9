package store

import (
	"context"
	"iter"

	"github.com/shirabe-agent/shirabe"
)

var (
	_ shirabe.Journal    = (*Store)(nil)
	_ shirabe.TailReader = (*Store)(nil)
)

// Create stores the first commit of a run, as [shirabe.Journal] describes.
func (s *Store) Create(ctx context.Context, first shirabe.Commit) (shirabe.Lease, error) {
	return s.parts().Journal.Create(ctx, first)
}

// Claim takes the lease on a run, unless a live process holds it or one of its
// sub-runs. An earlier holder can then add to none of them.
func (s *Store) Claim(ctx context.Context, runID string) (shirabe.Lease, error) {
	return s.parts().Journal.Claim(ctx, runID)
}

// Entries yields the entries that a run had when the call began, in order. Its
// caller may be slow, or use the store meanwhile.
func (s *Store) Entries(ctx context.Context, runID string) iter.Seq2[shirabe.Entry, error] {
	return s.EntriesFrom(ctx, runID, 0)
}

// EntriesFrom is [Store.Entries], starting at the entry numbered seq.
func (s *Store) EntriesFrom(ctx context.Context, runID string, seq int) iter.Seq2[shirabe.Entry, error] {
	return s.parts().Journal.EntriesFrom(ctx, runID, seq)
}
