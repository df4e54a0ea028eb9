package session

import (
	"context"
	"errors"
	"slices"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/cli/host"
	"github.com/shirabe-agent/shirabe/internal/spec"
	"github.com/shirabe-agent/shirabe/store"
)

// DoTask runs an agent that writes its own task, as review and triage do. If a
// recent run had the same input and did not finish, that one is carried on.
func (s *Session) DoTask(ctx context.Context) error {
	err := s.Prepare(ctx)
	if errors.Is(err, spec.ErrNoWork) {
		// There is nothing to store, and no key is needed.
		nothing := host.Workflow{Name: s.Spec.Name(), Task: s.Spec.Name(), NoStore: true}
		s.last, err = s.host.RunWorkflow(ctx, nothing, func(context.Context) error { return nil })
		if err != nil {
			return err
		}
		return s.deliver(ending{result: s.last})
	}
	if err != nil {
		return err
	}
	s.last, err = s.unfinished(ctx)
	if err != nil {
		return err
	}
	if s.last == nil {
		return s.drive(s.agent.Stream(ctx, s.agent.Task, s.MessageOptions()...))
	}
	s.host.Tell("Going on with run " + s.last.ID + ", which had the same input and did not finish.")
	// A limit that is left out means its default, also for a run that had another.
	usual := shirabe.Limits{MaxCost: shirabe.DefaultMaxCost, MaxTurns: shirabe.DefaultMaxTurns}
	chosen := s.options.Limits
	options := append(s.runOptions(), shirabe.WithLimits(chosen.Or(usual)))
	return s.drive(s.agent.Conversation(s.last.ID).StreamResume(ctx, options...))
}

// unfinished returns a recent run with the session's input that can go on, or nil.
func (s *Session) unfinished(ctx context.Context) (*shirabe.Result, error) {
	const recent = 20
	if s.options.NoStore {
		return nil, nil
	}
	st, err := s.host.Store(ctx)
	if err != nil {
		return nil, err
	}
	candidates, err := st.Runs(ctx, store.Filter{Agent: s.Spec.Name(), Owner: s.options.Owner, Limit: recent})
	if err != nil {
		return nil, err
	}
	stoppedShort := []shirabe.Status{shirabe.StatusLimit, shirabe.StatusCanceled, shirabe.StatusInterrupted, shirabe.StatusFailed}
	for _, run := range candidates {
		if run.Owner != s.options.Owner || !slices.Contains(stoppedShort, run.Status) {
			continue
		}
		res, err := shirabe.ReadResult(ctx, st, run.ID)
		if err != nil || !s.canGoOn(res) {
			continue
		}
		if stored, err := spec.Decode(res.Data); err == nil && spec.SameWork(stored, s.Spec) {
			return res, nil
		}
	}
	return nil, nil
}

// canGoOn reports whether the flags of this command can give a run the limits that
// they ask for. A limit can be replaced, but never removed.
func (s *Session) canGoOn(res *shirabe.Result) bool {
	had, wanted := res.Limits, s.options.Limits
	switch {
	case had.Timeout > 0 && wanted.Timeout == 0, had.MaxTokens > 0 && wanted.MaxTokens == 0:
		return false
	case res.Status == shirabe.StatusLimit:
		return higherLimit(res, s.Client.Models()) != ""
	}
	return true
}
