package store

import (
	"context"
	"errors"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/pause"
	"github.com/shirabe-agent/shirabe/internal/storage"
)

// Cancel ends a run, which can still be resumed. If a process is driving it,
// that process hears within a second, and Cancel returns once it has stopped.
//
// If that takes over five seconds, Cancel returns [shirabe.ErrBusy] and the
// request stands. A run that has already ended is a [shirabe.ErrInvalid].
func (s *Store) Cancel(ctx context.Context, id string) error {
	if err := s.parts().Journal.CheckTopLevel(ctx, id, "cancel"); err != nil {
		return err
	}
	lengths, err := s.parts().Journal.Lengths(ctx, []string{id})
	if err != nil {
		return err
	}
	timing := s.db().Timing
	deadline := time.Now().Add(timing.Release)
	err = shirabe.Cancel(ctx, s, id)
	for errors.Is(err, shirabe.ErrBusy) {
		// It is asked each time, since the run may have passed to another holder.
		if err := s.parts().Leases.AskToStop(ctx, id); err != nil {
			return err
		}
		if err := pause.For(ctx, timing.Poll/5); err != nil {
			return err
		}
		// A message that was sent once the run had stopped is not the one to cancel.
		if isDone, err := s.wasCanceledSince(ctx, id, lengths[id]); isDone || err != nil {
			return err
		}
		err = shirabe.Cancel(ctx, s, id)
		if errors.Is(err, shirabe.ErrInvalid) {
			return nil // its holder has ended it
		}
		if errors.Is(err, shirabe.ErrBusy) && time.Now().After(deadline) {
			return storage.Busy("the process that drives run %s was asked to stop, and has not yet", id)
		}
	}
	return err
}

// wasCanceledSince reports whether a run was cancelled at the entry numbered seq, or later.
func (s *Store) wasCanceledSince(ctx context.Context, id string, seq int) (bool, error) {
	for entry, err := range s.EntriesFrom(ctx, id, seq) {
		if err != nil {
			return false, err
		}
		update, err := shirabe.ReadUpdate(entry)
		if err != nil {
			return false, err
		}
		if update.Kind == shirabe.StepEnd && update.Status == shirabe.StatusCanceled {
			return true, nil
		}
	}
	return false, nil
}
