package server

import (
	"cmp"
	"context"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/spec"
	"github.com/shirabe-agent/shirabe/internal/storage"
)

type newRun struct {
	Agent       string         `json:"agent" doc:"A name from /v1/agents."`
	Task        string         `json:"task"`
	Model       string         `json:"model,omitempty" doc:"One of those in /v1/agents."`
	Effort      shirabe.Effort `json:"effort,omitempty" enum:"low,medium,high,xhigh,max"`
	MaxCost     float64        `json:"max_cost_usd,omitempty" exclusiveMinimum:"0" doc:"The cap on the whole run. It defaults to the agent's, and cannot be higher."`
	Lang        string         `json:"lang,omitempty" pattern:"^[a-z]{2,3}(-[A-Za-z0-9]{2,8}){0,2}$" patternDescription:"a language code such as ja" doc:"The language of the answer. It defaults to the task's."`
	Documents   []string       `json:"documents,omitempty" maxItems:"100" doc:"Ids from /v1/uploads."`
	Collections []string       `json:"collections,omitempty" maxItems:"20" doc:"Names from /v1/collections."`
	Web         bool           `json:"web,omitempty" doc:"For research: use the web as well as the documents."`
	Customer    string         `json:"customer,omitempty" maxLength:"255" doc:"Who the messages come from. MCP servers are told, and Claude is not."`
	Continues   string         `json:"continues,omitempty" doc:"A run of the same agent that has ended. The new run is told its questions and answers, and has its documents and choices."`
}

type startInput struct {
	Key  string `header:"Idempotency-Key" maxLength:"255" doc:"For a day, the same request with this key gets the same run."`
	Wait wait   `query:"wait"`
	Body newRun
}

func (s *server) start(ctx context.Context, c caller, in *startInput) (*runReply, error) {
	id, err := s.once(ctx, c, in.Key, in.Body, func(ctx context.Context) (string, error) {
		return s.submit(ctx, c, &in.Body)
	})
	if err != nil {
		return nil, err
	}
	out, err := s.accepted(ctx, c, id, in.Wait)
	if err == nil {
		out.Location = "runs/" + id
	}
	return out, err
}

// submit queues a new run.
func (s *server) submit(ctx context.Context, c caller, req *newRun) (id string, err error) {
	a, chosen, err := s.specFor(req)
	if err != nil {
		return "", err
	}
	var options []shirabe.RunOption
	var earlier *shirabe.Result
	if req.Continues != "" {
		earlier, err = s.inherit(ctx, c, req, chosen)
		if err != nil {
			return "", err
		}
		options = append(options, shirabe.Continuing(earlier))
	}
	if _, err := s.bring(ctx, c.Tenant, a, chosen, req.Documents, req.Collections); err != nil {
		return "", err
	}
	agent, release, err := s.Catalog.build(ctx, a, c.Tenant, chosen, nil)
	if err != nil {
		return "", err
	}
	defer release()
	run := agent.NewConversation()
	options = append(options, chosen.Stored(), chosen.TodayWith(chosen.LanguageNote(earlier, req.Task)))
	if err := s.Queue.Submit(storage.WithUploads(ctx, chosen.Documents), c.Tenant, run, req.Task, options...); err != nil {
		return "", err
	}
	return run.ID(), nil
}

// specFor checks a request against what the operator allows.
func (s *server) specFor(req *newRun) (Agent, *spec.Spec, error) {
	a, err := s.Catalog.find(req.Agent)
	if err != nil {
		return a, nil, err
	}
	if err := s.Catalog.checkModel(req.Model); err != nil {
		return a, nil, err
	}
	if err := checkCeiling(req.MaxCost, s.Catalog.ceiling(a)); err != nil {
		return a, nil, err
	}
	settings := spec.Settings{Model: req.Model, Effort: req.Effort, Lang: req.Lang, Web: req.Web}
	settings.MaxCost = cmp.Or(req.MaxCost, s.Catalog.ceiling(a))
	chosen := spec.NewServed(settings, nil)
	chosen.Customer = req.Customer
	return a, &chosen, nil
}

// inherit adds to chosen what the run that a request continues had, and returns that run.
func (s *server) inherit(ctx context.Context, c caller, req *newRun, chosen *spec.Spec) (*shirabe.Result, error) {
	earlier, err := s.stoppedRun(ctx, c, req.Continues)
	if err != nil {
		return nil, err
	}
	had := earlier.chosen
	switch {
	case earlier.Status == shirabe.StatusWaiting:
		return nil, shirabe.ErrWaiting
	case earlier.Agent != req.Agent:
		return nil, shirabe.Invalid("the run to continue belongs to the agent %q, not %q", earlier.Agent, req.Agent)
	case req.Customer != "" && req.Customer != had.Customer:
		return nil, shirabe.Invalid("the run to continue is another customer's")
	}
	chosen.Model = cmp.Or(chosen.Model, had.Model)
	chosen.Effort = cmp.Or(chosen.Effort, had.Effort)
	chosen.Lang = cmp.Or(chosen.Lang, had.Lang)
	chosen.Web = chosen.Web || had.Web
	chosen.Customer = had.Customer
	chosen.Documents = had.Documents
	chosen.Collections = had.Collections
	return earlier.Result, s.Catalog.checkModel(chosen.Model)
}
