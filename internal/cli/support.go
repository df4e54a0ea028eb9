package cli

import (
	"context"
	"errors"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/support"
	"github.com/shirabe-agent/shirabe/internal/term"
)

func supportAgent(ctx context.Context, a *app, r *recipe, cfg shirabe.Config) (*shirabe.Agent, error) {
	if _, err := a.equip(ctx, r, &cfg, support.ToolNames()); err != nil {
		return nil, err
	}
	cfg.System = r.System
	agent, err := support.New(support.Config{Agent: cfg, Policy: r.Policy})
	if err != nil {
		return nil, err
	}
	return agent.Core(), nil
}

// sendToSupport sends a further message, once any call that waits is settled.
func (s *session) sendToSupport(ctx context.Context, message string, options []shirabe.RunOption) error {
	err := s.drive(support.Stream(ctx, s.conversation, message, options...))
	if !errors.Is(err, support.ErrPending) {
		return err
	}
	s.unread = true
	err = s.resume(ctx)
	s.unread = false
	if err != nil {
		return err
	}
	return s.drive(support.Stream(ctx, s.conversation, message, options...))
}

// tellCustomer makes the notice the text of a run that waits, and tells staff of
// a hand-over.
func (s *session) tellCustomer(res *shirabe.Result) {
	if note := handOverNote(res); note != "" {
		s.log.Print(term.Yellow, term.OneLine(note))
	}
	if res.Status != shirabe.StatusWaiting {
		return
	}
	res.Text = support.Notice(res, s.recipe.Lang, s.unread)
	if !s.opts.json {
		s.complain(printText(res.Text))
	}
}

func handOverNote(res *shirabe.Result) string {
	if h := support.HandOverOf(res); h != nil {
		return "Handed over to a person: " + h.Reason + " " + h.Summary
	}
	return ""
}
