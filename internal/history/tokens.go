package history

import "github.com/shirabe-agent/shirabe/internal/wire"

// tokens is what is known of the size of the next request.
type tokens struct {
	// counted is the API's count up to the last reply, and measured its count of
	// some of what has been added since.
	counted, measured int
	// fresh bounds the rest: no token is shorter than a byte.
	fresh int
	// unmeasured is the content in fresh that the API could be asked to count, and
	// unmeasuredBound its share of fresh.
	unmeasured      []string
	unmeasuredBound int
	// thought is the thinking in the history, which a model may not count.
	thought int
	// looped is set when counted sums the calls of a server-side loop.
	looped bool
}

// worthMeasuring is the size in bytes below which a count would save too little.
const worthMeasuring = 1024

// restart takes the API's count from a reply, which did not see the unsent parts.
func (t *tokens) restart(reply Reply, unsent []wire.Part) {
	// A reply is sent back at about what it cost, plus the framing of its blocks.
	const framing = 16
	*t = tokens{
		counted: reply.Prompt + reply.Output,
		fresh:   framing * len(reply.Blocks),
		thought: t.thought + reply.Thought,
		looped:  reply.Looped,
	}
	for _, p := range unsent {
		t.fresh += len(p.Content)
	}
}

// Bound is the most tokens that the next request can have.
func (h *History) Bound() int { return h.tokens.counted + h.tokens.measured + h.tokens.fresh }

// Estimate is how many tokens the next request probably has. It is too high if
// looped is set, since it then sums the calls of a server-side loop.
func (h *History) Estimate() (tokens int, looped bool) {
	return h.tokens.counted + h.tokens.measured + h.tokens.fresh/3, h.tokens.looped
}

// NewTokens guesses how many tokens have been added since the last reply.
func (h *History) NewTokens() int { return h.tokens.measured + h.tokens.fresh/4 }

// Count adds content to the bound. The surplus is the content's bound in tokens
// less its size in bytes, where the two differ, as they do for an image.
func (h *History) Count(content string, surplus int) {
	t := &h.tokens
	bound := len(content) + surplus
	t.fresh += bound
	if max(bound, len(content)) >= worthMeasuring {
		t.unmeasured = append(t.unmeasured, content)
		t.unmeasuredBound += bound
	}
}

// CountHead adds the head of the request to the bound: so many tokens, of which
// the texts are a part.
func (h *History) CountHead(bound int, texts ...string) {
	t := &h.tokens
	t.fresh += bound
	for _, text := range texts {
		if len(text) >= worthMeasuring {
			t.unmeasured = append(t.unmeasured, wire.Join([]wire.Block{wire.Text(text)}))
			t.unmeasuredBound += len(text)
		}
	}
}

// Unmeasured returns the content that the API could be asked to count, and the
// bound on it.
func (h *History) Unmeasured() (contents []string, bound int) {
	return h.tokens.unmeasured, h.tokens.unmeasuredBound
}

// Measure replaces the bound on [History.Unmeasured] with a count.
func (h *History) Measure(count int) {
	t := &h.tokens
	t.fresh -= t.unmeasuredBound
	t.measured += count
	t.unmeasured, t.unmeasuredBound = nil, 0
}

// ChangeModel raises the bound for another model, which may read thinking that the
// last one left out, and count the same text as a third more tokens.
func (h *History) ChangeModel() {
	t := &h.tokens
	t.fresh += t.thought + (t.counted+t.measured+t.thought)*2/5
	// Some of the unmeasured content may be bounded by a count, and not by its size.
	more := t.unmeasuredBound * 2 / 5
	t.fresh += more
	t.unmeasuredBound += more
}
