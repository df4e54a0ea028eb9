package shirabe

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shirabe-agent/shirabe/models"
)

// team is what a run shares with all its sub-agents.
type team struct {
	journal Journal
	rootID  string
	data    json.RawMessage
	reach   *reach
	// guarded is set if private text can enter the run.
	guarded     bool
	interactive bool

	maxSubAgents, maxDepth int
	subAgents              atomic.Int64

	asking sync.Mutex // held while a person is asked
	shared sync.Map   // see Shared
}

// lineage is what a sub-agent takes from its parent and adds to.
type lineage struct {
	team    *team
	depth   int
	client  *Client
	budget  *Budget
	hooks   []Hooks
	approve func(context.Context, Pending) (Decision, error)
	allowed []string
	log     *slog.Logger

	parentID, owner, context, parentModel string
	parentPurse                           *purse
	// deadline is when the run must have ended. Zero means never.
	deadline time.Time
}

// run drives one stored run for the length of one call. Only the goroutine that
// made it touches it; tools report to it through inbox.
type run struct {
	*writer
	lineage
	conversation *Conversation
	cfg          *Config
	tools        *toolset
	emit         func(Event)

	model models.Model
	head  head
	purse purse
	past  tally // before this call
	// oneShot is set if no further message is expected.
	oneShot bool
	// cachesTail is set when another request is likely to follow each one.
	cachesTail bool
	// wrapUpAt is when to stop working and answer. Zero means never.
	wrapUpAt time.Time
	waited   time.Duration // for a person
	// afterPrivate is whether Claude could have seen private text when it wrote
	// the calls in hand.
	afterPrivate bool

	thread       string // the reply that a thread can continue from
	warm         warmth
	compactAbove int // raised when a compaction fails
	full         bool

	jobs    map[string]*job
	running int
	inbox   chan delivery
}

// drive opens the run, works until it stops, and closes it. It is the one way
// in, for new runs, further messages, resumes and sub-agents alike.
func (c *Conversation) drive(ctx context.Context, in input, parent *lineage, emit func(Event)) (*Result, error) {
	began := time.Now()
	r, err := c.newRun(in, parent, emit)
	if err != nil {
		return nil, err
	}
	ctx = context.WithValue(context.WithValue(ctx, teamKey{}, r.team), callKey{}, new(Call))
	defer r.release(ctx)
	settled, err := r.open(ctx, in)
	if err != nil {
		return nil, err
	} else if in.queue {
		r.remember()
		return nil, nil
	}
	emit(Start{RunID: c.id, Cost: r.past.cost, Limits: r.state.limits})

	if settled {
		err = r.state.end.err()
	} else {
		ctx, finishSpan := r.traceRun(ctx)
		err = r.end(ctx, r.work(ctx), began)
		finishSpan(err)
	}
	res, err := r.result(ctx, err)
	r.release(ctx)
	r.remember()
	emit(Done{res})
	return res, err
}

func (c *Conversation) newRun(in input, parent *lineage, emit func(Event)) (*run, error) {
	if err := in.check(); err != nil {
		return nil, err
	}
	cfg := &c.agent.cfg
	c.mu.Lock()
	r := &run{conversation: c, cfg: cfg, tools: c.tools, emit: emit, oneShot: c.oneShot, cachesTail: !c.oneShot || len(c.tools.tools) > 0}
	c.oneShot = false
	c.mu.Unlock()

	if parent != nil {
		r.lineage = *parent
	} else {
		r.lineage = lineage{owner: in.owner, context: in.context, parentModel: models.Default, log: slog.New(slog.DiscardHandler), team: &team{
			journal: c.journal, rootID: c.id, data: in.data, reach: new(reach), guarded: r.tools.private() || len(in.attachments) > 0, interactive: in.interactive,
			maxSubAgents: cmp.Or(cfg.MaxSubAgents, DefaultMaxSubAgents), maxDepth: cmp.Or(cfg.MaxDepth, DefaultMaxDepth),
		}}
	}
	if parent == nil || c.agent.hasOwnClient() {
		var err error
		r.client, err = c.agent.client()
		if err != nil {
			return nil, err
		}
	}
	if err := r.client.CheckCredentials(); err != nil {
		return nil, err
	}
	for _, b := range []*Budget{cfg.Budget, in.budget} {
		if b != nil {
			r.budget = b.within(r.budget)
		}
	}
	if r.approve == nil {
		r.approve = cfg.Approve
	}
	r.hooks, r.allowed = append(slices.Clip(r.hooks), cfg.Hooks), slices.Concat(r.allowed, cfg.AllowTools)
	r.log = cmp.Or(cfg.Logger, r.log)
	return r, nil
}

