package review

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/tools/files"
)

const maxFile = 2 << 20

// FromPaths reads whole files, and the files in folders, but for those that git
// ignores. A file that is named is reviewed even if it is generated.
//
// Claude may read the rest of their repository for context; outside one, only
// these paths. A path that cannot be read matches [shirabe.ErrInvalid].
func FromPaths(ctx context.Context, paths []string, o Options) (*Change, error) {
	if len(paths) == 0 {
		return nil, shirabe.Invalid("there are no paths to review")
	}
	here, err := realPath(o.Dir, ".")
	if err != nil {
		return nil, err
	}
	roots := make([]string, len(paths))
	for i, path := range paths {
		roots[i], err = realPath(here, path)
		if err != nil {
			return nil, err
		}
	}
	b, err := newBuilder(strings.Join(paths, ", "), here, o)
	if err != nil {
		return nil, err
	}
	b.Readable = roots
	if top := commonRepo(ctx, roots); top != "" {
		b.Dir, b.Readable = top, []string{top}
	}
	seen := map[string]bool{}
	for _, root := range roots {
		listed, err := listFiles(ctx, root)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err != nil {
			return nil, shirabe.Invalid("%w", err)
		}
		for _, file := range listed {
			if seen[file] {
				continue
			}
			seen[file] = true
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			if err := b.addWhole(file, slices.Contains(roots, file)); err != nil {
				return nil, err
			}
		}
	}
	if len(b.Files)+len(b.Skipped) == 0 {
		return nil, shirabe.Invalid("there are no files in %s, or git ignores them all; name the files", b.Name)
	}
	b.Background.Guidelines = defaultGuidelines(ctx, b.Dir, b.Files)
	return b.finish()
}

func realPath(dir, path string) (string, error) {
	if path == "" {
		return "", shirabe.Invalid("a path is empty; use . for the current folder")
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	path, err := filepath.Abs(path)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return "", shirabe.Invalid("%w; check the path", err)
	}
	return path, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// commonRepo returns the top of the repository that holds all roots, if one does.
func commonRepo(ctx context.Context, roots []string) string {
	dir := roots[0]
	if !isFolder(dir) {
		dir = filepath.Dir(dir)
	}
	top, err := repoTop(ctx, dir)
	if err != nil || slices.ContainsFunc(roots, func(root string) bool { return filepath.IsAbs(relative(top, root)) }) {
		return ""
	}
	return top
}

// relative leaves a path that is outside dir as it is.
func relative(dir, path string) string {
	if rel, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(rel) {
		return rel
	}
	return path
}

func listFiles(ctx context.Context, root string) (paths []string, err error) {
	if !isFolder(root) {
		return []string{root}, nil
	}
	if _, err := repoTop(ctx, root); err != nil {
		return files.Unignored(ctx, root)
	}
	names, err := gitOutput(ctx, root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	for name := range strings.FieldsFuncSeq(names, func(r rune) bool { return r == 0 }) {
		paths = append(paths, filepath.Join(root, name))
	}
	slices.Sort(paths)
	return paths, err
}

func (b *builder) addWhole(file string, named bool) error {
	path := filepath.ToSlash(relative(b.Dir, file))
	if b.skip(path, b.options.forbidden(path)) || !named && b.skip(path, unwantedName(path)) || b.skip(path, unreadable(file)) {
		return nil
	}
	data, err := os.ReadFile(file)
	if err != nil {
		b.skip(path, unopened)
		return nil
	}
	text, err := extract.Text(data, b.options.Encoding)
	switch {
	case len(bytes.TrimSpace(data)) == 0:
		b.skip(path, "empty")
	case err != nil && bytes.IndexByte(data, 0) >= 0, strings.Contains(text, "\x00"):
		b.skip(path, "binary")
	case err != nil:
		b.skip(path, notUTF8)
	case named || !b.skip(path, unwantedText(text)):
		return b.add(File{Path: path, Status: Whole, Hunks: wholeHunks(text)})
	}
	return nil
}

func unreadable(file string) string {
	switch info, err := os.Lstat(file); {
	case os.IsNotExist(err):
		return "deleted"
	case err != nil:
		return "" // reading it gives the error
	case !info.Mode().IsRegular():
		return "not a regular file"
	case info.Size() > maxFile:
		return "over 2 MiB"
	}
	return ""
}

func wholeHunks(text string) []Hunk {
	var b strings.Builder
	for l := range strings.Lines(text) {
		b.WriteString(" " + strings.TrimRight(l, "\r\n") + "\n")
	}
	return []Hunk{{Line: 1, Text: b.String()}}
}
