package shirabe

import (
	"encoding/json"
	"errors"
	"slices"
	"time"
)

// Status is where a run stands.
type Status string

// The statuses of a run.
const (
	// StatusQueued is a run that is ready for someone to resume it.
	StatusQueued   Status = "queued"
	StatusRunning  Status = "running"
	StatusDone     Status = "done"
	StatusFailed   Status = "failed"
	StatusLimit    Status = "limit"
	StatusRefused  Status = "refused"
	StatusWaiting  Status = "waiting"
	StatusCanceled Status = "canceled"
	// StatusInterrupted is a stored run whose process died. Only the store can
	// tell it from [StatusRunning].
	StatusInterrupted Status = "interrupted"
)

// Result is a run as its journal tells it. The answer and its checks are those
// for the latest message; the rest covers the whole run.
type Result struct {
	ID     string `json:"id"`
	Status Status `json:"status"`
	// Reason names the limit or the category of a refusal, or says what failed.
	Reason string `json:"reason"`
	// OutOfBudget is set when the money that ran out was that of a [Budget], or
	// of a parent run. Raising the run's own cap would not help.
	OutOfBudget bool `json:"out_of_budget,omitempty"`
	// HandedOver is set once a tool has passed the run to a person, as the support
	// agent's hand_over does. Later messages do not clear it. It has nothing to do
	// with [ErrHandOver], which passes a run to another worker.
	HandedOver bool `json:"handed_over,omitempty"`
	// Text is the answer. If the run stopped short of one, it is the last thing
	// that Claude said.
	Text string `json:"text"`
	// Output is the answer as JSON that matches [Config.Output]. An enum value is
	// as the schema spells it, even where Text has it in another letter case.
	Output    json.RawMessage `json:"output"`
	Thinking  []Thought       `json:"thinking"`
	ToolCalls []ToolCall      `json:"tool_calls"`
	// Pending lists the calls that wait for a decision, in sub-agents too.
	Pending []Pending `json:"pending"`
	Checks  []Check   `json:"checks"`

	// These are as in [Spend], summed over the run and its sub-agents.
	Usage       Usage   `json:"usage"`
	Cost        float64 `json:"cost_usd"`
	Unconfirmed float64 `json:"unconfirmed_usd,omitempty"`
	Saved       float64 `json:"saved_usd"`
	Estimated   bool    `json:"estimated,omitempty"`
	Turns       int     `json:"turns"`
	// Millis is the time spent working, not waiting.
	Millis int64 `json:"ms"`

	// Citations are in the order of Text.
	Citations []Citation `json:"citations"`
	// Preamble is how many bytes of Text came before the last server-side search.
	Preamble int `json:"-"`
	// Sources are all that the run and its sub-agents were shown, in order. A
	// location appears once for each time that it was read.
	Sources []Source `json:"-"`
	// SawPrivate is set once the run or a sub-agent has been given an attachment, or
	// the result of a [Private] tool.
	SawPrivate bool `json:"-"`
	// Steps is the timeline of messages, requests and decisions.
	Steps []Step `json:"steps"`
	// SubRuns are the runs of sub-agents, in the order in which they began.
	SubRuns []*Result `json:"sub_runs,omitempty"`

	Agent   string    `json:"agent,omitempty"`
	Model   string    `json:"model"`
	Owner   string    `json:"owner,omitempty"`
	Created time.Time `json:"created"`
	Limits  Limits    `json:"limits"`
	// Task is the latest message.
	Task string `json:"task"`
	// Continues is the id of the run that was given to [Continuing], and Carried is
	// what Claude was told of it.
	Continues string     `json:"continues,omitempty"`
	Carried   []Exchange `json:"-"`
	// Data is what was given to [WithData].
	Data json.RawMessage `json:"-"`

	conversation *Conversation
	// earlier is shared between results, so it is only ever appended to.
	earlier []exchange
	// draft is the answer that a repair has replaced, if there is one.
	draft *exchange
}

// Spend returns the run's bill.
func (r *Result) Spend() Spend {
	return Spend{Model: r.Model, Usage: r.Usage, Cost: r.Cost, Unconfirmed: r.Unconfirmed, Saved: r.Saved, Estimated: r.Estimated}
}

// Decode stores the typed answer in the value that v points to.
func (r *Result) Decode(v any) error {
	if r.Output == nil {
		return errors.New("shirabe: the result has no typed output; set Config.Output, and check the error from Run")
	}
	return json.Unmarshal(r.Output, v)
}

