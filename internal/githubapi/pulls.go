package githubapi

import (
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"

	"github.com/tidwall/gjson"
)

// ActionsBot is the account of a workflow's own token.
const ActionsBot = "github-actions[bot]"

// ErrPendingReview means that the token's account has begun a review of the pull
// request. GitHub takes no other until that one is submitted or discarded.
var ErrPendingReview = errors.New("the token's account has a pending review on the pull request")

// Pull is a pull request.
type Pull struct {
	Title string `json:"title"`
	Body  string `json:"body"`
	Head  Branch `json:"head"`
	Base  Branch `json:"base"`
	// Files counts the changed files, of which GitHub lists at most 3,000.
	Files int `json:"changed_files"`
}

// Branch is one end of a pull request.
type Branch struct {
	SHA string `json:"sha"`
}

// PullFile is a file that a pull request changes. Patch holds its hunks, and is
// empty for one that is binary or very large. Changes counts its changed lines.
type PullFile struct {
	Path    string `json:"filename"`
	OldPath string `json:"previous_filename,omitempty"`
	// Status is added, removed, modified, renamed, copied, changed or unchanged.
	Status  string `json:"status"`
	Changes int    `json:"changes"`
	Patch   string `json:"patch,omitempty"`
}

// Review is a review to post.
type Review struct {
	CommitID string        `json:"commit_id,omitempty"`
	Body     string        `json:"body"`
	Comments []LineComment `json:"comments,omitempty"`
}

// LineComment is a comment on the diff. Side is "RIGHT" for the new version. One on
// several lines runs from StartLine to Line, which must be in the same hunk.
type LineComment struct {
	Path      string `json:"path"`
	StartLine int    `json:"start_line,omitempty"`
	StartSide string `json:"start_side,omitempty"`
	Line      int    `json:"line"`
	Side      string `json:"side"`
	Body      string `json:"body"`
}

// Me returns the token's account. GitHub refuses this to an app, as in Actions.
func (c *Client) Me(ctx context.Context) (user User, err error) {
	err = c.get(ctx, "user", nil, &user)
	return user, err
}

// Login returns the name that the token's comments appear under, an app's too. An
// app that is refused even that is taken to be a workflow.
func (c *Client) Login(ctx context.Context) (string, error) {
	me, err := c.Me(ctx)
	if !HasStatus(err, http.StatusForbidden, http.StatusNotFound) {
		return me.Login, err
	}
	data, err := c.query(ctx, "query { viewer { login } }", variables{})
	if HasStatus(err, http.StatusForbidden, http.StatusNotFound) {
		return ActionsBot, nil
	}
	return gjson.GetBytes(data, "viewer.login").Str, err
}

// Pull returns a pull request.
func (c *Client) Pull(ctx context.Context, repo Repo, number int) (pull Pull, err error) {
	err = c.get(ctx, repo.path("pulls/%d", number), nil, &pull)
	return pull, err
}

// PullFiles returns the diff of a pull request as GitHub shows it.
func (c *Client) PullFiles(ctx context.Context, repo Repo, number int) ([]PullFile, error) {
	return all[PullFile](ctx, c, repo.path("pulls/%d/files", number))
}

// PullMessages returns the messages of a pull request's commits, oldest first.
func (c *Client) PullMessages(ctx context.Context, repo Repo, number int) (messages []string, err error) {
	commits, err := all[struct{ Commit struct{ Message string } }](ctx, c, repo.path("pulls/%d/commits", number))
	for _, entry := range commits {
		messages = append(messages, entry.Commit.Message)
	}
	return messages, err
}

// FileAt returns a file as a commit has it, or nothing if it has no such file.
func (c *Client) FileAt(ctx context.Context, repo Repo, commit, path string) ([]byte, error) {
	var file struct{ Content string }
	err := c.get(ctx, repo.path("contents/%s", (&url.URL{Path: path}).EscapedPath()), url.Values{"ref": {commit}}, &file)
	if HasStatus(err, http.StatusNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return base64.StdEncoding.DecodeString(file.Content)
}

// Reviews returns the texts that head a pull request's reviews, oldest first.
func (c *Client) Reviews(ctx context.Context, repo Repo, number int) ([]Comment, error) {
	return all[Comment](ctx, c, repo.path("pulls/%d/reviews", number))
}

// LineComments returns the comments on a pull request's diff, oldest first.
func (c *Client) LineComments(ctx context.Context, repo Repo, number int) ([]Comment, error) {
	return all[Comment](ctx, c, repo.path("pulls/%d/comments", number))
}

// Conversation returns the comments on a pull request as a whole, oldest first.
func (c *Client) Conversation(ctx context.Context, repo Repo, number int) ([]Comment, error) {
	return all[Comment](ctx, c, repo.path("issues/%d/comments", number))
}

type commentText struct {
	Body string `json:"body"`
}

// AddComment comments on an issue, or on a pull request as a whole.
func (c *Client) AddComment(ctx context.Context, repo Repo, number int, body string) (added Comment, err error) {
	err = c.post(ctx, repo.path("issues/%d/comments", number), commentText{body}, &added)
	return added, err
}

// EditComment replaces the text of a comment that [Client.AddComment] made.
func (c *Client) EditComment(ctx context.Context, repo Repo, id int64, body string) (edited Comment, err error) {
	err = c.write(ctx, http.MethodPatch, c.address(repo.path("issues/comments/%d", id), nil), commentText{body}, &edited)
	return edited, err
}

// PostReview posts a review that neither approves nor blocks. One comment that
// GitHub will not take sinks it all, with the status 422.
func (c *Client) PostReview(ctx context.Context, repo Repo, number int, review Review) error {
	in := struct {
		Review
		Event string `json:"event"`
	}{review, "COMMENT"}
	err := c.post(ctx, repo.path("pulls/%d/reviews", number), in, new(struct{}))
	if e, ok := errors.AsType[*statusError](err); ok && e.mentions("pending review") {
		return ErrPendingReview
	}
	return err
}
