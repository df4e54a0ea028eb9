package servecmd

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/review"
	"github.com/shirabe-agent/shirabe/internal/cli/exit"
	"github.com/shirabe-agent/shirabe/internal/cli/flags"
	"github.com/shirabe-agent/shirabe/internal/cli/host"
	"github.com/shirabe-agent/shirabe/internal/cli/output"
	"github.com/shirabe-agent/shirabe/internal/runs"
	"github.com/shirabe-agent/shirabe/internal/spec"
	"github.com/shirabe-agent/shirabe/mcp"
)

const reviewSchema = `{"type": "object", "additionalProperties": false, "properties": {
	"diff": {"type": "string", "description": "a unified diff, as git diff writes it"},
	"base": {"type": "string", "description": "in place of diff: a branch or commit to compare the working tree with, such as main or HEAD"},
	"instructions": {"type": "string", "description": "what to look for as well as correctness, security, performance, error handling and readability"}
}}`

type reviewRequest struct {
	Diff         string `json:"diff"`
	Base         string `json:"base"`
	Instructions string `json:"instructions"`
}

// A reviewTool builds a reviewer for each call, since each has another change.
type reviewTool struct {
	host *host.Host
	// spec lacks only the change.
	spec  spec.Spec
	env   spec.Env
	owner string
	// repo is the one folder that a review may read, if there is one.
	repo string
}

func offerReview(ctx context.Context, h *host.Host, shared flags.Options, repo string) (mcp.Offer, error) {
	if info, err := os.Stat(repo); repo != "" && (err != nil || !info.IsDir()) {
		return mcp.Offer{}, exit.Usage("there is no folder %s; check --repo", repo)
	}
	// These flags are meant for the other agents.
	o := shared
	o.Kind = spec.Review
	o.PolicyFile = ""
	o.MCPFile = ""
	o.Folders.Roots = nil
	o.AllowTools = nil

	t := reviewTool{host: h, repo: repo, owner: o.Owner, env: spec.Env{Locale: output.Locale()}}
	var err error
	t.spec, err = o.Spec()
	if err != nil {
		return mcp.Offer{}, err
	}
	t.env.Base.Client, err = host.NewClient(ctx, &t.spec.Settings)
	if err != nil {
		return mcp.Offer{}, err
	}
	if !o.NoStore {
		t.env.Base.Journal, err = h.Store(ctx)
		if err != nil {
			return mcp.Offer{}, err
		}
	}
	description := "Review a change to code, and report the problems that a second pass could not refute. "
	if repo == "" {
		description += "Give a diff. The reviewer sees nothing else."
	} else {
		description += "Give a base or a diff. The reviewer reads the repository around the change."
	}
	return mcp.Offer{Name: string(spec.Review), Description: description, Input: json.RawMessage(reviewSchema), Run: t.run}, nil
}

func (t reviewTool) run(ctx context.Context, input json.RawMessage, note func(shirabe.Event)) (*shirabe.Result, error) {
	var request reviewRequest
	if err := json.Unmarshal(input, &request); err != nil {
		return nil, err
	}
	change, err := t.readChange(ctx, request)
	if err != nil {
		return nil, err
	}
	s := t.spec
	s.Review = &spec.ReviewInput{Change: change}
	if strings.TrimSpace(request.Instructions) != "" {
		s.Review.Instructions = []string{request.Instructions}
	}
	res, err := t.review(ctx, &s, note)
	if res == nil {
		return nil, err
	}
	unreplaced := s.Summarize(res).ReplaceAnswer(res)
	if len(change.Untracked) > 0 {
		res.Text += "Not reviewed until added with `git add`: " + strings.Join(change.Untracked, ", ")
	}
	return res, errors.Join(err, unreplaced)
}

func (t reviewTool) review(ctx context.Context, s *spec.Spec, note func(shirabe.Event)) (*shirabe.Result, error) {
	agent, err := s.Build(t.env)
	if errors.Is(err, spec.ErrNoWork) {
		nothing := host.Workflow{Name: s.Name(), Task: s.Name(), NoStore: true}
		return t.host.RunWorkflow(ctx, nothing, func(context.Context) error { return nil })
	}
	if err != nil {
		return nil, err
	}
	defer agent.Close()
	return runs.Follow(agent.Stream(ctx, agent.Task, s.Stored(), s.Today(), shirabe.WithOwner(t.owner)), note)
}

func (t reviewTool) readChange(ctx context.Context, r reviewRequest) (*review.Change, error) {
	o := review.Options{Dir: t.repo, Encoding: t.spec.Encoding}
	switch {
	case (r.Diff == "") == (r.Base == ""):
		return nil, shirabe.Invalid("give either diff or base")
	case r.Base != "" && t.repo == "":
		return nil, shirabe.Invalid("this server has no repository; give a diff, or have the user start it with --repo")
	case r.Base != "":
		return review.FromGit(ctx, r.Base, nil, o)
	case t.repo == "":
		o.Dir = os.DevNull // A client starts us in a folder of its own choice, which is not to be read.
	}
	return review.FromDiff(ctx, strings.NewReader(r.Diff), o)
}
