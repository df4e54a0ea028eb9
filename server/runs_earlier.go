package server

import (
	"context"
	"iter"

	"github.com/shirabe-agent/shirabe"
)

// earlier is a journal in which one run has got only as far as the entry
// numbered last. Reading it gives an earlier answer of a conversation.
type earlier struct {
	shirabe.Journal
	runID string
	last  int
}

func (j earlier) Entries(ctx context.Context, runID string) iter.Seq2[shirabe.Entry, error] {
	return func(yield func(shirabe.Entry, error) bool) {
		for e, err := range j.Journal.Entries(ctx, runID) {
			tooLate := runID == j.runID && e.Seq > j.last
			if tooLate || !yield(e, err) {
				return
			}
		}
	}
}

// resultAt returns a tenant's run as it stood after the entry numbered seq. With
// zero, it is [server.result].
func (s *server) resultAt(ctx context.Context, c caller, id string, seq int, w wait) (*shirabe.Result, error) {
	if seq == 0 {
		return s.result(ctx, c, id, w)
	}
	if _, err := s.ownRun(ctx, c, id); err != nil {
		return nil, err
	}
	return readResult(ctx, earlier{s.store, id, seq}, id)
}
