package shirabe

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"sync"

	"github.com/shirabe-agent/shirabe/models"
)

// Agent is a model with a prompt, tools and limits. It does not change once
// made, and is safe for concurrent runs.
type Agent struct {
	cfg   Config
	tools *toolset
	// client is made at first use, since a sub-agent may never need its own.
	client func() (*Client, error)
	// searcher marks the sub-agent that makes server-side searches for another.
	searcher bool
}

// New checks a configuration and returns its agent. Its errors match
// [ErrInvalid], and name the setting to change.
func New(cfg Config) (*Agent, error) {
	if err := cfg.check(); err != nil {
		return nil, err
	}
	tools, err := newToolset(cfg.Tools, cfg.Output.strict)
	if err != nil {
		return nil, err
	}
	// The agent keeps no slice that its caller could change.
	cfg.Tools = nil
	cfg.Fallbacks = distinct(cfg.Fallbacks)
	cfg.AllowTools = slices.Clone(cfg.AllowTools)
	a := &Agent{cfg: cfg, tools: tools}
	a.client = sync.OnceValues(func() (*Client, error) {
		if cfg.Client != nil {
			return cfg.Client, nil
		}
		return NewClient(ClientConfig{BaseURL: cfg.BaseURL, APIKey: cfg.APIKey})
	})
	if err := a.checkModels(); err != nil {
		return nil, err
	}
	return a, nil
}

func distinct(list []string) (first []string) {
	for _, s := range list {
		if !slices.Contains(first, s) {
			first = append(first, s)
		}
	}
	return first
}

func (a *Agent) hasOwnClient() bool {
	return a.cfg.Client != nil || a.cfg.BaseURL != "" || a.cfg.APIKey != ""
}

// checkModels tries the settings on the model and on each fallback. For a model
// that the table lacks, a run tries them again once it has asked the API.
func (a *Agent) checkModels() error {
	table, platform := models.Builtin(), ""
	if a.hasOwnClient() {
		c, err := a.client()
		if err != nil {
			return err
		}
		table, platform = c.Models(), c.cfg.Platform.Name
	}
	s := a.cfg.settings(models.Default, EffortMedium)
	if name := s.ToolChoice.wire().Name; s.ToolChoice.forces() && (len(a.tools.tools) == 0 || name != "" && a.tools.find(name) == nil) {
		return invalid("tool choice %q forces a tool that is not in Config.Tools", s.ToolChoice)
	}
	for _, id := range append([]string{s.Model}, a.cfg.Fallbacks...) {
		m, known := table.Lookup(id)
		switch {
		case id == "":
			return invalid("a fallback model has no name")
		case m.Status == models.Retired && platform == "":
			return invalid("%s has been retired; use a current model, such as %s", id, models.Default)
		case !known:
			m = anyModel(m)
		}
		if err := s.check(m, a.cfg.MaxTokens); err != nil {
			return err
		}
	}
	return nil
}

// anyModel returns m with the widest rules that any model has.
func anyModel(m models.Model) models.Model {
	m.Thinking = []string{string(ThinkingAdaptive), string(thinkingBudgeted), string(ThinkingOff), string(ThinkingBetweenTools)}
	m.Displays = append(slices.Clip(m.Displays), string(DisplayUpdates))
	m.MaxOutput, m.ForcedToolChoice = 1<<30, true
	return m
}

// Run does a task and returns the result.
//
// The error is nil only if the status is [StatusDone]. The result is nil only if
// the run could not begin; otherwise it holds the work so far.
func (a *Agent) Run(ctx context.Context, task string, options ...RunOption) (*Result, error) {
	return result(a.Stream(ctx, task, options...))
}

// Stream is [Agent.Run] as a sequence of events, of which the last is [Done].
// An error, if any, follows it. Leaving the loop cancels the run.
func (a *Agent) Stream(ctx context.Context, task string, options ...RunOption) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		c := a.NewConversation()
		c.oneShot.Store(true)
		c.Stream(ctx, task, options...)(yield)
	}
}

// Resume carries on a run from [Config.Journal]; see [Conversation.Resume].
func (a *Agent) Resume(ctx context.Context, runID string, options ...RunOption) (*Result, error) {
	return a.Conversation(runID).Resume(ctx, options...)
}

// NewConversation returns a run that has had no message yet.
func (a *Agent) NewConversation() *Conversation {
	c := a.Conversation(newRunID())
	c.unstored.Store(true)
	return c
}

// Conversation returns the run with that id in [Config.Journal]. If there is
// none, its methods return [ErrNoRun].
func (a *Agent) Conversation(runID string) *Conversation {
	return &Conversation{agent: a, id: runID, journal: cmp.Or(a.cfg.Journal, NewMemoryJournal()), tools: a.tools}
}

func result(events iter.Seq2[Event, error]) (res *Result, err error) {
	var ev Event
	for ev, err = range events {
		if done, ok := ev.(Done); ok {
			res = done.Result
		}
	}
	return res, err
}
