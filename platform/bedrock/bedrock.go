// Package bedrock reaches Claude through Amazon Bedrock's runtime API.
package bedrock

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	sdk "github.com/anthropics/anthropic-sdk-go/v2/bedrock"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/models"
	"github.com/shirabe-agent/shirabe/platform/internal/cloud"
)

// Bedrock counts tokens only for some models, and for no inference profile.
const lacks = shirabe.FeatureThreads | shirabe.FeatureInlineTools | shirabe.FeatureOnDemandCompaction |
	shirabe.FeatureCacheDiagnostics | shirabe.FeatureWebSearch | shirabe.FeatureModelsAPI | shirabe.FeatureTokenCounting | shirabe.FeatureBatches |
	shirabe.FeatureInferenceGeo

// Bedrock's limits on the base64 of an image, and on a request.
const (
	maxImageBytes   = 5_000_000
	maxRequestBytes = 20_000_000
)

// lacksStructuredOutput lists the models that are known to take no schema on
// Bedrock. For any other that refuses one, a run finds out from the refusal.
var lacksStructuredOutput = []string{"claude-fable-5", "claude-fable-5-1", "claude-fable-5-2", "claude-opus-4-7", "claude-opus-4-8"}

// Config says where Bedrock is and how to sign in. The zero value means
// [FromEnv]; with any field set, the environment has no say.
type Config struct {
	// Region is such as "us-east-1".
	Region string
	// Credentials sign each request. Set them or APIKey.
	Credentials aws.CredentialsProvider
	// APIKey is a Bedrock API key, not one for the Claude API.
	APIKey string
	// Geography is the prefix of the inference profile that serves a plain model
	// id, such as "us", "eu" or "jp". Empty means "global", which may process a
	// request in any region.
	Geography string
	// Endpoint replaces https://bedrock-runtime.{Region}.amazonaws.com.
	Endpoint string
}

// New returns the platform for [shirabe.ClientConfig].
func New(ctx context.Context, cfg Config) (shirabe.Platform, error) {
	if cfg == (Config{}) {
		return FromEnv(ctx)
	}
	if err := cfg.check(); err != nil {
		return shirabe.Platform{}, fmt.Errorf("bedrock: %w", err)
	}
	if cfg.Credentials != nil {
		cfg.Credentials = aws.NewCredentialsCache(cfg.Credentials)
	}
	options := []option.RequestOption{
		option.WithMiddleware(cloud.Errors(cloud.Advice{
			Denied:   "check the AWS credentials, and that they allow bedrock:InvokeModelWithResponseStream on this model",
			NotFound: "check that Bedrock offers it from " + cfg.Region + ", or give the id of an inference profile",
		}), cfg.chooseModel),
		// The SDK routes the request and decodes the stream. It would prefer a key
		// in the environment to any credential given here, so authorize signs.
		sdk.WithConfig(aws.Config{Region: cfg.Region, BearerAuthTokenProvider: sdk.NewStaticBearerTokenProvider("unused")}),
		option.WithBaseURL(cmp.Or(cfg.Endpoint, "https://bedrock-runtime."+cfg.Region+".amazonaws.com")),
		option.WithMiddleware(cfg.authorize),
	}
	return shirabe.Platform{
		Name: "aws.bedrock", Options: options, Lacks: lacks, LacksStructuredOutput: slices.Clone(lacksStructuredOutput),
		MaxImageBytes: maxImageBytes, MaxRequestBytes: maxRequestBytes, IsRegional: cfg.isRegional,
	}, nil
}

