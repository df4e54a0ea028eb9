// Package github gives Claude github_issues, github_search_issues and
// github_issue. They only read, and what they return can be cited.
package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence"
	"github.com/shirabe-agent/shirabe/internal/githubapi"
)

// The names of the tools.
const (
	listName   = "github_issues"
	searchName = "github_search_issues"
	readName   = "github_issue"
)

const (
	defaultResults = 20
	maxResults     = 100
	commentsAtOnce = 20

	// How many characters are shown of an issue in a list, of one that is read,
	// and of a comment.
	previewRunes = 300
	bodyRunes    = 20_000
	commentRunes = 2000
)

// Config says how to reach GitHub. The zero value reads public repositories on
// github.com, at 60 requests an hour.
type Config struct {
	// Token is sent to the origin of URL and nowhere else, and is never in an error.
	Token string
	// URL is that of the REST API. Empty means https://api.github.com.
	URL string
	// Wait, if set, is called in place of sleeping: for a rate limit, for up to
	// five minutes; after a server error; and between writes.
	Wait func(ctx context.Context, d time.Duration) error
}

// FromEnv reads GITHUB_TOKEN and GITHUB_API_URL.
func FromEnv(getenv func(string) string) Config {
	return Config{Token: getenv("GITHUB_TOKEN"), URL: getenv("GITHUB_API_URL")}
}

// Tools returns the three tools. They read only repo, which is OWNER/REPO; if it
// is empty, Claude can name any repository that the token can see. They are
// [shirabe.Private], since a repository may be. A search can quote what Claude has
// read, so it waits for approval once the run has seen private text from anywhere
// but GitHub. Errors match [shirabe.ErrInvalid].
func Tools(c Config, repo string) ([]shirabe.Tool, error) {
	client, err := githubapi.New(githubapi.Config(c))
	if err != nil {
		return nil, err
	}
	r := reader{client: client}
	if repo != "" {
		r.only, _, err = githubapi.ParseRef(repo)
		if err != nil {
			return nil, err
		}
	}
	options := []shirabe.ToolOption{shirabe.StartEarly(), shirabe.Private()}
	return []shirabe.Tool{
		shirabe.NewTool(listName, "List a GitHub repository's issues, newest first.", r.list, options...),
		shirabe.NewTool(searchName, "Search a GitHub repository's issues, open and closed. Every word must match, so use two or three.", r.search, options...).
			With(shirabe.NeedsApprovalIf(mayQuotePrivateText)),
		shirabe.NewTool(readName, "Read one GitHub issue with its comments.", r.read, options...),
	}, nil
}

type reader struct {
	client *githubapi.Client
	only   githubapi.Repo
}

func (r reader) repo(name string) (githubapi.Repo, error) {
	if r.only == "" {
		repo, _, err := githubapi.ParseRef(name)
		return repo, err
	}
	if name != "" && !strings.EqualFold(name, string(r.only)) {
		return "", fmt.Errorf("only %s can be read; leave repo out", r.only)
	}
	return r.only, nil
}

type state string

func (state) Enum() []string { return []string{"open", "closed", "all"} }

type listInput struct {
	Repo   string   `json:"repo,omitempty" jsonschema:"OWNER/REPO"`
	State  state    `json:"state,omitempty" jsonschema:"default open"`
	Labels []string `json:"labels,omitempty" jsonschema:"an issue must have all of them"`
	Since  string   `json:"since,omitempty" jsonschema:"updated on or after this day, as YYYY-MM-DD"`
	Limit  int      `json:"limit,omitempty" jsonschema:"default 20, at most 100"`
}

func (r reader) list(ctx context.Context, in listInput) (shirabe.ToolResult, error) {
	repo, err := r.repo(in.Repo)
	if err != nil {
		return shirabe.ToolResult{}, err
	}
	filter := githubapi.Filter{State: string(in.State), Labels: in.Labels, Limit: limit(in.Limit)}
	if in.Since != "" {
		filter.Since, err = time.Parse(time.DateOnly, in.Since)
		if err != nil {
			return shirabe.ToolResult{}, errors.New("give since as YYYY-MM-DD")
		}
	}
	issues, more, err := r.client.Issues(ctx, repo, filter)
	return listing(issues, more), err
}

type searchInput struct {
	Repo  string `json:"repo,omitempty" jsonschema:"OWNER/REPO"`
	Query string `json:"query" jsonschema:"keywords, and qualifiers such as state:open, label:bug or created:>2026-01-31"`
	Limit int    `json:"limit,omitempty" jsonschema:"default 20, at most 100"`
}

func mayQuotePrivateText(ctx context.Context, _ searchInput) bool {
	return shirabe.CallFrom(ctx).AfterPrivateBesides(listName, searchName, readName)
}

func (r reader) search(ctx context.Context, in searchInput) (shirabe.ToolResult, error) {
	repo, err := r.repo(in.Repo)
	if err != nil {
		return shirabe.ToolResult{}, err
	}
	issues, more, err := r.client.Search(ctx, repo, in.Query, limit(in.Limit))
	return listing(issues, more), err
}

func limit(asked int) int { return min(cmp.Or(max(asked, 0), defaultResults), maxResults) }

func listing(issues []githubapi.Issue, more bool) shirabe.ToolResult {
	result := shirabe.ToolResult{Text: fmt.Sprintf("Issues found: %d.", len(issues))}
	if more {
		result.Text += " This is not all of them; narrow the request or raise limit."
	}
	for _, issue := range issues {
		result.Sources = append(result.Sources, source(issue, issue.Describe(previewRunes)))
	}
	return result
}

type readInput struct {
	Repo   string `json:"repo,omitempty" jsonschema:"OWNER/REPO"`
	Number int    `json:"number"`
	Offset int    `json:"offset,omitempty" jsonschema:"first comment, from 1"`
}

func (r reader) read(ctx context.Context, in readInput) (result shirabe.ToolResult, err error) {
	repo, err := r.repo(in.Repo)
	if err != nil {
		return result, err
	}
	issue, err := r.client.Issue(ctx, repo, in.Number)
	if err != nil {
		return result, err
	}
	comments, err := r.client.Comments(ctx, repo, issue)
	if err != nil {
		return result, err
	}
	first := min(max(in.Offset, 1)-1, len(comments))
	end := min(first+commentsAtOnce, len(comments))
	texts := []string{issue.Describe(bodyRunes)}
	if first > 0 {
		texts[0] = issue.Describe(previewRunes)
	}
	for _, comment := range comments[first:end] {
		texts = append(texts, comment.Describe(commentRunes))
	}
	if end < len(comments) {
		result.Text = fmt.Sprintf("Comments %d-%d of %d. Continue with offset %d.", first+1, end, len(comments), end+1)
	}
	result.Sources = []shirabe.Source{source(issue, texts...)}
	return result, nil
}

func source(issue githubapi.Issue, texts ...string) shirabe.Source {
	s := shirabe.Source{Location: issue.URL, Title: fmt.Sprintf("#%d %s", issue.Number, issue.Title), Date: issue.Created.Format(time.DateOnly)}
	for _, text := range texts {
		s.Passages = append(s.Passages, evidence.Passages(text)...)
	}
	return s
}
