// Package triage is an agent that ranks GitHub issues, suggests labels and finds
// likely duplicates, and one that answers questions about them.
//
// [Fetch] reads a [Backlog], and a [Triager] turns it into a [Digest]. Claude's
// tools only read: the one write is [Digest.Apply], which the caller makes.
package triage

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/internal/parts"
	"github.com/shirabe-agent/shirabe/agents/internal/wording"
	"github.com/shirabe-agent/shirabe/evidence/check"
	"github.com/shirabe-agent/shirabe/tools/github"
)

var (
	//go:embed prompt.md
	prompt string
	//go:embed ask.md
	askPrompt string
)

// ErrNoIssues is how [New] refuses an empty backlog.
var ErrNoIssues = errors.New("no issues match")

// Config describes a triage.
type Config struct {
	// Agent holds the model, limits, journal and so on. Its System and Tools are
	// added to the triager's own. MaxCost and Timeout cover the whole triage, and
	// the other limits each part of a large one. Effort defaults to medium.
	Agent   shirabe.Config
	GitHub  github.Config
	Backlog *Backlog
	// Lang is the language of the summaries, such as "ja". Empty means each issue's own.
	Lang string
	// Rubric is the maintainers' own rules for priorities and labels. Where it
	// differs from the usual ones, it wins.
	Rubric string
}

// Triager triages one backlog. A large one is split into parts of 15 issues,
// which run four at a time as sub-agents of one run.
type Triager struct {
	backlog *Backlog
	agent   *shirabe.Agent
	task    string
}

// New returns a triager. A mistake in c matches [shirabe.ErrInvalid].
func New(c Config) (*Triager, error) {
	b := c.Backlog
	if b == nil {
		return nil, shirabe.Invalid("Config.Backlog is nil; read one with Fetch")
	}
	if len(b.Issues) == 0 {
		return nil, ErrNoIssues
	}
	client, repo, _, err := connect(c.GitHub, b.Repo)
	if err != nil {
		return nil, err
	}
	cfg, err := configure(c.Agent, c.GitHub, b.Repo, c.system())
	if err != nil {
		return nil, err
	}
	search := slices.IndexFunc(cfg.Tools, func(t shirabe.Tool) bool { return t.Name() == searchName })
	cfg.Tools[search] = newSearcher(b, client, repo, c.GitHub).tool()
	cfg.Output = shirabe.OutputOf[answer]()
	split := b.split()
	work := parts.Work{
		Title: "Triage " + b.Repo, Parts: len(split), Check: checker{b, split, client, repo}.check,
		Task: func(part int) string { return show(split[part]) },
	}
	if len(b.Issues) == 1 {
		work.Title += fmt.Sprintf("#%d", b.Issues[0].Number)
	}
	agent, err := work.Agent(cfg)
	if err != nil {
		return nil, err
	}
	return &Triager{b, agent, work.Opening()}, nil
}

func (c Config) system() string {
	var s strings.Builder
	s.WriteString(prompt + "\n" + cmp.Or(wording.Language(c.Lang), "Write each summary in the language of its issue.") + "\n\n<labels>\n")
	for _, label := range c.Backlog.Labels {
		fmt.Fprintf(&s, "%q %s\n", label.Name, label.Description)
	}
	s.WriteString("</labels>\n")
	if rubric := strings.TrimSpace(c.Rubric); rubric != "" {
		s.WriteString("\nThis is the maintainers' own rubric. Where it differs from the above on priorities or labels, follow it.\n\n")
		s.WriteString("<rubric>\n" + rubric + "\n</rubric>\n")
	}
	return s.String()
}

func configure(cfg shirabe.Config, gh github.Config, repo, system string) (shirabe.Config, error) {
	tools, err := github.Tools(gh, repo)
	cfg.Name, cfg.Effort = cmp.Or(cfg.Name, "triage"), cmp.Or(cfg.Effort, shirabe.EffortMedium)
	cfg.System = strings.TrimSpace(system + "\nThe repository is " + repo + ".\n\n" + cfg.System)
	cfg.Tools = slices.Concat(tools, cfg.Tools)
	return cfg, err
}

// Run does the triage. If it stops short, the error is as from
// [shirabe.Agent.Run], and the digest lists the issues that are left.
func (t *Triager) Run(ctx context.Context, options ...shirabe.RunOption) (*Digest, error) {
	res, err := t.agent.Run(ctx, t.task, wording.WithToday(options)...)
	return t.backlog.Digest(res), err
}

// Agent returns the agent and the task that [Triager.Run] gives it, to stream the
// triage or to resume it. [Backlog.Digest] reads the result.
func (t *Triager) Agent() (agent *shirabe.Agent, task string) { return t.agent, t.task }

// NewAnswerer returns an agent that answers questions about the issues of
// OWNER/REPO, and cites them. Unless cfg has a Check, the citations are checked as
// those of a research report are. Errors match [shirabe.ErrInvalid].
func NewAnswerer(cfg shirabe.Config, gh github.Config, repo string) (*shirabe.Agent, error) {
	if repo == "" {
		return nil, shirabe.Invalid("the repository is empty; give OWNER/REPO")
	}
	cfg, err := configure(cfg, gh, repo, askPrompt)
	if err != nil {
		return nil, err
	}
	if cfg.Check == nil {
		cfg.Check = new(check.Checker).Check
	}
	return shirabe.New(cfg)
}
