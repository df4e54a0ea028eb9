// Package repocmd has the commands that work on a repository: review and triage.
package repocmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/review"
	"github.com/shirabe-agent/shirabe/internal/cli/exit"
	"github.com/shirabe-agent/shirabe/internal/cli/flags"
	"github.com/shirabe-agent/shirabe/internal/cli/host"
	"github.com/shirabe-agent/shirabe/internal/cli/input"
	"github.com/shirabe-agent/shirabe/internal/cli/output"
	"github.com/shirabe-agent/shirabe/internal/cli/session"
	"github.com/shirabe-agent/shirabe/internal/githubapi"
	"github.com/shirabe-agent/shirabe/internal/spec"
)

// reviewing is one use of the review command.
type reviewing struct {
	host    *host.Host
	options flags.Options

	diff, base, pull, format, post  string
	criteria, instructions, exclude []string
	onePass, full                   bool
}

// Review returns the review command.
func Review(h *host.Host) *cobra.Command {
	r := &reviewing{host: h, options: flags.Options{Kind: spec.Review}}
	o := &r.options
	cmd := &cobra.Command{
		Use:   "review [PATH...]",
		Short: "Review files, a diff, a branch or a pull request",
		Long: `Review files and folders, a diff, this branch or a pull request. Claude reads the
code around the change, and a second pass tries to refute each finding.

A review that stops short lists the files that are left and never exits 0. Repeat
the command, and it goes on without paying for the finished parts again.`,
		Example: `  shirabe review --base main
  git diff --staged | shirabe review --diff - --fail-on high
  shirabe review src --criteria "SQL injection" --format sarif > review.sarif
  shirabe review --pr acme/shop#12 --instructions "Money is never a float."
  shirabe review --base origin/main --post acme/shop#12`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if o.JSON && r.format != "" && r.format != "json" {
				return exit.Usage("--json and --format %s both say what to print; give one", r.format)
			}
			o.JSON = o.JSON || r.format == "json"
			return session.With(h, o, func(s *session.Session) error { return r.run(cmd.Context(), s, paths) })
		},
	}
	f := cmd.Flags()
	f.Var(flags.Word(&r.diff, "FILE"), "diff", "review a unified diff; - reads stdin")
	f.Var(flags.Word(&r.base, "REF"), "base", "review what has changed since this branch left REF")
	f.Var(flags.Word(&r.pull, "OWNER/REPO#N"), "pr", "review that pull request, whether or not it is checked out")
	f.StringArrayVar(&r.instructions, "instructions", nil, "the `TEXT` of what to look for as well as the criteria (repeatable)")
	f.BoolVar(&r.onePass, "one-pass", false, "leave out the second pass, which tries to refute each finding")
	f.BoolVar(&r.full, "full", false, "with --post, also review the files that an earlier push has had reviewed")
	f.StringArrayVar(&r.criteria, "criteria", nil, "the `TEXT` of what to look for (repeatable; default correctness, security, performance, error handling, readability)")
	f.StringArrayVar(&r.exclude, "exclude", nil, "skip the files that match a `GLOB` (repeatable)")
	f.Var(flags.Choice(&r.format, "FORMAT", "text", "json", "sarif"), "format", "text, json (the same as --json) or sarif (default text)")
	f.Var(flags.Choice(&o.FailOn, "SEVERITY", review.Critical, review.High, review.Medium, review.Low), "fail-on", "exit 6 on a finding this bad or worse: critical, high, medium or low")
	f.Var(flags.Word(&r.post, "OWNER/REPO#N"), "post", "post the findings on that pull request, reviewing only what is new there")
	o.AddShared(f)
	f.Lookup("effort").Usage = "low, medium, high, xhigh or max (default high)"
	return cmd
}

func (r *reviewing) run(ctx context.Context, s *session.Session, paths []string) error {
	if err := s.Plan(ctx); err != nil {
		return err
	}
	if err := r.checkPost(); err != nil {
		return err
	}
	change, err := r.readChange(ctx, paths, review.Options{Exclude: r.exclude, Encoding: r.options.Encoding})
	if err != nil {
		return err
	}
	if names := change.Untracked; len(names) > 0 {
		r.host.Warn(fmt.Sprintf("Not reviewed until added with `git add` (%d): %.300s", len(names), strings.Join(names, ", ")))
	}
	change.OnePass = r.onePass
	var pull *review.PullRequest
	if r.post != "" {
		pull, err = r.followUp(ctx, change)
		if err != nil {
			return err
		}
	}
	s.Spec.Review = &spec.ReviewInput{Change: change, Criteria: r.criteria, Instructions: r.instructions}
	s.Publish = func(res *shirabe.Result, summary *spec.Summary) error {
		report := summary.Content.(*review.Report)
		if err := r.print(report); err != nil {
			return err
		}
		neverBegan := res.Turns == 0 && res.Status != shirabe.StatusDone
		if pull == nil || neverBegan {
			return nil
		}
		return r.postOn(ctx, pull, report)
	}
	return s.DoTask(ctx)
}

