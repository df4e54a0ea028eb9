package shirabe

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
	"time"

	"github.com/shirabe-agent/shirabe/internal/history"
	"github.com/shirabe-agent/shirabe/internal/wire"
)

// state is the fold of a run's facts: what the loop needs for its next step, and
// no more, so that it stays the size of the context however long the run is.
type state struct {
	id      string
	seq     int
	created time.Time
	updated time.Time
	task    string
	// exposure is nil when the state is only read.
	exposure *exposure

	head     started
	settings settings
	limits   Limits
	data     json.RawMessage
	// requestEffort is the request's own effort, which messages may override.
	requestEffort Effort
	// inForce is the instructions and tools in force: the head's, as since changed.
	inForce struct {
		system, context string
		instructions    []string
		tools           []definition
		banned          []string
	}
	// prefaced is set once the tools' prefaces have been said.
	prefaced bool
	// toolsChanged is set once a message has changed the tools.
	toolsChanged bool
	history      history.History
	container    string
	lastReply    string

	calls   []*openCall // of the last reply, until all have results
	subRuns []string
	// codeSubRuns are those that a check or a workflow must take up again, until it
	// has ended or another message has come.
	codeSubRuns []*intended
	caution     string
	// handedOver is set once a tool has passed the run to a person.
	handedOver bool
	progress

	turns             int
	cuts              int // replies that reached max_tokens
	cost, unconfirmed float64
	inFlight          *requested
	sent              time.Time // when that request was
	end               *ended
	// rejected says why the last request cannot be sent again, until a reply or a
	// new message follows it.
	rejected string
}

// progress is the part of the state that starts again with each message.
type progress struct {
	replies, toolCalls int
	// stop is the last stop reason, and streak how many replies in a row had it.
	stop   string
	streak int
	// step is a hash of the last calls and results, and repeats its streak.
	step    uint64
	repeats int
	// wrapUpFor is the reason of the limit that the run is wrapping up for, if any.
	wrapUpFor string
	// wrapUpForBudget is set if that is money, and not the run's own cap.
	wrapUpForBudget bool
	// subAgentOutOfMoney is set once the cap has cut a sub-agent short.
	subAgentOutOfMoney bool
	final              bool     // the last reply is the answer
	verdict            *checked // on that answer
	lastText           string   // the last text block of the last reply
	// failedModels have been fallen back from.
	failedModels []string
	repaired     bool
	nudged       bool
	halt         *ended // what the last reply ends the run with
}

// fold takes in the run's next entry.
func (s *state) fold(e Entry) error {
	_, err := s.foldFact(e)
	return err
}

func (s *state) foldFact(e Entry) (fact, error) {
	f, err := decode(e)
	if err != nil {
		return nil, fmt.Errorf("shirabe: run %s cannot be read: %w", s.id, err)
	}
	if _, opens := f.(*started); e.Seq != s.seq || opens != (e.Seq == 0) {
		return nil, fmt.Errorf("shirabe: run %s is damaged: entry %d is missing or out of place", s.id, s.seq)
	}
	s.add(f, e.At)
	return f, nil
}

func (s *state) add(f fact, at time.Time) {
	if s.seq == 0 {
		s.created = at
	}
	s.seq++
	s.updated = at
	switch f.(type) {
	case *decided, *held, *changed, *instructed:
		// These do not set a stopped run going.
	default:
		s.end = nil
	}
	if f, ok := f.(settling); ok {
		bill := f.settled().Spend
		s.cost += bill.Cost
		s.unconfirmed += bill.Unconfirmed
		s.inFlight = nil
	}
	f.apply(s)
}

func (s *state) status() Status {
	if s.end == nil {
		return StatusRunning
	}
	return s.end.Status
}

// hasEnded reports whether the run is neither under way nor due to go on.
func (s *state) hasEnded() bool {
	status := s.status()
	return status != StatusRunning && status != StatusWaiting && status != StatusQueued
}

// awaits reports whether a sub-run may yet be driven again.
func (s *state) awaits(subRun string) bool { return slices.Contains(s.awaited(), subRun) }

// awaited lists the sub-runs whose answers a call or the run's code may yet read.
func (s *state) awaited() (ids []string) {
	for _, c := range s.calls {
		if c.subRun != "" && c.unanswered() {
			ids = append(ids, c.subRun)
		}
	}
	for _, sub := range s.codeSubRuns {
		ids = append(ids, sub.SubRun)
	}
	return ids
}

