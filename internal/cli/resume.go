package cli

import (
	"context"

	"github.com/spf13/cobra"
)

func (a *app) resumeCommand() *cobra.Command {
	o := new(options)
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
		Args: takes("RUN"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withSession(o, func(s *session) error {
				if err := s.reopen(cmd.Context(), args[0]); err != nil {
					return err
				}
				return s.resume(cmd.Context())
			})
		},
	}
	o.addResuming(cmd.Flags())
	return cmd
}

// reopen readies the session for a stored run that gets no new message.
func (s *session) reopen(ctx context.Context, ref string) error {
	s.opts.stored = ref
	if ref == "" {
		return usage("RUN is empty; give an id, the start of one, or last")
	}
	if err := s.plan(ctx); err != nil {
		return err
	}
	return s.prepare(ctx)
}
