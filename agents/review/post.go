package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/shirabe-agent/shirabe/internal/githubapi"
)

// commentsAtOnce is half the size at which a review is known to meet GitHub's
// secondary limits, or to time out.
const commentsAtOnce = 20

// ErrReadOnly means that the token may not post, as in a workflow without
// pull-requests: write. [Report.Annotations] needs no permission.
var ErrReadOnly = errors.New("GITHUB_TOKEN may not post reviews")

// Posted says what [PullRequest.Post] did.
type Posted struct {
	// Sent is false if there was nothing new to say. URL is that of the summary.
	Sent bool
	URL  string
	// New counts the findings that were not on the pull request before.
	New int
	// Resolved counts the threads of fixed findings that were resolved.
	Resolved int
	// Warnings say what had to be done in another way, or left undone.
	Warnings []string
}

// Post brings the pull request up to date with a report. New findings on lines of
// its diff become comments there, in reviews that neither approve nor block. One
// summary, edited in place, lists every finding as open or fixed. What has been
// posted is never posted again, so Post is safe to repeat.
func (p *PullRequest) Post(ctx context.Context, r *Report) (Posted, error) {
	posted, err := p.post(ctx, r)
	if githubapi.HasStatus(err, http.StatusForbidden) {
		return posted, ErrReadOnly
	}
	return posted, err
}

func (p *PullRequest) post(ctx context.Context, r *Report) (posted Posted, err error) {
	pull, err := p.client.Pull(ctx, p.repo, p.number)
	if err != nil {
		return posted, err
	}
	files, err := p.client.PullFiles(ctx, p.repo, p.number)
	if err != nil {
		return posted, err
	}
	h, err := p.history(ctx)
	if err != nil {
		return posted, err
	}
	if h.summary.ID == 0 && len(r.Reviewed)+len(r.Unreviewed)+len(r.Findings) == 0 {
		return posted, nil
	}

	l := newLedger(h, files)
	fresh := l.record(r, files, p.opened.Head.SHA)
	posted.New = len(fresh)
	if len(fresh) > 0 {
		// The comments go first. Their markers keep them from being repeated even if
		// the summary is never written.
		posted.Warnings, err = p.comment(ctx, pull.Head.SHA, fresh)
		if err != nil {
			return posted, err
		}
		h, err = p.history(ctx)
		if err != nil {
			return posted, err
		}
		l.add(fresh, h.comments)
	}

	next := r.nextState(l.findings(), h.state)
	summary, err := p.writeSummary(ctx, h.summary, r.summaryText(next, p.opened.Head.SHA))
	if err != nil {
		return posted, err
	}
	posted.URL = summary.URL
	posted.Sent = len(fresh) > 0 || summary.Body != h.summary.Body

	posted.Resolved, err = p.resolve(ctx, l.justFixed)
	if err != nil && !githubapi.HasStatus(err, http.StatusForbidden) { // Most workflows rightly lack contents: write.
		posted.Warnings = append(posted.Warnings, fmt.Sprintf("The threads of fixed findings were left open: %v.", err))
	}
	return posted, nil
}

// nextState counts a file as reviewed only if that finished.
func (r *Report) nextState(findings []entry, previous state) state {
	if r.change == nil {
		previous.Findings = findings
		return previous
	}
	next := state{Findings: findings, Settings: r.change.Earlier.Settings, Files: digests(r.change.Files)}
	for _, s := range r.Unreviewed {
		delete(next.Files, s.Path)
	}
	maps.Copy(next.Files, r.change.Earlier.Unchanged)
	return next
}

// comment posts the notes that are on lines. Those that GitHub does not take are
// left for the summary, and the warnings say why.
func (p *PullRequest) comment(ctx context.Context, commit string, notes []note) (warnings []string, err error) {
	var comments []githubapi.LineComment
	for _, n := range notes {
		if n.comment.Path != "" {
			comments = append(comments, n.comment)
		}
	}
	for batch := range slices.Chunk(comments, commentsAtOnce) {
		err := p.postReview(ctx, commit, batch)
		if ctx.Err() != nil || githubapi.HasStatus(err, http.StatusForbidden) {
			return nil, cmp.Or(ctx.Err(), err)
		}
		if err != nil {
			// The review may have arrived even so, and is not sent again.
			return []string{fmt.Sprintf("Findings that did not reach their lines are in the summary: %v.", err)}, nil
		}
	}
	return nil, nil
}

// postReview leaves out the comments whose lines GitHub refuses, as it may after a
// push. GitHub does not say which they are, so they are found by halving.
func (p *PullRequest) postReview(ctx context.Context, commit string, comments []githubapi.LineComment) error {
	body := "shirabe has " + count(len(comments), "new finding") + " on these lines."
	err := p.client.PostReview(ctx, p.repo, p.number, githubapi.Review{CommitID: commit, Body: body, Comments: comments})
	if !githubapi.HasStatus(err, http.StatusUnprocessableEntity) {
		return err
	}
	if len(comments) == 1 {
		return nil
	}
	half := len(comments) / 2
	if err := p.postReview(ctx, commit, comments[:half]); err != nil {
		return err
	}
	return p.postReview(ctx, commit, comments[half:])
}

func (p *PullRequest) writeSummary(ctx context.Context, old githubapi.Comment, text string) (githubapi.Comment, error) {
	switch {
	case old.ID == 0:
		return p.client.AddComment(ctx, p.repo, p.number, text)
	case old.Body == text:
		return old, nil
	}
	return p.client.EditComment(ctx, p.repo, old.ID, text)
}

// resolve resolves the threads that begin with these comments.
func (p *PullRequest) resolve(ctx context.Context, commentIDs []int64) (resolved int, err error) {
	if len(commentIDs) == 0 {
		return 0, nil
	}
	threads, err := p.client.Threads(ctx, p.repo, p.number)
	if err != nil {
		return 0, err
	}
	for _, thread := range threads {
		if thread.Resolved || !slices.Contains(commentIDs, thread.CommentID) {
			continue
		}
		if err := p.client.Resolve(ctx, thread); err != nil {
			return resolved, err
		}
		resolved++
	}
	return resolved, nil
}
