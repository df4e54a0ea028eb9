package agents

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/tools/calc"
	"github.com/shirabe-agent/shirabe/tools/files"
	"github.com/shirabe-agent/shirabe/tools/github"
	"github.com/shirabe-agent/shirabe/tools/think"
	"github.com/shirabe-agent/shirabe/tools/web"
)

// Toolbox turns the names of tools into tools. The zero value has all the
// built-in ones but those that read files.
type Toolbox struct {
	// Folder is what read_file, list_files and search_files may read.
	Folder *files.Folder
	// Web fetches for web_fetch. Nil means one that reaches only public addresses.
	Web *web.Fetcher
	// Search is web_search. Nil means Claude's server-side search.
	Search *shirabe.Tool
	// GitHub is how the github_ tools reach it. The zero value reads only public
	// repositories.
	GitHub github.Config
	// Own are further tools, such as yours or an MCP server's. A name with a * in
	// it stands for all of these that match. Each takes the place of a built-in
	// tool with its name.
	Own []shirabe.Tool
	// SkipUnknown leaves out a name that no tool has, which is otherwise an error.
	// It lets a stored run go on after a server has dropped a tool.
	SkipUnknown bool
}

// FileToolNames returns the names of the tools that need [Toolbox.Folder].
func FileToolNames() []string { return []string{"read_file", "list_files", "search_files"} }

// ToolNames returns the names of the built-in tools. The last, "agent", hands
// work to sub-agents that have the other tools.
func ToolNames() []string {
	return slices.Concat([]string{"calculate"}, FileToolNames(), []string{"web_search", "web_fetch",
		"github_issues", "github_search_issues", "github_issue", "think", "notes", "agent"})
}

// Tools returns the named tools for an agent with the settings in cfg. They come
// in one order whatever that of names, so that agents with the same tools share a
// cache entry. Its errors match [shirabe.ErrInvalid].
func (b Toolbox) Tools(names []string, cfg shirabe.Config) ([]shirabe.Tool, error) {
	for _, name := range names {
		if err := b.check(name); err != nil {
			return nil, &Error{Err: err}
		}
	}
	var tools []shirabe.Tool
	for _, name := range ToolNames() {
		if !slices.Contains(names, name) || b.owns(name) || name == "agent" {
			continue
		}
		tool, err := b.builtIn(name)
		if err != nil {
			return nil, err
		}
		tools = append(tools, tool)
	}
	for _, tool := range b.Own {
		if slices.ContainsFunc(names, func(pattern string) bool { return matches(pattern, tool) }) {
			tools = append(tools, tool)
		}
	}
	if !slices.Contains(names, "agent") || b.owns("agent") {
		return tools, nil
	}
	helper, err := generalAgent(cfg, tools)
	return append(tools, helper), err
}

func matches(pattern string, tool shirabe.Tool) bool {
	matched, _ := path.Match(pattern, tool.Name()) // a bad pattern matches nothing, which check reports
	return matched
}

func (b Toolbox) owns(pattern string) bool {
	return slices.ContainsFunc(b.Own, func(t shirabe.Tool) bool { return matches(pattern, t) })
}

func (b Toolbox) check(name string) error {
	switch {
	case b.owns(name):
		return nil
	case b.Folder == nil && slices.Contains(FileToolNames(), name):
		return fmt.Errorf("%s needs a folder to read, and none was given", name)
	case b.SkipUnknown || slices.Contains(ToolNames(), name):
		return nil
	}
	const mostNamed = 40
	known := ToolNames()
	for _, tool := range b.Own {
		known = append(known, tool.Name())
	}
	if more := len(known) - mostNamed; more > 0 {
		known = append(known[:mostNamed], fmt.Sprintf("or one of %d more", more))
	}
	return fmt.Errorf("there is no tool %q; use %s", name, strings.Join(known, ", "))
}

func (b Toolbox) builtIn(name string) (_ shirabe.Tool, err error) {
	switch name {
	case "calculate":
		return calc.Tool(), nil
	case "read_file":
		return b.Folder.ReadFile(), nil
	case "list_files":
		return b.Folder.ListFiles(), nil
	case "search_files":
		return b.Folder.SearchFiles(), nil
	case "web_search":
		if b.Search == nil {
			return shirabe.WebSearch(shirabe.SearchOptions{}), nil
		}
		return *b.Search, nil
	case "web_fetch":
		if b.Web == nil {
			b.Web, err = web.New(web.Options{})
			if err != nil {
				return shirabe.Tool{}, err
			}
		}
		return b.Web.Tool(), nil
	case "github_issues", "github_search_issues", "github_issue":
		all, err := github.Tools(b.GitHub, "")
		if err != nil {
			return shirabe.Tool{}, err
		}
		return all[slices.IndexFunc(all, func(t shirabe.Tool) bool { return t.Name() == name })], nil
	case "think":
		// No model is named, since any run can move to another.
		return think.Tool(think.Options{}), nil
	case "notes":
		return think.Notes(), nil
	}
	return shirabe.Tool{}, errors.New("no way to make the tool " + name)
}

// inherited is what a sub-agent takes from its parent, besides all that a run
// hands down by itself. Its model is then its parent's, and its effort low.
func inherited(parent shirabe.Config, tools []shirabe.Tool) shirabe.Config {
	return shirabe.Config{
		Tools: slices.Clone(tools), Fallbacks: parent.Fallbacks, Client: parent.Client,
		CacheTTL: parent.CacheTTL, IdleTimeout: parent.IdleTimeout, NoCompact: parent.NoCompact, Threads: parent.Threads,
	}
}

func generalAgent(parent shirabe.Config, tools []shirabe.Tool) (shirabe.Tool, error) {
	cfg := inherited(parent, tools)
	cfg.Name = "agent"
	agent, err := shirabe.New(cfg)
	if err != nil {
		return shirabe.Tool{}, err
	}
	return agent.AsTool("agent", "Hand a self-contained part of the task to another agent that has your other tools, and get its answer. "+
		"Several calls in one reply run in parallel. Use it for parts that take many steps and do not depend on each other."), nil
}
