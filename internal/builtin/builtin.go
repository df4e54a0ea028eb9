// Package builtin lists the tools that a flag or an agent file can name.
package builtin

import (
	"fmt"
	"slices"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/tools/calc"
	"github.com/shirabe-agent/shirabe/tools/files"
	"github.com/shirabe-agent/shirabe/tools/github"
	"github.com/shirabe-agent/shirabe/tools/think"
	"github.com/shirabe-agent/shirabe/tools/web"
)

// The names that other packages treat in some special way.
const (
	Calculate = "calculate"
	WebSearch = "web_search"
	WebFetch  = "web_fetch"
	// Agent hands work to a sub-agent that has the other tools. It is made from
	// those tools, so it is not in [Tools].
	Agent = "agent"
)

// Sources are what the tools read. The fields are as in agents.Toolbox.
type Sources struct {
	Folder *files.Folder
	Web    *web.Fetcher
	Search *shirabe.Tool
	GitHub github.Config
	Think  think.Options
}

// Tool is a built-in tool.
type Tool struct {
	Name string
	// ReadsFiles says that New needs [Sources.Folder]. An agent that is given a
	// folder and no list of tools gets all such tools.
	ReadsFiles bool
	New        func(Sources) (shirabe.Tool, error)
}

// Tools returns the tools in the order in which they are sent to Claude.
func Tools() []Tool {
	return []Tool{
		plainTool(Calculate, calc.Tool),
		fileTool("read_file", (*files.Folder).ReadFile),
		fileTool("list_files", (*files.Folder).ListFiles),
		fileTool("search_files", (*files.Folder).SearchFiles),
		fileTool("grep_files", (*files.Folder).GrepFiles),
		fileTool("view_page", (*files.Folder).ViewPage),
		fileTool("query_tables", (*files.Folder).QueryTables),
		{Name: WebSearch, New: newWebSearch},
		{Name: WebFetch, New: newWebFetch},
		gitHubTool("github_issues"),
		gitHubTool("github_search_issues"),
		gitHubTool("github_issue"),
		{Name: "think", New: newThink},
		plainTool("notes", think.Notes),
	}
}

// Names returns the names of [Tools], and then [Agent].
func Names() []string {
	var names []string
	for _, tool := range Tools() {
		names = append(names, tool.Name)
	}
	return append(names, Agent)
}

// FileNames returns the names of the tools that read files.
func FileNames() []string {
	var names []string
	for _, tool := range Tools() {
		if tool.ReadsFiles {
			names = append(names, tool.Name)
		}
	}
	return names
}

// Has reports whether name is that of a built-in tool.
func Has(name string) bool { return slices.Contains(Names(), name) }

// ReadsFiles reports whether name is that of a tool that reads files.
func ReadsFiles(name string) bool { return slices.Contains(FileNames(), name) }

func plainTool(name string, tool func() shirabe.Tool) Tool {
	return Tool{Name: name, New: func(Sources) (shirabe.Tool, error) { return tool(), nil }}
}

func fileTool(name string, tool func(*files.Folder) shirabe.Tool) Tool {
	return Tool{Name: name, ReadsFiles: true, New: func(s Sources) (shirabe.Tool, error) { return tool(s.Folder), nil }}
}

func gitHubTool(name string) Tool {
	return Tool{Name: name, New: func(s Sources) (shirabe.Tool, error) {
		all, err := github.Tools(s.GitHub, "")
		if err != nil {
			return shirabe.Tool{}, err
		}
		for _, tool := range all {
			if tool.Name() == name {
				return tool, nil
			}
		}
		return shirabe.Tool{}, fmt.Errorf("package github has no tool %q", name)
	}}
}

func newWebSearch(s Sources) (shirabe.Tool, error) {
	if s.Search == nil {
		return shirabe.WebSearch(shirabe.SearchOptions{}), nil
	}
	return *s.Search, nil
}

func newWebFetch(s Sources) (shirabe.Tool, error) {
	if s.Web != nil {
		return s.Web.Tool(), nil
	}
	fetcher, err := web.New(web.Options{})
	if err != nil {
		return shirabe.Tool{}, err
	}
	return fetcher.Tool(), nil
}

func newThink(s Sources) (shirabe.Tool, error) { return think.Tool(s.Think), nil }
