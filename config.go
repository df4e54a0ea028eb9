package shirabe

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math"
	"time"

	"github.com/shirabe-agent/shirabe/internal/budget"
)

// The values that a zero field of [Config] stands for.
const (
	DefaultMaxTurns     = 50
	DefaultMaxCost      = 5.0
	DefaultMaxRepeats   = 5
	DefaultMaxSubAgents = 50
	DefaultMaxDepth     = 3
	DefaultCompactAt    = 150_000
	DefaultIdleTimeout  = 3 * time.Minute
)

// Config describes an agent. The zero value works, with the key in
// ANTHROPIC_API_KEY.
//
// A run keeps the model, thinking settings and limits that it began with, even
// if it is resumed by an agent with others. [WithLimits] and
// [Conversation.Steer] change them.
type Config struct {
	// Name tells this agent's runs from others in a journal, logs and traces.
	Name string

	// Model is a model's id. Empty means [models.Default] or, for a sub-agent,
	// its parent's model.
	Model string
	// Fallbacks are tried in order when Model refuses or stays overloaded. The
	// run then stays with the model that took over.
	Fallbacks []string

	// System is the system prompt. Keep it the same from run to run, so that
	// they share its cache entry; what varies belongs in [WithContextText].
	System string
	Tools  []Tool
	// ToolChoice, when it forces a call, applies to the first reply to each
	// message. Empty means [ToolChoiceAuto].
	ToolChoice ToolChoice
	// Output makes the answer JSON of a given shape; see [OutputOf]. It turns
	// citations off, since the API does not combine the two.
	Output Output

	// Effort says how hard Claude works. It is accepted for every model: one
	// that lacks the level gets the next below, and one that only takes a token
	// budget gets a budget. Empty means [EffortMedium], or [EffortLow] for a
	// sub-agent.
	Effort Effort
	// Thinking is the way Claude thinks. Empty means adaptive where the model
	// has it, and otherwise within a budget.
	Thinking Thinking
	// ThinkingBudget asks for budgeted thinking with this many tokens, at least
	// 1,024. Models from 4.7 on refuse it.
	ThinkingBudget int
	// Display is what is shown of the thinking. Empty means [DisplaySummarized].
	Display Display
	// MaxTokens caps the thinking and text of one reply. An answer cut there
	// ends the run with [ErrMaxTokens].
	//
	// Zero picks a cap from the effort, and raises it if a reply is cut.
	MaxTokens int

	// MaxTurns caps Claude's replies to one message. The last one is a wrap-up
	// with no tools, after which the run returns the work so far and
	// [ErrMaxTurns]. The other limits end in the same way.
	//
	// Zero means [DefaultMaxTurns].
	MaxTurns int
	// MaxToolCalls caps the tool calls for one message. Zero means ten times
	// MaxTurns.
	MaxToolCalls int
	// MaxCost caps, in dollars, what a run and its sub-agents spend over all its
	// messages. Zero means [DefaultMaxCost].
	MaxCost float64
	// Timeout caps the time for one message, wrap-up included. Zero means none.
	Timeout time.Duration
	// MaxRepeats is how many replies in a row may make the same calls and get
	// the same results. Zero means [DefaultMaxRepeats].
	MaxRepeats int
	// MaxSubAgents caps the sub-agents of a run at all depths together, and
	// MaxDepth their nesting. Zero means [DefaultMaxSubAgents] and
	// [DefaultMaxDepth].
	MaxSubAgents, MaxDepth int
	// Budget is a further cap, shared with other runs.
	Budget *Budget

	// CacheTTL is how long the prompt cache lasts: five minutes, which zero
	// stands for, or an hour, whose writes cost more.
	CacheTTL time.Duration
	// CompactAt is the context size, in tokens, at which the API is asked to
	// summarise earlier turns. Zero means [DefaultCompactAt], or less where the
	// model's window or long-context price starts lower.
	CompactAt int
	// NoCompact turns compaction off. A full window then ends the run with
	// [ErrContextFull].
	NoCompact bool
	// Threads has the API keep the history, so that only new messages are
	// uploaded. Threads are not eligible for zero data retention.
	Threads bool
	// IdleTimeout is how long the API may stay silent before a request is tried
	// again. Zero means [DefaultIdleTimeout].
	IdleTimeout time.Duration

	// Journal stores the runs. Nil keeps each in memory for as long as its
	// [Result] or [Conversation] is in use.
	Journal Journal
	// Approve is asked about each held call, one at a time. If it is nil or
	// returns [ErrWaiting], the run ends with [StatusWaiting] until
	// [Conversation.Decide] is called. Sub-agents use their parent's.
	Approve func(context.Context, Pending) (Decision, error)
	// AllowTools names tools whose own approval rules are lifted, here and in
	// sub-agents. It does not lift a hold from a hook or [ToolResult.Caution].
	AllowTools []string
	// Check looks at each final answer, and can ask once for a repair. An error
	// fails the run, which can be resumed without paying for the answer again.
	Check func(context.Context, *Result) (Verdict, error)
	// CheckReserve is the dollars that are held back for a Check which asks a model,
	// so that it can run even when the work has reached the cap. No more than a
	// tenth of the cap is held.
	CheckReserve float64
	// Workflow, if set, answers each message in place of Claude. It gets the run so
	// far, and has agents do the work with [RunSub] or [Record]. What it returns is
	// the run's [Result.Text] or its error.
	//
	// It is called again when the run is resumed, and can then find what has been
	// done already in [Result.SubRuns].
	Workflow func(context.Context, *Result) (string, error)
	// Hooks watch and restrain this agent and its sub-agents.
	Hooks Hooks
	// Logger gets a line for each run, request and tool call, never their
	// content. Nil means no log.
	Logger *slog.Logger

	// Client is the connection to the API. Agents that share one also share its
	// rate limiter. Nil makes one from BaseURL and APIKey; a sub-agent with none
	// of the three uses its parent's.
	Client *Client
	// BaseURL and APIKey are as in [ClientConfig].
	BaseURL, APIKey string
}

