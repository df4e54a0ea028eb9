package review

import (
	"bytes"
	"compress/flate"
	"context"
	"encoding/base64"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/githubapi"
)

// A job in CI stores nothing, so what a review must remember is kept on the pull
// request: in a hidden marker that is the last line of the summary.
const (
	summaryMarker = "<!-- shirabe:summary -->"
	stateMarker   = "<!-- shirabe:memory "

	// stateBytes is the marker's share of the summary, and maxState bounds it unpacked.
	stateBytes = 30_000
	maxState   = 16 << 20

	// An entry keeps maxAlso other findings, with alsoRunes of each one's detail.
	maxAlso   = 3
	alsoRunes = 400
)

// state is what the reviews of a pull request have found and covered.
type state struct {
	Findings []entry `json:"findings"`
	// Files holds the changes that have been reviewed, with these Settings.
	Files    map[string]Digest `json:"files"`
	Settings string            `json:"settings"`
}

// An entry is a finding that has been posted.
type entry struct {
	Finding
	// Marker is that of its fingerprint.
	Marker string `json:"marker"`
	// CommentID and URL are those of its comment. Without one, the summary shows it in full.
	CommentID int64  `json:"comment_id,omitempty"`
	URL       string `json:"url,omitempty"`
	// FixedIn is the commit at which it was first seen to be fixed.
	FixedIn string `json:"fixed_in,omitempty"`

	// Also holds later findings on the same code. They get no comment, since most
	// only reword this one, but any may be another problem.
	Also []Claim `json:"also,omitempty"`

	// hasLostFile says that its file has left the pull request, perhaps for a new name.
	hasLostFile bool
}

// marker packs the state. If there is not room, it shortens the findings, then
// forgets which files were reviewed, and last forgets the least severe findings.
func (s state) marker() string {
	s.Findings = slices.Clone(s.Findings)
	for _, runes := range []int{fieldRunes, 600, 150} {
		for i := range s.Findings {
			s.Findings[i].shorten(runes)
		}
		if packed := s.pack(); len(packed) <= stateBytes {
			return packed
		}
	}
	s.Files = nil
	for len(s.pack()) > stateBytes {
		s.Findings = s.Findings[:len(s.Findings)*9/10]
	}
	return s.pack()
}

func (e *entry) shorten(runes int) {
	e.Title = shorten(e.Title, titleRunes)
	e.Detail = shorten(e.Detail, runes)
	e.Fix = shorten(e.Fix, runes)
	e.Evidence = ""
	e.Also = slices.Clone(e.Also)
	for i, other := range e.Also {
		e.Also[i] = Claim{Severity: other.Severity, Title: shorten(other.Title, titleRunes), Detail: shorten(other.Detail, min(runes, alsoRunes))}
	}
	// Code is cut with no mark, so that it is still found. Half a suggestion is of no use.
	e.Code = strings.TrimSuffix(shorten(e.Code, runes), "…")
	if shorten(e.Suggestion, runes) != e.Suggestion {
		e.Suggestion = ""
	}
}

func (s state) pack() string {
	// Plain data cannot fail to be written to memory.
	var packed bytes.Buffer
	w, _ := flate.NewWriter(&packed, flate.DefaultCompression)
	_ = json.NewEncoder(w).Encode(s)
	_ = w.Close()
	return stateMarker + base64.StdEncoding.EncodeToString(packed.Bytes()) + markerEnd
}

// readState returns an empty state if the marker is damaged. All is then reviewed
// again, and the markers of the comments keep them from being repeated.
func readState(summary string) state {
	text, found := strings.CutPrefix(lastLine(summary), stateMarker)
	packed := base64.NewDecoder(base64.StdEncoding, strings.NewReader(strings.TrimSuffix(text, markerEnd)))
	var s state
	if !found || json.NewDecoder(io.LimitReader(flate.NewReader(packed), maxState)).Decode(&s) != nil {
		return state{}
	}
	s.Findings = slices.DeleteFunc(s.Findings, func(e entry) bool { return e.Severity.rank() < 0 })
	return s
}

// history is what earlier reviews have put on the pull request.
type history struct {
	// summary has no ID if there is none yet.
	summary githubapi.Comment
	state   state
	// comments are all that were posted with a fingerprint, in the state or not.
	comments []entry
}

// history reads only what the token's own account wrote, so that the author of a
// change can neither forge a summary nor silence a finding by posting its marker.
func (p *PullRequest) history(ctx context.Context) (h history, err error) {
	me, err := p.client.Login(ctx)
	if err != nil {
		return h, err
	}
	conversation, err := p.client.Conversation(ctx, p.repo, p.number)
	if err != nil {
		return h, err
	}
	for _, c := range conversation {
		if me != "" && c.User.Login == me && strings.HasPrefix(c.Body, summaryMarker) {
			h.summary = c
			h.state = readState(c.Body)
			break
		}
	}
	h.comments, err = p.postedComments(ctx, me)
	return h, err
}

// postedComments includes those of a workflow, which a person's own run must not repeat.
func (p *PullRequest) postedComments(ctx context.Context, me string) (posted []entry, err error) {
	isOurs := func(c githubapi.Comment) bool {
		return c.User.Login != "" && c.User.Login == me || c.User.Login == githubapi.ActionsBot
	}
	comments, err := p.client.LineComments(ctx, p.repo, p.number)
	if err != nil {
		return nil, err
	}
	for _, c := range comments {
		if fingerprint, ok := readMarker(lastLine(c.Body)); ok && isOurs(c) {
			posted = append(posted, entry{Marker: fingerprint.marker(), CommentID: c.ID, URL: c.URL})
		}
	}
	// The first release put the findings that had no line in the text of its review.
	reviews, err := p.client.Reviews(ctx, p.repo, p.number)
	for _, review := range reviews {
		if !isOurs(review) || !strings.HasPrefix(review.Body, "**shirabe review.** ") {
			continue
		}
		for line := range strings.Lines(review.Body) {
			if fingerprint, ok := readMarker(line); ok {
				posted = append(posted, entry{Marker: fingerprint.marker(), URL: review.URL})
			}
		}
	}
	return posted, err
}
