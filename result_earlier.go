package shirabe

import "slices"

// exchange is a message and its answer, as they stood at some point in the run.
type exchange struct {
	task, text string
	preamble   int
	citations  []Citation
	checks     []Check
	status     Status
	reason     string
	// steps and toolCalls count those of the run up to that point.
	steps, toolCalls int
}

// Earlier returns a result for each message before the latest, the oldest first.
// Each has the Task, Text, Citations, Checks, Status and Reason of its message, and
// the Steps and ToolCalls up to its end. Its other fields are those of r.
func (r *Result) Earlier() []*Result {
	results := make([]*Result, len(r.earlier))
	for i, e := range r.earlier {
		res := *r
		res.restore(e)
		res.Status = e.status
		res.Reason = e.reason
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
	r.Output = nil
}

func (r *resultFold) exchange() exchange {
	return exchange{
		task: r.Task, text: r.Text, preamble: r.Preamble, citations: r.Citations, checks: r.Checks,
		status: r.lastEnd.Status, reason: r.lastEnd.Reason, steps: len(r.Steps), toolCalls: len(r.ToolCalls),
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
