package runscmd

import (
	"github.com/spf13/cobra"

	"github.com/shirabe-agent/shirabe/internal/cli/flags"
	"github.com/shirabe-agent/shirabe/internal/cli/host"
	"github.com/shirabe-agent/shirabe/internal/cli/output"
)

// Cancel returns the cancel command.
func Cancel(h *host.Host) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "cancel RUN",
		Short:   "Stop a run, in whichever process it is",
		Long:    "Stop a run that is working or waiting, in whichever process it is. It can still be resumed.",
		Example: `  shirabe cancel last`,
		Args:    flags.Takes("RUN"),
		RunE: func(cmd *cobra.Command, args []string) error {
			st, id, err := h.FindRun(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			if err := st.Cancel(cmd.Context(), id); err != nil {
				return err
			}
			if !asJSON {
				return output.Text("Canceled run " + id + ".")
			}
			res, err := readRun(cmd.Context(), st, id)
			if err != nil {
				return err
			}
			return output.JSON(res)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the run as one JSON object")
	return cmd
}
