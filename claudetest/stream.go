package claudetest

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

const (
	writeSize = 4096 // pending bytes that cause a write
	tornBytes = 9    // held back from a write, so that it ends inside a line
	pingEvery = 50   // events
)

func (s *sender) stream() {
	s.w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	s.w.Header().Set("Cache-Control", "no-cache")
	opening := s.opening()
	opening.output = min(1, s.usage.output)
	s.event("message_start", `,"message":`+s.message(s.firstModel, "",
		`"stop_reason":null,"stop_sequence":null,"stop_details":null`, opening.totals()+","+s.usageDetails()))
	s.tear()

	if s.streamBlocks() {
		s.finish()
		s.event("message_delta", `,"delta":{`+s.ending()+`},"usage":{`+s.finalUsage()+`}`)
		s.event("message_stop", "")
		s.flush()
		return
	}
	switch s.fault {
	case cutFault:
		s.pending = append(s.pending, "event: content_block_delta\ndata: {\"type\":\"content_bl"...)
	case errorFault:
		s.pending = fmt.Appendf(s.pending, "event: error\ndata: %s\n\n", s.Reply.failure().body(s.w.Header().Get("request-id")))
	}
	s.breakOff()
}

// streamBlocks reports false if it stopped where the reply's fault strikes.
func (s *sender) streamBlocks() bool {
	faulty := s.fault != noFault
	marked := slices.ContainsFunc(s.pieces, func(p piece) bool { return p.breaks })
	index, last := 0, len(s.content())-1
	for _, p := range s.pieces {
		switch {
		case p.breaks && faulty:
			return false
		case p.release != nil:
			s.flush()
			await(s, p.release)
		case p.block != nil:
			if halfway := faulty && !marked && index == last; !s.streamBlock(index, p, halfway) {
				return false
			}
			index++
		}
	}
	return !faulty
}

// streamBlock sends one block, or with halfway set only half of its deltas. It
// reports whether it sent it all.
func (s *sender) streamBlock(index int, p piece, halfway bool) bool {
	start, deltas := p.events()
	at := fmt.Sprintf(`,"index":%d`, index)
	s.event("content_block_start", at+`,"content_block":`+start)
	if index == 0 {
		s.ping()
	}
	s.spend(usage{input: p.cost.input, searches: p.cost.searches})
	billed := 0
	for i, delta := range deltas {
		if halfway && i == len(deltas)/2 {
			break
		}
		if s.gap > 0 {
			s.ping()
			s.flush()
			s.wait(s.gap)
		}
		s.event("content_block_delta", at+`,"delta":`+delta)
		due := p.cost.output * (i + 1) / len(deltas)
		s.spend(usage{output: due - billed})
		billed = due
		if len(s.pending) > writeSize {
			s.tear()
		}
	}
	if halfway {
		return false
	}
	s.spend(usage{output: p.cost.output - billed})
	if p.incomplete {
		at += `,"incomplete":true`
	}
	if !p.unclosed {
		s.event("content_block_stop", at)
	}
	return true
}

// event queues an event. As in the API, spaces pad it before the last brace.
func (s *sender) event(name, fields string) {
	s.events++
	s.pending = fmt.Appendf(s.pending, "event: %s\ndata: {\"type\":\"%s\"%s%*s}\n\n", name, name, fields, s.events*7%16, "")
	if s.events%pingEvery == 0 && name != "message_stop" {
		s.ping()
	}
}

func (s *sender) ping() {
	s.pending = append(s.pending, "event: ping\ndata: {\"type\": \"ping\"}\n\n"...)
}

// tear writes nearly all that is pending, and stops in the middle of a line.
func (s *sender) tear() { s.write(len(s.pending) - tornBytes) }

// events returns the block as content_block_start shows it, and its deltas.
func (p piece) events() (start string, deltas []string) {
	field := func(name string) gjson.Result { return gjson.Get(p.block.Raw, name) }
	spell := func(kind, key string, texts ...string) {
		for _, text := range texts {
			deltas = append(deltas, `{"type":"`+kind+`","`+key+`":`+quote(text)+`}`)
		}
	}
	switch p.form {
	case asText:
		start = `{"type":"text","text":""}`
		for _, citation := range field("citations").Array() {
			start = `{"citations":[],"type":"text","text":""}`
			deltas = append(deltas, `{"type":"citations_delta","citation":`+citation.Raw+`}`)
		}
		spell("text_delta", "text", split(p.text)...)
	case asThinking, asLateThinking:
		start = `{"type":"thinking","thinking":"","signature":""}`
		if p.form == asLateThinking {
			spell("thinking_delta", "thinking", p.text)
		} else {
			spell("thinking_delta", "thinking", append(split(p.text), "")...)
		}
		spell("signature_delta", "signature", field("signature").Str)
	case asInput:
		input := field("input")
		start = p.block.Raw[:input.Index] + "{}" + p.block.Raw[input.Index+len(input.Raw):]
		spell("input_json_delta", "partial_json", append([]string{""}, split(p.text)...)...)
	case asCompaction:
		start = `{"type":"compaction","content":null,"encrypted_content":null}`
		deltas = []string{strings.Replace(p.block.Raw, `"compaction"`, `"compaction_delta"`, 1)}
	default:
		start = p.block.Raw
	}
	return start, deltas
}

// split cuts text into pieces of uneven size: inside the first key of a JSON
// object, after every backslash, and never inside a character.
func split(text string) []string {
	sizes := [...]int{3, 7, 1, 13, 5, 29, 11, 47}
	var pieces []string
	for text != "" {
		n := min(sizes[len(pieces)%len(sizes)], len(text))
		if i := strings.IndexByte(text[:n], '\\'); i >= 0 {
			n = i + 1
		}
		for n < len(text) && !utf8.RuneStart(text[n]) {
			n++
		}
		pieces, text = append(pieces, text[:n]), text[n:]
	}
	return pieces
}
