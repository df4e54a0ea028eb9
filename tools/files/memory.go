package files

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/coverage"
	"github.com/shirabe-agent/shirabe/internal/runs"
)

// memory is what the agent that made a call has been sent already. A sub-agent
// has its own, since it sees nothing of the others.
type memory struct {
	// results holds the results of earlier calls, by the places that they showed.
	results map[string][]string
	// reported holds the files that the run has recorded as unread.
	reported map[string]bool
	// turn is shared with the calls that run beside this one.
	turn *sync.Map
}

// turns holds the passages that the calls of each turn have claimed.
type turns struct{ byKey sync.Map }

type turnKey struct {
	run  string
	turn int
}

// recall goes by the journal, so it also knows what was sent before a resume. If
// that cannot be read, it knows nothing, and a passage is at worst sent twice.
func recall(ctx context.Context) *memory {
	call := shirabe.CallFrom(ctx)
	all := shirabe.Shared(ctx, func() *turns { return new(turns) })
	claimed, _ := all.byKey.LoadOrStore(turnKey{call.RunID, call.Turn}, new(sync.Map))
	m := &memory{results: map[string][]string{}, reported: map[string]bool{}, turn: claimed.(*sync.Map)}
	whole, err := shirabe.SoFar(ctx)
	if err != nil {
		return m
	}
	for run := range runs.Tree(whole) {
		if run.ID == call.RunID {
			m.learn(run)
		}
	}
	return m
}

func (m *memory) learn(run *shirabe.Result) {
	// Claude no longer has what came before a summary.
	summarised := -1
	for _, step := range run.Steps {
		if step.Kind == shirabe.StepCompaction {
			summarised = step.Turn
		}
	}
	for _, call := range run.ToolCalls {
		record := coverage.Parse(call.Record)
		for _, gap := range record.Unread {
			m.reported[gap.Path] = true
		}
		if call.Turn <= summarised {
			continue
		}
		for _, place := range record.Shown {
			m.results[place] = append(m.results[place], call.Result)
		}
	}
}

// claim reports whether a passage is new to Claude, and counts it as sent.
func (m *memory) claim(place, text string) bool {
	if slices.ContainsFunc(m.results[place], func(result string) bool { return strings.Contains(result, text) }) {
		return false
	}
	_, isClaimed := m.turn.LoadOrStore([2]string{place, text}, true)
	return !isClaimed
}

// newGaps returns some of the skipped files that the run has not recorded yet.
func (m *memory) newGaps(skipped []Skip) []coverage.Gap {
	const most = 50 // as many as a report lists
	var gaps []coverage.Gap
	for _, skip := range skipped[:min(len(skipped), most)] {
		if !m.reported[skip.Path] {
			gaps = append(gaps, coverage.Gap(skip))
		}
	}
	return gaps
}
