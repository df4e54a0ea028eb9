package runscmd

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/allowance"
	"github.com/shirabe-agent/shirabe/internal/cli/exit"
	"github.com/shirabe-agent/shirabe/internal/cli/flags"
	"github.com/shirabe-agent/shirabe/internal/cli/host"
	"github.com/shirabe-agent/shirabe/internal/cli/output"
	"github.com/shirabe-agent/shirabe/internal/spec"
	"github.com/shirabe-agent/shirabe/internal/term"
	"github.com/shirabe-agent/shirabe/store"
)

// Show returns the show command.
func Show(h *host.Host) *cobra.Command {
	var out string
	var asJSON, full, all bool
	cmd := &cobra.Command{
		Use:   "show RUN",
		Short: "Show a run step by step, or write its report again",
		Long: `Show a run step by step: thinking, tool calls, decisions, sub-agents, tokens,
cost and cache misses, then the answer. It needs no key and costs nothing.`,
		Example: `  shirabe show last
  shirabe show k3x9 --json | jq .tool_calls
  shirabe show last -o report.html
  shirabe show last --all -o conversation.html`,
		Args: flags.Takes("RUN"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if all && out == "" {
				return exit.Usage("--all is for a saved report; add -o FILE")
			}
			if err := output.CheckReportPath(out); err != nil {
				return err
			}
			st, id, err := h.FindRun(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			res, err := readRun(cmd.Context(), st, id)
			if err != nil {
				return err
			}
			stored, _ := spec.Decode(res.Data) // the run of another program can be shown too
			summary := stored.Summarize(res)
			if summary != nil {
				if err := summary.ReplaceAnswer(res); err != nil {
					return err
				}
			}
			if out != "" {
				if err := output.SaveReport(out, &stored, res, all); err != nil {
					return err
				}
			}
			switch {
			case asJSON:
				return output.JSON(res)
			case out != "":
				return nil
			}
			format := term.FormatOf(os.Stdout)
			lines := timelineOf(res, format, full)
			if why := allowance.ExplainStop(cmd.Context(), st, res); why != "" {
				lines = append(lines, format.Wrap(term.Yellow, "", why)...)
			}
			if err := output.Lines(lines); err != nil {
				return err
			}
			if summary != nil || res.Text == "" {
				return output.Text(res.Text)
			}
			return output.Answer(&stored, res)
		},
	}
	cmd.Flags().VarP(flags.Word(&out, "FILE"), "output", "o", "write the report to a .md or .html file instead")
	cmd.Flags().BoolVar(&all, "all", false, "put every question and answer of the run in that report")
	cmd.Flags().BoolVar(&full, "full", false, "show messages, tool inputs and results whole")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the run as one JSON object")
	return cmd
}

// readRun adds to a run's journal what only the store knows: that its process died.
func readRun(ctx context.Context, st *store.Store, id string) (*shirabe.Result, error) {
	res, err := shirabe.ReadResult(ctx, st, id)
	if err != nil || res.Status != shirabe.StatusRunning {
		return res, err
	}
	info, err := st.Run(ctx, id)
	if info.Status == shirabe.StatusInterrupted {
		markInterrupted(res)
	}
	return res, err
}

func markInterrupted(res *shirabe.Result) {
	if res.Status == shirabe.StatusRunning {
		res.Status = shirabe.StatusInterrupted
	}
	for _, sub := range res.SubRuns {
		markInterrupted(sub)
	}
}
