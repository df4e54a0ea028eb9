package runscmd

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/shirabe-agent/shirabe/internal/cli/flags"
	"github.com/shirabe-agent/shirabe/internal/cli/host"
	"github.com/shirabe-agent/shirabe/internal/cli/output"
	"github.com/shirabe-agent/shirabe/internal/plural"
	"github.com/shirabe-agent/shirabe/store"
)

// Delete returns the delete command.
func Delete(h *host.Host) *cobra.Command {
	var selection store.Selection
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "delete [RUN]",
		Short: "Erase runs, with their sources, sub-runs and costs",
		Long: `Erase one run, an owner's runs, or all that are older than a date, with their
sources, sub-runs and costs. A run must meet every condition given. This cannot
be undone.

The search index has its own copy of your files' text; "shirabe forget" erases that.`,
		Example: `  shirabe delete last
  shirabe delete --owner team-a
  shirabe delete --before 90d`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 1 || len(args) == 0 && selection == (store.Selection{}) {
				return errors.New("delete takes one RUN, --owner or --before")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			st, err := h.Store(cmd.Context())
			if err != nil {
				return err
			}
			if len(args) > 0 {
				selection.ID, err = st.Resolve(cmd.Context(), args[0])
				if err != nil {
					return err
				}
			}
			n, err := st.Delete(cmd.Context(), selection)
			if err != nil && n == 0 {
				return err
			}
			// Some runs may be gone even after an error, and the user is told how many.
			return errors.Join(err, printDeleted(n, asJSON))
		},
	}
	cmd.Flags().Var(flags.Word(&selection.Owner, "NAME"), "owner", "this owner's runs")
	cmd.Flags().Var(flags.Date(&selection.Before), "before", "runs last active before a day (2026-04-01) or an age (90d)")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print {deleted}")
	return cmd
}

func printDeleted(n int, asJSON bool) error {
	if !asJSON {
		return output.Text("Deleted " + plural.Count(n, "run") + ".")
	}
	return output.JSON(struct {
		Deleted int `json:"deleted"`
	}{n})
}
