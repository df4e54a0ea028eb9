package spec

import (
	"slices"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents"
	"github.com/shirabe-agent/shirabe/internal/limits"
)

// Env is what a process supplies for building agents.
type Env struct {
	// Base has the client, the journal, the approver, hooks and the log. Any
	// setting in it is a default that lies below Defaults.
	Base shirabe.Config
	// Defaults are the operator's settings. At a terminal there are none, since
	// the flags there are the user's own choices.
	Defaults Settings
	Ceilings Ceilings
	// Toolbox has the open folder, the web and the tools of MCP servers. See
	// [Spec.ToolNames] for what it needs.
	Toolbox agents.Toolbox
	// Locale is the user's, such as ja_JP.UTF-8, for output with no task to take
	// its language from.
	Locale string
}

// Ceilings are what no agent file and no caller can exceed. The zero value has none.
type Ceilings struct {
	Limits shirabe.Limits
	// Models, unless empty, are the only ones that may be asked for.
	Models []string
}

// Allows reports whether a model may be asked for.
func (c Ceilings) Allows(model string) bool {
	return len(c.Models) == 0 || slices.Contains(c.Models, model)
}

// Resolve returns the specification with the settings that are in force. Each of
// these overrides the ones before it:
//
//  1. The built-in default, which a zero field stands for.
//  2. The operator's default.
//  3. The agent file.
//  4. The explicit choice, by a flag or in a request.
//  5. The operator's ceilings. They lower a limit and never raise one, and a model
//     that they do not allow gives way to the operator's default.
func (s *Spec) Resolve(env Env) Spec {
	settings := env.Defaults
	if s.File != nil {
		settings.override(Settings{Model: s.File.Model, Effort: s.File.Effort, Limits: s.File.Limits})
	}
	settings.override(s.Settings)
	settings.Limits = limits.Lower(settings.Limits, env.Ceilings.Limits)
	if !env.Ceilings.Allows(settings.Model) {
		settings.Model = env.Defaults.Model
	}

	resolved := *s
	resolved.Settings = settings
	resolved.File = env.Ceilings.restrain(s.File)
	return resolved
}

// restrain returns a copy of an agent file, and of its sub-agents at every depth,
// that keeps within the ceilings.
func (c Ceilings) restrain(file *agents.File) *agents.File {
	if file == nil {
		return nil
	}
	within := *file
	within.Limits = limits.Lower(file.Limits, c.Limits)
	if !c.Allows(file.Model) {
		within.Model = ""
	}
	within.Agents = nil
	for _, sub := range file.Agents {
		within.Agents = append(within.Agents, c.restrain(sub))
	}
	return &within
}

// FileModels returns the models that the agent file and its sub-agents name.
func (s *Spec) FileModels() []string {
	var named []string
	for _, file := range s.files() {
		if file.Model != "" {
			named = append(named, file.Model)
		}
	}
	return named
}

// files returns the agent file, if there is one, and its sub-agents at every depth.
func (s *Spec) files() []*agents.File {
	if s.File == nil {
		return nil
	}
	all := []*agents.File{s.File}
	for i := 0; i < len(all); i++ {
		all = append(all, all[i].Agents...)
	}
	return all
}
