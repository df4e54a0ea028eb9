// Package report writes a run's answer with its evidence, as Markdown with
// footnotes or as one self-contained HTML file.
//
// A report opens with one verdict, marks each doubtful sentence where it stands,
// and shows for each citation the sentence, row or picture that it rests on.
//
// Whatever the model or a source wrote stays text: a report has no raw HTML, loads
// no image, and has no link but to a web page that the run retrieved or was told of.
package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe"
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
	// Titled opens the Markdown with the question and its date, as a file that is
	// kept needs. The HTML always has them.
	Titled bool
	// Conversation puts the run's earlier questions and answers before the latest.
	// It implies Titled.
	Conversation bool
	// Original returns the file at a source's location, so that the HTML can show
	// the cited part of a PDF's page. The Original method of a files.Folder fits.
	// A file that is not the very one that was cited is never drawn. For a source
	// that it knows nothing of, it returns [errors.ErrUnsupported].
	//
	// If it and Download are nil, the only pictures are those that Claude was shown.
	Original func(ctx context.Context, location string) ([]byte, error)
	// Download is Original for the sources on the web. The Download method of a
	// web.Fetcher fits. It is called at most once for a URL, and never for a run that
	// saw private text, which Claude's choice of what to cite could give away.
	Download func(ctx context.Context, url string) ([]byte, error)
	// IsGone reports whether the file of a place was removed or replaced after it
	// was read, which the report then says. Nil means that none is known to be.
	IsGone func(Place) bool
	// Embedded writes the HTML for a web page that shows the question, the steps and
	// the originals itself. The checks and the passages are folded away. A button
	// names the card that it opens in data-card, and one of the [Places] in data-place.
	Embedded bool
}

// Skip is a file that could not be searched.
type Skip struct{ Path, Reason string }

// Passes reports whether an answer cites something or has a supported claim, and
// everything that was checked in it was found.
func Passes(res *shirabe.Result) bool {
	var citations, claims int
	for _, c := range res.Checks {
		switch {
		case c.Status != shirabe.Found:
			return false
		case c.Kind == shirabe.CheckCitation:
			citations++
		case c.Kind == shirabe.CheckClaim:
			claims++
		}
	}
	return citations+claims > 0 && citations >= len(res.Citations)
}

// report is the content that both forms share, for one question and its answer.
type report struct {
	res    *shirabe.Result
	words  *words
	answer prose.Answer
	// checks is those of the result, and one for each citation that had none. They
	// are in the order of the text, and within it.
	checks []shirabe.Check
	// citations pairs those of the result with their checks.
	citations []citation

	sources []*source
	notes   []*note
	doubts  []*doubt
	draft   draft
	// gone names the cited files that were since removed or replaced.
	gone []string
	// coverage is set for the latest answer only, since it is of the whole run.
	coverage searchCoverage
}

// newReports returns a report for each answer that is to be shown, the latest last.
// Their notes, doubts and places are numbered through.
func newReports(res *shirabe.Result, o Options) []*report {
	words := wordsFor(cmp.Or(o.Lang, LanguageOf(res, "")))
	results := []*shirabe.Result{res}
	if o.Conversation {
		results = append(res.Earlier(), res)
	}
	var reports []*report
	var notes, doubts, places int
	for _, answer := range results {
		r := newReport(answer, words, notes+1, doubts+1)
		notes += len(r.notes)
		doubts += len(r.doubts)
		doubts += r.gatherDraft(doubts + 1)
		places += r.gatherPlaces(places + 1)
		r.markGone(o.IsGone)
		reports = append(reports, r)
	}
	reports[len(reports)-1].coverage = coverageOf(res, o)
	return reports
}

func newReport(res *shirabe.Result, words *words, firstNote, firstDoubt int) *report {
	r := &report{res: res, words: words, answer: prose.Parse(res)}
	r.gatherChecks()
	r.gatherNotes(firstNote)
	r.gatherDoubts(firstDoubt)
	return r
}

// A citation is one of the answer's, with what was found of it.
type citation struct {
	shirabe.Citation
	check shirabe.Check
	// note is nil if the run never saw the source.
	note *note
}

