package disclose

import (
	"regexp"
	"sync"

	"github.com/shirabe-agent/shirabe"
)

// ReasonCode returns the stable name of why a run stopped short, or "" if it did not.
func ReasonCode(status shirabe.Status, reason string, outOfBudget bool) string {
	switch {
	case status == shirabe.StatusFailed:
		return FailureCode(reason)
	case status == shirabe.StatusLimit && outOfBudget:
		return "monthly_cap"
	case status == shirabe.StatusLimit:
		return reason
	case status == shirabe.StatusRefused:
		return "refused"
	}
	return ""
}

// FailureCode returns the stable name of the kind of a failure. It goes by the text,
// which is all that a journal holds, and only by the part that [Failure] lets pass.
func FailureCode(text string) string {
	for _, kind := range failureKinds() {
		if kind.start.MatchString(text) {
			return kind.code
		}
	}
	return "other"
}

type failureKind struct {
	code  string
	start *regexp.Regexp
}

// failureKinds are tried in order. An error in the middle of a stream has the status 200.
var failureKinds = sync.OnceValue(func() []failureKind {
	kind := func(code, start string) failureKind {
		return failureKind{code, regexp.MustCompile(`^(?:` + start + `)`)}
	}
	return []failureKind{
		kind("overloaded", `the API answered (529|503|\d+ overloaded_error)`),
		kind("rate_limited", `the API answered (429|\d+ rate_limit_error)`),
		kind("auth", `the API answered 40[123]`),
		kind("api_error", `the API answered (200|408|409|5\d\d)`),
		kind("rejected", `the API answered`),
		kind("unreachable", `cannot reach the API|the request broke off`),
		kind("canceled", `the run was cancelled`),
		kind("interrupted", `timeout|the run was handed over|the process stopped`),
		kind("agent_unavailable", `agent ".*" could not be built`),
		kind("lost_worker", `the run lost its worker`),
		kind("check_failed", `checking the answer`),
		kind("bad_answer", `the answer does not match|Claude gave an empty answer|two replies in a row`),
	}
})
