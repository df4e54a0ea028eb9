package main

import (
	"bufio"
	"context"
	"fmt"
	"maps"
	"net/http"
	"time"
)

// emitter writes one response. Paced events keep to a fixed timetable and are
// flushed one by one; unpaced ones are sent in 16 KB writes.
type emitter struct {
	ctx   context.Context
	w     http.ResponseWriter
	buf   *bufio.Writer
	clock time.Time
}

func (e *emitter) flush() {
	e.buf.Flush()
	e.w.(http.Flusher).Flush()
}

func (e *emitter) pause(d time.Duration) {
	e.clock = e.clock.Add(d)
	if e.ctx.Err() == nil {
		time.Sleep(time.Until(e.clock))
	}
}

// event writes an event with "type" first, as the API does.
func (e *emitter) event(kind, format string, args ...any) {
	fmt.Fprintf(e.buf, "event: %s\ndata: {\"type\":\"%[1]s\"", kind)
	fmt.Fprintf(e.buf, format+"}\n\n", args...)
}

func (e *emitter) delta(index int, kind, field, value string) {
	e.event("content_block_delta", `,"index":%d,"delta":{"type":"%s","%s":%s}`, index, kind, field, marshal(value))
}

var deltaShapes = map[string]struct{ kind, field string }{
	"thinking": {"thinking_delta", "thinking"},
	"text":     {"text_delta", "text"},
	"tool_use": {"input_json_delta", "partial_json"},
}

// stream sends r as SSE. It reports whether it got as far as the closing events.
func (e *emitter) stream(r reply, head object, u usage) bool {
	e.w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	opening := u
	opening.Output = 1
	head["content"], head["usage"] = []any{}, opening
	e.event("message_start", `,"message":%s`, marshal(head))
	e.event("ping", "")
	for i, p := range r.parts {
		start := maps.Clone(p.full)
		for field, empty := range (object{"thinking": "", "signature": "", "text": "", "input": object{}}) {
			if start[field] != nil {
				start[field] = empty
			}
		}
		e.event("content_block_start", `,"index":%d,"content_block":%s`, i, marshal(start))
		for d := range p.deltas {
			if r.breaks != "" && i == len(r.parts)-1 && d == p.deltas/2 {
				e.fail(r.breaks)
				return false
			}
			if p.gap > 0 {
				e.flush()
				e.pause(p.gap)
			}
			shape, n := deltaShapes[p.kind], len(p.text) // scripted text is ASCII
			e.delta(i, shape.kind, shape.field, p.text[n*d/p.deltas:n*(d+1)/p.deltas])
		}
		if p.kind == "thinking" {
			e.delta(i, "signature_delta", "signature", str(p.full["signature"]))
		}
		e.event("content_block_stop", `,"index":%d`, i)
		if r.oddEvent {
			e.event("future_event", `,"note":"clients must ignore this"`)
		}
	}
	e.event("message_delta", `,"delta":{"stop_reason":"%s","stop_sequence":null},"usage":%s`, r.stop, marshal(u))
	e.event("message_stop", "")
	return true
}

// whole sends r as one JSON body, after the time that its stream would take.
func (e *emitter) whole(r reply, head object, u usage) bool {
	var content []object
	for _, p := range r.parts {
		content = append(content, p.full)
		e.pause(p.gap * time.Duration(p.deltas))
	}
	head["content"], head["usage"], head["stop_reason"] = content, u, r.stop
	body := marshal(head)
	e.w.Header().Set("Content-Type", "application/json")
	switch r.breaks {
	case "":
		_, _ = e.buf.Write(body)
	case "error":
		writeError(e.w, 529, "Overloaded", nil)
	default:
		_, _ = e.buf.Write(body[:len(body)/2])
		e.fail(r.breaks)
	}
	return r.breaks == ""
}

func (e *emitter) fail(how string) {
	if how == "error" {
		e.event("error", `,"error":{"type":"overloaded_error","message":"Overloaded"}`)
	}
	e.flush()
	switch how {
	case "cut":
		panic(http.ErrAbortHandler)
	case "stall":
		<-e.ctx.Done()
	}
}
