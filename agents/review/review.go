// Package review is an agent that reviews code: files, a diff or a branch.
//
// Read a [Change] with [FromPaths], [FromDiff] or [FromGit], and run a [Reviewer]
// on it. The code that each finding quotes is looked for in its file. The
// [Report] can be written as text or SARIF, or posted on a [PullRequest].
// Claude's tools only read.
package review

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/internal/parts"
	"github.com/shirabe-agent/shirabe/agents/internal/wording"
	"github.com/shirabe-agent/shirabe/tools/files"
)

//go:embed prompt.md
var prompt string

// ErrNothingToReview is how [New] refuses a change that is empty, or whose files
// were all skipped. [Change.Report] with no result lists those.
var ErrNothingToReview = errors.New("there is nothing to review")

// Config describes a review.
type Config struct {
	// Agent holds the model, limits, journal and so on. Its System and Tools are
	// added to the reviewer's own. MaxCost and Timeout cover the whole review, and
	// the other limits each part of a large one. Effort defaults to high.
	Agent  shirabe.Config
	Change *Change
	// Criteria say what to look for. None means correctness, security,
	// performance, error handling and readability.
	Criteria []string
	// Lang is the language of the findings, such as "ja". Empty means that of the
	// criteria.
	Lang string
	// Encoding is as in [Options], for the files that Claude reads for context.
	Encoding string
}

// Reviewer reviews one change. A large one is split into parts, which run four
// at a time as sub-agents of one run.
type Reviewer struct {
	change *Change
	agent  *shirabe.Agent
	task   string
	folder *files.Folder
}

// New returns a reviewer, which must be closed. A mistake in c matches
// [shirabe.ErrInvalid].
func New(c Config) (_ *Reviewer, err error) {
	if c.Change == nil {
		return nil, shirabe.Invalid("Config.Change is nil; read one with FromPaths, FromDiff or FromGit")
	}
	split := c.Change.split()
	if len(split) == 0 {
		return nil, ErrNothingToReview
	}
	r, cfg := &Reviewer{change: c.Change}, c.Agent
	cfg.Name, cfg.Effort = cmp.Or(cfg.Name, "review"), cmp.Or(cfg.Effort, shirabe.EffortHigh)
	cfg.System, cfg.Output = c.system(), shirabe.OutputOf[answer]()
	if len(c.Change.Readable) > 0 {
		r.folder, err = files.Open(c.Change.Readable, files.Options{Encoding: c.Encoding})
		if err != nil {
			return nil, err
		}
		cfg.Tools = slices.Concat(codeTools(r.folder), cfg.Tools)
	}
	overview, checker := c.Change.overview(len(split) > 1), checker{newLocator(c.Change.Files), c.Change, c.Encoding}
	work := parts.Work{
		Title: "Review " + c.Change.Name, Parts: len(split), Check: checker.check,
		Task: func(part int) string { return overview + show(split[part]) },
	}
	r.agent, err = work.Agent(cfg)
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	r.task = work.Opening()
	return r, nil
}

// codeTools are the file tools that are of use on source code.
func codeTools(folder *files.Folder) []shirabe.Tool {
	// The task names the files that matter, so no list of the others comes with it.
	search := folder.SearchFiles().With(shirabe.Preface("", nil))
	return []shirabe.Tool{folder.ReadFile(), folder.ListFiles(), search, folder.GrepFiles()}
}

func (c Config) system() string {
	criteria := c.Criteria
	if len(criteria) == 0 {
		criteria = []string{"correctness", "security", "performance", "error handling", "readability"}
	}
	language := cmp.Or(wording.Language(c.Lang), "Write in the language of the criteria.")
	return strings.TrimSpace(prompt + "\nReview by these criteria:\n- " + strings.Join(criteria, "\n- ") + "\n\n" + language + "\n\n" + c.Agent.System)
}

// Run does the review. If it stops short, the error is as from
// [shirabe.Agent.Run], and the report has the findings so far and lists the files
// that are left.
func (r *Reviewer) Run(ctx context.Context, options ...shirabe.RunOption) (*Report, error) {
	res, err := r.agent.Run(ctx, r.task, wording.WithToday(options)...)
	return r.change.Report(res), err
}

// Agent returns the agent and the task that [Reviewer.Run] gives it, to stream
// the review or to resume it. [Change.Report] reads the result.
func (r *Reviewer) Agent() (agent *shirabe.Agent, task string) { return r.agent, r.task }

// Close releases the files that Claude could read.
func (r *Reviewer) Close() error {
	if r.folder == nil {
		return nil
	}
	return r.folder.Close()
}
