package review

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/internal/parts"
	"github.com/shirabe-agent/shirabe/internal/runs"
)

// Report is the outcome of a review.
type Report struct {
	// Findings are in order of severity, path and line. After [PullRequest.FollowUp]
	// they include the earlier ones that are still open.
	Findings []Finding `json:"findings"`
	// Dropped holds what the second pass refuted or took for a repeat, and Fixed the
	// earlier findings that the change has now put right.
	Dropped []Finding `json:"dropped"`
	Fixed   []Finding `json:"fixed,omitempty"`
	// Complete is whether Unreviewed is empty. If not, a lack of findings means nothing.
	Complete bool     `json:"complete"`
	Reviewed []string `json:"reviewed"`
	// Unreviewed lists the files that should have been reviewed and were not, or
	// only in part, and Skipped those that were left out before the review began.
	Unreviewed []Skip `json:"unreviewed"`
	Skipped    []Skip `json:"skipped"`
	// Unchanged lists the files that the review of an earlier push has covered.
	Unchanged []string `json:"unchanged,omitempty"`
	// Masked lists the files in which secrets were hidden from Claude.
	Masked []string `json:"masked,omitempty"`
	// Note is that of the [Change].
	Note string `json:"note,omitempty"`
	// Result is the run, with its cost. It is nil if none began.
	Result *shirabe.Result `json:"-"`

	// change is nil in a report that [Change.Report] did not make.
	change *Change
	// onSameCode holds, by the id of an earlier finding, the claim that was taken for
	// its repeat only because it quotes the same code.
	onSameCode map[string]Claim
}

// Report gathers the findings of a run that reviewed c. It reads no file, so it
// also works on a stored run. res is nil if no run began.
func (c *Change) Report(res *shirabe.Result) *Report {
	r := &Report{
		Findings: []Finding{}, Dropped: []Finding{}, Reviewed: []string{}, Unreviewed: []Skip{},
		Skipped:   append([]Skip{}, c.Skipped...),
		Fixed:     slices.Clone(c.Earlier.Withdrawn),
		Unchanged: slices.Sorted(maps.Keys(c.Earlier.Unchanged)),
		Note:      c.Note,
		Result:    res,
		change:    c,
	}
	g := gatherer{report: r, locator: newLocator(c.Files)}
	if res != nil {
		g.judged = judgements(res.SubRuns...)
		g.stoppedShort = res.Status != shirabe.StatusDone
	}
	split, problems := c.split(), map[string]string{}
	for i, part := range parts.Results(res, len(split)) {
		problem := g.addPart(part)
		for _, f := range split[i] {
			problems[f.Path] = cmp.Or(problems[f.Path], problem)
		}
	}
	for _, f := range c.Earlier.Open {
		g.addEarlier(f)
	}
	r.listFiles(c.Files, problems)
	slices.SortStableFunc(r.Findings, compareFindings)
	r.Findings = slices.CompactFunc(r.Findings, func(a, b Finding) bool { return a.place() == b.place() && a.Title == b.Title })
	return r
}

func compareFindings(a, b Finding) int {
	return cmp.Or(a.Severity.rank()-b.Severity.rank(), cmp.Compare(a.Path, b.Path), a.Line-b.Line, cmp.Compare(a.Title, b.Title))
}

// listFiles names each file once. problems has an entry for each, empty if it was reviewed.
func (r *Report) listFiles(files []File, problems map[string]string) {
	for _, f := range files {
		if f.Masked > 0 {
			r.Masked = append(r.Masked, f.Path)
		}
		problem, isFirst := problems[f.Path]
		if problem != "" {
			r.Unreviewed = append(r.Unreviewed, Skip{f.Path, problem})
		} else if isFirst {
			r.Reviewed = append(r.Reviewed, f.Path)
		}
		delete(problems, f.Path)
	}
	r.Complete = len(r.Unreviewed) == 0
}

// A gatherer sorts the claims of a run into its report.
type gatherer struct {
	report  *Report
	locator locator
	judged  map[string]judgement
	// stoppedShort says that a second pass may be yet to come. A run that is done
	// has had any that it will get.
	stoppedShort bool
	// calledFixed holds the ids of the earlier findings that a part called fixed.
	calledFixed []string
}

