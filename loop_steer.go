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
	// Display is what is shown of the thinking from now on.
	Display Display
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

// takeSteering empties the queue of changes, and putBack returns some to its front.
func (c *Conversation) takeSteering() []Steering {
	c.mu.Lock()
	defer c.mu.Unlock()
	queued := c.steering
	c.steering = nil
	return queued
}

func (c *Conversation) putBack(changes []Steering) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.steering = slices.Concat(changes, c.steering)
}

// steer stores the queued changes. Those before one that fails are stored too.
func (r *run) steer(ctx context.Context) error {
	refusal := r.stageSteering(ctx, r.conversation.takeSteering(), false)
	if err := r.writer.commit(ctx); err != nil {
		return err
	}
	return refusal
}

// stageSteering stages the queued changes, up to one that the run cannot take,
// which it drops. Those that it has not staged go back in the queue.
func (r *run) stageSteering(ctx context.Context, queued []Steering, messageFollows bool) error {
	for i, change := range queued {
		err := r.stageChange(ctx, change, messageFollows)
		if err == nil {
			continue
		}
		r.conversation.putBack(queued[i+1:])
		if messageFollows {
			r.conversation.putBack(queued[:i]) // The message fails, so they are not stored.
		}
		return err
	}
	return nil
}

func (r *run) stageChange(ctx context.Context, st Steering, messageFollows bool) error {
	s := r.state
	set := s.settings
	set.Model = cmp.Or(st.Model, set.Model)
	set.Effort = cmp.Or(st.Effort, set.Effort)
	set.Display = cmp.Or(st.Display, set.Display)
	model, err := r.requests.checkModel(ctx, set, s.limits)
	if err != nil {
		return err
	}
	tools, err := r.tools.set.with(st.AddTools, r.cfg.Output)
	if err != nil {
		return err
	}
	canChangeTools, searchesWeb := r.requests.canChangeTools(model), searches(s.inForce.tools) > 0
	switch {
	case len(st.AddTools) > 0 && (!canChangeTools || len(s.head.Tools) == 0):
		return invalid("tools can be added only to a run that began with some, on a model and platform that take system messages; start a new run")
	case slices.Contains(st.RemoveTools, webSearchName) && searchesWeb && !canChangeTools:
		return invalid("server-side search can be removed only on a model and platform that take system messages; start a new run")
	case tools.private() && searchesWeb:
		return invalid("this run can search the web unasked, so it cannot be given a Private tool; start a new run")
	}

	r.conversation.setToolset(tools)
	r.tools.set = tools
	needsUserTurn := false
	if set.Model != s.settings.Model {
		r.requests.thread = ""
		set.DropStale = set.DropStale || r.requests.reshapesFor(model)
		needsUserTurn = s.midReply() // One model cannot go on from another's pause.
	}
	r.requests.model = model
	if set != s.settings {
		change := s.change(fmt.Sprintf("Going on with %s at effort %s.", set.Model, set.Effort))
		change.Settings = set
		change.InMessage = set.Effort != s.settings.Effort && model.PerMessageEffort && set.mode(model) == ThinkingAdaptive && s.history.HasReply()
		// An effort that is sent as a message starts with the next words from the user.
		needsUserTurn = needsUserTurn || change.InMessage && !s.final
		r.writer.stage(change)
	}
	r.stageDifferences(s.inForce.context, st)
	if st.Message == "" && needsUserTurn && !messageFollows {
		st.Message = carryOnNote
	}
	if st.Message != "" {
		r.writer.stage(note(whySteer, st.Message))
	}
	return nil
}

// stageDifferences appends what the run needs to follow the agent's prompt and tools
// as they now are, the given context, and the steering.
func (r *run) stageDifferences(context string, st Steering) {
	inForce := &r.state.inForce
	f := &instructed{System: cleanPrompt(r.cfg.System), Context: context}
	var lines []string
	if f.System != inForce.system && f.System != "" {
		lines = append(lines, "The operator has replaced your system prompt with this one:\n\n"+f.System)
	}
	if f.Context != inForce.context {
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

	f.Banned = slices.Concat(inForce.banned, st.RemoveTools)
	f.Banned = slices.DeleteFunc(f.Banned, func(name string) bool { return hasTool(st.AddTools, name) })
	// Where the API cannot be told, a tool that has gone answers with an error.
	if r.requests.canChangeTools(r.requests.model) && len(r.state.head.Tools) > 0 {
		wanted := slices.DeleteFunc(r.tools.set.offered(false), func(d definition) bool { return slices.Contains(f.Banned, d.Name) })
		change := toolsChanged(inForce.tools, wanted)
		f.Added, f.Removed = change.added, change.removed
		blocks = append(blocks, change.blocks()...)
	}
	if len(blocks) > 0 {
		f.blocks = wire.Join(blocks)
	}
	if len(blocks) > 0 || !slices.Equal(f.Banned, inForce.banned) {
		r.writer.stage(f)
	}
}
