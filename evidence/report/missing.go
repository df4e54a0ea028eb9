package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/coverage"
	"github.com/shirabe-agent/shirabe/internal/runs"
)

// An entry is a line of a list: outside text, and our note on it.
type entry struct{ text, note string }

// maxEntries is the length at which a list of checks or files is cut.
const maxEntries = 50

func (r *report) shorten(entries []entry) []entry {
	shown := min(len(entries), maxEntries)
	return append(entries[:shown:shown], r.moreEntry(len(entries)-shown)...)
}

// moreEntry returns the line that ends a list which was cut, if it was.
func (r *report) moreEntry(more int) []entry {
	if more == 0 {
		return nil
	}
	return []entry{{note: fmt.Sprintf(r.words.more, more)}}
}

// searchCoverage is how much of what a run had was read.
type searchCoverage struct {
	// searched counts local files, and pending those that had yet to be indexed at
	// the last search of the whole folder.
	searched, pending int
	// unread has the files and pages that could not be read, or not all of.
	unread []Skip
}

// coverageOf adds to the options what the tools found out during the run, since
// files are indexed while it goes on.
func coverageOf(res *shirabe.Result, o Options) searchCoverage {
	c := searchCoverage{searched: o.Files}
	listed := map[string]bool{}
	add := func(skips ...Skip) {
		for _, s := range skips {
			if !listed[s.Path] {
				listed[s.Path] = true
				c.unread = append(c.unread, s)
			}
		}
	}
	add(o.Skipped...)
	var lastSearch shirabe.ToolCall
	for run := range runs.Tree(res) {
		for _, call := range run.ToolCalls {
			record := coverage.Parse(call.Record)
			for _, gap := range record.Unread {
				add(Skip(gap))
			}
			if record.Folder != nil && !call.At.Before(lastSearch.At) {
				lastSearch = call
				c.searched, c.pending = record.Folder.Searched, record.Folder.Pending
			}
		}
	}
	add(failedReads(res)...)
	return c
}

// failedReads lists the files and pages that Claude asked for and never got. A
// mistake of its own, such as a path that does not exist, is no loss to the reader.
func failedReads(res *shirabe.Result) (failed []Skip) {
	wasRead := map[string]bool{}
	for run := range runs.Tree(res) {
		for _, call := range run.ToolCalls {
			isRead := call.Name == "web_fetch" || call.Name == "read_file"
			if !isRead || call.Outcome != shirabe.OutcomeRan {
				continue
			}
			path := callSubject(call)
			// The tools start an error with "cannot read" and the path or address.
			_, cause, _ := strings.Cut(call.Result, ": ")
			switch {
			case !call.IsError:
				wasRead[path] = true
			case call.Name == "web_fetch" && strings.HasPrefix(call.Result, "cannot read"), isFaultOfFile(cause):
				failed = append(failed, Skip{path, cause})
			}
		}
	}
	return slices.DeleteFunc(failed, func(s Skip) bool { return wasRead[s.Path] })
}

// searchSummary says how much was searched and read.
func (r *report) searchSummary() string {
	w, c := r.words, r.coverage
	var parts []string
	skipped := 0
	for _, s := range c.unread {
		if webURL(s.Path) == "" && !strings.HasPrefix(s.Reason, coverage.InPart) {
			skipped++
		}
	}
	if c.searched > 0 {
		parts = append(parts, fmt.Sprintf(w.searched, c.searched, skipped))
	}
	if c.pending > 0 {
		parts = append(parts, fmt.Sprintf(w.pending, c.pending))
	}
	seen := map[string]bool{}
	for _, s := range r.res.Sources {
		location, _, _ := strings.Cut(s.Location, pageMark) // a picture of a page is no other source
		seen[location] = true
	}
	if len(seen) > 0 {
		parts = append(parts, fmt.Sprintf(w.consulted, max(len(seen), len(r.sources)), len(r.sources)))
	}
	return w.sentences(parts...)
}

func (r *report) unreadEntries() (entries []entry) {
	for _, s := range r.coverage.unread {
		entries = append(entries, entry{oneLine(s.Path, maxExcerpt), r.words.problem(oneLine(s.Reason, maxSentence))})
	}
	return r.shorten(entries)
}

// gaps lists the work for the question that was planned and not done.
func (r *report) gaps() (gaps []entry) {
	since := r.asked().Turn
	subRuns := subRunsByID(r.res)
	for _, call := range r.res.ToolCalls {
		isDelegated := call.SubRun != "" || gjson.GetBytes(call.Input, "task").Exists()
		if call.Turn <= since || !isDelegated && call.Outcome != shirabe.OutcomeDenied {
			continue
		}
		gap := entry{oneLine(callSubject(call), maxExcerpt), r.shortfall(call, subRuns[call.SubRun])}
		// A later try at the same thing takes the place of an earlier one.
		gaps = slices.DeleteFunc(gaps, func(g entry) bool { return g.text == gap.text })
		if gap.note != "" {
			gaps = append(gaps, gap)
		}
	}
	return gaps
}

// shortfall says why a call brought no whole answer, and is empty if it did.
func (r *report) shortfall(call shirabe.ToolCall, sub *shirabe.Result) string {
	switch {
	case call.Outcome == shirabe.OutcomeDenied:
		return r.words.denied
	case sub == nil:
		return r.words.notStarted
	case sub.Status == shirabe.StatusLimit:
		return fmt.Sprintf(r.words.cutOff, r.words.limit(sub.Reason))
	case sub.Status != shirabe.StatusDone:
		return r.words.noAnswer
	}
	return ""
}

func subRunsByID(res *shirabe.Result) map[string]*shirabe.Result {
	byID := map[string]*shirabe.Result{}
	for _, sub := range res.SubRuns {
		byID[sub.ID] = sub
	}
	return byID
}

// callSubject returns what a call was about.
func callSubject(call shirabe.ToolCall) string {
	var subject string
	for _, field := range gjson.GetManyBytes(call.Input, "task", "url", "query", "pattern", "path", "expression", "sql") {
		subject = cmp.Or(subject, field.Str)
	}
	return cmp.Or(subject, call.Name)
}
