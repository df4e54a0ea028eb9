package files

import (
	"context"
	"errors"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// match returns the file called name, the files under the folder called name or,
// if there is neither, those that match name as a glob. An empty name means all.
func (f *Folder) match(ctx context.Context, name string) ([]entry, error) {
	var files []entry
	w := walker{roots: f.roots, skip: func(string, error) {}}
	w.file = func(e entry) { files = append(files, e) }
	name = path.Clean(filepath.ToSlash(name))
	if name == "." {
		err := w.walkAll(ctx)
		return files, err
	}
	start, err := f.resolve(name)
	if err == nil {
		w.roots = nil // only one root is walked, so no file can come twice
		err = w.walk(ctx, start)
		return files, err
	}
	if !strings.ContainsAny(name, "*?[{") {
		return nil, pathError(name, err)
	}
	// Each set of alternatives multiplies the work of matching.
	if !doublestar.ValidatePattern(name) || strings.Count(name, "{") > 4 {
		return nil, errors.New("the glob is malformed or too complex; use *, **, ?, [a-z] and up to four {a,b}")
	}
	glob := foldCase(name)
	if !strings.Contains(glob, "/") {
		glob = "**/" + glob
	}
	w.file = func(e entry) {
		if doublestar.MatchUnvalidated(glob, foldCase(e.path)) || doublestar.MatchUnvalidated(glob, foldCase(e.location())) {
			files = append(files, e)
		}
	}
	err = w.walkAll(ctx)
	return files, err
}
