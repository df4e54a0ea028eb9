package support

import (
	"context"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/shirabe-agent/shirabe"
)

// AmountOver holds a call whose amount is over limit, together with those of the
// tool's earlier calls in the conversation, so that splitting gains nothing. For a
// limit across conversations, ask your records in [shirabe.NeedsApprovalIf].
//
// The field is a JSON name, or a path such as "refund.amount". An amount that is
// missing, negative or not a number holds the call too.
func AmountOver(field string, limit float64) shirabe.ToolOption {
	return shirabe.NeedsApprovalIf(func(ctx context.Context, input json.RawMessage) bool {
		res, err := shirabe.SoFar(ctx)
		if err != nil {
			return true
		}
		total := amount(input, field) + amountSoFar(res, shirabe.CallFrom(ctx), field)
		const slack = 1e-9 // 0.1 and 0.2 are not over 0.3
		return !(total <= limit+slack)
	})
}

// Unless holds a call unless its field has one of the values. It suits a tool
// that does several things, of which only some are harmless. The field is as in
// [AmountOver].
func Unless(field string, values ...string) shirabe.ToolOption {
	return shirabe.NeedsApprovalIf(func(_ context.Context, input json.RawMessage) bool {
		value := lookUp(input, field)
		return !value.Exists() || !slices.Contains(values, value.String())
	})
}

// amount is infinite if it cannot be read.
func amount(input json.RawMessage, field string) float64 {
	n, err := strconv.ParseFloat(lookUp(input, field).String(), 64)
	if err != nil || n < 0 || math.IsNaN(n) {
		return math.Inf(1)
	}
	return n
}

// amountSoFar counts every call that began: one that ended in an error, such as a
// lost connection, may still have paid.
func amountSoFar(res *shirabe.Result, current *shirabe.Call, field string) (total float64) {
	for _, c := range res.ToolCalls {
		began := c.Outcome == shirabe.OutcomeRan || c.Outcome == shirabe.OutcomeUnknown
		if began && c.Name == current.Name && c.ID != current.ID {
			total += amount(c.Input, field)
		}
	}
	for _, sub := range res.SubRuns {
		total += amountSoFar(sub, current, field)
	}
	return total
}

// lookUp finds nothing if a name occurs twice, in any case, since the tool might
// read the other one.
func lookUp(input json.RawMessage, field string) gjson.Result {
	at := gjson.ParseBytes(input)
	for name := range strings.SplitSeq(field, ".") {
		var found []gjson.Result
		for key, value := range at.ForEach {
			if strings.EqualFold(key.Str, name) {
				found = append(found, value)
			}
		}
		if len(found) != 1 {
			return gjson.Result{}
		}
		at = found[0]
	}
	return at
}