// addPart takes the claims of a part, and says why it is unfinished, if it is.
func (g *gatherer) addPart(part *shirabe.Result) (problem string) {
	problem = parts.Problem(part)
	a := answerOf(part)
	// A finding can be dropped as a repeat only if there is another for it to repeat.
	hasOriginal := len(g.report.change.Earlier.Open) > 0 ||
		slices.ContainsFunc(a.Findings, func(c Claim) bool { return Verdict(g.judged[c.id()].Verdict) == Stands })
	for n, claim := range a.Findings {
		f := g.locator.locate(claim)
		if f.Location == Unlocated && n < len(part.Checks) {
			f = fromCheck(f, part.Checks[n])
		}
		f.ID = claim.id()
		g.judge(&f)
		if f.Verdict == Repeat && !hasOriginal {
			f.Verdict = Stands
			hasOriginal = true
		}
		switch f.Verdict {
		case Refuted, Repeat:
			g.report.Dropped = append(g.report.Dropped, f)
			continue
		case Pending:
			problem = cmp.Or(problem, unjudgedProblem)
		}
		g.report.Findings = append(g.report.Findings, f)
	}
	for _, f := range g.report.change.Earlier.Open {
		if !slices.Contains(a.Fixed, f.ID) {
			continue
		}
		g.calledFixed = append(g.calledFixed, f.ID)
		g.judge(&f)
		if f.Verdict == Pending {
			problem = cmp.Or(problem, unjudgedProblem)
		}
	}
	return problem
}

const unjudgedProblem = "the second pass did not finish"

// answerOf returns the answer of a part, or none. A run has no typed output until
// its check has finished, and the second pass can be part of that check.
func answerOf(part *shirabe.Result) answer {
	if part == nil {
		return answer{}
	}
	text := part.Output
	if text == nil && runs.HasAnswer(part) {
		// Where the API enforces no schema, the JSON can stand in a code fence.
		text = json.RawMessage(part.Text[max(0, strings.Index(part.Text, "{")):])
	}
	var a answer
	if json.NewDecoder(bytes.NewReader(text)).Decode(&a) != nil {
		return answer{}
	}
	a.Findings = slices.DeleteFunc(a.Findings, func(c Claim) bool { return c.Severity.rank() < 0 })
	return a
}

func (g *gatherer) judge(f *Finding) {
	j := g.judged[f.ID]
	f.Verdict = Verdict(j.Verdict)
	f.Evidence = j.Evidence
	f.Severity = cmp.Or(j.Severity, f.Severity)
	if f.Verdict == "" && g.stoppedShort && !g.report.change.OnePass {
		f.Verdict = Pending
	}
	if j.BadSuggestion {
		f.Suggestion = ""
	}
}

// addEarlier lists an earlier finding as fixed or still open. If Claude has reported
// it again in spite of the prompt, it is listed once.
func (g *gatherer) addEarlier(f Finding) {
	r := g.report
	f.Earlier = true
	if now := g.locator.locate(f.Claim); now.Location == Exact || now.Location == Corrected {
		f.Line = now.Line
	}
	again := func(other Finding) bool {
		quotes := func(a, b Finding) bool { return strings.Contains(squeeze(a.Code), squeeze(b.Code)) }
		isOnSameCode := f.place() == other.place() && (quotes(f, other) || quotes(other, f))
		// A worse finding is kept, so that it counts for what it is.
		isWorse := other.Severity.rank() < f.Severity.rank()
		return !other.Earlier && (f.ID == other.ID || isOnSameCode && !isWorse)
	}
	if slices.Contains(g.calledFixed, f.ID) {
		fixed := f
		g.judge(&fixed)
		if fixed.Verdict == Refuted || fixed.Verdict == "" {
			r.Fixed = append(r.Fixed, fixed)
			return
		}
	}
	if i := slices.IndexFunc(r.Findings, again); i >= 0 {
		repeat := r.Findings[i]
		if r.onSameCode == nil {
			r.onSameCode = map[string]Claim{}
		}
		r.onSameCode[f.ID] = repeat.Claim
		repeat.Verdict = Repeat
		r.Dropped = append(r.Dropped, repeat)
		r.Findings = slices.Delete(r.Findings, i, i+1)
	}
	r.Findings = append(r.Findings, f)
}

// Count returns the number of findings of a severity or worse. It includes those
// that are unlocated, unconfirmed or still open from an earlier push.
func (r *Report) Count(atLeast Severity) (n int) {
	for _, f := range r.Findings {
		if f.Severity.rank() <= atLeast.rank() {
			n++
		}
	}
	return n
}
