package runscmd

import (
	"github.com/spf13/cobra"

	"github.com/shirabe-agent/shirabe/internal/cli/flags"
	"github.com/shirabe-agent/shirabe/internal/cli/host"
	"github.com/shirabe-agent/shirabe/internal/cli/session"
)

// Resume returns the resume command.
func Resume(h *host.Host) *cobra.Command {
	o := new(flags.Options)
	cmd := &cobra.Command{
		Use:   "resume RUN",
		Short: "Carry on a run that was interrupted, failed or reached a limit",
		Long: `Carry on a stored run, from any folder, with the tools and settings that it
began with. Nothing that it has done is paid for again. A limit that you give
replaces the run's, and --model and --effort apply from the next request.

A review or a triage is printed, and never posted or applied. For that, repeat
its own command, which carries on the same run.`,
		Example: `  shirabe resume last
  shirabe resume k3x9 --max-cost 10
  shirabe resume last --model claude-opus-5-5`,
		Args: flags.Takes("RUN"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return session.With(h, o, func(s *session.Session) error {
				if err := s.Reopen(cmd.Context(), args[0]); err != nil {
					return err
				}
				return s.Resume(cmd.Context())
			})
		},
	}
	o.AddResuming(cmd.Flags())
	return cmd
}