// FromEnv takes the region and the credentials from where the AWS tools do:
// AWS_REGION, AWS_PROFILE, the shared files, a container's or instance's role,
// and so on. A key in AWS_BEARER_TOKEN_BEDROCK comes first.
// ANTHROPIC_BEDROCK_BASE_URL replaces the endpoint.
func FromEnv(ctx context.Context) (shirabe.Platform, error) {
	found, err := config.LoadDefaultConfig(ctx)
	if err != nil {
		return shirabe.Platform{}, fmt.Errorf("bedrock: reading the AWS configuration: %w", err)
	}
	cfg := Config{Region: found.Region, APIKey: os.Getenv("AWS_BEARER_TOKEN_BEDROCK"), Endpoint: os.Getenv("ANTHROPIC_BEDROCK_BASE_URL")}
	if cfg.Region == "" {
		return shirabe.Platform{}, errors.New("bedrock: no region is set; set AWS_REGION, such as us-east-1")
	}
	if cfg.APIKey == "" {
		if _, err := found.Credentials.Retrieve(ctx); err != nil {
			return shirabe.Platform{}, fmt.Errorf("bedrock: no usable AWS credentials; set AWS_PROFILE, AWS_ACCESS_KEY_ID or AWS_BEARER_TOKEN_BEDROCK, or run `aws login` or `aws sso login`: %w", err)
		}
		cfg.Credentials = found.Credentials
	}
	return New(ctx, cfg)
}

func (c Config) check() error {
	switch {
	case !cloud.IsLabel(c.Region):
		return fmt.Errorf("%q is not a region; set Config.Region or AWS_REGION to one such as us-east-1", c.Region)
	case c.Geography != "" && !cloud.IsLabel(c.Geography):
		return fmt.Errorf("%q is not a geography; use one such as global, us, eu or jp", c.Geography)
	case (c.Credentials == nil) == (c.APIKey == ""):
		return errors.New("set exactly one of Config.Credentials and Config.APIKey, or use FromEnv")
	}
	return cloud.CheckEndpoint(c.Endpoint, "ANTHROPIC_BEDROCK_BASE_URL")
}

// olderVersion is the only API version that Bedrock takes for models before 4.7.
const olderVersion = "bedrock-2023-05-31"

func (c Config) chooseModel(r *http.Request, next option.MiddlewareNext) (*http.Response, error) {
	id, err := cloud.RenameModel(r, c.modelID)
	if err != nil {
		return nil, err
	}
	// An ARN that does not name its model could stand for an older one.
	m, _ := models.Lookup(id)
	if _, date := cloud.SplitDate(m.ID); date != "" || strings.HasSuffix(m.ID, "-4-6") || !strings.Contains(id, "claude-") {
		r.Header.Set("Anthropic-Version", olderVersion)
	}
	return next(r)
}

// isRegional is true of all but a global profile. An ARN that does not show which it
// stands for counts as the dearer.
func (c Config) isRegional(id string) bool { return !strings.Contains(c.modelID(id), "global.") }

// modelID returns the inference profile for a plain id, and any other as it is.
func (c Config) modelID(id string) string {
	if !strings.HasPrefix(id, "claude-") {
		return id
	}
	m, _ := models.Lookup(id)
	id = cmp.Or(c.Geography, "global") + ".anthropic." + m.ID
	if _, date := cloud.SplitDate(m.ID); date != "" {
		return id + "-v1:0"
	}
	if m.ID == "claude-opus-4-6" {
		return id + "-v1"
	}
	return id
}

func (c Config) authorize(r *http.Request, next option.MiddlewareNext) (*http.Response, error) {
	if c.APIKey != "" {
		cloud.SetCredential(r, "Authorization", "Bearer "+c.APIKey)
		return next(r)
	}
	cloud.DropCredentials(r)
	credentials, err := c.Credentials.Retrieve(r.Context())
	if err != nil {
		return nil, fmt.Errorf("bedrock: getting AWS credentials: %w", err)
	}
	body, err := cloud.Body(r)
	if err != nil {
		return nil, err
	}
	cloud.SetBody(r, body)
	sum := sha256.Sum256(body)
	if err := v4.NewSigner().SignHTTP(r.Context(), credentials, r, hex.EncodeToString(sum[:]), "bedrock", c.Region, time.Now()); err != nil {
		return nil, fmt.Errorf("bedrock: signing the request: %w", err)
	}
	return next(r)
}
