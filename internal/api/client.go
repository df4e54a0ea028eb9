// Package api is the HTTP transport to the Claude API: it sends requests, tries
// them again, and turns what goes wrong into errors that say what to do.
//
// It knows nothing of runs, prices or budgets.
package api

import (
	"cmp"
	"errors"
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

	"github.com/shirabe-agent/shirabe/internal/sdk"
)

// version is pinned, since stored requests must outlive upgrades of the SDK.
const version = "2026-10-21"

const workspaceHeader = "anthropic-workspace-id"

// Config describes a connection. Unless OnPlatform is set, the environment fills
// in a key, base URL or workspace that is empty.
type Config struct {
	APIKey, BaseURL, WorkspaceID string
	// OnPlatform is set for a cloud, whose PlatformOptions route and sign requests.
	OnPlatform      bool
	PlatformOptions []option.RequestOption
	// Options are passed to the SDK last.
	Options []option.RequestOption
	// MaxRetries and Backoff take their defaults when they are zero.
	MaxRetries int
	Backoff    time.Duration
}

// Client is a connection to the API. It is safe for concurrent use.
type Client struct {
	sdk            sdk.Client
	onPlatform     bool
	hasCredentials bool
	maxRetries     int
	backoff        time.Duration
	// reached is set once the API has answered any request.
	reached atomic.Bool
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
	if t.DialContext != nil {
		t.DialContext = copying(t.DialContext)
	}
	return &http.Client{Transport: t}
})

// New returns a client. It sends nothing.
func New(cfg Config) (*Client, error) {
	options := []option.RequestOption{
		option.WithHTTPClient(httpClient()),
		option.WithHeader("anthropic-version", version),
		option.WithMaxRetries(0),
		option.WithoutOpenTelemetry(),
		option.WithMiddleware(setBodyLength),
	}
	baseURL := cfg.BaseURL
	if cfg.OnPlatform {
		options = append(options, option.WithoutEnvironmentDefaults())
		options = append(options, cfg.PlatformOptions...)
	} else {
		baseURL = cmp.Or(baseURL, os.Getenv("ANTHROPIC_BASE_URL"))
		cfg.APIKey = cmp.Or(cfg.APIKey, paddedKey())
		cfg.WorkspaceID = cmp.Or(cfg.WorkspaceID, workspaceFromEnvironment(cfg.APIKey))
	}
	if workspace := strings.TrimSpace(cfg.WorkspaceID); workspace != "" {
		options = append(options, option.WithHeader(workspaceHeader, workspace))
	}
	if baseURL != "" {
		if !isWebURL(baseURL) {
			return nil, errors.New("the base URL is not an http or https URL; check ANTHROPIC_BASE_URL, which looks like https://api.anthropic.com")
		}
		options = append(options, option.WithBaseURL(baseURL))
	}
	if cfg.APIKey != "" {
		options = append(options, option.WithAPIKey(strings.TrimSpace(cfg.APIKey)))
	}
	configured := cfg.APIKey != "" || cfg.BaseURL != "" || cfg.OnPlatform || len(cfg.Options) > 0
	return &Client{
		sdk:            sdk.New(append(options, cfg.Options...)...),
		onPlatform:     cfg.OnPlatform,
		hasCredentials: configured || environmentHasCredentials(),
		maxRetries:     cmp.Or(cfg.MaxRetries, defaultRetries),
		backoff:        cmp.Or(cfg.Backoff, defaultBackoff),
	}, nil
}

// HasCredentials reports whether a credential was found, or none is needed.
func (c *Client) HasCredentials() bool { return c.hasCredentials }

func isWebURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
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
