package shirabe

import (
	"slices"

	"github.com/shirabe-agent/shirabe/internal/wire"
)

// maxCuts bounds the replies in a row that may stop at max_tokens.
const maxCuts = 3

// disposal is what becomes of a reply, by its stop reason.
type disposal struct {
	// reply is completed here, and then is what to store after it.
	reply *replied
	then  []fact
	// These ask the run to wrap up, to compact, or to try another model in place of
	// the reply's ending.
	outOfMoney, windowFull, mayFallBack bool

	state  *state
	blocks []wire.Block
	// streak counts this reply and those just before it with its stop reason.
	streak int
}

// newReplied records the reply to a, with nothing decided about it yet.
func newReplied(a attempt) *replied {
	reply, call := a.reply, a.reply.Usage.Context().Tokens()
	f := &replied{
		content: content{wire.Join(reply.Blocks)}, settlement: settlement{Spend: a.spend}, ID: reply.ID, Stop: reply.Stop,
		Prompt: call.Prompt(), Output: call.Output, Container: reply.Container,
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
			f.BadInputs[b.Get("id").Str] = wire.Clip(b.BadInput, 1000)
		}
	}
	return f
}

// dispose decides what becomes of the reply to a, which f records. It changes
// nothing but f.
func dispose(requests *requestBuilder, a attempt, f *replied) *disposal {
	s, stop := requests.state, a.reply.Stop
	d := &disposal{reply: f, state: s, blocks: a.reply.Blocks, streak: 1}
	if stop == s.stop {
		d.streak += s.streak
	}
	if f.Prompt == 0 {
		// A gateway has left the usage out, and the next request must still be bounded.
		f.Prompt, f.Output = s.history.Bound(), len(f.blocks)
	}
	switch stop {
	case "tool_use":
		if s.wrapUpFor == "" && d.has(stop, wire.TypeToolUse) {
			d.keep(stop)
		} else {
			d.takeAsAnswer()
		}
	case "end_turn", "stop_sequence":
		d.takeAsAnswer()
	case "pause_turn", "compaction":
		d.keep("pause_turn")
		if s.wrapUpFor != "" && d.streak > 1 {
			f.End = atLimit(limitNamed(s.wrapUpFor))
		}
		if stop == "compaction" && s.hasChangesToRestate() { // They can only follow a user's turn.
			d.then = append(d.then, note(whyCut, carryOnNote))
		}
	case "max_tokens":
		d.takeAsCut(requests, a.request.Params.MaxTokens)
	case "model_context_window_exceeded":
		d.windowFull = requests.canCompact() && d.streak == 1
		if !d.windowFull {
			d.keep(stop)
			f.End = atLimit(ErrContextFull)
		}
	case "refusal":
		f.End = &ended{Status: StatusRefused, Reason: a.reply.Category, Detail: a.reply.Explanation, Rejected: true}
		// This category is about the prompt, and every model would say the same.
		d.mayFallBack = a.reply.Category != "reasoning_extraction"
	case "schema_enforcement_failed", "server_timeout":
		if d.streak > 1 {
			f.End = failure("two replies in a row stopped with %s; if there is a schema, check that the prompt agrees with it", stop)
		}
	default:
		d.keep(stop)
		f.End = failure("the reply stopped for a reason that this version does not know, %q; upgrade shirabe", stop)
	}
	return d
}

// keep puts the reply in the history, as one that stopped for the given reason.
func (d *disposal) keep(stop string) {
	omit := wire.Unreplayable(d.blocks, stop)
	d.reply.Kept = len(omit) < len(d.blocks)
	if d.reply.Kept {
		d.reply.Omit = omit
	}
}

// has reports whether keep would put a block of that type in the history.
func (d *disposal) has(stop, blockType string) bool {
	return slices.ContainsFunc(wire.Replayable(d.blocks, stop), func(b wire.Block) bool { return b.Type == blockType })
}

func (d *disposal) takeAsAnswer() {
	s := d.state
	d.keep("end_turn")
	// An empty reply is a fit ending for text that came in the one before.
	continues := s.history.EndsWith(wire.Assistant) || s.stop == "max_tokens" && s.lastText != ""
	switch {
	case d.has("end_turn", wire.TypeText) || continues || s.wrapUpFor != "" || d.reply.Stop == "stop_sequence":
		d.reply.Final = true
	case s.nudged:
		d.reply.End = failure("Claude gave an empty answer twice")
	default:
		d.then = append(d.then, note(whyNudge, emptyNote))
	}
}

// takeAsCut handles a reply that used all the tokens that it was allowed. Plain text
// is kept and continued. Anything else is dropped, since a call or a thought may be
// cut anywhere, and tried again with more room.
func (d *disposal) takeAsCut(requests *requestBuilder, allowed int) {
	s := d.state
	plain := s.head.Format == "" && endsInPlainText(d.blocks)
	if plain {
		d.keep("max_tokens")
	}
	setByUser := s.limits.MaxTokens > 0
	shrunkByMoney := allowed < requests.maxTokens()
	switch {
	case s.wrapUpFor != "":
		d.reply.End = atLimit(limitNamed(s.wrapUpFor))
	case shrunkByMoney && plain && len(s.inForce.tools) == 0:
		d.reply.End = atLimit(ErrMaxCost)
	case shrunkByMoney && !plain:
		d.outOfMoney = true
	case d.streak >= maxCuts || plain && setByUser && !shrunkByMoney:
		d.reply.End = atLimit(ErrMaxTokens)
	case plain:
		d.then = append(d.then, note(whyCut, continueNote))
	case setByUser || allowed == requests.model.MaxOutput:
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
