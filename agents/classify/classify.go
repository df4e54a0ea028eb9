// Package classify labels texts, such as customer inquiries, for as little as
// it can. A cheap model answers first, and a stronger one only where it was in
// doubt. The labels are read from the prompt cache, and a text that has been
// answered is not paid for again. For that an answer must depend on its text alone,
// so unlike the other agents a classifier is not told the date.
package classify

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/secret"
	"github.com/shirabe-agent/shirabe/models"
)

// The values that a zero field of [Config] stands for.
const (
	DefaultModel     = "claude-haiku-5-5"
	DefaultThreshold = 0.7
)

// Config describes a classifier. Only Labels is required.
type Config struct {
	// Agent is what the requests are built on. Its Model answers first, and is
	// [DefaultModel] if empty; its Effort is low unless set. System is added to
	// the prompt, to say what the texts are. MaxCost and Timeout cap one call of
	// [Classifier.One] or [Classifier.All]. A Journal gets a run for each request
	// outside a batch, with its text. Tools, Output, Check and MaxTurns are ignored.
	Agent shirabe.Config

	Labels []Label
	Fields []Field

	// StrongModel answers again where the first model's confidence is below
	// Threshold. Empty means [models.Default] if that is dearer than the first
	// model, and otherwise none.
	StrongModel string
	// Threshold is from 0 to 1. Zero means [DefaultThreshold].
	Threshold float64
	// NoEscalation keeps every text with the first model.
	NoEscalation bool

	// Memory keeps answers, and the batches that are under way, from one call to
	// the next. Nil keeps nothing.
	Memory Memory
}

// Answer is what Claude made of one text.
type Answer struct {
	// Label is spelt as in [Config.Labels], or is [Other].
	Label string `json:"label"`
	// Confidence is the model's own estimate, from 0 to 1.
	Confidence float64 `json:"confidence"`
	// Fields holds a value for each of [Config.Fields], by name.
	Fields map[string]string `json:"fields,omitempty"`
	// Model is the one whose answer this is.
	Model string `json:"model"`
	// Usage and Cost, in dollars, are of all the requests made for this answer,
	// also when they failed. They are zero for an answer from [Memory].
	Usage shirabe.Usage `json:"usage"`
	Cost  float64       `json:"cost_usd"`
}

// Classifier labels texts. It is safe for concurrent use.
type Classifier struct {
	cfg Config
	// stages are the first model and, if there is one, the stronger.
	stages []*stage
}

// New checks a configuration and returns its classifier. Its errors match
// [shirabe.ErrInvalid].
func New(cfg Config) (*Classifier, error) {
	q, err := newQuestion(cfg)
	if err != nil {
		return nil, err
	}
	if !(cfg.Threshold >= 0 && cfg.Threshold <= 1) {
		return nil, shirabe.Invalid("the threshold is %v; give a confidence from 0 to 1", cfg.Threshold)
	}
	base := &cfg.Agent
	if base.Client == nil {
		// One client, so that every request goes through one rate limiter.
		base.Client, err = shirabe.NewClient(shirabe.ClientConfig{BaseURL: base.BaseURL, APIKey: base.APIKey})
		if err != nil {
			return nil, err
		}
		base.BaseURL = ""
		base.APIKey = ""
	}
	base.Model = cmp.Or(base.Model, DefaultModel)
	base.MaxCost = cmp.Or(base.MaxCost, shirabe.DefaultMaxCost)
	cfg.Threshold = cmp.Or(cfg.Threshold, DefaultThreshold)
	if cfg.Memory == nil {
		cfg.Memory = noMemory{}
	}

	c := &Classifier{cfg: cfg}
	for _, model := range cfg.models() {
		s, err := newStage(cfg, q, model)
		if err != nil {
			return nil, err
		}
		c.stages = append(c.stages, s)
	}
	return c, nil
}

// models lists the models to ask, in order.
func (cfg *Config) models() []models.Model {
	table := cfg.Agent.Client.Models()
	strongID := cmp.Or(cfg.StrongModel, models.Default)
	first, _ := table.Lookup(cfg.Agent.Model)
	strong, _ := table.Lookup(strongID)
	isStronger := cfg.StrongModel != "" || strong.Price.Output > first.Price.Output
	escalates := !cfg.NoEscalation && strong.ID != first.ID && isStronger

	// An id is sent as it was given, since a platform may need its own.
	first.ID = cfg.Agent.Model
	strong.ID = strongID
	if !escalates {
		return []models.Model{first}
	}
	return []models.Model{first, strong}
}

// One labels a text. The options apply to each request's run; a
// [shirabe.WithBudget] among them takes the place of MaxCost.
//
// If only the second opinion fails, One returns the first with the error.
func (c *Classifier) One(ctx context.Context, text string, options ...shirabe.RunOption) (Answer, error) {
	text, err := clean(text)
	if err != nil {
		return Answer{}, err
	}
	ctx, cancel := c.withTimeout(ctx)
	defer cancel()
	options = append([]shirabe.RunOption{shirabe.WithBudget(shirabe.NewBudget(c.cfg.Agent.MaxCost))}, options...)
	var row Row
	for _, s := range c.stages {
		key := s.key(text)
		o, known := s.recall(ctx, key)
		if !known {
			o = s.ask(ctx, s.agent, key, text, options...)
		}
		row.update(o)
		if !c.doubts(&row) {
			break
		}
	}
	return row.Answer, row.Err
}

func (c *Classifier) doubts(r *Row) bool { return r.Err == nil && r.Confidence < c.cfg.Threshold }

func (c *Classifier) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	if limit := c.cfg.Agent.Timeout; limit > 0 {
		return context.WithTimeoutCause(ctx, limit, shirabe.ErrTimeout)
	}
	return context.WithCancel(ctx)
}

// ErrNoText is the error for a blank text. It is a [shirabe.ErrInvalid].
var ErrNoText = shirabe.Invalid("there is no text to classify")

// clean returns text as it is sent and remembered.
func clean(text string) (string, error) {
	text = strings.TrimSpace(text)
	switch {
	case text == "":
		return "", ErrNoText
	case len(text) > maxTextBytes:
		return "", shirabe.Invalid("the text has %d bytes, over the limit of %d; shorten it", len(text), maxTextBytes)
	}
	return secret.WithNote(secret.Mask(text)), nil
}

// Row is the answer for one text, or the reason why there is none. It has both
// when the first model was in doubt and the stronger one did not answer.
type Row struct {
	Answer
	Err error
}

// update takes in one stage's outcome, and keeps the earlier answer if it failed.
func (r *Row) update(o outcome) {
	r.pay(o.spend)
	switch {
	case o.err == nil:
		o.answer.Usage = r.Usage
		o.answer.Cost = r.Cost
		r.Answer = o.answer
		r.Err = nil
	case r.Label != "":
		r.Err = fmt.Errorf("no second opinion: %w", o.err)
	default:
		r.Err = o.err
	}
}

func (r *Row) pay(spend shirabe.Spend) {
	r.Usage = r.Usage.Add(spend.Usage)
	r.Cost += spend.Cost
}
