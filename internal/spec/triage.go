package spec

import (
	"errors"
	"fmt"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/triage"
)

// Triage ranks the issues in [Spec.Triage], or answers its question.
const Triage Kind = "triage"

// TriageInput is a backlog to rank, or a question about a repository's issues.
type TriageInput struct {
	Backlog  *triage.Backlog `json:"backlog,omitempty"`
	Repo     string          `json:"repo,omitempty"`
	Question string          `json:"question,omitempty"`
	// Rubric is the text of the maintainers' own rules.
	Rubric string `json:"rubric,omitempty"`
}

func triageEntry() entry {
	return entry{
		kind:         Triage,
		build:        buildTriage,
		check:        checkTriage,
		writesTask:   true,
		writesReport: asksAboutIssues,
		summarize:    summarizeTriage,
	}
}

func checkTriage(s *Spec) error {
	if s.Triage == nil {
		return shirabe.Invalid("the triage has no issues and no question")
	}
	return nil
}

func asksAboutIssues(s *Spec) bool { return s.Triage != nil && s.Triage.Backlog == nil }

func buildTriage(s *Spec, cfg shirabe.Config, env Env) (*Agent, error) {
	in, gitHub := s.Triage, env.Toolbox.GitHub
	if asksAboutIssues(s) {
		agent, err := triage.NewAnswerer(cfg, gitHub, in.Repo)
		if err != nil {
			return nil, err
		}
		return &Agent{Agent: agent, Task: in.Question}, nil
	}
	triager, err := triage.New(triage.Config{Agent: cfg, GitHub: gitHub, Backlog: in.Backlog, Rubric: in.Rubric, Lang: s.language("", env.Locale)})
	if errors.Is(err, triage.ErrNoIssues) {
		return nil, ErrNoWork
	}
	if err != nil {
		return nil, err
	}
	agent, task := triager.Agent()
	return &Agent{Agent: agent, Task: task}, nil
}

func summarizeTriage(s *Spec, res *shirabe.Result) *Summary {
	if s.Triage == nil || s.Triage.Backlog == nil {
		return nil
	}
	digest := s.Triage.Backlog.Digest(res)
	summary := &Summary{Content: digest}
	if res.Status == shirabe.StatusDone && len(digest.Untriaged) > 0 {
		first := digest.Untriaged[0].Number
		summary.Fault = fmt.Errorf("some issues were left out; name each alone, as in `shirabe triage %s#%d`", digest.Repo, first)
	}
	return summary
}
