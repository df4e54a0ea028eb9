package original

import (
	"slices"
	"sync"
	"time"

	"github.com/shirabe-agent/shirabe/internal/clipping"
)

const (
	// cacheBytes holds some 300 pages of print.
	cacheBytes = 64 << 20
	// cacheEntries bounds the search for a picture, however small they are.
	cacheEntries = 2000
	// cacheLife is how long a picture is kept. It bounds how long one outlasts a
	// document that was erased through another server.
	cacheLife = 10 * time.Minute
)

// A Cache draws pages, and keeps the latest in memory. A tenant never gets a picture
// that was drawn for another, so not even its speed tells what others have. The zero
// Cache is ready for use.
type Cache struct {
	mu sync.Mutex
	// entries are in order of use, the latest last.
	entries []*entry
	size    int
	// drops counts the calls of Drop.
	drops int
}

type pictureKey struct {
	tenant, version string
	page            int
}

type entry struct {
	key     pictureKey
	picture clipping.File
	expiry  *time.Timer
}

// Drop forgets all of a tenant's pictures, and those that are being drawn.
func (c *Cache) Drop(tenant string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.drops++
	c.remove(func(e *entry) bool { return e.key.tenant == tenant })
}

func (c *Cache) dropCount() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.drops
}

func (c *Cache) get(key pictureKey) (picture clipping.File, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.entries, func(e *entry) bool { return e.key == key })
	if i < 0 {
		return picture, false
	}
	used := c.entries[i]
	c.entries = append(slices.Delete(c.entries, i, i+1), used)
	return used.picture, true
}

// put keeps a picture, unless there has been a drop since there were so many.
func (c *Cache) put(key pictureKey, picture clipping.File, drops int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if drops != c.drops {
		return
	}
	c.remove(func(e *entry) bool { return e.key == key })
	added := &entry{key: key, picture: picture}
	added.expiry = time.AfterFunc(cacheLife, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.remove(func(e *entry) bool { return e == added })
	})
	c.entries = append(c.entries, added)
	c.size += cap(picture.Data)
	for c.size > cacheBytes || len(c.entries) > cacheEntries {
		oldest := c.entries[0]
		c.remove(func(e *entry) bool { return e == oldest })
	}
}

// remove must be called with the lock held.
func (c *Cache) remove(matches func(*entry) bool) {
	c.entries = slices.DeleteFunc(c.entries, func(e *entry) bool {
		if !matches(e) {
			return false
		}
		e.expiry.Stop()
		c.size -= cap(e.picture.Data)
		return true
	})
}