func (s *state) info() RunInfo {
	info := RunInfo{
		ID: s.id, Parent: s.head.Parent, Root: s.head.Root, Agent: s.head.Agent, Owner: s.head.Owner, Model: s.settings.Model,
		Task: s.task, Status: s.status(), Turns: s.turns, Cost: s.cost, Unconfirmed: s.unconfirmed, Created: s.created, Updated: s.updated,
		HandedOver: s.handedOver,
	}
	if s.end != nil {
		info.Reason = s.end.Reason
	}
	return info
}

func (s *state) paused() bool { return s.stop == "pause_turn" || s.stop == "compaction" }

// midReply reports whether the next request would have Claude go on from its own
// words, with no call of the API's to finish.
func (s *state) midReply() bool {
	return s.history.EndsWith(wire.Assistant) && !s.history.Blocked() && !s.final
}

// stoppingAt returns the reason of the limit that is set to end the run, if any.
func (s *state) stoppingAt() string {
	switch {
	case s.halt != nil && s.halt.Status == StatusLimit:
		return s.halt.Reason
	case s.wrapUpFor == "" && s.subAgentOutOfMoney:
		return reasonOf(ErrMaxCost)
	}
	return s.wrapUpFor
}

// outcome is the error, or nil, for an answer that has been judged.
func (s *state) outcome() error {
	switch {
	case s.stoppingAt() != "":
		return limitNamed(s.stoppingAt())
	case s.verdict.BadOutput != "":
		return fmt.Errorf("%w: %s", ErrBadOutput, s.verdict.BadOutput)
	}
	return nil
}

// cites reports whether sources can be cited. It is fixed for a whole run.
func (s *state) cites() bool { return s.head.Format == "" }

// change returns a fact that changes nothing yet.
func (s *state) change(why string) *changed {
	return &changed{Settings: s.settings, Limits: s.limits, Data: s.data, Why: why}
}

// lostInFlight is the most that the request in flight, if there is one, has cost
// by now, given that nobody is left to read its reply.
func (s *state) lostInFlight() float64 {
	if s.inFlight == nil {
		return 0
	}
	return s.inFlight.After(time.Since(s.sent))
}

// openCall is a tool call of the last reply.
type openCall struct {
	id, name, input, badInput string
	number                    int // among the calls for this message, from 1
	hold                      *held
	decision                  *Decision
	begun                     bool
	starts                    int    // how often it has begun
	respelled                 string // the tool's input, if that is not what Claude wrote
	subRun                    string
	result                    *answered
}

// unaccounted reports whether a side effect began and has not reported back.
func (c *openCall) unaccounted() bool { return c.begun && c.subRun == "" && c.result == nil }

func (c *openCall) unanswered() bool { return c.result == nil }

func newOpenCall(b wire.Block, number int) *openCall {
	return &openCall{id: b.Get("id").Str, name: b.Get("name").Str, input: cmp.Or(b.Get("input").Raw, "{}"), badInput: b.BadInput, number: number}
}

// call finds an open call. A damaged journal gets one that changes nothing.
func (s *state) call(id string) *openCall {
	if i := slices.IndexFunc(s.calls, func(c *openCall) bool { return c.id == id }); i >= 0 {
		return s.calls[i]
	}
	return new(openCall)
}

// headTokens bounds the head, with what the API adds to explain tools and
// formats to the model.
func (f *started) headTokens() int {
	n := 100 + len(f.System) + len(f.Context)
	for _, t := range f.Tools {
		n += len(t.JSON)
	}
	if len(f.Tools) > 0 || f.Format != "" {
		n += 800 + len(f.Format)
	}
	if searches(f.Tools) > 0 {
		n += 4000
	}
	return n
}

func (f *started) apply(s *state) {
	s.head = *f
	s.settings = f.Settings
	s.limits = f.Limits
	s.data = f.Data
	s.requestEffort = f.Settings.Effort
	s.inForce.system = f.System
	s.inForce.context = f.Context
	s.inForce.tools = f.Tools
	s.history.CountHead(f.headTokens(), f.System, f.Context)
	s.fromUser(f.System + "\n" + f.Context)
}

