package shirabe

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/shirabe-agent/shirabe/internal/wire"
)

// This file has the steps in which the user's code works for a run: [Config.Check]
// and [Config.Workflow].

// checkAnswer checks the answer, and asks for a repair if there is room for one.
func (r *run) checkAnswer(ctx context.Context) error {
	s, f := r.state, new(checked)
	var output []byte
	var verdict Verdict
	if s.head.Format != "" {
		var err error
		output, err = r.cfg.Output.accept(s.head.Format, s.lastText)
		if err != nil {
			f.BadOutput = wire.Clip(err.Error(), 2000)
			verdict.Repair = fmt.Sprintf(outputNote, f.BadOutput)
		} else if string(output) != s.lastText {
			f.Respelled = string(output)
		}
	}
	if r.cfg.Check != nil && f.BadOutput == "" {
		if err := r.budget.freeForCheck(ctx); err != nil {
			return err
		}
		err := r.serve(ctx, func(ctx context.Context, res *Result) (err error) {
			res.Output = output
			verdict, err = r.cfg.Check(ctx, res)
			return checkFailed(err)
		})
		if ctx.Err() != nil {
			return context.Cause(ctx) // What a check found while it was being stopped is not to be trusted.
		}
		if err != nil {
			return err
		}
		f.Checks = verdict.Checks
	}
	if wire.Blank(verdict.Repair) || s.repaired || s.wrapUpFor != "" || s.replies >= s.limits.MaxTurns || r.deadlines.late() {
		return r.writer.commit(ctx, f)
	}
	r.observer.emit(Notice{"The answer failed a check: asking for a repair."})
	return r.writer.commit(ctx, f, note(whyRepair, verdict.Repair))
}

// checkFailed words the error of a check, if there is one. Running out of money or
// time stops the run as that limit. Any other limit, refusal or mistake was a
// sub-agent's or the check's own, so the run only fails, and can be resumed.
func checkFailed(cause error) error {
	if cause == nil {
		return nil
	}
	_, hasEnding := errors.AsType[*endError](cause)
	if !stopsRun(cause) && (hasEnding || errors.Is(cause, ErrLimit) || errors.Is(cause, ErrInvalid) || errors.Is(cause, ErrRefused)) {
		return failure("checking the answer: %v", cause).err()
	}
	return fmt.Errorf("shirabe: checking the answer: %w", cause)
}

// stopsRun reports whether err is a limit that a run shares with its sub-agents.
func stopsRun(err error) bool { return errors.Is(err, ErrMaxCost) || errors.Is(err, ErrTimeout) }

// runWorkflow has code answer the message.
func (r *run) runWorkflow(ctx context.Context) error {
	var answer string
	err := r.serve(ctx, func(ctx context.Context, res *Result) (err error) {
		answer, err = r.cfg.Workflow(ctx, res)
		return err
	})
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if errors.Is(err, ErrRefused) || errors.Is(err, ErrLimit) && !stopsRun(err) {
		// That was a sub-agent's ending. The run only fails, and can be resumed.
		return &endError{failure("%s", strings.TrimPrefix(err.Error(), "shirabe: ")), err}
	}
	if err != nil {
		return err
	}
	return r.writer.commit(ctx, &concluded{Text: answer})
}

// recordInterval is how much of what [Record] was given a crash can lose.
const recordInterval = time.Second

type codeKey struct{}

// codeLink is how the user's code reaches the run that it works for.
type codeLink struct {
	run *run
	// errands are for the run's own goroutine, until over is closed.
	errands chan func()
	over    <-chan struct{}
	// unfinished has the sub-runs that an earlier call of the code left, and that this
	// one has not taken up.
	unfinished []*intended

	mu sync.Mutex
	// unstored is what has been recorded and not yet stored, by model.
	unstored map[string]Spend
}

