package report

import (
	"slices"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/coverage"
	"github.com/shirabe-agent/shirabe/internal/runs"
)

// learnCoverage adds what the file tools found out during the run, since files
// are indexed while it goes on.
func (r *report) learnCoverage() {
	r.Skipped = slices.Clone(r.Skipped)
	var latest shirabe.ToolCall
	for run := range runs.Tree(r.res) {
		for _, call := range run.ToolCalls {
			record := coverage.Parse(call.Record)
			for _, gap := range record.Unread {
				if !slices.ContainsFunc(r.Skipped, func(s Skip) bool { return s.Path == gap.Path }) {
					r.Skipped = append(r.Skipped, Skip(gap))
				}
			}
			if record.Folder != nil && !call.At.Before(latest.At) {
				latest = call
				r.Files, r.pendingFiles = record.Folder.Searched, record.Folder.Pending
			}
		}
	}
}
