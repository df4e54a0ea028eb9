package server

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/classify"
	"github.com/shirabe-agent/shirabe/internal/allowance"
	"github.com/shirabe-agent/shirabe/models"
)

// classifyTime keeps a caller who waits from waiting through every retry.
const classifyTime = time.Minute

// labelChoice is a label, or only its name.
type labelChoice classify.Label

func (l *labelChoice) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &l.Name)
	}
	return json.Unmarshal(data, (*classify.Label)(l))
}

func (labelChoice) Schema(r huma.Registry) *huma.Schema {
	return &huma.Schema{OneOf: []*huma.Schema{{Type: huma.TypeString}, r.Schema(reflect.TypeFor[classify.Label](), true, "")}}
}

type classification struct {
	Text   string              `json:"text"`
	Labels []labelChoice       `json:"labels" doc:"Names, or objects with a name, a description and examples. The label other is always offered."`
	Fields map[string][]string `json:"fields,omitempty" doc:"Further questions, each with its values, such as {\"urgent\": [\"yes\", \"no\"]}."`
	Model  string              `json:"model,omitempty" doc:"The only model to ask. By default a cheap one answers, and a stronger one where that is in doubt."`
}

// classify stores nothing and takes no turn in the queue.
func (s *server) classify(ctx context.Context, c caller, in *struct{ Body classification }) (*reply[classify.Answer], error) {
	cfg, err := s.Catalog.classifier(&in.Body)
	if err != nil {
		return nil, err
	}
	classifier, err := classify.New(cfg)
	if err != nil {
		return nil, err
	}
	budget := s.Queue.Budget(c.Tenant).Sub(cfg.Agent.MaxCost)
	answer, err := classifier.One(ctx, in.Body.Text, shirabe.Interactive(), shirabe.WithOwner(c.Tenant), shirabe.WithBudget(budget))
	switch {
	case answer.Label != "": // if only the second opinion failed, the first stands
		return replyWith(answer), nil
	case errors.Is(err, shirabe.ErrRefused):
		return nil, huma.Error422UnprocessableEntity(withoutPrefixes(err))
	case errors.Is(err, shirabe.ErrMaxCost):
		return nil, s.blameMonth(ctx, c.Tenant, cfg.Agent.MaxCost, err)
	case errors.Is(err, shirabe.ErrInvalid), ctx.Err() != nil:
		return nil, err
	}
	return nil, loggedProblem(ctx, http.StatusBadGateway, "Claude gave the server no answer", err)
}

// blameMonth names the tenant's month in err, if less is left of it than the cap
// on one classification.
func (s *server) blameMonth(ctx context.Context, tenant string, ownCap float64, err error) error {
	funds, readErr := allowance.Read(ctx, s.store, tenant)
	if readErr != nil || !funds.Capped() || funds.Left() >= ownCap {
		return err
	}
	return funds.Refuse(err)
}

// classifier uses only models that callers may pick.
func (c *Catalog) classifier(req *classification) (classify.Config, error) {
	base := &c.cfg.Base
	cfg := classify.Config{Agent: shirabe.Config{
		Model: req.Model, MaxCost: base.MaxCost, Timeout: classifyTime,
		Client: base.Client, Budget: base.Budget, Hooks: base.Hooks, Logger: base.Logger,
	}}
	if req.Model == "" && c.checkModel(classify.DefaultModel) != nil {
		cfg.Agent.Model = c.cfg.Models[0]
	}
	cfg.NoEscalation = cfg.Agent.Model != "" || c.checkModel(models.Default) != nil
	for _, l := range req.Labels {
		cfg.Labels = append(cfg.Labels, classify.Label(l))
	}
	for _, name := range slices.Sorted(maps.Keys(req.Fields)) {
		cfg.Fields = append(cfg.Fields, classify.Field{Name: name, Values: req.Fields[name]})
	}
	return cfg, c.checkModel(req.Model)
}
