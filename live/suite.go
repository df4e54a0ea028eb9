package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/models"
	"github.com/shirabe-agent/shirabe/tools/search"
)

type verdict string

const (
	passed verdict = "ok"
	failed verdict = "FAIL"
	// skipped is for a case that does not apply to the model.
	skipped verdict = "skip"
	// notRun is for one that applies, and was not tried to its end.
	notRun verdict = "NOT RUN"
)

// errKeyRefused is why nothing more is tried after an error for which [isKeyRefused] holds.
var errKeyRefused = errors.New("the key was refused")

func isKeyRefused(err error) bool {
	refused, ok := errors.AsType[*shirabe.APIError](err)
	return ok && refused.Status == http.StatusUnauthorized
}

// notApplicable is the error of a case that finds it must be skipped, and why.
type notApplicable string

func (n notApplicable) Error() string { return string(n) }

// A suite runs one case at a time, so that none holds money that another needs.
type suite struct {
	config  shirabe.ClientConfig
	client  *shirabe.Client
	tavily  search.Tavily
	models  []models.Model
	maxCost float64
	budget  *shirabe.Budget

	cost float64
	// halted is why no further case is tried.
	halted string
}

// run prints a line for each case on each model, and then the total.
func (s *suite) run(ctx context.Context, w io.Writer) error {
	count := map[verdict]int{}
	for _, m := range s.models {
		for _, c := range s.casesFor(m) {
			before := s.cost
			v, why := s.try(ctx, c, m)
			count[v]++
			fmt.Fprintf(w, "%-7s  %-25s  %-10s  $%.4f", v, m.ID, c.name, s.cost-before)
			if why != "" {
				fmt.Fprintf(w, "  %q", why) // it can hold the model's words
			}
			fmt.Fprintln(w)
		}
	}
	fmt.Fprintf(w, "\n%d passed, %d failed, %d not run, %d skipped. Spent $%.4f of $%g.\n",
		count[passed], count[failed], count[notRun], count[skipped], s.cost, s.maxCost)
	if count[failed]+count[notRun] > 0 {
		return errors.New("the live suite did not pass")
	}
	return nil
}

// casesFor lists the cases to try on a model. One model is enough for the
// assumptions: the default or, if that was not chosen, the first.
func (s *suite) casesFor(m models.Model) []liveCase {
	list := slices.Clone(cases)
	if s.config.Platform.Name != "" {
		list = append(list, enforcement)
	}
	one := max(0, slices.IndexFunc(s.models, func(m models.Model) bool { return m.ID == models.Default }))
	if m.ID == s.models[one].ID {
		list = append(list, assumptions...)
	}
	return list
}

func (s *suite) try(ctx context.Context, c liveCase, m models.Model) (_ verdict, why string) {
	if c.skip != nil {
		if why := c.skip(m, s.models); why != "" {
			return skipped, why
		}
	}
	if s.halted != "" {
		return notRun, s.halted
	}
	t := &trial{suite: s, model: m}
	err := c.run(ctx, t)
	refused, _ := errors.AsType[*shirabe.APIError](err)
	switch {
	case errors.As(err, new(notApplicable)):
		return skipped, err.Error()
	case t.rejection != nil:
		// Even if the run mended it and went on.
		return failed, t.rejection.Error()
	case err == nil:
		return passed, t.note
	case ctx.Err() != nil:
		s.halted = "interrupted"
		return notRun, s.halted
	case errors.Is(err, shirabe.ErrMaxCost):
		return notRun, "too little of the cap is left; raise -max-cost, or name fewer -models"
	case errors.Is(err, errNoThinking):
		return notRun, err.Error()
	case isKeyRefused(err):
		s.halted = errKeyRefused.Error()
	case refused == nil && t.lastErr != nil:
		s.halted = "the connection failed"
	}
	return failed, err.Error()
}
