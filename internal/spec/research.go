package spec

import (
	"cmp"
	"slices"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/research"
	"github.com/shirabe-agent/shirabe/evidence/check"
	"github.com/shirabe-agent/shirabe/internal/builtin"
	"github.com/shirabe-agent/shirabe/models"
)

// Research answers a question with a cited, checked report.
const Research Kind = "research"

func researchEntry() entry {
	return entry{
		kind:              Research,
		build:             buildResearch,
		check:             checkResearch,
		describe:          describeResearch,
		usesTools:         researchTools,
		ownTools:          []string{"research_web", "research_files"},
		searchesDocuments: true,
		writesReport:      func(*Spec) bool { return true },
	}
}

func buildResearch(s *Spec, cfg shirabe.Config, env Env) (*Agent, error) {
	box := env.Toolbox
	c := research.Config{Agent: cfg, Docs: box.Folder, Deep: s.Deep, NoJudge: s.Judge == NoJudge}
	if !c.NoJudge {
		c.JudgeModel = screenModel(s.Judge, cfg.Model, env.Ceilings)
	}
	if s.Web || box.Folder == nil {
		c.Web = box.Web
		c.Search = box.Search
	}
	return finished(research.New(c))
}

// NoJudge is the value of [Settings.Judge] that turns the judge off.
const NoJudge = "none"

// screenModel returns the model that screens claims: the chosen one if the operator
// allows it, and otherwise the cheapest that is allowed.
func screenModel(chosen, own string, ceilings Ceilings) string {
	chosen = cmp.Or(chosen, check.DefaultScreen)
	if ceilings.Allows(chosen) {
		return chosen
	}
	price := func(id string) float64 {
		model, _ := models.Lookup(id)
		return model.Price.Input
	}
	allowed := append([]string{cmp.Or(own, models.Default)}, ceilings.Models...)
	return slices.MinFunc(allowed, func(a, b string) int { return cmp.Compare(price(a), price(b)) })
}

// researchesWeb reports whether a run on this machine is research that uses the web.
func (s *Spec) researchesWeb() bool {
	return s.Kind == Research && (s.Web || len(s.Folders.Roots) == 0)
}

func researchTools(s *Spec) []string {
	if !s.researchesWeb() {
		return nil
	}
	return []string{builtin.WebSearch, builtin.WebFetch}
}

func checkResearch(s *Spec) error {
	narrowsSearch := len(s.Sites) > 0 || len(s.ExcludeSites) > 0 || !s.Since.IsZero()
	switch {
	case s.Tools != nil || s.MCP.Path != "" || s.Schema != "" || s.System != "":
		return shirabe.Invalid("research has its own prompt and tools; leave out --tools, --mcp, --schema and --system")
	case narrowsSearch && !s.researchesWeb():
		return shirabe.Invalid("--site, --exclude-site and --since narrow web searches; add --web, or leave them out")
	}
	return nil
}

// CheckPrivateInput is for a message with private text and nobody to approve a
// call. It refuses research that would be paid for with every web call denied.
func (s *Spec) CheckPrivateInput() error {
	allowed := len(s.AllowHosts) > 0 || slices.Contains(s.AllowTools, builtin.WebSearch) || slices.Contains(s.AllowTools, builtin.WebFetch)
	if !s.researchesWeb() || allowed {
		return nil
	}
	return shirabe.Invalid("piped or attached text is private, so research may not use the web with it unasked; " +
		"add --allow-tool web_search,web_fetch if queries may quote it, or </dev/null if it is not meant")
}

func describeResearch(s *Spec) Description {
	where := "the user's documents"
	switch {
	case len(s.Folders.Roots) == 0:
		where = "the web"
	case s.Web:
		where += " and the web"
	}
	d := Description{
		ForPeople: "Answers from the web or your documents, with checked citations.",
		ForModels: "Research a question in " + where + ", and get a report whose claims " +
			"have been checked against their sources. It can take minutes.",
	}
	if s.Deep {
		d.ForPeople = "Plans, has sub-agents research in parallel, and writes a longer report."
	}
	return d
}
