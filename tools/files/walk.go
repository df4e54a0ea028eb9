package files

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
)

// walker visits the files that may be shown, in order of name.
type walker struct {
	roots []*root
	// file gets each regular file.
	file func(entry)
	// skip gets what the user would expect to be read, and cannot be.
	skip func(location string, reason error)
}

// walkAll visits each file once, even if one root is inside another.
func (w walker) walkAll(ctx context.Context) error {
	for _, r := range w.roots {
		start := cmp.Or(r.only, ".")
		if e, err := r.find(start); err != nil {
			w.skip(r.location(start), err)
		} else if err := w.walk(ctx, e); err != nil {
			return err
		}
	}
	return nil
}

// walk visits e, or the files under it. Its only error is that of ctx.
func (w walker) walk(ctx context.Context, e entry) error {
	if !e.info.IsDir() {
		return w.visit(ctx, e, nil)
	}
	above, err := e.root.outerRules()
	for dir, rest := ".", e.path; dir != e.path && err == nil; {
		above, err = e.root.withRulesOf(above, dir)
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		dir = path.Join(dir, name)
	}
	if err != nil {
		w.skip(e.location(), err)
		return nil
	}
	return w.visit(ctx, e, above)
}

func (w walker) visit(ctx context.Context, e entry, above rules) error {
	switch {
	case e.info.Mode().IsRegular():
		w.file(e)
	case e.info.IsDir():
		return w.visitFolder(ctx, e, above)
	case e.info.Mode()&fs.ModeSymlink == 0:
		w.skip(e.location(), errSpecial)
	default:
		// A target within the root is visited, or hidden, under its own name.
		if _, err := e.root.find(e.path); errors.Is(err, errLink) {
			w.skip(e.location(), err)
		}
	}
	return nil
}

func (w walker) visitFolder(ctx context.Context, dir entry, above rules) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	children, err := readFolder(dir)
	if err == nil {
		above, err = dir.root.withRulesOf(above, dir.path)
	}
	if err != nil {
		w.skip(dir.location(), cause(err))
		return nil
	}
	for _, info := range children {
		e := entry{root: dir.root, path: path.Join(dir.path, info.Name()), info: info}
		switch err := dir.root.checkName(e.path, info.IsDir()); {
		case errors.Is(err, errSecret), above.ignore(e.path, info.IsDir()), w.isAnotherRoot(e):
		case err != nil:
			w.skip(printable(e.location()), err)
		default:
			if err := w.visit(ctx, e, above); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w walker) isAnotherRoot(e entry) bool {
	if len(w.roots) < 2 {
		return false
	}
	realPath := e.realPath()
	return slices.ContainsFunc(w.roots, func(r *root) bool { return r.whole == realPath })
}

func readFolder(dir entry) ([]fs.FileInfo, error) {
	file, err := dir.open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	children, err := file.Readdir(0)
	slices.SortFunc(children, func(a, b fs.FileInfo) int { return strings.Compare(a.Name(), b.Name()) })
	return children, err
}

// printable escapes what is not text in a name.
func printable(name string) string {
	quoted := strconv.Quote(name)
	return quoted[1 : len(quoted)-1]
}
