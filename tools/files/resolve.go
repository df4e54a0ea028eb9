package files

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// resolve finds what Claude means by a path. That is a location as the tools
// gave it or, failing that, a path within a root, if only one root has it.
func (roots diskTree) resolve(name string) (entry, error) {
	e, err := roots.resolveExact(name)
	// macOS writes が in a name as two characters, and Claude writes it as one.
	if errors.Is(err, errMissing) && !norm.NFD.IsNormalString(name) {
		return roots.resolveExact(norm.NFD.String(name))
	}
	return e, err
}

func (roots diskTree) resolveExact(name string) (entry, error) {
	name = filepath.Clean(name)
	failure := errOutside
	if filepath.IsLocal(name) {
		failure = errMissing
	}
	for _, r := range roots {
		if p, ok := r.within(name); ok {
			e, err := r.find(p)
			if err == nil {
				return e, nil
			}
			failure = err
		}
	}
	if !filepath.IsLocal(name) || !errors.Is(failure, errMissing) {
		return entry{}, failure
	}
	var found []entry
	var locations []string
	for _, r := range roots {
		if r.only != "" && r.only != name {
			continue
		}
		if e, err := r.find(filepath.ToSlash(name)); err == nil {
			found, locations = append(found, e), append(locations, e.location())
		} else if !errors.Is(err, errMissing) {
			failure = err
		}
	}
	switch len(found) {
	case 0:
		return entry{}, failure
	case 1:
		return found[0], nil
	}
	return entry{}, fmt.Errorf("it could be %s; give one of those", strings.Join(locations, " or "))
}

// pathError tells Claude why a path is of no use, and what to do.
func pathError(name string, err error) error {
	err = cause(err)
	if errors.Is(err, errMissing) || errors.Is(err, errOutside) {
		err = fmt.Errorf("%w; list_files shows the paths", err)
	}
	return fmt.Errorf("cannot read %.200q: %w", name, err)
}
