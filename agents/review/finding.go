package review

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/internal/parts"
)

// Severity is how much harm a problem does.
type Severity string

// The severities, worst first.
const (
	Critical Severity = "critical"
	High     Severity = "high"
	Medium   Severity = "medium"
	Low      Severity = "low"
)

// Enum lists the severities, worst first.
func (Severity) Enum() []string {
	return []string{string(Critical), string(High), string(Medium), string(Low)}
}

func (s Severity) rank() int { return slices.Index(s.Enum(), string(s)) }

// Location is what came of looking for the code that a finding quotes.
type Location string

const (
	// Exact means that the code is at the line that Claude gave.
	Exact Location = "exact"
	// Corrected means that it is elsewhere in the file, and Line now says where.
	Corrected Location = "corrected"
	// Removed means that the change removes it. Line is where it stood.
	Removed Location = "removed"
	// Unlocated means that it was not found. Path and Line are only Claude's word.
	Unlocated Location = "unlocated"
)

// Claim is a problem as Claude describes it.
type Claim struct {
	Path     string   `json:"path"`
	Line     int      `json:"line" jsonschema:"the number of the first line of code"`
	Severity Severity `json:"severity"`
	Title    string   `json:"title" jsonschema:"the problem, in one line"`
	Detail   string   `json:"detail" jsonschema:"what goes wrong and when; for a security problem, how it could be exploited"`
	Code     string   `json:"code" jsonschema:"the code at fault, copied exactly"`
	Fix      string   `json:"fix" jsonschema:"the replacement code, or what to change"`
}

type answer struct {
	Findings []Claim `json:"findings"`
}

// Finding is a claim that has been checked against the code. That shows that the
// code is there, not that Claude is right about it.
type Finding struct {
	Claim
	Location Location `json:"location"`
}

func (f Finding) place() string {
	if f.Line < 1 {
		return f.Path
	}
	return fmt.Sprintf("%s:%d", f.Path, f.Line)
}

// caveat is what a reader must know about the place, if anything.
func (f Finding) caveat() string {
	switch f.Location {
	case Unlocated:
		return " (unlocated: the quoted code was not found)"
	case Removed:
		return " (removed code)"
	}
	return ""
}

// Report is the outcome of a review.
type Report struct {
	// Findings are in order of severity, path and line.
	Findings []Finding `json:"findings"`
	// Complete is whether Unreviewed is empty. If not, a lack of findings means nothing.
	Complete bool     `json:"complete"`
	Reviewed []string `json:"reviewed"`
	// Unreviewed lists the files that should have been reviewed and were not, or
	// only in part, and Skipped those that were left out by rule.
	Unreviewed []Skip `json:"unreviewed"`
	Skipped    []Skip `json:"skipped"`
	// Masked lists the files in which secrets were hidden from Claude.
	Masked []string `json:"masked,omitempty"`
	// Result is the run, with its cost. It is nil if none began.
	Result *shirabe.Result `json:"-"`
}

// Report gathers the findings of a run that reviewed c. It reads no file, so it
// also works on a stored run. res is nil if no run began.
func (c *Change) Report(res *shirabe.Result) *Report {
	r := &Report{Findings: []Finding{}, Reviewed: []string{}, Unreviewed: []Skip{}, Skipped: append([]Skip{}, c.Skipped...), Result: res}
	for _, f := range c.Files {
		if f.Masked > 0 {
			r.Masked = append(r.Masked, f.Path)
		}
	}
	split, locator, problems := c.split(), newLocator(c.Files), map[string]string{}
	for i, part := range parts.Results(res, len(split)) {
		for _, f := range split[i] {
			problems[f.Path] = cmp.Or(problems[f.Path], parts.Problem(part))
		}
		var a answer
		if part == nil || part.Decode(&a) != nil {
			continue // parts.Problem has said why
		}
		for n, claim := range a.Findings {
			f := locator.locate(claim)
			if f.Location == Unlocated && n < len(part.Checks) {
				f = fromCheck(f, part.Checks[n])
			}
			r.Findings = append(r.Findings, f)
		}
	}
	for _, f := range c.Files {
		if problem, first := problems[f.Path]; problem != "" {
			r.Unreviewed = append(r.Unreviewed, Skip{f.Path, problem})
		} else if first {
			r.Reviewed = append(r.Reviewed, f.Path)
		}
		delete(problems, f.Path)
	}
	slices.SortStableFunc(r.Findings, func(a, b Finding) int {
		return cmp.Or(a.Severity.rank()-b.Severity.rank(), cmp.Compare(a.Path, b.Path), a.Line-b.Line, cmp.Compare(a.Title, b.Title))
	})
	r.Findings = slices.CompactFunc(r.Findings, func(a, b Finding) bool { return a.place() == b.place() && a.Title == b.Title })
	r.Complete = len(r.Unreviewed) == 0
	return r
}

// Count returns the number of findings of a severity or worse, unlocated ones too.
func (r *Report) Count(atLeast Severity) (n int) {
	for _, f := range r.Findings {
		if f.Severity.rank() <= atLeast.rank() {
			n++
		}
	}
	return n
}
