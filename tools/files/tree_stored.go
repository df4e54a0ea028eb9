package files

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/shirabe-agent/shirabe/internal/stored"
)

// storedTree is the [tree] of a server's documents. It returns them as they are now.
type storedTree func() []*stored.List

func (lists storedTree) resolve(name string) (entry, error) {
	name = strings.TrimPrefix(path.Clean(filepath.ToSlash(name)), "/")
	now := lists()
	for _, list := range now {
		if file := list.At(name); file != nil {
			return storedEntry(file), nil
		}
	}
	hasFolder := func(list *stored.List) bool { return len(list.Under(name)) > 0 }
	if name == "." || name == "" || slices.ContainsFunc(now, hasFolder) {
		return storedFolder(path.Clean(name)), nil
	}
	return resolveLoosely(now, name)
}

// resolveLoosely finds the one file or folder whose path differs from name only in
// its form of letters, or in having the name of a collection before it.
func resolveLoosely(lists []*stored.List, name string) (entry, error) {
	const mostNamed = 5
	wanted := strings.Split(foldCase(name), "/")
	var found entry
	var paths []string
	add := func(e entry) {
		if !slices.Contains(paths, e.path) {
			found, paths = e, append(paths, e.path)
		}
	}
	for _, list := range lists {
		files := list.Files()
		for i := range files {
			steps := strings.Split(foldCase(files[i].Path), "/")
			switch {
			case slices.Equal(steps, wanted), slices.Equal(steps[1:], wanted):
				add(storedEntry(&files[i]))
			case len(steps) > len(wanted) && slices.Equal(steps[:len(wanted)], wanted):
				add(storedFolder(path.Join(strings.Split(files[i].Path, "/")[:len(wanted)]...)))
			}
		}
	}
	switch len(paths) {
	case 0:
		return entry{}, errMissing
	case 1:
		return found, nil
	}
	return entry{}, fmt.Errorf("it could be %s; give one of those", listSome(paths, mostNamed))
}

func (lists storedTree) findIndexed(name string) (entry, error) {
	for _, list := range lists() {
		if file := list.WithKey(name); file != nil {
			return storedEntry(file), nil
		}
	}
	return entry{}, errMissing
}

func (lists storedTree) walk(ctx context.Context, start entry, file func(entry)) error {
	if start.stored != nil {
		file(start)
		return nil
	}
	for _, list := range lists() {
		files := list.Files()
		if start.path != "." {
			files = list.Under(start.path)
		}
		for i := range files {
			file(storedEntry(&files[i]))
		}
	}
	return ctx.Err()
}

func (lists storedTree) walkAll(ctx context.Context, file func(entry), _ func(string, error)) error {
	return lists.walk(ctx, storedFolder("."), file)
}

func storedEntry(file *stored.File) entry {
	return entry{path: file.Path, info: storedInfo{file}, stored: file}
}

func storedFolder(path string) entry { return entry{path: path, info: storedInfo{}} }

// storedInfo describes a stored file or, without one, a folder of them.
type storedInfo struct{ file *stored.File }

func (i storedInfo) IsDir() bool        { return i.file == nil }
func (i storedInfo) Name() string       { return "" }
func (i storedInfo) ModTime() time.Time { return time.Time{} }
func (i storedInfo) Sys() any           { return nil }

func (i storedInfo) Size() int64 {
	if i.IsDir() {
		return 0
	}
	return i.file.Size
}

func (i storedInfo) Mode() fs.FileMode {
	if i.IsDir() {
		return fs.ModeDir
	}
	return 0
}
