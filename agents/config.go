package agents

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe"
)

// Config returns base with the file's settings filled in, ready for
// [shirabe.New]. What base sets has the last word, with two exceptions: its
// System follows the file's, and its Tools are only for a file that names none.
// Its errors are of type [*Error].
func (f *File) Config(base shirabe.Config, box Toolbox) (cfg shirabe.Config, err error) {
	cfg = base
	cfg.Name, cfg.Model, cfg.Effort = cmp.Or(base.Name, f.Name), cmp.Or(base.Model, f.Model), cmp.Or(base.Effort, f.Effort)
	cfg.System = strings.TrimSpace(f.System + "\n\n" + base.System)
	l := f.Limits
	cfg.MaxCost, cfg.MaxTurns, cfg.MaxToolCalls = cmp.Or(base.MaxCost, l.MaxCost), cmp.Or(base.MaxTurns, l.MaxTurns), cmp.Or(base.MaxToolCalls, l.MaxToolCalls)
	cfg.MaxTokens, cfg.MaxRepeats, cfg.Timeout = cmp.Or(base.MaxTokens, l.MaxTokens), cmp.Or(base.MaxRepeats, l.MaxRepeats), cmp.Or(base.Timeout, l.Timeout)
	if len(f.Output) > 0 && base.Output == (shirabe.Output{}) {
		cfg.Output = shirabe.OutputSchema(f.Output)
	}
	cfg.Tools, err = f.tools(cfg, box)
	if err != nil {
		return shirabe.Config{}, err
	}
	own := cfg.Tools
	for _, sub := range f.Agents {
		if slices.ContainsFunc(own, func(t shirabe.Tool) bool { return t.Name() == sub.Name }) {
			return shirabe.Config{}, &Error{Path: f.path, Err: fmt.Errorf("the sub-agent %q has the name of a tool; rename it", sub.Name)}
		}
		subConfig, err := sub.Config(inherited(cfg, own), box)
		if err != nil {
			return shirabe.Config{}, err
		}
		agent, err := shirabe.New(subConfig)
		if err != nil {
			return shirabe.Config{}, &Error{Path: sub.path, Err: err}
		}
		cfg.Tools = append(slices.Clip(cfg.Tools), agent.AsTool(sub.Name, sub.Description))
	}
	cfg.MaxDepth = cmp.Or(base.MaxDepth, max(f.depth(), shirabe.DefaultMaxDepth))
	return cfg, nil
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

// All yields f and its sub-agents at every depth. A nil file yields nothing.
func (f *File) All() iter.Seq[*File] {
	return func(yield func(*File) bool) {
		if f == nil || !yield(f) {
			return
		}
		for _, sub := range f.Agents {
			for below := range sub.All() {
				if !yield(below) {
					return
				}
			}
		}
	}
}