func (r *report) gatherChecks() {
	type key struct {
		location, quote string
		end             int
	}
	r.checks = slices.Clone(r.res.Checks)
	unpaired := map[key][]shirabe.Check{}
	for _, c := range r.checks {
		if c.Kind == shirabe.CheckCitation {
			k := key{c.Source, c.Text, c.End}
			unpaired[k] = append(unpaired[k], c)
		}
	}
	for _, c := range r.res.Citations {
		k := key{c.Location, c.Quote, c.End}
		if len(unpaired[k]) == 0 {
			missing := shirabe.Check{Kind: shirabe.CheckCitation, Text: c.Quote, Source: c.Location, Status: shirabe.Unchecked, Start: c.Start, End: c.End}
			unpaired[k] = []shirabe.Check{missing}
			r.checks = append(r.checks, missing)
		}
		r.citations = append(r.citations, citation{Citation: c, check: unpaired[k][0]})
		unpaired[k] = unpaired[k][1:]
	}
	for i, c := range r.checks {
		place := spanOf(c).within(r.res.Text)
		r.checks[i].Start, r.checks[i].End = place.start, place.end
	}
	slices.SortStableFunc(r.checks, func(a, b shirabe.Check) int { return cmp.Compare(a.Start, b.Start) })
}

// checksIn returns those that begin in a part of the answer.
func (r *report) checksIn(s span) []shirabe.Check {
	byStart := func(c shirabe.Check, offset int) int { return cmp.Compare(c.Start, offset) }
	first, _ := slices.BinarySearchFunc(r.checks, s.start, byStart)
	end, _ := slices.BinarySearchFunc(r.checks, s.end, byStart)
	return r.checks[first:max(first, end)]
}

// citationsIn returns those that cite any of a part of the answer.
func (r *report) citationsIn(s span) []citation {
	first, _ := slices.BinarySearchFunc(r.citations, s.start+1, func(c citation, offset int) int { return cmp.Compare(c.End, offset) })
	end := first
	for end < len(r.citations) && r.citations[end].Start < s.end {
		end++
	}
	return r.citations[first:end]
}

// asked returns the step in which the question came, or the zero step.
func (r *report) asked() shirabe.Step {
	for _, step := range slices.Backward(r.res.Steps) {
		if step.Kind == shirabe.StepMessage && step.Text == r.res.Task {
			return step
		}
	}
	return shirabe.Step{}
}

// date returns when the question was asked, or "" if that is not known.
func (r *report) date() string {
	at := cmp.Or(r.asked().At, r.res.Created)
	if at.IsZero() {
		return ""
	}
	return at.Local().Format(r.words.dateLayout)
}

// title returns the start of the question. isWhole is false if there is more of it.
func (r *report) title() (title string, isWhole bool) {
	question := trimLines(r.res.Task)
	title = oneLine(firstLine(question), maxLabel)
	return cmp.Or(title, r.words.report), title == question
}

// notices returns what a reader must know before the answer, beside the verdict.
func (r *report) notices() (notices []string) {
	w := r.words
	switch r.res.Status {
	case shirabe.StatusDone, "":
	case shirabe.StatusLimit:
		notices = append(notices, fmt.Sprintf(w.stoppedAt, w.limit(r.res.Reason)))
	default:
		notices = append(notices, fmt.Sprintf(w.unfinished, w.ending(r.res.Status, r.res.Reason)))
	}
	if len(r.res.Sources) == 0 {
		notices = append(notices, w.nothingFound)
	} else if len(r.sources) == 0 {
		notices = append(notices, w.nothingCited)
	}
	if len(r.gone) > 0 {
		notices = append(notices, fmt.Sprintf(w.someGone.form(len(r.gone)), oneLine(strings.Join(r.gone, w.comma), maxExcerpt)))
	}
	if slices.ContainsFunc(r.notes, (*note).isRecognised) {
		notices = append(notices, w.someRecognised)
	}
	if unread := len(r.coverage.unread); unread > 0 {
		notices = append(notices, w.someUnread.of(unread))
	}
	return notices
}