func (f *changed) apply(s *state) {
	if f.Settings.Model != s.settings.Model {
		s.history.ChangeModel()
	}
	if f.FellBack {
		s.failedModels = append(s.failedModels, s.settings.Model)
	}
	if f.InMessage {
		s.history.Say(wire.Effort, string(f.Settings.Effort), 0)
	} else if f.Settings.Effort != s.settings.Effort || f.Settings.Model != s.settings.Model {
		s.requestEffort = f.Settings.Effort
	}
	s.settings = f.Settings
	s.limits = f.Limits
	s.data = f.Data
}

func (f *instructed) apply(s *state) {
	s.inForce.system = f.System
	s.inForce.context = f.Context
	s.inForce.banned = f.Banned
	goes := func(d definition) bool {
		replaced := slices.ContainsFunc(f.Added, func(added definition) bool { return added.Name == d.Name })
		return replaced || slices.Contains(f.Removed, d.Name)
	}
	kept := slices.DeleteFunc(slices.Clone(s.inForce.tools), goes)
	s.inForce.tools = slices.Concat(kept, f.Added)
	if f.Text != "" {
		s.inForce.instructions = append(s.inForce.instructions, f.Text)
		s.fromUser(f.Text)
	}
	if f.blocks != "" {
		s.history.Say(wire.System, f.blocks, 0)
		s.toolsChanged = s.toolsChanged || len(f.Added)+len(f.Removed) > 0
	}
}

func (f *said) text() string {
	if blocks := wire.Split(f.blocks); len(blocks) > 0 {
		return blocks[len(blocks)-1].Get("text").Str
	}
	return ""
}

func (f *said) apply(s *state) {
	s.final = false
	s.verdict = nil
	s.halt = nil
	switch f.Why {
	case whyMessage:
		s.progress, s.rejected = progress{}, ""
		s.codeSubRuns = nil
		s.history.StartMessage()
		fallthrough
	case whySteer:
		text := f.text()
		s.task = cmp.Or(s.task, strings.Clone(wire.Clip(text, 1000)))
		s.fromUser(text)
	case whyWrapUp:
		s.wrapUpFor = f.Limit
		s.wrapUpForBudget = f.OutOfBudget
	case whyResume:
		s.progress = progress{replies: s.replies, toolCalls: s.toolCalls, stop: s.stop}
	case whyRepair:
		s.repaired = true
	case whyNudge:
		s.nudged = true
	case whyPreface:
		s.prefaced = true
	}
	if len(f.Sources) > 0 && s.exposure != nil {
		s.exposure.private.Store(true)
	}
	if f.blocks != "" {
		s.history.Say(wire.User, f.blocks, f.Surplus)
	}
}

func (f *requested) apply(s *state) { s.inFlight, s.sent = f, s.updated }

func (f *measured) apply(s *state) { s.history.Measure(f.Tokens) }

func (f *spent) apply(*state) {}

func (f *replied) apply(s *state) {
	s.turns++
	s.replies++
	s.lastReply = f.ID
	if f.Stop != s.stop {
		s.stop, s.streak = f.Stop, 0
	}
	s.streak++
	if f.Stop == "max_tokens" {
		s.cuts++
	}
	s.final, s.halt = f.Final, f.End
	s.container = cmp.Or(f.Container, s.container)
	s.lastText = ""
	if !f.Kept {
		s.noteRejection(f.End)
		return
	}
	s.rejected = ""
	blocks, content := wire.Without(wire.Split(f.blocks), f.Omit), f.blocks
	if len(f.Omit) > 0 {
		content = wire.Join(blocks)
	}
	s.history.AddReply(history.Reply{
		Blocks:   blocks,
		Content:  content,
		Prompt:   f.Prompt,
		Output:   f.Output,
		Thought:  f.Spend.Usage.ThinkingTokens + f.EarlierThought,
		Looped:   f.Looped,
		EndsTurn: f.Final || f.End != nil,
	})
	// A message that waited for a server-side call still needs its answer.
	s.final = s.final && s.history.EndsWith(wire.Assistant)
	for _, b := range blocks {
		switch {
		case b.Type == wire.TypeToolUse:
			c := newOpenCall(b, s.toolCalls+len(s.calls)+1)
			c.badInput = f.BadInputs[c.id]
			s.calls = append(s.calls, c)
		case b.Type == wire.TypeText && (f.Final || f.Stop == "max_tokens"):
			s.lastText = b.Get("text").Str
		case b.Summarises():
			s.summarised(b)
		case s.exposure != nil:
			for _, hit := range searchHits(b) {
				s.exposure.urls.Add(hit.Location)
			}
		}
	}
}

