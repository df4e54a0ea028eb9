// Package parts runs work that code has split, such as a large diff, as one run.
//
// Work in one part is an ordinary run. Otherwise the run is a workflow with a
// sub-agent for each part. So the parts are stored, capped and billed with the run,
// and resuming it repeats none that finished.
package parts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/internal/inherit"
	"github.com/shirabe-agent/shirabe/internal/runs"
)

const atOnce = 4

// Work is what is to be done. It has at least one part.
type Work struct {
	// Title is the first line of every task.
	Title string
	Parts int
	// Task returns the text of a part, counted from 0, and Check looks at its answer.
	Task  func(part int) string
	Check func(ctx context.Context, part int, res *shirabe.Result) (shirabe.Verdict, error)
	// After, if set, does more work on each answer, with [shirabe.RunSub]. It is
	// called again when the run is resumed, and must not repeat what it finished.
	After func(context.Context, Answer) error
}

// Answer is a part's answer, as [Work.After] gets it.
type Answer struct {
	Part   int
	Result *shirabe.Result
	// Run is the whole run. Its SubRuns include those of earlier calls.
	Run *shirabe.Result
	// Config is that of the work, made fit for a sub-agent of the run.
	Config shirabe.Config
}

// Opening is the task to run the work's agent with.
func (w Work) Opening() string {
	if w.Parts == 1 {
		return w.task(0)
	}
	return fmt.Sprintf("%s\n\nThe work comes in %d parts.", w.title(), w.Parts)
}

func (w Work) title() string { return strings.Join(strings.Fields(w.Title), " ") }

func (w Work) task(part int) string {
	if w.Parts == 1 {
		return w.title() + "\n\n" + w.Task(part)
	}
	return w.title() + suffix(part, w.Parts) + "\n\n" + w.Task(part)
}

func suffix(part, of int) string { return fmt.Sprintf(" (part %d of %d)", part+1, of) }

// Agent returns the agent that does the work. cfg needs an Effort, since that of
// a sub-agent is otherwise low. Its Check looks at each part after the work's.
func (w Work) Agent(cfg shirabe.Config) (*shirabe.Agent, error) {
	own := w.configFor(cfg, 0)
	if w.Parts == 1 && w.After != nil {
		own.Check = runs.BothChecks(own.Check, func(ctx context.Context, res *shirabe.Result) (shirabe.Verdict, error) {
			return shirabe.Verdict{}, w.After(ctx, Answer{Result: res, Run: res, Config: below(res, cfg)})
		})
	}
	first, err := shirabe.New(own)
	if w.Parts == 1 || err != nil {
		return first, err
	}
	lead := cfg
	lead.Tools, lead.Check = nil, nil
	lead.Output = shirabe.Output{}
	lead.ToolChoice = ""
	lead.Workflow = func(ctx context.Context, res *shirabe.Result) (string, error) {
		return "", w.runUnfinished(ctx, cfg, res)
	}
	return shirabe.New(lead)
}

func (w Work) configFor(cfg shirabe.Config, part int) shirabe.Config {
	cfg.Check = runs.BothChecks(func(ctx context.Context, res *shirabe.Result) (shirabe.Verdict, error) {
		return w.Check(ctx, part, res)
	}, cfg.Check)
	return cfg
}

// below returns cfg for a sub-agent of run, whose model and limits may have been
// changed since cfg was made.
func below(run *shirabe.Result, cfg shirabe.Config) shirabe.Config {
	cfg.Model = run.Model
	cfg.MaxCost = run.Limits.MaxCost
	cfg.MaxTurns = run.Limits.MaxTurns
	cfg.MaxToolCalls = run.Limits.MaxToolCalls
	cfg.MaxTokens = run.Limits.MaxTokens
	return inherit.WithoutHandedDown(cfg)
}

func (w Work) runUnfinished(ctx context.Context, cfg shirabe.Config, lead *shirabe.Result) error {
	cfg = below(lead, cfg)

	var group errgroup.Group
	group.SetLimit(atOnce)
	var exhausted atomic.Pointer[error]
	for part, earlier := range Results(lead, w.Parts) {
		if Problem(earlier) == "" && w.After == nil {
			continue
		}
		group.Go(func() error {
			if exhausted.Load() != nil || ctx.Err() != nil {
				return ctx.Err()
			}
			err := w.finish(ctx, Answer{Part: part, Result: earlier, Run: lead, Config: cfg})
			switch {
			case err == nil:
				return nil
			case errors.Is(err, shirabe.ErrMaxCost), errors.Is(err, shirabe.ErrTimeout), errors.Is(err, shirabe.ErrJournal):
				exhausted.Store(&err)
			case errors.Is(err, shirabe.ErrRefused), errors.Is(err, shirabe.ErrLimit):
				err = errors.New(err.Error()) // The run as a whole only fails, and can be resumed.
			}
			return fmt.Errorf("part %d of %d: %w", part+1, w.Parts, err)
		})
	}
	err := group.Wait()
	if cause := exhausted.Load(); cause != nil {
		return *cause
	}
	return err
}

// finish does whatever is left of one part.
func (w Work) finish(ctx context.Context, a Answer) error {
	if Problem(a.Result) != "" {
		agent, err := shirabe.New(w.configFor(a.Config, a.Part))
		if err != nil {
			return err
		}
		a.Result, err = shirabe.RunSub(ctx, agent, w.task(a.Part))
		if err != nil {
			return err
		}
	}
	if w.After == nil {
		return nil
	}
	return w.After(ctx, a)
}

// Results returns, for each of so many parts, its latest run, or the latest with
// an answer. It is nil for a part that has not begun.
func Results(lead *shirabe.Result, parts int) []*shirabe.Result {
	results := make([]*shirabe.Result, parts)
	if lead == nil || parts == 0 {
		return results
	}
	if parts == 1 {
		return []*shirabe.Result{lead}
	}
	index := make(map[string]int, parts)
	for part := range parts {
		index[suffix(part, parts)] = part
	}
	for _, sub := range lead.SubRuns {
		title, _, _ := strings.Cut(sub.Task, "\n")
		part, ok := index[title[max(strings.LastIndex(title, " ("), 0):]]
		if ok && (results[part] == nil || results[part].Output == nil || sub.Output != nil) {
			results[part] = sub
		}
	}
	return results
}

// Problem says why a part is unfinished, or is empty if it finished.
func Problem(res *shirabe.Result) string {
	switch {
	case res == nil:
		return "the run stopped before it"
	case res.Status == shirabe.StatusDone && res.Output != nil:
		return ""
	case res.Status == shirabe.StatusLimit:
		return "stopped at the limit " + res.Reason
	case res.Status == shirabe.StatusRefused:
		return "Claude refused"
	}
	return fmt.Sprintf("%.200s", cmp.Or(res.Reason, string(res.Status)))
}
