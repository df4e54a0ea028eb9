package askcmd

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shirabe-agent/shirabe/internal/cli/flags"
	"github.com/shirabe-agent/shirabe/internal/cli/host"
	"github.com/shirabe-agent/shirabe/internal/spec"
)

const defaultJudge = "claude-haiku-5-5"

// Research returns the research command.
func Research(h *host.Host) *cobra.Command {
	o := &flags.Options{Kind: spec.Research}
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
			return ask(cmd.Context(), h, o, args)
		},
	}
	f := cmd.Flags()
	f.StringArrayVar(&o.Folders.Roots, "docs", nil, "use the files at `PATH`, and not the web (repeatable)")
	f.BoolVar(&o.Web, "web", false, "use the web as well as --docs")
	f.BoolVar(&o.Deep, "deep", false, "plan, and have sub-agents research in parallel")
	o.AddReportFile(f)
	f.BoolVar(&o.Strict, "strict", false, "exit 6 unless the report has citations and every check finds its text")
	f.Var(flags.Word(&o.Judge, "MODEL"), "judge", "also have a model say whether each passage supports its sentence")
	f.Lookup("judge").NoOptDefVal = defaultJudge
	o.AddSearchFilter(f)
	o.AddContinue(f)
	o.AddShared(f)
	return cmd
}

func isModelID(arg string) bool {
	return strings.Contains(arg, "claude-") && strings.Trim(arg, "abcdefghijklmnopqrstuvwxyz0123456789-.:@") == ""
}
