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

	"github.com/shirabe-agent/shirabe/internal/budget"
	"github.com/shirabe-agent/shirabe/internal/pace"
	"github.com/shirabe-agent/shirabe/internal/telemetry"
	"github.com/shirabe-agent/shirabe/models"
)

// run drives one stored run for the length of one call. Only the goroutine that
// made it touches it and its parts.
type run struct {
	conversation *Conversation
	cfg          *Config
	lineage      lineage
	deadlines    deadlines
	observer     *observer
	// oneShot is set if no further message is expected.
	oneShot bool

	// These are nil until the run is opened.
	writer   *writer
	state    *state
	requests *requestBuilder
	budget   *runBudget
	sender   *sender
	tools    *toolRunner

	// windowFull asks for a compaction at once. After one has failed, none is tried
	// until the context has compactAbove tokens.
	windowFull   bool
	compactAbove int
}

// team is what a run shares with all its sub-agents.
type team struct {
	journal  Journal
	rootID   string
	data     json.RawMessage
	exposure *exposure
	// seesPrivate is set if private text can enter the run.
	seesPrivate bool
	interactive bool

	maxSubAgents, maxDepth int
	subAgents              atomic.Int64

	// asking is held while a person is asked for a decision.
	asking sync.Mutex
	// shared has the values of [Shared].
	shared sync.Map
}

// lineage is what a run takes from its parent, adds its own settings to, and
// passes on to its sub-agents.
type lineage struct {
	team           *team
	depth          int
	client         *Client
	budget         *budget.Budget
	hooks          []Hooks
	approve        func(context.Context, Pending) (Decision, error)
	allowedTools   []string
	log            *slog.Logger
	owner, context string

	parentID, parentModel string
	parentReservation     *budget.Reservation
	// deadline is when the parent needs the run to have ended. Zero means never.
	deadline time.Time
}

// lineageOf returns the lineage of a run of a. The parent is nil except for a
// sub-agent.
func lineageOf(a *Agent, in input, parent *lineage) (l lineage, err error) {
	if parent != nil {
		l = *parent
	} else {
		l = lineage{owner: in.owner, context: in.context, parentModel: models.Default, log: slog.New(slog.DiscardHandler)}
	}
	if parent == nil || a.hasOwnClient() {
		l.client, err = a.client()
		if err != nil {
			return l, err
		}
	}
	// A workflow may never ask Claude, and its sub-agents check for themselves.
	if err := l.client.CheckCredentials(); err != nil && a.cfg.Workflow == nil {
		return l, err
	}
	for _, b := range []*Budget{a.cfg.Budget, in.budget} {
		if b != nil {
			l.budget = b.caps.Within(l.budget)
		}
	}
	if l.approve == nil {
		l.approve = a.cfg.Approve
	}
	l.hooks = append(slices.Clip(l.hooks), a.cfg.Hooks)
	l.allowedTools = slices.Concat(l.allowedTools, a.cfg.AllowTools)
	l.log = cmp.Or(a.cfg.Logger, l.log)
	return l, nil
}

func (l *lineage) observer(runID string, emit func(Event)) *observer {
	return &observer{emit: emit, hooks: l.hooks, log: l.log, telemetry: l.client.telemetry, runID: runID}
}

// deadlines are the times that a run must keep to. Zero means never.
type deadlines struct {
	// wrapUp is when to stop working and answer, and end when to give up.
	wrapUp, end time.Time
}

// newDeadlines keeps the last quarter of the time, up to two minutes, for the answer.
func newDeadlines(end time.Time, timeout time.Duration) deadlines {
	if timeout > 0 && (end.IsZero() || time.Until(end) > timeout) {
		end = time.Now().Add(timeout)
	}
	if end.IsZero() {
		return deadlines{}
	}
	return deadlines{end: end, wrapUp: end.Add(-min(time.Until(end)/4, 2*time.Minute))}
}

