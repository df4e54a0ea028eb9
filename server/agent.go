package server

import (
	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents"
	"github.com/shirabe-agent/shirabe/agents/research"
	"github.com/shirabe-agent/shirabe/agents/support"
	"github.com/shirabe-agent/shirabe/internal/spec"
	"github.com/shirabe-agent/shirabe/tools/files"
)

// Agent is an agent that callers can ask for by name.
type Agent struct {
	Name, Description string
	// Documents says that a run may bring uploads and collections.
	Documents bool
	// MaxCost, if not zero, lowers the catalog's cap on a run, in dollars.
	MaxCost float64
	// New builds the agent for a run, each time that it is submitted or taken up.
	// Callers see an error that matches [shirabe.ErrInvalid]; any other is only
	// logged.
	New func(Request) (*shirabe.Agent, error)
}

// Request is what an [Agent] is built from.
type Request struct {
	// Config is the catalog's base with the caller's choices. Add your prompt and
	// tools to it, and leave its Name and Journal. Its Hooks keep the server's
	// addresses and paths out of tools' errors, so call any that you replace.
	Config shirabe.Config
	Tenant string
	// HasDocuments says that the run has brought some.
	HasDocuments bool
	// Documents returns them as a folder, with a subfolder for each collection. It is
	// closed when the run stops. Call it within New. The folder is empty while a run is
	// only being submitted.
	Documents func() (*files.Folder, error)
	// Web says that the caller wants the web to be used beside the documents.
	Web bool

	// chosen and ceilings are already in Config. They are kept apart as well,
	// since an agent file ranks below them and above the rest of Config.
	chosen   spec.Settings
	ceilings spec.Ceilings
}

// Research returns the agent "research" or, if c.Deep is set, "deep-research".
// It reads a run's documents, or the web if there are none or the caller asks for
// both. The Agent and Docs of c are replaced for each run.
func Research(c research.Config) Agent {
	defaults := spec.Settings{Deep: c.Deep, Judge: c.JudgeModel}
	if c.NoJudge {
		defaults.Judge = spec.NoJudge
	}
	return FromSpec(spec.Research, nil, spec.Env{
		Defaults: defaults,
		Toolbox:  agents.Toolbox{Web: c.Web, Search: c.Search},
	})
}

// Support returns the agent "support", whose Agent is replaced for each run. Its
// tools are those of [Request.Config].
func Support(c support.Config) Agent {
	return FromSpec(spec.Support, nil, spec.Env{
		Defaults: spec.Settings{Policy: c.Policy, Tools: []string{spec.NoTools}},
		Toolbox:  agents.Toolbox{Think: c.Think},
	})
}

// FromFile returns the agent of an agent file, with tools from box. Its file
// tools read the run's documents, never box.Folder. What the file says overrides
// [CatalogConfig.Base], and gives way to a caller's choice and to the catalog's
// limits and models.
func FromFile(f *agents.File, box agents.Toolbox) Agent {
	return FromSpec(spec.Run, f, spec.Env{
		Defaults: spec.Settings{Tools: []string{spec.NoTools}},
		Toolbox:  box,
	})
}

// FromSpec is how the shirabe command offers an agent of any kind. Other programs
// use [Research], [Support] and [FromFile], or write an [Agent]. The Base, the
// Ceilings and the folder of env are replaced for each run.
func FromSpec(kind spec.Kind, file *agents.File, env spec.Env) Agent {
	offered := spec.New(kind, spec.Settings{}, file)
	offered = offered.Resolve(env)
	a := Agent{
		Name:        offered.Name(),
		Description: offered.Describe().ForPeople,
		Documents:   offered.SearchesDocuments() || offered.ReadsFiles(),
	}
	if offered.Deep {
		a.Name = "deep-" + a.Name
	}
	if file != nil {
		a.MaxCost = file.Limits.MaxCost
	}
	a.New = func(r Request) (_ *shirabe.Agent, err error) {
		env := env
		env.Base = r.Config
		env.Ceilings = r.ceilings
		env.Toolbox.Folder = nil
		if r.HasDocuments || offered.ReadsFiles() {
			env.Toolbox.Folder, err = r.Documents()
			if err != nil {
				return nil, err
			}
		}
		chosen := r.chosen
		chosen.Web = r.Web
		s := spec.New(kind, chosen, file)
		agent, err := s.Build(env)
		if err != nil {
			return nil, err
		}
		return agent.Agent, nil
	}
	return a
}
