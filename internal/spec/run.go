package spec

import (
	"cmp"
	"slices"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/runs"
)

// Run is an agent that is made of nothing but its settings and any agent file.
const Run Kind = "run"

func runEntry() entry {
	return entry{kind: Run, build: buildRun, describe: describeRun, takesTools: true}
}

func describeRun(s *Spec) Description {
	var own string
	if s.File != nil {
		own = s.File.Description
	}
	return Description{ForPeople: own, ForModels: cmp.Or(own, "Give a task to the agent "+s.Name()+".")}
}

func buildRun(s *Spec, cfg shirabe.Config, env Env) (*Agent, error) {
	cfg.Check = runs.BothChecks(checkCited, cfg.Check)
	if err := s.equip(&cfg, env.Toolbox); err != nil {
		return nil, err
	}
	if s.File != nil {
		file := *s.File
		if file.Tools != nil {
			file.Tools = s.withServerTools(file.Tools, env.Toolbox)
		}
		var err error
		cfg, err = file.Config(cfg, env.Toolbox)
		if err != nil {
			return nil, err
		}
	}
	isForced := func(t shirabe.Tool) bool { return t.Name() == s.ToolChoice }
	if s.forcesTool() && !slices.ContainsFunc(cfg.Tools, isForced) {
		return nil, shirabe.Invalid("--tool-choice %s names a tool that is not in --tools; use auto, any, none or one of those", s.ToolChoice)
	}
	return finished(shirabe.New(cfg))
}
