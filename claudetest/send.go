package claudetest

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"
)

// A sender delivers a response and bills it as it goes.
type sender struct {
	*exchange
	*response
	w    http.ResponseWriter
	gone <-chan struct{} // closed when the client hangs up

	last    iteration
	billed  int    // output tokens charged so far
	pending []byte // of a stream, not yet written
	events  int
}

func (s *sender) send() {
	maps.Copy(s.w.Header(), s.Header)
	if s.req.Stream {
		s.stream()
		return
	}
	var blocks []string
	for _, p := range s.pieces {
		if p.release != nil {
			await(s, p.release)
		}
		if p.block != nil {
			s.spend(p.cost)
		}
		if p.block != nil && !p.incomplete {
			blocks = append(blocks, p.block.Raw)
		}
	}
	body := s.message(s.model.ID, strings.Join(blocks, ","), s.ending(), s.finalUsage()+","+s.usageDetails())
	if s.fault == noFault {
		s.finish()
		writeJSON(s.w, http.StatusOK, body)
		return
	}
	s.w.Header().Set("Content-Type", "application/json")
	s.pending = []byte(body[:len(body)/2])
	s.breakOff()
}

// await blocks until ready yields. If the client hangs up or the server closes
// first, it ends the handler and drops the connection.
func await[T any](s *sender, ready <-chan T) {
	select {
	case <-ready:
	case <-s.gone:
		panic(http.ErrAbortHandler)
	case <-s.server.stopped:
		panic(http.ErrAbortHandler)
	}
}

func (s *sender) wait(d time.Duration) {
	if d > 0 {
		await(s, time.After(d))
	}
}

// write sends the first n pending bytes.
func (s *sender) write(n int) {
	if _, err := s.w.Write(s.pending[:n]); err != nil {
		panic(http.ErrAbortHandler)
	}
	_ = http.NewResponseController(s.w).Flush() // a failure shows in the next write
	s.pending = append(s.pending[:0], s.pending[n:]...)
}

func (s *sender) flush() { s.write(len(s.pending)) }

// breakOff sends what is pending and then plays the reply's fault.
func (s *sender) breakOff() {
	s.flush()
	switch s.fault {
	case cutFault:
		panic(http.ErrAbortHandler)
	case stallFault:
		await[struct{}](s, nil)
	}
}

// opening returns the usage as it stands before any output or search.
func (s *sender) opening() usage {
	u := s.usage
	u.output, u.thinking, u.searches = 0, 0, 0
	for _, p := range s.pieces {
		u.input -= p.cost.input
	}
	return u
}

func (s *sender) chargeInput() {
	for _, call := range s.earlier {
		s.charge(call, call.usage)
	}
	s.spend(s.opening())
}

func (s *sender) spend(part usage) {
	s.billed += part.output
	s.charge(s.last, part)
}

// finish settles all that must be true before the client sees the reply end.
func (s *sender) finish() {
	s.spend(usage{output: s.usage.output - s.billed})
	if s.stop == "pause_turn" {
		s.server.locked(func() { s.server.paused[s.binding.Prefix] = true })
	}
	if s.has("thread") && s.stop != "schema_enforcement_failed" {
		s.server.threads.keep(s.exchange, s.response)
	}
}

// message spells the message object from its content and its lists of fields.
func (s *sender) message(model, content, ending, usage string) string {
	diagnostics, transformations := "null", ""
	if s.missReason != "" && s.has("diagnostics") {
		missed := fmt.Sprintf(`,"cache_missed_input_tokens":%d`, s.missed)
		if oneOf(s.missReason, "previous_message_not_found", "unavailable") {
			missed = ""
		}
		diagnostics = `{"cache_miss_reason":{"type":` + quote(s.missReason) + missed + `}}`
	}
	if s.hasBeta(betaBinding) {
		list := make([]string, len(s.dropped))
		for i, p := range s.dropped {
			list[i] = fmt.Sprintf(`{"type":"thinking_dropped","path":%q,"reason":"prefix_binding_mismatch"}`, p.path())
		}
		transformations = `,"input_transformations":[` + strings.Join(list, ",") + `]`
	}
	return fmt.Sprintf(`{"model":%s,"id":%q,"type":"message","role":"assistant","content":[%s],%s,"usage":{%s},"diagnostics":%s%s}`,
		quote(model), s.id, content, ending, usage, diagnostics, transformations)
}

func (s *sender) ending() string {
	details := "null"
	if s.stop == "refusal" {
		details = fmt.Sprintf(`{"type":"refusal","category":%s,"explanation":%s}`, quoteOrNull(s.Category), quoteOrNull(s.Message))
	}
	if s.stop == "max_tokens" && s.resumptionEnabled() {
		details = s.resumptionDetails()
	}
	return fmt.Sprintf(`"stop_reason":%s,"stop_sequence":%s,"stop_details":%s`, quote(s.stop), quoteOrNull(s.stopSequence), details)
}

// usageDetails spells the fields of usage that a stream sends only at its start.
func (s *sender) usageDetails() string {
	details := s.usage.lifetimes() + `,"service_tier":"standard","inference_geo":` + quote(cmp.Or(s.field("inference_geo").Str, "global"))
	if s.has("speed") {
		details += `,"speed":` + quote(s.field("speed").Str)
	}
	return details
}

func (s *sender) finalUsage() string {
	final := fmt.Sprintf(`%s,"output_tokens_details":{"thinking_tokens":%d}`, s.usage.totals(), s.usage.thinking)
	if s.usage.searches > 0 {
		final += fmt.Sprintf(`,"server_tool_use":{"web_search_requests":%d,"web_fetch_requests":0}`, s.usage.searches)
	}
	if len(s.earlier) == 0 {
		return final
	}
	var calls []string
	for _, call := range s.earlier {
		calls = append(calls, call.json())
	}
	if last := s.last; last.usage != (usage{}) {
		if s.earlier[len(s.earlier)-1].kind == "message" && s.stop != "refusal" {
			last.kind = "fallback_message"
		}
		calls = append(calls, last.json())
	}
	return final + `,"iterations":[` + strings.Join(calls, ",") + "]"
}
