package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents"
	"github.com/shirabe-agent/shirabe/agents/research"
	"github.com/shirabe-agent/shirabe/evidence/report"
	"github.com/shirabe-agent/shirabe/tools/files"
)

const defaultJudge = "claude-haiku-5-5"

func (a *app) researchCommand() *cobra.Command {
	o := &options{recipe: recipe{Kind: kindResearch}}
	cmd := &cobra.Command{
		Use:   "research QUESTION",
		Short: "Answer a question with a cited, checked report",
		Long: `Answer a question from the web or from your documents. Each citation, quotation,
link and figure in the report is then looked for in its source.

Search uses TAVILY_API_KEY, BRAVE_API_KEY, SERPAPI_API_KEY or SEARXNG_URL if one
is set, and otherwise Claude's own.`,
		Example: `  shirabe research "How do heat pumps perform below -20 °C?" -o report.html
  shirabe research --docs ./handbook "出張の日当はいくらですか"
  shirabe research --deep --max-cost 3 --site go.dev "How has Go's GC changed?"
  shirabe research --continue last "Which of those is the most recent?"`,
		RunE: func(cmd *cobra.Command, args []string) error {
			// A flag whose value is optional cannot take the next word itself.
			if i := slices.IndexFunc(args, isModelID); i >= 0 && o.Judge == defaultJudge {
				o.Judge = args[i]
				args = slices.Delete(args, i, i+1)
			}
			return a.withSession(o, func(s *session) error { return s.ask(cmd.Context(), args) })
		},
	}
	f := cmd.Flags()
	f.StringArrayVar(&o.Folders.Roots, "docs", nil, "use the files at `PATH`, and not the web (repeatable)")
	f.BoolVar(&o.Web, "web", false, "use the web as well as --docs")
	f.BoolVar(&o.Deep, "deep", false, "plan, and have sub-agents research in parallel")
	o.addReportFile(f)
	f.BoolVar(&o.Strict, "strict", false, "exit 6 unless the report has citations and every check finds its text")
	f.Var(wordValue(&o.Judge, "MODEL"), "judge", "also have a model say whether each passage supports its sentence")
	f.Lookup("judge").NoOptDefVal = defaultJudge
	o.addSearchFilter(f)
	o.addContinue(f)
	o.addShared(f)
	return cmd
}

func researchToolNames() []string { return []string{"research_web", "research_files"} }

func isModelID(arg string) bool {
	return strings.Contains(arg, "claude-") && strings.Trim(arg, "abcdefghijklmnopqrstuvwxyz0123456789-.:@") == ""
}

func researchAgent(ctx context.Context, a *app, r *recipe, base shirabe.Config) (_ *shirabe.Agent, err error) {
	if _, err := allowed(r.AllowTools, agents.Toolbox{}, researchToolNames()); err != nil {
		return nil, err
	}
	cfg := research.Config{Agent: base, Deep: r.Deep, JudgeModel: r.Judge}
	if len(r.Folders.Roots) > 0 {
		cfg.Docs, err = a.openFolder(r.Folders, r.Encoding)
		if err != nil {
			return nil, err
		}
	}
	if r.researchesWeb() {
		search, err := r.webSearch()
		if err != nil {
			return nil, err
		}
		cfg.Search = &search
		cfg.Web, err = r.fetcher()
		if err != nil {
			return nil, err
		}
	} else if len(r.Sites)+len(r.ExcludeSites) > 0 || !r.Since.IsZero() {
		return nil, usage("--site, --exclude-site and --since narrow web searches; add --web, or leave them out")
	}
	agent, err := research.New(cfg)
	if err != nil || cfg.Docs == nil {
		return agent, err
	}
	if err := base.Client.CheckCredentials(); err != nil {
		return nil, err
	}
	return agent, a.indexDocs(ctx, r, cfg.Docs)
}

func (r *recipe) researchesWeb() bool {
	return r.Kind == kindResearch && (r.Web || len(r.Folders.Roots) == 0)
}

// checkWebStaysOpen is for a message with private text and nobody to approve a
// call. Research would pay for a run in which every web call is denied.
func (r *recipe) checkWebStaysOpen() error {
	if !r.researchesWeb() || len(r.AllowHosts) > 0 || slices.Contains(r.AllowTools, "web_search") || slices.Contains(r.AllowTools, "web_fetch") {
		return nil
	}
	return usage("piped or attached text is private, so research may not use the web with it unasked; " +
		"add --allow-tool web_search,web_fetch if queries may quote it, or </dev/null if it is not meant")
}

// indexDocs notes in the recipe what can be searched, for the report to say.
func (a *app) indexDocs(ctx context.Context, r *recipe, docs *files.Folder) error {
	summary, err := a.index(ctx, docs)
	if err != nil {
		return err
	}
	if summary.Files+len(summary.Skipped) == 0 {
		return usage("there are no files in %s; check --docs", strings.Join(r.Folders.Roots, ", "))
	}
	r.Files, r.Skipped = summary.Files, nil
	for _, skip := range summary.Skipped {
		r.Skipped = append(r.Skipped, report.Skip{Path: skip.Path, Reason: skip.Reason})
	}
	return nil
}

func researchContext(r *recipe) string { return research.ContextText(time.Now(), r.Lang) }

func researchAnswer(r *recipe, res *shirabe.Result) string {
	return report.Markdown(res, r.reportOptions(res))
}
