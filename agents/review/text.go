package review

import (
	"fmt"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/term"
)

// Text returns the report for a terminal or a CI log. Nothing in it can act as
// an escape sequence or a workflow command.
func (r *Report) Text() string {
	var b strings.Builder
	for _, f := range r.Findings {
		fmt.Fprintf(&b, "%s %s%s: %s\n", strings.ToUpper(string(f.Severity)), term.OneLine(f.place()), f.caveat(), term.OneLine(f.Title))
		b.WriteString(indent("  > ", f.Code) + indent("  | ", f.Detail))
		if f.Fix != "" {
			b.WriteString(indent("  | ", "Fix: "+f.Fix))
		}
		b.WriteString(indent("  + ", f.Suggestion) + "\n")
	}
	var fixed []Skip
	for _, f := range r.Fixed {
		fixed = append(fixed, Skip{f.Path, f.Title})
	}
	b.WriteString(listSkips("Fixed", fixed) + listSkips("Skipped", r.Skipped) + listSkips("Not reviewed", r.Unreviewed))
	if r.Note != "" {
		b.WriteString(term.OneLine(r.Note) + "\n\n")
	}
	if len(r.Masked) > 0 {
		fmt.Fprintf(&b, "Secrets were masked, and not sent to Claude, in %s.\n\n", term.OneLine(strings.Join(r.Masked, ", ")))
	}
	b.WriteString(r.Summary() + "\n")
	return term.Defuse(b.String())
}

// indent needs a prefix that is not blank: GitHub Actions obeys a line that
// starts with :: after any white space.
func indent(prefix, text string) string {
	var b strings.Builder
	for l := range strings.Lines(strings.Trim(term.Safe(text), "\n")) {
		b.WriteString(strings.TrimRight(prefix+l, " \n") + "\n")
	}
	return b.String()
}

func listSkips(heading string, skips []Skip) string {
	if len(skips) == 0 {
		return ""
	}
	var b strings.Builder
	for _, s := range skips {
		fmt.Fprintf(&b, "  - %s (%s)\n", term.OneLine(s.Path), term.OneLine(s.Reason))
	}
	return heading + ":\n" + b.String() + "\n"
}

// Summary says in a line what was found, and whether the review finished.
func (r *Report) Summary() string {
	sentences := []string{r.outcome()}
	if n := len(r.Fixed); n > 0 {
		sentences = append(sentences, fmt.Sprintf("%s fixed.", count(n, "earlier finding")))
	}
	if n := len(r.Dropped); n > 0 {
		sentences = append(sentences, fmt.Sprintf("The second pass dropped %s.", count(n, "finding")))
	}
	if n := len(r.Unchanged); n > 0 {
		sentences = append(sentences, fmt.Sprintf("%s unchanged since the last review.", count(n, "file")))
	}
	if n := r.missed(); n > 0 {
		sentences = append(sentences, fmt.Sprintf("%s could not be read.", count(n, "file")))
	}
	return strings.Join(sentences, " ")
}

func (r *Report) missed() (n int) {
	for _, s := range r.Skipped {
		if s.isMissed() {
			n++
		}
	}
	return n
}

func (r *Report) outcome() string {
	switch {
	case !r.Complete:
		return fmt.Sprintf("The review is INCOMPLETE: %d of %s not reviewed. %s so far.",
			len(r.Unreviewed), count(len(r.Unreviewed)+len(r.Reviewed), "file"), count(len(r.Findings), "finding"))
	case len(r.Reviewed) == 0 && len(r.Findings) > 0:
		return fmt.Sprintf("Nothing new to review. %s still open.", count(len(r.Findings), "finding"))
	case len(r.Reviewed) == 0 && len(r.Unchanged) > 0:
		return "Nothing new to review."
	case len(r.Reviewed) == 0:
		return "Nothing to review."
	case len(r.Findings) == 0:
		return fmt.Sprintf("No findings in %s.", count(len(r.Reviewed), "file"))
	}
	return fmt.Sprintf("%s in %s reviewed.", count(len(r.Findings), "finding"), count(len(r.Reviewed), "file"))
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Annotations returns the report as GitHub Actions workflow commands, which show
// on a pull request without any permission.
func (r *Report) Annotations() string {
	message := strings.NewReplacer("%", "%25", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\n", "%0A", ":", "%3A", ",", "%2C")
	var b strings.Builder
	if !r.Complete {
		fmt.Fprintf(&b, "::error title=shirabe::%s\n", message.Replace(listSkips("Not reviewed", r.Unreviewed)+r.Summary()))
	}
	for _, f := range r.Findings {
		if f.Verdict == Pending {
			continue
		}
		place, text := "", f.place()+f.caveat()+"\n"+f.explanation()
		if f.Location != Unlocated {
			place, text = fmt.Sprintf("file=%s,line=%d,", property.Replace(term.Safe(f.Path)), f.Line), f.explanation()
		}
		level := strings.Replace(f.Severity.level(), "note", "notice", 1)
		fmt.Fprintf(&b, "::%s %stitle=%s::%s\n", level, place, property.Replace(term.OneLine(f.Title)), message.Replace(term.Safe(text)))
	}
	return term.Defuse(b.String())
}

func (f Finding) explanation() string {
	text := f.Detail
	if f.Fix != "" {
		text += "\n\nFix: " + f.Fix
	}
	if f.Suggestion != "" {
		text += "\n\n" + f.Suggestion
	}
	return text
}
