package askcmd

import (
	"github.com/spf13/cobra"

	"github.com/shirabe-agent/shirabe/internal/cli/flags"
	"github.com/shirabe-agent/shirabe/internal/cli/host"
	"github.com/shirabe-agent/shirabe/internal/spec"
)

// Run returns the run command.
func Run(h *host.Host) *cobra.Command {
	o := &flags.Options{Kind: spec.Run}
	cmd := &cobra.Command{
		Use:   "run [TASK]",
		Short: "Do one task, with the tools that you choose",
		Long: `Do one task. The answer goes to stdout, and progress to stderr. Piped input goes
with the task as an attachment does, or is the task if there is none.

` + toolsHelp,
		Example: `  shirabe run "What is 1.07 to the power of 30?"
  git diff | shirabe run "Write a commit message"
  shirabe run --dir ./src "Where are retries handled?"
  shirabe run --attach receipt.pdf --schema receipt.json "Read this receipt"
  shirabe run --agent bookkeeper.md --mcp servers.json "Close March"
  shirabe run --continue last "Now in Japanese"`,
		RunE: func(cmd *cobra.Command, args []string) error {
			return ask(cmd.Context(), h, o, args)
		},
	}
	o.AddAgent(cmd.Flags())
	o.AddContinue(cmd.Flags())
	o.AddShared(cmd.Flags())
	return cmd
}
