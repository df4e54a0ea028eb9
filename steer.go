package shirabe

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/wire"
)

// Steering changes the course of a run by appending to it, so that its history
// stays valid. Zero fields change nothing.
type Steering struct {
	// Message is more from the user. If Claude has just answered, it goes on.
	Message string
	// Instructions have the authority of the system prompt, so keep text from
	// users, pages and files out of them.
	Instructions string
	// AddTools are offered from now on. That needs a model that takes system
	// messages. An agent that resumes the run must have them too.
	AddTools []Tool
	// RemoveTools names tools that may no longer be called.
	RemoveTools []string
	Effort      Effort
	// Model takes over, at the price of a cache miss.
	Model string
}

// Steer queues a change. It takes effect before the next request: in the
// message being worked on, or else in the next one. Until then it is not stored.
// If the model cannot take it, that message fails with [ErrInvalid], and the
// run can be resumed as it was.
func (c *Conversation) Steer(s Steering) error {
	if s.Effort != "" && s.Effort.rank() < 0 {
		return invalid("effort %q is unknown; use low, medium, high, xhigh or max", s.Effort)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, err := c.tools.with(s.AddTools, c.agent.cfg.Output); err != nil {
		return err
	}
	s.Message, s.Instructions = cleanPrompt(s.Message), cleanPrompt(s.Instructions)
	c.steering = append(c.steering, s)
	return nil
}

func (c *Conversation) isSteered() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.steering) > 0
}

func (c *Conversation) hasMessageQueued() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.ContainsFunc(c.steering, func(s Steering) bool { return s.Message != "" })
}

// steer stages the queued changes, up to one that the run cannot take, which it
// drops.
func (r *run) steer(ctx context.Context, messageFollows bool) error {
	c := r.conversation
	c.mu.Lock()
	queued := c.steering
	c.steering = nil
	c.mu.Unlock()
	for i, next := range queued {
		err := r.apply(ctx, next, messageFollows)
		if err == nil {
			continue
		}
		var unstored []Steering
		if messageFollows {
			unstored = queued[:i] // they fall with the message
		}
		c.mu.Lock()
		c.steering = slices.Concat(unstored, queued[i+1:], c.steering)
		c.mu.Unlock()
		return err
	}
	return nil
}

func (r *run) apply(ctx context.Context, st Steering, messageFollows bool) error {
	s := r.state
	set := s.settings
	set.Model, set.Effort = cmp.Or(st.Model, set.Model), cmp.Or(st.Effort, set.Effort)
	model, err := r.vet(ctx, set, s.limits)
	if err != nil {
		return err
	}
	tools, err := r.tools.with(st.AddTools, r.cfg.Output)
	switch {
	case err != nil:
		return err
	case len(st.AddTools) > 0 && (!r.changesToolsOn(model) || len(s.head.Tools) == 0):
		return invalid("tools can be added only to a run that began with some, on a model and platform that take system messages; start a new run")
	case slices.Contains(st.RemoveTools, webSearchName) && searches(s.told.tools) > 0 && !r.changesToolsOn(model):
		return invalid("server-side search can be removed only on a model and platform that take system messages; start a new run")
	case tools.private() && searches(s.told.tools) > 0:
		return invalid("this run can search the web unasked, so it cannot be given a Private tool; start a new run")
	}
	r.conversation.mu.Lock()
	r.conversation.tools = tools
	r.conversation.mu.Unlock()
	if set.Model != s.settings.Model {
		r.thread, set.DropStale = "", set.DropStale || r.reshapes(model)
		if s.midReply() && !messageFollows {
			st.Message = cmp.Or(st.Message, carryOnNote) // the pause was the other model's
		}
	}
	r.tools, r.model = tools, model

	var facts []fact
	if set != s.settings {
		inMessage := set.Effort != s.settings.Effort && model.PerMessageEffort && set.mode(model) == ThinkingAdaptive && s.history.replied > 0
		facts = append(facts, &changed{Settings: set, Limits: s.limits, Data: s.data, InMessage: inMessage, Why: fmt.Sprintf("Going on with %s at effort %s.", set.Model, set.Effort)})
		if inMessage && !messageFollows && !s.final {
			// Such a change starts with the next words from the user.
			st.Message = cmp.Or(st.Message, carryOnNote)
		}
	}
	if change := r.differences(s.told.context, st); change != nil {
		facts = append(facts, change)
	}
	if st.Message != "" {
		facts = append(facts, note(whySteer, st.Message))
	}
	r.stage(facts...)
	return nil
}

// differences returns what must be appended for the run to follow the agent's
// prompt and tools as they now are, the given context and the steering; or nil.
func (r *run) differences(context string, st Steering) *instructed {
	told := &r.state.told
	f := &instructed{System: cleanPrompt(r.cfg.System), Context: context}
	var lines []string
	if f.System != told.system && f.System != "" {
		lines = append(lines, "The operator has replaced your system prompt with this one:\n\n"+f.System)
	}
	if f.Context != told.context {
		lines = append(lines, "The context of this conversation is now:\n\n"+f.Context)
	}
	if st.Instructions != "" {
		lines = append(lines, "A new instruction from the operator:\n\n"+st.Instructions)
	}
	var blocks []wire.Block
	f.Text = strings.Join(lines, "\n\n")
	if f.Text != "" {
		blocks = append(blocks, wire.Text(f.Text))
	}

	f.Banned = slices.DeleteFunc(slices.Concat(told.banned, st.RemoveTools), func(name string) bool { return hasTool(st.AddTools, name) })
	// Where the API cannot be told, a tool that has gone answers with an error.
	if r.changesTools() && len(r.state.head.Tools) > 0 {
		wanted := slices.DeleteFunc(r.tools.offered(false), func(d definition) bool { return slices.Contains(f.Banned, d.Name) })
		change := toolsChanged(told.tools, wanted)
		f.Added, f.Removed, blocks = change.added, change.removed, append(blocks, change.blocks()...)
	}
	if len(blocks) > 0 {
		f.blocks = wire.Join(blocks)
	} else if slices.Equal(f.Banned, told.banned) {
		return nil
	}
	return f
}
