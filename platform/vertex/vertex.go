// Package vertex reaches Claude through Google Cloud's Vertex AI.
//
// It does not use the SDK's package of the same name, which links Google's API
// client and gRPC, and would slow the start of every program that imports it.
package vertex

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/models"
	"github.com/shirabe-agent/shirabe/platform/internal/cloud"
)

const lacks = shirabe.FeatureThreads | shirabe.FeatureInlineTools | shirabe.FeatureCacheDiagnostics | shirabe.FeatureModelsAPI | shirabe.FeatureBatches |
	shirabe.FeatureInferenceGeo

// Vertex AI's limits on the base64 of an image, and on a request.
const (
	maxImageBytes   = 5_000_000
	maxRequestBytes = 30_000_000
)

// Scope is the OAuth scope that [Config.Tokens] needs.
const Scope = "https://www.googleapis.com/auth/cloud-platform"

// Config says where Vertex AI is and how to sign in. The zero value means
// [FromEnv]; with any field set, the environment has no say.
type Config struct {
	// Project is the id of the Google Cloud project.
	Project string
	// Region is such as "us-east5", or the multi-region "us" or "eu". Empty
	// means "global", which may process a request in any region.
	Region string
	// Tokens supplies access tokens, each of which is used until it expires.
	Tokens oauth2.TokenSource
	// Endpoint replaces the region's host, such as https://aiplatform.googleapis.com.
	Endpoint string
}

// New returns the platform for [shirabe.ClientConfig].
func New(ctx context.Context, cfg Config) (shirabe.Platform, error) {
	if cfg == (Config{}) {
		return FromEnv(ctx)
	}
	cfg.Region = cmp.Or(cfg.Region, "global")
	if err := cfg.check(); err != nil {
		return shirabe.Platform{}, fmt.Errorf("vertex: %w", err)
	}
	cfg.Tokens = oauth2.ReuseTokenSource(nil, cfg.Tokens)
	options := []option.RequestOption{
		option.WithBaseURL(cfg.baseURL()),
		option.WithMiddleware(cloud.Errors(cloud.Advice{
			Denied:   "check the Google credentials, and that they have the role aiplatform.user in project " + cfg.Project,
			NotFound: "check that it is enabled in Model Garden for project " + cfg.Project + " and offered in region " + cfg.Region,
			Policy: "an administrator can allow the feature in that policy for project " + cfg.Project +
				"; a search provider, such as Tavily or Brave, needs no web search from Vertex AI",
		}), cfg.route, cfg.authorize),
	}
	return shirabe.Platform{
		Name: "gcp.vertex_ai", Options: options, Lacks: lacks, MaxImageBytes: maxImageBytes, MaxRequestBytes: maxRequestBytes,
		IsRegional: func(string) bool { return cfg.Region != "global" },
	}, nil
}

// tokenTimeout limits one exchange with Google's token service.
const tokenTimeout = 30 * time.Second

// FromEnv uses Application Default Credentials. The project is that in
// ANTHROPIC_VERTEX_PROJECT_ID, GOOGLE_CLOUD_PROJECT or the credentials, and the
// region that in CLOUD_ML_REGION. ANTHROPIC_VERTEX_BASE_URL replaces the endpoint.
func FromEnv(ctx context.Context) (shirabe.Platform, error) {
	// The credentials keep this context for as long as they refresh tokens.
	lasting := context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, &http.Client{Timeout: tokenTimeout})
	found, err := google.FindDefaultCredentials(lasting, Scope)
	if err != nil {
		return shirabe.Platform{}, fmt.Errorf("vertex: no usable Google credentials; run `gcloud auth application-default login` or set GOOGLE_APPLICATION_CREDENTIALS: %w", err)
	}
	return New(ctx, Config{
		Project: cmp.Or(os.Getenv("ANTHROPIC_VERTEX_PROJECT_ID"), os.Getenv("GOOGLE_CLOUD_PROJECT"), found.ProjectID),
		Region:  os.Getenv("CLOUD_ML_REGION"), Tokens: found.TokenSource, Endpoint: os.Getenv("ANTHROPIC_VERTEX_BASE_URL"),
	})
}

