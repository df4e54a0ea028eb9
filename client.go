package shirabe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/shirabe-agent/shirabe/internal/api"
	"github.com/shirabe-agent/shirabe/internal/pace"
	"github.com/shirabe-agent/shirabe/internal/telemetry"
	"github.com/shirabe-agent/shirabe/internal/wire"
	"github.com/shirabe-agent/shirabe/models"
)

// ClientConfig describes a connection to the API. The zero value reads the
// environment as the official SDK does.
type ClientConfig struct {
	// APIKey is the key. Empty means ANTHROPIC_API_KEY, or whichever credential
	// the SDK finds.
	APIKey string
	// BaseURL is where the Messages API is served, such as a gateway. Empty
	// means ANTHROPIC_BASE_URL, or the Claude API. If set, no key is required.
	BaseURL string
	// WorkspaceID names the workspace that requests act in, which a key that is
	// not tied to one workspace needs. Empty means ANTHROPIC_WORKSPACE_ID.
	WorkspaceID string
	// InferenceGeo says where Claude must run: "us", which costs a tenth more, or
	// "global". Empty leaves it to the workspace.
	InferenceGeo string
	// Platform reaches Claude through a cloud; see the packages under platform.
	// The environment is then not read.
	Platform Platform
	// Options are passed to the SDK last.
	Options []option.RequestOption
	// Models is the table of rules and prices. Nil means [models.Builtin].
	Models *models.Table

	// MaxRetries is how often a failed request is tried again. Zero means 8, and
	// a negative number none.
	MaxRetries int
	// Backoff is the longest wait before the first retry, unless the API names
	// one. It doubles each time, up to 30 seconds. Zero means half a second.
	Backoff time.Duration

	// TracerProvider and MeterProvider get the spans and metrics of the GenAI
	// conventions, with no content. Nil means OpenTelemetry's global ones.
	TracerProvider trace.TracerProvider
	MeterProvider  metric.MeterProvider
}

// Platform is a cloud that serves Claude.
type Platform struct {
	// Name is the gen_ai.provider.name of its spans, such as "aws.bedrock".
	Name string
	// Options route and sign the SDK's requests.
	Options []option.RequestOption
	// Lacks are the features that are never sent there.
	Lacks Feature
	// LacksStructuredOutput lists the models, by their ids in the model table,
	// that take no schema there. See [FeatureStructuredOutput].
	LacksStructuredOutput []string
	// MaxImageBytes limits one image as base64, and MaxRequestBytes a whole
	// request. Zero means the Claude API's limits, 10 MB and 128 MB.
	MaxImageBytes, MaxRequestBytes int
	// IsRegional, if set, reports whether requests for a model are kept to one region
	// or geography. The clouds charge a tenth more for that, and no reply shows it.
	IsRegional func(model string) bool
}

// Feature is a set of optional parts of the API.
type Feature uint

// The features that a [Platform] may lack.
const (
	FeatureThreads Feature = 1 << iota
	FeatureInlineTools
	FeatureOnDemandCompaction
	FeatureCacheDiagnostics
	FeatureWebSearch
	FeatureModelsAPI
	FeatureTokenCounting
	FeatureBatches
	// FeatureStructuredOutput is the API's own enforcement of schemas. Without it
	// Claude is shown the schema, and what it writes is validated as always.
	FeatureStructuredOutput
	// FeatureInferenceGeo is [ClientConfig.InferenceGeo].
	FeatureInferenceGeo
	// FeatureResumption continues a reply that was cut in a thought or a tool call.
	FeatureResumption
)

// APIError is an error that the API answered with. Its fields are:
//
//	Status    int    // the HTTP status: 200 for an error in the middle of a stream
//	Type      string // such as "rate_limit_error"
//	Code      string // narrows Type down, if the API gave one
//	Message   string
//	RequestID string
type APIError = api.Error

// Client is what runs share: connections, the pace of requests, and what has been
// learnt of the cache and the models. It is safe for concurrent use.
type Client struct {
	cfg       ClientConfig
	api       *api.Client
	telemetry *telemetry.Recorder
	cacheGate pace.Gate
	// keepAliveEvery is set by tests, which cannot wait four minutes.
	keepAliveEvery time.Duration

	// These remember what the API has refused, so that later runs do not ask again.
	refusesResumption atomic.Bool
	refusedSchemas    sync.Map // by schemasKey

	mu       sync.Mutex
	limiters map[string]*pace.Limiter
	// described has the models that the table lacks, as the API describes them.
	described map[string]models.Model
}

// NewClient returns a client. It sends nothing, and a missing key is reported
// by the first run, as [ErrNoCredentials].
func NewClient(cfg ClientConfig) (*Client, error) {
	if err := notNegative("Backoff", cfg.Backoff); err != nil {
		return nil, err
	}
	if cfg.InferenceGeo != "" && cfg.Platform.Lacks&FeatureInferenceGeo != 0 {
		return nil, invalid("%s takes no inference geography; choose where Claude runs by its region instead", cfg.Platform.Name)
	}
	cfg.Models = cmp.Or(cfg.Models, models.Builtin())
	transport, err := api.New(api.Config{
		APIKey:          cfg.APIKey,
		BaseURL:         cfg.BaseURL,
		WorkspaceID:     cfg.WorkspaceID,
		OnPlatform:      cfg.Platform.Name != "",
		PlatformOptions: cfg.Platform.Options,
		Options:         cfg.Options,
		MaxRetries:      cfg.MaxRetries,
		Backoff:         cfg.Backoff,
	})
	if err != nil {
		return nil, invalid("%w", err)
	}
	return &Client{
		cfg:       cfg,
		api:       transport,
		telemetry: telemetry.New(cmp.Or(cfg.Platform.Name, "anthropic"), cfg.TracerProvider, cfg.MeterProvider),
		limiters:  map[string]*pace.Limiter{},
		described: map[string]models.Model{},
	}, nil
}

