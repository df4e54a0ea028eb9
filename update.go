package shirabe

import (
	"cmp"
	"fmt"

	"github.com/shirabe-agent/shirabe/internal/wire"
)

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
		u.Kind, u.Text, u.ToolCalls = StepHeld, f.Why, []ToolCall{{ID: f.Call, Outcome: OutcomeNotStarted}}
	case *intended:
		u.Kind, u.ToolCalls = StepBegun, []ToolCall{{ID: f.Call, Outcome: OutcomeUnknown, SubRun: f.SubRun}}
	case *answered:
		u.Kind, u.ToolCalls = StepResult, []ToolCall{{ID: f.Call, At: e.At}}
		f.fill(&u.ToolCalls[0])
	case *judged:
		u.Kind, u.Checks = StepChecks, f.Checks
	case *ended:
		u.Kind, u.Status, u.Reason = StepEnd, f.Status, f.Reason
		u.OutOfBudget = f.Starved
	}
	return u, nil
}

func (u *Update) describeReply(f *replied) {
	r := newReport("")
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
		return Step{Kind: f.Kind, Spend: &f.Spend, Text: f.Error}
	case *decided:
		return Step{Kind: StepDecision, Decision: &f.Decision}
	}
	if note == "" {
		return Step{}
	}
	return Step{Kind: StepNote, Text: note}
}
