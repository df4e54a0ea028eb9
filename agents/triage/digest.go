package triage

import (
	"cmp"
	"slices"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/internal/parts"
)

// Priority is how soon an issue needs attention.
type Priority string

// The priorities, most urgent first.
const (
	Critical Priority = "critical"
	High     Priority = "high"
	Medium   Priority = "medium"
	Low      Priority = "low"
)

// Enum lists the priorities, most urgent first.
func (Priority) Enum() []string {
	return []string{string(Critical), string(High), string(Medium), string(Low)}
}

func (p Priority) rank() int { return slices.Index(p.Enum(), string(p)) }

// Digest is the outcome of a triage.
type Digest struct {
	Repo string `json:"repo"`
	// Issues are in order of priority, and then newest first.
	Issues []Entry `json:"issues"`
	// Untriaged lists the issues of the backlog that have no entry.
	Untriaged []Gap `json:"untriaged"`
	// Groups holds each set of likely duplicates once, oldest issue first. The
	// most urgent set comes first.
	Groups   [][]int  `json:"duplicate_groups"`
	Searches Searches `json:"searches"`
	// More and CommentsUnread are as in [Backlog].
	More           bool  `json:"more"`
	CommentsUnread []int `json:"comments_unread,omitempty"`
	// Result is the run, with its cost. It is nil if none began.
	Result *shirabe.Result `json:"-"`
}

// Entry is the triage of one issue.
type Entry struct {
	Number   int      `json:"number"`
	Title    string   `json:"title"`
	URL      string   `json:"url"`
	Priority Priority `json:"priority"`
	Summary  string   `json:"summary"`
	// Labels are all among the repository's own.
	Labels []string `json:"labels"`
	// Duplicates are other issues, and not pull requests, that were found to exist.
	// Unverified are those that could not be looked up, as under a rate limit.
	Duplicates []int `json:"duplicates"`
	Unverified []int `json:"unverified_duplicates,omitempty"`
	// Added and Withheld are set by [Digest.Apply]: the labels that it added, and
	// those that it did not because someone had removed them.
	Added    []string `json:"added,omitempty"`
	Withheld []string `json:"withheld,omitempty"`
}

// Gap is an issue that was not triaged, and why.
type Gap struct {
	Number int    `json:"number"`
	Reason string `json:"reason"`
}

// Digest gathers the entries of a run that triaged b. It does not call GitHub, so
// it also works on a stored run. res is nil if no run began.
func (b *Backlog) Digest(res *shirabe.Result) *Digest {
	d := &Digest{Repo: b.Repo, Issues: []Entry{}, Untriaged: []Gap{}, More: b.More, CommentsUnread: b.CommentsUnread, Result: res}
	split := b.split()
	for i, part := range parts.Results(res, len(split)) {
		if part != nil {
			d.Searches.add(part)
		}
		var a answer
		answered := part != nil && part.Decode(&a) == nil
		for _, issue := range split[i] {
			if o, ok := a.on(issue.Number); ok && answered {
				d.Issues = append(d.Issues, b.entry(issue, o, part.Checks))
			} else {
				d.Untriaged = append(d.Untriaged, Gap{issue.Number, cmp.Or(parts.Problem(part), "Claude left it out")})
			}
		}
	}
	slices.SortFunc(d.Issues, func(a, b Entry) int { return cmp.Or(a.Priority.rank()-b.Priority.rank(), b.Number-a.Number) })
	d.Groups = groupDuplicates(d.Issues)
	return d
}

func (b *Backlog) entry(issue Issue, o opinion, checks []shirabe.Check) Entry {
	e := Entry{Number: issue.Number, Title: issue.Title, URL: issue.URL, Priority: o.Priority, Summary: o.Summary, Labels: []string{}, Duplicates: []int{}}
	for _, name := range o.Labels {
		if label, known := b.label(name); known && !slices.Contains(e.Labels, label) {
			e.Labels = append(e.Labels, label)
		}
	}
	for _, n := range o.candidates() {
		switch checkOf(checks, n).Status {
		case shirabe.Found:
			e.Duplicates = append(e.Duplicates, n)
		case shirabe.Unchecked:
			e.Unverified = append(e.Unverified, n)
		}
	}
	return e
}
