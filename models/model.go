// Package models says what each Claude model accepts and what it costs.
//
// The facts are data, in models.json. [Table.Extend] adds to them from a file
// of the same form, so a new model needs no new release.
package models

// Default is the model that an agent uses unless told otherwise.
const Default = "claude-sonnet-5-6"

// AsOf is the day on which the built-in table was last checked.
const AsOf = "2027-01-01"

// The values of [Model.Status].
const (
	Active     = "active"
	Deprecated = "deprecated"
	Retired    = "retired"
)

// Model holds the rules and prices of one model. A feature that Anthropic has
// not confirmed for the model is false.
type Model struct {
	ID      string   `json:"id"`
	Name    string   `json:"name,omitempty"`
	Aliases []string `json:"aliases,omitempty"`
	// Status is the model's standing on the Claude API. Cloud platforms keep
	// their own schedules.
	Status  string `json:"status,omitempty"`
	Retires string `json:"retires,omitempty"` // YYYY-MM-DD
	// Restricted models are open only to invited organisations.
	Restricted bool `json:"restricted,omitempty"`

	ContextWindow int `json:"context_window,omitempty"`
	MaxOutput     int `json:"max_output,omitempty"`

	// Thinking lists the accepted thinking types: adaptive, enabled (a token
	// budget), disabled and between_tools.
	Thinking        []string `json:"thinking,omitempty"`
	ThinkingDefault string   `json:"thinking_default,omitempty"`
	// ThinkingOffMaxEffort is the highest effort accepted with disabled or
	// between_tools. Empty means any.
	ThinkingOffMaxEffort string `json:"thinking_off_max_effort,omitempty"`
	// Efforts lists the accepted effort levels, lowest first.
	Efforts       []string `json:"efforts,omitempty"`
	EffortDefault string   `json:"effort_default,omitempty"`
	// Displays lists the accepted display modes besides titles, which every
	// model takes.
	Displays       []string `json:"displays,omitempty"`
	DisplayDefault string   `json:"display_default,omitempty"`

	// ProgressUpdates is whether the model writes notes between tool calls.
	ProgressUpdates  bool `json:"progress_updates,omitempty"`
	ForcedToolChoice bool `json:"forced_tool_choice,omitempty"`
	Prefill          bool `json:"prefill,omitempty"`
	StructuredOutput bool `json:"structured_output,omitempty"`
	// InterleaveBeta is whether a beta header lets budgeted thinking go on
	// between tool calls. Adaptive thinking always does.
	InterleaveBeta bool `json:"interleave_beta,omitempty"`
	// ForgetsThinking is whether the model sees only the current turn's thinking.
	ForgetsThinking bool `json:"forgets_thinking,omitempty"`
	// PrefixCheck says whether a change ahead of a thinking block is refused:
	// "always", "conditional" (on some accounts) or empty for never.
	PrefixCheck string `json:"prefix_check,omitempty"`
	// ReasoningRefusals is whether the model may refuse a prompt or a schema
	// that asks it to write out its reasoning.
	ReasoningRefusals bool `json:"reasoning_refusals,omitempty"`
	// SystemMessages is whether system messages may follow the first turn.
	SystemMessages   bool `json:"system_messages,omitempty"`
	PerMessageEffort bool `json:"per_message_effort,omitempty"`
	CompactThreshold bool `json:"compact_threshold,omitempty"`
	CompactOnDemand  bool `json:"compact_on_demand,omitempty"`
	// Resumption is whether a reply that was cut can be continued with a token.
	Resumption bool `json:"resumption,omitempty"`
	// MinCacheTokens is the shortest prefix that the API caches.
	MinCacheTokens int `json:"min_cache_tokens,omitempty"`
	// RateLimitGroup is the same for models that draw on one set of rate limits.
	// Empty means that the model has its own.
	RateLimitGroup string `json:"rate_limit_group,omitempty"`

	Price       Price        `json:"price,omitzero"`
	LongContext *LongContext `json:"long_context,omitempty"`
	// Estimated marks a price that is a stand-in for an unknown one.
	Estimated bool `json:"estimated,omitempty"`
}
