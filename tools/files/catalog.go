package files

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync"

	"github.com/shirabe-agent/shirabe/evidence/index"
)

// catalog opens a folder's index when it is first needed, and replaces it if it fails.
type catalog struct {
	// cache returns the folder to keep the index in, or "" if there is none.
	cache func() string
	name  string

	mu     sync.Mutex
	index  *index.Index
	path   string // of its file, or "" if it is temporary
	closed bool
	// rebuilt is set once a damaged file has been deleted, and temporary once the
	// cache folder has proved unusable.
	rebuilt, temporary bool
}

// use calls work with the index open. The index is only a cache, so if work
// fails, it is called again: with a new file if the old one was damaged, and
// otherwise with a temporary index. So work must return no error of its own but
// that of ctx.
func (c *catalog) use(ctx context.Context, work func(*index.Index) error) error {
	for {
		x, err := c.open()
		if err != nil {
			return err
		}
		err = work(x)
		if err == nil || ctx.Err() != nil {
			return err
		}
		if err := c.replace(x, err); err != nil {
			return err
		}
	}
}

func (c *catalog) open() (*index.Index, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.index == nil {
		if c.closed {
			return nil, fs.ErrClosed
		}
		c.path = ""
		if dir := c.cache(); dir != "" && !c.temporary {
			c.path = filepath.Join(dir, c.name)
			markUsed(c.path)
		}
		var err error
		c.index, err = index.Open(c.path)
		if err == nil {
			break
		}
		if err := c.abandon(err); err != nil {
			return nil, err
		}
	}
	return c.index, nil
}

func (c *catalog) isOpen() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.index != nil
}

// replace closes an index that has failed, unless another goroutine has already.
func (c *catalog) replace(failed *index.Index, failure error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.index != failed {
		return nil
	}
	c.index = nil
	_ = failed.Close() // it has failed already
	return c.abandon(failure)
}

// abandon decides where the next index is to be, or reports that there is nowhere.
func (c *catalog) abandon(failure error) error {
	if c.path == "" {
		return fmt.Errorf("cannot build the search index; make room in the cache folder or the temporary folder: %w", failure)
	}
	c.temporary = c.rebuilt || !index.IsDamage(failure) || removeIndex(c.path) != nil
	c.rebuilt = true
	return nil
}

func (c *catalog) close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	x := c.index
	c.index, c.closed = nil, true
	if x == nil {
		return nil
	}
	return x.Close()
}
