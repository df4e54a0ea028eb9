package worker

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/store"
)

// work drives a run as far as it goes, and lets go of it.
func (w *Worker) work(ctx context.Context, job *store.Job) {
	defer job.Release()
	q := w.cfg.Queue
	res, err := w.drive(job.Lend(ctx), job)
	if !job.Stopped() {
		handingOver := ctx.Err() != nil
		ctx = q.observed(job.Lend(context.WithoutCancel(ctx)))
		if err := w.conclude(ctx, job, err, handingOver); err != nil {
			w.log.WarnContext(ctx, "a run is left for a take-over", "run", job.RunID, "error", err)
		}
		if !job.Stopped() {
			return
		}
		res, err = shirabe.ReadResult(ctx, q.store, job.RunID)
		if err != nil {
			w.log.ErrorContext(ctx, "a run stopped and cannot be read", "run", job.RunID, "error", err)
			return
		}
	}
	if res == nil {
		return // it panicked after its last commit
	}
	w.log.InfoContext(ctx, "a job ended", "run", res.ID, "tenant", job.Tenant, "status", res.Status, "reason", res.Reason, "cost_usd", res.Cost, "unconfirmed_usd", res.Unconfirmed)
	if w.cfg.OnStop != nil {
		w.cfg.OnStop(res)
	}
}

func (w *Worker) drive(ctx context.Context, job *store.Job) (res *shirabe.Result, err error) {
	defer func() {
		if p := recover(); p != nil {
			w.log.ErrorContext(ctx, "a run panicked", "run", job.RunID, "panic", p, "stack", string(debug.Stack()))
			res, err = nil, fmt.Errorf("panic: %v", p)
		}
	}()
	if err := context.Cause(job.Context()); err != nil {
		return nil, err // it was cancelled under its last worker
	} else if job.TakeOvers > maxTakeOvers {
		return nil, fmt.Errorf("the run lost its worker more than %d times, and may be the cause; look in the workers' logs", maxTakeOvers)
	}
	// Building, like running, stops when the run is cancelled or taken.
	building, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(job.Context(), stop)()
	agent, release, err := w.build(building, job.RunID)
	if err != nil {
		return nil, err
	} else if release != nil {
		defer release()
	}

	q := w.cfg.Queue
	live := &broadcast{root: job.RunID, publish: q.publish}
	for ev, failure := range agent.Conversation(job.RunID).StreamResume(store.Observe(ctx, live.stored), shirabe.WithBudget(q.Budget(job.Tenant))) {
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

// conclude deals with a run that cause kept from storing a stop of its own. With
// an error, the run is left for [Worker.reap].
func (w *Worker) conclude(ctx context.Context, job *store.Job, cause error, handingOver bool) error {
	q := w.cfg.Queue
	switch lost := context.Cause(job.Context()); {
	case errors.Is(lost, context.Canceled):
		return shirabe.Cancel(ctx, q.store, job.RunID)
	case lost != nil:
		return lost
	case handingOver:
		defer q.wake()
		return job.HandBack(ctx)
	case cause == nil || errors.Is(cause, shirabe.ErrJournal) || errors.Is(cause, shirabe.ErrBusy):
		return cause
	}
	reason := strings.TrimPrefix(cause.Error(), "shirabe: ")
	err := shirabe.Fail(ctx, q.store, job.RunID, reason)
	if err != nil && job.TakeOvers > maxTakeOvers+1 {
		return job.Drop(ctx, fmt.Sprintf("%s (%v)", reason, err))
	}
	return err
}
