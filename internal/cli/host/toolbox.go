package host

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents"
	"github.com/shirabe-agent/shirabe/internal/builtin"
	"github.com/shirabe-agent/shirabe/internal/cli/exit"
	"github.com/shirabe-agent/shirabe/internal/pause"
	"github.com/shirabe-agent/shirabe/internal/spec"
	"github.com/shirabe-agent/shirabe/mcp"
	"github.com/shirabe-agent/shirabe/tools/github"
	"github.com/shirabe-agent/shirabe/tools/search"
	"github.com/shirabe-agent/shirabe/tools/web"
)

// SearchVariables lists the environment variables that choose a search provider.
const SearchVariables = "TAVILY_API_KEY, BRAVE_API_KEY, SERPAPI_API_KEY or SEARXNG_URL"

// OpenToolbox opens what it takes to make the tools of the settings, until the
// command ends. toolNames are those of [spec.Spec.ToolNames], for every agent that
// the box is for. resuming says that the settings are those of a stored run.
func (h *Host) OpenToolbox(ctx context.Context, s *spec.Settings, toolNames []string, resuming bool) (box agents.Toolbox, err error) {
	box.GitHub = h.GitHub()
	if len(s.Folders.Roots) > 0 {
		box.Folder, err = h.OpenFolder(s.Folders, s.Encoding)
		if err != nil {
			return box, err
		}
	}
	if slices.Contains(toolNames, builtin.WebSearch) {
		box.Search, err = webSearch(s)
		if err != nil {
			return box, err
		}
	}
	if slices.Contains(toolNames, builtin.WebFetch) {
		box.Web, err = NewFetcher(s)
		if err != nil {
			return box, err
		}
	}
	if s.MCP.Path != "" {
		box.SkipUnknown = resuming // a server may have dropped a tool since the run began
		box.Own, err = h.serverTools(ctx, s.MCP, append(spec.ReservedToolNames(), toolNames...), resuming)
		if err != nil {
			return box, err
		}
	}
	return box, s.CheckAllowed(box, toolNames)
}

// GitHub says how to reach GitHub, and tells the user of a long wait for it.
func (h *Host) GitHub() github.Config {
	cfg := github.FromEnv(os.Getenv)
	cfg.Wait = func(ctx context.Context, d time.Duration) error {
		if d > time.Second {
			h.Tell(fmt.Sprintf("Waiting %v for GitHub's rate limit.", d.Round(time.Second)))
		}
		return pause.For(ctx, d)
	}
	return cfg
}

// NewFetcher returns the reader of web pages that the settings describe.
func NewFetcher(s *spec.Settings) (*web.Fetcher, error) {
	fetcher, err := web.New(web.Options{AllowHosts: s.AllowHosts, Encoding: s.Encoding})
	if err != nil {
		return nil, exit.Usage("%w", err)
	}
	return fetcher, nil
}

func webSearch(s *spec.Settings) (*shirabe.Tool, error) {
	_, provider, err := search.ProviderFromEnv(os.Getenv)
	if err == nil && provider == nil && !s.Since.IsZero() {
		return nil, exit.Usage("Claude's own search cannot apply --since; set %s, or put the date in the task", SearchVariables)
	}
	tool, err := search.FromEnv(os.Getenv, search.Filter{Sites: s.Sites, ExcludeSites: s.ExcludeSites, Since: s.Since})
	if err != nil {
		return nil, exit.Usage("%w", err)
	}
	return &tool, nil
}

// serverTools starts the MCP servers of a file, which run until the command ends.
func (h *Host) serverTools(ctx context.Context, file spec.MCPFile, taken []string, resuming bool) ([]shirabe.Tool, error) {
	servers, err := mcp.Load(file.Path)
	if err != nil && resuming {
		return nil, fmt.Errorf("%w, or name the file again with --mcp", err)
	}
	if err != nil {
		return nil, err
	}
	client, err := mcp.Connect(ctx, servers, mcp.Options{Taken: taken, Dir: file.Dir, Meta: spec.CustomerMeta})
	if err != nil {
		return nil, err
	}
	h.CloseAtEnd(client)
	for _, warning := range client.Warnings() {
		h.Warn(warning)
	}
	return client.Tools(), nil
}
