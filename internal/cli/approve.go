package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/shirabe-agent/shirabe"
)

func (a *app) approveCommand() *cobra.Command {
	return a.decisionCommand(&shirabe.Decision{Approve: true}, &cobra.Command{
		Use:   "approve RUN CALL",
		Short: "Let a held tool call run, and carry the run on",
		Long: `Let a held tool call run, and carry the run on. "shirabe show RUN" has the call's
id and its exact input. A call whose outcome is unknown is run again.`,
		Example: `  shirabe approve last toolu_01A7`,
	})
}

// decisionCommand makes cmd store d for a call, and resume the run.
func (a *app) decisionCommand(d *shirabe.Decision, cmd *cobra.Command) *cobra.Command {
	o := new(options)
	cmd.Args = takes("RUN", "CALL")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		return a.withSession(o, func(s *session) error {
			if err := s.reopen(ctx, args[0]); err != nil {
				return err
			}
			d.CallID, d.By = args[1], cmp.Or(d.By, currentUser())
			if err := s.decide(ctx, *d); err != nil {
				return s.explainUnstarted(err)
			}
			err := s.resume(ctx)
			if _, ran := errors.AsType[reported](err); err != nil && !ran {
				return fmt.Errorf("%w; the decision is stored, so then use `shirabe resume %s`", err, s.last.ID)
			}
			return err
		})
	}
	cmd.Flags().Var(wordValue(&d.By, "NAME"), "by", "who decided (default: your user name)")
	o.addResuming(cmd.Flags())
	return cmd
}

// decide stores a decision, and shows the call and the input that it applies to.
func (s *session) decide(ctx context.Context, d shirabe.Decision) error {
	i := slices.IndexFunc(s.last.Pending, func(p shirabe.Pending) bool { return p.ID == d.CallID })
	if i < 0 {
		return s.conversation.Decide(ctx, d)
	}
	call := s.last.Pending[i]
	d.InputHash = call.InputHash
	if err := s.conversation.Decide(ctx, d); err != nil {
		return err
	}
	if !s.opts.quiet {
		s.log.Print(0, describeDecision(call, d))
	}
	return nil
}
