package files

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shirabe-agent/shirabe/evidence/index"
)

// indexed knows what a shared index has, and what is on its way there, so that folders
// which have the same file index it once between them.
type indexed struct {
	mu sync.Mutex
	// index is the one that states is of. It is replaced if it fails.
	index  *index.Index
	states map[string]index.State
	// claims has, for each file that a folder is indexing, a channel that is closed
	// when it stops.
	claims map[string]chan struct{}
	// overtaken has the claimed files that were erased, perhaps after they were stored.
	overtaken map[string]bool
	bytes     atomic.Int64
}

// follow starts afresh if x is a new index. The mutex must be held.
func (in *indexed) follow(x *index.Index) {
	if in.index != x {
		in.index = x
		in.states = map[string]index.State{}
	}
	if in.claims == nil {
		in.claims = map[string]chan struct{}{}
		in.overtaken = map[string]bool{}
	}
}

func (in *indexed) state(x *index.Index, name string) index.State {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.follow(x)
	return in.states[name]
}

// A claim is some files that one folder is to index.
type claim struct {
	files []*surveyed
	done  chan struct{}
}

// claim sorts files into those that are now the caller's, and those that another is
// indexing, each with the channel to wait on. The rest are in the index, and are marked so.
func (in *indexed) claim(x *index.Index, files []*surveyed) (mine claim, others map[*surveyed]chan struct{}) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.follow(x)
	mine.done = make(chan struct{})
	others = map[*surveyed]chan struct{}{}
	for _, file := range files {
		name := file.indexName()
		switch {
		case in.states[name].Stamp != unsettled:
			file.state, file.pending = in.states[name], false
		case in.claims[name] != nil:
			others[file] = in.claims[name]
		default:
			in.claims[name] = mine.done
			mine.files = append(mine.files, file)
		}
	}
	return mine, others
}

// release ends a claim. Unless x has failed, it notes the files that are now in it.
func (in *indexed) release(x *index.Index, c claim, failed bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, file := range c.files {
		name := file.indexName()
		if !failed && !file.pending && !in.overtaken[name] && in.index == x {
			in.states[name] = file.state
		}
		delete(in.claims, name)
		delete(in.overtaken, name)
	}
	close(c.done)
}

// erase removes documents from the index, with every trace.
func (in *indexed) erase(ctx context.Context, x *index.Index, names []string) error {
	err := x.Erase(ctx, names)
	in.mu.Lock()
	defer in.mu.Unlock()
	in.follow(x)
	for _, name := range names {
		delete(in.states, name)
		if in.claims[name] != nil {
			in.overtaken[name] = true
		}
	}
	return err
}

// updateShared brings the index up to date for some stored files. It waits for those
// whose text is ready, and for the others no longer than patience, unless that is zero.
func (f *Folder) updateShared(ctx context.Context, x *index.Index, within scope, patience time.Duration) (*survey, error) {
	s, err := f.survey(ctx, x, within)
	if err != nil {
		return nil, err
	}
	if err := f.indexFinished(ctx, x, s); err != nil {
		return nil, err
	}
	limited := ctx
	if patience > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, patience)
		defer cancel()
	}
	err = inBatches(s.pending(), func(batch []*surveyed) error { return f.indexBatch(limited, x, batch) })
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		// One slow file may have kept the ones behind it waiting.
		err = f.indexFinished(ctx, x, s)
	}
	return s, err
}

// indexFinished indexes the pending files whose text is ready.
func (f *Folder) indexFinished(ctx context.Context, x *index.Index, s *survey) error {
	pending := s.pending()
	if len(pending) == 0 {
		return nil
	}
	unfinished, _ := f.shared.source.Unfinished(ctx) // without it, all are waited for
	slices.Sort(unfinished)
	finished := slices.DeleteFunc(pending, func(file *surveyed) bool {
		_, isUnfinished := slices.BinarySearch(unfinished, file.stored.Key.Reading)
		return isUnfinished
	})
	return inBatches(finished, func(batch []*surveyed) error {
		return f.shared.batches.Do(ctx, func() error { return f.indexBatch(ctx, x, batch) })
	})
}

// inBatches takes a few files at a time, so that a folder which needs one of many does
// not wait for them all.
func inBatches(files []*surveyed, index func([]*surveyed) error) error {
	for len(files) > 0 {
		count, size := 0, int64(0)
		for count < min(len(files), aheadFiles) && size < aheadBytes {
			size += files[count].info.Size()
			count++
		}
		if err := index(files[:count]); err != nil {
			return err
		}
		files = files[count:]
	}
	return nil
}

func (f *Folder) indexBatch(ctx context.Context, x *index.Index, files []*surveyed) error {
	for len(files) > 0 {
		mine, others := f.shared.indexed.claim(x, files)
		if err := f.indexClaimed(ctx, x, mine); err != nil {
			return err
		}
		// Another folder may give up its claim, so its files are looked at again.
		files = nil
		for file, done := range others {
			select {
			case <-done:
				files = append(files, file)
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	return nil
}

func (f *Folder) indexClaimed(ctx context.Context, x *index.Index, c claim) error {
	if len(c.files) == 0 {
		return nil
	}
	err := f.store(ctx, x, c.files, runtime.GOMAXPROCS(0), nil)
	if size, err := x.Bytes(); err == nil {
		f.shared.indexed.bytes.Store(size)
	}
	f.shared.indexed.release(x, c, err != nil && !errors.Is(err, ctx.Err()))
	for _, file := range c.files {
		f.shared.hold(file.stored.Key, false)
	}
	return err
}
