package wire

import (
	"errors"
	"slices"
	"strings"
)

// ErrMalformed reports a reply that breaks the protocol.
var ErrMalformed = errors.New("the API's reply could not be understood")

// ErrCut reports a stream that ended before its last event.
var ErrCut = errors.New("the stream ended before the reply was complete")

// ErrorEvent is the body of an error that the API sent after HTTP 200.
type ErrorEvent string

func (e ErrorEvent) Error() string { return string(e) }

// Reply is a response, whole or as far as it came.
type Reply struct {
	ID, Model, Stop string
	Blocks          []Block
	Usage           Usage
	// Category and Explanation describe a refusal. Either may be empty.
	Category, Explanation string
	Container             string
	// CacheMiss is the API's reason for a miss, and MissedTokens its size.
	CacheMiss    string
	MissedTokens int
	// ResumeToken, if not empty, lets another request continue the reply. That
	// request sends back the blocks that are not [Block.Incomplete].
	ResumeToken string
	// Begun is set once the API has accepted the request and is billing it.
	Begun bool
	// Metered is set once the API has reported the usage of the whole reply.
	Metered bool
	// Streamed counts the bytes of content that came in deltas.
	Streamed int
}

// Listener follows a reply as it arrives.
type Listener interface {
	Begin()
	Text(delta string)
	Thinking(delta string)
	// Block reports a block that is complete.
	Block(Block)
}

// foreignStops are the stop reasons of other APIs, which gateways let through.
var foreignStops = map[string]string{
	"stop":           "end_turn",
	"length":         "max_tokens",
	"tool_calls":     "tool_use",
	"function_call":  "tool_use",
	"content_filter": "refusal",
}

// MendStop makes the stop reason agree with the content. A gateway may say that
// the turn has ended although Claude called a tool, and the call would be lost.
func (r *Reply) MendStop() {
	r.Stop = strings.ToLower(r.Stop)
	if own, ok := foreignStops[r.Stop]; ok {
		r.Stop = own
	}
	if !slices.Contains([]string{"end_turn", "stop_sequence", "pause_turn"}, r.Stop) {
		return
	}
	if slices.ContainsFunc(Replayable(r.Blocks, "tool_use"), Block.Calls) {
		r.Stop = "tool_use"
	}
}

// billedRefusals are the categories that cost money even with no output.
var billedRefusals = []string{"bio", "frontier_llm", "reasoning_extraction"}

// Free reports whether r is a refusal that the API does not bill, though its usage
// shows tokens. A compaction is billed however it ends.
func (r *Reply) Free() bool {
	calls := r.Usage.Calls()
	return r.Stop == "refusal" && len(r.Blocks) == 0 && len(calls) == 1 && calls[0].Type != TypeCompaction &&
		!slices.Contains(billedRefusals, r.Category)
}
