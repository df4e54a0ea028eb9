package shirabe

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/wire"
)

// An Exchange is a message and the text that answered it.
type Exchange struct {
	Task string `json:"task"`
	Text string `json:"text,omitempty"`
}

// Continuing starts a new run where an earlier one left off, as when that has used
// its cap. Claude is told the latest of its messages and answers, about 32 KB of
// them. It is not given the earlier sources, so what it cites it must read again.
//
// The option is only for the first message of a run.
func Continuing(earlier *Result) RunOption {
	return func(in *input) { in.carried = carry(earlier) }
}

// A continued run is told this much of the earlier one, which costs a few cents.
const (
	maxCarriedBytes  = 32_000
	maxCarriedTask   = 4000
	maxCarriedAnswer = 12_000
)

const carriedNote = "This conversation goes on from the messages below. Your answers in them are not sources: " +
	"read again whatever you want to cite.\n"

// carry returns the fact that tells a new run of an earlier one.
func carry(earlier *Result) *carried {
	all := slices.Clone(earlier.Carried)
	for _, res := range append(earlier.Earlier(), earlier) {
		all = append(all, Exchange{Task: abridge(res.Task, maxCarriedTask), Text: abridge(res.Text, maxCarriedAnswer)})
	}
	first, size := len(all), 0
	for first > 0 {
		size += len(all[first-1].Task) + len(all[first-1].Text)
		if size > maxCarriedBytes {
			break
		}
		first--
	}

	var text strings.Builder
	text.WriteString(carriedNote)
	if first > 0 {
		text.WriteString("Still earlier messages are left out.\n")
	}
	for _, e := range all[first:] {
		fmt.Fprintf(&text, "\n<earlier_message>\n%s\n</earlier_message>\n<your_answer>\n%s\n</your_answer>\n", e.Task, e.Text)
	}
	return &carried{content: textContent(text.String()), From: earlier.ID, Exchanges: all[first:], Private: earlier.SawPrivate}
}

func abridge(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	return wire.Clip(text, maxBytes) + " […]"
}
