package doctorcmd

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

	"github.com/shirabe-agent/shirabe/internal/cli/host"
	"github.com/shirabe-agent/shirabe/internal/cli/suggest"
	"github.com/shirabe-agent/shirabe/internal/githubapi"
	"github.com/shirabe-agent/shirabe/internal/pause"
	"github.com/shirabe-agent/shirabe/internal/spec"
	"github.com/shirabe-agent/shirabe/models"
	"github.com/shirabe-agent/shirabe/tools/github"
	"github.com/shirabe-agent/shirabe/tools/search"
)

// setup is what the flags say of the way to Claude.
type setup struct{ spec.Settings }

// checkClaude has one finding for the key and the way to the API, and one for
// the model.
func (s setup) checkClaude(ctx context.Context) []finding {
	const key, model, needsKey = "key", "model", "it is checked once the key works"
	if _, err := host.ModelTable(s.ModelsFile); err != nil {
		return []finding{unchecked(key, "it is checked once the models can be read"), failed(model, err)}
	}
	client, err := host.NewClient(ctx, &s.Settings)
	if err != nil {
		return []finding{failed(key, err), unchecked(model, needsKey)}
	}
	id := cmp.Or(s.Model, models.Default)
	accepted := passed(key, "accepted by "+s.apiName())
	switch err := client.Probe(ctx, id); {
	case err == nil:
		return []finding{accepted, passed(model, describeModel(client.Models(), id))}
	case suggest.IsUnknownModel(err):
		if likely := suggest.Model(id); likely != "" {
			err = fmt.Errorf("%w; try --model %s", err, likely)
		}
		return []finding{accepted, failed(model, err)}
	case errors.Is(err, errors.ErrUnsupported):
		return []finding{
			unchecked(key, fmt.Sprintf("%s has no free request to try it with; `shirabe run --platform %[1]s Hello` makes a paid one", s.Platform)),
			unchecked(model, describeModel(client.Models(), id)),
		}
	default:
		return []finding{failed(key, err), unchecked(model, needsKey)}
	}
}

// apiName leaves out all of a base URL but its host, since the rest can hold a secret.
func (s setup) apiName() string {
	if base, err := url.Parse(os.Getenv("ANTHROPIC_BASE_URL")); s.Platform == "" && err == nil {
		return cmp.Or(base.Host, "the Claude API")
	}
	return s.Platform
}

func describeModel(table *models.Table, id string) string {
	switch m, known := table.Lookup(id); {
	case !known:
		return id + " has no known price, so it is counted as the dearest model; give its price with --models"
	case m.Status == models.Deprecated:
		return id + " is deprecated; `shirabe models` lists the current ones"
	}
	return id
}

func (s setup) checkSearch(ctx context.Context) []finding {
	const name = "search"
	title, provider, err := search.ProviderFromEnv(os.Getenv)
	switch {
	case err != nil:
		return []finding{failed(name, err)}
	case provider == nil && s.Platform == "bedrock":
		return []finding{unchecked(name, "bedrock has no search of its own; to search the web, set "+host.SearchVariables)}
	case provider == nil:
		return []finding{unchecked(name, "Claude's own search is used, which cannot be tried for free; for another, set "+host.SearchVariables)}
	}
	_, err = provider.Search(ctx, search.Query{Text: "weather", MaxResults: 1})
	switch {
	case err == nil:
		return []finding{passed(name, title+" answered; this check used one search of its quota")}
	case errors.Is(err, search.ErrQuota):
		return []finding{failed(name, fmt.Errorf("%w; raise the plan's limit, or unset its key to use another search", err))}
	case errors.Is(err, search.ErrKey):
		return []finding{failed(name, err)}
	}
	return []finding{failed(name, fmt.Errorf("%w; check the provider's address and settings", err))}
}

func checkGitHub(ctx context.Context) []finding {
	const name = "github"
	cfg := github.FromEnv(os.Getenv)
	cfg.Wait = func(ctx context.Context, d time.Duration) error {
		if d > time.Second {
			return fmt.Errorf("GitHub's rate limit is used up; try again in %v", d.Round(time.Second))
		}
		return pause.For(ctx, d)
	}
	client, err := githubapi.New(githubapi.Config(cfg))
	if err != nil {
		return []finding{failed(name, err)}
	}
	switch user, err := client.Me(ctx); {
	case err == nil:
		return []finding{passed(name, "GITHUB_TOKEN is that of "+user.Login)}
	case githubapi.HasStatus(err, http.StatusForbidden) && strings.Contains(err.Error(), "integration"):
		return []finding{passed(name, "GITHUB_TOKEN is that of an app or a workflow")}
	case githubapi.HasStatus(err, http.StatusNotFound):
		return []finding{failed(name, errors.New("what answers is not GitHub's API; check GITHUB_API_URL"))}
	default:
		return []finding{failed(name, err)}
	}
}
