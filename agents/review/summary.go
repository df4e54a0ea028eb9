package review

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/term"
)

// With the state, these keep a summary under GitHub's limit of 65,536 characters.
const (
	findingsBytes = 24_000
	skipsBytes    = 3000
)

// summaryText writes the one comment that says how the pull request stands at a commit.
func (r *Report) summaryText(s state, commit string) string {
	open := slices.DeleteFunc(slices.Clone(s.Findings), func(e entry) bool { return e.FixedIn != "" })
	fixed := s.Findings[len(open):]
	blocks := []string{
		summaryMarker,
		"### shirabe review",
		fmt.Sprintf("%s As of commit %s.", r.standing(len(open), len(fixed)), span(shortCommit(commit))),
		prose(shorten(r.Note, titleRunes)),
		listFindings(open, fixed),
		markdownSkips("Not reviewed", r.Unreviewed),
		markdownSkips("Skipped", r.Skipped),
		s.marker(),
	}
	return joinBlocks(blocks...)
}

func shortCommit(commit string) string { return fmt.Sprintf("%.7s", commit) }

func (r *Report) standing(open, fixed int) string {
	var text string
	switch {
	case open > 0 && fixed > 0:
		text = fmt.Sprintf("**%s open**, %d fixed.", count(open, "finding"), fixed)
	case open > 0:
		text = fmt.Sprintf("**%s open.**", count(open, "finding"))
	case fixed > 0:
		text = fmt.Sprintf("**No open findings**, %d fixed.", fixed)
	default:
		text = "**No findings.**"
	}
	total := len(r.Reviewed) + len(r.Unchanged) + len(r.Unreviewed)
	if n := r.unconfirmed(); n > 0 {
		text += " " + count(n, "unconfirmed finding") + " left out; see the command's output."
	}
	if !r.Complete {
		return fmt.Sprintf("**The review is INCOMPLETE: %d of %s not reviewed.** So far: %s", len(r.Unreviewed), count(total, "file"), text)
	}
	text += " " + count(total, "file") + " reviewed."
	if n := r.missed(); n > 0 {
		text += " " + count(n, "file") + " could not be read."
	}
	return text
}

func (r *Report) unconfirmed() (n int) {
	for _, f := range r.Findings {
		if f.Verdict == Pending {
			n++
		}
	}
	return n
}

// listFindings gives each finding a line. Those that have no comment of their own
// follow in full, as far as there is room.
func listFindings(open, fixed []entry) string {
	var blocks []string
	room, leftOut := findingsBytes, 0
	fits := func(text string) bool {
		if len(text) > room {
			leftOut++
			return false
		}
		room -= len(text) + len("\n\n")
		return true
	}
	list := func(heading string, entries []entry) {
		var items []string
		for _, e := range entries {
			if item := e.listItem(); fits(item) {
				items = append(items, item)
			}
		}
		if len(items) > 0 {
			blocks = append(blocks, heading, strings.Join(items, "\n"))
		}
	}
	list("#### Open", open)
	list("#### Fixed", fixed)
	for _, e := range open {
		if e.URL != "" {
			continue
		}
		if text := joinBlocks("---", e.heading(), "In "+span(e.place())+e.caveat()+":", fenced("", e.Code), e.body("")); fits(text) {
			blocks = append(blocks, text)
		}
	}
	if leftOut > 0 {
		blocks = append(blocks, "There is no room here for all the findings; see the command's output.")
	}
	return joinBlocks(blocks...)
}

func (e entry) listItem() string {
	item := "- " + e.heading() + " in " + span(e.place())
	if e.FixedIn != "" {
		item += ", fixed in " + span(shortCommit(e.FixedIn))
	}
	if strings.HasPrefix(e.URL, "http") && !strings.ContainsAny(e.URL, " \n<>()") {
		item += " ([comment](" + e.URL + "))"
	}
	if e.FixedIn != "" {
		return item
	}
	for _, other := range e.Also {
		item += "\n  - Also said of this code: " + Finding{Claim: other}.heading() + ". " + inline(shorten(term.OneLine(other.Detail), alsoRunes))
	}
	return item
}

func markdownSkips(heading string, skips []Skip) string {
	if len(skips) == 0 {
		return ""
	}
	var b strings.Builder
	for i, s := range skips {
		item := "\n- " + span(s.Path) + " (" + inline(shorten(term.OneLine(s.Reason), titleRunes)) + ")"
		if b.Len()+len(item) > skipsBytes {
			fmt.Fprintf(&b, "\n- and %d more", len(skips)-i)
			break
		}
		b.WriteString(item)
	}
	return "#### " + heading + "\n" + b.String()
}
