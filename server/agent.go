package server

import (
	"slices"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents"
	"github.com/shirabe-agent/shirabe/agents/research"
	"github.com/shirabe-agent/shirabe/agents/support"
	"github.com/shirabe-agent/shirabe/tools/files"
)

// Agent is an agent that callers can ask for by name.
type Agent struct {
	Name, Description string
	// Documents says that a run may bring uploaded documents.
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
	// Documents returns them as a folder, which is closed when the run stops. Call
	// it within New. The folder is empty while a run is only being submitted.
	Documents func() (*files.Folder, error)
	// Web says that the caller wants the web to be used beside the documents.
	Web bool
}

// Research returns the agent "research" or, if c.Deep is set, "deep-research".
// It reads a run's documents, or the web if there are none or the caller asks for
// both. The Agent and Docs of c are replaced for each run.
func Research(c research.Config) Agent {
	a := Agent{Name: "research", Description: "Answers from the web or your documents, with checked citations.", Documents: true}
	if c.Deep {
		a.Name, a.Description = "deep-research", "Plans, has sub-agents research in parallel, and writes a longer report."
	}
	a.New = func(r Request) (_ *shirabe.Agent, err error) {
		c := c
		c.Agent, c.Docs = r.Config, nil
		if !r.HasDocuments {
			return research.New(c)
		}
		c.Docs, err = r.Documents()
		if err != nil {
			return nil, err
		}
		if !r.Web {
			c.Web, c.Search = nil, nil
		}
		return research.New(c)
	}
	return a
}

// Support returns the agent "support", whose Agent is replaced for each run. Its
// tools are those of [Request.Config].
func Support(c support.Config) Agent {
	return Agent{Name: "support", Description: "Answers a customer by the support policy.", New: func(r Request) (*shirabe.Agent, error) {
		c := c
		c.Agent = r.Config
		agent, err := support.New(c)
		if err != nil {
			return nil, err
		}
		return agent.Core(), nil
	}}
}

// FromFile returns the agent of an agent file, with tools from box. Its file
// tools read the run's documents, never box.Folder.
func FromFile(f *agents.File, box agents.Toolbox) Agent {
	a := Agent{Name: f.Name, Description: f.Description, MaxCost: f.Limits.MaxCost}
	for part := range f.All() {
		a.Documents = a.Documents || slices.ContainsFunc(part.Tools, func(name string) bool { return slices.Contains(agents.FileToolNames(), name) })
	}
	a.New = func(r Request) (_ *shirabe.Agent, err error) {
		box := box
		if a.Documents {
			box.Folder, err = r.Documents()
			if err != nil {
				return nil, err
			}
		}
		cfg, err := f.Config(r.Config, box)
		if err != nil {
			return nil, err
		}
		return shirabe.New(cfg)
	}
	return a
}
