// Package inherit says what a sub-agent takes from the agent that it works for.
// Research's assistants, the agent tool and the sub-agents of agent files all
// start from here.
package inherit

import "github.com/shirabe-agent/shirabe"

// From returns the configuration that a sub-agent of parent starts with. It
// lists what is left behind, so a new setting is inherited unless it is added here.
func From(parent shirabe.Config) shirabe.Config {
	sub := parent

	// These say what the parent is for.
	sub.Name = ""
	sub.System = ""
	sub.Tools = nil
	sub.ToolChoice = ""
	sub.Output = shirabe.Output{}
	sub.Check = nil
	sub.Workflow = nil

	// A sub-agent thinks at low effort, on whichever model its parent has by then.
	sub.Model = ""
	sub.Effort = ""
	sub.Thinking = ""
	sub.ThinkingBudget = 0
	return WithoutHandedDown(sub)
}

// WithoutHandedDown clears what a parent's run hands down by itself. Left in, the
// hooks would be called twice, and a key would make a client that shares nothing.
func WithoutHandedDown(sub shirabe.Config) shirabe.Config {
	sub.Timeout = 0
	sub.Budget = nil
	sub.Journal = nil
	sub.Approve = nil
	sub.AllowTools = nil
	sub.Hooks = shirabe.Hooks{}
	sub.Logger = nil
	sub.BaseURL = ""
	sub.APIKey = ""
	return sub
}
