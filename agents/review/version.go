package review

import (
	"cmp"
	"context"
	"crypto/sha1"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// This file finds the version of the code that a diff leads to, so that Claude does
// not judge one version by the files of another.

const (
	// So many files of a diff are compared with a version, and so many commits tried.
	comparedFiles = 200
	triedCommits  = "50"

	noVersion = "The code around the change could not be read, as no version here matches the diff. Fetch or check out its branch for a better review."
)

// A version holds the text of the files of a diff, by path.
type version map[string]string

// A probe is the files of a diff that versions are compared with.
type probe []File

// newProbe leaves out the files that were skipped, which may be secret or huge.
func (c *Change) newProbe(diff []File) (p probe) {
	reviewed := map[string]bool{}
	for _, f := range c.Files {
		reviewed[f.Path] = filepath.IsLocal(f.Path)
	}
	for _, f := range diff {
		if (reviewed[f.Path] || reviewed[f.OldPath]) && !f.isLink && len(p) < comparedFiles {
			p = append(p, f)
		}
	}
	return p
}

func (p probe) paths() (paths []string) {
	for _, f := range p {
		paths = append(paths, f.Path)
		if filepath.IsLocal(f.OldPath) {
			paths = append(paths, f.OldPath)
		}
	}
	return paths
}

func (p probe) onDisk(dir string) version {
	v := version{}
	for _, path := range p.paths() {
		if data := readIn(dir, path, maxFile); data != nil {
			v[path] = string(data)
		}
	}
	return v
}

// differences returns the paths at which v is not as test expects. A series of
// patches can change a file several times, and one of those need match.
func (p probe) differences(v version, test func(File, version) bool) (paths []string) {
	matched := map[string]bool{}
	for _, f := range p {
		matched[f.Path] = matched[f.Path] || test(f, v)
	}
	for _, f := range p {
		if !matched[f.Path] && !slices.Contains(paths, f.Path) {
			paths = append(paths, f.Path)
		}
	}
	return paths
}

func (p probe) matches(v version, test func(File, version) bool) bool {
	return len(p.differences(v, test)) == 0
}

// findVersion lets Claude read the version of the repository that the diff leads
// to. named are the commits that the diff says it is of.
func (c *Change) findVersion(ctx context.Context, diff []File, named []string) {
	p := c.newProbe(diff)
	find := func(commits []string, test func(File, version) bool) bool {
		for _, commit := range commits {
			v, err := filesAt(ctx, c.Dir, commit, p.paths(), maxFile)
			if err == nil && p.matches(v, test) {
				c.Commit = commit
				return true
			}
		}
		return false
	}
	disk := p.onDisk(c.Dir)
	switch {
	case len(p) == 0:
		return // Nothing shows that the diff is of this repository.
	case len(named) > 0 && find(listCommits(ctx, c.Dir, append([]string{"merge-base", "--independent"}, named...)...), File.isAfter):
	case p.matches(disk, File.isExactlyAfter):
	case find(listCommits(ctx, c.Dir, append([]string{"log", "--all", "--format=%H", "-n", triedCommits, "--"}, p.paths()...)...), File.isExactlyAfter):
	case find(listCommits(ctx, c.Dir, "rev-parse", "HEAD"), File.isBefore):
		c.Unapplied = true
	case p.matches(disk, File.isAfter):
	default:
		if len(disk) > 0 {
			c.Note = noVersion
		}
		return
	}
	c.Readable = []string{c.Dir}
	if !c.Unapplied && c.Commit != "" && isCheckedOut(ctx, c.Dir, c.Commit) {
		c.Commit = "" // No copy is needed.
	}
}

// isCheckedOut reports whether the working tree is exactly that commit.
func isCheckedOut(ctx context.Context, dir, commit string) bool {
	if !slices.Equal(listCommits(ctx, dir, "rev-parse", "HEAD"), []string{commit}) {
		return false
	}
	edits, err := gitOutput(ctx, dir, "status", "--porcelain", "--untracked-files=normal", "--ignore-submodules")
	return err == nil && edits == ""
}

// listCommits returns the hashes that a git command prints, or none if it fails.
func listCommits(ctx context.Context, dir string, args ...string) []string {
	out, err := gitOutput(ctx, dir, args...)
	if err != nil {
		return nil
	}
	return strings.Fields(out)
}

// useFolder lets Claude read a folder that is no repository, if the diff is of it.
// There is no other version to turn to, so any difference is only noted.
func (c *Change) useFolder(diff []File) {
	p := c.newProbe(diff)
	disk := p.onDisk(c.Dir)
	if len(disk) == 0 {
		return
	}
	c.Readable = []string{c.Dir}
	if stale := p.differences(disk, File.isAfter); len(stale) > 0 {
		c.Note = fmt.Sprintf("These files are not in the folder as the diff leaves them, so the diff is what counts: %.500s.", strings.Join(stale, ", "))
	}
}

// isAfter reports whether v has the lines of f as the change leaves them.
func (f File) isAfter(v version) bool {
	text, exists := v[f.Path]
	if f.Status == Deleted || !exists {
		return f.Status == Deleted && !exists
	}
	if len(text) >= maxFile {
		return true // only its start was read
	}
	lines := slices.Collect(strings.Lines(text))
	for _, h := range f.Hunks {
		var last line
		for l := range h.lines() {
			if l.mark != '-' && !hasLine(lines, l.number, l.text) {
				return false
			}
			last = l
		}
		// A hunk with context ends in removed lines only at the end of the file.
		if last.mark == '-' && h.Text[0] == ' ' && len(lines) >= last.number {
			return false
		}
	}
	return true
}

// isExactlyAfter also compares the whole file with its hash, if the diff has that.
// Git may have converted the line ends of a file that it checked out.
func (f File) isExactlyAfter(v version) bool {
	text := v[f.Path]
	hasHash := func(text string) bool {
		sum := sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(text), text))
		return strings.HasPrefix(fmt.Sprintf("%x", sum), f.blob)
	}
	return f.isAfter(v) && (f.Status == Deleted || len(text) >= maxFile || hasHash(text) || hasHash(strings.ReplaceAll(text, "\r\n", "\n")))
}

// isBefore reports whether the change of f can be applied to v.
func (f File) isBefore(v version) bool {
	text, exists := v[cmp.Or(f.OldPath, f.Path)]
	if isNew := f.Status == Added && f.OldPath == ""; isNew || !exists {
		return isNew && !exists
	}
	_, fits := apply(f.Hunks, text)
	return fits
}

func hasLine(lines []string, number int, text string) bool {
	const ignored = " \t\r\n"
	return number >= 1 && number <= len(lines) && strings.TrimRight(lines[number-1], ignored) == strings.TrimRight(text, ignored)
}

// apply returns the text as the hunks leave it, and whether it had the lines that
// they expect.
func apply(hunks []Hunk, before string) (after string, fits bool) {
	old := slices.Collect(strings.Lines(before))
	var kept []string
	used := 0
	fits = true
	for _, h := range hunks {
		for len(kept) < h.Line-1 && used < len(old) {
			kept = append(kept, old[used])
			used++
		}
		for l := range h.lines() {
			if l.mark != '+' {
				used++
				fits = fits && hasLine(old, used, l.text)
			}
			if l.mark != '-' {
				kept = append(kept, l.text+"\n")
			}
		}
	}
	kept = append(kept, old[min(used, len(old)):]...)
	return strings.Join(kept, ""), fits
}
