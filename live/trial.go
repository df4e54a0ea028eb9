package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/tidwall/gjson"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/models"
)

// maxTokens is the room in every reply. A compaction at low effort has the same.
const maxTokens = 16_000

// A trial is one case on one model, and what its requests showed.
type trial struct {
	suite *suite
	model models.Model
	// client, if set, is used in place of the suite's.
	client *shirabe.Client
	// modelRoom, if set, is the limit on a reply that the client's model table has.
	// The agent then has none of its own, so that it goes on from a reply that is cut.
	modelRoom int
	// note is what a case that passed found out.
	note string

	// usage and sent are those of the latest request that brought a reply.
	usage shirabe.Usage
	sent  []byte
	// lastErr is the error of the latest request, and rejection that of any
	// request that the API found invalid.
	lastErr, rejection error
}

// agent returns an agent on the trial's model, under the suite's cap.
func (t *trial) agent(cfg shirabe.Config) (*shirabe.Agent, error) {
	cfg.Client, cfg.Model = cmp.Or(t.client, t.suite.client), t.model.ID
	// The run's own cap must never be the one that binds.
	cfg.Budget, cfg.MaxCost = t.suite.budget, max(t.suite.maxCost, shirabe.DefaultMaxCost)
	cfg.MaxTokens, cfg.MaxTurns, cfg.Timeout = maxTokens, 8, 10*time.Minute
	if t.modelRoom > 0 {
		cfg.MaxTokens = 0
	}
	cfg.Hooks = shirabe.Hooks{BeforeRequest: t.needFullRoom, AfterRequest: t.record}
	return shirabe.New(cfg)
}

// connect gives the trial a client of its own.
func (t *trial) connect(config shirabe.ClientConfig) (err error) {
	t.client, err = shirabe.NewClient(config)
	return err
}

// noteEither ends a case in which the API was free to refuse a request. It notes
// the refusal or, if there was none, the given words.
func (t *trial) noteEither(accepted string) {
	t.note = accepted
	if t.rejection != nil {
		t.note, t.rejection = t.rejection.Error(), nil
	}
}

// needFullRoom stops a request that was shrunk to fit the money left. It might
// lose its thinking or its summary, and the case would fail for the wrong reason.
func (t *trial) needFullRoom(_ context.Context, r shirabe.Request) error {
	if r.MaxTokens < cmp.Or(t.modelRoom, maxTokens) {
		return shirabe.ErrMaxCost
	}
	return nil
}

func (t *trial) record(_ context.Context, r shirabe.Request, spend shirabe.Spend, err error) {
	t.suite.cost += spend.Cost
	t.lastErr = err
	if refused, ok := errors.AsType[*shirabe.APIError](err); ok && refused.Status == http.StatusBadRequest {
		t.rejection = err
	}
	if err == nil && r.Kind == shirabe.StepReply {
		t.usage = spend.Usage
		t.sent, _ = io.ReadAll(r.Body()) // from memory
	}
}

// sentBack reports whether the API took a block of that type in the latest
// request, with the given field filled in.
func (t *trial) sentBack(blockType, field string) bool {
	for _, block := range gjson.GetBytes(t.sent, "messages.#.content|@flatten").Array() {
		if block.Get("type").Str == blockType && block.Get(field).Str != "" {
			return true
		}
	}
	return false
}
