package claudetest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// A decoder reads request bodies. An agent resends its whole history with each
// request, so the decoder remembers each message, system prompt and tool list
// by its bytes, and a history that it has seen costs one memory comparison.
type decoder struct {
	mu            sync.Mutex
	seen          map[string]*fragment
	size, largest int // bytes held, and in the largest body since seen was emptied
}

// A fragment is a valid JSON value, with what it has been parsed as so far.
type fragment struct {
	raw     string
	message *Message
	system  []*Content
	tools   []*tool
	next    *fragment // the message that followed this one last time
}

// The decoder forgets everything once it holds memoFloor bytes more than
// memoFactor times the largest recent body.
const (
	memoFloor  = 1 << 20
	memoFactor = 3
)

// A body is a request body, taken apart.
type body struct {
	fields   fields // all but the messages
	system   []*Content
	tools    []*tool
	messages []*Message
}

// decode reports false unless data is one JSON object whose messages are a list.
func (d *decoder) decode(data []byte) (body, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.largest = max(d.largest, len(data))
	if d.seen == nil || d.size > memoFloor+memoFactor*d.largest {
		d.seen, d.size, d.largest = map[string]*fragment{}, 0, len(data)
	}
	b, in := body{fields: fields{}}, &cursor{rest: data}
	ok := in.list('{', '}', func() bool {
		var key string
		if raw := in.value(); !bytes.HasPrefix(raw, []byte(`"`)) || json.Unmarshal(raw, &key) != nil || !in.take(':') {
			return false
		}
		if key == "messages" {
			return d.messages(in, &b)
		}
		f := d.intern(in.value())
		if f == nil {
			return false
		}
		b.fields[key] = gjson.Parse(f.raw)
		switch key {
		case "system":
			if f.system == nil {
				f.system = parseContents(b.fields[key])
			}
			b.system = f.system
		case "tools":
			if f.tools == nil {
				f.tools = parseTools(b.fields[key])
			}
			b.tools = f.tools
		}
		return true
	})
	in.skipSpace()
	return b, ok && len(in.rest) == 0
}

func (d *decoder) messages(in *cursor, b *body) bool {
	previous := &fragment{}
	return in.list('[', ']', func() bool {
		f := previous.next
		if f == nil || !in.takeString(f.raw) {
			f = d.intern(in.value())
			if f == nil {
				return false
			}
		}
		if f.message == nil {
			f.message = parseMessage(gjson.Parse(f.raw))
		}
		b.messages = append(b.messages, f.message)
		previous.next, previous = f, f
		return true
	})
}

// intern returns nil if raw is not valid JSON.
func (d *decoder) intern(raw []byte) *fragment {
	if f := d.seen[string(raw)]; f != nil {
		return f
	}
	if !json.Valid(raw) || !utf8.Valid(raw) {
		return nil
	}
	f := &fragment{raw: string(raw)}
	d.seen[f.raw] = f
	d.size += len(raw)
	return f
}

func parseMessage(v gjson.Result) *Message {
	f := v.Map()
	m := &Message{
		Role:    f["role"].Str,
		Content: parseContents(f["content"]),
		Effort:  f["output_config"].Get("effort").Str,
		clearAt: f["clear_at"].Str,
	}
	// Recorded traffic shows white space accepted in a reply that has more in it.
	if m.Role == "assistant" && slices.ContainsFunc(m.Content, func(c *Content) bool { return !c.blank }) {
		for _, c := range m.Content {
			if c.flaw == blankFlaw {
				c.flaw = ""
			}
		}
	}
	if !oneOf(m.Role, "user", "assistant", "system") {
		m.flaw = "role: Input should be 'user', 'assistant' or 'system'"
	}
	if content := f["content"]; content.Type != gjson.String && !content.IsArray() {
		m.flaw = cmp.Or(m.flaw, "content: Input should be a valid list")
	}
	for key := range f {
		if !oneOf(key, "role", "content") && (m.Role != "system" || !oneOf(key, "output_config", "clear_at")) {
			m.flaw = cmp.Or(m.flaw, key+": Extra inputs are not permitted")
		}
	}
	return m
}

// A cursor finds where JSON values end, without checking what is in them.
type cursor struct{ rest []byte }

func (c *cursor) skipSpace() {
	for len(c.rest) > 0 && (c.rest[0] == ' ' || c.rest[0] == '\n' || c.rest[0] == '\t' || c.rest[0] == '\r') {
		c.rest = c.rest[1:]
	}
}

func (c *cursor) take(b byte) bool { return c.takeString(string(rune(b))) }

func (c *cursor) takeString(s string) bool {
	c.skipSpace()
	if len(c.rest) < len(s) || string(c.rest[:len(s)]) != s {
		return false
	}
	c.rest = c.rest[len(s):]
	return true
}

// list reads brackets with commas in them, calling item for each member.
func (c *cursor) list(opener, closer byte, item func() bool) bool {
	if !c.take(opener) {
		return false
	}
	if c.take(closer) {
		return true
	}
	for item() {
		if !c.take(',') {
			return c.take(closer)
		}
	}
	return false
}

// value takes everything up to the next comma, colon or closing bracket that
// is outside all strings and brackets.
func (c *cursor) value() []byte {
	c.skipSpace()
	rest, i, depth := c.rest, 0, 0
scan:
	for ; i < len(rest); i++ {
		switch rest[i] {
		case '"':
			i = stringEnd(rest, i)
		case '{', '[':
			depth++
		case '}', ']':
			depth--
			if depth < 0 {
				break scan
			}
		case ',', ':':
			if depth == 0 {
				break scan
			}
		}
	}
	c.rest = rest[i:]
	return bytes.TrimRight(rest[:i], " \t\r\n")
}

// stringEnd returns the index of the quote that closes the one at open, or of
// the last byte if there is none.
func stringEnd(data []byte, open int) int {
	for i := open; ; {
		n := bytes.IndexByte(data[i+1:], '"')
		if n < 0 {
			return len(data) - 1
		}
		i += 1 + n
		escaped := false
		for j := i - 1; data[j] == '\\'; j-- {
			escaped = !escaped
		}
		if !escaped {
			return i
		}
	}
}
