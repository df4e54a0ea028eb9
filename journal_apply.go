package shirabe

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/history"
	"github.com/shirabe-agent/shirabe/internal/wire"
)

// This file says what each kind of fact does to the state of a run.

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
		return blocks[len(blocks)-1].Text()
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
		s.exposure.seePrivate(fromElsewhere)
	}
	if f.blocks != "" {
		s.history.Say(wire.User, f.blocks, f.Surplus)
	}
}

func (f *carried) apply(s *state) {
	for _, e := range f.Exchanges {
		s.fromUser(e.Task)
	}
	if f.Private && s.exposure != nil {
		s.exposure.seePrivate(fromElsewhere)
	}
	s.history.Say(wire.User, f.blocks, 0)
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
			s.lastText = b.Text()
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

// hasChangesToRestate reports whether a summary would leave out instructions or
// changes to the tools.
func (s *state) hasChangesToRestate() bool {
	change := toolsChanged(s.head.Tools, s.inForce.tools)
	return len(s.inForce.instructions)+len(change.added)+len(change.removed) > 0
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
	tool := s.call(f.Call).name
	s.call(f.Call).result = f
	s.history.Count(f.blocks, f.Surplus)
	s.caution = cmp.Or(f.Caution, s.caution)
	s.handedOver = s.handedOver || f.HandedOver
	s.subAgentOutOfMoney = s.subAgentOutOfMoney || f.OutOfBudget
	if f.Outcome != OutcomeNotStarted {
		s.toolCalls++
	}
	if s.exposure != nil {
		s.exposure.see(tool, f)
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