// CheckCredentials returns [ErrNoCredentials] if a run would. It sends nothing,
// so it cannot tell whether a key is right.
func (c *Client) CheckCredentials() error {
	if !c.api.HasCredentials() {
		return ErrNoCredentials
	}
	return nil
}

// Probe finds out whether the API can be reached, takes the credentials and
// serves a model. It counts the tokens of one word, which is free, and does not
// try again.
//
// A refusal is an [*APIError]. On a platform with no free request, the error
// matches [errors.ErrUnsupported].
func (c *Client) Probe(ctx context.Context, model string) error {
	if err := c.CheckCredentials(); err != nil {
		return err
	}
	_, err := c.countTokens(ctx, model, wire.Text("Hello"))
	if errors.Is(err, wire.ErrMalformed) {
		return errors.New("shirabe: what answers at the base URL is not the Claude API; check it (ANTHROPIC_BASE_URL looks like https://api.anthropic.com)")
	}
	// A gateway may serve the Models API and not count tokens.
	refused, ok := errors.AsType[*APIError](err)
	if ok && refused.Status == http.StatusNotFound && c.has(FeatureModelsAPI) && c.api.Serves(ctx, model) {
		return nil
	}
	return err
}

// Models returns the client's table of rules and prices.
func (c *Client) Models() *models.Table { return c.cfg.Models }

func (c *Client) onPlatform() bool { return c.cfg.Platform.Name != "" }

// billsAbandoned reports whether a reply goes on being written, and billed, once
// its connection is lost. The Claude API stops, and a cloud does not.
func (c *Client) billsAbandoned() bool { return c.onPlatform() }

func (c *Client) has(f Feature) bool { return c.cfg.Platform.Lacks&f == 0 }

// limiter returns what paces a model and, on the Claude API, the others that
// share its rate limits.
func (c *Client) limiter(model string) *pace.Limiter {
	key := model
	if !c.onPlatform() {
		m, _ := c.cfg.Models.Lookup(model)
		key = cmp.Or(m.RateLimitGroup, model)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.limiters[key] == nil {
		c.limiters[key] = new(pace.Limiter)
	}
	return c.limiters[key]
}

// model returns the rules of a model. For one that the table lacks it asks the
// Models API; if that cannot say, the table's stand-ins are used, and the first
// request shows whether the model exists.
func (c *Client) model(ctx context.Context, id string) models.Model {
	m, known := c.cfg.Models.Lookup(id)
	if known || !c.has(FeatureModelsAPI) {
		return m
	}
	c.mu.Lock()
	described, ok := c.described[id]
	c.mu.Unlock()
	if ok {
		return described
	}
	m, ok = c.api.DescribeModel(ctx, id, m)
	if ok {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.described[id] = m
	}
	return m
}

func (c *Client) countTokens(ctx context.Context, model string, blocks ...wire.Block) (int, error) {
	if !c.has(FeatureTokenCounting) {
		return 0, fmt.Errorf("shirabe: %s has no request that is free: %w", c.cfg.Platform.Name, errors.ErrUnsupported)
	}
	return c.api.CountTokens(ctx, model, blocks...)
}

// enforces reports whether the API is expected to enforce a run's schemas.
func (c *Client) enforces(ctx context.Context, model string, start *started) bool {
	m := c.model(ctx, model)
	_, refused := c.refusedSchemas.Load(schemasKey(model, start))
	return m.StructuredOutput && c.has(FeatureStructuredOutput) && !refused &&
		!slices.Contains(c.cfg.Platform.LacksStructuredOutput, m.ID)
}

func schemasKey(model string, start *started) uint64 {
	key := maphash.Comparable(hashSeed, [2]string{model, start.Format})
	for _, tool := range start.Tools {
		key += maphash.String(hashSeed, tool.JSON)
	}
	return key
}

// bill prices a reply to a request for model, by the usage that the API reported.
// If the reply broke off, the output that arrived is estimated from its size.
func (c *Client) bill(model string, reply *wire.Reply, err error) Spend {
	isRegional := c.cfg.Platform.IsRegional != nil && c.cfg.Platform.IsRegional(model)
	if _, known := c.cfg.Models.Lookup(reply.Model); known {
		model = reply.Model
	}
	if !reply.Begun {
		return Spend{Model: model, Estimated: !api.Answered(err) && !api.Unsent(err)}
	}
	if !reply.Metered {
		reply.Usage.Output = max(reply.Usage.Output, reply.Streamed/4)
	}
	spend := Spend{Model: model, Usage: usageOf(reply.Usage)}
	if !reply.Free() {
		usage := reply.Usage
		if isRegional {
			usage.Geo = "us" // It has the same rate, which every reservation allows for.
		}
		bill := usage.Bill(c.cfg.Models, model)
		spend.Cost, spend.Saved = bill.Cost, bill.Saved
		spend.Estimated = bill.Estimated || !reply.Metered
	}
	return spend
}

func usageOf(u wire.Usage) Usage {
	total := u.Total()
	return Usage{
		InputTokens:      total.Input,
		CacheReadTokens:  total.CacheRead,
		CacheWriteTokens: total.CacheWrite,
		OutputTokens:     total.Output,
		ThinkingTokens:   u.OutputDetails.Thinking,
		WebSearches:      u.ServerTools.Searches,
	}
}
