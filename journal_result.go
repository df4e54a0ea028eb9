package shirabe

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/history"
	"github.com/shirabe-agent/shirabe/internal/wire"
)

// ReadResult returns a stored run as it now stands, with its sub-agents.
func ReadResult(ctx context.Context, j Journal, runID string) (*Result, error) {
	r, err := readResultFold(ctx, j, runID)
	if err != nil {
		return nil, err
	}
	return r.result(ctx, j)
}

// resultFold is the fold of a run's facts into its [Result].
type resultFold struct {
	*Result
	state     *state
	callIndex map[string]int
	// finished has the sub-runs that will not be driven again.
	finished map[string]*resultFold

	// turn is the text that Claude is writing, which may span replies, and lost
	// that of a last attempt that broke off.
	turn, lost citedText
	joining    bool
	// hasAnswer is set once Text is an answer to the latest message, which only
	// another answer may replace.
	hasAnswer bool
	// beforeRepair is the checked answer that a repair is to replace, until the new
	// one has been checked too.
	beforeRepair *exchange
	// lastEnd is how the work on the latest message last stopped.
	lastEnd ended

	uncitedPrefaces []Source
}

func newResultFold(runID string) *resultFold {
	return &resultFold{state: &state{id: runID}, callIndex: map[string]int{}, finished: map[string]*resultFold{}, Result: emptyResult(runID)}
}

func readResultFold(ctx context.Context, j Journal, runID string) (*resultFold, error) {
	r := newResultFold(runID)
	if err := replay(ctx, j, r.state, r.fold); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *resultFold) fold(e Entry) error {
	f, err := r.state.foldFact(e)
	if err == nil {
		r.add(f)
	}
	return err
}

