package triage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/githubapi"
	"github.com/shirabe-agent/shirabe/tools/github"
)

const (
	// DefaultLimit is what a zero [Filter.Limit] stands for.
	DefaultLimit = 30
	// maxLimit is the most issues that are triaged at once.
	maxLimit = 5000

	issuesInPart = 15

	// These bound how much Claude is sent unasked. It can read the rest with github_issue.
	digestRunes  = 3000   // of each issue among several
	singleRunes  = 20_000 // of an issue that is triaged alone
	commentRunes = 2000
	lastComments = 20
)

// Filter chooses a repository's issues. The zero value is the newest open ones.
type Filter struct {
	// State is open, closed or all. Empty means open.
	State string
	// Labels must all be on an issue.
	Labels []string
	// Since keeps the issues that were updated at or after it.
	Since time.Time
	Limit int
	// Unlabelled keeps the issues that have no label.
	Unlabelled bool
}

// Backlog is the issues to triage, as they stood when they were fetched. It
// survives being stored as JSON, which is how a triage is resumed or printed again.
type Backlog struct {
	Repo   string  `json:"repo"`
	Labels []Label `json:"labels"`
	Issues []Issue `json:"issues"`
	// More is whether the limit left out issues that match.
	More bool `json:"more,omitempty"`
	// CommentsUnread lists the issues whose comments were not read, because of
	// GitHub's rate limit or an error.
	CommentsUnread []int `json:"comments_unread,omitempty"`
}

// Label is one of the repository's labels.
type Label struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
}

// Issue is an issue to triage. Text is what Claude reads of it.
type Issue struct {
	Number int    `json:"number"`
	Title  string `json:"title"`
	URL    string `json:"url"`
	Text   string `json:"text"`
}

// Fetch reads the issues of OWNER/REPO that match f, newest first, or the one
// issue OWNER/REPO#N with its comments. Pull requests are left out.
func Fetch(ctx context.Context, c github.Config, ref string, f Filter) (*Backlog, error) {
	client, repo, number, err := connect(c, ref)
	switch {
	case err != nil:
		return nil, err
	case f.Limit < 0 || f.Limit > maxLimit:
		return nil, shirabe.Invalid("the limit is %d; give one from 1 to %d", f.Limit, maxLimit)
	case !slices.Contains([]string{"", "open", "closed", "all"}, f.State):
		return nil, shirabe.Invalid("the state is %q; use open, closed or all", f.State)
	case f.Unlabelled && len(f.Labels) > 0:
		return nil, shirabe.Invalid("an unlabelled issue cannot have the label %q; ask for one or the other", f.Labels[0])
	}
	labels, err := client.Labels(ctx, repo)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", repo, err)
	}
	b := &Backlog{Repo: string(repo)}
	for _, label := range labels {
		b.Labels = append(b.Labels, Label(label))
	}
	if number != 0 {
		err = b.fetchOne(ctx, client, number)
	} else {
		err = b.fetchMatching(ctx, client, f)
	}
	if err != nil {
		return nil, err
	}
	return b, nil
}

func connect(c github.Config, ref string) (client *githubapi.Client, repo githubapi.Repo, number int, err error) {
	repo, number, err = githubapi.ParseRef(ref)
	if err == nil {
		client, err = githubapi.New(githubapi.Config(c))
	}
	return client, repo, number, err
}

// CheckLabels refuses a name that is not one of the repository's labels. Its error
// matches [shirabe.ErrInvalid].
func (b *Backlog) CheckLabels(names []string) error {
	for _, name := range names {
		if _, known := b.label(name); !known {
			return shirabe.Invalid("%s has no label %q; it has %.500s", b.Repo, name, cmp.Or(b.labelNames(), "none"))
		}
	}
	return nil
}

func (b *Backlog) fetchMatching(ctx context.Context, client *githubapi.Client, f Filter) error {
	if err := b.CheckLabels(f.Labels); err != nil {
		return err
	}
	f.Limit = cmp.Or(f.Limit, DefaultLimit)
	issues, more, err := client.Issues(ctx, githubapi.Repo(b.Repo), githubapi.Filter(f))
	if err != nil {
		return fmt.Errorf("%s: %w", b.Repo, err)
	}
	comments := readComments(ctx, client, githubapi.Repo(b.Repo), issues)
	for i, issue := range issues {
		if issue.Comments > 0 && !comments[i].read {
			b.CommentsUnread = append(b.CommentsUnread, issue.Number)
		}
		texts := append([]string{issue.Describe(digestRunes)}, comments[i].texts...)
		b.add(issue, strings.Join(texts, "\n\n"))
	}
	b.More = more
	return ctx.Err()
}

func (b *Backlog) fetchOne(ctx context.Context, client *githubapi.Client, number int) error {
	repo := githubapi.Repo(b.Repo)
	issue, err := client.Issue(ctx, repo, number)
	switch {
	case errors.Is(err, githubapi.ErrMoved):
		return shirabe.Invalid("%s#%d: %w; name that", repo, number, err)
	case err != nil:
		return fmt.Errorf("%s#%d: %w", repo, number, err)
	case issue.PullRequest != nil:
		return shirabe.Invalid("%s#%d is a pull request; name an issue, or use `shirabe review`", repo, number)
	}
	comments, err := client.Comments(ctx, repo, issue)
	texts := []string{issue.Describe(singleRunes)}
	latest := lastOf(comments, lastComments)
	earlier := comments[:len(comments)-len(latest)]
	for _, comment := range slices.Concat(maintainersLast(earlier), latest) {
		texts = append(texts, comment.Describe(commentRunes))
	}
	b.add(issue, strings.Join(texts, "\n\n"))
	return err
}

func (b *Backlog) add(issue githubapi.Issue, text string) {
	b.Issues = append(b.Issues, Issue{issue.Number, issue.Title, issue.URL, text})
}

// label returns the repository's spelling of a name, which GitHub takes in any case.
func (b *Backlog) label(name string) (spelling string, known bool) {
	for _, label := range b.Labels {
		if strings.EqualFold(label.Name, name) {
			return label.Name, true
		}
	}
	return "", false
}

func (b *Backlog) labelNames() string {
	var names []string
	for _, label := range b.Labels {
		names = append(names, label.Name)
	}
	return strings.Join(names, ", ")
}

func (b *Backlog) split() [][]Issue { return slices.Collect(slices.Chunk(b.Issues, issuesInPart)) }

// show writes issues so that none can close its own tag and pose as another.
func show(issues []Issue) string {
	var s strings.Builder
	tags := strings.NewReplacer("<issue", "&lt;issue", "</issue", "&lt;/issue")
	for _, issue := range issues {
		fmt.Fprintf(&s, "<issue number=\"%d\">\n%s\n</issue>\n", issue.Number, tags.Replace(issue.Text))
	}
	return s.String()
}
