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
	add := func(e entry) { files = append(files, e) }
	name = path.Clean(filepath.ToSlash(name))
	if name == "." {
		err := f.tree.walkAll(ctx, add, skipSilently)
		return files, err
	}
	start, err := f.tree.resolve(name)
	if err == nil {
		err = f.tree.walk(ctx, start, add)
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
	addIfMatching := func(e entry) {
		if doublestar.MatchUnvalidated(glob, foldCase(e.path)) || doublestar.MatchUnvalidated(glob, foldCase(e.location())) {
			add(e)
		}
	}
	err = f.tree.walkAll(ctx, addIfMatching, skipSilently)
	return files, err
}
