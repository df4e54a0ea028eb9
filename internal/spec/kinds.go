package spec

import (
	"context"
	"iter"

	"github.com/shirabe-agent/shirabe"
)

// Kind names a kind of agent.
type Kind string

// kinds is the table of agents. The commands and the server know of no others,
// and each entry is in the file with its name.
func kinds() []entry {
	return []entry{runEntry(), researchEntry(), supportEntry(), reviewEntry(), triageEntry()}
}

// An entry is all that sets one kind of agent apart. Only kind and build are required.
type entry struct {
	kind Kind
	// build completes cfg, which has the settings that all kinds take in the same
	// way. It is given the specification as [Spec.Resolve] returns it.
	build func(s *Spec, cfg shirabe.Config, env Env) (*Agent, error)
	// check refuses settings that the agent lacks or would ignore.
	check func(s *Spec) error

	// describe says what the agent does, to a caller of the server or of an MCP
	// server. A kind that has it can be named with --agent.
	describe func(s *Spec) Description
	// writesTask says that the task is made from the specification, so that the
	// run takes no message from the user.
	writesTask bool

	// takesTools says that the agent has the tools of [Settings.Tools].
	takesTools bool
	// usesTools returns the names of any other built-in tools that the agent takes
	// from the toolbox.
	usesTools func(s *Spec) []string
	// ownTools are the names of the tools that the agent brings along.
	ownTools []string
	// searchesDocuments says that the agent works from a folder if it is given one,
	// and that the folder is to be indexed before it starts.
	searchesDocuments bool

	// guardedSend replaces [shirabe.Conversation.Stream] for an agent that takes no
	// message while a call waits.
	guardedSend func(context.Context, *shirabe.Conversation, string, ...shirabe.RunOption) iter.Seq2[shirabe.Event, error]
	// waitingText is what the user is told while a call waits for a decision.
	waitingText func(s *Spec, res *shirabe.Result, unread bool) string
	// writesReport reports whether an answer is a report even if it cites nothing.
	writesReport func(s *Spec) bool
	// summarize makes one answer out of Claude's, or returns nil to leave them be.
	summarize func(s *Spec, res *shirabe.Result) *Summary
}

func lookup(kind Kind) (e entry, known bool) {
	for _, e := range kinds() {
		if e.kind == kind {
			return e, true
		}
	}
	return entry{}, false
}

// entry is empty for a served run, and for the run of another program.
func (s *Spec) entry() entry {
	e, _ := lookup(s.Kind)
	return e
}

// Kinds returns every kind of agent.
func Kinds() []Kind {
	var all []Kind
	for _, e := range kinds() {
		all = append(all, e.kind)
	}
	return all
}

// Selectable returns the kinds that --agent can name.
func Selectable() []Kind {
	var selectable []Kind
	for _, e := range kinds() {
		if e.describe != nil && e.kind != Run {
			selectable = append(selectable, e.kind)
		}
	}
	return selectable
}

// Name is what the agent's runs are stored under.
func (s *Spec) Name() string {
	if s.File != nil {
		return s.File.Name
	}
	return string(s.Kind)
}

// Description says what an agent does.
type Description struct {
	// ForPeople is a line in a menu of agents.
	ForPeople string
	// ForModels describes the agent as a tool.
	ForModels string
}

// Describe says what the agent does. It is empty for a kind that cannot be offered.
func (s *Spec) Describe() Description {
	if describe := s.entry().describe; describe != nil {
		return describe(s)
	}
	return Description{}
}

// WritesTask reports whether the run takes its task from [Agent.Task], and no
// message from the user.
func (s *Spec) WritesTask() bool { return s.entry().writesTask }

// SearchesDocuments reports whether the agent works from a folder if it is given
// one, which is then to be indexed before it starts.
func (s *Spec) SearchesDocuments() bool { return s.entry().searchesDocuments }
