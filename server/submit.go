package server

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/limits"
	"github.com/shirabe-agent/shirabe/internal/pause"
	"github.com/shirabe-agent/shirabe/internal/spec"
	"github.com/shirabe-agent/shirabe/internal/storage"
)

// duplicateWait is how long a request waits for an earlier one with the same key to
// store its run.
const duplicateWait = 10 * time.Second

type newRun struct {
	Agent     string         `json:"agent" doc:"A name from /v1/agents."`
	Task      string         `json:"task"`
	Model     string         `json:"model,omitempty" doc:"One of those in /v1/agents."`
	Effort    shirabe.Effort `json:"effort,omitempty" enum:"low,medium,high,xhigh,max"`
	MaxCost   float64        `json:"max_cost_usd,omitempty" exclusiveMinimum:"0" doc:"The cap on the whole run. It defaults to the agent's, and cannot be higher."`
	Lang      string         `json:"lang,omitempty" pattern:"^[a-z]{2,3}(-[A-Za-z0-9]{2,8}){0,2}$" patternDescription:"a language code such as ja" doc:"The language of the answer. It defaults to the task's."`
	Documents []string       `json:"documents,omitempty" maxItems:"100" doc:"Ids from /v1/uploads."`
	Web       bool           `json:"web,omitempty" doc:"For research: use the web as well as the documents."`
	Customer  string         `json:"customer,omitempty" maxLength:"255" doc:"Who the messages come from. MCP servers are told, and Claude is not."`
}

type startInput struct {
	Key  string `header:"Idempotency-Key" maxLength:"255" doc:"For a day, the same request with this key gets the same run."`
	Wait wait   `query:"wait"`
	Body newRun
}

func (s *server) start(ctx context.Context, c caller, in *startInput) (*runReply, error) {
	a, chosen, err := s.specFor(ctx, c, &in.Body)
	if err != nil {
		return nil, err
	}
	id, err := s.submit(ctx, c, a, chosen, in)
	if err != nil {
		return nil, err
	}
	out, err := s.accepted(ctx, c, id, in.Wait)
	if err == nil {
		out.Location = "runs/" + id
	}
	return out, err
}

// specFor checks a request against what the operator allows.
func (s *server) specFor(ctx context.Context, c caller, req *newRun) (Agent, *spec.Spec, error) {
	a, err := s.Catalog.find(req.Agent)
	if err != nil {
		return a, nil, err
	}
	if err := s.Catalog.checkModel(req.Model); err != nil {
		return a, nil, err
	}
	if err := s.Catalog.checkCost(a, req.MaxCost); err != nil {
		return a, nil, err
	}
	if len(req.Documents) > 0 && !a.Documents {
		return a, nil, shirabe.Invalid("the agent %q does not read documents; leave them out, or use another", a.Name)
	}
	documents, err := s.documents(ctx, c.Tenant, req.Documents)
	if err != nil {
		return a, nil, err
	}
	settings := spec.Settings{Model: req.Model, Effort: req.Effort, Lang: req.Lang, Web: req.Web}
	settings.MaxCost = cmp.Or(req.MaxCost, s.Catalog.ceiling(a))
	chosen := spec.NewServed(settings, documents)
	chosen.Customer = req.Customer
	return a, &chosen, nil
}

// submit queues a new run, unless the request's key already has one.
func (s *server) submit(ctx context.Context, c caller, a Agent, chosen *spec.Spec, in *startInput) (id string, err error) {
	// It goes on if the caller leaves, so that no key or document is left half
	// bound, and ends well before its claim on the key could pass to another.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storage.KeyClaimLife/2)
	defer cancel()
	agent, release, err := s.Catalog.build(ctx, a, c.Tenant, chosen, nil)
	if err != nil {
		return "", err
	}
	defer release()
	run := agent.NewConversation()
	if in.Key != "" {
		if id, err := s.claim(ctx, c, in, run.ID()); err != nil || id != run.ID() {
			return id, err
		}
	}
	if err := s.Queue.Submit(ctx, c.Tenant, run, in.Body.Task, chosen.Stored(), chosen.Today()); err != nil {
		if in.Key != "" {
			_ = s.parts.RequestKeys.Release(ctx, run.ID()) // or else the claim runs out
		}
		return "", err
	}
	return run.ID(), s.parts.Uploads.Use(ctx, run.ID(), chosen.Documents)
}

// claim returns ours if the key is new, and otherwise the id of its stored run.
func (s *server) claim(ctx context.Context, c caller, in *startInput, ours string) (string, error) {
	// The request is hashed as it was understood, so that spacing and order do not count.
	request, err := json.Marshal(in.Body)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(request)
	key := storage.RequestKey{Tenant: c.Tenant, Name: in.Key, Request: hex.EncodeToString(sum[:]), RunID: ours}
	deadline := time.Now().Add(duplicateWait)
	for delay := 5 * time.Millisecond; ; delay = min(2*delay, time.Second) {
		id, err := s.parts.RequestKeys.Claim(ctx, key)
		if err != nil || id == ours {
			return id, err
		}
		if _, err := s.store.Run(ctx, id); !errors.Is(err, shirabe.ErrNoRun) {
			return id, err
		}
		if time.Now().After(deadline) || pause.For(ctx, delay) != nil {
			return "", huma.Error409Conflict("an earlier request with this idempotency key has not finished; try again in a minute")
		}
	}
}

type newMessage struct {
	Task    string  `json:"task" doc:"The next message."`
	MaxCost float64 `json:"max_cost_usd,omitempty" exclusiveMinimum:"0" doc:"A new cap on the whole run, up to the agent's."`
}

type messageInput struct {
	ID   string `path:"id"`
	Wait wait   `query:"wait"`
	Body newMessage
}

func (s *server) followUp(ctx context.Context, c caller, in *messageInput) (*runReply, error) {
	res, err := s.result(ctx, c, in.ID, wait{})
	switch {
	case err != nil:
		return nil, err
	case !storage.Stopped(res.Status):
		return nil, shirabe.ErrBusy
	}
	// The operator may offer less than when the run began.
	a, chosen, err := s.Catalog.stored(res.Agent, res.Data)
	if err != nil {
		return nil, conflict(err)
	}
	if err := s.Catalog.checkModel(chosen.Model); err != nil {
		return nil, conflict(err)
	}
	if err := s.Catalog.checkCost(a, in.Body.MaxCost); err != nil {
		return nil, err
	}
	allowed := limits.Lower(res.Limits, s.Catalog.ceilingsOf(a).Limits)
	allowed.MaxCost = cmp.Or(in.Body.MaxCost, allowed.MaxCost)
	chosen.MaxCost = allowed.MaxCost

	agent, release, err := s.Catalog.build(ctx, a, c.Tenant, chosen, nil)
	if err != nil {
		return nil, err
	}
	err = s.Queue.Submit(ctx, c.Tenant, agent.Conversation(res.ID), in.Body.Task, shirabe.WithLimits(allowed), chosen.Stored(), chosen.Today())
	release()
	if err != nil {
		return nil, err
	}
	return s.accepted(ctx, c, res.ID, in.Wait)
}
