package output

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/term"
)

// CallLabel is a tool's name and the first values of its input.
func CallLabel(name string, input json.RawMessage) string {
	const mostValues = 3
	words := []string{name}
	gjson.ParseBytes(input).ForEach(func(_, value gjson.Result) bool {
		words = append(words, term.Clip(value.String(), 200))
		return len(words) <= mostValues
	})
	return strings.Join(words, " ")
}

// DescribePending shows a held call with the whole of its input.
func DescribePending(p shirabe.Pending) string {
	why := "needs approval"
	if p.Why == shirabe.WhyOutcomeUnknown {
		why = "was interrupted and may have taken effect; approving runs it again"
	}
	if p.Reason != "" {
		why += ": " + p.Reason
	}
	return withInput(p.Name+" "+why, p)
}

// DescribeDecision shows a call that has just been decided on.
func DescribeDecision(p shirabe.Pending, d shirabe.Decision) string {
	switch {
	case !d.Approve:
		return withInput("Denied "+p.Name, p)
	case p.Why == shirabe.WhyOutcomeUnknown:
		return withInput("Approved a repeat of "+p.Name, p)
	}
	return withInput("Approved "+p.Name, p)
}

// withInput returns a heading and, below it, exactly what the call's tool gets.
func withInput(heading string, p shirabe.Pending) string {
	input := strings.NewReplacer("\n", " ", "\t", " ").Replace(term.EscapeJSON(p.InputText))
	return term.OneLine(heading) + "\n  " + input
}

// Verdict says what was decided on a call, and by whom.
func Verdict(d shirabe.Decision) string {
	by := cmp.Or(d.By, "someone")
	if d.Approve {
		return JoinKnown("approved by "+by, d.CallID)
	}
	return JoinKnown("denied by "+by, d.CallID, d.Reason)
}

// DecisionCommands returns the two commands that decide on a held call.
func DecisionCommands(runID string, p shirabe.Pending) string {
	return fmt.Sprintf("  shirabe approve %[1]s %[2]s\n  shirabe deny %[1]s %[2]s", runID, ShellWord(p.ID))
}

// ShellWord quotes s if a shell would read it as more than a word.
func ShellWord(s string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."
	if strings.Trim(s, plain) == "" {
		return s
	}
	return "'" + strings.ReplaceAll(term.OneLine(s), "'", `'\''`) + "'"
}
