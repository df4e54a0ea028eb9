package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"strings"
)

type (
	digest = [sha256.Size]byte
	object = map[string]any
)

// block is a content block or tool definition, reduced to what the rules need.
type block struct {
	kind    string
	hash    digest // of the canonical JSON
	size    int    // bytes of the canonical JSON
	marks   int    // cache_control markers, nested ones included
	hour    bool   // a marker asks for the 1h TTL
	id      string // tool_use id, or the id that a tool_result answers
	body    string // canonical tool input, or the text of a tool_result
	isError bool
	thought digest // of the thinking text
	seal    digest // what the signature claims
}

func (b *block) thinks() bool { return b.kind == "thinking" || b.kind == "redacted_thinking" }

// newBlock canonicalises o in place and digests it.
func newBlock(o object) (*block, error) {
	b := &block{kind: str(o["type"])}
	if err := b.canonicalise(o); err != nil {
		return nil, err
	}
	switch b.kind {
	case "tool_use":
		if _, ok := o["input"].(object); !ok {
			return nil, errors.New("tool_use.input must be an object")
		}
		b.id, b.body = str(o["id"]), string(marshal(o["input"]))
	case "tool_result":
		b.id, b.isError = str(o["tool_use_id"]), o["is_error"] == true
		inner, err := contentList(o["content"])
		if err != nil {
			return nil, err
		}
		for _, c := range inner {
			if err := b.canonicalise(c); err != nil {
				return nil, err
			}
			b.body += str(c["text"])
			if c["type"] != "text" {
				b.body += string(marshal(c)) // search_result, document
			}
		}
		o["content"] = inner
	case "thinking":
		text, ok := o["thinking"].(string)
		if !ok {
			return nil, errors.New("thinking.thinking: field required")
		}
		b.thought, b.seal = sha256.Sum256([]byte(text)), unsign(str(o["signature"]))
	case "redacted_thinking":
		b.seal = unsign(str(o["data"]))
	}
	if b.thinks() && b.marks > 0 {
		return nil, errors.New("cache_control cannot be set on a thinking block")
	}
	raw := marshal(o)
	b.hash, b.size = sha256.Sum256(raw), len(raw)
	return b, nil
}

// canonicalise drops cache_control and the fields that only spell out a default.
func (b *block) canonicalise(o object) error {
	if cc, ok := o["cache_control"].(object); ok {
		b.marks++
		b.hour = b.hour || cc["ttl"] == "1h"
	}
	for k, v := range o {
		list, isList := v.([]any)
		if v == nil || k == "cache_control" || k == "is_error" && v == false || k == "citations" && isList && len(list) == 0 {
			delete(o, k)
		}
	}
	if o["type"] == "text" && strings.TrimSpace(str(o["text"])) == "" {
		return errors.New("text content blocks must be non-empty")
	}
	return nil
}

// contentList reads a content field; a string equals a single text block.
func contentList(v any) (list []object, err error) {
	switch v := v.(type) {
	case nil:
	case string:
		if v != "" {
			list = append(list, object{"type": "text", "text": v})
		}
	case []any:
		for _, e := range v {
			o, ok := e.(object)
			if !ok {
				return nil, errors.New("content blocks must be objects")
			}
			list = append(list, o)
		}
	default:
		return nil, errors.New("content must be a string or a list")
	}
	return list, nil
}

// link extends a hash chain.
func link(prefix digest, tag byte, next digest) digest {
	var b [2*sha256.Size + 1]byte
	copy(b[:], prefix[:])
	copy(b[sha256.Size:], next[:])
	b[len(b)-1] = tag
	return sha256.Sum256(b[:])
}

// sign spells a seal as a 1.5 KB signature.
func sign(seal digest) string {
	return base64.StdEncoding.EncodeToString(bytes.Repeat(seal[:], 36))
}

// unsign returns the seal in a signature, or zero if any byte of it was changed.
func unsign(sig string) (seal digest) {
	raw, _ := base64.StdEncoding.DecodeString(sig)
	copy(seal[:], raw)
	if sign(seal) != sig {
		return digest{}
	}
	return seal
}

// marshal encodes with sorted keys and without HTML escapes.
func marshal(v any) []byte {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(v)
	return bytes.TrimSpace(buf.Bytes())
}

func str(v any) string { s, _ := v.(string); return s }