func (r *reviewing) checkPost() error {
	if r.full && r.post == "" {
		return exit.Usage("--full is for --post; without that, every review is in full")
	}
	if r.pull == "" || r.post == "" {
		return nil
	}
	repo, number, err := githubapi.ParseRef(r.pull)
	if err != nil {
		return err
	}
	postRepo, postNumber, err := githubapi.ParseRef(r.post)
	if err != nil {
		return err
	}
	if number != postNumber || !strings.EqualFold(string(repo), string(postRepo)) {
		return exit.Usage("--pr and --post name different pull requests; give the same to both")
	}
	return nil
}

// followUp opens the pull request of --post, and narrows the change to what is new there.
func (r *reviewing) followUp(ctx context.Context, change *review.Change) (*review.PullRequest, error) {
	pull, err := review.OpenPullRequest(ctx, r.host.GitHub(), r.post)
	if err != nil {
		return nil, err
	}
	settings := fmt.Sprintf("%q %q %q %q", r.criteria, r.instructions, r.options.Model, r.options.Effort)
	return pull, pull.FollowUp(ctx, change, review.FollowUpOptions{Settings: settings, Full: r.full})
}

func (r *reviewing) readChange(ctx context.Context, paths []string, o review.Options) (*review.Change, error) {
	switch {
	case r.pull != "" && (r.diff != "" || r.base != "" || len(paths) > 0):
		return nil, exit.Usage("--pr is the whole change, so leave out --diff, --base and the paths; --exclude narrows it")
	case r.pull != "":
		return review.FromPull(ctx, r.host.GitHub(), r.pull, o)
	case r.diff != "" && (r.base != "" || len(paths) > 0):
		return nil, exit.Usage("--diff is the whole change, so leave out --base and the paths; --exclude narrows it")
	case r.base != "":
		return review.FromGit(ctx, r.base, paths, o)
	case r.diff == "-":
		return input.UntilDone(ctx, func() (*review.Change, error) { return review.FromDiff(ctx, os.Stdin, o) })
	case r.diff != "":
		file, err := os.Open(r.diff)
		if err != nil {
			return nil, input.Unreadable(r.diff, err)
		}
		defer file.Close()
		return review.FromDiff(ctx, file, o)
	case len(paths) == 0:
		return nil, exit.Usage("say what to review: paths, --base REF, --pr OWNER/REPO#N, --diff FILE, or --diff - for a piped diff")
	case len(paths) == 1 && paths[0] != "" && !input.Exists(paths[0]):
		return nil, exit.Usage("there is no file or folder %s; check the path, or for a branch use --base REF", paths[0])
	}
	return review.FromPaths(ctx, paths, o)
}

func (r *reviewing) print(report *review.Report) error {
	if r.options.JSON {
		return nil
	}
	if r.format != "sarif" {
		return output.Text(report.Text())
	}
	log, err := report.SARIF()
	if err != nil {
		return err
	}
	return output.JSON(log)
}

func (r *reviewing) postOn(ctx context.Context, pull *review.PullRequest, report *review.Report) error {
	if ctx.Err() != nil {
		return exit.Reported(ctx.Err())
	}
	posted, err := pull.Post(ctx, report)
	for _, warning := range posted.Warnings {
		r.host.Warn(warning)
	}
	switch {
	case errors.Is(err, review.ErrReadOnly):
		r.host.Complain(fmt.Errorf("%w, so the findings follow as annotations; unless this is a fork, grant pull-requests: write", err))
		out := os.Stdout
		if r.options.JSON || r.format == "sarif" {
			out = os.Stderr // which the runner reads too
		}
		_, err = fmt.Fprint(out, report.Annotations())
		return err
	case err != nil:
		return fmt.Errorf("the review was not posted: %w", err)
	case posted.Sent:
		r.host.Tell(fmt.Sprintf("Posted on %s (new findings: %d). %s", r.post, posted.New, posted.URL))
	default:
		r.host.Tell("Nothing new to post on " + r.post + ".")
	}
	return nil
}
