package shirabe

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/shirabe-agent/shirabe/internal/sdk"
	"github.com/shirabe-agent/shirabe/internal/wire"
	"github.com/shirabe-agent/shirabe/models"
)

// lookupTimeout limits the free requests that only inform a run.
const lookupTimeout = 30 * time.Second

// model returns the rules of a model. For one that the table lacks it asks the
// Models API; if that cannot say, the table's stand-ins are used, and the first
// request shows whether the model exists.
func (c *Client) model(ctx context.Context, id string) models.Model {
	m, known := c.cfg.Models.Lookup(id)
	if known || !c.has(FeatureModelsAPI) {
		return m
	}
	c.mu.Lock()
	learnt, ok := c.learnt[id]
	c.mu.Unlock()
	if ok {
		return learnt
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	var body []byte
	err := c.sdk.Get(ctx, "v1/models/"+url.PathEscape(id), nil, &body)
	if refused, _ := sdk.Refusal(err); err != nil && (refused == nil || refused.StatusCode != http.StatusNotFound) {
		return m
	}
	m = withCapabilities(m, gjson.ParseBytes(body))
	c.mu.Lock()
	defer c.mu.Unlock()
	c.learnt[id] = m
	return m
}

func withCapabilities(m models.Model, info gjson.Result) models.Model {
	m.ContextWindow = cmp.Or(int(info.Get("max_input_tokens").Int()), m.ContextWindow)
	m.MaxOutput = cmp.Or(int(info.Get("max_tokens").Int()), m.MaxOutput)
	can := info.Get("capabilities")
	if !can.IsObject() {
		return m
	}
	supported := func(group string, names ...string) []string {
		return slices.DeleteFunc(names, func(name string) bool { return !can.Get(group + name + ".supported").Bool() })
	}
	m.Thinking = supported("thinking.types.", "adaptive", "enabled", "disabled", "between_tools")
	m.Efforts = supported("effort.", "low", "medium", "high", "xhigh", "max")
	m.StructuredOutput = can.Get("structured_outputs.supported").Bool()
	m.CompactThreshold = can.Get("context_management.compact_20260112.supported").Bool()
	if len(m.Thinking) == 0 {
		m.Thinking = []string{string(ThinkingOff)}
	}
	return m
}

// countTokens asks the API for the size of blocks.
func (c *Client) countTokens(ctx context.Context, model string, blocks ...wire.Block) (int, error) {
	if !c.has(FeatureTokenCounting) {
		return 0, errors.ErrUnsupported
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	request := `{"model":` + wire.Quote(model) + `,"messages":[{"role":"user","content":` + wire.Join(blocks) + `}]}`
	var body []byte
	if err := c.sdk.Post(ctx, "v1/messages/count_tokens", []byte(request), &body); err != nil {
		return 0, err
	}
	if n := gjson.GetBytes(body, "input_tokens").Int(); n > 0 {
		return int(n), nil
	}
	return 0, wire.ErrMalformed
}
