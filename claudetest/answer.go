package claudetest

import (
	"slices"
	"strings"
)

// A response is a reply as the API would give it to one request.
type response struct {
	Reply
	failure *apiError // if set, the response is this error

	id              string
	firstModel      string
	pieces          []piece
	stop            string
	stopSequence    string
	resumptionToken string

	hit     int // the point that was read from the cache
	missed  int // tokens that MissCache kept from being read
	usage   usage
	earlier []iteration // the model calls before the one that usage counts
}

// content returns the blocks of the message.
func (res *response) content() []*Content {
	var blocks []*Content
	for _, p := range res.pieces {
		if p.block != nil {
			blocks = append(blocks, p.block)
		}
	}
	return blocks
}

// answer decides the response to a request that has passed every check.
func (x *exchange) answer(hit int) (*response, *apiError) {
	res := &response{hit: hit, firstModel: x.model.ID, id: newID("msg", x.unique())}
	if x.req.MaxTokens == 0 {
		res.usage, res.stop = x.points.usage(hit), "max_tokens"
		return res, nil
	}
	if x.compact(res) {
		return res, nil
	}
	for hop := 0; ; hop++ {
		before, first := x.binding, len(res.pieces)
		if err := x.play(res); err != nil {
			return nil, scriptError(err)
		}
		if res.stop != "refusal" || res.Category == "reasoning_extraction" || hop == len(x.fallbacks) {
			return res, nil
		}
		x.withdraw(res.pieces[first:], before)
		x.fallBack(res, x.fallbacks[hop])
	}
}

// play adds the script's next reply to the response. Its errors are the script's.
func (x *exchange) play(res *response) (err error) {
	if x.resumed != nil {
		res.Reply = x.resumed.reply
	} else {
		res.Reply, err = x.server.script(x.req)
	}
	if err != nil {
		return err
	}
	if res.Status != 0 || res.fault == errorFault && !x.req.Stream {
		res.failure = res.Reply.failure()
		return nil
	}
	if len(res.earlier) == 0 {
		if res.missReason != "" {
			res.hit, res.missed = noHit, x.points.tokensAt(res.hit)
		}
		res.usage = x.points.usage(res.hit)
	}

	whole, first := x.obey(res), 0
	if x.resumed != nil {
		whole, first = slices.Clone(x.resumed.blocks), x.resumed.next
		res.usage.input += whole[first].written
	}
	blocks := slices.Concat(whole[:first], x.fit(res, slices.Clone(whole[first:])))
	rest := remainder{reply: res.Reply, blocks: whole, next: first, prefix: x.binding.Prefix}
	for i := first; i < len(blocks); i++ {
		if err := x.render(res, blocks, i); err != nil {
			return err
		}
		if blocks[i].unfinished {
			whole[i].written = blocks[i].wholeTokens()
		} else {
			rest.next, rest.prefix = i+1, x.binding.Prefix
		}
	}
	if res.stop == "max_tokens" && rest.next < len(whole) && x.canResume() {
		res.resumptionToken = x.keepRemainder(rest)
	}
	switch {
	case res.stop != "":
	case slices.ContainsFunc(blocks, Block.callsTool):
		res.stop = "tool_use"
	case len(x.openCalls) > 0:
		res.stop = "pause_turn"
	default:
		res.stop = "end_turn"
	}
	if res.allTokens {
		res.usage.output = x.req.MaxTokens
	}
	return nil
}

// unique returns a seed for an id. It depends on the conversation, so that a
// run resumed on another server does not get an id that it already holds.
func (x *exchange) unique() uint64 { return mix(x.binding.Prefix, x.server.serial.Add(1)) }

// obey returns the scripted blocks, changed as the request's settings demand.
func (x *exchange) obey(res *response) []Block {
	res.stop = res.Stop
	midTurn := slices.ContainsFunc(x.prompt[x.turnStart():], func(p placed) bool { return p.role == "assistant" })
	thinks := !x.thinkingOff() && !x.forcesTool() && (!midTurn || x.interleaves())

	var blocks []Block
	calls, answered := 0, 0
	for _, b := range res.Blocks {
		switch {
		case b.isThinking() && !thinks && (!b.progress || x.thinking() != "between_tools"):
		case x.req.ToolChoice == "none" && (b.kind == toolBlock || b.kind == searchBlock || b.kind == searchCallBlock):
			calls++
			if calls == 1 {
				blocks = append(blocks, Text("This is what I have so far."))
			}
			if oneOf(res.stop, "tool_use", "pause_turn") {
				res.stop = ""
			}
		case b.kind == toolBlock:
			calls++
			if calls == 1 || !x.field("tool_choice", "disable_parallel_tool_use").Bool() {
				blocks = append(blocks, b)
			}
		case b.kind == searchBlock:
			b.kind = searchCallBlock
			blocks = append(blocks, b, WebSearchResult(b.hits...))
		default:
			if b.answersServerCall() {
				answered++
			}
			blocks = append(blocks, b)
		}
	}

	if thinks && !midTurn && x.thinking() == "enabled" && len(blocks) > 0 && !blocks[0].isThinking() {
		blocks = slices.Insert(blocks, 0, Thinking("Let me work through this."))
	}
	if res.stop != "refusal" {
		blocks = append(slices.Repeat([]Block{WebSearchResult()}, max(0, len(x.openCalls)-answered)), blocks...)
	}
	return blocks
}

// fit cuts the blocks at a stop sequence, at max_tokens or at the window's end.
func (x *exchange) fit(res *response, blocks []Block) []Block {
	room, reason := x.req.MaxTokens, "max_tokens"
	if left := max(0, x.model.ContextWindow-res.usage.prompt()); left < room {
		room, reason = left, "model_context_window_exceeded"
	}
	for i := range blocks {
		b := &blocks[i]
		sequence := x.cutAtStopSequence(b)
		if b.tokens() > room {
			res.stop = reason
			res.usage.output = room // the part of the block that cannot be shown is billed too
			if b.kind != textBlock && !b.isThinking() {
				room -= Tokens(b.name)
			}
			if room <= 0 || b.kind == rawBlock || b.kind == searchCallBlock {
				return blocks[:i]
			}
			b.text, b.unfinished = truncate(b.text, room+b.written), true
			res.usage.output -= b.tokens()
			return blocks[:i+1]
		}
		room -= b.tokens()
		if sequence != "" {
			res.stop, res.stopSequence = "stop_sequence", sequence
			return blocks[:i+min(1, len(b.text))]
		}
	}
	return blocks
}

// cutAtStopSequence ends a text block before the first stop sequence in it,
// and returns that sequence.
func (x *exchange) cutAtStopSequence(b *Block) (found string) {
	for _, sequence := range x.field("stop_sequences").Array() {
		if before, _, ok := strings.Cut(b.text, sequence.Str); ok && b.kind == textBlock && sequence.Str != "" {
			b.text, found = before, sequence.Str
		}
	}
	return found
}
