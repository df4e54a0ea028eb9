package server

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/pause"
	"github.com/shirabe-agent/shirabe/store"
)

// decisionWait is how long a decision waits for a worker to let go of its run.
const decisionWait = 5 * time.Minute

type newDecision struct {
	CallID    string `json:"call_id" minLength:"1" doc:"The id of a call in the run's pending."`
	Approve   bool   `json:"approve"`
	Reason    string `json:"reason,omitempty" maxLength:"4000" doc:"Claude is told this if the call is denied."`
	InputHash string `json:"input_hash,omitempty" doc:"That of the pending call, to prove which input was shown."`
}

type decisionInput struct {
	ID   string `path:"id"`
	Wait wait   `query:"wait"`
	Body newDecision
}

func (s *server) decide(ctx context.Context, c caller, in *decisionInput) (*runReply, error) {
	run, err := s.result(ctx, c, in.ID, wait{})
	if err != nil {
		return nil, err
	}
	// A worker would fail a run that it cannot build, such as one of the command line's.
	if _, _, err := s.Catalog.stored(run.Agent, run.Data); err != nil {
		return nil, conflict(err)
	}
	d := shirabe.Decision{CallID: in.Body.CallID, Approve: in.Body.Approve, Reason: in.Body.Reason, InputHash: in.Body.InputHash, By: c.signature()}
	i := slices.IndexFunc(run.Pending, func(p shirabe.Pending) bool { return p.ID == d.CallID })
	if i >= 0 && d.InputHash == "" {
		// The call may begin and wait again before this decision has its turn.
		d.InputHash = run.Pending[i].InputHash
	}
	err = s.Queue.Decide(ctx, run.ID, d)
	if errors.Is(err, shirabe.ErrBusy) && i >= 0 {
		err = s.decideInTurn(ctx, c, run.ID, d)
	}
	if err != nil {
		return nil, conflict(err)
	}
	return s.accepted(ctx, c, run.ID, in.Wait)
}

// decideInTurn stores a decision once the run is free. When several calls wait, a
// worker may be acting on the decision about another.
func (s *server) decideInTurn(ctx context.Context, c caller, runID string, d shirabe.Decision) error {
	waiting, leave := s.longRequests.begin(ctx, c)
	defer leave()
	waiting, cancel := context.WithTimeout(waiting, decisionWait)
	defer cancel()
	for delay := 20 * time.Millisecond; pause.For(waiting, delay) == nil; delay = min(2*delay, time.Second) {
		if err := s.Queue.Decide(ctx, runID, d); !errors.Is(err, shirabe.ErrBusy) {
			return err
		}
	}
	if errors.Is(context.Cause(waiting), store.ErrNoToken) {
		return errRevoked()
	}
	return shirabe.ErrBusy
}

// approval is a run that waits, with only what it takes to decide.
type approval struct {
	RunID   string            `json:"run_id"`
	Agent   string            `json:"agent"`
	Task    string            `json:"task" doc:"The start of the first question."`
	Message string            `json:"message" doc:"The start of the message that led to the calls."`
	Since   time.Time         `json:"since"`
	Pending []shirabe.Pending `json:"pending" nullable:"false"`
}

type approvalList struct {
	Approvals []approval   `json:"approvals" nullable:"false"`
	Total     int          `json:"total" doc:"How many runs wait, on all pages."`
	More      bool         `json:"more" doc:"Whether there is a further page."`
	Next      store.Cursor `json:"next,omitempty" doc:"What to send as after, for that page."`
}

func (s *server) approvals(ctx context.Context, c caller, in *pageInput) (*reply[approvalList], error) {
	waiting := store.Filter{Owner: c.Tenant, Status: shirabe.StatusWaiting, LongestUnchanged: true, After: in.After, Limit: in.Limit}
	runs, next, err := s.page(ctx, waiting)
	if err != nil {
		return nil, err
	}
	list := approvalList{Approvals: []approval{}, More: next != "", Next: next}
	for _, run := range runs {
		res, err := shirabe.ReadResult(ctx, s.store, run.ID)
		switch {
		case errors.Is(err, shirabe.ErrNoRun): // deleted just now
		case err != nil:
			return nil, err
		case len(res.Pending) > 0:
			list.Approvals = append(list.Approvals, approval{
				RunID: run.ID, Agent: run.Agent, Task: run.Task, Message: abridge(res.Task), Since: run.Updated, Pending: res.Pending,
			})
		}
	}
	list.Total, err = s.store.Count(ctx, waiting)
	return replyWith(list), err
}

// abridge keeps a message short enough for a list that is fetched every few seconds.
func abridge(message string) string {
	const maxBytes = 4000
	if len(message) <= maxBytes {
		return message
	}
	return strings.ToValidUTF8(message[:maxBytes], "") + "…"
}
