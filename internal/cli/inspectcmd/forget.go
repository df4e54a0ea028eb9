package inspectcmd

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/shirabe-agent/shirabe/internal/cli/host"
	"github.com/shirabe-agent/shirabe/internal/cli/output"
	"github.com/shirabe-agent/shirabe/internal/plural"
	"github.com/shirabe-agent/shirabe/tools/files"
)

// Forget returns the forget command.
func Forget(h *host.Host) *cobra.Command {
	var all, asJSON bool
	cmd := &cobra.Command{
		Use:   "forget PATH...",
		Short: "Erase the text of files from the search index",
		Long: `Erase the text of files, or of all that is in folders, from the search index.
The files are not touched, and need not exist any more. One that is still there
is indexed again by the next search of its folder, unless a .gitignore hides it.

Stored runs keep the passages that Claude was shown; "shirabe delete" erases those.`,
		Example: `  shirabe forget contracts/2019.pdf
  shirabe forget --all`,
		Args: func(_ *cobra.Command, paths []string) error {
			if all == (len(paths) > 0) {
				return errors.New("forget takes a PATH or more, or else --all")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, paths []string) error {
			var count int
			var err error
			if all {
				count, err = files.ForgetAll(cmd.Context(), h.IndexDir)
			} else {
				count, err = files.Forget(cmd.Context(), h.IndexDir, paths...)
			}
			if err != nil {
				return err
			}
			if asJSON {
				return output.JSON(struct {
					Forgotten int `json:"forgotten"`
				}{count})
			}
			return output.Text("Erased the text of " + plural.Count(count, "file") + " from the search index.")
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "every file that has been indexed")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print {forgotten}")
	return cmd
}
