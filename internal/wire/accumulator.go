package wire

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

const deltaEvent = "content_block_delta"

// maxReplyBytes is far above 128,000 tokens with their search results.
const maxReplyBytes = 256 << 20

// accumulator builds a [Reply] from events, in time linear in their size.
//
// Gateways repeat events, leave some out and number blocks in their own way.
// Whatever leaves no doubt about the reply is accepted.
type accumulator struct {
	listener Listener
	reply    Reply
	// drafts has one for each block, and byIndex the latest with each index.
	drafts  []*draft
	byIndex map[int]*draft
	// newest is the last of the drafts, which nearly every delta is for.
	newest *draft
	size   int
	// ended is set by message_delta, and done by message_stop.
	ended, done bool
}

// newAccumulator returns an accumulator that reports to l.
func newAccumulator(l Listener) *accumulator {
	return &accumulator{listener: l, byIndex: map[int]*draft{}}
}

// finish returns the reply so far. No event may follow.
func (a *accumulator) finish() *Reply {
	for _, d := range a.drafts {
		// A block that does not close cleanly stays as it began.
		_ = d.close()
		if !d.repeated {
			a.reply.Blocks = append(a.reply.Blocks, d.block)
		}
	}
	usage := a.reply.Usage
	a.reply.Metered = a.reply.Metered && (usage.Tokens().Prompt() > 0 || len(usage.Iterations) > 0)
	a.reply.MendStop()
	return &a.reply
}

// whole takes a reply that came as one JSON object.
func (a *accumulator) whole(text string) error {
	message := gjson.Parse(text)
	if !message.Get("content").IsArray() || !gjson.Valid(text) {
		return fmt.Errorf("%w: want one message with content, got %.80q", ErrMalformed, message.Raw)
	}
	if err := a.start(message); err != nil {
		return err
	}
	a.ended = true
	a.reply.Metered = message.Get("usage.output_tokens").Exists()
	return a.stop()
}

// event takes one server-sent event. It ignores kinds that it does not know.
func (a *accumulator) event(kind string, event []byte) error {
	a.size += len(event)
	if a.size > maxReplyBytes {
		return fmt.Errorf("%w: it is over %d MiB", ErrMalformed, maxReplyBytes>>20)
	}
	if kind == deltaEvent {
		if piece, ok := readUsualDelta(event); ok {
			return a.addDelta(piece)
		}
	}
	data := string(event)
	if kind == "" || kind == "message" { // the default name of a server-sent event
		kind = gjson.Get(data, "type").Str
	}
	index := func() int { return int(gjson.Get(data, "index").Int()) }
	switch kind {
	case deltaEvent:
		return a.addDelta(readDelta(data))
	case "content_block_start":
		return a.startBlock(index(), gjson.Get(data, "content_block"))
	case "content_block_stop":
		return a.stopBlock(index(), gjson.Get(data, "incomplete").Bool())
	case "message_start":
		return a.start(gjson.Get(data, "message"))
	case "message_delta":
		a.ended = true
		a.readEnding(gjson.Get(data, "delta"))
		a.reply.Metered = a.reply.Metered || gjson.Get(data, "usage.output_tokens").Exists()
		return a.readUsage(gjson.Parse(data))
	case "message_stop":
		return a.stop()
	case "error":
		return ErrorEvent(data)
	}
	return nil
}

func (a *accumulator) start(message gjson.Result) error {
	if !message.IsObject() {
		return fmt.Errorf("%w: want a message, got %.80q", ErrMalformed, message.Raw)
	}
	id := message.Get("id").Str
	if a.reply.Begun && id == a.reply.ID {
		return nil
	}
	if len(a.drafts) > 0 {
		return fmt.Errorf("%w: another began in its place", ErrCut)
	}
	a.reply.Begun = true
	a.reply.ID, a.reply.Model = strings.Clone(id), strings.Clone(message.Get("model").Str)
	a.readEnding(message)
	if err := a.readUsage(message); err != nil {
		return err
	}
	a.listener.Begin()
	for i, block := range message.Get("content").Array() {
		if err := a.startBlock(i, block); err != nil {
			return err
		}
		if err := a.stopBlock(i, false); err != nil {
			return err
		}
	}
	return nil
}

// hasEnding reports whether all that matters of the reply has come, so that the
// stream may break off without its last event.
func (a *accumulator) hasEnding() bool { return a.reply.Begun && a.ended && a.reply.Stop != "" }

func (a *accumulator) stop() error {
	if a.reply.Stop == "" && a.endsCleanly() {
		a.reply.Stop = "end_turn"
	}
	if !a.reply.Begun || a.reply.Stop == "" {
		return ErrCut
	}
	// A strict tool call gets no stop event when the reply ends early.
	for _, d := range a.drafts {
		if err := d.close(); err != nil {
			return err
		}
	}
	a.done = true
	return nil
}