// Limits are the limits of one run. See the fields of [Config] with the same
// names.
type Limits struct {
	MaxCost      float64       `json:"max_cost_usd,omitempty"`
	MaxTurns     int           `json:"max_turns,omitempty"`
	MaxToolCalls int           `json:"max_tool_calls,omitempty"`
	MaxTokens    int           `json:"max_tokens,omitempty"`
	MaxRepeats   int           `json:"max_repeats,omitempty"`
	Timeout      time.Duration `json:"timeout_ns,omitempty"`
}

// ToolCalls is the limit on tool calls that is in force.
func (l Limits) ToolCalls() int { return cmp.Or(l.MaxToolCalls, 10*min(l.MaxTurns, math.MaxInt/10)) }

// Or returns l, with each limit that it does not set taken from other.
func (l Limits) Or(other Limits) Limits {
	return Limits{
		MaxCost:      cmp.Or(l.MaxCost, other.MaxCost),
		MaxTurns:     cmp.Or(l.MaxTurns, other.MaxTurns),
		MaxToolCalls: cmp.Or(l.MaxToolCalls, other.MaxToolCalls),
		MaxTokens:    cmp.Or(l.MaxTokens, other.MaxTokens),
		MaxRepeats:   cmp.Or(l.MaxRepeats, other.MaxRepeats),
		Timeout:      cmp.Or(l.Timeout, other.Timeout),
	}
}

func (l Limits) check() error {
	if !budget.IsAmount(l.MaxCost) {
		return invalid("MaxCost is %v; give a number of dollars above zero", l.MaxCost)
	}
	return errors.Join(
		notNegative("MaxTurns", l.MaxTurns),
		notNegative("MaxToolCalls", l.MaxToolCalls),
		notNegative("MaxTokens", l.MaxTokens),
		notNegative("MaxRepeats", l.MaxRepeats),
		notNegative("Timeout", l.Timeout),
	)
}

func notNegative[T int | float64 | time.Duration](name string, value T) error {
	if value < 0 {
		return invalid("%s is %v; give a value above zero, or zero for the default", name, value)
	}
	return nil
}

func (c *Config) limits() Limits {
	return Limits{c.MaxCost, c.MaxTurns, c.MaxToolCalls, c.MaxTokens, c.MaxRepeats, c.Timeout}.Or(
		Limits{MaxCost: DefaultMaxCost, MaxTurns: DefaultMaxTurns, MaxRepeats: DefaultMaxRepeats})
}

// check reports the mistakes that do not depend on the model or the tools.
func (c *Config) check() error {
	switch {
	case c.Client != nil && (c.BaseURL != "" || c.APIKey != ""):
		return invalid("Config has both a Client and a BaseURL or APIKey; set those in the ClientConfig")
	case c.CacheTTL != 0 && c.CacheTTL != shortCache && c.CacheTTL != time.Hour:
		return invalid("CacheTTL is %v; the cache lasts 5m or 1h", c.CacheTTL)
	case c.Workflow != nil && (len(c.Tools) > 0 || c.Output.schema != nil || c.Check != nil):
		return invalid("a Workflow answers in place of Claude, so it has no Tools, Output or Check; give those to its sub-agents")
	case c.Output.err != nil:
		return invalid("the output schema cannot be used: %w", c.Output.err)
	}
	return errors.Join(
		c.limits().check(),
		c.Budget.check(),
		notNegative("IdleTimeout", c.IdleTimeout),
		notNegative("CheckReserve", c.CheckReserve),
		notNegative("CompactAt", c.CompactAt),
		notNegative("MaxSubAgents", c.MaxSubAgents),
		notNegative("MaxDepth", c.MaxDepth),
	)
}
