// Package wire writes requests to the Messages API and reads its replies.
//
// Content is kept as the JSON that was received or first written, and is never
// decoded and encoded again: a change of one byte would miss the prompt cache,
// and a lost field could invalidate a signature.
package wire

import (
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/tidwall/gjson"
)

// The block types that get special treatment. All others pass through.
const (
	TypeText          = "text"
	TypeThinking      = "thinking"
	typeRedacted      = "redacted_thinking"
	TypeToolUse       = "tool_use"
	typeServerToolUse = "server_tool_use"
	TypeCompaction    = "compaction"
	typeFallback      = "fallback"
)

// Block is one content block.
type Block struct {
	Type string
	JSON string
	// BadInput is the input of a tool call when that is not a JSON object, as
	// when it was cut short. JSON then holds {} in its place.
	BadInput string
	// Incomplete is set for a block that the API cut short and can resume.
	Incomplete bool
}

func newBlock(raw string) Block { return Block{Type: gjson.Get(raw, "type").Str, JSON: raw} }

// Get returns the field at a gjson path.
func (b Block) Get(path string) gjson.Result { return gjson.Get(b.JSON, path) }

// textOpening is how the API, and [Text], begin a text block that has no citations.
const textOpening = `{"type":"text","text":"`

// Text returns the text of a text block.
func (b Block) Text() string {
	if rest, usual := strings.CutPrefix(b.JSON, textOpening); usual {
		escaped, closed := restOfString(rest)
		if text, ok := unescape(escaped); closed && ok {
			return text
		}
	}
	return b.Get("text").Str
}

// Thinks reports whether b is a signed thinking block of either kind.
func (b Block) Thinks() bool { return b.Type == TypeThinking || b.Type == typeRedacted }

// Calls reports whether b is a call of one of the client's tools.
func (b Block) Calls() bool { return b.Type == TypeToolUse }

// Cites reports whether b is text with citations.
func (b Block) Cites() bool { return b.Type == TypeText && b.Get("citations.0").Exists() }

// ServerCall returns the id of the server-side call that b makes, if any.
func (b Block) ServerCall() string {
	if b.Type != typeServerToolUse && b.Type != "mcp_tool_use" {
		return ""
	}
	return b.Get("id").Str
}

// ServerResult returns the id of the server-side call that b answers, if any.
func (b Block) ServerResult() string {
	if !strings.HasSuffix(b.Type, "_tool_result") {
		return ""
	}
	return b.Get("tool_use_id").Str
}

// Summarises reports whether b is a compaction that succeeded.
func (b Block) Summarises() bool { return b.Type == TypeCompaction && b.Get("content").Str != "" }

// Join writes blocks as a JSON array.
func Join(blocks []Block) string { return joinWithin("[", blocks, "]") }

// joinWithin copies each block once, since they can be large.
func joinWithin(before string, blocks []Block, after string) string {
	size := len(before) + len(after)
	for _, b := range blocks {
		size += len(b.JSON) + 1
	}
	var out strings.Builder
	out.Grow(size)
	out.WriteString(before)
	for i, b := range blocks {
		if i > 0 {
			out.WriteByte(',')
		}
		out.WriteString(b.JSON)
	}
	out.WriteString(after)
	return out.String()
}

// Split reads a JSON array of blocks. They share its memory.
func Split(array string) (blocks []Block) {
	if array == "" {
		return nil
	}
	gjson.Parse(array).ForEach(func(_, v gjson.Result) bool {
		blocks = append(blocks, newBlock(v.Raw))
		return true
	})
	return blocks
}

// Quote writes s as a JSON string. Invalid UTF-8 becomes U+FFFD.
func Quote(s string) string { return string(gjson.AppendJSONString(nil, s)) }

// validText replaces, in JSON text, the two things that JSON allows and the API
// does not: invalid UTF-8, and the escape of half a surrogate pair.
func validText(raw string) string {
	raw = strings.ToValidUTF8(raw, "\uFFFD")
	if !strings.Contains(raw, `\ud`) && !strings.Contains(raw, `\uD`) {
		return raw
	}
	out := []byte(raw)
	for i := 0; i < len(raw); i++ {
		if raw[i] != '\\' {
			continue
		}
		r := escapedRune(raw[i:])
		switch {
		case !utf16.IsSurrogate(r):
			i++
		case utf16.DecodeRune(r, escapedRune(raw[i+6:])) != '\uFFFD':
			i += 11
		default:
			copy(out[i:], `\ufffd`)
		}
	}
	return string(out)
}

// escapedRune decodes a leading \uXXXX, and returns 0 if there is none.
func escapedRune(s string) rune {
	if len(s) < 6 || s[:2] != `\u` {
		return 0
	}
	n, _ := strconv.ParseUint(s[2:6], 16, 16)
	return rune(n)
}
