// Package report writes a run's answer with its evidence, as Markdown with
// footnotes or as one self-contained HTML file.
//
// Whatever the model or a source wrote stays text: a report has no raw HTML, no
// image, and no link but to a web page that the run retrieved or was told of.
package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence/check"
	"github.com/shirabe-agent/shirabe/evidence/internal/prose"
)

// Options is what a report says beyond the result.
type Options struct {
	// Lang is the language of headings and notes: "ja", or else English. Empty
	// means that of the task.
	Lang string
	// Files is how many local files were searched, and Skipped lists those that
	// could not be.
	Files   int
	Skipped []Skip
}

// Skip is a file that could not be searched.
type Skip struct{ Path, Reason string }

// Passes reports whether an answer cites something, and everything that was
// checked in it was found.
func Passes(res *shirabe.Result) bool {
	citations := 0
	for _, c := range res.Checks {
		if c.Status != shirabe.Found {
			return false
		}
		if c.Kind == shirabe.CheckCitation {
			citations++
		}
	}
	return citations > 0 && citations >= len(res.Citations)
}

// report is the content that both forms share.
type report struct {
	Options
	res    *shirabe.Result
	words  *words
	answer prose.Answer
	// checks is those of the result, and one for each citation that had none.
	checks   []shirabe.Check
	sources  []*source
	passages []*passage
	// pendingFiles had yet to be indexed at the last search of the whole folder.
	pendingFiles int
}

// A source is a document that the answer cites.
type source struct {
	location, title, date string
	passages              []*passage
}

// A passage is one numbered citation.
type passage struct {
	number int
	source *source
	page   int
	check  shirabe.Check
}

func newReport(res *shirabe.Result, o Options) *report {
	r := &report{Options: o, res: res, answer: prose.Parse(res), checks: slices.Clone(res.Checks)}
	r.words = wordsFor(cmp.Or(o.Lang, Language(res.Task, "")))
	r.learnCoverage()
	marks := r.numberCitations()
	for _, c := range r.checks {
		if c.Status == shirabe.NotFound && c.Kind != shirabe.CheckCitation {
			marks = append(marks, newWarning(c.Start, c.End, r.words.finding(c)))
		}
	}
	place(r.answer, marks)
	r.disarm()
	return r
}

// numberCitations fills the lists of sources and passages, and returns the mark
// for each citation. One of a source that the run never saw gets no number.
func (r *report) numberCitations() (marks []*mark) {
	type key struct {
		location, quote string
		page, end       int
	}
	checked := map[key][]shirabe.Check{}
	for _, c := range r.checks {
		if k := (key{location: c.Source, quote: c.Text, end: c.End}); c.Kind == shirabe.CheckCitation {
			checked[k] = append(checked[k], c)
		}
	}
	sources := map[string]*source{}
	for _, s := range r.res.Sources {
		known := cmp.Or(sources[s.Location], &source{location: s.Location})
		known.title, known.date = cmp.Or(known.title, s.Title), cmp.Or(known.date, s.Date)
		sources[s.Location] = known
	}
	passages := map[key]*passage{}
	for _, c := range r.res.Citations {
		finding := shirabe.Check{Kind: shirabe.CheckCitation, Text: c.Quote, Source: c.Location, Status: shirabe.Unchecked, Start: c.Start, End: c.End}
		if k := (key{location: c.Location, quote: c.Quote, end: c.End}); len(checked[k]) > 0 {
			finding, checked[k] = checked[k][0], checked[k][1:]
		} else {
			r.checks = append(r.checks, finding)
		}
		s, k := sources[c.Location], key{location: c.Location, quote: c.Quote, page: c.Page}
		if s == nil {
			finding.Why = check.WhyUnknownSource
			marks = append(marks, newWarning(c.End, c.End, r.words.finding(finding)))
			continue
		}
		if passages[k] == nil {
			if len(s.passages) == 0 {
				r.sources = append(r.sources, s)
			}
			passages[k] = &passage{number: len(r.passages) + 1, source: s, page: c.Page, check: finding}
			r.passages, s.passages = append(r.passages, passages[k]), append(s.passages, passages[k])
		}
		marks = append(marks, newReference(c.End, passages[k]))
		if finding.Status == shirabe.NotFound {
			marks = append(marks, newWarning(c.End, c.End, r.words.finding(finding)))
		}
	}
	return marks
}

func (s *source) name() string { return oneLine(cmp.Or(s.title, s.location), maxLabel) }

// details returns the date and the cited pages.
func (r *report) details(s *source) []string {
	details := []string{r.words.undated}
	if s.date != "" {
		details[0] = oneLine(s.date, maxLabel)
	}
	var pages []int
	for _, p := range s.passages {
		if p.page > 0 {
			pages = append(pages, p.page)
		}
	}
	slices.Sort(pages)
	if len(pages) > 0 {
		details = append(details, r.words.pages(slices.Compact(pages)...))
	}
	return details
}

// notices returns what a reader must know before the answer.
func (r *report) notices() (notices []string) {
	w := r.words
	switch status := r.res.Status; {
	case status == shirabe.StatusLimit:
		notices = append(notices, fmt.Sprintf(w.stoppedAt, w.limit(r.res.Reason)))
	case status != shirabe.StatusDone && status != "":
		notices = append(notices, fmt.Sprintf(w.unfinished, oneLine(strings.TrimSuffix(string(status)+": "+r.res.Reason, ": "), maxLabel)))
	}
	if len(r.res.Sources) == 0 {
		notices = append(notices, w.nothingFound)
	} else if len(r.passages) == 0 {
		notices = append(notices, w.nothingCited)
	}
	return notices
}

// gaps lists the work for the latest question that was planned and not done.
func (r *report) gaps() (gaps []entry) {
	since := 0
	for _, step := range r.res.Steps {
		if step.Kind == shirabe.StepMessage && step.Text == r.res.Task {
			since = step.Turn
		}
	}
	subRuns := map[string]*shirabe.Result{}
	for _, sub := range r.res.SubRuns {
		subRuns[sub.ID] = sub
	}
	for _, call := range r.res.ToolCalls {
		delegated := call.SubRun != "" || gjson.GetBytes(call.Input, "task").Exists()
		if call.Turn <= since || !delegated && call.Outcome != shirabe.OutcomeDenied {
			continue
		}
		gap, sub := entry{text: oneLine(subject(call), maxExcerpt)}, subRuns[call.SubRun]
		switch {
		case call.Outcome == shirabe.OutcomeDenied:
			gap.note = r.words.denied
		case sub == nil:
			gap.note = r.words.notStarted
		case sub.Status == shirabe.StatusLimit:
			gap.note = fmt.Sprintf(r.words.cutOff, r.words.limit(sub.Reason))
		case sub.Status != shirabe.StatusDone:
			gap.note = r.words.failed
		}
		// A later try at the same thing takes the place of an earlier one.
		gaps = slices.DeleteFunc(gaps, func(g entry) bool { return g.text == gap.text })
		if gap.note != "" {
			gaps = append(gaps, gap)
		}
	}
	return gaps
}

// subject returns what a call was about.
func subject(call shirabe.ToolCall) string {
	for _, field := range gjson.GetManyBytes(call.Input, "task", "url", "path", "query", "expression") {
		if field.Str != "" {
			return field.Str
		}
	}
	return call.Name
}
