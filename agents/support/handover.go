package support

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/shirabe-agent/shirabe"
)

const handOverName = "hand_over"

// HandOver is Claude's note to the person who takes a conversation over.
type HandOver struct {
	Reason  string `json:"reason" jsonschema:"why a person is needed, in one sentence"`
	Summary string `json:"summary" jsonschema:"what the customer wants, what the records show and what has been done"`
}

// handOverTool only leaves a record. So a hold for doubt and risk, which is just
// when a person is needed, does not stop it.
func handOverTool() shirabe.Tool {
	return shirabe.NewTool(handOverName, "Pass this conversation to a member of staff. The customer does not see the input.",
		func(context.Context, HandOver) (shirabe.ToolResult, error) {
			const advice = "Recorded. Take no further action, and tell the customer that a person will take over."
			return shirabe.ToolResult{Text: advice, HandedOver: true}, nil
		}, shirabe.ReadOnly())
}

// HandOverOf returns the hand-over that Claude asked for since the customer's
// latest message, or nil.
func HandOverOf(res *shirabe.Result) *HandOver {
	before := 0
	for _, step := range res.Steps {
		if step.Kind == shirabe.StepMessage {
			before = step.Turn
		}
	}
	for _, c := range slices.Backward(res.ToolCalls) {
		h := new(HandOver)
		if c.Turn > before && c.Name == handOverName && c.Outcome == shirabe.OutcomeRan && !c.IsError && json.Unmarshal(c.Input, h) == nil {
			return h
		}
	}
	return nil
}
