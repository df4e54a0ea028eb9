package review

import (
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/githubapi"
	"github.com/shirabe-agent/shirabe/internal/secret"
	"github.com/shirabe-agent/shirabe/internal/term"
)

// suggestedLines bounds both the lines that a suggestion replaces and its own.
const suggestedLines = 20

// A note is a finding that is ready to post.
type note struct {
	Finding
	print fingerprint
	// copies are the settings of the other places in the file's diff that have its line.
	copies []string
	// comment has no path if the finding is not on a line of the diff.
	comment githubapi.LineComment
}

// placeOnDiff looks for the code again in GitHub's own diff, whose lines differ
// from those reviewed when CI has checked out the merge with the base branch.
func placeOnDiff(findings []Finding, pullFiles []githubapi.PullFile) (notes []note) {
	var files []File
	for _, f := range pullFiles {
		files = append(files, fileOf(f))
	}
	diff := newLocator(files)
	for _, f := range findings {
		there := diff.locate(f.Claim)
		if f.Location == Unlocated || there.Location != Exact && there.Location != Corrected {
			notes = append(notes, note{Finding: f, print: fingerprintOf(f, "", nil)})
			continue
		}
		f.Claim = there.Claim
		notes = append(notes, noteOnLine(f, diff.file(f.Path).hunks))
	}
	return notes
}

func noteOnLine(f Finding, hunks []Hunk) note {
	n := note{Finding: f, comment: githubapi.LineComment{Path: f.Path, Line: f.Line, Side: "RIGHT"}}
	var lines []line
	var replacement string
	for _, h := range hunks {
		kept := slices.DeleteFunc(slices.Collect(h.lines()), func(l line) bool { return l.mark == '-' })
		lines = append(lines, kept...)
		if quoted := quotedLines(f, kept); quoted != nil {
			replacement = replacementFor(f, quoted)
			if replacement != "" {
				n.cover(quoted)
			}
		}
	}
	at := slices.IndexFunc(lines, func(l line) bool { return l.number == f.Line })
	for i, l := range lines {
		switch {
		case i == at:
			n.print = fingerprintOf(f, l.text, around(lines, i))
		case at >= 0 && l.text == lines[at].text:
			n.copies = append(n.copies, fingerprintOf(f, l.text, around(lines, i)).setting)
		}
	}
	if at < 0 {
		return note{Finding: f, print: fingerprintOf(f, "", nil)}
	}
	n.comment.Body = joinBlocks(f.markdown(replacement), n.print.marker())
	return n
}

// cover puts the comment on the lines that its suggestion replaces.
func (n *note) cover(lines []line) {
	n.comment.Line = lines[len(lines)-1].number
	if len(lines) > 1 {
		n.comment.StartLine = lines[0].number
		n.comment.StartSide = "RIGHT"
	}
}

// around returns the text of the lines near lines[i].
func around(lines []line, i int) (texts []string) {
	const reach = 2
	for _, l := range lines[max(0, i-reach):min(len(lines), i+reach+1)] {
		if l.number >= lines[i].number-reach && l.number <= lines[i].number+reach {
			texts = append(texts, l.text)
		}
	}
	return texts
}

// quotedLines returns the lines of one hunk that a finding quotes, if it quotes
// whole lines exactly. Only the indentation of the first may be missing.
func quotedLines(f Finding, hunk []line) []line {
	quote := strings.Trim(f.Code, "\n")
	count := strings.Count(quote, "\n") + 1
	for start := 0; start+count <= len(hunk) && count <= suggestedLines; start++ {
		lines := hunk[start : start+count]
		if f.Line < lines[0].number || f.Line > lines[count-1].number {
			continue
		}
		if text := joinLines(lines); text == quote || strings.TrimLeft(text, " \t") == quote {
			return lines
		}
	}
	return nil
}

func joinLines(lines []line) string {
	texts := make([]string, len(lines))
	for i, l := range lines {
		texts[i] = l.text
	}
	return strings.Join(texts, "\n")
}

// replacementFor returns the suggestion as it must stand in the file, or nothing if
// applying it could do other than Claude meant.
func replacementFor(f Finding, quoted []line) string {
	old := joinLines(quoted)
	text := strings.Trim(f.Suggestion, "\n")
	margin := old[:len(old)-len(strings.TrimLeft(old, " \t"))]
	if strings.TrimSpace(text) == "" {
		return ""
	}
	if !strings.HasPrefix(text, margin) {
		// One line has plainly lost its indentation if the quotation has too. Of
		// several lines, any may have.
		quotesMargin := strings.HasPrefix(strings.TrimLeft(f.Code, "\n"), margin)
		if quotesMargin || strings.Contains(text, "\n") || strings.TrimLeft(text, " \t") != text {
			return ""
		}
		text = margin + text
	}
	isWhole := shorten(term.Safe(text), fieldRunes) == text && strings.Count(text, "\n") < suggestedLines
	if !isWhole || text == old || strings.Contains(text, secret.Mark) || strings.HasPrefix(strings.TrimSpace(f.Suggestion), "```") {
		return ""
	}
	return text
}

// repeats reports whether e is about the same code, wherever that has moved. An
// entry whose own copy of the code is still elsewhere is about that copy.
func (n note) repeats(e entry) bool {
	earlier, ok := readMarker(e.Marker)
	if !ok || slices.Contains(n.copies, earlier.setting) {
		return false
	}
	return earlier.overlaps(n.print) || e.hasLostFile && squeeze(e.Code) == squeeze(n.Code)
}

// repeatsInPlace reports whether e is about the same code between the same lines.
func (n note) repeatsInPlace(e entry) bool {
	earlier, ok := readMarker(e.Marker)
	return ok && earlier.setting == n.print.setting
}
