package shirabe

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/shirabe-agent/shirabe/internal/budget"
	"github.com/shirabe-agent/shirabe/internal/history"
	"github.com/shirabe-agent/shirabe/internal/wire"
	"github.com/shirabe-agent/shirabe/models"
)

const (
	onDemandBeta   = "compact-2026-09-04"
	resumptionBeta = "resumption-2026-10-08"
	// minThreshold is the lowest size at which the API will compact within a request.
	minThreshold = 50_000
)

// requestBuilder turns the state of a run into requests that its model and
// platform take. It stores and sends nothing.
type requestBuilder struct {
	state  *state
	cfg    *Config
	client *Client
	model  models.Model
	head   head
	// cachesTail is set when another request is likely to follow each one.
	cachesTail bool
	// inBatch is set for requests that nothing can follow up.
	inBatch bool
	// thread is the reply that a thread can continue from, if any.
	thread string
}

// newRequestBuilder returns a builder for a run that has started. It has no model
// until useModel is called.
func newRequestBuilder(s *state, cfg *Config, client *Client) *requestBuilder {
	return &requestBuilder{state: s, cfg: cfg, client: client, head: newHead(&s.head)}
}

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

// useModel loads the rules of the run's model.
func (b *requestBuilder) useModel(ctx context.Context) (err error) {
	b.thread = ""
	b.model, err = b.checkModel(ctx, b.state.settings, b.state.limits)
	return err
}

// checkModel returns the rules of the model in set, and an error if it cannot
// serve this run.
func (b *requestBuilder) checkModel(ctx context.Context, set settings, limits Limits) (models.Model, error) {
	s, m := b.state, b.client.model(ctx, set.Model)
	summary := s.history.Summary()
	switch {
	case summary == history.OnDemandSummary && !m.CompactOnDemand, summary == history.ThresholdSummary && !m.CompactThreshold:
		return m, invalid("%s cannot read this run's compacted history; use another model", m.ID)
	case searches(s.head.Tools) > searches(s.inForce.tools) && !b.canChangeTools(m):
		return m, invalid("%s cannot be told that this run's web search was removed; use another model", m.ID)
	}
	return m, set.check(m, limits.MaxTokens)
}

// canChangeTools reports whether m can be told of a change of tools in a message.
func (b *requestBuilder) canChangeTools(m models.Model) bool {
	return m.SystemMessages && b.client.has(FeatureInlineTools)
}

// reshapesFor reports whether the history would be sent to m in another form than
// to the run's model. Thinking that is written under one form is stale under
// the other.
func (b *requestBuilder) reshapesFor(m models.Model) bool {
	parts := b.state.history.Parts()
	return m.SystemMessages != b.model.SystemMessages && wire.LastOf(parts, wire.System) >= 0 ||
		m.PerMessageEffort != b.model.PerMessageEffort && wire.LastOf(parts, wire.Effort) >= 0
}

// maxTokens is the cap on a reply, money permitting. It doubles with each cut,
// unless the user has set it.
func (b *requestBuilder) maxTokens() int {
	s := b.state
	usual := s.settings.usualMaxTokens() << min(s.cuts, 4)
	return min(b.model.MaxOutput, cmp.Or(s.limits.MaxTokens, usual))
}

func (b *requestBuilder) prices() budget.Prices {
	return budget.Prices{Model: b.model, HourCache: b.state.settings.HourCache, CompactsAt: b.threshold()}
}

// base returns a request for the given history, with what every kind of request
// must have in common to share the cache.
func (b *requestBuilder) base(parts []wire.Part, maxTokens int) *wire.Request {
	s := b.state
	req := &wire.Request{Tools: b.head.tools, System: b.head.system, Context: b.head.context, History: b.fit(parts), TTL: "5m"}
	if s.settings.Unenforced {
		req.Tools = withoutStrict(req.Tools)
		req.System = systemWithSchema(&s.head)
	}
	if s.settings.HourCache {
		req.TTL = "1h"
	}
	req.Params = wire.Params{Model: s.settings.Model, MaxTokens: maxTokens, Stream: !b.inBatch, Container: s.container}
	req.Params.InferenceGeo = b.client.cfg.InferenceGeo
	req.Params.Thinking, req.Betas = s.settings.thinking(b.model, maxTokens)
	req.Params.Output.Effort = s.requestEffort.on(b.model)
	if s.toolsChanged && b.canChangeTools(b.model) {
		req.Betas = append(req.Betas, "inline-tools-2026-09-15")
	}
	if wire.LastOf(req.History, wire.Effort) >= 0 {
		req.Betas = append(req.Betas, "mid-conversation-output-config-2026-07-01")
	}
	if b.canResume() {
		req.Betas = append(req.Betas, resumptionBeta)
	}
	if s.history.Summary() == history.OnDemandSummary {
		req.Betas = append(req.Betas, onDemandBeta)
	}
	return req
}

