package shirabe

import (
	"encoding/json"
	"hash/maphash"
	"slices"

	"github.com/shirabe-agent/shirabe/internal/wire"
	"github.com/shirabe-agent/shirabe/models"
)

// head is the frozen start of every request of a run.
type head struct {
	tools           []string
	system, context string
	// size and hash are of the part that the runs of one agent share.
	size int
	hash uint64
}

func newHead(start *started) (h head) {
	if start.System != "" {
		h.system = wire.Text(start.System).JSON
	}
	if start.Context != "" {
		h.context = wire.Text(start.Context).JSON
	}
	var sum maphash.Hash
	sum.SetSeed(hashSeed)
	for _, t := range start.Tools {
		h.tools = append(h.tools, t.JSON)
	}
	for _, shared := range append(slices.Clip(h.tools), h.system) {
		h.size += len(shared)
		_, _ = sum.WriteString(shared)
	}
	h.hash = sum.Sum64()
	return h
}

// cites reports whether sources can be cited. It is fixed for a whole run.
func (r *run) cites() bool { return r.state.head.Format == "" }

// request returns a request for the given history, with what every kind of
// request must have in common to share the cache.
func (r *run) request(parts []wire.Part, maxTokens int) *wire.Request {
	s := r.state
	req := &wire.Request{Tools: r.head.tools, System: r.head.system, Context: r.head.context, History: r.fit(parts), TTL: "5m"}
	if s.settings.Unenforced {
		req.Tools, req.System = withoutStrict(req.Tools), systemWithSchema(&s.head)
	}
	if s.settings.HourCache {
		req.TTL = "1h"
	}
	req.Params = wire.Params{Model: s.settings.Model, MaxTokens: maxTokens, Stream: true, Container: s.container}
	req.Params.InferenceGeo = r.client.cfg.InferenceGeo
	req.Params.Thinking, req.Betas = s.settings.thinking(r.model, maxTokens)
	req.Params.Output.Effort = s.topEffort.on(r.model)
	if s.history.hasTools && r.changesTools() {
		req.Betas = append(req.Betas, "inline-tools-2026-09-15")
	}
	if lastOf(req.History, wire.Effort) >= 0 {
		req.Betas = append(req.Betas, "mid-conversation-output-config-2026-07-01")
	}
	if r.resumes() {
		req.Betas = append(req.Betas, resumptionBeta)
	}
	if s.history.summary == onDemandSummary {
		req.Betas = append(req.Betas, onDemandBeta)
	}
	return req
}

// turnRequest returns the request for Claude's next reply.
func (r *run) turnRequest(maxTokens int) *wire.Request {
	s := r.state
	req := r.request(s.history.next(), maxTokens)
	p := &req.Params
	if s.head.Format != "" && !s.settings.Unenforced {
		p.Output.Format = json.RawMessage(s.head.Format)
	}
	switch choice := s.settings.ToolChoice; {
	case len(req.Tools) == 0:
	case s.wrapping != "":
		p.ToolChoice = ToolChoiceNone.wire()
	case !choice.forces() || s.toolCalls == 0 && s.replies == 0:
		p.ToolChoice = choice.wire()
	}
	if s.wrapping != "" && maxTokens < r.maxTokens() {
		// With little room, a long thought would leave none for the answer.
		p.Output.Effort = EffortLow.on(r.model)
	}
	if r.resumes() && s.wrapping == "" && s.history.endsWith(wire.User) {
		p.Resumption.Type = "enabled"
	}
	if r.cachesTail && s.wrapping == "" {
		// A wrap-up misses the cache, and nothing is likely to follow it.
		req.Marks = cacheMarks(req.History)
		if r.client.has(FeatureCacheDiagnostics) {
			p.Diagnostics = new(wire.Diagnostics)
			if s.lastReply != "" {
				p.Diagnostics.Previous = &s.lastReply
			}
		}
	}
	if !r.compactInRequest(req) && r.cfg.Threads && r.client.has(FeatureThreads) && s.history.summary == noSummary {
		r.useThread(req)
	}
	return req
}

// cacheMarks marks the end of the history, and the end of the last request's.
// The API looks back only 20 blocks from a marker, and one turn can add more.
func cacheMarks(parts []wire.Part) (marks []int) {
	if reply := lastOf(parts, wire.Assistant); reply >= 0 {
		marks = append(marks, lastOf(parts[:reply], wire.User))
	}
	marks = append(marks, lastOf(parts, wire.User))
	return slices.DeleteFunc(slices.Compact(marks), func(i int) bool { return i < 0 })
}

func lastOf(parts []wire.Part, role wire.Role) int {
	for i, p := range slices.Backward(parts) {
		if p.Role == role {
			return i
		}
	}
	return -1
}

// useThread sends only what is new, if the API still has the rest.
func (r *run) useThread(req *wire.Request) {
	req.Betas = append(req.Betas, "message-threads-2026-08-12")
	if req.Marks != nil {
		// Markers on blocks could stay in the thread, and add up past the four allowed.
		req.Marks, req.Params.AutoCache = nil, &wire.Marker{Type: "ephemeral", TTL: req.TTL}
	}
	fresh := req.History[lastOf(req.History, wire.Assistant)+1:]
	if r.thread == "" || len(fresh) == 0 {
		req.Params.Thread.Type = "create"
		return
	}
	req.Params.Thread = wire.Thread{Type: "continue", Previous: r.thread}
	req.Tools, req.System, req.Context, req.History = nil, "", "", fresh
}

func (r *run) changesTools() bool { return r.changesToolsOn(r.model) }

func (r *run) changesToolsOn(m models.Model) bool {
	return m.SystemMessages && r.client.has(FeatureInlineTools)
}

// reshapes reports whether the history would be sent to m in another form than
// to the run's model. Thinking that is written under one form is stale under
// the other.
func (r *run) reshapes(m models.Model) bool {
	parts := r.state.history.parts
	return m.SystemMessages != r.model.SystemMessages && lastOf(parts, wire.System) >= 0 ||
		m.PerMessageEffort != r.model.PerMessageEffort && lastOf(parts, wire.Effort) >= 0
}

// fit returns parts in a form that the model takes.
func (r *run) fit(parts []wire.Part) []wire.Part {
	foreign := func(p wire.Part) bool {
		return p.Role == wire.System && !r.changesTools() || p.Role == wire.Effort && !r.model.PerMessageEffort
	}
	if !slices.ContainsFunc(parts, foreign) {
		return parts
	}
	fitted := make([]wire.Part, 0, len(parts))
	for _, p := range parts {
		if foreign(p) {
			if p.Role == wire.Effort {
				continue
			}
			text := slices.DeleteFunc(wire.Split(p.Content), func(b wire.Block) bool { return b.Type != wire.TypeText })
			if len(text) == 0 {
				continue
			}
			p.Content = wire.Join(text)
			if !r.model.SystemMessages {
				p.Role = wire.User
			}
		}
		fitted = append(fitted, p)
	}
	return fitted
}
