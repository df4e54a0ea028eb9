package runscmd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/cli/output"
	"github.com/shirabe-agent/shirabe/internal/plural"
	"github.com/shirabe-agent/shirabe/internal/spec"
	"github.com/shirabe-agent/shirabe/internal/term"
	"github.com/shirabe-agent/shirabe/tools/think"
)

// timeline writes out a run and its sub-runs.
type timeline struct {
	term.Format
	full  bool
	lines []string

	thoughts map[turnKey][]string
	calls    map[turnKey][]shirabe.ToolCall
	records  map[turnKey][]think.Record
	subRuns  map[string]*shirabe.Result
}

type turnKey struct {
	run  string
	turn int
}

const indentStep = "    "

func timelineOf(res *shirabe.Result, f term.Format, full bool) []string {
	t := &timeline{
		Format: f, full: full, thoughts: map[turnKey][]string{}, calls: map[turnKey][]shirabe.ToolCall{},
		records: map[turnKey][]think.Record{}, subRuns: map[string]*shirabe.Result{},
	}
	for _, record := range think.Records(res) {
		key := turnKey{record.RunID, record.Step}
		t.records[key] = append(t.records[key], record)
	}
	t.heading("", res)
	spend := tokens(res.Usage) + output.Separator + "caching saved " + output.Dollars(res.Saved)
	if limit := res.Limits.MaxCost; limit > 0 { // a run that holds only spend records no cap
		spend += output.Separator + fmt.Sprintf("cap $%g", limit)
	}
	t.add(term.Dim, "", spend)
	if len(t.records) > 0 {
		t.add(term.Dim, "", "The think tool took about "+output.Percent(think.Share(res))+" of the output.")
	}
	t.lines = append(t.lines, "")
	t.steps("", res)
	stored, err := spec.Decode(res.Data)
	decidedHere := err == nil && !stored.Served // any other is decided on where it was started
	for _, p := range res.Pending {
		// Neither the input nor the commands are wrapped, so that they can be copied.
		t.lines = append(t.lines, "", t.Paint(term.Yellow, output.DescribePending(p)))
		if decidedHere {
			t.lines = append(t.lines, t.Paint(0, output.DecisionCommands(res.ID, p)))
		}
	}
	return append(t.lines, "")
}

func (t *timeline) add(style term.Style, indent, text string) {
	t.lines = append(t.lines, t.Wrap(style, indent, text)...)
}

// brief adds text that may be long.
func (t *timeline) brief(style term.Style, indent, text string) {
	if !t.full {
		text = term.Clip(text, 2*cmp.Or(t.Width, 120)-2*len(indent)-10)
	}
	t.add(style, indent, text)
}

func (t *timeline) heading(indent string, res *shirabe.Result) {
	status := string(res.Status)
	if res.Reason != "" {
		status += " (" + res.Reason + ")"
	}
	t.add(term.Bold, indent, output.JoinKnown("Run "+res.ID, res.Agent, status))
	t.add(term.Dim, indent, output.JoinKnown(res.Created.Local().Format(output.MinuteFormat), res.Owner, res.Model, output.Totals(res)))
}

func tokens(u shirabe.Usage) string {
	text := fmt.Sprintf("%d in (%d cached), %d out (%d thinking)", u.PromptTokens(), u.CacheReadTokens, u.OutputTokens, u.ThinkingTokens)
	if u.WebSearches > 0 {
		text += fmt.Sprintf(", web searches: %d", u.WebSearches)
	}
	return text
}

func (t *timeline) steps(indent string, res *shirabe.Result) {
	for _, thought := range res.Thinking {
		key := turnKey{res.ID, thought.Turn}
		t.thoughts[key] = append(t.thoughts[key], thought.Text)
	}
	for _, call := range res.ToolCalls {
		key := turnKey{res.ID, call.Turn}
		t.calls[key] = append(t.calls[key], call)
	}
	for _, sub := range res.SubRuns {
		t.subRuns[sub.ID] = sub
	}
	for _, step := range res.Steps {
		t.step(indent, turnKey{res.ID, step.Turn}, step)
	}
	for _, sub := range res.SubRuns {
		t.subRun(indent+indentStep, sub.ID) // one that a check started, not a call
	}
}

func (t *timeline) step(indent string, key turnKey, step shirabe.Step) {
	title, inner := strings.ReplaceAll(string(step.Kind), "_", "-"), indent+indentStep
	switch d := step.Decision; {
	case step.Kind == shirabe.StepReply:
		title = output.JoinKnown(fmt.Sprintf("turn %d", step.Turn), step.Stop)
	case d != nil:
		title = output.Verdict(*d)
	}
	t.add(term.Cyan, indent, step.At.Local().Format(time.TimeOnly)+" "+title)
	if spend := step.Spend; spend != nil && (spend.Usage != shirabe.Usage{} || spend.Unconfirmed > 0) {
		t.add(term.Dim, inner, output.Spend(*spend)+output.Separator+tokens(spend.Usage))
	}
	if miss := step.CacheMiss; miss != nil {
		t.add(term.Yellow, inner, fmt.Sprintf("cache miss: %s, %s", miss.Reason, plural.Count(miss.Tokens, "token")))
	}
	if step.Kind != shirabe.StepReply {
		t.brief(0, inner, step.Text)
		return
	}
	for _, thought := range t.thoughts[key] {
		t.add(term.Dim, inner+"┊ ", thought)
	}
	t.brief(0, inner, step.Text)
	for _, call := range t.calls[key] {
		if records := t.records[key]; call.Name == "think" && len(call.Record) > 0 && len(records) > 0 {
			t.record(inner, records[0])
			t.records[key] = records[1:]
		} else {
			t.call(inner, call)
		}
	}
}

func (t *timeline) call(indent string, call shirabe.ToolCall) {
	t.brief(term.Green, indent, "→ "+call.Name+" "+term.EscapeJSON(string(call.Input)))
	t.subRun(indent+indentStep, call.SubRun)
	style, outcome := term.Dim, output.Elapsed(call.Millis)
	if call.IsError {
		style = term.Yellow
		outcome = "error"
	}
	if call.Outcome != shirabe.OutcomeRan {
		outcome = strings.ReplaceAll(string(call.Outcome), "_", " ")
	}
	t.brief(style, indent, "← "+output.JoinKnown(outcome, call.Result))
}

func (t *timeline) subRun(indent, id string) {
	if sub := t.subRuns[id]; sub != nil {
		delete(t.subRuns, id)
		t.heading(indent, sub)
		t.steps(indent, sub)
	}
}

func (t *timeline) record(indent string, r think.Record) {
	style, a := term.Green, r.Assessment
	if a.Rating == think.Caution {
		style = term.Yellow
	}
	t.add(style, indent, output.JoinKnown("→ think", string(a.Rating), strings.Join(slices.Concat(a.Doubt, a.Risk), ", ")))
	for _, field := range [][2]string{
		{"thought", r.Thought}, {"rule", r.Rule}, {"evidence", r.Evidence}, {"decision", r.Decision}, {"confidence", string(r.Confidence)},
		{"open questions", strings.Join(r.OpenQuestions, "; ")}, {"risks", strings.Join(r.Risks, "; ")},
	} {
		if field[1] != "" {
			t.add(0, indent+"  ", field[0]+": "+field[1])
		}
	}
}
