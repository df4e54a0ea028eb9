package history

import (
	"slices"

	"github.com/shirabe-agent/shirabe/internal/wire"
)

// This file takes out of a history what the API will not accept. Earlier requests
// may still share the parts, so they are copied before they are changed.

// WithdrawMessage removes the messages that have had no reply.
func (h *History) WithdrawMessage() {
	h.parts = slices.Clip(h.parts[:h.message.parts])
	t := &h.tokens
	t.fresh = max(0, h.message.tokens-t.counted)
	t.measured, t.unmeasured, t.unmeasuredBound = 0, nil, 0
	for _, p := range h.floating {
		t.fresh += len(p.Content)
	}
}

// WithdrawServerCalls takes the open ones out of the last reply, since no message
// can be sent before they have run.
func (h *History) WithdrawServerCalls() {
	h.parts = slices.Clone(h.parts)
	last := &h.parts[h.replied-1]
	isOpen := func(b wire.Block) bool { return slices.Contains(h.serverCalls, b.ServerCall()) }
	blocks := slices.DeleteFunc(wire.Split(last.Content), isOpen)
	blocks = wire.Replayable(blocks, "tool_use")
	if len(blocks) == 0 {
		blocks = []wire.Block{wire.Text("[Interrupted.]")}
	}
	last.Content = wire.Join(blocks)
	h.serverCalls = nil
	h.placeDeferred()
}

// replyBlocks returns the blocks of the replies among parts.
func replyBlocks(parts []wire.Part) (blocks []wire.Block) {
	for _, p := range parts {
		if p.Role == wire.Assistant {
			blocks = append(blocks, wire.Split(p.Content)...)
		}
	}
	return blocks
}

func (h *History) editReplies(edit func([]wire.Block) []wire.Block) {
	h.parts = slices.Clone(h.parts)
	for i, p := range h.parts {
		if p.Role == wire.Assistant {
			h.parts[i].Content = wire.Join(edit(wire.Split(p.Content)))
		}
	}
}

// HasThinking reports whether any reply has a thinking block.
func (h *History) HasThinking() bool {
	return slices.ContainsFunc(replyBlocks(h.parts), wire.Block.Thinks)
}

// WithdrawThinking removes every thinking block. No reply ends in thinking, so
// none is left empty.
func (h *History) WithdrawThinking() {
	h.editReplies(func(blocks []wire.Block) []wire.Block { return slices.DeleteFunc(blocks, wire.Block.Thinks) })
}

// HasCitations reports whether any reply has a citation.
func (h *History) HasCitations() bool {
	return slices.ContainsFunc(replyBlocks(h.parts), wire.Block.Cites)
}

// HasLooseCitations reports whether a summary would leave citations behind that
// can be withdrawn safely, since no thinking after them is bound to them.
func (h *History) HasLooseCitations() bool {
	blocks := replyBlocks(h.parts[h.summarisable.parts:])
	first := slices.IndexFunc(blocks, wire.Block.Cites)
	return first >= 0 && !slices.ContainsFunc(blocks[first:], wire.Block.Thinks)
}

// WithdrawCitations removes every citation, and keeps the text.
func (h *History) WithdrawCitations() {
	h.editReplies(func(blocks []wire.Block) []wire.Block {
		for i, b := range blocks {
			if b.Cites() {
				blocks[i] = wire.Text(b.Text())
			}
		}
		return blocks
	})
}

// heavyBytes is the size above which a result may be why a request was refused.
// Smaller ones, which is where side effects are reported, are never withdrawn.
const heavyBytes = 4096

// isHeavyResult reports whether p is a result that is large, or holds an image or
// a document.
func isHeavyResult(p wire.Part) bool {
	array := wire.Block{JSON: p.Content}
	return array.Get("0.type").Str == "tool_result" && (len(p.Content) > heavyBytes || array.Get("0.content.#(source.data)").Exists())
}

// HasHeavyResults reports whether [History.WithdrawResults] would change anything.
func (h *History) HasHeavyResults() bool {
	return slices.ContainsFunc(h.parts[h.replied:], isHeavyResult)
}

// WithdrawResults puts a note in place of each heavy result since the last reply.
func (h *History) WithdrawResults(why string) {
	h.parts = slices.Clone(h.parts)
	note := []wire.Block{wire.Text("The tool ran, but its result could not be sent to you: " + why)}
	for i := h.replied; i < len(h.parts); i++ {
		if isHeavyResult(h.parts[i]) {
			id := wire.Block{JSON: h.parts[i].Content}.Get("0.tool_use_id").Str
			h.parts[i].Content = wire.ToolResult(id, note, true)
		}
	}
}
