package review

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/secret"
)

// diffParser reads what git diff, git show, git format-patch and diff -u write,
// the combined diff of a merge included, in one pass.
type diffParser struct {
	rest  string
	line  int
	files []File
	// inHeader is set from a "diff" line to the first hunk of its file.
	inHeader bool
	// prefixed is whether the names of this file start with a/ and b/, or the like.
	prefixed bool
}

func parseDiff(text string) ([]File, error) {
	p := diffParser{rest: text}
	for p.rest != "" {
		line := p.next()
		switch {
		case strings.HasPrefix(line, "diff --git "):
			var name string
			name, p.prefixed = headerName(line[len("diff --git "):])
			p.begin(name)
		case strings.HasPrefix(line, "diff --cc "), strings.HasPrefix(line, "diff --combined "):
			p.begin(unquote(strings.SplitN(line, " ", 3)[2]))
		case strings.HasPrefix(line, "--- ") && strings.HasPrefix(p.rest, "+++ "):
			p.names(line[4:], p.next()[4:])
		case strings.HasPrefix(line, "@@") && strings.HasPrefix(strings.TrimLeft(line, "@"), " -"):
			if err := p.hunk(line); err != nil {
				return nil, fmt.Errorf("line %d: %w", p.line, err)
			}
		case p.inHeader:
			p.extendedHeader(line)
		}
	}
	return joinReplaced(p.files), nil
}

func (p *diffParser) next() (line string) {
	line, p.rest, _ = strings.Cut(p.rest, "\n")
	p.line++
	return strings.TrimRight(line, "\r")
}

func (p *diffParser) begin(path string) {
	p.files, p.inHeader = append(p.files, File{Path: path, Status: Modified}), true
}

func (p *diffParser) file() *File { return &p.files[len(p.files)-1] }

func (p *diffParser) extendedHeader(line string) {
	f := p.file()
	words := strings.SplitN(line, " ", 3)
	if words[0] == "index" && len(words) > 1 {
		_, f.blob, _ = strings.Cut(words[1], "..")
	}
	if len(words) < 3 {
		return
	}
	if strings.HasSuffix(line, " 120000") || strings.HasSuffix(line, " 160000") {
		f.isLink = true
	}
	switch words[0] + " " + words[1] {
	case "new file":
		f.Status = Added
	case "deleted file":
		f.Status = Deleted
	case "rename from":
		f.Status, f.OldPath = Renamed, unquote(words[2])
	case "copy from":
		f.Status, f.OldPath = Added, unquote(words[2])
	case "rename to", "copy to":
		f.Path = unquote(words[2])
	case "Binary files", "GIT binary":
		f.Binary, p.inHeader = true, false
	}
}

// names reads the --- and +++ lines. They name the file only where git's own
// header has not.
func (p *diffParser) names(before, after string) {
	before, after = unquote(before), unquote(after)
	if !p.inHeader {
		p.begin("")
		p.prefixed = (before == noFile || strings.HasPrefix(before, "a/")) && (after == noFile || strings.HasPrefix(after, "b/"))
	}
	f := p.file()
	if before == noFile {
		f.Status = Added
	} else if after == noFile {
		f.Status, after = Deleted, before
	}
	if f.OldPath == "" && secret.IsFile(before) && !secret.IsFile(after) {
		f.OldPath = before // diff -u marks no rename
	}
	if _, bare, ok := strings.Cut(after, "/"); ok && p.prefixed {
		after = bare
	}
	f.Path, p.inHeader = cmp.Or(f.Path, strings.TrimPrefix(after, "./")), false
}

const noFile = "/dev/null"

// headerName reads the two names after "diff --git". Either may hold spaces, so
// they can be told apart only if they are the same; a rename has further lines.
func headerName(pair string) (name string, prefixed bool) {
	half := len(pair) / 2
	if len(pair)%2 == 0 || pair[half] != ' ' {
		return "", true
	}
	before, after := unquote(pair[:half]), unquote(pair[half+1:])
	if before == after {
		return after, false
	}
	_, before, _ = strings.Cut(before, "/")
	_, after, _ = strings.Cut(after, "/")
	if before != after {
		return "", true
	}
	return after, true
}

