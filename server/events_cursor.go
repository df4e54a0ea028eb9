package server

import (
	"slices"
	"strconv"
	"strings"

	"github.com/shirabe-agent/shirabe"
)

// A cursor is how far a listener has got in a run and in each of its sub-runs
// that may yet go on. As text it is the id of an event: "12", or "12,abc:3"
// while the sub-run abc is at work. So a listener can go on at any server, and
// nothing that it has seen is read again.
type cursor []*track

// A track is one run's part of a cursor. The first is the top-level run's.
type track struct {
	id string
	// next is the first entry that the listener has not had.
	next int

	// parent and agent are known once the run has been found in the store.
	found         bool
	parent, agent string
	// replied is the entry of the last reply, before which live text is stale.
	replied int
}

// maxTracks is above any number of sub-agents that work at once.
const maxTracks = 1000

func newTrack(id string, next int) *track { return &track{id: id, next: next, replied: next - 1} }

// parseCursor reads an event's id. Empty text is the start of the run.
func parseCursor(runID, text string) (cursor, error) {
	if text == "" {
		text = "0"
	}
	var c cursor
	for part := range strings.SplitSeq(runID+":"+text, ",") {
		id, number, _ := strings.Cut(part, ":")
		next, err := strconv.ParseUint(number, 10, 31)
		if err != nil || !isRunID(id) || c.find(id) != nil || len(c) == maxTracks {
			return nil, shirabe.Invalid("Last-Event-ID is not the id of an event; send the last one as it came, or none to start again")
		}
		c = append(c, newTrack(id, int(next)))
	}
	return c, nil
}

func isRunID(id string) bool {
	return id != "" && strings.Trim(id, "abcdefghijklmnopqrstuvwxyz0123456789") == ""
}

func (c cursor) String() string {
	parts := []string{strconv.Itoa(c[0].next)}
	for _, t := range c[1:] {
		parts = append(parts, t.id+":"+strconv.Itoa(t.next))
	}
	return strings.Join(parts, ",")
}

func (c cursor) find(id string) *track {
	if i := slices.IndexFunc(c, func(t *track) bool { return t.id == id }); i >= 0 {
		return c[i]
	}
	return nil
}

// without returns a copy, so that a walk over c is not disturbed.
func (c cursor) without(t *track) cursor {
	return slices.DeleteFunc(slices.Clone(c), func(other *track) bool { return other == t })
}
