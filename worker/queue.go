// Package worker does runs in the background, in any number of processes that
// share a [store.Store].
//
// A [Queue] accepts runs and follows them; a [Worker] drives them. A run that was
// accepted ends once, whichever processes die on the way: another worker takes
// it over from its last stored step.
package worker

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/allowance"
	"github.com/shirabe-agent/shirabe/internal/pause"
	"github.com/shirabe-agent/shirabe/store"
)

// ErrFull means that a tenant has as many queued runs as its MaxQueued allows.
var ErrFull = store.ErrFull

const (
	// tick is how often the database is checked for what no message told of.
	tick = 500 * time.Millisecond
	// patience bounds work that is worth trying but that a later tick makes good.
	patience = 5 * time.Second
)

// Queue is a process's way in to the runs of all workers. It is safe for
// concurrent use.
type Queue struct {
	store  *store.Store
	driver riverdriver.Driver[*sql.Tx]
	jobs   *river.Client[*sql.Tx] // it only inserts
	hub    *hub
	relay  *relay // nil on SQLite

	mu       sync.Mutex
	accounts map[string]account
	workers  map[*Worker]bool

	unsent      signal // a wake-up is due
	stop        context.CancelFunc
	running     sync.WaitGroup
	closeDriver func()
}

type account struct {
	ledger *store.Ledger
	budget *shirabe.Budget
}

// NewQueue readies a store for queued runs, and creates or upgrades River's tables
// in it. The queue lasts until [Queue.Close], not until ctx is done.
func NewQueue(ctx context.Context, s *store.Store) (*Queue, error) {
	q := &Queue{store: s, hub: newHub(), accounts: map[string]account{}, workers: map[*Worker]bool{}, unsent: newSignal()}
	if err := q.openRiver(ctx); err != nil {
		return nil, fmt.Errorf("worker: setting up the queue's tables: %w", err)
	}
	ctx, q.stop = context.WithCancel(context.WithoutCancel(ctx))
	if db, postgres := s.SQL(); postgres != nil {
		q.relay = newRelay(db, postgres, q.hub, q.nudge)
		q.running.Go(func() { q.relay.listen(ctx) })
		q.running.Go(func() { q.relay.send(ctx) })
	}
	q.running.Go(func() { q.sendWakeUps(ctx) })
	// What fails in these is tried again at the next tick.
	q.running.Go(func() { every(ctx, tick, func() { _ = q.hub.poll(ctx, s) }) })
	q.running.Go(func() { every(ctx, tick, func() { _ = q.syncLedgers(ctx) }) })
	return q, nil
}

// Close stores what is left of the tenants' accounts. Call it after the workers
// have returned, and before the store is closed.
func (q *Queue) Close() error {
	q.stop()
	q.running.Wait()
	defer q.closeDriver()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if len(q.unsent) > 0 { // for runs that were just handed over
		q.insertWakeUp(ctx)
	}
	return q.syncLedgers(ctx)
}

// Submit stores a message for a worker to answer: the first of a new run, or a
// further one. The agent of c must have the queue's store as its Journal.
//
// It returns [ErrFull], [shirabe.ErrMaxCost] if what is left of the tenant's month
// cannot pay for the first request,
// [shirabe.ErrNoRun] for another tenant's run, [shirabe.ErrBusy] while an earlier
// message is unanswered, and [shirabe.ErrWaiting] while a call waits for a
// decision, since a message would close that call.
func (q *Queue) Submit(ctx context.Context, tenant string, c *shirabe.Conversation, message string, options ...shirabe.RunOption) error {
	if err := q.store.CheckRoom(ctx, tenant); err != nil {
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
	err = q.enqueue(ctx, c.ID(), shirabe.StatusWaiting, func(ctx context.Context) error { return c.Submit(ctx, message, options...) })
	if errors.Is(err, shirabe.ErrMaxCost) && funds.Capped() {
		return funds.Refuse(err)
	}
	if !errors.Is(err, store.ErrBarred) {
		return err
	}
	if run, err := q.store.Run(ctx, c.ID()); err != nil {
		return err
	} else if run.Owner != tenant {
		return fmt.Errorf("%w: %s", shirabe.ErrNoRun, c.ID())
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
	} else if run.Owner == "" || run.Parent != "" {
		return shirabe.Invalid("run %s is not a tenant's top-level run, so it cannot be queued", runID)
	}
	err = q.enqueue(ctx, runID, shirabe.StatusCanceled, func(ctx context.Context) error { return shirabe.SubmitDecision(ctx, q.store, runID, d) })
	if errors.Is(err, store.ErrBarred) {
		return shirabe.Invalid("the run was cancelled; send a message to go on with it")
	}
	return err
}

func (q *Queue) enqueue(ctx context.Context, runID string, unless shirabe.Status, submit func(context.Context) error) error {
	for deadline := time.Now().Add(patience); ; {
		err := q.store.Enqueue(q.observed(ctx), unless, submit)
		if err == nil {
			q.wake()
		}
		// A run that was cancelled or decided on is held for a moment after the commit,
		// and a caller who has seen that commit must not be turned away.
		if !errors.Is(err, shirabe.ErrBusy) || time.Now().After(deadline) || !q.hasStopped(ctx, runID) || pause.For(ctx, 5*time.Millisecond) != nil {
			return err
		}
	}
}

func (q *Queue) hasStopped(ctx context.Context, runID string) bool {
	run, err := q.store.Run(ctx, runID)
	return err == nil && store.Stopped(run.Status)
}

// Cancel ends a run that is queued, running or waiting, as [store.Store.Cancel]
// does. The caller checks whose run it is.
func (q *Queue) Cancel(ctx context.Context, runID string) error {
	return q.store.Cancel(q.observed(ctx), runID)
}

// Budget returns a tenant's monthly cap. Workers apply it to queued runs; give it
// to [shirabe.WithBudget] for work that is done at once.
func (q *Queue) Budget(tenant string) *shirabe.Budget {
	q.mu.Lock()
	defer q.mu.Unlock()
	a, ok := q.accounts[tenant]
	if !ok {
		a.ledger = q.store.Ledger(tenant)
		a.budget = shirabe.BudgetOn(a.ledger)
		q.accounts[tenant] = a
	}
	return a.budget
}

func (q *Queue) syncLedgers(ctx context.Context) (err error) {
	q.mu.Lock()
	accounts := slices.Collect(maps.Values(q.accounts))
	q.mu.Unlock()
	for _, a := range accounts {
		err = errors.Join(err, a.ledger.Sync(ctx))
	}
	return err
}

// Depth counts the runs that are queued and running, on all workers.
func (q *Queue) Depth(ctx context.Context) (store.Depth, error) { return q.store.Depth(ctx) }

// observed returns a context whose commits are made known to watchers.
func (q *Queue) observed(ctx context.Context) context.Context {
	return store.Observe(ctx, func(c shirabe.Commit) { q.publish(note{Root: c.Run.Root}) })
}

func (q *Queue) publish(n note) {
	q.hub.deliver(n)
	q.relay.publish(n)
}
