package runscmd

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/cli/exit"
	"github.com/shirabe-agent/shirabe/internal/cli/flags"
	"github.com/shirabe-agent/shirabe/internal/cli/host"
	"github.com/shirabe-agent/shirabe/internal/cli/session"
)

// Approve returns the approve command.
func Approve(h *host.Host) *cobra.Command {
	return decisionCommand(h, &shirabe.Decision{Approve: true}, &cobra.Command{
		Use:   "approve RUN CALL",
		Short: "Let a held tool call run, and carry the run on",
		Long: `Let a held tool call run, and carry the run on. "shirabe show RUN" has the call's
id and its exact input. A call whose outcome is unknown is run again.`,
		Example: `  shirabe approve last toolu_01A7`,
	})
}

// decisionCommand makes cmd store d for a call, and resume the run.
func decisionCommand(h *host.Host, d *shirabe.Decision, cmd *cobra.Command) *cobra.Command {
	o := new(flags.Options)
	cmd.Args = flags.Takes("RUN", "CALL")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		return session.With(h, o, func(s *session.Session) error {
			if err := s.Reopen(ctx, args[0]); err != nil {
				return err
			}
			d.CallID = args[1]
			d.By = cmp.Or(d.By, host.UserName())
			if err := s.Decide(ctx, *d); err != nil {
				return err
			}
			err := s.Resume(ctx)
			if exit.NeedsReport(err) {
				return fmt.Errorf("%w; the decision is stored, so then use `shirabe resume %s`", err, s.Last().ID)
			}
			return err
		})
	}
	cmd.Flags().Var(flags.Word(&d.By, "NAME"), "by", "who decided (default: your user name)")
	o.AddResuming(cmd.Flags())
	return cmd
}
