package cli

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents"
)

// readAgent puts what --agent, --policy and --mcp name into r.
func (o *options) readAgent(r *recipe) (err error) {
	switch name := o.agentName; {
	case name == "":
	case name == kindResearch || name == kindSupport:
		r.Kind = name
	case slices.Contains([]string{kindReview, kindTriage, kindClassify}, name):
		return usage("--agent: %s is a command of its own; see `shirabe %[1]s --help`", name)
	case !exists(name) && !strings.ContainsAny(name, `./\`):
		return usage("--agent: there is no agent %q; use research, support or the path of an agent file", name)
	default:
		r.Agent, err = agents.LoadEncoded(name, o.Encoding)
		if err != nil {
			return err
		}
		if o.Tools != nil {
			r.Agent.Tools = nil
		}
	}
	if o.policyFile != "" {
		policy, err := readSettings(o.policyFile, o.Encoding)
		if err != nil {
			return err
		}
		r.Policy = strings.TrimSpace(policy)
		if r.Policy == "" {
			return usage("%s is empty; write down what the agent may and may not do", o.policyFile)
		}
	}
	if o.mcpFile != "" {
		r.MCP.Dir, err = os.Getwd()
		if err == nil {
			r.MCP.Path, err = filepath.Abs(o.mcpFile)
		}
	}
	return err
}

// checkAgentFlags refuses a flag that the recipe's agent would ignore.
func (r *recipe) checkAgentFlags() error {
	switch {
	case r.Kind == kindSupport && r.Policy == "":
		return usage("the support agent needs its rules; add --policy FILE")
	case r.Kind == kindSupport && r.Schema != "":
		return usage("the support agent answers in words; leave out --schema")
	case r.Kind != kindSupport && r.Policy != "":
		return usage("--policy is for the support agent; add --agent support")
	case r.Kind == kindResearch && (r.Tools != nil || r.MCP.Path != "" || r.Schema != "" || r.System != ""):
		return usage("research has its own prompt and tools; leave out --tools, --mcp, --schema and --system")
	}
	return nil
}

func runAgent(ctx context.Context, a *app, r *recipe, cfg shirabe.Config) (*shirabe.Agent, error) {
	box, err := a.equip(ctx, r, &cfg, subAgentNames(r.Agent))
	if err != nil {
		return nil, err
	}
	cfg.Check = checkCited
	cfg.System = r.System
	if r.Schema != "" {
		cfg.Output = shirabe.OutputSchema([]byte(r.Schema))
	}
	if r.Agent != nil {
		file := *r.Agent
		if file.Tools != nil {
			file.Tools = r.withServerTools(file.Tools, box)
		}
		cfg.Name = ""
		cfg, err = file.Config(cfg, box)
		if err != nil {
			return nil, err
		}
	}
	if r.forcesTool() && !slices.ContainsFunc(cfg.Tools, func(t shirabe.Tool) bool { return t.Name() == r.ToolChoice }) {
		return nil, usage("--tool-choice %s names a tool that is not in --tools; use auto, any, none or one of those", r.ToolChoice)
	}
	return shirabe.New(cfg)
}

// subAgentNames returns names that no other tool can have. A file may be nil.
func subAgentNames(files ...*agents.File) (names []string) {
	for _, file := range files {
		for f := range file.All() {
			for _, sub := range f.Agents {
				names = append(names, sub.Name)
			}
		}
	}
	return names
}
