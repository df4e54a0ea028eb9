package files

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/shirabe-agent/shirabe"
)

// listPage is the number of paths in one result.
const listPage = 200

type listInput struct {
	Path   string `json:"path,omitempty" jsonschema:"a folder, or a glob such as *.md or src/**/*.go"`
	Offset int    `json:"offset,omitempty" jsonschema:"first entry, from 1"`
}

// ListFiles returns the list_files tool, which gives paths 200 at a time.
func (f *Folder) ListFiles() shirabe.Tool {
	return shirabe.NewTool("list_files", "List the local files, in subfolders too.", f.list, shirabe.StartEarly(), shirabe.Private())
}

func (f *Folder) list(ctx context.Context, in listInput) (string, error) {
	first := max(in.Offset, 1)
	var page []string
	total := 0
	err := f.eachMatch(ctx, in.Path, func(e entry) {
		total++
		if total >= first && len(page) < listPage {
			page = append(page, f.shortPath(e))
		}
	})
	switch last := first + len(page) - 1; {
	case err != nil:
		return "", err
	case total == 0:
		return "No files.", nil
	case len(page) == 0:
		return "", fmt.Errorf("offset %d is past the end: there are %d files", first, total)
	case last < total:
		page = append(page, fmt.Sprintf("[Files %d-%d of %d. Continue with offset %d, or give a narrower path.]", first, last, total, last+1))
	}
	return strings.Join(page, "\n"), nil
}

// shortPath leaves out a long root where no other file could be meant.
func (f *Folder) shortPath(e entry) string {
	if len(f.roots) == 1 && filepath.IsAbs(e.root.name) {
		return e.path
	}
	return e.location()
}

// eachMatch visits the files under the folder called name or, if there is none,
// those that match name as a glob.
func (f *Folder) eachMatch(ctx context.Context, name string, visit func(entry)) error {
	w := walker{roots: f.roots, file: visit, skip: func(string, error) {}}
	name = path.Clean(filepath.ToSlash(name))
	if name == "." {
		return w.walkAll(ctx)
	}
	start, err := f.resolve(name)
	if err == nil {
		w.roots = nil // only one root is walked, so no file can come twice
		return w.walk(ctx, start)
	}
	if !strings.ContainsAny(name, "*?[{") {
		return pathError(name, err)
	}
	// Each set of alternatives multiplies the work of matching.
	if !doublestar.ValidatePattern(name) || strings.Count(name, "{") > 4 {
		return errors.New("the glob is malformed or too complex; use *, **, ?, [a-z] and up to four {a,b}")
	}
	glob := foldCase(name)
	if !strings.Contains(glob, "/") {
		glob = "**/" + glob
	}
	w.file = func(e entry) {
		if doublestar.MatchUnvalidated(glob, foldCase(e.path)) || doublestar.MatchUnvalidated(glob, foldCase(e.location())) {
			visit(e)
		}
	}
	return w.walkAll(ctx)
}
