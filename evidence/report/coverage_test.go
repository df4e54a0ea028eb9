package report_test

import (
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence/report"
	"github.com/shirabe-agent/shirabe/internal/coverage"
)

func TestWhatWasNotSearchedIsLearnedFromTheRun(t *testing.T) {
	record := coverage.Record{
		Unread: []coverage.Gap{{Path: "known.pdf", Reason: "encrypted"}, {Path: "late.pdf", Reason: "damaged"}},
		Folder: &coverage.Count{Searched: 5, Pending: 3},
	}
	res := &shirabe.Result{Text: "Nothing.", SubRuns: []*shirabe.Result{{ToolCalls: []shirabe.ToolCall{{Record: record.JSON()}}}}}
	got := report.Markdown(res, report.Options{Files: 9, Skipped: []report.Skip{{Path: "known.pdf", Reason: "encrypted"}}})
	for _, want := range []string{"Files searched: 5. Skipped: 2.", "3 more were still being indexed", "late.pdf — damaged"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in:\n%s", want, got)
		}
	}
}
