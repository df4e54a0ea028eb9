package output

import (
	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/cli/exit"
)

// FailedResult is what --json prints for a command that failed outside its run, as
// when the store cannot be opened. The run is nil if none began.
func FailedResult(run *shirabe.Result, err error) *shirabe.Result {
	res := shirabe.Result{
		Thinking: []shirabe.Thought{}, ToolCalls: []shirabe.ToolCall{}, Pending: []shirabe.Pending{},
		Checks: []shirabe.Check{}, Citations: []shirabe.Citation{}, Steps: []shirabe.Step{},
	}
	if run != nil {
		res = *run
	}
	res.Status, res.Reason = shirabe.StatusFailed, exit.Message(err)
	if exit.Code(err) == exit.Interrupted {
		res.Status, res.Reason = shirabe.StatusCanceled, ""
	}
	return &res
}
