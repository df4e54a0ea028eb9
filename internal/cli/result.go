package cli

import (
	"cmp"
	"errors"

	"github.com/shirabe-agent/shirabe"
)

// summaryResult describes work that is not one run, and that err ended.
func summaryResult(agent string, err error) *shirabe.Result {
	res := &shirabe.Result{
		Agent: agent, Thinking: []shirabe.Thought{}, ToolCalls: []shirabe.ToolCall{}, Pending: []shirabe.Pending{},
		Checks: []shirabe.Check{}, Citations: []shirabe.Citation{}, Steps: []shirabe.Step{},
	}
	switch exitCode(err) {
	case exitDone:
		res.Status = shirabe.StatusDone
	case exitWaiting:
		res.Status = shirabe.StatusWaiting
	case exitRefused:
		res.Status, res.Reason = shirabe.StatusRefused, message(err)
	case exitLimit:
		res.Status, res.Reason = shirabe.StatusLimit, "max_cost"
		if errors.Is(err, shirabe.ErrTimeout) {
			res.Reason = "timeout"
		}
	default:
		return failedResult(res, err)
	}
	return res
}

// failedResult describes a command that stopped outside its run, as when the
// store cannot be opened.
func failedResult(known *shirabe.Result, err error) *shirabe.Result {
	res := *cmp.Or(known, summaryResult("", nil))
	res.Status, res.Reason = shirabe.StatusFailed, message(err)
	if exitCode(err) == exitInterrupted {
		res.Status, res.Reason = shirabe.StatusCanceled, ""
	}
	return &res
}
