package shirabe

import (
	"context"
	"hash/maphash"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/shirabe-agent/shirabe/internal/wire"
)

// This file lets a run with typed output or strict tools work where the API does
// not enforce schemas. Answers and tool inputs are validated here in any case, so
// all that is lost is the certainty that Claude's first attempt will pass.

// strictField ends the definition of a strict tool, before its closing brace.
const strictField = `,"strict":true`

const schemaPrompt = "Your final answer is read by a program. It must be one JSON value that matches the JSON Schema below, " +
	"with no code fence and no other text.\n\n"

func (d definition) isStrict() bool { return strings.HasSuffix(d.JSON, strictField+"}") }

// hasSchemas reports whether the run has anything for the API to enforce.
func (f *started) hasSchemas() bool {
	return f.Format != "" || slices.ContainsFunc(f.Tools, definition.isStrict)
}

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

// refusedSchemas remembers which schemas the API has refused for which model, so
// that the later runs of a large job do not each ask again.
type refusedSchemas struct{ keys sync.Map }

func (r *refusedSchemas) add(model string, start *started) {
	r.keys.Store(schemasKey(model, start), true)
}

func (r *refusedSchemas) has(model string, start *started) bool {
	_, ok := r.keys.Load(schemasKey(model, start))
	return ok
}

func schemasKey(model string, start *started) uint64 {
	key := maphash.Comparable(hashSeed, [2]string{model, start.Format})
	for _, tool := range start.Tools {
		key += maphash.String(hashSeed, tool.JSON)
	}
	return key
}

// enforces reports whether the API is expected to enforce a run's schemas.
func (c *Client) enforces(ctx context.Context, model string, start *started) bool {
	m := c.model(ctx, model)
	return m.StructuredOutput && c.has(FeatureStructuredOutput) &&
		!slices.Contains(c.cfg.Platform.LacksStructuredOutput, m.ID) && !c.refused.has(model, start)
}

// stopEnforcing changes a run whose schemas the API has refused.
func (r *run) stopEnforcing(ctx context.Context) error {
	s := r.state
	r.client.refused.add(s.settings.Model, &s.head)
	change := &changed{Settings: s.settings, Limits: s.limits, Data: s.data}
	change.Why = "The API will not enforce the schema: Claude is shown it instead, and what it writes is still validated."
	change.Settings.Unenforced = true
	// The head changes, and any thinking so far is bound to the head as it was.
	change.Settings.DropStale = s.settings.DropStale || s.turns > 0
	r.thread = ""
	r.warn(ctx, change.Why)
	return r.commit(ctx, change)
}
