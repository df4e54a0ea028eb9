package cli

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents"
	"github.com/shirabe-agent/shirabe/internal/term"
	"github.com/shirabe-agent/shirabe/mcp"
	"github.com/shirabe-agent/shirabe/tools/github"
)

const toolsHelp = `Tools:
  calculate                             exact arithmetic
  read_file, list_files, search_files   read-only, within --dir
  web_search, web_fetch                 ask first once a file or piped input is read
  github_issues, github_search_issues,
  github_issue                          read-only, with GITHUB_TOKEN
  think, notes                          a decision record, and a shared notebook
  agent                                 sub-agents with the other tools
  those of the servers in --mcp         ask first, unless --allow-tool names them`

// serverFile is where the MCP servers are described and where they run. The file
// is read each time, since it can hold secrets.
type serverFile struct {
	Path string `json:"path"`
	Dir  string `json:"dir"`
}

// settleTools fills in the default tools and root, so that the stored recipe
// names them. By default nothing is read but what --dir names, and nothing is
// sent anywhere but to Claude.
func (r *recipe) settleTools() (err error) {
	switch {
	case r.Tools == nil && len(r.Folders.Roots) > 0:
		r.Tools = append([]string{"calculate"}, agents.FileToolNames()...)
	case r.Tools == nil:
		r.Tools = []string{"calculate"}
	case len(r.Tools) == 0:
		r.Tools = []string{"none"}
	}
	if len(r.Folders.Roots) == 0 && r.readsFiles() {
		r.Folders, err = foldersAt([]string{"."})
	}
	return err
}

func (r *recipe) readsFiles() bool { return slices.ContainsFunc(agents.FileToolNames(), r.offers) }

func (r *recipe) offers(tool string) bool { return slices.Contains(r.toolNames(), tool) }

// toolNames returns all that the flags and the agent files name.
func (r *recipe) toolNames() []string {
	names := without(r.Tools, "none")
	for f := range r.Agent.All() {
		names = append(names, f.Tools...)
	}
	return names
}

func without(names []string, unwanted ...string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(unwanted, name) })
}

// withServerTools adds all the servers' tools to names, unless the recipe chooses
// among them.
func (r *recipe) withServerTools(names []string, box agents.Toolbox) []string {
	if len(box.Own) == 0 || len(without(r.toolNames(), agents.ToolNames()...)) > 0 {
		return names
	}
	return append(slices.Clip(names), "*")
}

// equip gives cfg the tools that the flags name and allow, and returns the box
// that they came from. The agent brings the tools in its own by itself.
func (a *app) equip(ctx context.Context, r *recipe, cfg *shirabe.Config, own []string) (box agents.Toolbox, err error) {
	if err := r.settleTools(); err != nil {
		return box, err
	}
	box, err = a.toolbox(ctx, r, own)
	if err != nil {
		return box, err
	}
	cfg.Tools, err = box.Tools(r.withServerTools(without(without(r.Tools, "none"), own...), box), *cfg)
	if err != nil {
		return box, usage("--tools: %w", err)
	}
	cfg.AllowTools, err = allowed(r.AllowTools, box, own)
	return box, err
}

// toolbox opens only what the recipe's tools need.
func (a *app) toolbox(ctx context.Context, r *recipe, taken []string) (box agents.Toolbox, err error) {
	box.GitHub = github.FromEnv(os.Getenv)
	if len(r.Folders.Roots) > 0 {
		box.Folder, err = a.openFolder(r.Folders, r.Encoding)
		if err != nil {
			return box, err
		}
	}
	if r.offers("web_search") {
		tool, err := r.webSearch()
		if err != nil {
			return box, err
		}
		box.Search = &tool
	}
	if r.offers("web_fetch") {
		box.Web, err = r.fetcher()
		if err != nil {
			return box, err
		}
	}
	if r.MCP.Path == "" {
		return box, nil
	}
	builtIn := slices.DeleteFunc(agents.ToolNames(), func(name string) bool { return !r.offers(name) })
	box.Own, err = a.serverTools(ctx, r, slices.Concat(taken, builtIn))
	box.SkipUnknown = r.stored
	return box, err
}

// serverTools starts the recipe's MCP servers, which run until the command ends.
func (a *app) serverTools(ctx context.Context, r *recipe, taken []string) ([]shirabe.Tool, error) {
	servers, err := mcp.Load(r.MCP.Path)
	if err != nil && r.stored {
		return nil, fmt.Errorf("%w, or name the file again with --mcp", err)
	} else if err != nil {
		return nil, err
	}
	client, err := mcp.Connect(ctx, servers, mcp.Options{Taken: taken, Dir: r.MCP.Dir})
	if err != nil {
		return nil, err
	}
	a.open = append(a.open, client)
	for _, warning := range client.Warnings() {
		a.log.Print(term.Yellow, term.OneLine(warning))
	}
	return client.Tools(), nil
}

// allowed expands the patterns of --allow-tool, which match only servers' tools,
// and catches a misspelt name, which would otherwise do nothing.
func allowed(patterns []string, box agents.Toolbox, own []string) (names []string, err error) {
	for _, pattern := range patterns {
		if slices.Contains(agents.ToolNames(), pattern) || slices.Contains(own, pattern) {
			names = append(names, pattern)
			continue
		}
		tools, err := box.Tools([]string{pattern}, shirabe.Config{})
		if err != nil {
			return nil, usage("--allow-tool: %w", err)
		}
		for _, tool := range tools {
			names = append(names, tool.Name())
		}
	}
	return names, nil
}
