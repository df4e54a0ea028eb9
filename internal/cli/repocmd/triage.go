package repocmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/triage"
	"github.com/shirabe-agent/shirabe/internal/cli/exit"
	"github.com/shirabe-agent/shirabe/internal/cli/flags"
	"github.com/shirabe-agent/shirabe/internal/cli/host"
	"github.com/shirabe-agent/shirabe/internal/cli/input"
	"github.com/shirabe-agent/shirabe/internal/cli/output"
	"github.com/shirabe-agent/shirabe/internal/cli/session"
	"github.com/shirabe-agent/shirabe/internal/githubapi"
	"github.com/shirabe-agent/shirabe/internal/spec"
)

// triaging is one use of the triage command.
type triaging struct {
	host    *host.Host
	options flags.Options

	filter     triage.Filter
	question   string
	rubricFile string
	apply      bool
	// applyOnly lists the labels that may be added. Empty means any.
	applyOnly []string
}

// Triage returns the triage command.
func Triage(h *host.Host) *cobra.Command {
	t := &triaging{host: h, options: flags.Options{Kind: spec.Triage}}
	o := &t.options
	cmd := &cobra.Command{
		Use:   "triage OWNER/REPO[#N]",
		Short: "Rank GitHub issues, with labels and duplicates",
		Long: `Rank a repository's issues, or assess one, with a summary, labels from the
repository's own set, and likely duplicates. Or ask a question about them.

Nothing is written to GitHub without --apply. GITHUB_TOKEN gives access, and
GITHUB_API_URL names a server other than github.com.`,
		Example: `  shirabe triage acme/shop --since 7d
  shirabe triage acme/shop#42 --apply
  shirabe triage acme/shop --ask "What do people report about checkout on Safari?"`,
		Args: flags.Takes("OWNER/REPO[#N]"),
		RunE: func(cmd *cobra.Command, args []string) error {
			narrowed := slices.ContainsFunc([]string{"state", "label", "since", "limit", "unlabelled"}, cmd.Flags().Changed)
			repo, number, err := githubapi.ParseRef(args[0])
			switch {
			case err != nil:
				return err
			case t.question != "" && (narrowed || t.apply || t.rubricFile != ""):
				return exit.Usage("--ask only reads, and finds its own issues; leave out --apply, --rubric, --state, --label, --unlabelled, --since and --limit")
			case number != 0 && narrowed:
				return exit.Usage("#%d is one issue; leave out --state, --label, --unlabelled, --since and --limit", number)
			case cmd.Flags().Changed("apply-only") && (!t.apply || len(t.applyOnly) == 0):
				return exit.Usage("--apply-only lists the labels that --apply may add; give both, as in --apply --apply-only bug,docs")
			case t.apply && strings.TrimSpace(os.Getenv("GITHUB_TOKEN")) == "":
				return exit.Usage("--apply needs a token that may write issues; set GITHUB_TOKEN")
			case number != 0 && t.question != "":
				t.question += fmt.Sprintf("\n\n(#%d)", number)
			}
			return session.With(h, o, func(s *session.Session) error {
				if err := s.Plan(cmd.Context()); err != nil {
					return err
				}
				if t.question == "" {
					return t.rank(cmd.Context(), s, args[0])
				}
				s.Spec.Triage = &spec.TriageInput{Repo: string(repo), Question: t.question}
				return s.DoTask(cmd.Context())
			})
		},
	}
	f := cmd.Flags()
	f.Var(flags.Choice(&t.filter.State, "STATE", "open", "closed", "all"), "state", "open, closed or all (default open)")
	f.StringArrayVar(&t.filter.Labels, "label", nil, "only issues with the label `NAME` (repeatable)")
	f.BoolVar(&t.filter.Unlabelled, "unlabelled", false, "only issues with no label")
	f.Var(flags.Date(&t.filter.Since), "since", "only issues updated since a day (2026-04-01) or an age (30d)")
	f.Var(flags.Count(&t.filter.Limit), "limit", fmt.Sprintf("the most issues, newest first (default %d)", triage.DefaultLimit))
	f.BoolVar(&t.apply, "apply", false, "add the labels on GitHub, but for any that someone has removed")
	f.StringSliceVar(&t.applyOnly, "apply-only", nil, "the `LABELS` that --apply may add (default: any of the repository's)")
	f.Var(flags.Word(&t.rubricFile, "FILE"), "rubric", "your own rules for priorities and labels")
	f.Var(flags.Word(&t.question, "TEXT"), "ask", "answer a question about the issues instead")
	o.AddShared(f)
	return cmd
}

func (t *triaging) rank(ctx context.Context, s *session.Session, ref string) (err error) {
	var rubric string
	if t.rubricFile != "" {
		rubric, err = input.Rubric(t.rubricFile, t.options.Encoding)
		if err != nil {
			return err
		}
	}
	// Fetching uses up GitHub's rate limit, so a missing key is reported first.
	s.Client, err = host.NewClient(ctx, &s.Spec.Settings)
	if err != nil {
		return err
	}
	if err := s.Client.CheckCredentials(); err != nil {
		return err
	}
	backlog, err := triage.Fetch(ctx, t.host.GitHub(), ref, t.filter)
	if err != nil {
		return err
	}
	for i, name := range t.applyOnly {
		t.applyOnly[i] = strings.TrimSpace(name)
	}
	if err := backlog.CheckLabels(t.applyOnly); err != nil {
		return err
	}
	s.Spec.Triage = &spec.TriageInput{Backlog: backlog, Rubric: rubric}
	s.Publish = func(_ *shirabe.Result, summary *spec.Summary) error {
		return t.publish(ctx, summary.Content.(*triage.Digest))
	}
	return s.DoTask(ctx)
}

// publish applies the labels before it prints, so that the digest says which were added.
func (t *triaging) publish(ctx context.Context, digest *triage.Digest) error {
	var unapplied error
	if t.apply && len(digest.Issues) > 0 && ctx.Err() == nil {
		t.host.Tell("Adding labels.")
		unapplied = digest.Apply(ctx, t.host.GitHub(), t.applyOnly...)
	}
	if t.options.JSON {
		return unapplied
	}
	return errors.Join(unapplied, output.Text(digest.Text()))
}
