package server

import (
	"context"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/disclose"
	"github.com/shirabe-agent/shirabe/store"
)

// pageInput chooses a page of a list for which each run is read whole.
type pageInput struct {
	Limit int          `query:"limit" default:"100" minimum:"1" maximum:"100"`
	After store.Cursor `query:"after" doc:"The next of the page before."`
}

// page returns the runs that pass f, whose Limit must be set. If there are more, it
// also returns where the next page starts.
func (s *server) page(ctx context.Context, f store.Filter) (runs []shirabe.RunInfo, next store.Cursor, err error) {
	size := f.Limit
	f.Limit++ // The extra run shows whether there are more.
	runs, err = s.store.Runs(ctx, f)
	if err != nil || len(runs) <= size {
		return runs, "", err
	}
	return runs[:size], f.CursorAt(runs[size-1]), nil
}

type listInput struct {
	Status     shirabe.Status `query:"status" enum:"queued,running,interrupted,waiting,done,failed,limit,refused,canceled"`
	Agent      string         `query:"agent"`
	Search     string         `query:"q" doc:"Words that must all occur in the run's questions."`
	Until      time.Time      `query:"until" doc:"Only runs that began before this time."`
	HandedOver bool           `query:"handed_over" doc:"Only runs that the agent has passed to a person."`
	Limit      int            `query:"limit" default:"50" minimum:"1" maximum:"1000"`
	After      store.Cursor   `query:"after" doc:"The next of the page before."`
	Offset     int            `query:"offset" minimum:"0" maximum:"10000" doc:"How many runs to leave out. Unlike after, it can skip some when others leave the list."`
}

type listedRun struct {
	shirabe.RunInfo
	ReasonCode string `json:"reason_code,omitempty" doc:"As in a run, except that a stop at any cap is max_cost."`
}

type runList struct {
	Runs []listedRun  `json:"runs" nullable:"false"`
	More bool         `json:"more" doc:"Whether there is a further page."`
	Next store.Cursor `json:"next,omitempty" doc:"What to send as after, for that page."`
}

func (s *server) list(ctx context.Context, c caller, in *listInput) (*reply[runList], error) {
	runs, next, err := s.page(ctx, store.Filter{
		Owner: c.Tenant, Status: in.Status, Agent: in.Agent, Search: in.Search, Until: in.Until, HandedOver: in.HandedOver,
		After: in.After, Limit: in.Offset + in.Limit,
	})
	if err != nil {
		return nil, err
	}
	list := runList{Runs: []listedRun{}, More: next != "", Next: next}
	for _, run := range runs[min(in.Offset, len(runs)):] {
		run.Reason = disclose.Reason(run.Status, run.Reason)
		list.Runs = append(list.Runs, listedRun{run, disclose.ReasonCode(run.Status, run.Reason, false)})
	}
	return replyWith(list), nil
}
