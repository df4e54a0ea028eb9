package spec

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/review"
)

// Review reviews the change in [Spec.Review].
const Review Kind = "review"

// ReviewInput is what a review is of. Where to post it is not stored, so a stored
// run never posts unasked.
type ReviewInput struct {
	Change       *review.Change `json:"change"`
	Criteria     []string       `json:"criteria,omitempty"`
	Instructions []string       `json:"instructions,omitempty"`
}

func reviewEntry() entry {
	return entry{kind: Review, build: buildReview, check: checkReview, writesTask: true, summarize: summarizeReview}
}

func checkReview(s *Spec) error {
	isBlank := func(text string) bool { return strings.TrimSpace(text) == "" }
	switch {
	case s.Review == nil:
		return shirabe.Invalid("the review has no change to read")
	case slices.ContainsFunc(s.Review.Criteria, isBlank):
		return shirabe.Invalid("--criteria is empty; say what to look for, or leave it out")
	case slices.ContainsFunc(s.Review.Instructions, isBlank):
		return shirabe.Invalid("--instructions is empty; say what else to look for, or leave it out")
	}
	return nil
}

func buildReview(s *Spec, cfg shirabe.Config, env Env) (*Agent, error) {
	c := review.Config{
		Agent: cfg, Change: s.Review.Change, Criteria: s.Review.Criteria, Instructions: s.Review.Instructions,
		Lang: s.Lang, Encoding: s.Encoding, GitHub: env.Toolbox.GitHub,
	}
	if len(c.Criteria) == 0 {
		c.Lang = s.language("", env.Locale) // there are no words of the user's to follow
	}
	reviewer, err := review.New(c)
	if errors.Is(err, review.ErrNothingToReview) {
		return nil, ErrNoWork
	}
	if err != nil {
		return nil, err
	}
	agent, task := reviewer.Agent()
	return &Agent{Agent: agent, Task: task, opened: reviewer}, nil
}

func summarizeReview(s *Spec, res *shirabe.Result) *Summary {
	if s.Review == nil || s.Review.Change == nil {
		return nil
	}
	report := s.Review.Change.Report(res)
	summary := &Summary{Content: report}
	if n := report.Count(s.FailOn); n > 0 {
		summary.Fault = thresholdError(fmt.Sprintf("--fail-on %s: findings of that severity or worse: %d", s.FailOn, n))
	}
	return summary
}