func (c Config) check() error {
	switch {
	case strings.Trim(c.Project, ". ") == "":
		return errors.New("no project is set; set Config.Project or ANTHROPIC_VERTEX_PROJECT_ID")
	case !cloud.IsLabel(c.Region):
		return fmt.Errorf("%q is not a region; set Config.Region or CLOUD_ML_REGION to one such as global or us-east5", c.Region)
	case c.Tokens == nil:
		return errors.New("no credentials are set; set Config.Tokens, or use FromEnv")
	}
	return cloud.CheckEndpoint(c.Endpoint, "ANTHROPIC_VERTEX_BASE_URL")
}

func (c Config) baseURL() string {
	switch {
	case c.Endpoint != "":
		// Other clients want the version in this URL, so it may be there.
		return strings.TrimSuffix(strings.TrimSuffix(c.Endpoint, "/"), "/v1")
	case c.Region == "global":
		return "https://aiplatform.googleapis.com"
	case c.Region == "us" || c.Region == "eu":
		return "https://aiplatform." + c.Region + ".rep.googleapis.com"
	}
	return "https://" + c.Region + "-aiplatform.googleapis.com"
}

// route moves the model into the path and the version into the body.
func (c Config) route(r *http.Request, next option.MiddlewareNext) (*http.Response, error) {
	path, counts := strings.CutSuffix(r.URL.EscapedPath(), "/count_tokens")
	base, ok := strings.CutSuffix(path, "/messages")
	if !ok {
		return nil, fmt.Errorf("vertex: %s is not served there", r.URL.Path)
	}
	body, err := cloud.Body(r)
	if err != nil {
		return nil, err
	}
	model, method := modelID(gjson.GetBytes(body, "model").Str), "rawPredict"
	if gjson.GetBytes(body, "stream").Bool() {
		method = "streamRawPredict"
	}
	if counts {
		body, err = sjson.SetBytes(body, "model", model)
		model = "count-tokens"
	} else {
		body, err = sjson.DeleteBytes(body, "model")
	}
	if err != nil {
		return nil, err
	}
	body, err = sjson.SetBytes(body, "anthropic_version", r.Header.Get("Anthropic-Version"))
	if err != nil {
		return nil, err
	}
	cloud.SetBody(r, body)
	r.Header.Del("Anthropic-Version")
	if betas := r.Header.Values("Anthropic-Beta"); len(betas) > 1 {
		r.Header.Set("Anthropic-Beta", strings.Join(betas, ",")) // Vertex reads only one such header
	}
	r.URL.RawPath = fmt.Sprintf("%s/projects/%s/locations/%s/publishers/anthropic/models/%s:%s",
		base, url.PathEscape(c.Project), c.Region, url.PathEscape(model), method)
	r.URL.Path, err = url.PathUnescape(r.URL.RawPath)
	if err != nil {
		return nil, err
	}
	return next(r)
}

// modelID spells a model as Vertex does, with "@" before any date.
func modelID(id string) string {
	if !strings.HasPrefix(id, "claude-") {
		return id
	}
	m, _ := models.Lookup(id)
	if name, date := cloud.SplitDate(m.ID); date != "" {
		return name + "@" + date
	}
	return id
}

func (c Config) authorize(r *http.Request, next option.MiddlewareNext) (*http.Response, error) {
	token, err := c.token(r.Context())
	if err != nil {
		return nil, fmt.Errorf("vertex: getting a Google access token (`gcloud auth application-default login` renews a sign-in): %w", err)
	}
	cloud.SetCredential(r, "Authorization", "Bearer "+token)
	return next(r)
}

// token stops waiting when ctx is done, which a TokenSource cannot.
func (c Config) token(ctx context.Context) (string, error) {
	var token *oauth2.Token
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			if p := recover(); p != nil {
				err = fmt.Errorf("the token source failed: %v", p)
			}
			done <- err
		}()
		token, err = c.Tokens.Token()
	}()
	select {
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case err := <-done:
		if err != nil {
			return "", err
		}
		return token.AccessToken, nil
	}
}
