package spec

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"strings"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/research"
	"github.com/shirabe-agent/shirabe/internal/language"
)

// ErrNoWork is how [Spec.Build] refuses an input with nothing in it, such as an
// empty diff. [Spec.Summarize] can still say so.
var ErrNoWork = errors.New("there is nothing to ask Claude")

// Agent is what a specification is built into. It must be closed.
type Agent struct {
	*shirabe.Agent
	// Task is the message to run it with, for a kind that takes none from the user.
	Task string
	// opened is what the agent opened for itself, if anything.
	opened io.Closer
}

// Close releases what the agent opened for itself. The toolbox stays open.
func (a *Agent) Close() error {
	if a.opened == nil {
		return nil
	}
	return a.opened.Close()
}

// Check refuses a setting that the agent lacks or would ignore. It opens nothing,
// so it can come before the environment is set up.
func (s *Spec) Check() error {
	if s.Policy != "" && s.Kind != Support {
		return shirabe.Invalid("--policy is for the support agent; add --agent support")
	}
	if check := s.entry().check; check != nil {
		return check(s)
	}
	return nil
}

// Build returns the agent. A mistake in the settings matches [shirabe.ErrInvalid].
func (s *Spec) Build(env Env) (*Agent, error) {
	entry, known := lookup(s.Kind)
	if !known {
		return nil, shirabe.Invalid("there is no agent of the kind %q", s.Kind)
	}
	resolved := s.Resolve(env)
	cfg := resolved.Config(env.Base)
	cfg.Name = cmp.Or(cfg.Name, s.Name())
	cfg.AllowTools = append(resolved.allowedTools(env.Toolbox), cfg.AllowTools...)
	return entry.build(&resolved, cfg, env)
}

// finished returns the result of a constructor as an [Agent].
func finished(agent *shirabe.Agent, err error) (*Agent, error) {
	if err != nil {
		return nil, err
	}
	return &Agent{Agent: agent}, nil
}

// Stored is the option that stores the specification with a run.
func (s *Spec) Stored() shirabe.RunOption { return shirabe.WithData(s) }

// Today is the option to send each message with. It tells Claude the date and the
// language of the answer, with any background notes. They follow the system prompt, whose cache entry is
// therefore shared from one day to the next.
func (s *Spec) Today() shirabe.RunOption { return s.TodayWith() }

// TodayWith is [Spec.Today] with notes of ours after it. Empty ones are left out.
func (s *Spec) TodayWith(notes ...string) shirabe.RunOption {
	parts := []string{research.ContextText(time.Now(), s.Lang) + research.Background(s.Background)}
	parts = append(parts, without(notes, "")...)
	return shirabe.WithContextText(strings.Join(parts, "\n\n"))
}

// LanguageNote returns the note, if one is needed, that keeps a conversation in its
// language after a message such as "FBI". earlier is nil for a first message.
func (s *Spec) LanguageNote(earlier *shirabe.Result, message string) string {
	if s.Lang != "" {
		return ""
	}
	return language.Note(earlier, message)
}

// KeepsWaitingCalls reports whether a new message is refused while a call waits.
// Otherwise the message closes the call without running it.
func (s *Spec) KeepsWaitingCalls() bool { return s.entry().guardedSend != nil }

// Send sends a message in a conversation of the specification's agent. It yields
// [ErrUnread] if a call waits and the agent keeps such calls.
func (s *Spec) Send(ctx context.Context, c *shirabe.Conversation, message string, options ...shirabe.RunOption) iter.Seq2[shirabe.Event, error] {
	if send := s.entry().guardedSend; send != nil {
		return send(ctx, c, message, options...)
	}
	return c.Stream(ctx, message, options...)
}
