package askcmd

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shirabe-agent/shirabe/evidence/check"
	"github.com/shirabe-agent/shirabe/internal/cli/flags"
	"github.com/shirabe-agent/shirabe/internal/cli/host"
	"github.com/shirabe-agent/shirabe/internal/cli/input"
	"github.com/shirabe-agent/shirabe/internal/spec"
)

// Research returns the research command.
func Research(h *host.Host) *cobra.Command {
	o := &flags.Options{Kind: spec.Research}
	var noJudge bool
	cmd := &cobra.Command{
		Use:   "research QUESTION",
		Short: "Answer a question with a cited, checked report",
		Long: `Answer a question from the web or from your documents. Code then looks for each
citation, quotation, link and figure in its source, and a model judges each claim.

Search uses TAVILY_API_KEY, BRAVE_API_KEY, SERPAPI_API_KEY or SEARXNG_URL if one
is set, and otherwise Claude's own.`,
		Example: `  shirabe research "How do heat pumps perform below -20 °C?" -o report.html
  shirabe research --docs ./handbook "出張の日当はいくらですか"
  shirabe research --deep --max-cost 3 --site go.dev "How has Go's GC changed?"
  shirabe research --continue last "Which of those is the most recent?"`,
		RunE: func(cmd *cobra.Command, args []string) error {
			// A flag whose value is optional cannot take the next word itself.
			if i := slices.IndexFunc(args, isModelID); i >= 0 && o.Judge == check.DefaultScreen {
				o.Judge = args[i]
				args = slices.Delete(args, i, i+1)
			}
			if noJudge {
				o.Judge = spec.NoJudge
			}
			notes, err := input.Reader{Log: h.Log, Encoding: o.Encoding}.Background(o.Background)
			if err != nil {
				return err
			}
			o.Background = notes
			return ask(cmd.Context(), h, o, args)
		},
	}
	f := cmd.Flags()
	f.StringArrayVar(&o.Folders.Roots, "docs", nil, "use the files at `PATH`, and not the web (repeatable)")
	f.BoolVar(&o.Web, "web", false, "use the web as well as --docs")
	f.BoolVar(&o.Deep, "deep", false, "plan, and have sub-agents research in parallel")
	f.Var(flags.Word(&o.Background, "TEXT"), "context", "background notes, such as who the report is for, or @FILE")
	o.AddReportFile(f)
	f.BoolVar(&o.Strict, "strict", false, "exit 6 unless the report has citations and passes every check")
	f.Var(flags.Word(&o.Judge, "MODEL"), "judge", "screen the claims with this model")
	f.Lookup("judge").NoOptDefVal = check.DefaultScreen
	f.BoolVar(&noJudge, "no-judge", false, "compare only words and figures, and have no model judge the claims")
	cmd.MarkFlagsMutuallyExclusive("judge", "no-judge")
	o.AddSearchFilter(f)
	o.AddContinue(f)
	o.AddShared(f)
	return cmd
}

func isModelID(arg string) bool {
	return strings.Contains(arg, "claude-") && strings.Trim(arg, "abcdefghijklmnopqrstuvwxyz0123456789-.:@") == ""
}
