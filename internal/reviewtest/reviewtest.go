// Package reviewtest scripts the second pass of a review, for tests and benchmarks.
package reviewtest

import (
	"fmt"
	"strings"

	"github.com/shirabe-agent/shirabe/claudetest"
)

// IsSecondPass reports whether a request asks for verdicts on findings.
func IsSecondPass(r *claudetest.Request) bool {
	return strings.HasPrefix(r.Task(), "Try to refute the findings")
}

// Finding is one that a request shows.
type Finding struct{ ID, Text string }

// Findings returns those in a section of the task: "findings" or "earlier_findings".
func Findings(r *claudetest.Request, section string) (findings []Finding) {
	_, list, _ := strings.Cut(r.Task(), "\n<"+section+">")
	list, _, _ = strings.Cut(list, "\n</"+section+">")
	for _, shown := range strings.Split(list, "\n<finding id=\"")[1:] {
		id, text, _ := strings.Cut(shown, `"`)
		findings = append(findings, Finding{id, text})
	}
	return findings
}

// Judge answers a second pass with what verdict makes of the text of each finding.
// If verdict is nil, they all stand.
func Judge(r *claudetest.Request, verdict func(text string) string) claudetest.Reply {
	var verdicts []string
	for _, f := range Findings(r, "findings") {
		given := "stands"
		if verdict != nil {
			given = verdict(f.Text)
		}
		verdicts = append(verdicts, fmt.Sprintf(`{"id":%q,"evidence":"As scripted.","verdict":%q}`, f.ID, given))
	}
	return claudetest.Say(`{"verdicts":[` + strings.Join(verdicts, ",") + `]}`)
}

// Upholding adds to a script a second pass that lets every finding stand.
func Upholding(script func(*claudetest.Request) claudetest.Reply) func(*claudetest.Request) claudetest.Reply {
	return func(r *claudetest.Request) claudetest.Reply {
		if IsSecondPass(r) {
			return Judge(r, nil)
		}
		return script(r)
	}
}
