package wire

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// ErrMalformed reports a reply that breaks the protocol.
var ErrMalformed = errors.New("the API's reply could not be understood")

// ErrCut reports a stream that ended before its last event.
var ErrCut = errors.New("the stream ended before the reply was complete")

// ErrorEvent is the body of an error that the API sent after HTTP 200.
type ErrorEvent string

func (e ErrorEvent) Error() string { return string(e) }

const deltaEvent = "content_block_delta"

// maxReplyBytes is far above 128,000 tokens with their search results.
const maxReplyBytes = 256 << 20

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
	// Begun is set once the API has accepted the request and is billing it.
	Begun bool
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

// accumulator builds a [Reply] from events, in time linear in their size.
type accumulator struct {
	listener Listener
	reply    Reply
	open     map[int]*draft
	size     int
	done     bool
}

// draft holds the fields of an open block, as JSON without the outer quotes or
// brackets.
type draft struct {
	text, thinking, signature, citations []byte
	input                                []byte // decoded, as it is JSON inside a string
}

// newAccumulator returns an accumulator that reports to l.
func newAccumulator(l Listener) *accumulator {
	return &accumulator{listener: l, open: map[int]*draft{}}
}

// finish returns the reply so far. No event may follow.
func (a *accumulator) finish() *Reply {
	for i := range a.open {
		// A block that does not close cleanly stays as it began.
		_ = a.close(i)
	}
	return &a.reply
}

// whole takes a reply that came as one JSON object.
func (a *accumulator) whole(message string) error {
	if err := a.start(gjson.Parse(message)); err != nil {
		return err
	}
	return a.stop()
}

// event takes one server-sent event. It ignores kinds that it does not know.
func (a *accumulator) event(kind, data string) error {
	a.size += len(data)
	if a.size > maxReplyBytes {
		return fmt.Errorf("%w: it is over %d MiB", ErrMalformed, maxReplyBytes>>20)
	}
	if kind == "" {
		kind = gjson.Get(data, "type").Str
	}
	switch kind {
	case deltaEvent:
		return a.delta(int(gjson.Get(data, "index").Int()), gjson.Get(data, "delta"))
	case "content_block_start":
		if i := int(gjson.Get(data, "index").Int()); i != len(a.reply.Blocks) {
			return fmt.Errorf("%w: block %d started out of order", ErrMalformed, i)
		}
		return a.openBlock(gjson.Get(data, "content_block"))
	case "content_block_stop":
		return a.stopBlock(int(gjson.Get(data, "index").Int()))
	case "message_start":
		return a.start(gjson.Get(data, "message"))
	case "message_delta":
		a.readEnding(gjson.Get(data, "delta"))
		return a.readUsage(gjson.Parse(data))
	case "message_stop":
		return a.stop()
	case "error":
		return ErrorEvent(data)
	}
	return nil
}

func (a *accumulator) start(message gjson.Result) error {
	if a.reply.Begun || !message.Get("content").IsArray() {
		return fmt.Errorf("%w: want one message with content, got %.80q", ErrMalformed, message.Raw)
	}
	a.reply.Begun = true
	a.reply.ID, a.reply.Model = strings.Clone(message.Get("id").Str), strings.Clone(message.Get("model").Str)
	a.readEnding(message)
	if err := a.readUsage(message); err != nil {
		return err
	}
	a.listener.Begin()
	for _, block := range message.Get("content").Array() {
		if err := a.openBlock(block); err != nil {
			return err
		}
		if err := a.stopBlock(len(a.reply.Blocks) - 1); err != nil {
			return err
		}
	}
	return nil
}

func (a *accumulator) stop() error {
	if !a.reply.Begun || a.reply.Stop == "" {
		return ErrCut
	}
	// A strict tool call gets no stop event when the reply ends early.
	for i := range a.open {
		if err := a.close(i); err != nil {
			return err
		}
	}
	a.done = true
	return nil
}