// late reports whether it is time to wrap up.
func (d *deadlines) late() bool { return !d.wrapUp.IsZero() && !time.Now().Before(d.wrapUp) }

// drive opens the run, works until it stops, and closes it. It is the one way
// in, for new runs, further messages, resumes and sub-agents alike.
func (c *Conversation) drive(ctx context.Context, in input, parent *lineage, emit func(Event)) (*Result, error) {
	began := time.Now()
	r, err := c.newRun(in, parent, emit)
	if err != nil {
		return nil, err
	}
	ctx = context.WithValue(ctx, teamKey{}, r.lineage.team)
	ctx = context.WithValue(ctx, callKey{}, new(Call))
	defer r.release(ctx)
	hasWork, err := r.open(ctx, in)
	if err != nil {
		return nil, err
	}
	costSoFar, err := r.countPast(ctx)
	if err != nil {
		return nil, err
	}
	if in.queue {
		r.remember()
		return nil, nil
	}
	emit(Start{RunID: c.id, Cost: costSoFar, Limits: r.state.limits})

	if hasWork {
		ctx, span := r.observer.telemetry.StartRun(ctx, c.id, r.cfg.Name)
		err = r.work(ctx)
		err = r.end(ctx, err, began)
		r.logEnd(ctx, span, err)
	} else {
		err = r.state.end.err()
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
	inherited, err := lineageOf(c.agent, in, parent)
	if err != nil {
		return nil, err
	}
	if parent == nil {
		inherited.team = &team{
			journal:      c.journal,
			rootID:       c.id,
			exposure:     new(exposure),
			seesPrivate:  c.toolset().private() || in.isPrivate(),
			interactive:  in.interactive,
			maxSubAgents: cmp.Or(cfg.MaxSubAgents, DefaultMaxSubAgents),
			maxDepth:     cmp.Or(cfg.MaxDepth, DefaultMaxDepth),
		}
	}
	return &run{conversation: c, cfg: cfg, lineage: inherited, observer: inherited.observer(c.id, emit), oneShot: c.oneShot.Swap(false)}, nil
}

// assemble makes the parts of a run whose writer holds at least its start.
func (r *run) assemble() {
	l, client, toolset := &r.lineage, r.lineage.client, r.conversation.toolset()
	r.state = r.writer.state
	r.requests = newRequestBuilder(r.state, r.cfg, client)
	r.requests.cachesTail = !r.oneShot || len(toolset.tools) > 0
	r.budget = &runBudget{writer: r.writer, state: r.state, client: client, requests: r.requests, deadlines: &r.deadlines, checkReserve: r.cfg.CheckReserve}
	r.sender = &sender{
		writer: r.writer, state: r.state, client: client, requests: r.requests, budget: r.budget, deadlines: &r.deadlines,
		observer: r.observer, priority: pace.Fresh, idleTimeout: cmp.Or(r.cfg.IdleTimeout, DefaultIdleTimeout),
	}
	if l.team.interactive {
		r.sender.priority = pace.Interactive
	} else if l.depth > 0 {
		r.sender.priority = pace.UnderWay
	}
	r.tools = &toolRunner{
		writer: r.writer, state: r.state, set: toolset, lineage: l, attacher: attacher{r.state, client, &r.requests.model},
		budget: r.budget, sender: r.sender, deadlines: &r.deadlines, observer: r.observer,
	}
}

// work runs the loop under the run's time limit and its lease.
func (r *run) work(caller context.Context) error {
	ctx, cancel := context.WithCancelCause(caller)
	defer cancel(nil)
	lease := r.writer.lease.Context()
	stopWatching := context.AfterFunc(lease, func() { cancel(context.Cause(lease)) })
	defer stopWatching()

	r.deadlines = newDeadlines(r.lineage.deadline, r.state.limits.Timeout)
	if !r.deadlines.end.IsZero() {
		var stop context.CancelFunc
		ctx, stop = context.WithDeadlineCause(ctx, r.deadlines.end, ErrTimeout)
		defer stop()
	}
	defer r.tools.dropAll()
	err := r.loop(ctx)
	if err != nil && caller.Err() != nil && !errors.Is(err, ErrLimit) && r.state.halt == nil && r.writer.broken == nil {
		return stoppedBy(caller)
	}
	return err
}

// stoppedBy returns the ending of a run whose caller's context is done.
func stoppedBy(caller context.Context) error {
	end, cause := &ended{Status: StatusCanceled}, context.Cause(caller)
	if errors.Is(cause, ErrHandOver) {
		end.Status = StatusQueued
	}
	if errors.Is(cause, caller.Err()) {
		return &endError{end, caller.Err()}
	}
	return &endError{end, errors.Join(caller.Err(), cause)}
}

// end stores how the run stopped, and returns the error for its caller.
func (r *run) end(ctx context.Context, stop error, began time.Time) error {
	w := r.writer
	if errors.Is(stop, ErrJournal) && w.broken == nil {
		// Storage that is back by now must not make its outage the run's ending.
		w.broken = stop
	}
	end := endingOf(stop)
	end.Millis = (time.Since(began) - r.tools.waited).Milliseconds()
	end.OutOfBudget = errors.Is(stop, ErrMaxCost) && r.budget.anotherRanOut()
	if w.broken == nil {
		// The last commit may free the run, for another message or to be deleted, so
		// it is read now. If that fails, the read for the result says so.
		_, _ = r.resultSoFar(context.WithoutCancel(ctx))
	}
	if err := w.closeInterrupted(ctx); err != nil {
		return err
	}
	if err := w.commit(ctx, end); err != nil {
		return err
	}
	return stop
}

func (r *run) logEnd(ctx context.Context, span telemetry.Span, err error) {
	s := r.state
	r.observer.log.InfoContext(ctx, "run stopped", "run", s.id, "agent", r.cfg.Name, "status", s.status(),
		"error_type", errorType(err), "turns", s.turns, "cost_usd", s.cost)
	span.DescribeRun(s.settings.Model, string(s.status()))
	if errors.Is(err, ErrWaiting) {
		err = nil
	}
	span.End(errorType(err))
}

// release frees the run's money and its lease. It can be repeated.
func (r *run) release(ctx context.Context) {
	if r.budget != nil {
		if err := r.budget.close(ctx); err != nil {
			r.observer.log.ErrorContext(ctx, "money set aside was not freed", "run", r.state.id, "error", err)
		}
	}
	if r.writer != nil && r.writer.lease != nil {
		r.writer.lease.Release()
	}
}

// remember leaves what is known of the run for the conversation's next call.
func (r *run) remember() {
	if !r.oneShot && r.writer.inStep() {
		r.conversation.known.Store(new(r.writer.knownRun))
	}
}

func (r *run) resultSoFar(ctx context.Context) (*Result, error) {
	res, err := r.writer.result(ctx)
	if err != nil {
		return nil, err
	}
	res.conversation = r.conversation
	return res, nil
}

// result reads back a run that stop has ended. If the journal has failed, it says
// what it can.
func (r *run) result(ctx context.Context, stop error) (*Result, error) {
	res, err := r.resultSoFar(context.WithoutCancel(ctx))
	if err != nil {
		res = emptyResult(r.state.id)
		res.Status, res.Model = r.state.status(), r.state.settings.Model
		res.Turns, res.Cost = r.state.turns, r.state.cost
		res.Reason = fmt.Sprintf("the result could not be read back: %v", err)
		res.conversation = r.conversation
		if !errors.Is(stop, ErrJournal) {
			stop = &journalError{fmt.Errorf("shirabe: the result could not be read back: %w", err)}
		}
	}
	if r.writer.broken != nil {
		res.Status = StatusFailed
		res.Reason = endingOf(stop).Reason
	}
	return res, stop
}
