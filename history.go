package shirabe

import (
	"slices"

	"github.com/shirabe-agent/shirabe/internal/wire"
)

// history is the messages of the next request, and a bound on their tokens.
// It keeps to the API's rules on what may follow what.
type history struct {
	parts []wire.Part
	// deferred parts wait until no call is open, since only results may follow
	// a call.
	deferred []wire.Part
	// floating system parts follow the last user turn of each request until one
	// is answered, since no user turn may come after them.
	floating []wire.Part
	// open counts the client's calls that have no result in parts, and
	// serverCalls lists the server's.
	open        int
	serverCalls []string

	// counted is the API's count of tokens up to the last reply, and fresh a
	// bound on those added since: no token is shorter than a byte.
	counted, fresh int
	// unmeasured is the part of fresh that the API could be asked to count, and
	// measured what it has counted in this way.
	unmeasured []addition
	measured   int
	// thought is the tokens of thinking in parts, which a model may not count.
	thought int
	// looped is set when counted sums the calls of a server-side loop.
	looped bool

	replied  int  // the parts up to and including the last reply
	cut      mark // the longest earlier request that can be summarised
	message  mark // where the messages that have had no reply start, or the latest did
	waiting  bool // the latest message is among the deferred parts
	summary  summary
	hasTools bool // a part changes the tools
}

// mark is a place in the history, and the tokens before it.
type mark struct{ parts, tokens int }

// summary says which kind of compaction block the history starts with.
type summary int

const (
	noSummary summary = iota
	onDemandSummary
	thresholdSummary
)

// bound is the most tokens that the next request can have.
func (h *history) bound() int { return h.counted + h.measured + h.fresh }

// estimate is how many it probably has.
func (h *history) estimate() int { return h.counted + h.measured + h.fresh/3 }

// addition is blocks that came after the last reply, and their share of fresh.
type addition struct {
	blocks string
	tokens int
}

// worthMeasuring is the size in bytes below which a count would save too little.
const worthMeasuring = 1024

// count adds blocks to the bound.
func (h *history) count(blocks string, surplus int) {
	tokens := len(blocks) + surplus
	h.fresh += tokens
	if tokens >= worthMeasuring {
		h.unmeasured = append(h.unmeasured, addition{blocks, tokens})
	}
}

// measure replaces the bound on the unmeasured blocks with a count of them.
func (h *history) measure(tokens int) {
	for _, added := range h.unmeasured {
		h.fresh -= added.tokens
	}
	h.measured += tokens
	h.unmeasured = nil
}

func (h *history) blocked() bool { return h.open > 0 || len(h.serverCalls) > 0 }

// say adds a part that is not a reply or a result.
func (h *history) say(role wire.Role, content string, surplus int) {
	h.count(content, surplus)
	p := wire.Part{Role: role, Content: content}
	if role == wire.System {
		h.floating = append(h.floating, p)
		return
	}
	h.deferred = append(h.deferred, p)
	h.flush()
}

func (h *history) flush() {
	if h.blocked() {
		return
	}
	if h.waiting {
		h.startMessage()
	}
	h.parts, h.deferred = append(h.parts, h.deferred...), nil
}

// startMessage marks the place of a message that is about to be said. Messages
// with no reply between them are one turn, which the API takes or rejects whole.
func (h *history) startMessage() {
	h.waiting = h.blocked()
	if !h.waiting && !h.unanswered() {
		h.message = mark{len(h.parts), h.bound()}
	}
}

func (h *history) endsWith(role wire.Role) bool {
	return len(h.parts) > 0 && h.parts[len(h.parts)-1].Role == role
}

// floats reports whether the floating parts go with the next request.
func (h *history) floats() bool { return len(h.floating) > 0 && !h.blocked() && h.endsWith(wire.User) }

// next returns the parts to send. The caller must not change them.
func (h *history) next() []wire.Part {
	if h.floats() {
		return slices.Concat(h.parts, h.floating)
	}
	return h.parts
}

// reply adds the blocks of a reply that are to be sent back, given as JSON too.
func (h *history) reply(f *replied, blocks []wire.Block, content string) {
	whole := !h.blocked() && h.endsWith(wire.User)
	if h.floats() {
		h.parts, h.floating = append(h.parts, h.floating...), nil
	}
	if whole && !f.Looped {
		h.cut = mark{len(h.parts), f.Prompt}
	}
	if i := slices.IndexFunc(blocks, wire.Block.Summarises); i >= 0 {
		// The API ignores everything before the block from now on.
		h.replace(len(h.parts), nil, thresholdSummary)
		blocks, content, h.thought = blocks[i:], wire.Join(blocks[i:]), 0
	}
	h.thought += f.Spend.Usage.ThinkingTokens + f.EarlierThought
	h.parts = append(h.parts, wire.Part{Role: wire.Assistant, Content: content})
	h.replied = len(h.parts)

	// A reply is replayed at about what it cost, plus the framing of its blocks.
	h.counted, h.fresh, h.looped = f.Prompt+f.Output, 16*len(blocks), f.Looped
	h.unmeasured, h.measured = nil, 0
	for _, p := range slices.Concat(h.deferred, h.floating) {
		h.fresh += len(p.Content)
	}
	for _, b := range blocks {
		if b.Type == wire.TypeToolUse {
			h.open++
		} else if id := b.ServerCall(); id != "" {
			h.serverCalls = append(h.serverCalls, id)
		} else if id := b.ServerResult(); id != "" {
			h.serverCalls = slices.DeleteFunc(h.serverCalls, func(call string) bool { return call == id })
		}
	}
	if f.Final || f.End != nil {
		h.serverCalls = nil
	}
	h.flush()
}

