package wire

import (
	"cmp"

	"github.com/shirabe-agent/shirabe/models"
)

// Usage is the API's account of one response. Decoding a later report into it
// overwrites only the fields that the report has, which is the API's rule.
type Usage struct {
	ModelCall
	OutputDetails struct {
		Thinking int `json:"thinking_tokens"`
	} `json:"output_tokens_details"`
	ServerTools struct {
		Searches int `json:"web_search_requests"`
	} `json:"server_tool_use"`
	Tier       string      `json:"service_tier"`
	Speed      string      `json:"speed"`
	Geo        string      `json:"inference_geo"`
	Iterations []ModelCall `json:"iterations"`
}

// ModelCall is the usage of one call of a model. A response can hold several.
type ModelCall struct {
	Type       string `json:"type"`
	Model      string `json:"model"`
	Input      int    `json:"input_tokens"`
	CacheRead  int    `json:"cache_read_input_tokens"`
	CacheWrite int    `json:"cache_creation_input_tokens"`
	Lifetimes  struct {
		Hour int `json:"ephemeral_1h_input_tokens"`
	} `json:"cache_creation"`
	Output int `json:"output_tokens"`
}

// Tokens splits the call by price. The lifetimes are reported only when a
// stream opens, and what server tools write later lasts five minutes.
func (c ModelCall) Tokens() models.Tokens {
	hour := min(c.Lifetimes.Hour, c.CacheWrite)
	return models.Tokens{Input: c.Input, CacheRead: c.CacheRead, CacheWrite5m: c.CacheWrite - hour, CacheWrite1h: hour, Output: c.Output}
}

// Calls lists the model calls to pay for. The totals leave out compaction,
// advisors and declined attempts, so the iterations win when there are any.
func (u Usage) Calls() []ModelCall {
	if len(u.Iterations) > 0 {
		return u.Iterations
	}
	return []ModelCall{u.ModelCall}
}

// Total adds up the tokens of all the calls.
func (u Usage) Total() (sum ModelCall) {
	for _, c := range u.Calls() {
		sum.Input += c.Input
		sum.CacheRead += c.CacheRead
		sum.CacheWrite += c.CacheWrite
		sum.Output += c.Output
	}
	return sum
}

// Context is the last call that read the conversation. After a server-side tool
// loop with no iterations reported, it is the sum of the loop's calls.
func (u Usage) Context() ModelCall {
	last := u.ModelCall
	for _, c := range u.Iterations {
		if c.Type == "message" || c.Type == "fallback_message" {
			last = c
		}
	}
	return last
}

// Bill is what a response cost, in dollars.
type Bill struct {
	Cost float64
	// Saved is what caching took off the cost. Writes alone make it negative.
	Saved float64
	// Estimated is set when a model's price was not known.
	Estimated bool
}

// Bill prices a response to a request for the given model.
func (u Usage) Bill(table *models.Table, model string) (b Bill) {
	rate := 1.0
	if u.Tier == "batch" {
		rate *= models.BatchRate
	}
	if u.Geo == "us" {
		rate *= models.USOnlyRate
	}
	if u.Speed == "fast" {
		rate *= models.FastRate
	}
	for _, c := range u.Calls() {
		m, _ := table.Lookup(cmp.Or(c.Model, model))
		t := c.Tokens()
		cost := m.Cost(t)
		b.Cost += rate * cost
		b.Saved += rate * (m.Cost(models.Tokens{Input: t.Prompt(), Output: t.Output}) - cost)
		b.Estimated = b.Estimated || m.Estimated
	}
	b.Cost += models.SearchPrice * float64(u.ServerTools.Searches)
	return b
}