// serve calls code with the run so far, on a goroutine of its own. Meanwhile this
// one does what the code asks of the run.
func (r *run) serve(ctx context.Context, code func(context.Context, *Result) error) error {
	res, err := r.resultSoFar(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	link := &codeLink{run: r, errands: make(chan func()), over: ctx.Done(), unstored: map[string]Spend{}}
	link.unfinished = unfinishedOf(r.state.codeSubRuns, res)
	done := make(chan error, 1)
	go func() {
		done <- protect(func() error { return code(context.WithValue(ctx, codeKey{}, link), res) })
	}()
	tick := time.NewTicker(recordInterval)
	defer tick.Stop()
	for {
		select {
		case errand := <-link.errands:
			errand()
		case <-tick.C:
			link.storeRecorded(ctx)
		case err := <-done:
			link.storeRecorded(ctx)
			return err
		}
	}
}

// unfinishedOf returns those of a run's sub-runs that can be resumed.
func unfinishedOf(subRuns []*intended, res *Result) []*intended {
	return slices.DeleteFunc(slices.Clone(subRuns), func(f *intended) bool {
		return slices.ContainsFunc(res.SubRuns, func(sub *Result) bool {
			return sub.ID == f.SubRun && (sub.Status == StatusDone || sub.Status == StatusLimit || sub.Status == StatusRefused)
		})
	})
}

// subRunFor returns the id of the sub-run in which a is to do a task: one that was
// left unfinished, or else a new one, which it stores.
func (l *codeLink) subRunFor(ctx context.Context, a *Agent, task string) (string, error) {
	f := &intended{SubRun: newRunID()}
	if slices.ContainsFunc(a.tools.tools, func(t Tool) bool { return t.mayWrite() || t.needsApproval != nil }) {
		f.Task = fmt.Sprintf("%x", sha256.Sum256([]byte(a.cfg.Name+"\x00"+task)))
	}
	if i := slices.IndexFunc(l.unfinished, func(earlier *intended) bool { return earlier.Task == f.Task }); i >= 0 {
		id := l.unfinished[i].SubRun
		l.unfinished = slices.Delete(l.unfinished, i, i+1)
		return id, nil
	}
	return f.SubRun, l.run.writer.commit(ctx, f)
}

// do runs f on the run's own goroutine, unless the code has been told to stop.
func (l *codeLink) do(f func()) {
	done := make(chan struct{})
	errand := func() {
		defer close(done)
		f()
	}
	select {
	case l.errands <- errand:
		<-done
	case <-l.over:
	}
}

// storeRecorded leaves any failure in the writer, for the run's next commit to report.
func (l *codeLink) storeRecorded(ctx context.Context) {
	l.mu.Lock()
	byModel := l.unstored
	l.unstored = map[string]Spend{}
	l.mu.Unlock()
	for _, model := range slices.Sorted(maps.Keys(byModel)) {
		sum := byModel[model]
		_ = l.run.budget.caps.Charge(ctx, sum.charged()) // A run's own cap is in memory, and cannot fail.
		_ = l.run.sender.storeSpent(ctx, &spent{settlement: settlement{Spend: sum}, Kind: StepAccount})
	}
}

// RunSub runs a task as a sub-agent of the run that [Config.Check] or
// [Config.Workflow] was called for, so that it is stored, capped and billed with
// the run. It may be called from several goroutines, until that function returns.
//
// If the agent has tools with side effects or approval rules, and the run stopped
// while it was at work, the same call carries that sub-run on and repeats nothing.
func RunSub(ctx context.Context, a *Agent, task string, attachments ...Attachment) (*Result, error) {
	link, ok := ctx.Value(codeKey{}).(*codeLink)
	if !ok {
		return nil, invalid("RunSub is for Config.Check and Config.Workflow; elsewhere, use Agent.AsTool")
	}
	r := link.run
	var id string
	var parent *lineage
	err := context.Canceled // unless the errand is run
	link.do(func() {
		parent = r.tools.lineageBelow(r.deadlines.end)
		id, err = link.subRunFor(ctx, a, task)
	})
	if err != nil {
		return nil, err
	}
	return a.runBelow(ctx, parent, id, input{message: task, attachments: attachments}, func(ev Event) {
		link.do(func() { r.observer.emit(SubEvent{Name: a.cfg.Name, Event: ev}) })
	})
}

// Record adds the bill of one request to the run that [Config.Workflow] was called
// for. It is for work whose own runs are too many to store, such as the rows of a
// table: only the sums are stored, once a second. It has the form of
// [Hooks.AfterRequest], and does nothing outside a workflow or a check.
//
// It sets no money aside, so give the agents that do such work a [Budget].
func Record(ctx context.Context, _ Request, s Spend, _ error) {
	link, ok := ctx.Value(codeKey{}).(*codeLink)
	if !ok || s.isEmpty() {
		return
	}
	s.Requests = 1
	link.mu.Lock()
	defer link.mu.Unlock()
	link.unstored[s.Model] = s.Add(link.unstored[s.Model])
}
