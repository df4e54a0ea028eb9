package shirabe

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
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
