package files

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence/index"
)

// Forget erases from every search index the text of some files, or of all that is
// in some folders, and returns how many files that was. They need not exist any
// more, and are not touched: one that is still there is indexed again by the next
// search of its folder. cacheDir is as [Options.CacheDir].
func Forget(ctx context.Context, cacheDir string, paths ...string) (files int, err error) {
	var realPaths []string
	for _, path := range paths {
		absolute, err := filepath.Abs(path)
		if path == "" || err != nil {
			return 0, shirabe.Invalid("cannot forget %q; name a file or a folder", path)
		}
		realPaths = append(realPaths, resolveExisting(absolute))
	}
	return forget(ctx, cacheDir, func(name string) bool {
		return slices.ContainsFunc(realPaths, func(path string) bool {
			_, ok := inside(foldCase(path), foldCase(name))
			return ok
		})
	})
}

// ForgetAll is [Forget] for every file that has been indexed.
func ForgetAll(ctx context.Context, cacheDir string) (files int, err error) {
	return forget(ctx, cacheDir, func(string) bool { return true })
}

func forget(ctx context.Context, cacheDir string, isMeant func(realPath string) bool) (int, error) {
	dir := cacheFolder(cacheDir)
	if dir == "" {
		return 0, nil
	}
	e := eraser{isMeant: isMeant, erased: map[string]bool{}}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil || entry.IsDir():
			return err
		case filepath.Base(filepath.Dir(path)) == keptFolder:
			return e.eraseKept(path)
		case strings.HasSuffix(path, indexSuffix):
			return e.eraseFromIndex(ctx, path)
		case strings.HasSuffix(path, ".db"):
			return removeIndex(path) // another version's, which cannot be looked into
		}
		return nil
	})
	return len(e.erased), err
}

type eraser struct {
	isMeant func(realPath string) bool
	erased  map[string]bool
}

func (e eraser) eraseKept(path string) error {
	source, err := keptSource(path)
	if err == nil && !e.isMeant(source) {
		return nil
	}
	if err == nil {
		e.erased[source] = true
	}
	return os.RemoveAll(path)
}

func (e eraser) eraseFromIndex(ctx context.Context, path string) error {
	x, err := index.Open(path)
	if err == nil {
		err = errors.Join(e.eraseDocuments(ctx, x), x.Close())
	}
	if index.IsDamage(err) {
		return removeIndex(path)
	}
	return err
}

func (e eraser) eraseDocuments(ctx context.Context, x *index.Index) error {
	states, err := x.States()
	if err != nil {
		return err
	}
	var names []string
	for name := range states {
		if e.isMeant(name) {
			names = append(names, name)
			e.erased[name] = true
		}
	}
	return x.Erase(ctx, names)
}