// Conversation returns the run, to carry it on. It is nil for a result that
// came from [ReadResult].
func (r *Result) Conversation() *Conversation { return r.conversation }

// Thought is one block of thinking, as [Config.Display] shows it.
type Thought struct {
	Turn int    `json:"turn"`
	Text string `json:"text"`
}

// Outcome is what became of a tool call.
type Outcome string

// The outcomes of a tool call.
const (
	// OutcomeRan means that the tool returned, with or without an error.
	OutcomeRan Outcome = "ran"
	// OutcomeDenied means that a person or a hook said no.
	OutcomeDenied Outcome = "denied"
	// OutcomeNotStarted means that the tool was not called, or not yet.
	OutcomeNotStarted Outcome = "not_started"
	// OutcomeUnknown means that the tool began and did not report back.
	OutcomeUnknown Outcome = "outcome_unknown"
)

// ToolCall is one call of a tool and its result.
type ToolCall struct {
	ID   string `json:"id"`
	Turn int    `json:"turn"`
	Name string `json:"name"`
	// Input is what Claude wrote. Once the tool has run, an enum value in it is as
	// the schema spells it and the tool got it.
	Input json.RawMessage `json:"input"`
	// Result is the text that Claude was sent.
	Result  string    `json:"result"`
	IsError bool      `json:"is_error"`
	Millis  int64     `json:"ms"`
	Outcome Outcome   `json:"outcome"`
	At      time.Time `json:"at"`
	// Record is the tool's [ToolResult.Record].
	Record json.RawMessage `json:"record,omitempty"`
	// HandedOver is set for a call that passed the run to a person.
	HandedOver bool `json:"handed_over,omitempty"`
	// Server is set for a call that the API made itself, such as a web search.
	Server bool `json:"server,omitempty"`
	// SubRun is the id of the run that a sub-agent made of this call.
	SubRun string `json:"sub_run,omitempty"`
}

// Usage counts tokens. The prompt is the sum of the first three fields, and
// ThinkingTokens are part of OutputTokens.
type Usage struct {
	InputTokens      int `json:"input_tokens"`
	CacheReadTokens  int `json:"cache_read_tokens"`
	CacheWriteTokens int `json:"cache_write_tokens"`
	OutputTokens     int `json:"output_tokens"`
	ThinkingTokens   int `json:"thinking_tokens"`
	WebSearches      int `json:"web_searches,omitempty"`
}

// Add returns the sum of two counts.
func (u Usage) Add(v Usage) Usage {
	return Usage{u.InputTokens + v.InputTokens, u.CacheReadTokens + v.CacheReadTokens, u.CacheWriteTokens + v.CacheWriteTokens,
		u.OutputTokens + v.OutputTokens, u.ThinkingTokens + v.ThinkingTokens, u.WebSearches + v.WebSearches}
}

// PromptTokens counts all input, cached or not.
func (u Usage) PromptTokens() int { return u.InputTokens + u.CacheReadTokens + u.CacheWriteTokens }

// CacheShare is the part of the input that was read from the cache, from 0 to 1.
func (u Usage) CacheShare() float64 {
	return float64(u.CacheReadTokens) / float64(max(1, u.PromptTokens()))
}

// StepKind says what a [Step] is.
type StepKind string

// The kinds of step.
const (
	StepMessage    StepKind = "message"    // from the user
	StepNote       StepKind = "note"       // from the loop: a wrap-up, a repair, a change of settings
	StepReply      StepKind = "reply"      // from Claude
	StepFailed     StepKind = "failed"     // a request that brought nothing; Text says why
	StepCut        StepKind = "cut"        // the start of a reply, which the next request continued
	StepCompaction StepKind = "compaction" // a summary of earlier turns
	StepKeepAlive  StepKind = "keep_alive" // a request that kept the cache warm
	StepDecision   StepKind = "decision"
	StepAccount    StepKind = "account" // the sum of requests that were not stored

	// These occur only in an [Update].
	StepHeld   StepKind = "held"   // a call waits; Text is why
	StepBegun  StepKind = "begun"  // a side effect or a sub-agent began
	StepResult StepKind = "result" // a call has its result
	StepChecks StepKind = "checks"
	StepEnd    StepKind = "end" // the run stopped, or was queued
)

