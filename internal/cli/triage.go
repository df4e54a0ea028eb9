package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/research"
	"github.com/shirabe-agent/shirabe/agents/triage"
	"github.com/shirabe-agent/shirabe/internal/githubapi"
	"github.com/shirabe-agent/shirabe/internal/pause"
	"github.com/shirabe-agent/shirabe/internal/runs"
	"github.com/shirabe-agent/shirabe/tools/github"
)

// triageInput is a backlog, or a question about a repository.
type triageInput struct {
	Backlog  *triage.Backlog `json:"backlog,omitempty"`
	Repo     string          `json:"repo,omitempty"`
	Question string          `json:"question,omitempty"`
}

type triageFlags struct {
	filter   triage.Filter
	question string
	apply    bool
}

func (a *app) triageCommand() *cobra.Command {
	o, t := &options{recipe: recipe{Kind: kindTriage}}, new(triageFlags)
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
		Args: takes("OWNER/REPO[#N]"),
		RunE: func(cmd *cobra.Command, args []string) error {
			narrowed := slices.ContainsFunc([]string{"state", "label", "since", "limit"}, cmd.Flags().Changed)
			repo, number, err := githubapi.ParseRef(args[0])
			switch {
			case err != nil:
				return err
			case t.question != "" && (narrowed || t.apply):
				return usage("--ask only reads, and finds its own issues; leave out --apply, --state, --label, --since and --limit")
			case number != 0 && narrowed:
				return usage("#%d is one issue; leave out --state, --label, --since and --limit", number)
			case t.apply && strings.TrimSpace(os.Getenv("GITHUB_TOKEN")) == "":
				return usage("--apply needs a token that may write issues; set GITHUB_TOKEN")
			case number != 0 && t.question != "":
				t.question += fmt.Sprintf("\n\n(#%d)", number)
			}
			return a.withSession(o, func(s *session) error {
				if err := s.plan(cmd.Context()); err != nil {
					return err
				} else if t.question != "" {
					s.recipe.Triage = &triageInput{Repo: string(repo), Question: t.question}
					return s.runJob(cmd.Context(), s.triageJob(nil))
				}
				return t.rank(cmd.Context(), s, args[0])
			})
		},
	}
	f := cmd.Flags()
	f.Var(choiceValue(&t.filter.State, "STATE", "open", "closed", "all"), "state", "open, closed or all (default open)")
	f.StringArrayVar(&t.filter.Labels, "label", nil, "only issues with the label `NAME` (repeatable)")
	f.Var(dateValue(&t.filter.Since), "since", "only issues updated since a day (2026-04-01) or an age (30d)")
	f.Var(countValue(&t.filter.Limit), "limit", fmt.Sprintf("the most issues, newest first (default %d)", triage.DefaultLimit))
	f.BoolVar(&t.apply, "apply", false, "add the labels on GitHub, but for any that someone has removed")
	f.Var(wordValue(&t.question, "TEXT"), "ask", "answer a question about the issues instead")
	o.addShared(f)
	return cmd
}

// github says how to reach GitHub, and tells the user of a long wait for it.
func (s *session) github() github.Config {
	cfg := github.FromEnv(os.Getenv)
	cfg.Wait = func(ctx context.Context, d time.Duration) error {
		if d > time.Second {
			s.tell(fmt.Sprintf("Waiting %v for GitHub's rate limit.", d.Round(time.Second)))
		}
		return pause.For(ctx, d)
	}
	return cfg
}

func (t *triageFlags) rank(ctx context.Context, s *session, ref string) (err error) {
	client, err := s.recipe.client(ctx)
	if err == nil {
		err = client.CheckCredentials()
	}
	if err != nil {
		return err
	}
	s.recipe.Triage = new(triageInput)
	s.recipe.Triage.Backlog, err = triage.Fetch(ctx, s.github(), ref, t.filter)
	if err != nil {
		return err
	}
	return s.runJob(ctx, s.triageJob(func(d *triage.Digest) error {
		if !t.apply || len(d.Issues) == 0 || ctx.Err() != nil {
			return nil
		}
		s.tell("Adding labels.")
		return d.Apply(ctx, s.github())
	}))
}

// triageJob ranks the backlog in the session's recipe, or answers its question.
// apply may be nil.
func (s *session) triageJob(apply func(*triage.Digest) error) *job {
	backlog := s.recipe.Triage.Backlog
	if backlog == nil {
		return s.questionJob()
	}
	return &job{
		agent: func(cfg shirabe.Config) (*shirabe.Agent, string, error) {
			lang := s.recipe.reportOptions(new(shirabe.Result)).Lang
			triager, err := triage.New(triage.Config{Agent: cfg, GitHub: s.github(), Backlog: backlog, Lang: lang})
			if errors.Is(err, triage.ErrNoIssues) {
				return nil, "", errNoWork
			} else if err != nil {
				return nil, "", err
			}
			agent, task := triager.Agent()
			return agent, task, nil
		},
		deliver: func(res *shirabe.Result) (err error) {
			d := backlog.Digest(res)
			if apply != nil {
				err = apply(d)
			}
			if err == nil && res.Status == shirabe.StatusDone && len(d.Untriaged) > 0 {
				err = fmt.Errorf("some issues were left out; name each alone, as in `shirabe triage %s#%d`", d.Repo, d.Untriaged[0].Number)
			}
			if !s.opts.json {
				err = cmp.Or(err, printText(d.Text()))
			}
			return cmp.Or(err, replaceAnswer(res, d.Text(), d))
		},
	}
}

func (s *session) questionJob() *job {
	in := s.recipe.Triage
	return &job{
		agent: func(cfg shirabe.Config) (*shirabe.Agent, string, error) {
			cfg.System = research.ContextText(time.Now(), s.recipe.Lang)
			agent, err := triage.NewAnswerer(cfg, s.github(), in.Repo)
			return agent, in.Question, err
		},
		deliver: func(res *shirabe.Result) error {
			if s.opts.json || !runs.HasAnswer(res) {
				return nil
			}
			return printAnswer(&s.recipe, res)
		},
	}
}

// triageAnswer is a report for a question, and otherwise the digest.
func triageAnswer(r *recipe, res *shirabe.Result) string {
	if r.Triage != nil && r.Triage.Backlog == nil {
		return researchAnswer(r, res)
	}
	return res.Text
}
