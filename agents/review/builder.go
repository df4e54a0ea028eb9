package review

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/internal/secret"
)

const (
	// maxCode bounds what is left to review once files have been skipped.
	maxCode = 16 << 20
	// Deleted code is shown only so that Claude knows which names to look for. These
	// bound how much is shown of one file, and of all.
	deletedFileBytes = 20_000
	deletedBytes     = 120_000
)

// builder sorts files into those to review and those to skip.
type builder struct {
	*Change
	options Options
	// size counts the bytes of all the hunks, and deleted those of deleted files.
	size, deleted int
}

func newBuilder(name, dir string, o Options) (*builder, error) {
	for _, glob := range o.Exclude {
		if !doublestar.ValidatePattern(glob) {
			return nil, shirabe.Invalid("%q is not a glob; use *, **, ?, [a-z] and {a,b}", glob)
		}
	}
	if err := extract.CheckEncoding(o.Encoding); err != nil {
		return nil, shirabe.Invalid("%w", err)
	}
	return &builder{Change: &Change{Name: name, Dir: dir}, options: o}, nil
}

// finish refuses a change in which no file could be read, which would otherwise
// pass as having nothing to review.
func (b *builder) finish() (*Change, error) {
	if i := slices.IndexFunc(b.Skipped, Skip.isMissed); i >= 0 && len(b.Files) == 0 {
		return nil, shirabe.Invalid("no file could be reviewed; %s: %s", b.Skipped[i].Path, b.Skipped[i].Reason)
	}
	return b.Change, nil
}

// skip notes a file as skipped if there is a reason, and reports whether there was.
func (b *builder) skip(path, reason string) bool {
	if reason == "" {
		return false
	}
	if reason == vendored {
		path = vendorFolder(path) // named once, and not for each of its thousands of files
	}
	s := Skip{path, reason}
	if n := len(b.Skipped); n == 0 || b.Skipped[n-1] != s {
		b.Skipped = append(b.Skipped, s)
	}
	return true
}

func (b *builder) addChanged(f File) error {
	if reason := b.outOfScope(f.Path); reason != "" {
		b.skip(f.Path, reason)
		if f.Status == Renamed && b.outOfScope(f.OldPath) == "" {
			// To the code that used it, the file is gone.
			return b.add(File{Path: f.OldPath, Status: Deleted, Abridged: true})
		}
		return nil
	}
	reason := b.unwantedLines(f)
	if reason == "" {
		f.Hunks, reason = b.decodeHunks(f.Hunks)
	}
	switch {
	case reason == "":
		return b.add(f)
	case f.Status != Deleted && f.Status != Renamed:
		b.skip(f.Path, reason)
		return nil
	}
	// Whatever the file holds, the loss of its name can break the code that uses it.
	hasContent := len(f.Hunks) > 0 || f.Binary
	f.Abridged = f.Abridged || hasContent
	if hasContent && f.Status == Renamed {
		b.skip(f.Path, reason)
	}
	f.Hunks = nil
	return b.add(f)
}

// outOfScope says why not even the name of a file is to be reviewed, if so.
func (b *builder) outOfScope(path string) string {
	if vendorFolder(path) != "" && b.options.forbidden(path) == "" {
		return vendored
	}
	return b.options.forbidden(path)
}

func (b *builder) unwantedLines(f File) string {
	if secret.IsFile(f.OldPath) {
		return secretName + ": it was " + f.OldPath
	}
	if reason := unwantedName(f.Path); reason != "" {
		return reason
	}
	return b.unwantedChange(f)
}

// decodeHunks returns a copy of hunks in UTF-8, or else hunks and the reason to skip them.
func (b *builder) decodeHunks(hunks []Hunk) ([]Hunk, string) {
	decoded := slices.Clone(hunks)
	for i, h := range hunks {
		if utf8.ValidString(h.Text) {
			continue
		}
		text, err := extract.Text([]byte(h.Text), b.options.Encoding)
		if err != nil {
			return hunks, notUTF8
		}
		decoded[i].Text = text
	}
	return decoded, ""
}

func (b *builder) add(f File) error {
	f.maskSecrets()
	if f.Status == Deleted {
		b.abridge(&f)
	}
	for _, h := range f.Hunks {
		b.size += len(h.Text)
	}
	if b.size > maxCode {
		return shirabe.Invalid("there is over %d MiB of code to review; name fewer paths, or use --exclude", maxCode>>20)
	}
	b.Files = append(b.Files, f)
	return nil
}

// abridge keeps as much of the start of a deleted file as there is room for.
func (b *builder) abridge(f *File) {
	if len(f.Hunks) == 0 {
		return
	}
	first := f.Hunks[0]
	if room := min(deletedFileBytes, deletedBytes-b.deleted); len(first.Text) > room {
		first.Text = first.Text[:strings.LastIndexByte(first.Text[:room], '\n')+1]
		f.Abridged = true
	}
	b.deleted += len(first.Text)
	f.Hunks = nil
	if first.Text != "" {
		f.Hunks = []Hunk{first}
	}
}
