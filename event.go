package shirabe

import (
	"encoding/json"
	"time"
)

// Event is something that happens in a run. It is one of the types below, and
// more may be added.
type Event interface{ event() }

// Start comes first, once the run is in its journal.
type Start struct {
	RunID string
	// Cost is what the run had spent before, if it is being carried on.
	Cost   float64
	Limits Limits
}

// TurnStart says that Claude is being asked for a reply.
type TurnStart struct {
	Turn  int
	Model string
}

// TextDelta is a piece of the text of a reply. Text that comes before a tool
// call is not part of the answer.
type TextDelta struct{ Text string }

// ThinkingDelta is a piece of thinking, as [Config.Display] shows it. Each
// block of thinking opens with an empty one.
type ThinkingDelta struct{ Text string }

// Retry withdraws everything since the last [TurnStart]: text, thinking and the
// tools that started early. The turn is tried again after Wait.
type Retry struct {
	Err  error
	Wait time.Duration
}

// ToolStart says that a tool call has begun.
type ToolStart struct {
	ID, Name string
	Input    json.RawMessage
}

// ToolEnd says that a tool call has its result.
type ToolEnd struct{ ToolCall }

// Spend is the bill for one request. The events of a run, with those inside
// [SubEvent], add up to its cost.
type Spend struct {
	Model string `json:"model"`
	Usage Usage  `json:"usage,omitzero"`
	// Cost is what was billed, in dollars.
	Cost float64 `json:"cost_usd,omitempty"`
	// Unconfirmed is the most that a request which broke off may have cost on
	// top of that. Caps and budgets count both.
	Unconfirmed float64 `json:"unconfirmed_usd,omitempty"`
	// Saved is what caching took off the cost. It is negative when a request
	// wrote more to the cache than it read.
	Saved float64 `json:"saved_usd,omitempty"`
	// Estimated is set when the model's price or the final usage is not known.
	Estimated bool `json:"estimated,omitempty"`
	// Requests is set when this is the sum of several, from [Record].
	Requests int `json:"requests,omitempty"`
}

// Add returns the sum of two bills, with the model of s.
func (s Spend) Add(other Spend) Spend {
	s.Usage = s.Usage.Add(other.Usage)
	s.Cost += other.Cost
	s.Unconfirmed += other.Unconfirmed
	s.Saved += other.Saved
	s.Estimated = s.Estimated || other.Estimated
	s.Requests += other.Requests
	return s
}

// charged is what counts against a cap.
func (s Spend) charged() float64 { return s.Cost + s.Unconfirmed }

func (s Spend) isEmpty() bool { return s.charged() == 0 && s.Usage == Usage{} }

// Notice tells of something that the loop did on its own, such as wrapping up,
// compacting, repairing or changing model. Text is a line for people.
type Notice struct{ Text string }

// SubEvent is an event of a sub-agent, which the tool call CallID started. For
// one from [RunSub], CallID is empty.
type SubEvent struct {
	Name, CallID string
	Event        Event
}

// Done comes last, before the error if there is one.
type Done struct{ Result *Result }

func (Start) event()         {}
func (TurnStart) event()     {}
func (TextDelta) event()     {}
func (ThinkingDelta) event() {}
func (Retry) event()         {}
func (ToolStart) event()     {}
func (ToolEnd) event()       {}
func (Spend) event()         {}
func (Notice) event()        {}
func (SubEvent) event()      {}
func (Done) event()          {}
