package shirabe

import (
	"context"
	"errors"
	"fmt"

	"github.com/shirabe-agent/shirabe/internal/wire"
)

// judge checks the answer, and asks for a repair if there is room for one.
func (r *run) judge(ctx context.Context) error {
	s, verdict, repair := r.state, new(judged), ""
	var output []byte
	if s.head.Format != "" {
		var err error
		output, err = r.cfg.Output.accept(s.head.Format, s.lastText)
		if err != nil {
			verdict.BadOutput = clip(err.Error(), 2000)
			repair = fmt.Sprintf(outputNote, verdict.BadOutput)
		} else if string(output) != s.lastText {
			verdict.Respelled = string(output)
		}
	}
	if r.cfg.Check != nil && repair == "" {
		v, err := r.check(ctx, output)
		if err != nil {
			return err
		}
		verdict.Checks, repair = v.Checks, v.Repair
	}
	if wire.Blank(repair) || s.repaired || s.wrapping != "" || s.replies >= s.limits.MaxTurns || r.late() {
		return r.commit(ctx, verdict)
	}
	r.emit(Notice{"The answer failed a check: asking for a repair."})
	return r.commit(ctx, verdict, note(whyRepair, repair))
}

func (r *run) check(ctx context.Context, output []byte) (Verdict, error) {
	res, err := r.resultSoFar(ctx)
	if err != nil {
		return Verdict{}, err
	}
	res.Output = output
	// The check has a goroutine of its own, so that this one can serve RunSub.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var v Verdict
	errands, done := make(chan func()), make(chan error, 1)
	go func() {
		done <- protect(func() (err error) {
			v, err = r.cfg.Check(context.WithValue(ctx, checkKey{}, checkScope{r, errands, ctx.Done()}), res)
			return err
		})
	}()
	for {
		select {
		case errand := <-errands:
			errand()
		case err := <-done:
			if ctx.Err() != nil {
				return v, context.Cause(ctx) // what it found is not to be trusted
			} else if err != nil {
				return v, checkFailed(err)
			}
			return v, nil
		}
	}
}

// checkFailed keeps the ending of a check's sub-agent from passing for the run's
// own, which might not be resumable, and a mistake of the check's from saying that
// nothing was sent. Money and time are the run's.
func checkFailed(cause error) error {
	_, ended := errors.AsType[*endError](cause)
	if (ended || errors.Is(cause, ErrLimit) || errors.Is(cause, ErrInvalid)) && !errors.Is(cause, ErrMaxCost) && !errors.Is(cause, ErrTimeout) {
		return failure("checking the answer: %v", cause).err()
	}
	return fmt.Errorf("shirabe: checking the answer: %w", cause)
}

type checkKey struct{}

// checkScope is how a check reaches its run.
type checkScope struct {
	run     *run
	errands chan func()
	over    <-chan struct{}
}

// do runs f on the run's own goroutine, unless the check is over.
func (s checkScope) do(f func()) {
	done := make(chan struct{})
	select {
	case s.errands <- func() { defer close(done); f() }:
		<-done
	case <-s.over:
	}
}

// RunSub runs a task as a sub-agent of the run that [Config.Check] was called
// for, so that a check which asks a model is stored, capped and billed with the
// run. It may be called from several goroutines, until the check returns.
func RunSub(ctx context.Context, a *Agent, task string) (*Result, error) {
	scope, ok := ctx.Value(checkKey{}).(checkScope)
	if !ok {
		return nil, invalid("RunSub is for Config.Check; elsewhere, use Agent.AsTool")
	}
	r, id, err := scope.run, newRunID(), context.Canceled
	var parent lineage
	scope.do(func() { parent, err = r.bequest(r.deadline), r.commit(ctx, &intended{SubRun: id}) })
	if err != nil {
		return nil, err
	}
	return a.runBelow(ctx, &parent, id, task, func(ev Event) {
		scope.do(func() { r.emit(SubEvent{Name: a.cfg.Name, Event: ev}) })
	})
}

// outcome is the error, or nil, for an answer that has been judged.
func (s *state) outcome() error {
	switch {
	case s.stoppingAt() != "":
		return limitNamed(s.stoppingAt())
	case s.verdict.BadOutput != "":
		return fmt.Errorf("%w: %s", ErrBadOutput, s.verdict.BadOutput)
	}
	return nil
}