func (a *accumulator) readEnding(from gjson.Result) {
	update(&a.reply.Stop, from.Get("stop_reason"))
	update(&a.reply.Container, from.Get("container.id"))
	if details := from.Get("stop_details"); details.Get("type").Str == "refusal" {
		update(&a.reply.Category, details.Get("category"))
		update(&a.reply.Explanation, details.Get("explanation"))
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
	usage := from.Get("usage")
	if !usage.IsObject() {
		return nil
	}
	if usage.Get("iterations").IsArray() {
		a.reply.Usage.Iterations = nil // or the old entries would show through
	}
	earlier := a.reply.Usage.Iterations
	if err := json.Unmarshal([]byte(usage.Raw), &a.reply.Usage); err != nil {
		return fmt.Errorf("%w: usage: %w", ErrMalformed, err)
	}
	if a.reply.Usage.Iterations == nil {
		a.reply.Usage.Iterations = earlier
	}
	return nil
}

func (a *accumulator) openBlock(start gjson.Result) error {
	b := newBlock(validText(strings.TrimSpace(start.Raw)))
	if !start.IsObject() || !gjson.Valid(b.JSON) || b.Type == "" {
		return fmt.Errorf("%w: bad content block %.80q", ErrMalformed, start.Raw)
	}
	a.open[len(a.reply.Blocks)] = new(draft)
	a.reply.Blocks = append(a.reply.Blocks, b)
	switch b.Type {
	case TypeText:
		if text := b.Get("text").Str; text != "" {
			a.listener.Text(text)
		}
	case TypeThinking:
		a.listener.Thinking(b.Get("thinking").Str)
	case typeFallback:
		update(&a.reply.Model, b.Get("to.model"))
	}
	return nil
}

func (a *accumulator) delta(i int, delta gjson.Result) error {
	d := a.open[i]
	if d == nil {
		return fmt.Errorf("%w: a delta for block %d, which is not open", ErrMalformed, i)
	}
	switch kind := delta.Get("type").Str; kind {
	case "text_delta":
		if text := a.extend(&d.text, delta.Get("text")); text != "" {
			a.listener.Text(text)
		}
	case "thinking_delta":
		if text := a.extend(&d.thinking, delta.Get("thinking")); text != "" {
			a.listener.Thinking(text)
		}
	case "signature_delta":
		d.signature = append(d.signature, inner(delta.Get("signature"))...)
	case "input_json_delta":
		piece := delta.Get("partial_json").Str
		d.input = append(d.input, piece...)
		a.reply.Streamed += len(piece)
	case "citations_delta":
		d.citations = append(append(d.citations, ','), delta.Get("citation").Raw...)
	case "compaction_delta":
		b := &a.reply.Blocks[i]
		for _, field := range []string{"content", "encrypted_content"} {
			if value := delta.Get(field); value.Exists() && gjson.Valid(value.Raw) {
				b.JSON, _ = sjson.SetRaw(b.JSON, field, value.Raw)
			}
		}
	default:
		// Going on would send back a block with a part missing.
		return fmt.Errorf("%w: unknown delta type %q; upgrade shirabe", ErrMalformed, kind)
	}
	return nil
}

// extend adds a JSON string to field, still escaped, and returns its text.
func (a *accumulator) extend(field *[]byte, piece gjson.Result) string {
	*field = append(*field, inner(piece)...)
	a.reply.Streamed += len(piece.Str)
	return piece.Str
}

// inner returns a JSON string without its quotes.
func inner(s gjson.Result) string {
	if s.Type != gjson.String || len(s.Raw) < 2 {
		return ""
	}
	return s.Raw[1 : len(s.Raw)-1]
}

func (a *accumulator) stopBlock(i int) error {
	if a.open[i] == nil {
		return fmt.Errorf("%w: block %d stopped, but is not open", ErrMalformed, i)
	}
	if err := a.close(i); err != nil {
		return err
	}
	a.listener.Block(a.reply.Blocks[i])
	return nil
}

// close writes a draft into its block, whose other fields stay as they came.
func (a *accumulator) close(i int) error {
	d, b := a.open[i], a.reply.Blocks[i]
	delete(a.open, i)
	set := func(field, value string) { b.JSON, _ = sjson.SetRaw(b.JSON, field, value) }
	extend := func(field string, more []byte) {
		if len(more) == 0 {
			return
		}
		if begun := b.Get(field); begun.Type == gjson.String {
			quote := begun.Index + len(begun.Raw) - 1
			b.JSON = b.JSON[:quote] + string(more) + b.JSON[quote:]
		} else {
			set(field, `"`+string(more)+`"`)
		}
	}
	if len(d.citations) > 0 {
		var list []byte
		for _, c := range b.Get("citations").Array() {
			list = append(append(list, ','), c.Raw...)
		}
		set("citations", "["+string(append(list, d.citations...)[1:])+"]")
	}
	if input := strings.TrimSpace(string(d.input)); strings.HasPrefix(input, "{") && gjson.Valid(input) {
		set("input", input)
	} else {
		b.BadInput = input
	}
	extend("signature", d.signature)
	extend("thinking", d.thinking)
	extend("text", d.text)
	b.JSON = validText(b.JSON)
	if !gjson.Valid(b.JSON) {
		return fmt.Errorf("%w: the deltas of block %d are not JSON", ErrMalformed, i)
	}
	a.reply.Blocks[i] = b
	return nil
}
