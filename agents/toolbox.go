package agents

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/internal/inherit"
	"github.com/shirabe-agent/shirabe/internal/builtin"
	"github.com/shirabe-agent/shirabe/tools/files"
	"github.com/shirabe-agent/shirabe/tools/github"
	"github.com/shirabe-agent/shirabe/tools/think"
	"github.com/shirabe-agent/shirabe/tools/web"
)

// Toolbox turns the names of tools into tools. The zero value has all the
// built-in ones but those that read files.
type Toolbox struct {
	// Folder is what the file tools, such as read_file, may read.
	Folder *files.Folder
	// Web fetches for web_fetch. Nil means one that reaches only public addresses.
	Web *web.Fetcher
	// Search is web_search. Nil means Claude's server-side search.
	Search *shirabe.Tool
	// GitHub is how the github_ tools reach it. The zero value reads only public
	// repositories.
	GitHub github.Config
	// Think adjusts the think tool.
	Think think.Options
	// Own are further tools, such as yours or an MCP server's. A name with a * in
	// it stands for all of these that match. Each takes the place of a built-in
	// tool with its name.
	Own []shirabe.Tool
	// SkipUnknown leaves out a name that no tool has, which is otherwise an error.
	// It lets a stored run go on after a server has dropped a tool.
	SkipUnknown bool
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
	wantsBuiltIn := func(name string) bool { return slices.Contains(names, name) && !b.owns(name) }
	sources := builtin.Sources{Folder: b.Folder, Web: b.Web, Search: b.Search, GitHub: b.GitHub, Think: b.Think}

	var tools []shirabe.Tool
	for _, entry := range builtin.Tools() {
		if !wantsBuiltIn(entry.Name) {
			continue
		}
		tool, err := entry.New(sources)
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
	if !wantsBuiltIn(builtin.Agent) {
		return tools, nil
	}
	delegate, err := agentTool(cfg, tools)
	if err != nil {
		return nil, err
	}
	return append(tools, delegate), nil
}

func matches(pattern string, tool shirabe.Tool) bool {
	matched, _ := path.Match(pattern, tool.Name()) // a bad pattern matches nothing, which check reports
	return matched
}

func (b Toolbox) owns(pattern string) bool {
	return slices.ContainsFunc(b.Own, func(t shirabe.Tool) bool { return matches(pattern, t) })
}

// check reports why the box has no tool for a name.
func (b Toolbox) check(name string) error {
	switch {
	case b.owns(name):
		return nil
	case b.Folder == nil && builtin.ReadsFiles(name):
		return fmt.Errorf("%s needs a folder to read, and none was given", name)
	case b.SkipUnknown || builtin.Has(name):
		return nil
	}
	const mostNamed = 40
	known := builtin.Names()
	for _, tool := range b.Own {
		known = append(known, tool.Name())
	}
	if more := len(known) - mostNamed; more > 0 {
		known = append(known[:mostNamed], fmt.Sprintf("or one of %d more", more))
	}
	return fmt.Errorf("there is no tool %q; use %s", name, strings.Join(known, ", "))
}

// agentTool returns the tool that hands work to a sub-agent with the given tools.
func agentTool(parent shirabe.Config, tools []shirabe.Tool) (shirabe.Tool, error) {
	cfg := inherit.From(parent)
	cfg.Name = builtin.Agent
	cfg.Tools = tools
	agent, err := shirabe.New(cfg)
	if err != nil {
		return shirabe.Tool{}, err
	}
	const description = "Hand a self-contained part of the task to another agent that has your other tools, and get its answer. " +
		"Several calls in one reply run in parallel. Use it for parts that take many steps and do not depend on each other."
	return agent.AsTool(builtin.Agent, description), nil
}
