// Package research is an agent that answers a question from the web, from local
// files or from both, and has its answer checked against its sources. Package
// evidence/report turns the result into a report.
package research

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence/check"
	"github.com/shirabe-agent/shirabe/internal/runs"
	"github.com/shirabe-agent/shirabe/tools/calc"
	"github.com/shirabe-agent/shirabe/tools/files"
	"github.com/shirabe-agent/shirabe/tools/web"
)

// Config describes a research agent. It needs at least one of Docs, Web and Search.
//
// With both files and the web, Claude is told to use the web first. A web call
// after it has read local text goes to Agent.Approve or, if that is nil, is
// denied, unless Agent.AllowTools or the fetcher's allowed hosts cover it.
type Config struct {
	// Agent holds the model, limits, client and so on. Its System and Tools are
	// added to the researcher's own, and its Check runs after ours. Effort
	// defaults to high.
	Agent shirabe.Config
	// Docs is the local files to search.
	Docs *files.Folder
	// Web reads pages, for Claude and to check what server-side search returned.
	Web *web.Fetcher
	// Search is the web_search tool. If it is nil and Web is not, Claude's
	// server-side search is used.
	Search *shirabe.Tool
	// Deep has a lead plan the work and write the report, and sub-agents search in
	// parallel at low effort, all within Agent.MaxCost.
	Deep bool
	// JudgeModel screens each claim for the judge; see [check.Judge]. Empty means
	// [check.DefaultScreen].
	JudgeModel string
	// NoJudge turns the judge off, so that only words and figures are compared.
	NoJudge bool
}

// New returns a research agent. Run it with [ContextText]. Its errors match
// [shirabe.ErrInvalid].
func New(c Config) (*shirabe.Agent, error) {
	desks := c.desks()
	if len(desks) == 0 {
		return nil, fmt.Errorf("%w: research has nowhere to look; set Docs, Web or both", shirabe.ErrInvalid)
	}
	cfg := c.Agent
	cfg.Name = cmp.Or(cfg.Name, "research")
	cfg.Effort = cmp.Or(cfg.Effort, shirabe.EffortHigh)
	sections := []string{"researcher", "evidence"}
	tools := []shirabe.Tool{calc.Tool()}
	if c.Deep {
		sections = append(sections, "lead")
	}
	for _, d := range desks {
		if !c.Deep {
			sections = append(sections, d.name)
			tools = append(tools, d.tools...)
			continue
		}
		assistant, err := d.assistant(c.Agent)
		if err != nil {
			return nil, err
		}
		if d.name == filesDesk {
			assistant = assistant.With(c.Docs.Preface()) // the lead plans by the list of files
		}
		tools = append(tools, assistant)
	}
	if len(desks) > 1 {
		sections = append(sections, "order")
		cfg.Hooks.BeforeTool = webFirst(cfg.Hooks.BeforeTool)
	}
	if cfg.Approve == nil && desks[0].name == webDesk {
		cfg.Approve = denyLate(desks[0])
	}
	cfg.System = strings.TrimSpace(prompt(append(sections, "writing")...) + "\n\n" + cfg.System)
	cfg.Tools = slices.Concat(tools, cfg.Tools)
	if !c.NoJudge {
		cfg.CheckReserve += check.Reserve
	}
	var err error
	cfg.Check, err = c.check()
	if err != nil {
		return nil, err
	}
	return shirabe.New(cfg)
}

func (c Config) check() (runs.Check, error) {
	var checker check.Checker
	if c.Web != nil {
		checker.Fetch = func(ctx context.Context, url string) (string, error) {
			page, err := c.Web.Read(ctx, url)
			return strings.Join(slices.Insert(page.Pages, 0, page.Title), "\n"), err
		}
	}
	if !c.NoJudge {
		var err error
		checker.Judge, err = check.NewJudge(c.JudgeModel)
		if err != nil {
			return nil, err
		}
	}
	return runs.BothChecks(checker.Check, c.Agent.Check), nil
}