func (f *compacted) apply(s *state) {
	s.history.Summarise(f.Parts, f.blocks, s.head.headTokens())
	for _, summary := range wire.Split(f.blocks) {
		s.summarised(summary)
	}
}

// summarised restores what a summary leaves out: the effort, the instructions
// and, unless it has recorded them, the changes to the tools.
func (s *state) summarised(summary wire.Block) {
	s.requestEffort = s.settings.Effort
	var blocks []wire.Block
	if len(s.inForce.instructions) > 0 {
		blocks = append(blocks, wire.Text(strings.Join(s.inForce.instructions, "\n\n")))
	}
	if !summary.Get("tool_changes.0").Exists() {
		// A change that has yet to be sent may name a tool that the API has forgotten.
		s.history.DropUnsent()
		blocks = append(blocks, toolsChanged(s.head.Tools, s.inForce.tools).blocks()...)
	}
	if len(blocks) > 0 {
		s.history.Say(wire.System, wire.Join(blocks), 0)
	}
}

func (f *withdrawn) apply(s *state) {
	switch f.What {
	case allThinking:
		s.history.WithdrawThinking()
	case newResults:
		s.history.WithdrawResults(f.Why)
	case lastMessage:
		s.history.WithdrawMessage()
	case allCitations:
		s.history.WithdrawCitations()
	case openSearches:
		s.history.WithdrawServerCalls()
	}
}

func (f *held) apply(s *state) {
	c := s.call(f.Call)
	c.hold = f
	c.respelled = cmp.Or(f.Respelled, c.respelled)
	if f.Cautioned {
		s.caution = ""
	}
}

func (f *decided) apply(s *state) { s.call(f.CallID).decision = &f.Decision }

func (f *intended) apply(s *state) {
	c := s.call(f.Call)
	// An approval is good for one start.
	c.hold, c.decision = nil, nil
	c.begun = true
	c.subRun = f.SubRun
	c.starts++
	c.respelled = f.Respelled
	if f.SubRun != "" {
		s.subRuns = append(s.subRuns, f.SubRun)
	}
	if f.Task != "" {
		s.codeSubRuns = append(s.codeSubRuns, f)
	}
}

var hashSeed = maphash.MakeSeed()

func (f *answered) apply(s *state) {
	s.call(f.Call).result = f
	s.history.Count(f.blocks, f.Surplus)
	s.caution = cmp.Or(f.Caution, s.caution)
	s.handedOver = s.handedOver || f.HandedOver
	s.subAgentOutOfMoney = s.subAgentOutOfMoney || f.OutOfBudget
	if f.Outcome != OutcomeNotStarted {
		s.toolCalls++
	}
	if s.exposure != nil {
		s.exposure.see(f)
	}
	if slices.ContainsFunc(s.calls, (*openCall).unanswered) {
		return
	}
	var step uint64
	var contents []string
	var following []wire.Block
	for _, c := range s.calls {
		content, sources := c.result.split()
		contents = append(contents, content)
		following = append(following, sources...)
		_, result, _ := strings.Cut(c.result.blocks, c.id)
		step += maphash.Comparable(hashSeed, [3]string{c.name, c.input, result})
	}
	if step != s.step {
		s.step, s.repeats = step, 0
	}
	s.repeats++
	s.history.AddResults(contents, following)
	s.calls = nil
}

func (f *checked) apply(s *state) {
	s.verdict = f
	s.codeSubRuns = nil
}

func (f *ended) apply(s *state) {
	s.noteRejection(f)
	s.end = f
	if s.halt != nil {
		s.halt, s.streak = nil, 0
	}
}

func (s *state) noteRejection(end *ended) {
	if end != nil && end.Rejected {
		s.rejected = cmp.Or(end.Reason, string(end.Status))
	}
}

func (f *concluded) apply(s *state) {
	s.final = true
	new(checked).apply(s)
}
