// Package worker does runs in the background, in any number of processes that
// share a [store.Store].
//
// A [Queue] accepts runs and follows them; a [Worker] drives them. A run that was
// accepted ends once, whichever processes die on the way: another worker takes
// it over from its last stored step.
package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/allowance"
	"github.com/shirabe-agent/shirabe/internal/budget"
	"github.com/shirabe-agent/shirabe/internal/pause"
	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/store"
)

// ErrFull means that a tenant has as many queued runs as its MaxQueued allows.
var ErrFull = storage.ErrFull

const (
	// tick is how often the database is checked for what no message told of.
	tick = 500 * time.Millisecond
	// attemptTime bounds work that is worth trying, but can be left to a later tick.
	attemptTime = 5 * time.Second
)

// Queue is a process's way in to the runs of all workers. It is safe for
// concurrent use.
type Queue struct {
	store   *store.Store
	parts   *storage.Parts
	jobs    *jobQueue
	waker   *waker
	budgets *budgets
	hub     *hub
	relay   *relay // nil on SQLite

	stop       context.CancelFunc
	background sync.WaitGroup
}

// NewQueue readies a store for queued runs, and creates or upgrades River's tables
// in it. The queue lasts until [Queue.Close], not until ctx is done.
func NewQueue(ctx context.Context, s *store.Store) (*Queue, error) {
	parts := storage.Of(s)
	jobs, err := openJobQueue(ctx, parts.DB)
	if err != nil {
		return nil, fmt.Errorf("worker: setting up the queue's tables: %w", err)
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	q := &Queue{store: s, parts: parts, jobs: jobs, waker: newWaker(jobs.inserter), budgets: newBudgets(parts.Accounts), hub: newHub(), stop: stop}
	if postgres := parts.DB.Postgres(); postgres != nil {
		q.relay = newRelay(parts.DB.Pool(), postgres, q.hub, q.waker.wakeLocal)
		q.background.Go(func() { q.relay.listen(ctx) })
		q.background.Go(func() { q.relay.send(ctx) })
	}
	q.background.Go(func() { q.waker.insertJobs(ctx) })
	// What fails in these is tried again at the next tick.
	q.background.Go(func() { every(ctx, tick, func() { _ = q.hub.poll(ctx, parts.Journal) }) })
	q.background.Go(func() { every(ctx, tick, func() { _ = q.budgets.sync(ctx) }) })
	return q, nil
}

// Close stores what is left of the tenants' accounts. Call it after the workers
// have returned, and before the store is closed.
func (q *Queue) Close() error {
	q.stop()
	q.background.Wait()
	defer q.jobs.close()
	ctx, cancel := context.WithTimeout(context.Background(), attemptTime)
	defer cancel()
	q.waker.flush(ctx)
	return q.budgets.sync(ctx)
}

// Submit stores a message for a worker to answer: the first of a new run, or a
// further one. The agent of c must have the queue's store as its Journal.
//
// It returns [ErrFull], [shirabe.ErrMaxCost] if what is left of the tenant's month
// cannot pay for the first request, [shirabe.ErrNoRun] for another tenant's run,
// [shirabe.ErrBusy] while an earlier message is unanswered, and [shirabe.ErrWaiting]
// while a call waits for a decision, since a message would close that call.
func (q *Queue) Submit(ctx context.Context, tenant string, c *shirabe.Conversation, message string, options ...shirabe.RunOption) error {
	return q.admit(ctx, tenant, c.ID(), options, func(ctx context.Context, options ...shirabe.RunOption) error {
		return c.Submit(ctx, message, options...)
	})
}

// Resume queues a run that failed, was cancelled, or stopped at a limit that
// [shirabe.WithLimits] now raises. It goes on from its last stored step, so nothing
// is paid for twice. The errors are those of [Queue.Submit], and
// [shirabe.ErrNothingToResume].
func (q *Queue) Resume(ctx context.Context, tenant string, c *shirabe.Conversation, options ...shirabe.RunOption) error {
	// A run that the monthly cap stopped can get further only if it has that budget.
	options = append(slices.Clip(options), shirabe.WithBudget(q.Budget(tenant)))
	return q.admit(ctx, tenant, c.ID(), options, c.SubmitResume)
}

// admit queues a run with submit, within its tenant's limits.
func (q *Queue) admit(ctx context.Context, tenant, runID string, options []shirabe.RunOption, submit func(context.Context, ...shirabe.RunOption) error) error {
	if err := q.parts.Queue.CheckRoom(ctx, tenant); err != nil {
		return err
	}
	funds, err := allowance.Read(ctx, q.store, tenant)
	if err != nil {
		return err
	}
	options = append(slices.Clip(options), shirabe.WithOwner(tenant))
	if funds.Capped() {
		options = append(options, shirabe.WithFunds(funds.Left()))
	}
	err = q.enqueue(ctx, runID, shirabe.StatusWaiting, func(ctx context.Context) error { return submit(ctx, options...) })
	shortfall, isShort := errors.AsType[*budget.Shortfall](err)
	switch {
	case isShort && funds.Capped() && shortfall.Need > funds.Left():
		return funds.Refuse(err)
	case errors.Is(err, storage.ErrBarred):
		return q.explainWaiting(ctx, tenant, runID)
	}
	return err
}

// explainWaiting refuses a message for a run that waits for a decision. Another
// tenant is not told that the run exists.
func (q *Queue) explainWaiting(ctx context.Context, tenant, runID string) error {
	run, err := q.store.Run(ctx, runID)
	if err != nil {
		return err
	}
	if run.Owner != tenant {
		return fmt.Errorf("%w: %s", shirabe.ErrNoRun, runID)
	}
	return fmt.Errorf("%w; approve or deny the call, or cancel the run", shirabe.ErrWaiting)
}

// Decide stores a decision on a call that a run waits with, and queues the run,
// also if its tenant's queue is full. The caller checks whose run it is. A run
// that was cancelled is a [shirabe.ErrInvalid], so that a late decision does not
// bring it back.
func (q *Queue) Decide(ctx context.Context, runID string, d shirabe.Decision) error {
	run, err := q.store.Run(ctx, runID)
	if err != nil {
		return err
	}
	if run.Owner == "" || run.Parent != "" {
		return shirabe.Invalid("run %s is not a tenant's top-level run, so it cannot be queued", runID)
	}
	err = q.enqueue(ctx, runID, shirabe.StatusCanceled, func(ctx context.Context) error { return shirabe.SubmitDecision(ctx, q.store, runID, d) })
	if errors.Is(err, storage.ErrBarred) {
		return shirabe.Invalid("the run was cancelled; send a message to go on with it")
	}
	return err
}

// enqueue queues a run with submit, unless it has the barred status.
func (q *Queue) enqueue(ctx context.Context, runID string, barred shirabe.Status, submit func(context.Context) error) error {
	deadline := time.Now().Add(attemptTime)
	for {
		err := q.parts.Queue.Enqueue(q.observed(ctx), barred, submit)
		if err == nil {
			q.waker.wakeAll()
			return nil
		}
		// A run that was cancelled or decided on is held for a moment after the commit,
		// and a caller who has seen that commit must not be turned away.
		aboutToBeFree := errors.Is(err, shirabe.ErrBusy) && q.hasStopped(ctx, runID)
		if !aboutToBeFree || time.Now().After(deadline) {
			return err
		}
		if pause.For(ctx, 5*time.Millisecond) != nil {
			return err
		}
	}
}

func (q *Queue) hasStopped(ctx context.Context, runID string) bool {
	run, err := q.store.Run(ctx, runID)
	return err == nil && storage.Stopped(run.Status)
}

// Cancel ends a run that is queued, running or waiting, as [store.Store.Cancel]
// does. The caller checks whose run it is.
func (q *Queue) Cancel(ctx context.Context, runID string) error {
	return q.store.Cancel(q.observed(ctx), runID)
}

// Budget returns a tenant's monthly cap. Workers apply it to queued runs; give it
// to [shirabe.WithBudget] for work that is done at once.
func (q *Queue) Budget(tenant string) *shirabe.Budget { return q.budgets.of(tenant) }

// observed returns a context whose commits are made known to watchers.
func (q *Queue) observed(ctx context.Context) context.Context {
	return storage.Observe(ctx, func(c shirabe.Commit) { q.publish(note{Root: c.Run.Root}) })
}

func (q *Queue) publish(n note) {
	q.hub.deliver(n)
	q.relay.publish(n)
}
