package evalcmd

import (
	"context"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/classify"
	"github.com/shirabe-agent/shirabe/eval"
	"github.com/shirabe-agent/shirabe/internal/cli/exit"
	"github.com/shirabe-agent/shirabe/internal/cli/input"
	"github.com/shirabe-agent/shirabe/internal/fold"
	"github.com/shirabe-agent/shirabe/internal/spec"
	"github.com/shirabe-agent/shirabe/internal/term"
)

// classifiers makes a classifier with no memory and no escalation, so that it shows
// what one setting can do.
func (e *evaluation) classifiers(ctx context.Context, settings spec.Settings, cases []eval.Case) (_ subjects, err error) {
	settings.Limits = shirabe.Limits{MaxTokens: settings.MaxTokens} // a row is one request, so no other applies
	settings.Schema = ""
	cfg := classify.Config{Agent: settings.Config(shirabe.Config{Name: name, Client: e.client}), NoEscalation: true}
	cfg.Labels, err = e.labelsFor(ctx, cases)
	if err != nil {
		return nil, err
	}
	cfg.Agent.Hooks.AfterRequest = shirabe.Record
	return func(s eval.Setting) (eval.Subject, error) {
		cfg.Agent.Model = s.Model
		cfg.Agent.Effort = s.Effort
		cfg.Agent.ThinkingBudget = s.ThinkingBudget
		c, err := classify.New(cfg)
		return classifierSubject(c), err
	}, nil
}

// labelsFor returns those of --labels, or else those that the cases expect.
func (e *evaluation) labelsFor(ctx context.Context, cases []eval.Case) (labels []classify.Label, err error) {
	if e.labels != nil {
		labels, err = input.Labels(ctx, e.labels, e.options.Encoding)
		if err != nil {
			return nil, err
		}
		return labels, checkLabels(cases, labels)
	}
	names := expectedLabels(cases)
	for _, label := range names {
		labels = append(labels, classify.Label{Name: label})
	}
	// A slip in a case shows here as a label of its own.
	e.host.Tell(term.Clip("The labels in the cases: "+strings.Join(names, ", "), 500))
	return labels, nil
}

func classifierSubject(c *classify.Classifier) eval.Subject {
	return func(ctx context.Context, text string, budget *shirabe.Budget) (eval.Answer, error) {
		a, err := c.One(ctx, text, shirabe.WithBudget(budget))
		return eval.Answer{Text: a.Label, Usage: a.Usage, Cost: a.Cost}, err
	}
}

// expectedLabels returns the labels that the cases expect, each once. They are
// sorted, so that their order says nothing of the answers.
func expectedLabels(cases []eval.Case) []string {
	var labels []string
	for _, c := range cases {
		if c.Label != "" {
			labels = append(labels, c.Label)
		}
	}
	slices.SortStableFunc(labels, func(a, b string) int { return strings.Compare(fold.Text(a), fold.Text(b)) })
	return slices.CompactFunc(labels, func(a, b string) bool { return fold.Text(a) == fold.Text(b) })
}

// checkLabels refuses a case that a classifier with these labels could never pass.
func checkLabels(cases []eval.Case, labels []classify.Label) error {
	offered := map[string]bool{fold.Text(classify.OtherFor(labels)): true}
	for _, l := range labels {
		offered[fold.Text(l.Name)] = true
	}
	for _, c := range cases {
		if c.Label != "" && !offered[fold.Text(c.Label)] {
			return exit.Usage("case %s expects %.80q, which is not one of the labels; correct it, or add the label", c.Name, c.Label)
		}
	}
	return nil
}
