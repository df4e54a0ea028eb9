// Package history holds the messages of a conversation's next request. It keeps
// them in an order that the API takes, and keeps a bound on their tokens.
//
// Content is a JSON array of blocks, and is never encoded again. The package knows
// nothing of runs or of how they are stored.
package history

import (
	"slices"

	"github.com/shirabe-agent/shirabe/internal/wire"
)

// History is a conversation so far. The zero value is an empty one.
type History struct {
	parts []wire.Part
	// deferred parts wait until no call is open, since only results may follow
	// a call.
	deferred []wire.Part
	// floating system parts follow the last user turn of each request until one
	// is answered, since no user turn may come after them.
	floating []wire.Part
	// openCalls counts the client's calls that have no result in parts, and
	// serverCalls lists the server's.
	openCalls   int
	serverCalls []string

	tokens tokens
	// replied counts the parts up to and including the last reply.
	replied int
	// summarisable ends the longest earlier request that a summary can replace.
	summarisable mark
	// message is where the messages that have had no reply start, or the latest did.
	message mark
	// messageDeferred is set while the latest message is among the deferred parts.
	messageDeferred bool
	summary         Summary
}

// mark is a place in the history, and the tokens before it.
type mark struct{ parts, tokens int }

// Summary says which kind of compaction block a history starts with.
type Summary int

// The kinds of summary.
const (
	NoSummary Summary = iota
	OnDemandSummary
	ThresholdSummary
)

// Summary returns the kind of compaction block that the history starts with.
func (h *History) Summary() Summary { return h.summary }

// Parts returns what has its final place. The caller must not change it.
func (h *History) Parts() []wire.Part { return h.parts }

// Deferred returns what waits for the results of open calls.
func (h *History) Deferred() []wire.Part { return h.deferred }

// Next returns the parts to send. The caller must not change them.
func (h *History) Next() []wire.Part {
	if h.sendsFloating() {
		return slices.Concat(h.parts, h.floating)
	}
	return h.parts
}

func (h *History) sendsFloating() bool {
	return len(h.floating) > 0 && !h.Blocked() && h.EndsWith(wire.User)
}

// Blocked reports whether a call is open, so that only results can be sent.
func (h *History) Blocked() bool { return h.openCalls > 0 || len(h.serverCalls) > 0 }

// OpenServerCalls counts the server-side calls that have no result.
func (h *History) OpenServerCalls() int { return len(h.serverCalls) }

// EndsWith reports whether the last part has that role.
func (h *History) EndsWith(role wire.Role) bool {
	return len(h.parts) > 0 && h.parts[len(h.parts)-1].Role == role
}

// HasReply reports whether Claude has said anything.
func (h *History) HasReply() bool { return h.replied > 0 }

// Unanswered reports whether the latest message has had no reply.
func (h *History) Unanswered() bool {
	return h.message.parts >= h.replied && h.message.parts < len(h.parts)
}

// StartMessage marks the place of a message that is about to be said. Messages
// with no reply between them are one turn, which the API takes or rejects whole.
func (h *History) StartMessage() {
	h.messageDeferred = h.Blocked()
	if !h.messageDeferred && !h.Unanswered() {
		h.message = mark{len(h.parts), h.Bound()}
	}
}

// Say adds content that is not a reply or a result. The surplus is as in
// [History.Count].
func (h *History) Say(role wire.Role, content string, surplus int) {
	h.Count(content, surplus)
	p := wire.Part{Role: role, Content: content}
	if role == wire.System {
		h.floating = append(h.floating, p)
		return
	}
	h.deferred = append(h.deferred, p)
	h.placeDeferred()
}

// DropUnsent removes the system parts that no reply has followed yet.
func (h *History) DropUnsent() { h.floating = nil }

func (h *History) placeDeferred() {
	if h.Blocked() {
		return
	}
	if h.messageDeferred {
		h.StartMessage()
	}
	h.parts = append(h.parts, h.deferred...)
	h.deferred = nil
}

// Reply is a reply as it is to be sent back.
type Reply struct {
	Blocks []wire.Block
	// Content is the same blocks as JSON.
	Content string
	// Prompt and Output are the tokens of the last call that read the context, and
	// Thought those of the reply's thinking.
	Prompt, Output, Thought int
	// Looped is set if Prompt sums the calls of a server-side loop.
	Looped bool
	// EndsTurn is set if any server-side call that is still open will never run.
	EndsTurn bool
}

// AddReply adds what Claude said to the request that [History.Next] gave.
func (h *History) AddReply(reply Reply) {
	followsUser := !h.Blocked() && h.EndsWith(wire.User)
	if h.sendsFloating() {
		h.parts = append(h.parts, h.floating...)
		h.floating = nil
	}
	if followsUser && !reply.Looped {
		h.summarisable = mark{len(h.parts), reply.Prompt}
	}
	if i := slices.IndexFunc(reply.Blocks, wire.Block.Summarises); i >= 0 {
		// The API ignores everything before the block from now on.
		h.replace(len(h.parts), nil, ThresholdSummary)
		h.tokens.thought = 0
		reply.Blocks = reply.Blocks[i:]
		reply.Content = wire.Join(reply.Blocks)
	}
	h.parts = append(h.parts, wire.Part{Role: wire.Assistant, Content: reply.Content})
	h.replied = len(h.parts)
	h.tokens.restart(reply, slices.Concat(h.deferred, h.floating))

	for _, b := range reply.Blocks {
		if b.Calls() {
			h.openCalls++
		} else if id := b.ServerCall(); id != "" {
			h.serverCalls = append(h.serverCalls, id)
		} else if id := b.ServerResult(); id != "" {
			h.serverCalls = slices.DeleteFunc(h.serverCalls, func(call string) bool { return call == id })
		}
	}
	if reply.EndsTurn {
		h.serverCalls = nil
	}
	h.placeDeferred()
}

// AddResults adds the results of all open calls, and the blocks that follow them.
// All must have been given to [History.Count] when they came. While a server-side
// call is open the API takes only results, so the following blocks are left out.
func (h *History) AddResults(contents []string, following []wire.Block) {
	for _, content := range contents {
		h.parts = append(h.parts, wire.Part{Role: wire.User, Content: content})
	}
	if len(following) > 0 && len(h.serverCalls) == 0 {
		h.parts = append(h.parts, wire.Part{Role: wire.User, Content: wire.Join(following)})
	}
	h.openCalls = 0
	h.placeDeferred()
}

// Summarisable returns the longest earlier request that a summary can replace,
// and its size in tokens. It is empty if there is none.
func (h *History) Summarisable() (parts []wire.Part, tokens int) {
	return h.parts[:h.summarisable.parts], h.summarisable.tokens
}

// Summarise puts a summary in place of the first n parts. The head's tokens were
// counted with those parts, so they must be given again.
func (h *History) Summarise(n int, summary string, headTokens int) {
	kept := max(0, h.tokens.counted-h.summarisable.tokens)
	h.replace(min(n, len(h.parts)), []wire.Part{{Role: wire.Assistant, Content: summary}}, OnDemandSummary)
	h.tokens.counted = kept
	h.tokens.thought = min(h.tokens.thought, kept)
	h.tokens.fresh += headTokens + len(summary)
}

func (h *History) replace(n int, with []wire.Part, kind Summary) {
	shift := func(i int) int { return max(0, i-n) + len(with) }
	h.parts = slices.Concat(with, h.parts[n:])
	h.summary = kind
	h.replied = shift(h.replied)
	h.message.parts = shift(h.message.parts)
	h.summarisable = mark{}
}