// endsCleanly reports whether a reply with no stop reason is whole. Text alone
// does not show that, since a gateway may close a stream that it has lost.
func (a *accumulator) endsCleanly() bool {
	if len(a.drafts) == 0 || slices.ContainsFunc(a.drafts, func(d *draft) bool { return d.open }) {
		return false
	}
	last := a.drafts[len(a.drafts)-1].block
	return a.ended || last.Calls() && last.BadInput == ""
}

func (a *accumulator) readEnding(from gjson.Result) {
	update(&a.reply.Stop, from.Get("stop_reason"))
	update(&a.reply.Container, from.Get("container.id"))
	details := from.Get("stop_details")
	if details.Get("type").Str == "refusal" {
		update(&a.reply.Category, details.Get("category"))
		update(&a.reply.Explanation, details.Get("explanation"))
	}
	if details.Get("resumption.type").Str == "available" {
		update(&a.reply.ResumeToken, details.Get("resumption.token"))
	}
}

func update(field *string, from gjson.Result) {
	if from.Str != "" {
		*field = strings.Clone(from.Str)
	}
}

func (a *accumulator) readUsage(from gjson.Result) error {
	if miss := from.Get("diagnostics.cache_miss_reason"); miss.IsObject() {
		update(&a.reply.CacheMiss, miss.Get("type"))
		a.reply.MissedTokens = int(miss.Get("cache_missed_input_tokens").Int())
	}
	report := from.Get("usage")
	if !report.IsObject() {
		return nil
	}
	usage := &a.reply.Usage
	earlier := *usage
	usage.Iterations = nil // or the old entries would show through
	if err := json.Unmarshal([]byte(report.Raw), usage); err != nil {
		return fmt.Errorf("%w: usage: %w", ErrMalformed, err)
	}
	if usage.Iterations == nil {
		usage.Iterations = earlier.Iterations
	}
	if usage.Tokens().Prompt() == 0 {
		// A gateway has written zeros for the counts that the event left out.
		usage.Input, usage.CacheRead, usage.CacheWrite = earlier.Input, earlier.CacheRead, earlier.CacheWrite
	}
	return nil
}

func (a *accumulator) startBlock(index int, start gjson.Result) error {
	b := newBlock(validText(strings.TrimSpace(start.Raw)))
	if !start.IsObject() || !gjson.Valid(b.JSON) || b.Type == "" {
		return fmt.Errorf("%w: bad content block %.80q", ErrMalformed, start.Raw)
	}
	if d := a.byIndex[index]; d != nil && d.open && d.start == b.JSON {
		return nil
	}
	d := &draft{index: index, block: b, start: b.JSON, open: true, replaces: a.byIndex[index]}
	a.drafts = append(a.drafts, d)
	a.byIndex[index], a.newest = d, d
	switch b.Type {
	case TypeText:
		if text := b.Text(); text != "" {
			a.listener.Text(text)
		}
	case TypeThinking:
		a.listener.Thinking(b.Get("thinking").Str)
	case typeFallback:
		update(&a.reply.Model, b.Get("to.model"))
	}
	return nil
}

func (a *accumulator) addDelta(piece delta) error {
	d := a.newest
	if d == nil || d.index != piece.index {
		d = a.byIndex[piece.index]
	}
	if piece.kind == textDelta && (d == nil || d.block.Type != TypeText) {
		// Text needs nothing from the event that should have started it.
		if err := a.startBlock(piece.index, gjson.Parse(Text("").JSON)); err != nil {
			return err
		}
		d = a.newest
	}
	if d == nil {
		return fmt.Errorf("%w: a delta for block %d, which has not started", ErrMalformed, piece.index)
	}
	text, err := d.add(piece)
	a.reply.Streamed += len(text)
	switch {
	case text == "":
	case piece.kind == textDelta:
		a.listener.Text(text)
	case piece.kind == thinkingDelta:
		a.listener.Thinking(text)
	}
	return err
}

func (a *accumulator) stopBlock(index int, incomplete bool) error {
	d := a.byIndex[index]
	if d == nil || !d.open {
		return nil
	}
	d.block.Incomplete = incomplete
	if err := d.close(); err != nil {
		return err
	}
	d.repeated = d.replaces != nil && d.replaces.block.JSON == d.block.JSON
	if d.block.Calls() {
		a.separateCall(d)
	}
	if !d.repeated && !incomplete {
		a.listener.Block(d.block)
	}
	return nil
}

// separateCall deals with a call whose id has been used, which the API would
// refuse: the same call is dropped, and another gets an id of its own.
func (a *accumulator) separateCall(d *draft) {
	d.callID = d.block.Get("id").Str
	for i, earlier := range a.drafts {
		if earlier == d || earlier.callID != d.callID {
			continue
		}
		d.repeated = d.repeated || earlier.block.JSON == d.block.JSON
		if !d.repeated {
			d.callID += "_" + strconv.Itoa(i)
			d.block.JSON, _ = sjson.Set(d.block.JSON, "id", d.callID)
		}
	}
}
