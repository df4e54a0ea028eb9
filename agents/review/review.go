// Package review is an agent that reviews code: files, a diff or a branch.
//
// Read a [Change] with [FromPaths], [FromDiff], [FromGit] or [FromPull], and run a
// [Reviewer] on it. The code that each finding quotes is looked for in its file,
// and a second pass tries to refute the finding. The [Report] can be written as
// text or SARIF, or posted on a [PullRequest]. Claude's tools only read.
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
	"github.com/shirabe-agent/shirabe/tools/github"
)

var (
	//go:embed prompt.md
	firstPrompt string
	//go:embed earlier.md
	earlierPrompt string
	//go:embed refute.md
	secondPrompt string
	//go:embed material.md
	materialPrompt string
)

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
	// Instructions add to the criteria, such as "Money is never a float."
	Instructions []string
	// GitHub is where the files of a change from [FromPull] are downloaded from.
	GitHub github.Config
	// Lang is the language of the findings, such as "ja". Empty means that of the
	// criteria.
	Lang string
	// Encoding is as in [Options], for the files that Claude reads for context.
	Encoding string
}

// Reviewer reviews one change. A large one is split into parts, which run four
// at a time as sub-agents of one run.
type Reviewer struct {
	change   *Change
	agent    *shirabe.Agent
	task     string
	folder   *files.Folder
	snapshot *snapshot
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
	r := &Reviewer{change: c.Change}
	r.snapshot, err = newSnapshot(c.Change, c.GitHub)
	if err != nil {
		return nil, err
	}
	tools, err := r.openTools(c.Encoding)
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}

	cfg := c.Agent
	cfg.Name = cmp.Or(cfg.Name, "review")
	cfg.Effort = cmp.Or(cfg.Effort, shirabe.EffortHigh)
	cfg.System = c.system(firstPrompt)
	if len(c.Change.Earlier.Open) > 0 {
		cfg.System = c.system(firstPrompt + "\n" + earlierPrompt)
	}
	cfg.Output = shirabe.OutputOf[answer]()
	cfg.Tools = slices.Concat(tools, cfg.Tools)
	cfg.Hooks = r.snapshot.fillFirst(cfg.Hooks)

	opening := c.Change.introduction() + c.Change.overview(len(split) > 1)
	work := parts.Work{
		Title: "Review " + c.Change.Name,
		Parts: len(split),
		Task:  func(part int) string { return opening + show(split[part]) },
		Check: checker{newLocator(c.Change.Files), r.snapshot, c.Encoding}.check,
	}
	if !c.Change.OnePass {
		work.After = secondPass{system: c.system(secondPrompt), task: work.Task, earlier: c.Change.Earlier.Open}.run
	}
	r.agent, err = work.Agent(cfg)
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	r.task = work.Opening()
	return r, nil
}

// openTools returns the file tools that are of use on source code. Ranked search is
// not among them: it misses callers, and would index every document first.
func (r *Reviewer) openTools(encoding string) (tools []shirabe.Tool, err error) {
	roots, options := r.change.Readable, files.Options{Encoding: encoding}
	if r.snapshot.dir != "" {
		// Files then have the names that the diff gives them.
		roots = []string{r.snapshot.dir}
		options.Unrooted = true
	}
	if len(roots) == 0 {
		return nil, nil
	}
	r.folder, err = files.Open(roots, options)
	if err != nil {
		return nil, err
	}
	return []shirabe.Tool{r.folder.ReadFile(), r.folder.ListFiles(), r.folder.GrepCode()}, nil
}

// system completes the prompt of one pass. All of it comes from the user or the
// base branch, and none from the author of the change.
func (c Config) system(prompt string) string {
	criteria := c.Criteria
	if len(criteria) == 0 {
		criteria = []string{"correctness", "security", "performance", "error handling", "readability"}
	}
	sections := []string{prompt, materialPrompt, "Review by these criteria:\n- " + strings.Join(criteria, "\n- ")}
	if len(c.Instructions) > 0 {
		sections = append(sections, "The team also asks this of a review:\n- "+strings.Join(c.Instructions, "\n- "))
	}
	language := cmp.Or(wording.Language(c.Lang), "Write in the language of the criteria.")
	sections = append(sections, showGuidelines(c.Change.Background.Guidelines), language, c.Agent.System)
	var b strings.Builder
	for _, section := range sections {
		if text := strings.TrimSpace(section); text != "" {
			b.WriteString(text + "\n\n")
		}
	}
	return strings.TrimSpace(b.String())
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
	var unclosed error
	if r.folder != nil {
		unclosed = r.folder.Close()
	}
	return errors.Join(unclosed, r.snapshot.remove())
}
