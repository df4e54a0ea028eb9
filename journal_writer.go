package shirabe

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"
)

// knownRun is all that has been worked out from a run's journal. A journal only
// grows, so this never goes wrong; it can only fall behind.
type knownRun struct {
	state *state
	// results is nil until a result is asked for, so that a long run does not hold
	// all its past. From then on it follows each entry.
	results *resultFold
	// finished has the tally of each sub-run that will not be driven again.
	finished map[string]tally
}

// unread is a run of which nothing is known yet. What it has seen will be added
// to seen, if given.
func unread(id string, seen *exposure) knownRun {
	return knownRun{state: &state{id: id, exposure: seen}, finished: map[string]tally{}}
}

// follow gives the fold of the result, if there is one, an entry that is in the journal.
func (f *knownRun) follow(e Entry) {
	if f.results != nil && f.results.fold(e) != nil {
		f.results = nil
	}
}

// writer holds a run: what is known of it, and the right to add to it.
type writer struct {
	knownRun
	journal Journal
	lease   Lease // nil until a new run's first commit
	staged  Commit
	// broken is the error of a failed commit. The state is then ahead of the
	// journal, so nothing more may be stored or done.
	broken error
}

// openWriter claims a stored run, and brings what is known of it up to date.
func openWriter(ctx context.Context, j Journal, known knownRun) (*writer, error) {
	lease, err := j.Claim(ctx, known.state.id)
	if err != nil {
		return nil, fromJournal(err)
	}
	w := &writer{knownRun: known, journal: j, lease: lease}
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
		w.broken, w.results = fmt.Errorf("%w: %w", ErrJournal, err), nil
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
			c.Sync = c.Sync || f.sideEffect
		case settling:
			if spend := &f.settled().Spend; !spend.isEmpty() {
				c.Spend = spend
			}
		}
	}
}

// closeInterrupted closes what was left open when the run last stopped: a request that
// never reported counts at what it can have cost, and a side effect that began needs a decision.
func (w *writer) closeInterrupted(ctx context.Context) error {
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

// closeInterruptedBelow is closeInterrupted for every sub-run that nobody holds.
func (w *writer) closeInterruptedBelow(ctx context.Context) error {
	for _, id := range w.state.subRuns {
		sub, err := openWriter(ctx, w.journal, unread(id, nil))
		if errors.Is(err, ErrNoRun) || errors.Is(err, ErrBusy) {
			continue
		}
		if err != nil {
			return err
		}
		err = sub.closeInterrupted(ctx)
		if err == nil {
			err = sub.closeInterruptedBelow(ctx)
		}
		sub.lease.Release()
		if err != nil {
			return err
		}
	}
	return nil
}

// abandonCalls stages a result for each call that has none.
func (w *writer) abandonCalls() {
	for _, c := range w.state.calls {
		if c.result == nil {
			w.stage(c.abandoned())
		}
	}
}

// clearTheWay stages the closing of what the last message left open, and the
// withdrawal of what would get the next one rejected too.
func (w *writer) clearTheWay() {
	s := w.state
	w.abandonCalls()
	if s.rejected == "" {
		return
	}
	if s.history.Unanswered() {
		w.stage(&withdrawn{What: lastMessage, Why: s.rejected})
	}
	if s.stop == "refusal" && s.history.HasHeavyResults() {
		w.stage(&withdrawn{What: newResults, Why: "the request that held it was declined"})
	}
	if s.history.OpenServerCalls() > 0 {
		w.stage(&withdrawn{What: openSearches, Why: s.rejected})
	}
}

// result returns the run as the journal has it.
func (w *writer) result(ctx context.Context) (res *Result, err error) {
	if w.results == nil {
		w.results, err = readResultFold(ctx, w.journal, w.state.id)
		if err != nil {
			return nil, err
		}
	}
	return w.results.result(ctx, w.journal)
}

// replay calls fold with each entry of a stored run that s has yet to take in.
func replay(ctx context.Context, j Journal, s *state, fold func(Entry) error) error {
	from := s.seq
	for e, err := range entriesFrom(ctx, j, s.id, from) {
		if err != nil {
			return fromJournal(err)
		}
		if e.Seq < from {
			continue
		}
		if err := fold(e); err != nil {
			return err
		}
	}
	return nil
}

// entriesFrom starts at seq if the journal can, and otherwise before it.
func entriesFrom(ctx context.Context, j Journal, id string, seq int) iter.Seq2[Entry, error] {
	if tail, ok := j.(TailReader); ok && seq > 0 {
		return tail.EntriesFrom(ctx, id, seq)
	}
	return j.Entries(ctx, id)
}
