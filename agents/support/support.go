// Package support is a customer-support agent, made of a policy and your own
// tools.
//
// It puts its decisions on record with the think tool, and can hand over to a
// person. A call that your rules hold, such as by [AmountOver], waits for
// [Agent.Decide]; meanwhile the customer is told that a decision is pending, and
// no further message can displace the call.
package support

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/models"
	"github.com/shirabe-agent/shirabe/tools/think"
)

//go:embed prompt.md
var prompt string

// Config describes a support agent.
type Config struct {
	// Agent holds your tools, the model, the journal and so on. Its System follows
	// the policy. With no Journal, conversations last as long as the process.
	// Display defaults to progress updates where the model has them, and to
	// nothing elsewhere.
	Agent shirabe.Config
	// Policy is the text of the company's rules. It is required.
	Policy string
	// Think adjusts the think tool.
	Think think.Options
	// Notice returns what a customer is told while a decision is pending. Nil
	// means [Notice]. Set it for another language or tone.
	Notice func(res *shirabe.Result, unread bool) string
}

// Agent serves any number of customers at once.
type Agent struct {
	core   *shirabe.Agent
	notice func(*shirabe.Result, bool) string
}

// New returns a support agent. Its errors match [shirabe.ErrInvalid].
func New(c Config) (*Agent, error) {
	policy := strings.TrimSpace(c.Policy)
	if policy == "" {
		return nil, fmt.Errorf("%w: the support policy is empty; write down what the agent may and may not do", shirabe.ErrInvalid)
	}
	cfg := c.Agent
	cfg.Name = cmp.Or(cfg.Name, "support")
	cfg.Display = cmp.Or(cfg.Display, display(cfg))
	cfg.System = strings.TrimSpace(prompt + "\n<policy>\n" + policy + "\n</policy>\n\n" + cfg.System)
	cfg.Tools = slices.Concat([]shirabe.Tool{think.Tool(c.Think), handOverTool()}, cfg.Tools)
	if cfg.Journal == nil {
		cfg.Journal = shirabe.NewMemoryJournal()
	}
	cfg.Journal = guardedJournal{cfg.Journal}
	core, err := shirabe.New(cfg)
	if err != nil {
		return nil, err
	}
	if c.Notice == nil {
		c.Notice = func(res *shirabe.Result, unread bool) string { return Notice(res, "", unread) }
	}
	return &Agent{core, c.Notice}, nil
}

// display never shows summaries of thinking, which are not written for customers.
func display(cfg shirabe.Config) shirabe.Display {
	if cfg.Thinking != "" && cfg.Thinking != shirabe.ThinkingAdaptive {
		return "" // there is no thinking to hide
	}
	table := models.Builtin()
	if cfg.Client != nil {
		table = cfg.Client.Models()
	}
	for _, id := range append([]string{cmp.Or(cfg.Model, models.Default)}, cfg.Fallbacks...) {
		if m, _ := table.Lookup(id); !m.ProgressUpdates {
			return shirabe.DisplayOmitted
		}
	}
	return shirabe.DisplayUpdates
}

// Core returns the agent underneath, for a caller that wants events. Send its
// conversations' messages with [Stream].
func (a *Agent) Core() *shirabe.Agent { return a.core }

// Message is something that a customer wrote.
type Message struct {
	// Customer is who your program knows them to be. It is required, and becomes
	// the run's owner, which tools read from [shirabe.Call.Owner].
	Customer string
	// Conversation is the id from an earlier [Reply], or empty to start one.
	Conversation string
	Text         string
}

// Reply is where a conversation stands.
type Reply struct {
	Conversation string
	// Text is all that the customer should be shown. It is empty beside an error.
	Text string
	// Waiting is set while a decision is pending, and Text then says so.
	Waiting bool
	// Unread is set if the message was not taken because of that. Text asks the
	// customer to send it again later.
	Unread bool
	// HandOver is set if a person should take over. Nobody has been told: that is
	// for the caller to do.
	HandOver *HandOver
	// Result is the whole run, for staff. Its Pending has the calls to decide on.
	Result *shirabe.Result
}

// Send has the agent answer a message. Waiting for a decision is not an error.
// Another customer's conversation is [shirabe.ErrNoRun], and one that is still
// answering is [shirabe.ErrBusy].
//
// Claude is told today's date, unless options have a [shirabe.WithContextText],
// which then should give it.
func (a *Agent) Send(ctx context.Context, m Message, options ...shirabe.RunOption) (Reply, error) {
	if m.Customer == "" {
		return Reply{}, fmt.Errorf("%w: Message.Customer is empty; say whose message it is", shirabe.ErrInvalid)
	}
	conversation := a.core.NewConversation()
	if m.Conversation != "" {
		conversation = a.core.Conversation(m.Conversation)
	}
	options = slices.Concat(options, []shirabe.RunOption{shirabe.WithOwner(m.Customer), shirabe.Interactive()})
	reply, err := a.reply(send(ctx, conversation, m.Text, options))
	if !errors.Is(err, ErrPending) {
		return reply, err
	}
	// Staff may have decided, and their process have died before it acted on that.
	// Resuming finishes that work, and sends nothing if the call still waits.
	earlier, err := a.reply(conversation.Resume(ctx, shirabe.WithOwner(m.Customer)))
	if earlier.Waiting {
		earlier.Text = a.notice(earlier.Result, true)
		earlier.Unread = true
	}
	if err != nil || earlier.Waiting {
		return earlier, err
	}
	reply, err = a.reply(send(ctx, conversation, m.Text, options))
	if err == nil {
		reply.Text = earlier.Text + "\n\n" + reply.Text
		reply.HandOver = cmp.Or(reply.HandOver, earlier.HandOver)
	}
	return reply, err
}

// Decide stores the decision of a member of staff, carries the conversation on,
// and returns what to tell its customer. Never let a customer reach it.
func (a *Agent) Decide(ctx context.Context, conversation string, d shirabe.Decision) (Reply, error) {
	if err := a.core.Conversation(conversation).Decide(ctx, d); err != nil {
		return Reply{}, err
	}
	return a.Resume(ctx, conversation)
}

// Resume carries on a conversation that failed or was interrupted. Like
// [Agent.Decide], it is for staff.
func (a *Agent) Resume(ctx context.Context, conversation string, options ...shirabe.RunOption) (Reply, error) {
	return a.reply(a.core.Resume(ctx, conversation, options...))
}

// Latest returns the latest reply in one of a customer's conversations, and
// sends nothing. Its Text is empty if there is no answer yet.
func (a *Agent) Latest(ctx context.Context, customer, conversation string) (Reply, error) {
	res, err := a.core.Conversation(conversation).Result(ctx)
	if err == nil && (customer == "" || res.Owner != customer) {
		return Reply{}, fmt.Errorf("%w: %s", shirabe.ErrNoRun, conversation)
	}
	return a.reply(res, err)
}

func (a *Agent) reply(res *shirabe.Result, err error) (Reply, error) {
	if res == nil {
		return Reply{}, err
	}
	reply := Reply{Conversation: res.ID, HandOver: HandOverOf(res), Result: res}
	switch res.Status {
	case shirabe.StatusWaiting:
		// What Claude wrote before the call could read as a promise.
		reply.Text = a.notice(res, false)
		reply.Waiting = true
		return reply, nil
	case shirabe.StatusDone:
		reply.Text = res.Text
	}
	return reply, err
}