// result completes a copy of the report, so that the original can take more facts.
func (r resultFold) result(ctx context.Context, j Journal) (*Result, error) {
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

// subResult reads a sub-run, unless it has been read since it finished.
func (r *resultFold) subResult(ctx context.Context, j Journal, id string) (res *Result, err error) {
	sub := r.finished[id]
	if sub == nil {
		sub, err = readResultFold(ctx, j, id)
		if err != nil {
			return nil, err
		}
	}
	if sub.state.hasEnded() && !r.state.awaits(id) {
		// All that it had to say is in the report by now.
		sub.state.history, r.finished[id] = history.History{}, sub
	}
	return sub.result(ctx, j)
}

// citedText is text with its citations.
type citedText struct {
	text      []byte
	citations []Citation
	preamble  int
}

func (p *citedText) add(b wire.Block) {
	if b.ServerResult() != "" {
		p.preamble = len(p.text)
	}
	if b.Type != wire.TypeText {
		return
	}
	start := len(p.text)
	p.text = append(p.text, b.Text()...)
	for _, c := range b.Get("citations").Array() {
		p.citations = append(p.citations, readCitation(c, start, len(p.text)))
	}
}

func (r *resultFold) show(p citedText) {
	r.Text = string(p.text)
	r.Preamble = p.preamble
	r.Citations = append([]Citation{}, p.citations...)
	r.Checks, r.Output = []Check{}, nil
}

func (r *resultFold) step(s Step) {
	s.At, s.Turn = r.state.updated, r.state.turns
	r.Steps = append(r.Steps, s)
	if s.Spend != nil {
		r.spend(*s.Spend)
	}
}

func (r *resultFold) spend(s Spend) {
	sum := r.Spend().Add(s)
	r.Usage = sum.Usage
	r.Cost = sum.Cost
	r.Unconfirmed = sum.Unconfirmed
	r.Saved, r.Estimated = sum.Saved, sum.Estimated
}

func (r *resultFold) add(f fact) {
	if reply, ok := f.(*replied); ok {
		r.addReply(reply)
		return
	}
	if message, ok := f.(*said); ok && message.Why == whyMessage {
		r.closeExchange()
	}
	step := stepOf(f)
	if step.Kind != "" {
		r.step(step)
	}
	switch f := f.(type) {
	case *said:
		r.addSaid(f, step.Text)
	case *carried:
		r.Continues = f.From
		r.Carried = f.Exchanges
		r.SawPrivate = f.Private
	case *spent:
		if f.blocks != "" {
			r.lost = citedText{}
			r.lost.add(wire.Split(f.blocks)[0])
		}
	case *intended:
		c := r.toolCall(f.Call)
		c.Outcome, c.SubRun = OutcomeUnknown, f.SubRun
	case *answered:
		c := r.toolCall(f.Call)
		r.Sources = append(r.Sources, f.fill(c)...)
		r.SawPrivate = r.SawPrivate || f.Private
		c.At = r.state.updated
	case *checked:
		r.Checks = append([]Check{}, f.Checks...)
		r.draft = cmp.Or(r.beforeRepair, r.draft)
		r.beforeRepair = nil
		if r.state.head.Format != "" && f.BadOutput == "" {
			r.Output = json.RawMessage(cmp.Or(f.Respelled, r.state.lastText))
		}
	case *concluded:
		r.show(citedText{text: []byte(f.Text)})
		r.hasAnswer = true
	case *ended:
		r.Millis += f.Millis
		r.lastEnd = *f
	}
}

func (r *resultFold) toolCall(id string) *ToolCall {
	if i, ok := r.callIndex[id]; ok {
		return &r.ToolCalls[i]
	}
	return new(ToolCall)
}

// fill completes c with the result, and returns its sources.
func (f *answered) fill(c *ToolCall) (sources []Source) {
	c.Result, sources = readResult(f.blocks, f.Sources)
	c.IsError = f.IsError
	c.Millis = f.Millis
	c.Outcome = f.Outcome
	c.Record = f.Record
	c.HandedOver = f.HandedOver
	if f.Respelled != "" {
		c.Input = json.RawMessage(f.Respelled)
	}
	return sources
}

func (r *resultFold) addSaid(f *said, text string) {
	// Only the rest of an answer that was cut is joined to its start.
	goesOn := f.Why == whySteer || f.Why == whyWrapUp || f.Why == whyResume && !r.hasAnswer
	r.joining = r.joining && (f.Why == whyCut || goesOn && r.state.stop == "max_tokens")
	if f.Why == whyRepair && len(r.Checks) > 0 {
		r.beforeRepair = new(r.exchange())
	}
	if f.Why == whyMessage {
		r.Task = text
		r.draft = nil
		r.hasAnswer = false
		r.lost = citedText{}
		r.show(citedText{})
	}
	if len(f.Sources) > 0 {
		r.SawPrivate = true
		sources := slices.Clone(f.Sources)
		fillAttached(sources, wire.Split(f.blocks))
		if f.Why == whyPreface {
			r.uncitedPrefaces = sources
		} else {
			r.Sources = append(r.Sources, sources...)
		}
	}
}

// addCitedPrefaces makes a source of each preface that the answer cites.
func (r *resultFold) addCitedPrefaces() {
	var uncited []Source
	for _, s := range r.uncitedPrefaces {
		if slices.ContainsFunc(r.Citations, func(c Citation) bool { return c.Location == s.Location }) {
			r.Sources = append(r.Sources, s)
		} else {
			uncited = append(uncited, s)
		}
	}
	r.uncitedPrefaces = uncited
}

func (r *resultFold) addReply(f *replied) {
	step := stepOf(f)
	if !f.Kept {
		r.step(step)
		return
	}
	if !r.joining {
		r.turn = citedText{}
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
	step.Text, r.lost = string(r.turn.text[start:]), citedText{}
	r.step(step)
	r.joining = f.Stop == "pause_turn" || f.Stop == "max_tokens" || f.Stop == "compaction"
	if len(r.turn.text) > 0 && (f.Final || !r.hasAnswer) {
		r.show(r.turn)
		r.hasAnswer = f.Final
		r.addCitedPrefaces()
	}
}

// addCall notes a block that makes a call, or that answers a server-side one.
func (r *resultFold) addCall(b wire.Block) {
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
	c.Outcome = OutcomeRan
	c.Result = cmp.Or(failure, strings.Join(urls, "\n"))
	c.IsError = failure != ""
	return hits
}

func (r *resultFold) finish() {
	s := r.state
	info := s.info()
	r.Status, r.Reason = info.Status, info.Reason
	r.Agent, r.Model = info.Agent, info.Model
	r.Owner, r.Created = info.Owner, info.Created
	r.Turns = info.Turns
	r.HandedOver = info.HandedOver
	r.Limits = s.limits
	r.Data = slices.Clone(s.data)
	r.OutOfBudget = s.end != nil && s.end.OutOfBudget
	r.Estimated = r.Estimated || s.inFlight != nil
	if len(r.lost.text) > 0 && !r.hasAnswer && !r.joining && (r.Status == StatusLimit || r.Status == StatusCanceled) {
		r.show(r.lost)
	}
	if s.end != nil {
		r.undoUncheckedRepair()
	}
	for _, c := range s.calls {
		if c.waits() {
			r.Pending = append(r.Pending, c.pending(s.id))
		}
	}
}

func (r *resultFold) addSubRun(sub *Result) {
	r.SubRuns = append(r.SubRuns, sub)
	r.Sources = append(r.Sources, sub.Sources...)
	r.SawPrivate = r.SawPrivate || sub.SawPrivate
	r.spend(sub.Spend())
	if r.state.awaits(sub.ID) {
		r.Pending = append(r.Pending, sub.Pending...)
	}
}

// textOf joins the text of a reply's blocks.
func textOf(blocks []wire.Block) string { return strings.Join(textsOf(blocks), "") }

// ReadUpdate describes an entry. Its Kind is empty if the entry holds nothing
// that a listener would show.
func ReadUpdate(e Entry) (Update, error) {
	f, err := decode(e)
	if err != nil {
		return Update{}, fmt.Errorf("shirabe: %w", err)
	}
	u := Update{Seq: e.Seq, Step: stepOf(f)}
	u.At = e.At
	switch f := f.(type) {
	case *replied:
		u.describeReply(f)
	case *held:
		u.Kind = StepHeld
		u.Text = f.Why
		u.ToolCalls = []ToolCall{{ID: f.Call, Outcome: OutcomeNotStarted}}
	case *intended:
		u.Kind, u.ToolCalls = StepBegun, []ToolCall{{ID: f.Call, Outcome: OutcomeUnknown, SubRun: f.SubRun}}
	case *answered:
		u.Kind, u.ToolCalls = StepResult, []ToolCall{{ID: f.Call, At: e.At}}
		f.fill(&u.ToolCalls[0])
	case *checked:
		u.Kind, u.Checks = StepChecks, f.Checks
	case *ended:
		u.Kind = StepEnd
		u.Status = f.Status
		u.Reason = f.Reason
		u.OutOfBudget = f.OutOfBudget
	}
	return u, nil
}

func (u *Update) describeReply(f *replied) {
	r := newResultFold("")
	r.addReply(f)
	u.Text, u.ToolCalls = r.Steps[0].Text, r.ToolCalls
	for _, t := range r.Thinking {
		u.Thinking = append(u.Thinking, t.Text)
	}
	for i := range u.ToolCalls {
		u.ToolCalls[i].At = u.At
	}
}

// stepOf returns a fact's line in the timeline, whose Kind is empty if it has
// none. The text of a reply is left to the caller.
func stepOf(f fact) Step {
	var note string
	switch f := f.(type) {
	case *said:
		note = f.text()
		if f.Why == whyMessage || f.Why == whySteer {
			return Step{Kind: StepMessage, Text: note}
		}
	case *changed:
		note = f.Why
	case *instructed:
		note = f.Text
	case *withdrawn:
		note = fmt.Sprintf("Withdrew the %s: %s", f.What, cmp.Or(f.Why, "the API would not take it"))
	case *replied:
		return Step{Kind: StepReply, Stop: f.Stop, Spend: &f.Spend, CacheMiss: f.CacheMiss}
	case *compacted:
		return Step{Kind: StepCompaction, Spend: &f.Spend, Text: wire.Block{JSON: f.blocks}.Get("0.content").Str}
	case *spent:
		return Step{Kind: f.Kind, Spend: &f.Spend, Text: f.why()}
	case *concluded:
		note = f.Text
	case *decided:
		return Step{Kind: StepDecision, Decision: &f.Decision}
	}
	if note == "" {
		return Step{}
	}
	return Step{Kind: StepNote, Text: note}
}

// why says in words for people why a request brought nothing.
func (f *spent) why() string {
	if f.Error == context.Canceled.Error() {
		return "the run was cancelled"
	}
	return f.Error
}

func (r *resultFold) exchange() exchange {
	return exchange{
		task: r.Task, text: r.Text, preamble: r.Preamble, citations: r.Citations, checks: r.Checks,
		status: r.lastEnd.Status, reason: r.lastEnd.Reason, outOfBudget: r.lastEnd.OutOfBudget,
		steps: len(r.Steps), toolCalls: len(r.ToolCalls), draft: r.draft,
	}
}

// closeExchange keeps the latest message and its answer, since another has come.
func (r *resultFold) closeExchange() {
	if r.Task == "" {
		return
	}
	r.undoUncheckedRepair()
	e := r.exchange()
	if e.status == "" {
		e.status = StatusInterrupted
	}
	r.earlier = append(r.earlier, e)
	r.lastEnd = ended{}
}

// undoUncheckedRepair goes back to the answer that was checked. The one that
// replaced it may repeat its faults, and has no marks to show them.
func (r *resultFold) undoUncheckedRepair() {
	if r.beforeRepair != nil && len(r.Checks) == 0 {
		r.restore(*r.beforeRepair)
	}
	r.beforeRepair = nil
}