// unquote undoes git's C quoting, and drops the date that follows a tab.
func unquote(name string) string {
	name, _, _ = strings.Cut(name, "\t")
	if plain, err := strconv.Unquote(name); err == nil && name[0] == '"' {
		return plain
	}
	return name
}

// hunk reads as many lines as its header counts, so that code which looks like
// a header is not taken for one.
func (p *diffParser) hunk(header string) error {
	start, left, ok := hunkRanges(header)
	if !ok || len(p.files) == 0 || p.file().Path == "" {
		return fmt.Errorf("%.60q is not the start of a hunk of a named file", header)
	}
	parents, total := len(left)-1, 0
	for _, n := range left {
		total += n
	}
	var text strings.Builder
	for total > 0 {
		if p.rest == "" {
			return fmt.Errorf("the diff ends in the middle of %s", p.file().Path)
		}
		line := p.next()
		if strings.HasPrefix(line, `\`) {
			continue // "\ No newline at end of file"
		}
		// Editors and mailers drop the marks of an empty line.
		line += strings.Repeat(" ", max(parents-len(line), 0))
		mark, counted := countLine(line[:parents], left)
		if counted == 0 {
			return fmt.Errorf("a hunk of %s does not have the lines that its header counts", p.file().Path)
		}
		total -= counted
		text.WriteByte(mark)
		text.WriteString(line[parents:])
		text.WriteByte('\n')
	}
	f := p.file()
	f.Hunks, p.inHeader = append(f.Hunks, Hunk{Line: start, Text: text.String()}), false
	return nil
}

// hunkRanges returns the first line in the new version, and the number of lines
// in each parent and, last, in the new version.
func hunkRanges(header string) (start int, counts []int, ok bool) {
	const maxVersions = 64
	versions := len(header) - len(strings.TrimLeft(header, "@"))
	fields := strings.SplitN(header, " ", versions+2)
	if len(fields) < versions+2 || versions > maxVersions {
		return 0, nil, false
	}
	for _, field := range fields[1 : versions+1] {
		from, length, hasLength := strings.Cut(strings.TrimLeft(field, "-+"), ",")
		if !hasLength {
			length = "1"
		}
		first, err := strconv.ParseUint(from, 10, 30)
		count, countErr := strconv.ParseUint(length, 10, 24)
		if err != nil || countErr != nil {
			return 0, nil, false
		}
		start, counts = int(first), append(counts, int(count))
		if count == 0 {
			start++ // an empty range names the line before it
		}
	}
	return max(start, 1), counts, true
}

// countLine takes a line off the count of each version that has it. It returns
// the line's mark in a [Hunk], and how many versions those were: none if the line
// does not fit.
func countLine(marks string, left []int) (mark byte, counted int) {
	mark, inParent := ' ', byte(' ')
	switch {
	case strings.Trim(marks, " +-") != "":
		return 0, 0
	case strings.Contains(marks, "-"):
		mark, inParent = '-', '-'
	case strings.Contains(marks, "+"):
		mark = '+'
	}
	for i := range left {
		if i < len(marks) && marks[i] == inParent || i == len(marks) && mark != '-' {
			if left[i] == 0 {
				return 0, 0
			}
			left[i]--
			counted++
		}
	}
	return mark, counted
}

// joinReplaced makes one file of the deletion and addition that git writes when
// a link becomes a file, or a file a link.
func joinReplaced(files []File) (joined []File) {
	for _, f := range files {
		if last := len(joined) - 1; last >= 0 && joined[last].Path == f.Path && joined[last].Status == Deleted && f.Status == Added {
			f.Status, f.Hunks, joined = Replaced, append(joined[last].Hunks, f.Hunks...), joined[:last]
		}
		joined = append(joined, f)
	}
	return joined
}
