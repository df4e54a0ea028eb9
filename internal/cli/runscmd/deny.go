package runscmd

import (
	"github.com/spf13/cobra"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/cli/host"
)

// Deny returns the deny command.
func Deny(h *host.Host) *cobra.Command {
	d := new(shirabe.Decision)
	cmd := &cobra.Command{
		Use:   "deny RUN CALL",
		Short: "Refuse a held tool call, and carry the run on",
		Long: `Refuse a held tool call, and carry the run on. Claude is told your reason. For a
call whose outcome is unknown, Claude is told that.`,
		Example: `  shirabe deny last toolu_01A7 --reason "That search names a customer"`,
	}
	cmd.Flags().StringVar(&d.Reason, "reason", "", "the `TEXT` that Claude is told")
	return decisionCommand(h, d, cmd)
}
