package triage

import (
	"encoding/json"

	"github.com/shirabe-agent/shirabe"
)

// Searches says how far duplicates were looked for.
type Searches struct {
	// Made counts all the searches, including those in Partial and Failed.
	Made int `json:"made"`
	// Partial holds the queries that reached only the downloaded issues, which are
	// the backlog and the newest of the rest.
	Partial []string `json:"partial,omitempty"`
	// Failed counts those that gave no result.
	Failed int `json:"failed,omitempty"`
}

// add counts the searches of one part.
func (s *Searches) add(part *shirabe.Result) {
	for _, call := range part.ToolCalls {
		if call.Name != searchName {
			continue
		}
		s.Made++
		var record searchRecord
		switch {
		case call.IsError || call.Outcome != shirabe.OutcomeRan:
			s.Failed++
		case json.Unmarshal(call.Record, &record) == nil && record.Partial:
			s.Partial = append(s.Partial, record.Query)
		}
	}
}