// work runs the loop under the run's time limit and its lease.
func (r *run) work(ctx context.Context) error {
	caller := ctx
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	lease := r.lease.Context()
	defer context.AfterFunc(lease, func() { cancel(context.Cause(lease)) })()

	if limit := r.state.limits.Timeout; limit > 0 && (r.deadline.IsZero() || time.Until(r.deadline) > limit) {
		r.deadline = time.Now().Add(limit)
	}
	if !r.deadline.IsZero() {
		r.wrapUpAt = r.deadline.Add(-min(time.Until(r.deadline)/4, 2*time.Minute))
		var stop context.CancelFunc
		ctx, stop = context.WithDeadlineCause(ctx, r.deadline, ErrTimeout)
		defer stop()
	}
	defer r.dropJobs()
	err := r.loop(ctx)
	if err != nil && caller.Err() != nil && !errors.Is(err, ErrLimit) && r.state.halt == nil && r.broken == nil {
		end := &ended{Status: StatusCanceled}
		if errors.Is(context.Cause(caller), ErrHandOver) {
			end.Status = StatusQueued
		}
		return &endError{end, errors.Join(caller.Err(), customCause(caller))}
	}
	return err
}

func customCause(ctx context.Context) error {
	if cause := context.Cause(ctx); !errors.Is(cause, ctx.Err()) {
		return cause
	}
	return nil
}

// end stores how the run stopped, and returns the error for its caller.
func (r *run) end(ctx context.Context, err error, began time.Time) error {
	if errors.Is(err, ErrJournal) {
		// Storage that is back by now must not make its outage the run's ending.
		r.broken = cmp.Or(r.broken, err)
	}
	end := endingOf(err)
	end.Millis = (time.Since(began) - r.waited).Milliseconds()
	if errors.Is(err, ErrMaxCost) {
		turn := r.requestPrice(r.state.history.bound(), r.wrapUpTokens(), searches(r.state.told.tools))
		end.Starved = r.state.limits.MaxCost-r.budget.Spent() >= 2*turn
	}
	if end.Starved && r.depth == 0 {
		end.Detail = "a budget that the run shares has run out, and not its own cap"
		err = end.err()
	}
	if r.broken == nil {
		// The last commit may free the run, for another message or to be deleted, so
		// it is read now. If that fails, the read for the result says so.
		_, _ = r.resultSoFar(context.WithoutCancel(ctx))
	}
	return cmp.Or(r.recover(ctx), r.commit(ctx, end), err)
}

func (r *run) release(ctx context.Context) {
	if r.purse.budget != nil {
		var lost float64
		if r.purse.inFlight {
			lost = r.state.lostInFlight() // a listener panicked during the request
		}
		if err := r.purse.close(ctx, lost); err != nil {
			r.log.ErrorContext(ctx, "money set aside was not freed", "run", r.state.id, "error", err)
		}
	}
	if r.writer != nil && r.lease != nil {
		r.lease.Release()
	}
}

func (r *run) resultSoFar(ctx context.Context) (res *Result, err error) {
	if r.report == nil {
		r.report, err = readReport(ctx, r.journal, r.state.id)
		if err != nil {
			return nil, err
		}
	}
	res, err = r.report.result(ctx, r.journal)
	if err == nil {
		res.conversation = r.conversation
	}
	return res, err
}

// result reads the run back. If the journal has failed, it says what it can.
func (r *run) result(ctx context.Context, runErr error) (*Result, error) {
	res, err := r.resultSoFar(context.WithoutCancel(ctx))
	if err != nil {
		res = emptyResult(r.state.id)
		info := r.state.info()
		res.Status, res.Model, res.Turns, res.Cost, res.conversation = info.Status, info.Model, info.Turns, info.Cost, r.conversation
		res.Reason = fmt.Sprintf("the result could not be read back: %v", err)
		if !errors.Is(runErr, ErrJournal) {
			runErr = &journalError{fmt.Errorf("shirabe: the result could not be read back: %w", err)}
		}
	}
	if r.broken != nil {
		res.Status, res.Reason = StatusFailed, endingOf(runErr).Reason
	}
	return res, runErr
}
