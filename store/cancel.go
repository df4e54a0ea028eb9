package store

import (
	"context"
	"errors"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/pause"
)

// Cancel ends a run, which can still be resumed. If a process is driving it,
// that process hears within a second, and Cancel returns once it has stopped.
//
// If that takes over five seconds, Cancel returns [shirabe.ErrBusy] and the
// request stands. A run that has already ended is a [shirabe.ErrInvalid].
func (s *Store) Cancel(ctx context.Context, id string) error {
	if err := s.checkTopLevel(ctx, id, "cancel"); err != nil {
		return err
	}
	deadline := time.Now().Add(s.timing.letGo)
	for asked := false; ; asked = true {
		switch err := shirabe.Cancel(ctx, s, id); {
		case asked && errors.Is(err, shirabe.ErrInvalid):
			return nil // its holder has ended it
		case !errors.Is(err, shirabe.ErrBusy):
			return err
		case asked && time.Now().After(deadline):
			return busy("the process that drives run %s was asked to stop, and has not yet", id)
		}
		// The queue keeps the request for the next worker, in case this holder is lost.
		for _, table := range []string{"shirabe_queue", "shirabe_leases"} {
			if err := s.exec(ctx, "UPDATE "+table+" SET stop = TRUE WHERE run = (SELECT num FROM shirabe_runs WHERE id = $1)", id); err != nil {
				return err
			}
		}
		s.keeper.stopHeld(id)
		if err := pause.For(ctx, s.timing.poll/5); err != nil {
			return err
		}
	}
}

// checkTopLevel refuses to act on a sub-run apart from the run that it serves.
func (s *Store) checkTopLevel(ctx context.Context, id, verb string) error {
	run, err := s.Run(ctx, id)
	if err == nil && run.Parent != "" {
		return invalid("run %s is a sub-agent's; %s run %s, which it is part of", id, verb, run.Root)
	}
	return err
}
