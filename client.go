package shirabe

import (
	"cmp"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2/config"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/shirabe-agent/shirabe/internal/pace"
	"github.com/shirabe-agent/shirabe/internal/sdk"
	"github.com/shirabe-agent/shirabe/models"
)

// apiVersion is pinned, since stored requests must outlive upgrades of the SDK.
const apiVersion = "2026-10-21"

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

// Client is what runs share: connections, the pace of requests, knowledge of
// what is cached, and the model table. It is safe for concurrent use.
type Client struct {
	cfg               ClientConfig
	sdk               sdk.Client
	keyless           bool // no credential was found, and one is needed
	telemetry         *telemetry
	gate              pace.Gate
	refused           refusedSchemas
	reached           atomic.Bool // the API has answered at least once
	refusesResumption atomic.Bool
	// keepAliveEvery is set by tests, which cannot wait four minutes.
	keepAliveEvery time.Duration

	mu       sync.Mutex
	limiters map[string]*pace.Limiter
	learnt   map[string]models.Model
}

// httpClient keeps enough idle connections for a crowd of runs on one host.
var httpClient = sync.OnceValue(func() *http.Client {
	t, ok := http.DefaultTransport.(*http.Transport)
	if !ok {
		return http.DefaultClient
	}
	t = t.Clone()
	t.MaxIdleConns, t.MaxIdleConnsPerHost = 0, 1024
	t.WriteBufferSize = 1 << 10 // each connection has one, and only the headers pass through it
	return &http.Client{Transport: t}
})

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
	opts := []option.RequestOption{
		option.WithHTTPClient(httpClient()), option.WithHeader("anthropic-version", apiVersion),
		option.WithMaxRetries(0), option.WithoutOpenTelemetry(), option.WithMiddleware(sizeBody),
	}
	base := cfg.BaseURL
	if cfg.Platform.Name != "" {
		opts = append(append(opts, option.WithoutEnvironmentDefaults()), cfg.Platform.Options...)
	} else {
		base = cmp.Or(base, os.Getenv("ANTHROPIC_BASE_URL"))
		cfg.APIKey = cmp.Or(cfg.APIKey, paddedKey())
		cfg.WorkspaceID = cmp.Or(cfg.WorkspaceID, workspaceFromEnvironment(cfg.APIKey))
	}
	if workspace := strings.TrimSpace(cfg.WorkspaceID); workspace != "" {
		opts = append(opts, option.WithHeader(workspaceHeader, workspace))
	}
	if base != "" {
		if u, err := url.Parse(base); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			return nil, invalid("the base URL is not an http or https URL; check ANTHROPIC_BASE_URL, which looks like https://api.anthropic.com")
		}
		opts = append(opts, option.WithBaseURL(base))
	}
	if cfg.APIKey != "" {
		opts = append(opts, option.WithAPIKey(strings.TrimSpace(cfg.APIKey)))
	}
	return &Client{
		cfg:       cfg,
		sdk:       sdk.New(append(opts, cfg.Options...)...),
		keyless:   cfg.APIKey+cfg.BaseURL+cfg.Platform.Name == "" && len(cfg.Options) == 0 && !environmentHasCredentials(),
		telemetry: newTelemetry(cfg),
		limiters:  map[string]*pace.Limiter{},
		learnt:    map[string]models.Model{},
	}, nil
}

// paddedKey returns the environment's key if it has white space around it, as one
// read from a file often has. Any other is left for the SDK to rank among its
// credentials.
func paddedKey() string {
	if key := os.Getenv("ANTHROPIC_API_KEY"); key != strings.TrimSpace(key) {
		return key
	}
	return ""
}

const workspaceHeader = "anthropic-workspace-id"

// workspaceFromEnvironment returns the workspace to name beside a key or a token.
// With a profile or federation the SDK reads the variable itself, and a federated
// token cannot have the header.
func workspaceFromEnvironment(apiKey string) string {
	if cmp.Or(apiKey, os.Getenv("ANTHROPIC_API_KEY"), os.Getenv("ANTHROPIC_AUTH_TOKEN")) == "" {
		return ""
	}
	return os.Getenv("ANTHROPIC_WORKSPACE_ID")
}

// environmentHasCredentials looks where the SDK does, whose own error for a
// missing key cannot be told from others and comes only with a request.
func environmentHasCredentials() bool {
	set := func(name string) bool { return os.Getenv("ANTHROPIC_"+name) != "" }
	if slices.ContainsFunc([]string{"API_KEY", "AUTH_TOKEN", "PROFILE", "FEDERATION_RULE_ID", "CUSTOM_HEADERS"}, set) {
		return true
	}
	_, err := config.LoadConfig()
	return err == nil
}

// CheckCredentials returns [ErrNoCredentials] if a run would. It sends nothing,
// so it cannot tell whether a key is right.
func (c *Client) CheckCredentials() error {
	if c.keyless {
		return ErrNoCredentials
	}
	return nil
}

// Models returns the client's table of rules and prices.
func (c *Client) Models() *models.Table { return c.cfg.Models }

func (c *Client) onPlatform() bool { return c.cfg.Platform.Name != "" }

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
