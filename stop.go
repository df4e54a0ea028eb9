package shirabe

import (
	"context"
	"slices"

	"github.com/shirabe-agent/shirabe/internal/wire"
)

// maxCuts bounds the replies in a row that may stop at max_tokens.
const maxCuts = 3

// disposal is what to store for a reply. It is stored in one commit, so that a
// resumed run never has to work out again what the reply meant.
type disposal struct {
	reply *replied
	then  []fact

	blocks []wire.Block
	// streak counts this reply and those just before it with its stop reason.
	streak int
}

// keep puts the reply in the history, as one that stopped for the given reason.
func (d *disposal) keep(stop string) {
	omit := wire.Unreplayable(d.blocks, stop)
	d.reply.Kept = len(omit) < len(d.blocks)
	if d.reply.Kept {
		d.reply.Omit = omit
	}
}

func (d *disposal) has(stop, blockType string) bool {
	return slices.ContainsFunc(wire.Replayable(d.blocks, stop), func(b wire.Block) bool { return b.Type == blockType })
}

// dispose decides, by its stop reason, what becomes of a reply.
func (r *run) dispose(ctx context.Context, x exchange) disposal {
	s, reply := r.state, x.reply
	d := disposal{reply: newReplied(x), blocks: reply.Blocks, streak: 1}
	if d.reply.Prompt == 0 {
		// A gateway has left the usage out, and the next request must still be bounded.
		d.reply.Prompt, d.reply.Output = s.history.bound(), len(d.reply.blocks)
	}
	if reply.Stop == s.stop {
		d.streak += s.streak
	}
	switch reply.Stop {
	case "tool_use":
		if s.wrapping != "" || !d.has(reply.Stop, wire.TypeToolUse) {
			r.disposeAnswer(&d)
			break
		}
		d.keep(reply.Stop)
	case "end_turn", "stop_sequence":
		r.disposeAnswer(&d)
	case "pause_turn", "compaction":
		d.keep("pause_turn")
		if s.wrapping != "" && d.streak > 1 {
			d.reply.End = atLimit(limitNamed(s.wrapping))
		}
	case "max_tokens":
		r.disposeCut(&d, x.request.Params.MaxTokens)
	case "model_context_window_exceeded":
		r.full = r.canCompact() && d.streak == 1
		if !r.full {
			d.keep(reply.Stop)
			d.reply.End = atLimit(ErrContextFull)
		}
	case "refusal":
		r.disposeRefusal(ctx, &d, reply)
	case "schema_enforcement_failed", "server_timeout":
		if d.streak > 1 {
			d.reply.End = failure("two replies in a row stopped with %s; if there is a schema, check that the prompt agrees with it", reply.Stop)
		}
	default:
		d.keep(reply.Stop)
		d.reply.End = failure("the reply stopped for a reason that this version does not know, %q; upgrade shirabe", reply.Stop)
	}
	return d
}

func (r *run) disposeAnswer(d *disposal) {
	s := r.state
	d.keep("end_turn")
	// An empty reply is a fit ending for text that came in the one before.
	continues := s.history.endsWith(wire.Assistant) || s.stop == "max_tokens" && s.lastText != ""
	switch {
	case d.has("end_turn", wire.TypeText) || continues || s.wrapping != "" || d.reply.Stop == "stop_sequence":
		d.reply.Final = true
	case s.nudged:
		d.reply.End = failure("Claude gave an empty answer twice")
	default:
		d.then = append(d.then, note(whyNudge, emptyNote))
	}
}

// disposeCut handles a reply that reached max_tokens. Plain text is kept and
// continued. Anything else is dropped, since a call or a thought may be cut
// anywhere, and tried again with more room.
func (r *run) disposeCut(d *disposal, allowed int) {
	s := r.state
	plain := s.head.Format == "" && endsInPlainText(d.blocks)
	if plain {
		d.keep("max_tokens")
	}
	fixed := s.limits.MaxTokens > 0
	switch {
	case s.wrapping != "":
		d.reply.End = atLimit(limitNamed(s.wrapping))
	case allowed < r.maxTokens() && plain && len(s.told.tools) == 0:
		d.reply.End = atLimit(ErrMaxCost)
	case allowed < r.maxTokens() && !plain:
		d.then = append(d.then, r.wrapUpFact(ErrMaxCost))
	case d.streak >= maxCuts || plain && fixed && allowed == r.maxTokens():
		d.reply.End = atLimit(ErrMaxTokens)
	case plain:
		d.then = append(d.then, note(whyCut, continueNote))
	case fixed || allowed == r.model.MaxOutput:
		d.then = append(d.then, note(whyCut, brieferNote))
	}
}

// endsInPlainText reports whether the blocks end in text and call no tool.
func endsInPlainText(blocks []wire.Block) bool {
	if len(blocks) == 0 || blocks[len(blocks)-1].Type != wire.TypeText {
		return false
	}
	kept := wire.Replayable(blocks, "tool_use")
	isText := func(b wire.Block) bool { return b.Type == wire.TypeText }
	return slices.ContainsFunc(kept, isText) && !slices.ContainsFunc(kept, wire.Block.Calls)
}

func (r *run) disposeRefusal(ctx context.Context, d *disposal, reply *wire.Reply) {
	// That category is about the prompt, and every model would say the same.
	if reply.Category != "reasoning_extraction" {
		if change := r.fallback(ctx, "refused"); change != nil {
			d.then = append(d.then, change...)
			return
		}
	}
	d.reply.End = &ended{Status: StatusRefused, Reason: reply.Category, Detail: reply.Explanation, Rejected: true}
}

func newReplied(x exchange) *replied {
	reply, call := x.reply, x.reply.Usage.Context().Tokens()
	f := &replied{
		content: content{wire.Join(reply.Blocks)}, settlement: x.settlement, ID: reply.ID, Stop: reply.Stop,
		Prompt: call.Prompt(), Output: call.Output, Container: reply.Container,
	}
	if e := x.earlier; e != nil {
		f.Prompt, f.Output, f.EarlierThought = e.prompt, call.Prompt()+call.Output-e.prompt, e.thought
	}
	if reply.CacheMiss != "" {
		f.CacheMiss = &CacheMiss{Reason: reply.CacheMiss, Tokens: reply.MissedTokens}
	}
	for _, b := range reply.Blocks {
		f.Looped = f.Looped || b.ServerResult() != "" && len(reply.Usage.Iterations) == 0
		if b.BadInput != "" && b.Type == wire.TypeToolUse {
			if f.BadInputs == nil {
				f.BadInputs = map[string]string{}
			}
			f.BadInputs[b.Get("id").Str] = clip(b.BadInput, 1000)
		}
	}
	return f
}
