// Package disclose cuts the text of a failure down to what a tenant may be told.
package disclose

import (
	"regexp"
	"strings"
	"sync"

	"github.com/shirabe-agent/shirabe"
)

// Failure returns as much of the text of a failure as a tenant may be told.
// The whole can name the API's host, a proxy, a path or the state of the
// operator's account, so only beginnings that are known to do none of that pass.
func Failure(text string) string {
	const inLog = "; the server's log has the cause"
	switch public := publicPart().FindString(text); public {
	case text:
		return text
	case "":
		return "something failed" + inLog
	default:
		return public + inLog
	}
}

var publicPart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?s:` + strings.Join([]string{
		`the API answered \d+( [a-z_]+_error)?`,
		`cannot reach the API`,
		`the request broke off`,
		`checking the answer`,
		`stopped at the [a-z ]+`, // this and the next are why a sub-agent gave no answer
		`Claude refused( \(\w+\))?`,
		`the run lost its worker more than \d+ times`,
		`agent ".*" could not be built: .*`, // the words of Config.Agent
		`the answer does not match the output schema.*`,
		`Claude gave an empty answer twice`,
		`two replies in a row stopped with \w+`,
		`(the run was cancelled|timeout|the run was handed over|the process stopped during the request)$`, // what cuts a request off
	}, "|") + `)`)
})

// Reason is [Failure] for the reason of a run, which is a name and
// not a text unless the run failed.
func Reason(status shirabe.Status, reason string) string {
	if status != shirabe.StatusFailed {
		return reason
	}
	return Failure(reason)
}
