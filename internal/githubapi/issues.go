package githubapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shirabe-agent/shirabe"
)

// ErrMoved means that an issue has been transferred to another repository.
var ErrMoved = errors.New("the issue has moved")

// User is an account. Type is "User" or "Bot".
type User struct {
	Login string `json:"login"`
	Type  string `json:"type"`
}

// Label is one of a repository's labels.
type Label struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
}

// Milestone is what an issue is planned for. It is zero if there is none.
type Milestone struct {
	Title string    `json:"title"`
	Due   time.Time `json:"due_on,omitzero"`
}

// Issue is an issue or, if PullRequest is set, a pull request.
type Issue struct {
	Number    int       `json:"number"`
	Title     string    `json:"title"`
	Body      string    `json:"body"`
	State     string    `json:"state"`
	Reason    string    `json:"state_reason"`
	User      User      `json:"user"`
	Labels    []Label   `json:"labels"`
	Assignees []User    `json:"assignees"`
	Milestone Milestone `json:"milestone"`
	Comments  int       `json:"comments"`
	Reactions struct {
		Total int `json:"total_count"`
	} `json:"reactions"`
	Created       time.Time `json:"created_at"`
	Updated       time.Time `json:"updated_at"`
	URL           string    `json:"html_url"`
	RepositoryURL string    `json:"repository_url"`
	PullRequest   *struct{} `json:"pull_request,omitempty"`
}

func (i Issue) in(repo Repo) bool {
	return i.RepositoryURL == "" || strings.HasSuffix(strings.ToLower(i.RepositoryURL), "/"+strings.ToLower(string(repo)))
}

// Comment is a comment on an issue or a line, or the summary of a review.
type Comment struct {
	ID      int64     `json:"id"`
	URL     string    `json:"html_url"`
	Body    string    `json:"body"`
	User    User      `json:"user"`
	Created time.Time `json:"created_at"`
	// Association is how the author stands to the repository, such as "MEMBER".
	Association string `json:"author_association,omitempty"`
}

// ByMaintainer reports whether the author owns the repository or works on it.
func (c Comment) ByMaintainer() bool {
	return c.User.Type != "Bot" && slices.Contains([]string{"OWNER", "MEMBER", "COLLABORATOR"}, c.Association)
}

// Event is a step in an issue's history, such as "unlabeled".
type Event struct {
	Event string `json:"event"`
	Label Label  `json:"label"`
}

// Filter chooses issues. State is open, closed or all; empty means open.
type Filter struct {
	State  string
	Labels []string
	// Since keeps those that were updated at or after it.
	Since time.Time
	Limit int
	// Unlabelled keeps those that have no label.
	Unlabelled bool
}

// Issues returns up to f.Limit issues, newest first, without pull requests, and
// whether there are more.
func (c *Client) Issues(ctx context.Context, repo Repo, f Filter) (issues []Issue, more bool, err error) {
	query := url.Values{"state": {cmp.Or(f.State, "open")}}
	for _, name := range f.Labels {
		if strings.Contains(name, ",") {
			return nil, false, shirabe.Invalid("the label %.100q has a comma, so GitHub would take it for two; filter by another", name)
		}
	}
	if len(f.Labels) > 0 {
		query.Set("labels", strings.Join(f.Labels, ","))
	}
	if !f.Since.IsZero() {
		query.Set("since", f.Since.UTC().Format(time.RFC3339))
	}
	seen := map[int]bool{} // an issue that is opened meanwhile shifts the pages
	for issue, err := range list[Issue](ctx, c, repo.path("issues"), query) {
		switch {
		case err != nil:
			return nil, false, err
		case issue.PullRequest != nil || seen[issue.Number]:
		case f.Unlabelled && len(issue.Labels) > 0:
		case len(issues) == f.Limit:
			return issues, true, nil
		default:
			issues, seen[issue.Number] = append(issues, issue), true
		}
	}
	return issues, false, nil
}

// Newest returns the issues, open or closed, among so many of the newest issues and
// pull requests, and whether those are all. With an error it returns what it has read.
func (c *Client) Newest(ctx context.Context, repo Repo, among int) (issues []Issue, all bool, err error) {
	read := 0
	for issue, err := range list[Issue](ctx, c, repo.path("issues"), url.Values{"state": {"all"}}) {
		if err != nil || read == among {
			return issues, false, err
		}
		read++
		if issue.PullRequest == nil {
			issues = append(issues, issue)
		}
	}
	return issues, true, nil
}

// Anonymous reports whether the client has no token, and so has far lower rate limits.
func (c *Client) Anonymous() bool { return c.token == "" }

// Search returns the best matches among a repository's issues, whatever other
// repositories the query names, and whether there may be more.
func (c *Client) Search(ctx context.Context, repo Repo, query string, limit int) (issues []Issue, more bool, err error) {
	var found struct {
		Total      int     `json:"total_count"`
		Incomplete bool    `json:"incomplete_results"`
		Items      []Issue `json:"items"`
	}
	params := url.Values{"q": {query + " repo:" + string(repo) + " is:issue"}, "per_page": {strconv.Itoa(limit)}}
	if err := c.get(ctx, "search/issues", params, &found); err != nil {
		return nil, false, err
	}
	more = found.Incomplete || found.Total > len(found.Items)
	return slices.DeleteFunc(found.Items, func(i Issue) bool { return i.PullRequest != nil || !i.in(repo) }), more, nil
}

// Issue returns an issue or a pull request of repo, or [ErrMoved].
func (c *Client) Issue(ctx context.Context, repo Repo, number int) (issue Issue, err error) {
	err = c.get(ctx, repo.path("issues/%d", number), nil, &issue)
	if err != nil || issue.in(repo) {
		return issue, err
	}
	// GitHub redirects both for a renamed repository and for a transferred issue.
	var renamed struct {
		Name Repo `json:"full_name"`
	}
	if err := c.get(ctx, "repos/"+string(repo), nil, &renamed); err != nil {
		return Issue{}, err
	} else if !issue.in(renamed.Name) {
		return Issue{}, fmt.Errorf("%w to %s", ErrMoved, issue.URL)
	}
	return issue, nil
}

// Comments returns an issue's comments, oldest first.
func (c *Client) Comments(ctx context.Context, repo Repo, issue Issue) ([]Comment, error) {
	if issue.Comments == 0 {
		return nil, nil
	}
	return all[Comment](ctx, c, repo.path("issues/%d/comments", issue.Number))
}

// Events returns an issue's history, oldest first.
func (c *Client) Events(ctx context.Context, repo Repo, number int) ([]Event, error) {
	return all[Event](ctx, c, repo.path("issues/%d/events", number))
}

// Labels returns a repository's labels.
func (c *Client) Labels(ctx context.Context, repo Repo) ([]Label, error) {
	return all[Label](ctx, c, repo.path("labels"))
}

// AddLabels adds to an issue's labels. GitHub creates any that do not exist.
func (c *Client) AddLabels(ctx context.Context, repo Repo, number int, names []string) error {
	return c.post(ctx, repo.path("issues/%d/labels", number), map[string][]string{"labels": names}, new([]Label))
}
