package agents

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/internal/inherit"
	"github.com/shirabe-agent/shirabe/internal/limits"
)

// Config returns base with the file's settings filled in, ready for
// [shirabe.New]. What base sets has the last word, with two exceptions: its
// System follows the file's, and its Tools are only for a file that names none.
// Its errors are of type [*Error].
func (f *File) Config(base shirabe.Config, box Toolbox) (shirabe.Config, error) {
	cfg := base
	cfg.Name = cmp.Or(base.Name, f.Name)
	cfg.Model = cmp.Or(base.Model, f.Model)
	cfg.Effort = cmp.Or(base.Effort, f.Effort)
	cfg.System = strings.TrimSpace(f.System + "\n\n" + base.System)
	cfg.MaxDepth = cmp.Or(base.MaxDepth, max(f.depth(), shirabe.DefaultMaxDepth))
	limits.Set(&cfg, limits.Of(base).Or(f.Limits))
	if len(f.Output) > 0 && base.Output == (shirabe.Output{}) {
		cfg.Output = shirabe.OutputSchema(f.Output)
	}

	var err error
	cfg.Tools, err = f.tools(cfg, box)
	if err != nil {
		return shirabe.Config{}, err
	}
	var subAgents []shirabe.Tool
	for _, sub := range f.Agents {
		if slices.ContainsFunc(cfg.Tools, func(t shirabe.Tool) bool { return t.Name() == sub.Name }) {
			return shirabe.Config{}, &Error{Path: f.path, Err: fmt.Errorf("the sub-agent %q has the name of a tool; rename it", sub.Name)}
		}
		tool, err := sub.asToolOf(cfg, box)
		if err != nil {
			return shirabe.Config{}, err
		}
		subAgents = append(subAgents, tool)
	}
	cfg.Tools = slices.Concat(cfg.Tools, subAgents)
	return cfg, nil
}

// asToolOf makes the file a sub-agent of parent.
func (f *File) asToolOf(parent shirabe.Config, box Toolbox) (shirabe.Tool, error) {
	base := inherit.From(parent)
	base.Tools = parent.Tools
	// A file is an agent in its own right, whose limits are those that it states.
	limits.Set(&base, shirabe.Limits{})
	if f.Model != "" && base.Display == shirabe.DisplayUpdates {
		base.Display = shirabe.DisplayOmitted // its model may have no progress updates
	}
	cfg, err := f.Config(base, box)
	if err != nil {
		return shirabe.Tool{}, err
	}
	agent, err := shirabe.New(cfg)
	if err != nil {
		return shirabe.Tool{}, &Error{Path: f.path, Err: err}
	}
	return agent.AsTool(f.Name, f.Description), nil
}

func (f *File) tools(cfg shirabe.Config, box Toolbox) ([]shirabe.Tool, error) {
	if f.Tools == nil {
		return cfg.Tools, nil
	}
	for _, name := range f.Tools {
		if err := box.check(name); err != nil {
			return nil, &Error{Path: f.path, Line: f.toolLines[name], Err: err}
		}
	}
	tools, err := box.Tools(f.Tools, cfg)
	if err != nil {
		return nil, &Error{Path: f.path, Err: err}
	}
	return tools, nil
}

// depth counts the levels of sub-agents below f.
func (f *File) depth() (levels int) {
	for _, sub := range f.Agents {
		levels = max(levels, 1+sub.depth())
	}
	return levels
}
