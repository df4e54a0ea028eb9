package files

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/shirabe-agent/shirabe/evidence/index"
)

// keepUnused is how long an index, which holds its folder's text, outlives its
// last use.
const keepUnused = 30 * 24 * time.Hour

// catalog is a folder's index and what is known of its freshness.
type catalog struct {
	index  *index.Index // nil until it is needed
	path   string       // of its file, or "" if it is temporary
	closed bool
	// temporary is set once the cache folder has proved unusable.
	temporary bool

	scanned time.Time // zero if index may be out of date
	summary Summary
}

func (c *catalog) release() error {
	x := c.index
	c.index, c.scanned = nil, time.Time{}
	if x == nil {
		return nil
	}
	return x.Close()
}

// withIndex calls use with the index open. The index is only a cache, so if it
// fails, use is called again: with a new file if the old one was damaged, and
// otherwise with a temporary index.
func (f *Folder) withIndex(ctx context.Context, use func(*catalog) error) error {
	if err := f.lock(ctx); err != nil {
		return err
	}
	defer f.unlock()
	c := &f.catalog
	if c.closed {
		return fs.ErrClosed
	}
	for rebuilt := false; ; rebuilt = true {
		var err error
		if c.index == nil {
			c.path = ""
			if !c.temporary {
				c.path = f.indexPath()
			}
			c.index, err = index.Open(c.path)
		}
		if err == nil {
			err = use(c)
		}
		if err == nil || ctx.Err() != nil {
			return err
		}
		_ = c.release() // it has failed already
		if c.path == "" {
			return fmt.Errorf("cannot build the search index; make room in the cache folder or the temporary folder: %w", err)
		}
		c.temporary = rebuilt || !index.IsDamage(err) || removeIndex(c.path) != nil
	}
}

// indexPath returns the file for these roots in the cache folder, or ""
// if there is no such folder, or if it is among the files to be indexed.
func (f *Folder) indexPath() string {
	userCache, _ := os.UserCacheDir() // empty if there is none
	cache := cmp.Or(f.options.CacheDir, userCache)
	dir, err := filepath.Abs(filepath.Join(cache, "shirabe", "index"))
	if cache == "" || err != nil {
		return ""
	}
	realDir := resolveExisting(dir)
	var key []string
	for _, r := range f.roots {
		if _, ok := inside(r.whole, realDir); ok {
			return ""
		}
		key = append(key, r.whole)
	}
	if os.MkdirAll(dir, 0o700) != nil {
		return ""
	}
	slices.Sort(key)
	sum := sha256.Sum256([]byte(strings.Join(key, "\x00")))
	path := filepath.Join(dir, hex.EncodeToString(sum[:16])+"-"+index.Format+".db")
	_ = os.Chtimes(path, time.Time{}, time.Now()) // it may not exist yet
	removeUnused(dir)
	return path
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

// removeUnused does what it can: a failure only leaves a file for next time.
func removeUnused(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if info, err := e.Info(); err == nil && filepath.Ext(e.Name()) == ".db" && time.Since(info.ModTime()) > keepUnused {
			_ = removeIndex(filepath.Join(dir, e.Name()))
		}
	}
}

func removeIndex(path string) error {
	return errors.Join(os.RemoveAll(path+"-journal"), os.RemoveAll(path))
}
