package shirabe

import (
	"context"
	"fmt"
	"time"
)

// folded is all that has been worked out from a run's journal. A journal only
// grows, so this never goes wrong; it can only fall behind.
type folded struct {
	state *state
	// report is nil until a result is asked for, so that a long run does not hold
	// all its past. From then on it follows each entry.
	report *report
	// finished has the tally of each sub-run that will not be driven again.
	finished map[string]tally
}

// unread is a run of which nothing is known yet. What it has seen will be added
// to reach, if given.
func unread(id string, reach *reach) folded {
	return folded{state: &state{id: id, reach: reach}, finished: map[string]tally{}}
}

// follow gives the report, if there is one, an entry that is in the journal.
func (f *folded) follow(e Entry) {
	if f.report != nil && f.report.fold(e) != nil {
		f.report = nil
	}
}

// writer holds a run: what is known of it, and the right to add to it.
type writer struct {
	folded
	journal Journal
	lease   Lease // nil until a new run's first commit
	staged  Commit
	// broken is the error of a failed commit. The state is then ahead of the
	// journal, so nothing more may be stored or done.
	broken error
}

// openWriter claims a stored run, and brings what is known of it up to date.
func openWriter(ctx context.Context, j Journal, known folded) (*writer, error) {
	lease, err := j.Claim(ctx, known.state.id)
	if err != nil {
		return nil, fromJournal(err)
	}
	w := &writer{folded: known, journal: j, lease: lease}
	err = replay(ctx, j, w.state, func(e Entry) error {
		w.follow(e)
		return w.state.fold(e)
	})
	if err != nil {
		lease.Release()
		return nil, err
	}
	return w, nil
}

// inStep reports whether the state holds nothing that the journal lacks.
func (w *writer) inStep() bool { return w.broken == nil && len(w.staged.Entries) == 0 }

// commit stores facts and any that were staged, all or none, and folds them into
// the state. What has happened is stored even if ctx is done.
func (w *writer) commit(ctx context.Context, facts ...fact) (err error) {
	w.stage(facts...)
	if w.broken != nil || len(w.staged.Entries) == 0 {
		return w.broken
	}
	c := w.staged
	c.Run, w.staged = w.state.info(), Commit{}
	ctx = context.WithoutCancel(ctx)
	if w.lease != nil {
		err = w.lease.Append(ctx, c)
	} else {
		w.lease, err = w.journal.Create(ctx, c)
	}
	if err != nil {
		// Only the journal can now say how the run stands.
		w.broken, w.report = fmt.Errorf("%w: %w", ErrJournal, err), nil
	}
	for _, e := range c.Entries {
		w.follow(e)
	}
	return w.broken
}

// stage folds facts into the state, and leaves them for the next commit.
func (w *writer) stage(facts ...fact) {
	c, now := &w.staged, time.Now().UTC().Truncate(time.Millisecond)
	for _, f := range facts {
		if w.broken != nil {
			return
		}
		e, err := encode(f, w.state.seq, now)
		if err != nil {
			w.broken = fmt.Errorf("%w: %w", ErrJournal, err)
			return
		}
		c.Entries = append(c.Entries, e)
		w.state.add(f, now)
		switch f := f.(type) {
		case *decided:
			c.Sync = true
		case *intended:
			c.Sync = c.Sync || f.SubRun == ""
		case *answered:
			c.Sync = c.Sync || f.sync
		case settling:
			if spend := &f.settled().Spend; !spend.isEmpty() {
				c.Spend = spend
			}
		}
	}
}

// recover closes what was left open when the run last stopped: a request that
// never reported counts at what it can have cost, and a side effect that began needs a decision.
func (w *writer) recover(ctx context.Context) error {
	var facts []fact
	if w.state.inFlight != nil {
		lost := Spend{Model: w.state.settings.Model, Unconfirmed: w.state.lostInFlight(), Estimated: true}
		facts = append(facts, &spent{settlement: settlement{Spend: lost}, Kind: StepFailed, Error: "the process stopped during the request"})
	}
	for _, c := range w.state.calls {
		if c.unaccounted() && c.hold == nil {
			facts = append(facts, &held{Call: c.id, Why: WhyOutcomeUnknown})
		}
	}
	return w.commit(ctx, facts...)
}
