package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence/check"
)

// An entry is a line of a list: outside text, and our note on it.
type entry struct{ text, note string }

// maxEntries is the length at which a list of checks or files is cut.
const maxEntries = 50

func (r *report) shorten(entries []entry) []entry {
	if extra := len(entries) - maxEntries; extra > 0 {
		return append(entries[:maxEntries], entry{note: fmt.Sprintf(r.words.more, extra)})
	}
	return entries
}

// A tally counts checks by status.
type tally struct {
	kind                       shirabe.CheckKind
	found, notFound, unchecked int
}

func (t *tally) add(status shirabe.CheckStatus) {
	switch status {
	case shirabe.Found:
		t.found++
	case shirabe.NotFound:
		t.notFound++
	default:
		t.unchecked++
	}
}

func (t tally) total() int { return t.found + t.notFound + t.unchecked }

// tallies returns the counts for each kind that occurs, and their sum.
func (r *report) tallies() (kinds []tally, all tally) {
	for _, kind := range []shirabe.CheckKind{shirabe.CheckCitation, shirabe.CheckQuote, shirabe.CheckFigure, shirabe.CheckLink} {
		t := tally{kind: kind}
		for _, c := range r.checks {
			if c.Kind == kind {
				t.add(c.Status)
				all.add(c.Status)
			}
		}
		if t.total() > 0 {
			kinds = append(kinds, t)
		}
	}
	return kinds, all
}

// findings lists the checks with one status, each once.
func (r *report) findings(status shirabe.CheckStatus) (entries []entry) {
	seen := map[entry]bool{}
	for _, c := range r.checks {
		if c.Status != status {
			continue
		}
		e := entry{oneLine(c.Text, maxLabel), r.words.finding(c)}
		if c.Kind == shirabe.CheckCitation {
			e.text = r.claim(c)
		}
		if !seen[e] {
			seen[e], entries = true, append(entries, e)
		}
	}
	return r.shorten(entries)
}

// claim returns the words of the answer that a citation is for.
func (r *report) claim(c shirabe.Check) string {
	end := min(c.End, len(r.res.Text))
	return oneLine(readable(r.res.Text[min(c.Start, end):end]), maxLabel)
}

// opinions returns a line on what the judge said, and the claims it doubted. The
// line is empty if there was no judge.
func (r *report) opinions() (summary string, doubts []entry) {
	var judged, supported int
	for _, c := range r.checks {
		if c.Opinion == "" {
			continue
		}
		judged++
		if c.Opinion == check.Supports {
			supported++
		} else {
			doubts = append(doubts, entry{r.claim(c), r.words.opinions[c.Opinion]})
		}
	}
	switch {
	case judged > 0:
		return fmt.Sprintf(r.words.judged, judged, supported), r.shorten(slices.Compact(doubts))
	case len(r.passages) > 0 && slices.ContainsFunc(r.res.SubRuns, func(sub *shirabe.Result) bool { return sub.Agent == check.JudgeName }):
		return r.words.notJudged, nil
	}
	return "", nil
}

// coverage says how much was searched and read.
func (r *report) coverage() string {
	var parts []string
	if r.Files > 0 || len(r.Skipped) > 0 {
		parts = append(parts, fmt.Sprintf(r.words.searched, r.Files, len(r.Skipped)))
	}
	if r.pendingFiles > 0 {
		parts = append(parts, fmt.Sprintf(r.words.pending, r.pendingFiles))
	}
	seen := map[string]bool{}
	for _, s := range r.res.Sources {
		seen[s.Location] = true
	}
	if len(seen) > 0 {
		parts = append(parts, fmt.Sprintf(r.words.consulted, len(seen), len(r.sources)))
	}
	return strings.Join(parts, r.words.space)
}

func (r *report) skipped() (entries []entry) {
	for _, s := range r.Skipped {
		entries = append(entries, entry{oneLine(s.Path, maxExcerpt), oneLine(s.Reason, maxExcerpt)})
	}
	return r.shorten(entries)
}
