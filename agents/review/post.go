package review

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/githubapi"
	"github.com/shirabe-agent/shirabe/tools/github"
)

const (
	// summaryBytes leaves room under GitHub's limit of 65,536 characters.
	summaryBytes = 60_000
	listedFiles  = 30
)

// ErrReadOnly means that the token may not post, as in a workflow without
// pull-requests: write. [Report.Annotations] needs no permission.
var ErrReadOnly = errors.New("GITHUB_TOKEN may not post reviews")

// PullRequest is a pull request to post a report on.
type PullRequest struct {
	client *githubapi.Client
	repo   githubapi.Repo
	number int
}

// OpenPullRequest finds OWNER/REPO#N. Call it before the review, so that a wrong
// name or token costs nothing.
func OpenPullRequest(ctx context.Context, c github.Config, ref string) (*PullRequest, error) {
	repo, number, err := githubapi.ParseRef(ref)
	switch {
	case err != nil:
		return nil, err
	case number == 0:
		return nil, shirabe.Invalid("%s has no number; name the pull request as %s#N", ref, repo)
	case strings.TrimSpace(c.Token) == "":
		return nil, shirabe.Invalid("posting a review needs a token; set GITHUB_TOKEN")
	}
	client, err := githubapi.New(githubapi.Config(c))
	if err != nil {
		return nil, err
	}
	if _, err := client.Pull(ctx, repo, number); err != nil {
		return nil, fmt.Errorf("pull request %s#%d: %w", repo, number, err)
	}
	return &PullRequest{client, repo, number}, nil
}

// Posted says what [PullRequest.Post] did.
type Posted struct {
	// Sent is false if there was nothing new to say. URL is that of the review.
	Sent bool
	URL  string
	// New counts the findings that were not on the pull request before.
	New int
}

// Post makes one review that neither approves nor blocks. Findings on lines of
// the pull request's diff are comments there, and the rest go in the summary.
// Those that an earlier review made are left out, so Post is safe to repeat.
func (p *PullRequest) Post(ctx context.Context, r *Report) (Posted, error) {
	pull, err := p.client.Pull(ctx, p.repo, p.number)
	if err != nil {
		return Posted{}, err
	}
	files, err := p.client.PullFiles(ctx, p.repo, p.number)
	if err != nil {
		return Posted{}, err
	}
	earlier, err := p.history(ctx)
	if err != nil {
		return Posted{}, err
	}
	notes := earlier.unsaid(placeOnDiff(r.Findings, files))
	if len(notes) == 0 && earlier.state == r.stateMarker() {
		return Posted{}, nil
	}
	review := r.compose(notes, true)
	review.CommitID = pull.Head.SHA
	url, err := p.client.PostReview(ctx, p.repo, p.number, review)
	if githubapi.HasStatus(err, http.StatusUnprocessableEntity) && len(review.Comments) > 0 {
		// One line that GitHub will not take, as after a push, sinks the whole review.
		url, err = p.client.PostReview(ctx, p.repo, p.number, r.compose(notes, false))
	}
	if githubapi.HasStatus(err, http.StatusForbidden) {
		return Posted{}, ErrReadOnly
	} else if err != nil {
		return Posted{}, err
	}
	return Posted{Sent: true, URL: url, New: len(notes)}, nil
}

// history ignores what other people wrote, so that the author of a change cannot
// silence a finding by posting its marker.
func (p *PullRequest) history(ctx context.Context) (h history, err error) {
	me, err := p.client.Me(ctx)
	if err != nil && !githubapi.HasStatus(err, http.StatusForbidden, http.StatusNotFound) {
		return h, err
	}
	texts, err := p.client.ReviewTexts(ctx, p.repo, p.number)
	for _, text := range texts {
		if author := text.User; author.Type == "Bot" || author.Login != "" && author.Login == me.Login {
			h.read(text.Body)
		}
	}
	return h, err
}

// A note is a finding that is ready to post.
type note struct {
	Finding
	inDiff bool
	print  fingerprint
}

// placeOnDiff looks for the code again in GitHub's own diff, whose lines differ
// from those reviewed when CI has checked out the merge with the base branch.
func placeOnDiff(findings []Finding, pullFiles []githubapi.PullFile) (notes []note) {
	var files []File
	for _, f := range pullFiles {
		// A patch that cannot be read has no lines to comment on.
		if parsed, err := parseDiff("--- f\n+++ f\n" + f.Patch); err == nil {
			files = append(files, File{Path: f.Path, Hunks: parsed[0].Hunks})
		}
	}
	diff := newLocator(files)
	for _, f := range findings {
		n := note{Finding: f, print: fingerprintOf(f, "", nil)}
		if there := diff.locate(f.Claim); f.Location != Unlocated && (there.Location == Exact || there.Location == Corrected) {
			at, around := diff.file(there.Path).linesAt(there.Line)
			n = note{there, true, fingerprintOf(there, at, around)}
		}
		notes = append(notes, n)
	}
	return notes
}

func (s *searchable) linesAt(number int) (at string, around []string) {
	const reach = 2
	for _, h := range s.hunks {
		for l := range h.lines() {
			if l.number > number+reach {
				break
			} else if l.mark == '-' || l.number < number-reach {
				continue
			}
			around = append(around, l.text)
			if l.number == number {
				at = l.text
			}
		}
	}
	return at, around
}

func (r *Report) compose(notes []note, onLines bool) (review githubapi.Review) {
	var b strings.Builder
	b.WriteString("**shirabe review.** " + r.Summary())
	if repeated := len(r.Findings) - len(notes); repeated > 0 {
		fmt.Fprintf(&b, " Posted earlier, and not repeated: %d.", repeated)
	}
	b.WriteString(markdownSkips("Not reviewed", r.Unreviewed) + markdownSkips("Skipped", r.Skipped))
	leftOut := 0
	for _, n := range notes {
		inline := n.inDiff && onLines
		switch text := n.markdown(!inline) + "\n\n" + n.print.marker(); {
		case inline:
			review.Comments = append(review.Comments, githubapi.LineComment{Path: n.Path, Line: n.Line, Side: "RIGHT", Body: text})
		case b.Len()+len(text) < summaryBytes:
			b.WriteString("\n\n---\n\n" + text)
		default:
			leftOut++
		}
	}
	if leftOut > 0 {
		fmt.Fprintf(&b, "\n\n---\n\nThere is no room here for %s more; see the command's output.", count(leftOut, "finding"))
	}
	review.Body = b.String() + "\n\n" + r.stateMarker()
	return review
}

func markdownSkips(heading string, skips []Skip) string {
	if len(skips) == 0 {
		return ""
	}
	var b strings.Builder
	for i, s := range skips {
		if i == listedFiles || b.Len() > summaryBytes/4 {
			fmt.Fprintf(&b, "\n- and %d more", len(skips)-i)
			break
		}
		b.WriteString("\n- " + prose(s.Path+" ("+s.Reason+")"))
	}
	return "\n\n" + heading + ":" + b.String()
}
