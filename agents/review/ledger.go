package review

import (
	"slices"

	"github.com/shirabe-agent/shirabe/internal/githubapi"
)

// A ledger has an entry for each finding that was ever posted on a pull request,
// and decides which findings of a report are new.
type ledger struct {
	// entries that have no severity are known only by the marker of their comment.
	entries []entry
	// justFixed holds the comments of the findings that this report has found fixed.
	justFixed []int64
}

func newLedger(h history, files []githubapi.PullFile) *ledger {
	l := &ledger{entries: slices.Clone(h.state.Findings)}
	for i, e := range l.entries {
		_, wasChanged := h.state.Files[e.Path]
		l.entries[i].hasLostFile = wasChanged && !slices.ContainsFunc(files, func(f githubapi.PullFile) bool { return f.Path == e.Path })
	}
	for _, c := range h.comments {
		isKnown := func(e entry) bool { return e.Marker == c.Marker || c.CommentID != 0 && e.CommentID == c.CommentID }
		if !slices.ContainsFunc(h.state.Findings, isKnown) {
			l.entries = append(l.entries, c)
		}
	}
	return l
}

// record updates the entries from a report of that commit, and returns the findings
// that have none. A finding that the second pass has yet to judge is not among them.
func (l *ledger) record(r *Report, files []githubapi.PullFile, commit string) (fresh []note) {
	confirmed := slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Verdict == Pending })
	for _, n := range placeOnDiff(confirmed, files) {
		if !n.Earlier {
			fresh = append(fresh, n)
		} else if i := l.find(n.ID); i >= 0 {
			l.entries[i].follow(n)
		}
	}
	for id, claim := range r.onSameCode {
		if i := l.find(id); i >= 0 {
			l.entries[i].addAlso(claim)
		}
	}
	// Each entry accounts for one note, so the same mistake in a new place is still reported.
	repeated := map[int]bool{}
	for _, repeats := range []func(note, entry) bool{note.repeatsInPlace, note.repeats} {
		fresh = slices.DeleteFunc(fresh, func(n note) bool {
			for i, e := range l.entries {
				if !repeated[i] && repeats(n, e) {
					repeated[i] = true
					l.entries[i].takeUp(n, slices.ContainsFunc(r.Fixed, e.hasSameID))
					return true
				}
			}
			return false
		})
	}
	for _, f := range r.Fixed {
		i := l.find(f.ID)
		if i < 0 || repeated[i] || l.entries[i].FixedIn != "" {
			continue
		}
		l.entries[i].FixedIn = commit
		if id := l.entries[i].CommentID; id != 0 {
			l.justFixed = append(l.justFixed, id)
		}
	}
	return fresh
}

func (l *ledger) find(id string) int {
	return slices.IndexFunc(l.entries, func(e entry) bool { return e.ID == id && e.Severity != "" })
}

// takeUp makes the entry stand for a note about the same code.
func (e *entry) takeUp(n note, calledFixed bool) {
	switch {
	case e.Severity == "":
		e.Finding = n.Finding
	case e.FixedIn != "" || calledFixed:
		// The problem is back, or another has taken its place. The old comment may be
		// resolved and out of sight, so the summary shows this one in full.
		e.Finding = n.Finding
		e.FixedIn = ""
		e.URL = ""
		e.Also = nil
	default:
		e.Code = n.Code
		e.addAlso(n.Claim)
	}
	e.follow(n)
}

// addAlso keeps a later finding on the entry's code, unless it has a title that the
// entry has had. Where there are too many, the oldest of the least severe goes.
func (e *entry) addAlso(c Claim) {
	hasTitle := func(other Claim) bool { return shorten(other.Title, titleRunes) == shorten(c.Title, titleRunes) }
	if hasTitle(e.Claim) || slices.ContainsFunc(e.Also, hasTitle) {
		return
	}
	e.Also = append([]Claim{c}, e.Also...)
	slices.SortStableFunc(e.Also, func(a, b Claim) int { return a.Severity.rank() - b.Severity.rank() })
	e.Also = e.Also[:min(len(e.Also), maxAlso)]
}

// follow notes where the code of the entry is now.
func (e *entry) follow(n note) {
	e.Path = n.Path
	e.Line = n.Line
	e.Marker = n.print.marker()
}

// add makes entries of new notes, with those of the comments that reached GitHub.
func (l *ledger) add(notes []note, comments []entry) {
	for _, n := range notes {
		e := entry{Finding: n.Finding, Marker: n.print.marker()}
		for _, c := range comments {
			isTaken := func(other entry) bool { return other.CommentID == c.CommentID }
			if c.Marker == e.Marker && !slices.ContainsFunc(l.entries, isTaken) {
				e.CommentID = c.CommentID
				e.URL = c.URL
				break
			}
		}
		l.entries = append(l.entries, e)
	}
}

// findings returns the entries whose text is known: the open ones first, and the worst first.
func (l *ledger) findings() []entry {
	var open, fixed []entry
	for _, e := range l.entries {
		switch {
		case e.Severity == "":
		case e.FixedIn == "":
			open = append(open, e)
		default:
			fixed = append(fixed, e)
		}
	}
	slices.SortStableFunc(open, func(a, b entry) int { return compareFindings(a.Finding, b.Finding) })
	return append(open, fixed...)
}
