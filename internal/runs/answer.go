package runs

import (
	"slices"

	"github.com/shirabe-agent/shirabe"
)

// HasAnswer reports whether the text of a run is an answer to its latest message,
// and not just a remark that Claude made on the way to one. A run that failed or
// was cancelled can have one, as when its check or its repair did not finish.
func HasAnswer(res *shirabe.Result) bool {
	switch res.Status {
	case shirabe.StatusDone, shirabe.StatusLimit:
		return true
	case shirabe.StatusWaiting:
		return false // the answer is given once the run has gone on
	}
	for _, step := range slices.Backward(res.Steps) {
		if step.Kind == shirabe.StepMessage {
			break
		}
		endsAnswer := step.Stop == "end_turn" || step.Stop == "stop_sequence" || step.Stop == "max_tokens"
		if endsAnswer && step.Text != "" {
			return res.Text != ""
		}
	}
	return false
}
