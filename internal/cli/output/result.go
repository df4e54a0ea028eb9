package output

import (
	"cmp"
	"errors"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/cli/exit"
)

// SummaryResult describes work that is not one run, and that err ended.
func SummaryResult(agent string, err error) *shirabe.Result {
	res := &shirabe.Result{
		Agent: agent, Thinking: []shirabe.Thought{}, ToolCalls: []shirabe.ToolCall{}, Pending: []shirabe.Pending{},
		Checks: []shirabe.Check{}, Citations: []shirabe.Citation{}, Steps: []shirabe.Step{},
	}
	switch exit.Code(err) {
	case exit.Done:
		res.Status = shirabe.StatusDone
	case exit.Waiting:
		res.Status = shirabe.StatusWaiting
	case exit.Refused:
		res.Status, res.Reason = shirabe.StatusRefused, exit.Message(err)
	case exit.Limit:
		res.Status, res.Reason = shirabe.StatusLimit, "max_cost"
		if errors.Is(err, shirabe.ErrTimeout) {
			res.Reason = "timeout"
		}
	default:
		return FailedResult(res, err)
	}
	return res
}

// FailedResult describes a command that stopped outside its run, as when the
// store cannot be opened.
func FailedResult(known *shirabe.Result, err error) *shirabe.Result {
	res := *cmp.Or(known, SummaryResult("", nil))
	res.Status, res.Reason = shirabe.StatusFailed, exit.Message(err)
	if exit.Code(err) == exit.Interrupted {
		res.Status, res.Reason = shirabe.StatusCanceled, ""
	}
	return &res
}
