package api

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

// lookupTimeout limits the requests in this file, which are free and only inform.
const lookupTimeout = 30 * time.Second

// DescribeModel returns the stand-in m with what the Models API says of id. It
// reports false if the API could not be asked. A model that the API does not
// have is no error: the first request for a reply will say so.
func (c *Client) DescribeModel(ctx context.Context, id string, m models.Model) (models.Model, bool) {
	info, err := c.getModel(ctx, id)
	if refused, _ := sdk.Refusal(err); err != nil && (refused == nil || refused.StatusCode != http.StatusNotFound) {
		return m, false
	}
	return withCapabilities(m, info), true
}

// Serves reports whether the Models API has a model that is in service.
func (c *Client) Serves(ctx context.Context, id string) bool {
	info, err := c.getModel(ctx, id)
	return err == nil && info.Get("id").Exists() && info.Get("lifecycle").Str != "retired"
}

func (c *Client) getModel(ctx context.Context, id string) (gjson.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	var body []byte
	err := c.sdk.Get(ctx, "v1/models/"+url.PathEscape(id), nil, &body)
	return gjson.ParseBytes(body), err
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
		m.Thinking = []string{"disabled"}
	}
	return m
}

// CountTokens asks for the size of a user's message that holds the blocks. If what
// answers is not the API, the error is [wire.ErrMalformed].
func (c *Client) CountTokens(ctx context.Context, model string, blocks ...wire.Block) (int, error) {
	limited, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	request := `{"model":` + wire.Quote(model) + `,"messages":[{"role":"user","content":` + wire.Join(blocks) + `}]}`
	var body []byte
	if err := c.sdk.Post(limited, "v1/messages/count_tokens", []byte(request), &body); err != nil {
		err = c.explain(ctx, err, model, nil)
		if broken, ok := errors.AsType[*connectionError](err); ok {
			broken.unsent = true // Nothing is billed, so the error is only about reaching the API.
		}
		return 0, err
	}
	tokens := gjson.GetBytes(body, "input_tokens").Int()
	if tokens <= 0 {
		return 0, wire.ErrMalformed
	}
	return int(tokens), nil
}
