package shirabe

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// grace is how long a tool gets to return once its context is done. After that
// its goroutine is left to end on its own.
const grace = 2 * time.Second

var errToolTimeout = errors.New("the tool ran out of time")

// job is a tool call on its way through screening and running.
type job struct {
	call *openCall
	info *Call
	tool *Tool // nil if there is none of that name

	// respelled is the input as the schema spells it, if Claude did not.
	respelled string

	refusal *answered
	hold    *held
	cancel  context.CancelFunc

	// These belong to the job's goroutine until it is delivered.
	result   ToolResult
	err      error
	timedOut bool
	starved  bool
	took     time.Duration
	// unfinished is set if it was interrupted, or is a sub-agent that waits.
	unfinished bool
}

// delivery is a finished job, or an event of a sub-agent.
type delivery struct {
	job   *job
	event Event
}

func (r *run) newJob(c *openCall) *job {
	s := r.state
	return &job{call: c, tool: r.tool(c.name), info: &Call{
		ID: c.id, Name: c.name, Input: json.RawMessage(c.input), Turn: s.turns, RunID: s.id, Agent: s.head.Agent, Owner: s.head.Owner,
		IdempotencyKey: s.id + "-" + c.id, Approved: c.decision != nil && c.decision.Approve, AfterPrivate: r.afterPrivate, team: r.team,
	}}
}

func (j *job) started() bool { return j.cancel != nil }

func (j *job) context(ctx context.Context) context.Context {
	return context.WithValue(ctx, callKey{}, j.info)
}

func (j *job) startEvent() ToolStart {
	return ToolStart{ID: j.call.id, Name: j.call.name, Input: json.RawMessage(cmp.Or(j.respelled, j.call.input))}
}

func (j *job) held(reason string) *held {
	return &held{Call: j.call.id, Why: WhyApproval, Reason: reason, Respelled: j.respelled}
}

func (r *run) track(j *job) {
	if r.jobs == nil {
		r.jobs, r.inbox = map[string]*job{}, make(chan delivery)
	}
	r.jobs[j.call.id] = j
}

func (r *run) isDelegating() bool {
	for _, j := range r.jobs {
		if j.started() && j.tool.delegates() {
			return true
		}
	}
	return false
}

// start stores the intent, where a repeat would matter, and runs the job.
func (r *run) start(ctx context.Context, j *job) error {
	work := func(ctx context.Context) (ToolResult, error) { return j.tool.call(ctx, j.info.Input) }
	var err error
	if j.tool.delegates() {
		work, err = r.delegate(ctx, j)
	} else if j.tool.writes() {
		r.emit(j.startEvent())
		if ctx.Err() != nil {
			return context.Cause(ctx) // the listener stopped the run on seeing it
		}
		err = r.commit(ctx, &intended{Call: j.call.id, Respelled: j.respelled})
	}
	if err != nil {
		return err
	}
	if !j.tool.writes() {
		r.emit(j.startEvent())
	}

	ctx, j.cancel = jobContext(j.context(ctx), j.tool.writes())
	r.track(j)
	r.running++
	ctx, finishSpan := r.traceTool(ctx, j)
	go func() {
		began := time.Now()
		j.run(ctx, work, r.hooks, r.wrapUpAt)
		j.took = time.Since(began)
		finishSpan()
		r.inbox <- delivery{job: j}
	}()
	return nil
}

func (j *job) run(ctx context.Context, work func(context.Context) (ToolResult, error), hooks []Hooks, wrapUpAt time.Time) {
	if j.tool.delegates() {
		// A sub-agent keeps to the deadline itself, and always reports back.
		j.result, j.err = work(ctx)
		j.unfinished = errors.Is(j.err, ErrWaiting)
	} else {
		deadline := time.Now().Add(cmp.Or(j.tool.timeout, DefaultToolTimeout))
		if !wrapUpAt.IsZero() && wrapUpAt.Before(deadline) {
			deadline = wrapUpAt
		}
		j.runUntil(ctx, deadline, work)
	}
	j.unfinished = j.unfinished || j.err != nil && ctx.Err() != nil
	for _, h := range hooks {
		if h.AfterTool == nil || j.unfinished {
			continue
		}
		// If the hook panics, what it was to redact is not sent.
		result, err := j.result, j.err
		j.result = ToolResult{}
		j.err = protect(func() (hookErr error) {
			j.result, hookErr = h.AfterTool(ctx, j.info, result, err)
			return hookErr
		})
	}
}

func (j *job) runUntil(ctx context.Context, deadline time.Time, work func(context.Context) (ToolResult, error)) {
	ctx, cancel := context.WithDeadlineCause(ctx, deadline, errToolTimeout)
	defer cancel()
	var result ToolResult
	done := make(chan error, 1)
	go func() {
		err := errors.New("the tool ended its goroutine")
		defer func() { done <- err }()
		err = protect(func() (err error) {
			result, err = work(ctx)
			return err
		})
	}()
	select {
	case j.err = <-done:
	case <-ctx.Done():
		select {
		case j.err = <-done:
		case <-time.After(grace):
			j.err = ctx.Err()
		}
	}
	if j.err == nil {
		j.result = result
		return
	}
	j.timedOut = errors.Is(context.Cause(ctx), errToolTimeout)
	if j.timedOut {
		j.err = errToolTimeout
	}
}

// protect turns a panic in users' code into an error.
func protect(f func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v", p)
		}
	}()
	return f()
}

// collect waits for the running jobs, storing each result as it comes.
func (r *run) collect(ctx context.Context) error {
	for r.running > 0 {
		var err error
		select {
		case d := <-r.inbox:
			if d.job == nil {
				r.emit(d.event)
				continue
			}
			r.running--
			d.job.cancel()
			delete(r.jobs, d.job.call.id)
			err = r.finishJob(ctx, d.job)
		case <-r.keepAliveDue():
			err = r.keepAlive(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// dropJobs cancels the running jobs, waits for them, and forgets their results.
func (r *run) dropJobs() {
	for _, j := range r.jobs {
		if j.started() {
			j.cancel()
		}
	}
	for r.running > 0 {
		if d := <-r.inbox; d.job != nil {
			r.running--
		}
	}
	clear(r.jobs)
}
