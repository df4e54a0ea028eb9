package shirabe

import (
	"context"
	"errors"
)

// tally is what a run and its sub-agents have used.
type tally struct {
	// charged is what has counted against the cap.
	cost, charged float64
	subAgents     int
}

// tallyRun counts a run and those below it, and adds what they saw to its reach.
// On the way it ends the sub-runs that have been left behind, as all are if the
// run itself has been. Every call on a run starts here, so a crash in between
// strands none.
func tallyRun(ctx context.Context, j Journal, run folded, leftBehind bool) (tally, error) {
	s := run.state
	t := tally{cost: s.cost, charged: s.cost + s.unconfirmed + s.lostInFlight()}
	for _, id := range s.subRuns {
		sub, finished := run.finished[id]
		if !finished {
			var err error
			sub, finished, err = tallySubRun(ctx, j, unread(id, s.reach), leftBehind || !s.awaits(id))
			if err != nil {
				return t, err
			}
		}
		if finished {
			run.finished[id] = sub
		}
		t.cost, t.charged, t.subAgents = t.cost+sub.cost, t.charged+sub.charged, t.subAgents+sub.subAgents
	}
	return t, nil
}

func tallySubRun(ctx context.Context, j Journal, sub folded, leftBehind bool) (t tally, finished bool, err error) {
	s := sub.state
	if err := replay(ctx, j, s, s.fold); errors.Is(err, ErrNoRun) {
		return t, false, nil // its parent stopped before it could start
	} else if err != nil {
		return t, false, err
	}
	if leftBehind && !s.hasEnded() {
		// One that a check started may be busy storing its own ending.
		if err := abandon(ctx, j, sub); err != nil && !errors.Is(err, ErrBusy) {
			return t, false, err
		}
	}
	t, err = tallyRun(ctx, j, sub, leftBehind)
	t.subAgents++
	return t, leftBehind && s.hasEnded(), err
}

// abandon cancels a sub-run whose answer nobody will read.
func abandon(ctx context.Context, j Journal, sub folded) error {
	w, err := openWriter(ctx, j, sub)
	if err != nil {
		return err
	}
	defer w.lease.Release()
	if err := w.recover(ctx); err != nil || w.state.hasEnded() {
		return err
	}
	w.abandonCalls()
	return w.commit(ctx, &ended{Status: StatusCanceled})
}

// abandonCalls stages a result for each call that has none.
func (w *writer) abandonCalls() {
	for _, c := range w.state.calls {
		if c.result == nil {
			w.stage(c.abandoned())
		}
	}
}
