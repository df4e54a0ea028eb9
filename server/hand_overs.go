package server

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/spec"
	"github.com/shirabe-agent/shirabe/store"
)

// handOver is a run that was passed to a person, with what they need to take it up.
type handOver struct {
	RunID    string          `json:"run_id"`
	Agent    string          `json:"agent,omitempty"`
	Customer string          `json:"customer,omitempty"`
	Task     string          `json:"task,omitempty" doc:"The start of the first question."`
	Message  string          `json:"message,omitempty" doc:"The start of the latest message."`
	Since    time.Time       `json:"since,omitzero"`
	Input    json.RawMessage `json:"input,omitempty" doc:"That of the call which handed the run over. The support agent's has a reason and a summary."`
	Closed   store.Closing   `json:"closed,omitzero" doc:"Set once a person has dealt with it."`
}

type handOverList struct {
	HandOvers []handOver   `json:"hand_overs" nullable:"false"`
	Total     int          `json:"total" doc:"How many there are, on all pages."`
	More      bool         `json:"more" doc:"Whether there is a further page."`
	Next      store.Cursor `json:"next,omitempty" doc:"What to send as after, for that page."`
}

type handOversInput struct {
	State store.HandOverState `query:"state" enum:"open,closed" default:"open" doc:"Open ones come longest wait first, and closed ones newest first."`
	Limit int                 `query:"limit" default:"100" minimum:"1" maximum:"100"`
	After store.Cursor        `query:"after" doc:"The next of the page before."`
}

func (s *server) handOvers(ctx context.Context, c caller, in *handOversInput) (*reply[handOverList], error) {
	filter := store.Filter{Owner: c.Tenant, HandOver: in.State, LongestUnchanged: in.State == store.HandOverOpen, After: in.After, Limit: in.Limit}
	runs, next, err := s.page(ctx, filter)
	if err != nil {
		return nil, err
	}
	list := handOverList{HandOvers: []handOver{}, More: next != "", Next: next}
	for _, run := range runs {
		h, err := s.handOverOf(ctx, run)
		switch {
		case errors.Is(err, shirabe.ErrNoRun): // deleted just now
		case err != nil:
			return nil, err
		default:
			list.HandOvers = append(list.HandOvers, h)
		}
	}
	list.Total, err = s.store.Count(ctx, filter)
	return replyWith(list), err
}

func (s *server) handOverOf(ctx context.Context, run shirabe.RunInfo) (handOver, error) {
	res, err := shirabe.ReadResult(ctx, s.store, run.ID)
	if err != nil {
		return handOver{}, err
	}
	chosen, _ := spec.Decode(res.Data) // The run of another program has no customer.
	h := handOver{RunID: run.ID, Agent: run.Agent, Customer: chosen.Customer, Task: run.Task, Message: abridge(res.Task)}
	for _, call := range res.ToolCalls {
		if call.HandedOver {
			h.Since = call.At
			h.Input = call.Input
		}
	}
	h.Closed, err = s.store.HandOverClosing(ctx, run.ID)
	return h, err
}

type handOverChange struct {
	Closed bool `json:"closed" doc:"Whether a person has dealt with it."`
}

type setHandOverInput struct {
	ID   string `path:"id"`
	Body handOverChange
}

func (s *server) setHandOver(ctx context.Context, c caller, in *setHandOverInput) (*reply[handOver], error) {
	run, err := s.ownRun(ctx, c, in.ID)
	if err != nil {
		return nil, err
	}
	if in.Body.Closed {
		err = s.store.CloseHandOver(ctx, run.ID, c.signature())
	} else {
		err = s.store.ReopenHandOver(ctx, run.ID)
	}
	if err != nil {
		return nil, conflict(err)
	}
	if !slices.Contains(c.Rights, store.RightRead) {
		return replyWith(handOver{RunID: run.ID}), nil
	}
	h, err := s.handOverOf(ctx, run)
	return replyWith(h), err
}
