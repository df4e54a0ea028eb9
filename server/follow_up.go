package server

import (
	"cmp"
	"context"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/limits"
	"github.com/shirabe-agent/shirabe/internal/spec"
	"github.com/shirabe-agent/shirabe/internal/storage"
)

type newMessage struct {
	Task        string   `json:"task" doc:"The next message."`
	MaxCost     float64  `json:"max_cost_usd,omitempty" exclusiveMinimum:"0" doc:"A higher cap on the whole run, up to the agent's."`
	Documents   []string `json:"documents,omitempty" maxItems:"100" doc:"Ids from /v1/uploads, to add to what the run has."`
	Collections []string `json:"collections,omitempty" maxItems:"20" doc:"Names from /v1/collections, to add to what the run has."`
}

type messageInput struct {
	ID   string `path:"id"`
	Key  string `header:"Idempotency-Key" maxLength:"255" doc:"For a day, the same request with this key is not answered again."`
	Wait wait   `query:"wait"`
	Body newMessage
}

func (s *server) followUp(ctx context.Context, c caller, in *messageInput) (*runReply, error) {
	request := struct {
		RunID   string
		Message newMessage
	}{in.ID, in.Body}
	id, err := s.once(ctx, c, in.Key, request, func(ctx context.Context) (string, error) {
		return in.ID, s.queueMessage(ctx, c, in.ID, &in.Body)
	})
	if err != nil {
		return nil, err
	}
	return s.accepted(ctx, c, id, in.Wait)
}

func (s *server) queueMessage(ctx context.Context, c caller, id string, message *newMessage) error {
	run, err := s.stoppedRun(ctx, c, id)
	if err != nil {
		return err
	}
	told, err := s.bringMore(ctx, run, message)
	if err != nil {
		return err
	}
	return s.carryOn(ctx, run, message.MaxCost, func(conversation *shirabe.Conversation, options ...shirabe.RunOption) error {
		options = append(options, told...)
		return s.Queue.Submit(storage.WithUploads(ctx, run.chosen.Documents), c.Tenant, conversation, message.Task, options...)
	})
}

type resumption struct {
	MaxCost float64 `json:"max_cost_usd,omitempty" exclusiveMinimum:"0" doc:"A higher cap on the whole run, up to the agent's."`
}

type resumeInput struct {
	ID   string `path:"id"`
	Wait wait   `query:"wait"`
	Body *resumption
}

func (s *server) resume(ctx context.Context, c caller, in *resumeInput) (*runReply, error) {
	run, err := s.stoppedRun(ctx, c, in.ID)
	if err != nil {
		return nil, err
	}
	newCap := cmp.Or(in.Body, new(resumption)).MaxCost
	if err := run.checkResumesUnder(newCap); err != nil {
		return nil, err
	}
	err = s.carryOn(ctx, run, newCap, func(conversation *shirabe.Conversation, options ...shirabe.RunOption) error {
		return s.Queue.Resume(ctx, c.Tenant, conversation, options...)
	})
	if err != nil {
		return nil, err
	}
	return s.accepted(ctx, c, run.ID, in.Wait)
}

// A stoppedRun is a run that nobody is working on, with what it takes to carry it on.
type stoppedRun struct {
	*shirabe.Result
	offered Agent
	chosen  *spec.Spec
	// allowed is the run's limits, lowered to what the operator now offers.
	allowed    shirabe.Limits
	highestCap float64
}

func (s *server) stoppedRun(ctx context.Context, c caller, id string) (*stoppedRun, error) {
	res, err := s.result(ctx, c, id, wait{})
	if err != nil {
		return nil, err
	}
	if !storage.Stopped(res.Status) {
		return nil, shirabe.ErrBusy
	}
	offered, chosen, err := s.Catalog.stored(res.Agent, res.Data)
	if err != nil {
		return nil, conflict(err)
	}
	ceilings := s.Catalog.ceilingsOf(offered).Limits
	return &stoppedRun{Result: res, offered: offered, chosen: chosen, allowed: limits.Lower(res.Limits, ceilings), highestCap: ceilings.MaxCost}, nil
}

// carryOn builds a run's agent again and calls queue with the run. A newCap of zero
// leaves the cap as it is.
func (s *server) carryOn(ctx context.Context, run *stoppedRun, newCap float64, queue func(*shirabe.Conversation, ...shirabe.RunOption) error) error {
	if err := s.Catalog.checkModel(run.chosen.Model); err != nil {
		return conflict(err)
	}
	if err := run.raiseCap(newCap); err != nil {
		return err
	}
	agent, release, err := s.Catalog.build(ctx, run.offered, run.Owner, run.chosen, nil)
	if err != nil {
		return err
	}
	defer release()
	left := run.allowed.MaxCost - run.spent()
	err = queue(agent.Conversation(run.ID), shirabe.WithLimits(run.allowed), shirabe.WithFunds(left), run.chosen.Stored())
	return run.blameCap(err)
}
