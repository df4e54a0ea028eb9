package review

import (
	"bytes"
	"context"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/extract"
)

const (
	// maxDiff bounds a diff as it is read, and maxCode what is left to review.
	maxDiff = 64 << 20
	maxCode = 16 << 20
)

// Change is the code to review. It survives being stored as JSON, which is how
// a review is resumed or printed again.
type Change struct {
	// Name says what it is, such as "the changes since main".
	Name    string `json:"name"`
	Files   []File `json:"files"`
	Skipped []Skip `json:"skipped,omitempty"`
	// Dir is the absolute folder that paths start from: the top of the
	// repository, if there is one.
	Dir string `json:"dir,omitempty"`
	// Readable lists the files and folders that Claude may read for context.
	Readable []string `json:"readable,omitempty"`
	// Untracked names the new files and folders that [FromGit] left out because
	// git has not been told of them. It is neither stored nor posted.
	Untracked []string `json:"-"`
}

// Status is what a change does to a file.
type Status string

// The statuses of a file. A file that is reviewed apart from any diff is Whole.
const (
	Whole    Status = "whole"
	Added    Status = "added"
	Modified Status = "modified"
	Renamed  Status = "renamed"
	Replaced Status = "replaced"
	Deleted  Status = "deleted"
)

// File is one file of a change.
type File struct {
	Path    string `json:"path"`
	OldPath string `json:"old_path,omitempty"`
	Status  Status `json:"status"`
	Binary  bool   `json:"binary,omitempty"`
	Hunks   []Hunk `json:"hunks,omitempty"`
	// Masked counts the keys, tokens and passwords that are overwritten in Hunks.
	Masked int `json:"masked,omitempty"`
}

// Hunk is a run of lines.
type Hunk struct {
	// Line is the number of its first line in the new version.
	Line int `json:"line"`
	// Text has a mark before each line: + if added, - if removed, else a space.
	Text string `json:"text"`
}

// Skip is a file that was not reviewed, and why.
type Skip struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Options adjust how a [Change] is read. The zero value works.
type Options struct {
	// Dir stands for the current folder.
	Dir string
	// Exclude holds globs of files to skip. One without a slash matches a name at
	// any depth, and one that matches a folder covers all that is in it.
	Exclude []string
	// Encoding is that of files which are not UTF-8, such as "shift_jis".
	Encoding string
}

// line is a line of a hunk. A removed one has the number of the next that remains.
type line struct {
	number int
	mark   byte
	text   string
}

func (h Hunk) lines() iter.Seq[line] {
	return func(yield func(line) bool) {
		number := h.Line
		for text := range strings.Lines(h.Text) {
			if !yield(line{number, text[0], strings.TrimSuffix(text[1:], "\n")}) {
				return
			}
			if text[0] != '-' {
				number++
			}
		}
	}
}

// FromDiff reads a unified diff. If a file that it names is in the current
// repository or folder, Claude may read the rest of that for context. An empty
// diff is a change with no files. Faults in the diff match [shirabe.ErrInvalid].
func FromDiff(ctx context.Context, diff io.Reader, o Options) (*Change, error) {
	dir, err := filepath.Abs(o.Dir)
	if err != nil {
		return nil, err
	}
	if top, err := repoTop(ctx, dir); err == nil {
		dir = top
	}
	c, err := readDiff(diff, dir, o)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(c.Files, func(f File) bool {
		_, err := os.Lstat(filepath.Join(dir, f.Path))
		return err == nil && filepath.IsLocal(f.Path)
	}) {
		c.Readable = []string{dir}
	}
	return c, nil
}

func readDiff(diff io.Reader, dir string, o Options) (*Change, error) {
	b, err := newBuilder("a diff", dir, o)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(diff, maxDiff+1))
	if err != nil {
		return nil, shirabe.Invalid("reading the diff: %w", err)
	} else if len(data) > maxDiff {
		return nil, shirabe.Invalid("the diff is over %d MiB; review a folder at a time", maxDiff>>20)
	}
	// The files of a diff each have their own encoding, unless PowerShell saved it.
	text := strings.TrimPrefix(string(data), "\ufeff")
	if bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		text, err = extract.Text(data, "")
		if err != nil {
			return nil, shirabe.Invalid("reading the diff: %w", err)
		}
	}
	files, err := parseDiff(text)
	if err != nil {
		return nil, shirabe.Invalid("the diff is damaged at %w; make it again with git diff", err)
	} else if len(files) == 0 && strings.TrimSpace(text) != "" {
		return nil, shirabe.Invalid("the input is not a unified diff; make one with git diff --no-color or diff -u")
	}
	for _, f := range files {
		if err := b.addChanged(f); err != nil {
			return nil, err
		}
	}
	return b.Change, nil
}

// builder sorts files into those to review and those to skip.
type builder struct {
	*Change
	options Options
	size    int
}

func newBuilder(name, dir string, o Options) (*builder, error) {
	for _, glob := range o.Exclude {
		if !doublestar.ValidatePattern(glob) {
			return nil, shirabe.Invalid("%q is not a glob; use *, **, ?, [a-z] and {a,b}", glob)
		}
	}
	return &builder{Change: &Change{Name: name, Dir: dir}, options: o}, nil
}

// skip notes a file as skipped if there is a reason, and reports whether there was.
func (b *builder) skip(path, reason string) bool {
	if reason == vendored {
		path = vendorFolder(path) // named once, and not for each of its thousands of files
	}
	if s, n := (Skip{path, reason}), len(b.Skipped); reason != "" && (n == 0 || b.Skipped[n-1] != s) {
		b.Skipped = append(b.Skipped, s)
	}
	return reason != ""
}

func (b *builder) addChanged(f File) error {
	if b.skip(f.Path, b.options.forbidden(f.Path)) || b.skip(f.Path, unwantedName(f.Path)) || b.skip(f.Path, b.unwantedChange(f)) {
		return nil
	}
	for i, h := range f.Hunks {
		if utf8.ValidString(h.Text) {
			continue
		}
		var err error
		f.Hunks[i].Text, err = b.decode(f.Path, []byte(h.Text))
		if err != nil {
			return err
		}
	}
	return b.add(f)
}

func (b *builder) decode(path string, data []byte) (string, error) {
	text, err := extract.Text(data, b.options.Encoding)
	if err != nil {
		return "", shirabe.Invalid("%s: %w; or skip it with --exclude", path, err)
	}
	return text, nil
}

func (b *builder) add(f File) error {
	f.maskSecrets()
	for _, h := range f.Hunks {
		b.size += len(h.Text)
	}
	if b.size > maxCode {
		return shirabe.Invalid("there is over %d MiB of code to review; name fewer paths, or use --exclude", maxCode>>20)
	}
	b.Files = append(b.Files, f)
	return nil
}
