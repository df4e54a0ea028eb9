package shirabe

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/wire"
)

// ReadResult returns a stored run as it now stands, with its sub-agents.
func ReadResult(ctx context.Context, j Journal, runID string) (*Result, error) {
	r, err := readReport(ctx, j, runID)
	if err != nil {
		return nil, err
	}
	return r.result(ctx, j)
}

func readReport(ctx context.Context, j Journal, runID string) (*report, error) {
	r := newReport(runID)
	if err := replay(ctx, j, r.state, r.fold); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *report) fold(e Entry) error {
	f, err := r.state.foldFact(e)
	if err == nil {
		r.add(f)
	}
	return err
}

// result completes a copy of the report, so that the original can take more facts.
func (r report) result(ctx context.Context, j Journal) (*Result, error) {
	r.Result = r.clone()
	r.finish()
	for _, id := range r.state.subRuns {
		sub, err := r.subResult(ctx, j, id)
		if errors.Is(err, ErrNoRun) {
			continue // the parent stopped before it could start
		} else if err != nil {
			return nil, err
		}
		r.addSubRun(sub)
	}
	return r.Result, nil
}

// clone copies all that the facts have put in r and that a caller could change.
func (r *Result) clone() *Result {
	c := *r
	c.Thinking, c.ToolCalls, c.Steps = slices.Clone(r.Thinking), slices.Clone(r.ToolCalls), slices.Clone(r.Steps)
	c.Checks, c.Citations, c.Sources = slices.Clone(r.Checks), slices.Clone(r.Citations), slices.Clone(r.Sources)
	c.Output = slices.Clone(r.Output)
	for i, call := range r.ToolCalls {
		c.ToolCalls[i].Input, c.ToolCalls[i].Record = slices.Clone(call.Input), slices.Clone(call.Record)
	}
	for i, s := range r.Steps {
		c.Steps[i].Spend, c.Steps[i].CacheMiss, c.Steps[i].Decision = copyOf(s.Spend), copyOf(s.CacheMiss), copyOf(s.Decision)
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

// subResult reads a sub-run, unless it has been read since it finished.
func (r *report) subResult(ctx context.Context, j Journal, id string) (res *Result, err error) {
	sub := r.finished[id]
	if sub == nil {
		sub, err = readReport(ctx, j, id)
		if err != nil {
			return nil, err
		}
	}
	if sub.state.hasEnded() && !r.state.awaits(id) {
		// All that it had to say is in the report by now.
		sub.state.history, r.finished[id] = history{}, sub
	}
	return sub.result(ctx, j)
}

// emptyResult has empty lists and not nil ones, so that its JSON has no nulls.
func emptyResult(id string) *Result {
	return &Result{ID: id, Thinking: []Thought{}, ToolCalls: []ToolCall{}, Pending: []Pending{}, Checks: []Check{}, Citations: []Citation{}, Steps: []Step{}}
}

// report is the fold of a run's facts into its [Result].
type report struct {
	*Result
	state     *state
	callIndex map[string]int
	// finished has the sub-runs that will not be driven again.
	finished map[string]*report

	// turn is the text that Claude is writing, which may span replies, and lost
	// that of a last attempt that broke off.
	turn, lost passage
	joining    bool
	// hasAnswer is set once Text is an answer to the latest message, which only
	// another answer may replace.
	hasAnswer bool
}

func newReport(runID string) *report {
	return &report{state: &state{id: runID}, callIndex: map[string]int{}, finished: map[string]*report{}, Result: emptyResult(runID)}
}

// passage is text with its citations.
type passage struct {
	text      []byte
	citations []Citation
	preamble  int
}

func (p *passage) add(b wire.Block) {
	if b.ServerResult() != "" {
		p.preamble = len(p.text)
	}
	if b.Type != wire.TypeText {
		return
	}
	start := len(p.text)
	p.text = append(p.text, b.Get("text").Str...)
	for _, c := range b.Get("citations").Array() {
		p.citations = append(p.citations, readCitation(c, start, len(p.text)))
	}
}

func (r *report) show(p passage) {
	r.Text, r.Preamble, r.Citations = string(p.text), p.preamble, append([]Citation{}, p.citations...)
	r.Checks, r.Output = []Check{}, nil
}

func (r *report) step(s Step) {
	s.At, s.Turn = r.state.updated, r.state.turns
	r.Steps = append(r.Steps, s)
	if s.Spend != nil {
		r.spend(*s.Spend)
	}
}

func (r *report) spend(s Spend) {
	sum := r.Spend().Add(s)
	r.Usage, r.Cost, r.Unconfirmed = sum.Usage, sum.Cost, sum.Unconfirmed
	r.Saved, r.Estimated = sum.Saved, sum.Estimated
}

func (r *report) add(f fact) {
	if reply, ok := f.(*replied); ok {
		r.addReply(reply)
		return
	}
	step := stepOf(f)
	if step.Kind != "" {
		r.step(step)
	}
	switch f := f.(type) {
	case *said:
		r.addSaid(f, step.Text)
	case *spent:
		if f.blocks != "" {
			r.lost = passage{}
			r.lost.add(wire.Split(f.blocks)[0])
		}
	case *intended:
		c := r.toolCall(f.Call)
		c.Outcome, c.SubRun = OutcomeUnknown, f.SubRun
	case *answered:
		c := r.toolCall(f.Call)
		r.Sources = append(r.Sources, f.fill(c)...)
		c.At = r.state.updated
	case *judged:
		r.Checks = append([]Check{}, f.Checks...)
		if r.state.head.Format != "" && f.BadOutput == "" {
			r.Output = json.RawMessage(cmp.Or(f.Respelled, r.state.lastText))
		}
	case *ended:
		r.Millis += f.Millis
	}
}

func (r *report) toolCall(id string) *ToolCall {
	if i, ok := r.callIndex[id]; ok {
		return &r.ToolCalls[i]
	}
	return new(ToolCall)
}

// fill completes c with the result, and returns its sources.
func (f *answered) fill(c *ToolCall) (sources []Source) {
	c.Result, sources = readResult(f.blocks, f.Sources)
	c.IsError, c.Millis, c.Outcome, c.Record = f.IsError, f.Millis, f.Outcome, f.Record
	if f.Respelled != "" {
		c.Input = json.RawMessage(f.Respelled)
	}
	return sources
}

func (r *report) addSaid(f *said, text string) {
	// Only the rest of an answer that was cut is joined to its start.
	goesOn := f.Why == whySteer || f.Why == whyWrapUp || f.Why == whyResume && !r.hasAnswer
	r.joining = r.joining && (f.Why == whyCut || goesOn && r.state.stop == "max_tokens")
	if f.Why == whyMessage {
		r.Task, r.hasAnswer, r.lost = text, false, passage{}
		r.show(passage{})
	}
	for i, b := range wire.Split(f.blocks) {
		if i >= len(f.Sources) {
			break
		}
		source := f.Sources[i]
		if b.Get("source.type").Str == "text" {
			source.Passages, source.Opaque = []string{b.Get("source.data").Str}, false
		}
		r.Sources = append(r.Sources, source)
	}
}

func (r *report) addReply(f *replied) {
	step := stepOf(f)
	if !f.Kept {
		r.step(step)
		return
	}
	if !r.joining {
		r.turn = passage{}
	}
	start := len(r.turn.text)
	blocks := wire.Split(f.blocks)
	for _, b := range blocks {
		r.turn.add(b)
		if b.Type == wire.TypeThinking {
			if text := b.Get("thinking").Str; text != "" {
				r.Thinking = append(r.Thinking, Thought{Turn: r.state.turns, Text: text})
			}
		}
	}
	for _, b := range wire.Without(blocks, f.Omit) {
		r.addCall(b)
	}
	step.Text, r.lost = string(r.turn.text[start:]), passage{}
	r.step(step)
	r.joining = f.Stop == "pause_turn" || f.Stop == "max_tokens" || f.Stop == "compaction"
	if len(r.turn.text) > 0 && (f.Final || !r.hasAnswer) {
		r.show(r.turn)
		r.hasAnswer = f.Final
	}
}

// addCall notes a block that makes a call, or that answers a server-side one.
func (r *report) addCall(b wire.Block) {
	if b.Type == wire.TypeToolUse || b.ServerCall() != "" {
		c := newOpenCall(b, 0)
		r.callIndex[c.id] = len(r.ToolCalls)
		call := c.toolCall(r.state)
		call.Server = b.Type != wire.TypeToolUse
		r.ToolCalls = append(r.ToolCalls, call)
	} else if id := b.ServerResult(); id != "" {
		r.Sources = append(r.Sources, fillFromServer(r.toolCall(id), b)...)
	}
}

func (c *openCall) toolCall(s *state) ToolCall {
	return ToolCall{ID: c.id, Turn: s.turns, Name: c.name, Input: json.RawMessage(c.input), Outcome: OutcomeNotStarted, At: s.updated, SubRun: c.subRun}
}

// fillFromServer completes c with a server-side result, and returns its sources.
func fillFromServer(c *ToolCall, result wire.Block) []Source {
	hits := searchHits(result)
	var urls []string
	for _, hit := range hits {
		urls = append(urls, hit.Location)
	}
	failure := result.Get("content.error_code").Str
	c.Outcome, c.Result, c.IsError = OutcomeRan, cmp.Or(failure, strings.Join(urls, "\n")), failure != ""
	return hits
}

func (r *report) finish() {
	s := r.state
	info := s.info()
	r.Status, r.Reason, r.Turns, r.Limits, r.Data = info.Status, info.Reason, info.Turns, s.limits, slices.Clone(s.data)
	r.Agent, r.Model, r.Owner, r.Created = info.Agent, info.Model, info.Owner, info.Created
	r.OutOfBudget = s.end != nil && s.end.Starved
	r.Estimated = r.Estimated || s.inFlight != nil
	if len(r.lost.text) > 0 && !r.hasAnswer && !r.joining && (r.Status == StatusLimit || r.Status == StatusCanceled) {
		r.show(r.lost)
	}
	for _, c := range s.calls {
		if p, ok := c.pending(s.id); ok {
			r.Pending = append(r.Pending, p)
		}
	}
}

func (r *report) addSubRun(sub *Result) {
	r.SubRuns = append(r.SubRuns, sub)
	r.Sources = append(r.Sources, sub.Sources...)
	r.spend(sub.Spend())
	if r.state.awaits(sub.ID) {
		r.Pending = append(r.Pending, sub.Pending...)
	}
}
