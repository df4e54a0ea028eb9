package files

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/shirabe-agent/shirabe/evidence/index"
)

// keepUnused is how long a file of the cache, which holds a user's text, outlives
// its last use.
const keepUnused = 30 * 24 * time.Hour

const (
	indexSuffix = "-" + index.Format + ".db"
	// keptFolder, in the cache, has a file for each document that is costly to parse.
	keptFolder = "documents"
)

// cacheFolder returns shirabe/index in base or, if that is empty, in the user's
// cache folder. It returns "" if there is none.
func cacheFolder(base string) string {
	userCache, _ := os.UserCacheDir() // empty if there is none
	base = cmp.Or(base, userCache)
	dir, err := filepath.Abs(filepath.Join(base, "shirabe", "index"))
	if base == "" || err != nil {
		return ""
	}
	return dir
}

// openCache makes the cache folder and returns it. It returns "" if it cannot, or
// if the folder is among the files to be indexed.
func openCache(base string, roots []*root) string {
	dir := cacheFolder(base)
	if dir == "" {
		return ""
	}
	realDir := resolveExisting(dir)
	for _, r := range roots {
		if _, ok := inside(r.whole, realDir); ok {
			return ""
		}
	}
	if os.MkdirAll(filepath.Join(dir, keptFolder), 0o700) != nil {
		return ""
	}
	removeUnused(dir)
	removeUnused(filepath.Join(dir, keptFolder))
	return dir
}

func noCache() string { return "" }

// indexName returns the name of the index of these roots.
func indexName(roots []*root) string {
	var paths []string
	for _, r := range roots {
		paths = append(paths, r.whole)
	}
	slices.Sort(paths)
	return hashName(strings.Join(paths, "\x00")) + indexSuffix
}

func hashName(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

// markUsed saves a file of the cache from [removeUnused].
func markUsed(path string) {
	_ = os.Chtimes(path, time.Time{}, time.Now()) // it may not exist yet
}

// resolveExisting follows the links in as much of path as exists.
func resolveExisting(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolveExisting(parent), filepath.Base(path))
	}
	return path
}

// removeUnused deletes the files that have not been used for long, and the indexes
// of format 1, which hold secrets unmasked. It does what it can: a failure only
// leaves a file for next time.
func removeUnused(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		info, err := e.Info()
		if err == nil && !e.IsDir() && (time.Since(info.ModTime()) > keepUnused || strings.HasSuffix(e.Name(), "-1.db")) {
			_ = removeIndex(filepath.Join(dir, e.Name()))
		}
	}
}

func removeIndex(path string) error {
	return errors.Join(os.RemoveAll(path+"-journal"), os.RemoveAll(path))
}
