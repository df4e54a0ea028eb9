package worker

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/fair"
	"github.com/shirabe-agent/shirabe/internal/storage"
)

// work drives a run as far as it goes, and lets go of it.
func (w *Worker) work(ctx context.Context, run *storage.Assignment) {
	defer run.Release()
	ctx = fair.WithOwner(run.Lend(ctx), run.Tenant)
	res, err := w.drive(ctx, run)
	if !run.Stopped() {
		res = w.finishUnstopped(ctx, run, err)
	}
	if res == nil {
		return // it goes on elsewhere, cannot be read, or panicked after its last commit
	}
	w.log.InfoContext(ctx, "a run stopped", "run", res.ID, "tenant", run.Tenant, "status", res.Status, "reason", res.Reason,
		"cost_usd", res.Cost, "unconfirmed_usd", res.Unconfirmed)
	if w.cfg.OnStop != nil {
		w.cfg.OnStop(res)
	}
}

// finishUnstopped deals with a run that cause kept from storing a stop of its own.
// It returns the run if that ends it, and otherwise nil.
func (w *Worker) finishUnstopped(ctx context.Context, run *storage.Assignment, cause error) *shirabe.Result {
	q := w.cfg.Queue
	handingOver := ctx.Err() != nil
	ctx = q.observed(context.WithoutCancel(ctx))
	if err := w.endOrHandBack(ctx, run, cause, handingOver); err != nil {
		w.log.WarnContext(ctx, "a run is left for a take-over", "run", run.RunID, "error", err)
	}
	if !run.Stopped() {
		return nil
	}
	res, err := shirabe.ReadResult(ctx, q.store, run.RunID)
	if err != nil {
		w.log.ErrorContext(ctx, "a run stopped and cannot be read", "run", run.RunID, "error", err)
		return nil
	}
	return res
}

func (w *Worker) drive(ctx context.Context, run *storage.Assignment) (res *shirabe.Result, err error) {
	defer func() {
		if p := recover(); p != nil {
			w.log.ErrorContext(ctx, "a run panicked", "run", run.RunID, "panic", p, "stack", string(debug.Stack()))
			res, err = nil, fmt.Errorf("panic: %v", p)
		}
	}()
	if err := context.Cause(run.Context()); err != nil {
		return nil, err // it was cancelled under its last worker
	}
	if run.TakeOvers > maxTakeOvers {
		return nil, fmt.Errorf("the run lost its worker more than %d times, and may be the cause; look in the workers' logs", maxTakeOvers)
	}
	// Building, like running, stops when the run is cancelled or taken.
	building, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(run.Context(), stop)()
	agent, release, err := w.build(building, run.RunID)
	if err != nil {
		return nil, err
	}
	if release != nil {
		defer release()
	}

	q := w.cfg.Queue
	live := &broadcast{root: run.RunID, publish: q.publish}
	events := agent.Conversation(run.RunID).StreamResume(storage.Observe(ctx, live.stored), shirabe.WithBudget(q.Budget(run.Tenant)))
	for ev, failure := range events {
		if done, ok := ev.(shirabe.Done); ok {
			res = done.Result
		}
		live.event(ev, "")
		err = failure
	}
	return res, err
}

func (w *Worker) build(ctx context.Context, runID string) (*shirabe.Agent, func(), error) {
	s := w.cfg.Queue.store
	info, err := s.Run(ctx, runID)
	if err != nil {
		return nil, nil, fmt.Errorf("%w: %w", shirabe.ErrJournal, err)
	}
	stored, err := shirabe.ReadResult(ctx, s, runID)
	if err != nil {
		return nil, nil, fmt.Errorf("%w: %w", shirabe.ErrJournal, err)
	}
	agent, release, err := w.cfg.Agent(ctx, &info, stored.Data)
	if err == nil && agent == nil {
		err = errors.New("Config.Agent returned none")
	}
	if err != nil {
		return nil, nil, fmt.Errorf("agent %q could not be built: %w", info.Agent, err)
	}
	return agent, release, nil
}

// endOrHandBack cancels the run, returns it to the queue or fails it, whichever is
// due. With an error, the run is left for [Worker.reap].
func (w *Worker) endOrHandBack(ctx context.Context, run *storage.Assignment, cause error, handingOver bool) error {
	q := w.cfg.Queue
	leaseErr := context.Cause(run.Context())
	switch {
	case errors.Is(leaseErr, context.Canceled):
		return shirabe.Cancel(ctx, q.store, run.RunID)
	case leaseErr != nil:
		return leaseErr
	case handingOver:
		defer q.waker.wakeAll()
		return run.HandBack(ctx)
	case cause == nil || errors.Is(cause, shirabe.ErrJournal) || errors.Is(cause, shirabe.ErrBusy):
		return cause
	}
	reason := strings.TrimPrefix(cause.Error(), "shirabe: ")
	err := shirabe.Fail(ctx, q.store, run.RunID, reason)
	if err != nil && run.TakeOvers > maxTakeOvers+1 {
		// Not even the failure can be stored, and the worker before had no more luck.
		return run.Drop(ctx, fmt.Sprintf("%s (%v)", reason, err))
	}
	return err
}