// turn returns the request for Claude's next reply.
func (b *requestBuilder) turn(maxTokens int) *wire.Request {
	s := b.state
	wrappingUp := s.wrapUpFor != ""
	req := b.base(s.history.Next(), maxTokens)
	p := &req.Params
	if s.head.Format != "" && !s.settings.Unenforced {
		p.Output.Format = json.RawMessage(s.head.Format)
	}
	switch choice := s.settings.ToolChoice; {
	case len(req.Tools) == 0:
	case wrappingUp:
		p.ToolChoice = ToolChoiceNone.wire()
	case !choice.forces() || s.toolCalls == 0 && s.replies == 0:
		p.ToolChoice = choice.wire()
	}
	if wrappingUp && maxTokens < b.maxTokens() {
		// With little room, a long thought would leave none for the answer.
		p.Output.Effort = EffortLow.on(b.model)
	}
	if b.canResume() && !wrappingUp && s.history.EndsWith(wire.User) {
		p.Resumption.Type = "enabled"
	}
	// A wrap-up misses the cache, and nothing is likely to follow it.
	if b.cachesTail && !wrappingUp {
		b.cacheTail(req)
	}
	switch threshold := b.threshold(); {
	case threshold > 0 && (s.history.Bound() >= threshold || s.history.Summary() == history.ThresholdSummary):
		req.Betas = append(req.Betas, "compact-2026-01-12")
		// A pause lets what the summary leaves out be said again before Claude goes on. The
		// money for a wrap-up covers only one request.
		pause := ""
		if s.hasChangesToRestate() && !wrappingUp && !b.inBatch {
			pause = `,"pause_after_compaction":true`
		}
		p.ContextManagement = fmt.Appendf(nil, `{"edits":[{"type":"compact_20260112","trigger":{"type":"input_tokens","value":%d}%s}]}`, threshold, pause)
	case b.cfg.Threads && !b.inBatch && b.client.has(FeatureThreads) && s.history.Summary() == history.NoSummary:
		req.UseThread(b.thread)
	}
	return req
}

func (b *requestBuilder) cacheTail(req *wire.Request) {
	req.MarkHistory()
	if !b.client.has(FeatureCacheDiagnostics) {
		return
	}
	req.Params.Diagnostics = new(wire.Diagnostics)
	if previous := b.state.lastReply; previous != "" {
		req.Params.Diagnostics.Previous = &previous
	}
}

// compaction returns the request for a summary of exactly the messages of the last
// request. Those are in the cache, and the thinking that follows them stays valid.
func (b *requestBuilder) compaction(maxTokens int) *wire.Request {
	parts, _ := b.state.history.Summarisable()
	req := b.base(parts, maxTokens)
	req.MarkHistory()
	req.Params.Compaction = json.RawMessage(`{"type":"summarize"}`)
	if !slices.Contains(req.Betas, onDemandBeta) {
		req.Betas = append(req.Betas, onDemandBeta)
	}
	return req
}

// canResume reports whether a reply that is cut in a thought or a call can be
// continued. The API gives no token for typed output, and a limit that the user
// set is for the whole reply.
func (b *requestBuilder) canResume() bool {
	s := b.state
	return b.model.Resumption && b.client.has(FeatureResumption) && !b.client.refusesResumption.Load() &&
		s.head.Format == "" && s.limits.MaxTokens == 0 && !b.cfg.Threads && !b.inBatch
}

// compactAt is the context size at which to compact.
func (b *requestBuilder) compactAt() int {
	ceiling := b.model.ContextWindow * 3 / 4
	if long := b.model.LongContext; long != nil && b.cfg.CompactAt == 0 {
		ceiling = min(ceiling, long.AboveTokens*9/10)
	}
	return min(ceiling, cmp.Or(b.cfg.CompactAt, DefaultCompactAt))
}

// compactsOnDemand reports whether the run compacts by a request of its own, which
// keeps the last turn whole. Otherwise the API may do it within a turn.
func (b *requestBuilder) compactsOnDemand() bool {
	s := b.state
	return !b.cfg.NoCompact && b.model.CompactOnDemand && b.client.has(FeatureOnDemandCompaction) &&
		s.head.Format == "" && s.history.Summary() != history.ThresholdSummary
}

// canCompact reports whether a request for a summary could be sent now.
func (b *requestBuilder) canCompact() bool {
	parts, _ := b.state.history.Summarisable()
	return b.compactsOnDemand() && len(parts) > 0
}

// threshold is the size at which the API compacts within a turn, or zero.
func (b *requestBuilder) threshold() int {
	wanted := !b.cfg.NoCompact && !b.compactsOnDemand() && b.model.CompactThreshold
	if !wanted && b.state.history.Summary() != history.ThresholdSummary {
		return 0
	}
	return max(minThreshold, b.compactAt())
}

// fit returns parts in a form that the model takes.
func (b *requestBuilder) fit(parts []wire.Part) []wire.Part {
	unfit := func(p wire.Part) bool {
		return p.Role == wire.System && !b.canChangeTools(b.model) || p.Role == wire.Effort && !b.model.PerMessageEffort
	}
	if !slices.ContainsFunc(parts, unfit) {
		return parts
	}
	role := wire.System
	if !b.model.SystemMessages {
		role = wire.User
	}
	fitted := make([]wire.Part, 0, len(parts))
	for _, p := range parts {
		switch {
		case !unfit(p):
			fitted = append(fitted, p)
		case p.Role == wire.System:
			text := slices.DeleteFunc(wire.Split(p.Content), func(b wire.Block) bool { return b.Type != wire.TypeText })
			if len(text) > 0 {
				fitted = append(fitted, wire.Part{Role: role, Content: wire.Join(text)})
			}
		}
	}
	return fitted
}

const schemaPrompt = "Your final answer is read by a program. It must be one JSON value that matches the JSON Schema below, " +
	"with no code fence and no other text.\n\n"

// withoutStrict returns the definitions of tools with none of them strict.
func withoutStrict(definitions []string) []string {
	plain := slices.Clone(definitions)
	for i, definition := range plain {
		if open, ok := strings.CutSuffix(definition, strictField+"}"); ok {
			plain[i] = open + "}"
		}
	}
	return plain
}

// systemWithSchema returns the block of the system prompt, followed by the schema
// of the answer if there is one. It returns "" if there is neither.
func systemWithSchema(start *started) string {
	text := start.System
	if start.Format != "" {
		text = strings.TrimSpace(text + "\n\n" + schemaPrompt + gjson.Get(start.Format, "schema").Raw)
	}
	if text == "" {
		return ""
	}
	return wire.Text(text).JSON
}
