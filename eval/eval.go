// Package eval runs cases at several models and effort levels, and finds the
// cheapest setting that is as good as the best.
package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/runs"
)

const defaultWorkers = 8

// Setting is a model, an effort and perhaps a thinking budget to try.
type Setting struct {
	Model  string         `json:"model"`
	Effort shirabe.Effort `json:"effort"`
	// ThinkingBudget is in tokens. Zero leaves the subject's own.
	ThinkingBudget int `json:"thinking_budget,omitempty"`
}

// Answer is what a [Subject] made of an input.
type Answer struct {
	Text      string
	ToolCalls []shirabe.ToolCall
	Usage     shirabe.Usage
	Cost      float64

	// unspent is what was left of the subject's own cap, if hasCap is set.
	unspent float64
	hasCap  bool
}

// capIsBelow reports whether the subject's own cap left it less than so many dollars.
func (a Answer) capIsBelow(dollars float64) bool {
	const rounding = 1e-9
	return a.hasCap && a.unspent < dollars-rounding
}

// Subject is the thing under test, at one setting. It must spend from budget,
// and report what it spent even with an error.
type Subject func(ctx context.Context, input string, budget *shirabe.Budget) (Answer, error)

// Agent makes a subject of an agent. Its tools really run. A call that waits for
// approval ends the case, and counts as made.
func Agent(a *shirabe.Agent, options ...shirabe.RunOption) Subject {
	return func(ctx context.Context, input string, budget *shirabe.Budget) (Answer, error) {
		res, err := a.Run(ctx, input, append(slices.Clip(options), shirabe.WithBudget(budget))...)
		if res == nil {
			return Answer{}, err
		}
		if errors.Is(err, shirabe.ErrWaiting) {
			err = nil
		}
		answer := Answer{Text: res.Text, ToolCalls: res.ToolCalls, Usage: res.Usage, Cost: res.Cost}
		answer.unspent = res.Limits.MaxCost - res.Cost
		answer.hasCap = true
		return answer, err
	}
}

// Config describes an evaluation.
type Config struct {
	Cases    []Case
	Settings []Setting
	// Subject is called once for each setting, before anything is sent.
	Subject func(Setting) (Subject, error)
	// MaxCost caps the whole evaluation. Zero means [shirabe.DefaultMaxCost].
	MaxCost float64
	// Workers caps the cases in progress. Zero means 8.
	Workers int
	// Progress, if set, is called after each trial, one call at a time.
	Progress func(done, total int, cost float64)
}

// trial is one case at one setting.
type trial struct {
	// graded is false if it was not run, or failed for a reason that says nothing
	// of the setting.
	graded bool
	fault  string
	usage  shirabe.Usage
	took   time.Duration
	cost   float64
}

// Run tries every case at every setting. If it stops early, as at
// [shirabe.ErrMaxCost], it returns the error and a report on the cases that all
// settings finished. The report is nil only if nothing was sent.
func Run(ctx context.Context, cfg Config) (*Report, error) {
	subjects, err := cfg.subjects()
	if err != nil {
		return nil, err
	}
	maxCost := cmp.Or(cfg.MaxCost, shirabe.DefaultMaxCost)
	budget := shirabe.NewBudget(maxCost)
	trials := make([][]trial, len(cfg.Cases))
	sofar := &tally{total: len(cfg.Cases) * len(subjects), report: cfg.Progress}
	var work errgroup.Group
	work.SetLimit(cmp.Or(cfg.Workers, defaultWorkers))
	// Each case goes to every setting before the next begins, so that after an early
	// stop the settings can still be compared.
	for i, c := range cfg.Cases {
		trials[i] = make([]trial, len(subjects))
		for j, subject := range subjects {
			work.Go(func() error {
				if sofar.stopped() {
					return nil
				}
				t, stop := try(ctx, subject, c, budget, maxCost)
				trials[i][j] = t
				sofar.add(t, stop)
				return nil
			})
		}
	}
	_ = work.Wait() // trials that are under way are paid for, so none is cancelled
	if errors.Is(sofar.stop, shirabe.ErrInvalid) && sofar.spent == 0 {
		return nil, sofar.stop
	}
	report := newReport(cfg, trials)
	if sofar.stop == nil && report.Compared == 0 {
		return report, fmt.Errorf("no case could be graded: %s", report.Errors[0].Fault)
	}
	return report, sofar.stop
}

// A tally counts the trials of an evaluation as they end.
type tally struct {
	total  int
	report func(done, total int, cost float64)

	mu    sync.Mutex
	done  int
	spent float64
	// stop is the first error that ends the whole evaluation.
	stop error
}

func (t *tally) add(ended trial, stop error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.done++
	t.spent += ended.cost
	if t.stop == nil {
		t.stop = stop
	}
	if t.report != nil {
		t.report(t.done, t.total, t.spent)
	}
}

func (t *tally) stopped() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.stop != nil
}

func (cfg *Config) subjects() (subjects []Subject, err error) {
	if len(cfg.Cases) == 0 || len(cfg.Settings) == 0 || cfg.Subject == nil || cfg.Workers < 0 {
		return nil, shirabe.Invalid("an evaluation needs cases, settings and a subject, and its workers cannot be negative")
	}
	for _, c := range cfg.Cases {
		if err := c.check(); err != nil {
			return nil, err
		}
	}
	for _, s := range cfg.Settings {
		subject, err := cfg.Subject(s)
		if err != nil {
			return nil, err
		}
		subjects = append(subjects, subject)
	}
	return subjects, nil
}

// try returns an error only if the whole evaluation should stop. budget is the
// evaluation's, of maxCost dollars.
func try(ctx context.Context, subject Subject, c Case, budget *shirabe.Budget, maxCost float64) (trial, error) {
	began := time.Now()
	a, err := subject(ctx, c.Input, budget)
	t := trial{usage: a.Usage, took: time.Since(began), cost: a.Cost}
	switch {
	case err == nil:
		t.graded = true
		t.fault = c.grade(a)
	case errors.Is(err, shirabe.ErrMaxCost) && !a.capIsBelow(maxCost-budget.Spent()):
		return t, shirabe.ErrMaxCost
	case errors.Is(err, shirabe.ErrMaxCost):
		t.graded = true // it is the subject's own cap, so the other cases can still be tried
		t.fault = err.Error()
	case ctx.Err() != nil, runs.StopsAll(err):
		return t, err
	default:
		// A refusal or a limit is the setting's doing; an outage is not.
		t.graded = errors.Is(err, shirabe.ErrRefused) || errors.Is(err, shirabe.ErrLimit) || errors.Is(err, shirabe.ErrBadOutput)
		t.fault = err.Error()
	}
	return t, nil
}
