package spec

import (
	"slices"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents"
	"github.com/shirabe-agent/shirabe/internal/builtin"
)

// NoTools stands alone in [Settings.Tools] for an agent that is to have none.
const NoTools = "none"

// SettleTools writes out the default tools and folder of a run on this machine, so
// that the stored run keeps them whatever the defaults become.
func (s *Spec) SettleTools() (err error) {
	if !s.entry().takesTools {
		return nil
	}
	s.Tools = s.chosenTools()
	if len(s.Tools) == 0 {
		s.Tools = []string{NoTools}
	}
	if len(s.Folders.Roots) == 0 && s.ReadsFiles() {
		s.Folders, err = FoldersAt([]string{"."})
	}
	return err
}

// chosenTools returns the tools of the settings. By default an agent reads nothing
// but the folders that it is given, and sends nothing anywhere but to Claude.
func (s *Spec) chosenTools() []string {
	switch {
	case !s.entry().takesTools:
		return nil
	case s.Tools != nil:
		return without(s.Tools, NoTools)
	case len(s.Folders.Roots) > 0:
		return append([]string{builtin.Calculate}, builtin.FileNames()...)
	}
	return []string{builtin.Calculate}
}

// namedTools returns the names and patterns in the settings and the agent files.
func (s *Spec) namedTools() []string {
	names := s.chosenTools()
	for _, file := range s.files() {
		names = append(names, file.Tools...)
	}
	return names
}

// ReadsFiles reports whether the agent has file tools, and so needs a folder.
func (s *Spec) ReadsFiles() bool { return slices.ContainsFunc(s.namedTools(), builtin.ReadsFiles) }

// OwnTools returns the names of the tools that the agent brings along, which
// include the sub-agents of an agent file.
func (s *Spec) OwnTools() []string {
	names := slices.Clone(s.entry().ownTools)
	for _, file := range s.files() {
		for _, sub := range file.Agents {
			names = append(names, sub.Name)
		}
	}
	return names
}

// ToolNames returns the names of the agent's built-in tools and of its own. They
// say what to open for the toolbox, and no MCP server's tool may take one of them.
func (s *Spec) ToolNames() []string {
	names := slices.DeleteFunc(s.namedTools(), func(name string) bool { return !builtin.Has(name) })
	if uses := s.entry().usesTools; uses != nil {
		names = append(names, uses(s)...)
	}
	return append(names, s.OwnTools()...)
}

// ReservedToolNames returns the names of the built-in tools and of every kind's own. An
// MCP tool gets none of them, so that it has one name under every agent and command.
func ReservedToolNames() []string {
	names := builtin.Names()
	for _, e := range kinds() {
		names = append(names, e.ownTools...)
	}
	return names
}

// withServerTools adds every tool of the MCP servers to names, unless the settings
// or an agent file choose among them.
func (s *Spec) withServerTools(names []string, box agents.Toolbox) []string {
	chooses := len(without(s.namedTools(), builtin.Names()...)) > 0
	if s.MCP.Path == "" || len(box.Own) == 0 || chooses {
		return names
	}
	return append(slices.Clip(names), "*")
}

// equip adds the tools of the settings to cfg.
func (s *Spec) equip(cfg *shirabe.Config, box agents.Toolbox) error {
	names := without(s.chosenTools(), s.OwnTools()...)
	tools, err := box.Tools(s.withServerTools(names, box), *cfg)
	if err != nil {
		return shirabe.Invalid("--tools: %w", err)
	}
	cfg.Tools = append(cfg.Tools, tools...)
	return nil
}

// allowedTools expands the patterns in [Settings.AllowTools], which match only the
// tools of MCP servers.
func (s *Spec) allowedTools(box agents.Toolbox) []string {
	var names []string
	for _, pattern := range s.AllowTools {
		if builtin.Has(pattern) || slices.Contains(s.OwnTools(), pattern) {
			names = append(names, pattern)
			continue
		}
		// A pattern that matches nothing here may be meant for another agent.
		tools, _ := box.Tools([]string{pattern}, shirabe.Config{})
		for _, tool := range tools {
			names = append(names, tool.Name())
		}
	}
	return names
}

// CheckAllowed catches a misspelt name in [Settings.AllowTools], which would
// otherwise do nothing. toolNames are those of every agent that the settings are for.
func (s *Settings) CheckAllowed(box agents.Toolbox, toolNames []string) error {
	patterns := without(s.AllowTools, slices.Concat(builtin.Names(), toolNames)...)
	if _, err := box.Tools(patterns, shirabe.Config{}); err != nil {
		return shirabe.Invalid("--allow-tool: %w", err)
	}
	return nil
}

func without(names []string, unwanted ...string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(unwanted, name) })
}
