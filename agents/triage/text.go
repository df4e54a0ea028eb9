package triage

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/term"
)

// maxListed is how many items a line or a list at the top of the digest names.
const maxListed = 10

// Text returns the digest for a terminal or a CI log. That of several issues opens
// with what to do first. Nothing in it can act as an escape sequence or a workflow
// command.
func (d *Digest) Text() string {
	var b strings.Builder
	if len(d.Issues) > 1 {
		d.writeUrgent(&b)
		d.writeGroups(&b)
	}
	for _, e := range d.Issues {
		e.write(&b, len(d.Issues) == 1)
	}
	for _, gap := range d.Untriaged {
		fmt.Fprintf(&b, "Not triaged: #%d (%s)\n", gap.Number, term.OneLine(gap.Reason))
	}
	if total := len(d.Issues) + len(d.Untriaged); total == 0 {
		fmt.Fprintf(&b, "No issues in %s match.\n", d.Repo)
	} else {
		fmt.Fprintf(&b, "Triaged %d of %d in %s.\n", len(d.Issues), total, d.Repo)
	}
	d.writeOmissions(&b)
	return term.Defuse(b.String())
}

// writeUrgent lists the critical and high issues, one for each group of duplicates.
func (d *Digest) writeUrgent(b *strings.Builder) {
	groupOf := map[int][]int{}
	for _, group := range d.Groups {
		for _, number := range group {
			groupOf[number] = group
		}
	}
	var urgent []Entry
	covered := map[int]bool{}
	for _, e := range d.Issues {
		if e.Priority.rank() > High.rank() || covered[e.Number] {
			continue
		}
		urgent = append(urgent, e)
		for _, number := range groupOf[e.Number] {
			covered[number] = true
		}
	}
	if len(urgent) == 0 {
		b.WriteString("Nothing is critical or high.\n\n")
		return
	}
	b.WriteString("Do first:\n")
	for i, e := range urgent[:min(len(urgent), maxListed)] {
		fmt.Fprintf(b, "  %d. #%d (%s) %s\n", i+1, e.Number, e.Priority, term.OneLine(e.Summary))
	}
	if len(urgent) > maxListed {
		fmt.Fprintf(b, "  and %d more, below\n", len(urgent)-maxListed)
	}
	b.WriteByte('\n')
}

func (d *Digest) writeGroups(b *strings.Builder) {
	if len(d.Groups) == 0 {
		return
	}
	titles := map[int]string{}
	for _, e := range d.Issues {
		titles[e.Number] = e.Title
	}
	b.WriteString("Likely duplicates, oldest first:\n")
	for _, group := range d.Groups {
		line := strings.Join(references(group), ", ")
		if i := slices.IndexFunc(group, func(number int) bool { return titles[number] != "" }); i >= 0 {
			line += ": " + term.OneLine(titles[group[i]])
		}
		fmt.Fprintf(b, "  %s\n", line)
	}
	b.WriteByte('\n')
}

func (e Entry) write(b *strings.Builder, withDuplicates bool) {
	field := func(name string, values ...string) {
		if text := term.OneLine(strings.Join(values, ", ")); text != "" {
			fmt.Fprintf(b, "  %s: %s\n", name, text)
		}
	}
	fmt.Fprintf(b, "%s #%d %s\n", strings.ToUpper(string(e.Priority)), e.Number, term.OneLine(e.Title))
	field("Summary", e.Summary)
	field("Labels", e.Labels...)
	field("Added", e.Added...)
	field("Not added, since someone removed them", e.Withheld...)
	if withDuplicates {
		field("Likely duplicates", references(e.Duplicates)...)
	}
	field("Possible duplicates that could not be looked up", references(e.Unverified)...)
	field("Link", e.URL)
	b.WriteByte('\n')
}

// writeOmissions says what was not searched or read.
func (d *Digest) writeOmissions(b *strings.Builder) {
	s := d.Searches
	if s.Made == 0 && len(d.Issues) > 0 {
		b.WriteString("Claude made no search for duplicates.\n")
	}
	if s.Failed > 0 {
		fmt.Fprintf(b, "%d of %d searches for duplicates failed.\n", s.Failed, s.Made)
	}
	if len(s.Partial) > 0 {
		fmt.Fprintf(b, "%d of %d searches for duplicates did not reach the older issues: %s.\n", len(s.Partial), s.Made, firstOf(s.Partial))
	}
	if len(d.CommentsUnread) > 0 {
		fmt.Fprintf(b, "The comments were not read on %s.\n", firstOf(references(d.CommentsUnread)))
	}
	if d.More {
		b.WriteString("Older issues match too; raise --limit to include them.\n")
	}
}

// firstOf names the first items on one line, and counts the others.
func firstOf(items []string) string {
	text := term.OneLine(strings.Join(items[:min(len(items), maxListed)], ", "))
	if len(items) > maxListed {
		text += fmt.Sprintf(" and %d more", len(items)-maxListed)
	}
	return text
}

func references(numbers []int) (texts []string) {
	for _, n := range numbers {
		texts = append(texts, reference(n))
	}
	return texts
}
