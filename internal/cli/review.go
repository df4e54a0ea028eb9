package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/review"
	"github.com/shirabe-agent/shirabe/internal/term"
)

// reviewInput is what a review is of. --post is not stored, so a stored run never
// posts unasked.
type reviewInput struct {
	Change   *review.Change `json:"change"`
	Criteria []string       `json:"criteria,omitempty"`
}

type reviewFlags struct {
	diff, base, format, post string
	criteria, exclude        []string
}

func (a *app) reviewCommand() *cobra.Command {
	o, r := &options{recipe: recipe{Kind: kindReview}}, new(reviewFlags)
	cmd := &cobra.Command{
		Use:   "review [PATH...]",
		Short: "Review files, a diff or a branch",
		Long: `Review files and folders, a diff, or the changes on this branch. Claude reads the
code around them, and the code that each finding quotes is looked for in its file.

A review that stops short lists the files that are left and never exits 0. Repeat
the command, and it goes on without paying for the finished parts again.`,
		Example: `  shirabe review --base main
  git diff --staged | shirabe review --diff - --fail-on high
  shirabe review src --criteria "SQL injection" --format sarif > review.sarif
  shirabe review --base origin/main --post acme/shop#12`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if o.json && r.format != "" && r.format != "json" {
				return usage("--json and --format %s both say what to print; give one", r.format)
			}
			o.json = o.json || r.format == "json"
			return a.withSession(o, func(s *session) error { return r.run(cmd.Context(), s, paths) })
		},
	}
	f := cmd.Flags()
	f.Var(wordValue(&r.diff, "FILE"), "diff", "review a unified diff; - reads stdin")
	f.Var(wordValue(&r.base, "REF"), "base", "review what has changed since this branch left REF")
	f.StringArrayVar(&r.criteria, "criteria", nil, "the `TEXT` of what to look for (repeatable; default correctness, security, performance, error handling, readability)")
	f.StringArrayVar(&r.exclude, "exclude", nil, "skip the files that match a `GLOB` (repeatable)")
	f.Var(choiceValue(&r.format, "FORMAT", "text", "json", "sarif"), "format", "text, json (the same as --json) or sarif (default text)")
	f.Var(choiceValue(&o.FailOn, "SEVERITY", review.Low.Enum()...), "fail-on", "exit 6 on a finding this bad or worse: critical, high, medium or low")
	f.Var(wordValue(&r.post, "OWNER/REPO#N"), "post", "post the findings as a review of that pull request")
	o.addShared(f)
	f.Lookup("effort").Usage = "low, medium, high, xhigh or max (default high)"
	return cmd
}

func (r *reviewFlags) run(ctx context.Context, s *session, paths []string) (err error) {
	if err := s.plan(ctx); err != nil {
		return err
	}
	in := &reviewInput{Criteria: r.criteria}
	in.Change, err = r.readChange(ctx, paths, review.Options{Exclude: r.exclude, Encoding: s.recipe.Encoding})
	if err != nil {
		return err
	}
	if names := in.Change.Untracked; len(names) > 0 {
		s.log.Print(term.Yellow, term.OneLine(fmt.Sprintf("Not reviewed until added with `git add` (%d): %.300s", len(names), strings.Join(names, ", "))))
	}
	var post func(*review.Report) error
	if r.post != "" {
		pull, err := review.OpenPullRequest(ctx, s.github(), r.post)
		if err != nil {
			return err
		}
		post = func(report *review.Report) error { return r.postOn(ctx, s, pull, report) }
	}
	s.recipe.Review = in
	return s.runJob(ctx, r.job(s, post))
}

// job reviews the change in the session's recipe. post may be nil.
func (r *reviewFlags) job(s *session, post func(*review.Report) error) *job {
	in, failOn := s.recipe.Review, s.recipe.FailOn
	return &job{
		agent: func(cfg shirabe.Config) (*shirabe.Agent, string, error) { return in.agent(s, cfg) },
		deliver: func(res *shirabe.Result) error {
			report := in.Change.Report(res)
			err := cmp.Or(replaceAnswer(res, report.Text(), report), r.print(s, report))
			if err == nil && post != nil && res.Turns > 0 {
				err = post(report)
			}
			if n := report.Count(failOn); err == nil && n > 0 {
				err = tripped{fmt.Errorf("--fail-on %s: findings of that severity or worse: %d", failOn, n)}
			}
			return err
		},
	}
}

func (r *reviewFlags) readChange(ctx context.Context, paths []string, o review.Options) (*review.Change, error) {
	switch {
	case r.diff != "" && (r.base != "" || len(paths) > 0):
		return nil, usage("--diff is the whole change, so leave out --base and the paths; --exclude narrows it")
	case r.base != "":
		return review.FromGit(ctx, r.base, paths, o)
	case r.diff == "-":
		return untilDone(ctx, func() (*review.Change, error) { return review.FromDiff(ctx, os.Stdin, o) })
	case r.diff != "":
		file, err := os.Open(r.diff)
		if err != nil {
			return nil, unreadable(r.diff, err)
		}
		defer file.Close()
		return review.FromDiff(ctx, file, o)
	case len(paths) == 0:
		return nil, usage("say what to review: paths, --base REF, --diff FILE, or --diff - for a piped diff")
	case len(paths) == 1 && paths[0] != "" && !exists(paths[0]):
		return nil, usage("there is no file or folder %s; check the path, or for a branch use --base REF", paths[0])
	}
	return review.FromPaths(ctx, paths, o)
}

func (in *reviewInput) agent(s *session, cfg shirabe.Config) (*shirabe.Agent, string, error) {
	lang := s.recipe.Lang
	if len(in.Criteria) == 0 {
		lang = s.recipe.reportOptions(new(shirabe.Result)).Lang
	}
	for _, text := range in.Criteria {
		if strings.TrimSpace(text) == "" {
			return nil, "", usage("--criteria is empty; say what to look for, or leave it out")
		}
	}
	reviewer, err := review.New(review.Config{Agent: cfg, Change: in.Change, Criteria: in.Criteria, Lang: lang, Encoding: s.recipe.Encoding})
	if errors.Is(err, review.ErrNothingToReview) {
		return nil, "", errNoWork
	} else if err != nil {
		return nil, "", err
	}
	s.open = append(s.open, reviewer)
	agent, task := reviewer.Agent()
	return agent, task, nil
}

func (r *reviewFlags) print(s *session, report *review.Report) error {
	if s.opts.json {
		return nil
	} else if r.format != "sarif" {
		return printText(report.Text())
	}
	log, err := report.SARIF()
	if err != nil {
		return err
	}
	return printJSON(log)
}

func (r *reviewFlags) postOn(ctx context.Context, s *session, pull *review.PullRequest, report *review.Report) error {
	if ctx.Err() != nil {
		return reported{ctx.Err()}
	}
	posted, err := pull.Post(ctx, report)
	switch {
	case errors.Is(err, review.ErrReadOnly):
		s.complain(fmt.Errorf("%w, so the findings follow as annotations; unless this is a fork, grant pull-requests: write", err))
		out := os.Stdout
		if s.opts.json || r.format == "sarif" {
			out = os.Stderr // which the runner reads too
		}
		_, err = fmt.Fprint(out, report.Annotations())
		return err
	case err != nil:
		return fmt.Errorf("the review was not posted: %w", err)
	case posted.Sent:
		s.tell(fmt.Sprintf("Posted on %s (new findings: %d). %s", r.post, posted.New, posted.URL))
	default:
		s.tell("Nothing new to post on " + r.post + ".")
	}
	return nil
}
