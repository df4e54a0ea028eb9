package session

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/cli/output"
	"github.com/shirabe-agent/shirabe/internal/spec"
)

// MessageOptions returns the options that a new message is sent with.
func (s *Session) MessageOptions() []shirabe.RunOption {
	return append(s.runOptions(), s.Spec.Today())
}

// runOptions returns the options of every call. A stored run keeps the limits that
// no flag replaces.
func (s *Session) runOptions() []shirabe.RunOption {
	return []shirabe.RunOption{s.Spec.Stored(), shirabe.WithLimits(s.options.Limits), shirabe.WithOwner(s.options.Owner)}
}

// ExpectMore says that further messages will follow the first.
func (s *Session) ExpectMore() {
	if s.conversation == nil {
		s.conversation = s.agent.NewConversation()
	}
}

// Send sends a message, and reports on the run until it stops.
func (s *Session) Send(ctx context.Context, message string, more ...shirabe.RunOption) error {
	options := append(s.runOptions(), s.Spec.TodayWith(s.Spec.LanguageNote(s.last, message)))
	options = append(options, more...)
	if s.conversation == nil {
		return s.drive(s.agent.Stream(ctx, message, options...))
	}
	if s.last != nil && s.last.Status == shirabe.StatusWaiting && !s.Spec.KeepsWaitingCalls() {
		for _, call := range s.last.Pending {
			s.host.Warn("The " + call.Name + " call that waited is dropped, since a new message follows it.")
		}
	}
	err := s.drive(s.Spec.Send(ctx, s.conversation, message, options...))
	if !errors.Is(err, spec.ErrUnread) {
		return err
	}
	// The call that waits may have its decision by now, or get one at the prompt.
	s.unread = true
	err = s.Resume(ctx)
	s.unread = false
	if err != nil {
		return err
	}
	return s.drive(s.Spec.Send(ctx, s.conversation, message, options...))
}

// Resume carries a stored run on, and reports on it until it stops.
func (s *Session) Resume(ctx context.Context) error {
	options := s.runOptions()
	if s.options.Lang != "" {
		options = append(options, s.Spec.Today()) // which also names the language
	}
	return s.drive(s.conversation.StreamResume(ctx, options...))
}

// Decide stores a decision, and shows the call and the input that it applies to.
func (s *Session) Decide(ctx context.Context, d shirabe.Decision) error {
	i := slices.IndexFunc(s.last.Pending, func(p shirabe.Pending) bool { return p.ID == d.CallID })
	if i >= 0 {
		d.InputHash = s.last.Pending[i].InputHash
	}
	if err := s.conversation.Decide(ctx, d); err != nil {
		return s.explainUnstarted(err)
	}
	if i >= 0 && !s.options.Quiet {
		s.host.Log.Print(0, output.DescribeDecision(s.last.Pending[i], d))
	}
	return nil
}

// drive shows a run's progress, then its answer and how it ended.
func (s *Session) drive(events iter.Seq2[shirabe.Event, error]) error {
	end := s.follow(events)
	if end.result == nil {
		return s.explainUnstarted(end.err)
	}
	s.last = end.result
	return s.conclude(end)
}

// An ending is how one call of a run ended.
type ending struct {
	// result is nil if the call took no step.
	result *shirabe.Result
	err    error
	// unstored is the text of a reply that was received and could not be stored.
	unstored string
}

func (s *Session) follow(events iter.Seq2[shirabe.Event, error]) ending {
	p := newProgress(s.host, s.options, s.last)
	if !s.options.Quiet {
		hide := s.host.Log.Show(p.view)
		defer hide()
	}
	var end ending
	var arriving strings.Builder // the text of the reply in progress
	for ev, err := range events {
		end.err = err
		switch ev := ev.(type) {
		case shirabe.TextDelta:
			arriving.WriteString(ev.Text)
		case shirabe.Spend, shirabe.Retry: // the reply has been stored, or given up
			arriving.Reset()
		case shirabe.Done:
			end.result = ev.Result
		}
		p.note(ev)
	}
	if isStoreFailure(end.err) {
		end.unstored = arriving.String()
	}
	return end
}

// explainUnstarted adds advice to the error of a call that took no step.
func (s *Session) explainUnstarted(err error) error {
	switch {
	case errors.Is(err, shirabe.ErrBusy) && s.last != nil:
		return fmt.Errorf("%w; wait for it, or stop it with `shirabe cancel %s`", err, s.last.ID)
	case errors.Is(err, shirabe.ErrJournal):
		return fmt.Errorf("%w; nothing was sent, so try again once the store works, or set SHIRABE_DB", err)
	}
	return err
}
