// Package foundry reaches Claude through Microsoft Foundry.
package foundry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"reflect"

	sdk "github.com/anthropics/anthropic-sdk-go/v2/foundry"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/models"
	"github.com/shirabe-agent/shirabe/platform/internal/cloud"
)

// Anthropic does not list Foundry for changes of tools in mid-conversation.
const lacks = shirabe.FeatureInlineTools | shirabe.FeatureCacheDiagnostics | shirabe.FeatureModelsAPI | shirabe.FeatureBatches

// Scope is the Entra ID scope that [Config.Token] needs.
const Scope = sdk.EntraIDScope

const (
	envResource = "ANTHROPIC_FOUNDRY_RESOURCE"
	envEndpoint = "ANTHROPIC_FOUNDRY_BASE_URL"
)

// Config says where Foundry is and how to sign in. The zero value means
// [FromEnv]; with any field set, the environment has no say.
type Config struct {
	// Resource is the name in https://{Resource}.services.ai.azure.com/anthropic.
	// Set it or Endpoint.
	Resource string
	// Endpoint replaces that whole URL.
	Endpoint string
	// APIKey is the resource's key, not one for the Claude API. Set it or Token.
	APIKey string
	// Token returns an Entra ID access token. It is called for each request, so
	// it should cache, as the credentials of package azidentity do.
	Token func(context.Context) (string, error)
	// Deployments names the deployment of each model id, where that is not
	// Foundry's default: the id, without any date. The agent is still given the
	// id, from which it knows the model's rules and price.
	Deployments map[string]string
}

// New returns the platform for [shirabe.ClientConfig].
func New(ctx context.Context, cfg Config) (shirabe.Platform, error) {
	if reflect.ValueOf(cfg).IsZero() {
		return FromEnv(ctx)
	}
	return cfg.platform()
}

// FromEnv reads ANTHROPIC_FOUNDRY_RESOURCE or ANTHROPIC_FOUNDRY_BASE_URL, and
// ANTHROPIC_FOUNDRY_API_KEY or else an Entra ID token in
// ANTHROPIC_FOUNDRY_AUTH_TOKEN.
func FromEnv(context.Context) (shirabe.Platform, error) {
	cfg := Config{Resource: os.Getenv(envResource), Endpoint: os.Getenv(envEndpoint), APIKey: os.Getenv("ANTHROPIC_FOUNDRY_API_KEY")}
	if token := os.Getenv("ANTHROPIC_FOUNDRY_AUTH_TOKEN"); token != "" && cfg.APIKey == "" {
		cfg.Token = func(context.Context) (string, error) { return token, nil }
	}
	return cfg.platform()
}

func (c Config) platform() (shirabe.Platform, error) {
	if err := c.check(); err != nil {
		return shirabe.Platform{}, fmt.Errorf("foundry: %w", err)
	}
	c.Deployments = maps.Clone(c.Deployments)
	endpoint := cmp.Or(c.Endpoint, "https://"+c.Resource+".services.ai.azure.com/anthropic")
	settings := sdk.ClientConfig{APIKey: c.APIKey, AzureADTokenProvider: c.Token, BaseURL: endpoint}
	if os.Getenv(envResource) != "" {
		// The SDK would read it and refuse to have both. The option decides anyway.
		settings.BaseURL = ""
	}
	client, err := sdk.NewClient(settings, option.WithBaseURL(endpoint), option.WithMiddleware(cloud.Errors(cloud.Advice{
		Denied:   "check the Foundry key (ANTHROPIC_FOUNDRY_API_KEY) or the Entra ID token and its role on the resource",
		NotFound: "check that the resource has a deployment of that name, and that an endpoint ends in /anthropic",
	}), c.prepare))
	if err != nil {
		return shirabe.Platform{}, err
	}
	return shirabe.Platform{Name: "azure.ai.inference", Lacks: lacks, Options: client.Options}, nil
}

func (c Config) check() error {
	switch {
	case (c.Resource == "") == (c.Endpoint == ""):
		return errors.New("set exactly one of Config.Resource (" + envResource + ") and Config.Endpoint (" + envEndpoint + ")")
	case c.Resource != "" && !cloud.IsLabel(c.Resource):
		return errors.New("the resource is not a name such as my-resource; a URL belongs in Config.Endpoint or " + envEndpoint)
	case (c.APIKey == "") == (c.Token == nil):
		return errors.New("set exactly one of Config.APIKey (ANTHROPIC_FOUNDRY_API_KEY) and Config.Token (ANTHROPIC_FOUNDRY_AUTH_TOKEN)")
	}
	return cloud.CheckEndpoint(c.Endpoint, envEndpoint)
}

// prepare names the deployment, and leaves no credential but Foundry's own key.
// The SDK adds a token afterwards.
func (c Config) prepare(r *http.Request, next option.MiddlewareNext) (*http.Response, error) {
	cloud.DropCredentials(r)
	if c.APIKey != "" {
		r.Header.Set("X-Api-Key", c.APIKey)
	}
	if _, err := cloud.RenameModel(r, c.deployment); err != nil {
		return nil, err
	}
	return next(r)
}

func (c Config) deployment(id string) string {
	m, known := models.Lookup(id)
	name, date := cloud.SplitDate(m.ID)
	if !known || date == "" {
		name = id
	}
	return cmp.Or(c.Deployments[id], c.Deployments[m.ID], c.Deployments[name], name)
}
