package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/term"
	"github.com/shirabe-agent/shirabe/store"
)

// A job is the work of review or triage: a run whose task code writes, and whose
// answer code puts together and acts on. Its input is in the recipe.
type job struct {
	// agent completes cfg, or returns errNoWork.
	agent func(cfg shirabe.Config) (agent *shirabe.Agent, task string, err error)
	// deliver prints and acts on the result, however the run ended, and puts what
	// code has checked in place of Claude's own answer.
	deliver func(res *shirabe.Result) error
	// task is set once the session is prepared.
	task string
}

var errNoWork = errors.New("there is nothing to ask Claude")

// tripped is a threshold that a finished run has crossed, as --strict's is.
type tripped struct{ error }

func (tripped) Is(target error) bool { return target == errStrict }

// storedJob returns the job of a stored run, if it is one. It only prints, since
// --post and --apply are never stored.
func (s *session) storedJob() *job {
	switch {
	case s.recipe.Review != nil:
		return new(reviewFlags).job(s, nil)
	case s.recipe.Triage != nil:
		return s.triageJob(nil)
	}
	return nil
}

// runJob starts a job, or carries on an unfinished run that had the same input.
func (s *session) runJob(ctx context.Context, j *job) error {
	s.job = j
	err := s.prepare(ctx)
	if errors.Is(err, errNoWork) {
		s.last = summaryResult(s.recipe.Kind, nil)
		return j.deliver(s.last)
	} else if err != nil {
		return err
	}
	s.last, err = s.unfinished(ctx)
	if err != nil {
		return err
	}
	// A limit that is left out means its default, also for a run that had another.
	limits := &s.opts.limits
	limits.MaxCost = cmp.Or(limits.MaxCost, shirabe.DefaultMaxCost)
	limits.MaxTurns = cmp.Or(limits.MaxTurns, shirabe.DefaultMaxTurns)
	if s.last == nil {
		return s.drive(s.agent.Stream(ctx, j.task, s.runOptions()...))
	}
	s.tell("Going on with run " + s.last.ID + ", which had the same input and did not finish.")
	return s.drive(s.agent.Conversation(s.last.ID).StreamResume(ctx, s.runOptions()...))
}

func (s *session) tell(text string) {
	if !s.opts.quiet {
		s.log.Print(term.Dim, text)
	}
}

// unfinished returns a recent run with the session's input that can go on, or nil.
func (s *session) unfinished(ctx context.Context) (*shirabe.Result, error) {
	const recent = 20
	if s.opts.noStore {
		return nil, nil
	}
	runs, err := s.store.Runs(ctx, store.Filter{Agent: s.recipe.Kind, Owner: s.opts.owner, Limit: recent})
	if err != nil {
		return nil, err
	}
	stopped := []shirabe.Status{shirabe.StatusLimit, shirabe.StatusCanceled, shirabe.StatusInterrupted, shirabe.StatusFailed}
	for _, run := range runs {
		if run.Owner != s.opts.owner || !slices.Contains(stopped, run.Status) {
			continue
		}
		res, err := shirabe.ReadResult(ctx, s.store, run.ID)
		if err != nil || !s.canGoOn(res) {
			continue
		}
		if stored, ok := recipeOf(res); ok && sameWork(stored, s.recipe) {
			return res, nil
		}
	}
	return nil, nil
}

// sameWork reports whether two recipes differ at most in what is done with the answer.
func sameWork(a, b recipe) bool {
	a.FailOn, a.Out = b.FailOn, b.Out
	first, errA := json.Marshal(a)
	second, errB := json.Marshal(b)
	return errA == nil && errB == nil && bytes.Equal(first, second)
}

// canGoOn is false of a run with a limit that no flag of this command would lift.
func (s *session) canGoOn(res *shirabe.Result) bool {
	was, now := res.Limits, s.opts.limits
	return (res.Status != shirabe.StatusLimit || s.higherLimit(res) != "") &&
		(was.Timeout == 0 || now.Timeout > 0) && (was.MaxTokens == 0 || now.MaxTokens > 0)
}

// replaceAnswer makes a result show what code has made of Claude's answers.
func replaceAnswer(res *shirabe.Result, text string, output any) (err error) {
	for _, part := range res.SubRuns {
		res.Checks = append(res.Checks, part.Checks...)
	}
	res.Text = text
	res.Output, err = json.Marshal(output)
	return err
}

// mergeJob is [replaceAnswer] for a stored run, and reports whether it was a
// review or a digest.
func (r *recipe) mergeJob(res *shirabe.Result) (merged bool, err error) {
	switch {
	case r.Review != nil && r.Review.Change != nil:
		report := r.Review.Change.Report(res)
		return true, replaceAnswer(res, report.Text(), report)
	case r.Triage != nil && r.Triage.Backlog != nil:
		digest := r.Triage.Backlog.Digest(res)
		return true, replaceAnswer(res, digest.Text(), digest)
	}
	return false, nil
}
