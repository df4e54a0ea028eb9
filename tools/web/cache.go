package web

import (
	"container/list"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/extract"
)

const (
	// maxCacheBytes bounds what a run keeps of pages, and again of robots.txt
	// rules. Beyond it, what was used longest ago is dropped.
	maxCacheBytes = 32 << 20
	entryOverhead = 512
	// failureLife spares a struggling site without writing it off for the run.
	failureLife = time.Minute
)

type sized interface{ size() int }

// remember returns what fetch returns, calling it once in a run for each URL.
func remember[T sized](ctx context.Context, f *Fetcher, url string, fetch func() (T, error)) (T, error) {
	return shirabe.Shared(ctx, newCache[T]).get(ctx, cacheKey{f, url}, fetch)
}

// A cacheKey names the Fetcher, since another may allow other hosts.
type cacheKey struct {
	fetcher *Fetcher
	url     string
}

type cache[T sized] struct {
	mu      sync.Mutex
	entries map[cacheKey]*entry[T]
	recent  list.List // of the entries that are ready, the latest first
	bytes   int
}

type entry[T sized] struct {
	key  cacheKey
	done chan struct{}
	// The rest is set before done is closed. An abandoned entry has no place.
	place *list.Element
	value T
	err   error
	at    time.Time
	bytes int
}

func newCache[T sized]() *cache[T] { return &cache[T]{entries: map[cacheKey]*entry[T]{}} }

// get has the first caller fetch, under its own context, while the others wait.
// If it is cancelled, one of them takes over.
func (c *cache[T]) get(ctx context.Context, key cacheKey, fetch func() (T, error)) (value T, err error) {
	for {
		e, first := c.claim(key)
		if first {
			c.fill(ctx, e, fetch)
			return e.value, e.err
		}
		select {
		case <-e.done:
			if e.place != nil {
				return e.value, e.err
			}
		case <-ctx.Done():
			return value, context.Cause(ctx)
		}
	}
}

func (c *cache[T]) claim(key cacheKey) (e *entry[T], first bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e = c.entries[key]
	switch {
	case e == nil:
	case e.place == nil:
		return e, false
	case e.err != nil && visual(e.err) == nil && time.Since(e.at) > failureLife:
		c.drop(e)
	default:
		c.recent.MoveToFront(e.place)
		return e, false
	}
	e = &entry[T]{key: key, done: make(chan struct{})}
	c.entries[key] = e
	return e, true
}

func (c *cache[T]) fill(ctx context.Context, e *entry[T], fetch func() (T, error)) {
	keep := false // also if fetch panics
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		defer close(e.done)
		if !keep {
			delete(c.entries, e.key)
			return
		}
		e.place = c.recent.PushFront(e)
		for c.bytes += e.bytes; c.bytes > maxCacheBytes && c.recent.Len() > 1; {
			c.drop(c.recent.Back().Value.(*entry[T]))
		}
	}()
	e.value, e.err = fetch()
	e.at, e.bytes = time.Now(), entryOverhead+len(e.key.url)+e.value.size()+len(visual(e.err))
	keep = e.err == nil || ctx.Err() == nil
}

func (c *cache[T]) drop(e *entry[T]) {
	c.recent.Remove(e.place)
	c.bytes -= e.bytes
	delete(c.entries, e.key)
}

// visual returns the image or scanned PDF that err stands for, or nil.
func visual(err error) []byte {
	if v, ok := errors.AsType[*extract.VisualError](err); ok {
		return v.Data
	}
	return nil
}