// Step is one line of a run's timeline. The thinking and tool calls of a reply
// are those with its Turn.
type Step struct {
	Kind StepKind  `json:"kind"`
	At   time.Time `json:"at"`
	Turn int       `json:"turn"`
	Text string    `json:"text,omitempty"`
	// Stop is the API's stop reason for a reply.
	Stop  string `json:"stop,omitempty"`
	Spend *Spend `json:"spend,omitempty"`
	// CacheMiss is set when the API said why the cache was missed.
	CacheMiss *CacheMiss `json:"cache_miss,omitempty"`
	Decision  *Decision  `json:"decision,omitempty"`
}

// CacheMiss is the API's account of a miss: a reason such as "tools_changed",
// and its estimate of the tokens that would have been read.
type CacheMiss struct {
	Reason string `json:"reason"`
	Tokens int    `json:"tokens,omitempty"`
}

// Update is one stored entry as a listener needs it. It stands on its own, so a
// listener in any process can follow a run from any entry on. Turn is not set,
// and a call that is only referred to has only its ID.
type Update struct {
	Seq int `json:"seq"`
	Step
	Thinking  []string   `json:"thinking,omitempty"`
	ToolCalls []ToolCall `json:"tool_calls,omitempty"`
	Checks    []Check    `json:"checks,omitempty"`
	// These are set for [StepEnd], and are as in [Result].
	Status      Status `json:"status,omitempty"`
	Reason      string `json:"reason,omitempty"`
	OutOfBudget bool   `json:"out_of_budget,omitempty"`
}

// emptyResult has empty lists and not nil ones, so that its JSON has no nulls.
func emptyResult(id string) *Result {
	return &Result{ID: id, Thinking: []Thought{}, ToolCalls: []ToolCall{}, Pending: []Pending{}, Checks: []Check{}, Citations: []Citation{}, Steps: []Step{}}
}

// clone copies all that the facts have put in r and that a caller could change.
func (r *Result) clone() *Result {
	c := *r
	c.Thinking = slices.Clone(r.Thinking)
	c.ToolCalls = slices.Clone(r.ToolCalls)
	c.Steps = slices.Clone(r.Steps)
	c.Checks = slices.Clone(r.Checks)
	c.Citations = slices.Clone(r.Citations)
	c.Sources = slices.Clone(r.Sources)
	c.Output = slices.Clone(r.Output)
	c.Carried = slices.Clone(r.Carried)
	for i, call := range r.ToolCalls {
		c.ToolCalls[i].Input, c.ToolCalls[i].Record = slices.Clone(call.Input), slices.Clone(call.Record)
	}
	for i, s := range r.Steps {
		c.Steps[i].Spend = copyOf(s.Spend)
		c.Steps[i].CacheMiss = copyOf(s.CacheMiss)
		c.Steps[i].Decision = copyOf(s.Decision)
	}
	for i, s := range r.Sources {
		c.Sources[i].Passages = slices.Clone(s.Passages)
	}
	return &c
}

func copyOf[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}

// exchange is a message and its answer, as they stood at some point in the run.
type exchange struct {
	task, text  string
	preamble    int
	citations   []Citation
	checks      []Check
	status      Status
	reason      string
	outOfBudget bool
	// steps and toolCalls count those of the run up to that point.
	steps, toolCalls int
	draft            *exchange
}

// Draft returns the answer that a check sent back for repair, or nil if there is none.
// It has the Text, Citations and Checks of that answer. Its other fields are those of r.
func (r *Result) Draft() *Result {
	if r.draft == nil {
		return nil
	}
	res := *r
	res.restore(*r.draft)
	return &res
}

// Earlier returns a result for each message before the latest, the oldest first.
// Each has the Task, Text, Citations, Checks, Status, Reason and OutOfBudget of its
// message, and the Steps and ToolCalls up to its end. Its other fields are those of r.
func (r *Result) Earlier() []*Result {
	results := make([]*Result, len(r.earlier))
	for i, e := range r.earlier {
		res := *r
		res.restore(e)
		res.Status = e.status
		res.Reason = e.reason
		res.OutOfBudget = e.outOfBudget
		res.Steps = slices.Clip(r.Steps[:min(e.steps, len(r.Steps))])
		res.ToolCalls = slices.Clip(r.ToolCalls[:min(e.toolCalls, len(r.ToolCalls))])
		res.earlier = r.earlier[:i:i]
		results[i] = &res
	}
	return results
}

// restore makes the answer of e that of r.
func (r *Result) restore(e exchange) {
	r.Task = e.task
	r.Text = e.text
	r.Preamble = e.preamble
	r.Citations = slices.Clone(e.citations)
	r.Checks = slices.Clone(e.checks)
	r.draft = e.draft
	r.Output = nil
}
