package review

import (
	"fmt"
	"slices"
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
	Fix      string   `json:"fix" jsonschema:"what to change"`
	// Suggestion is offered on a pull request, for the author to apply.
	Suggestion string `json:"suggestion,omitempty" jsonschema:"the lines to put in place of code, if that is the whole fix"`
}

// id names a claim to the second pass, and to the reviews of later pushes.
func (c Claim) id() string {
	return hash(c.Title, squeeze(c.Code), c.Detail, c.Path, fmt.Sprint(c.Line))[:8]
}

type answer struct {
	Findings []Claim  `json:"findings"`
	Fixed    []string `json:"fixed,omitempty" jsonschema:"the ids of the earlier findings that are now fixed"`
}

// Verdict is what the second pass made of a finding. It is empty if the review
// had no second pass.
type Verdict string

const (
	// Stands means that the second pass could not refute the finding.
	Stands Verdict = "stands"
	// Refuted means that the code does not have the problem.
	Refuted Verdict = "refuted"
	// Repeat means that another finding, perhaps an earlier one, says the same.
	Repeat Verdict = "repeat"
	// Pending means that the review stopped before the second pass had judged it.
	Pending Verdict = "pending"
)

// Finding is a claim that has been checked against the code.
type Finding struct {
	Claim
	// ID stays the same through the pushes to a pull request.
	ID       string   `json:"id"`
	Location Location `json:"location"`
	Verdict  Verdict  `json:"verdict,omitempty"`
	// Evidence is the ground that the second pass gave for its verdict.
	Evidence string `json:"evidence,omitempty"`
	// Earlier says that it was posted by the review of an earlier push.
	Earlier bool `json:"earlier,omitempty"`
}

func (f Finding) place() string {
	if f.Line < 1 {
		return f.Path
	}
	return fmt.Sprintf("%s:%d", f.Path, f.Line)
}

// caveat is what a reader must know about the finding, if anything.
func (f Finding) caveat() string {
	switch {
	case f.Earlier:
		return " (found earlier, and still open)"
	case f.Location == Unlocated:
		return " (unlocated: the quoted code was not found)"
	case f.Verdict == Pending:
		return " (unconfirmed: the second pass did not finish)"
	case f.Location == Removed:
		return " (removed code)"
	}
	return ""
}