// results adds the results of all open calls, whose tokens are already in fresh.
func (h *history) results(contents []string) {
	for _, c := range contents {
		h.parts = append(h.parts, wire.Part{Role: wire.User, Content: c})
	}
	h.open = 0
	h.flush()
}

// replace puts a summary in place of the first n parts.
func (h *history) replace(n int, with []wire.Part, kind summary) {
	h.parts, h.summary = slices.Concat(with, h.parts[n:]), kind
	shift := func(i int) int { return max(0, i-n) + len(with) }
	h.replied, h.message.parts, h.cut = shift(h.replied), shift(h.message.parts), mark{}
}

// unanswered reports whether the latest message has had no reply.
func (h *history) unanswered() bool {
	return h.message.parts >= h.replied && h.message.parts < len(h.parts)
}

func (h *history) withdrawMessage() {
	h.parts = slices.Clip(h.parts[:h.message.parts])
	h.fresh = max(0, h.message.tokens-h.counted)
	h.unmeasured, h.measured = nil, 0
	for _, p := range h.floating {
		h.fresh += len(p.Content)
	}
}

// withdrawServerCalls takes the open ones out of the last reply, since no
// message can be sent before they have run.
func (h *history) withdrawServerCalls() {
	h.parts = slices.Clone(h.parts)
	last := &h.parts[h.replied-1]
	blocks := slices.DeleteFunc(wire.Split(last.Content), func(b wire.Block) bool { return slices.Contains(h.serverCalls, b.ServerCall()) })
	blocks = wire.Replayable(blocks, "tool_use")
	if len(blocks) == 0 {
		blocks = []wire.Block{wire.Text("[Interrupted.]")}
	}
	last.Content, h.serverCalls = wire.Join(blocks), nil
	h.flush()
}

func (h *history) withdrawThinking() {
	h.parts = slices.Clone(h.parts)
	for i, p := range h.parts {
		if p.Role == wire.Assistant {
			// No reply ends in thinking, so none is left empty.
			h.parts[i].Content = wire.Join(slices.DeleteFunc(wire.Split(p.Content), wire.Block.Thinks))
		}
	}
}

// replyBlocks returns the blocks of the replies, from the part at index from on.
func (h *history) replyBlocks(from int) (blocks []wire.Block) {
	for _, p := range h.parts[from:] {
		if p.Role == wire.Assistant {
			blocks = append(blocks, wire.Split(p.Content)...)
		}
	}
	return blocks
}

// canDropCitations reports whether the parts from an index on have citations, and
// no thinking after them whose signature would cover them.
func (h *history) canDropCitations(from int) bool {
	blocks := h.replyBlocks(from)
	first := slices.IndexFunc(blocks, wire.Block.Cites)
	return first >= 0 && !slices.ContainsFunc(blocks[first:], wire.Block.Thinks)
}

func (h *history) withdrawCitations() {
	h.parts = slices.Clone(h.parts)
	for i, p := range h.parts {
		if p.Role != wire.Assistant {
			continue
		}
		blocks := wire.Split(p.Content)
		for j, b := range blocks {
			if b.Cites() {
				blocks[j] = wire.Text(b.Get("text").Str)
			}
		}
		h.parts[i].Content = wire.Join(blocks)
	}
}

// withdrawable is the size in bytes above which a result may be why a request
// was refused. Smaller ones, which is where side effects are reported, stay.
const withdrawable = 4096

// heavyResults lists the results since the last reply that are large or hold
// an image or a document.
func (h *history) heavyResults() (found []int) {
	for i := h.replied; i < len(h.parts); i++ {
		p := wire.Block{JSON: h.parts[i].Content}
		if p.Get("0.type").Str == "tool_result" && (len(p.JSON) > withdrawable || p.Get("0.content.#(source.data)").Exists()) {
			found = append(found, i)
		}
	}
	return found
}

func (h *history) withdrawResults(why string) {
	h.parts = slices.Clone(h.parts)
	for _, i := range h.heavyResults() {
		id := wire.Block{JSON: h.parts[i].Content}.Get("0.tool_use_id").Str
		text := wire.Text("The tool ran, but its result could not be sent to you: " + why)
		h.parts[i].Content = wire.ToolResult(id, []wire.Block{text}, true)
	}
}
