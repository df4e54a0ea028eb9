package wire

import "github.com/tidwall/gjson"

// The kinds of delta.
const (
	textDelta       = "text_delta"
	thinkingDelta   = "thinking_delta"
	inputDelta      = "input_json_delta"
	signatureDelta  = "signature_delta"
	citationsDelta  = "citations_delta"
	compactionDelta = "compaction_delta"
)

// stringDeltas lists the kinds of delta that bring a string, and its field.
var stringDeltas = []struct{ kind, field string }{
	{textDelta, "text"},
	{thinkingDelta, "thinking"},
	{inputDelta, "partial_json"},
	{signatureDelta, "signature"},
}

// A delta is a piece of the block at an index.
type delta struct {
	index int
	kind  string
	// text is the string that it brings, and escaped the same as the JSON has it.
	text, escaped string
	// object is the whole delta, for the kinds that bring no string.
	object string
}

// readDelta reads the data of a content_block_delta event.
func readDelta(data string) delta {
	object := gjson.Get(data, "delta")
	d := delta{index: int(gjson.Get(data, "index").Int()), kind: object.Get("type").Str}
	for _, known := range stringDeltas {
		if d.kind == known.kind {
			value := object.Get(known.field)
			d.text, d.escaped = value.Str, inner(value)
			return d
		}
	}
	d.object = object.Raw
	return d
}

// inner returns a JSON string without its quotes.
func inner(s gjson.Result) string {
	if s.Type != gjson.String || len(s.Raw) < 2 {
		return ""
	}
	return s.Raw[1 : len(s.Raw)-1]
}

// readUsualDelta is [readDelta] in one pass, for the events that are nearly all of
// a stream:
//
//	{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"Hi"}}
func readUsualDelta(data []byte) (d delta, ok bool) {
	rest := cursor(data)
	if !rest.skip(`{"type":"content_block_delta","index":`) {
		return delta{}, false
	}
	d.index, ok = rest.number()
	if !ok || !rest.skip(`,"delta":{"type":"`) {
		return delta{}, false
	}
	for _, known := range stringDeltas {
		if !rest.skip(known.kind) {
			continue
		}
		if !rest.skip(`","`) || !rest.skip(known.field) || !rest.skip(`":"`) {
			return delta{}, false
		}
		d.kind = known.kind
		d.escaped, ok = restOfString(string(rest))
		if !ok {
			return delta{}, false
		}
		d.text, ok = unescape(d.escaped)
		return d, ok
	}
	return delta{}, false
}

// A cursor is the part of an event that is left to read.
type cursor []byte

// skip moves past prefix, if that comes next.
func (c *cursor) skip(prefix string) bool {
	found := len(*c) >= len(prefix) && string((*c)[:len(prefix)]) == prefix
	if found {
		*c = (*c)[len(prefix):]
	}
	return found
}

// number moves past a whole number of up to nine digits.
func (c *cursor) number() (n int, ok bool) {
	digits := 0
	for digits < len(*c) && '0' <= (*c)[digits] && (*c)[digits] <= '9' {
		n = 10*n + int((*c)[digits]-'0')
		digits++
	}
	*c = (*c)[digits:]
	return n, 0 < digits && digits < 10
}
