package files

import (
	"context"
	"iter"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/shirabe-agent/shirabe/evidence/index"
)

const (
	// A batch is stored in one transaction, so it is the most that a kill loses.
	batchBytes = 6 << 20
	batchTime  = 2 * time.Second

	// Reading runs ahead of storing by at most this much, or by one large file.
	aheadFiles = 256
	aheadBytes = 16 << 20

	// [Folder.Survey] waits so long for files that come to no more than quickBytes.
	quickTime  = 10 * time.Second
	quickBytes = 8 << 20
)

// Index brings the index up to date, reading only new and changed files. A
// search does that too; call Index to do it ahead of time, or for the summary.
// A file that cannot be read is no error. If ctx ends, most of the work is kept.
func (f *Folder) Index(ctx context.Context) (summary Summary, err error) {
	err = f.catalog.use(ctx, func(x *index.Index) error {
		s, err := f.scan(ctx, x, runtime.GOMAXPROCS(0))
		if err == nil {
			summary = s.summary()
		}
		return err
	})
	return summary, err
}

// Survey is [Folder.Index] for a caller that cannot wait. It waits for a few
// megabytes, for ten seconds at most. Anything more is counted as pending, and is
// indexed in the background until the Folder is closed.
func (f *Folder) Survey(ctx context.Context) (Summary, error) {
	s, err := f.quickSurvey(ctx)
	if err != nil {
		return Summary{}, err
	}
	f.indexMeanwhile(s)
	return s.summary(), nil
}

func (f *Folder) quickSurvey(ctx context.Context) (s *survey, err error) {
	err = f.catalog.use(ctx, func(x *index.Index) (err error) {
		s, err = f.survey(ctx, x, scope{whole: true})
		if err != nil {
			return err
		}
		pending := s.pending()
		var size int64
		for _, file := range pending {
			size += file.info.Size()
		}
		if len(pending)+len(s.others) > 0 && size <= quickBytes {
			s, err = f.updateWithin(ctx, x, scope{whole: true}, quickTime)
		}
		return err
	})
	return s, err
}

// updateWithin is [Folder.update] with a limit of time, after which the files
// that are left are pending.
func (f *Folder) updateWithin(ctx context.Context, x *index.Index, within scope, patience time.Duration) (*survey, error) {
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	s, err := f.update(limited, x, within)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		return f.survey(ctx, x, within)
	}
	return s, err
}

// update brings the index up to date for some files. Those of a path do not wait
// for a scan of the whole folder that is under way.
func (f *Folder) update(ctx context.Context, x *index.Index, within scope) (*survey, error) {
	cores := runtime.GOMAXPROCS(0)
	if f.shared != nil {
		return f.updateShared(ctx, x, within, 0)
	}
	if within.whole {
		return f.scan(ctx, x, cores)
	}
	s, err := f.survey(ctx, x, within)
	if err != nil {
		return nil, err
	}
	var progress func(done, total int)
	select {
	case f.scanning <- struct{}{}:
		defer func() { <-f.scanning }()
		progress = f.options.Progress
	default: // the scan reports its own
	}
	return s, f.store(ctx, x, s.pending(), cores, progress)
}

// scan compares the whole folder with the index, and stores the difference.
func (f *Folder) scan(ctx context.Context, x *index.Index, cores int) (*survey, error) {
	if f.shared != nil {
		return f.updateShared(ctx, x, scope{whole: true}, 0)
	}
	select {
	case f.scanning <- struct{}{}:
		defer func() { <-f.scanning }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	f.lastScan.Store(nil)
	began := time.Now()
	s, err := f.survey(ctx, x, scope{whole: true})
	if err != nil {
		return nil, err
	}
	if err := f.erase(ctx, x, s.others); err != nil {
		return nil, err
	}
	if err := f.store(ctx, x, s.pending(), cores, f.options.Progress); err != nil {
		return nil, err
	}
	f.lastScan.Store(&finishedScan{index: x, began: began, ended: time.Now(), summary: s.summary()})
	return s, nil
}

// indexMeanwhile starts a scan in the background, unless one is under way or the
// survey, which may be nil, shows that there is no need.
func (f *Folder) indexMeanwhile(whole *survey) {
	if whole != nil && len(whole.pending()) == 0 || !f.scansInBackground.CompareAndSwap(false, true) {
		return
	}
	// One core is left for the files that are asked for by name.
	cores := max(1, runtime.GOMAXPROCS(0)-1)
	f.background.Start(func(ctx context.Context) {
		defer f.scansInBackground.Store(false)
		// The next search meets any failure again, and reports it.
		_ = f.catalog.use(ctx, func(x *index.Index) error {
			_, err := f.scan(ctx, x, cores)
			return err
		})
	})
}

// erase removes what is held of files that are gone, or are now hidden.
func (f *Folder) erase(ctx context.Context, x *index.Index, realPaths []string) error {
	if len(realPaths) == 0 {
		return nil
	}
	if cache := f.cache(); cache != "" {
		for _, path := range realPaths {
			_ = os.Remove(keptPath(cache, path)) // most files have no copy
		}
	}
	return x.Update(ctx, nil, realPaths)
}

// store reads files into the index, in batches, and notes their new state.
func (f *Folder) store(ctx context.Context, x *index.Index, files []*surveyed, cores int, progress func(done, total int)) error {
	var batch []index.Document
	size, started := 0, time.Now()
	flush := func() error {
		if len(batch) == 0 {
			return nil
		}
		// What has been read is stored even if ctx has ended. That takes a moment.
		err := x.Update(context.WithoutCancel(ctx), batch, nil)
		batch, size, started = nil, 0, time.Now()
		return err
	}
	done := 0
	for doc := range f.readAhead(ctx, files, cores) {
		files[done].state, files[done].pending = doc.State, false
		done++
		batch = append(batch, doc)
		for _, p := range doc.Passages {
			size += len(p.Text)
		}
		if size >= batchBytes || time.Since(started) > batchTime {
			if err := flush(); err != nil {
				return err
			}
		}
		if progress != nil {
			progress(done, len(files))
		}
	}
	if err := flush(); err != nil {
		return err
	}
	if done < len(files) {
		return ctx.Err()
	}
	return nil
}

// readAhead reads files in parallel and yields them in order. It stops early if ctx ends.
func (f *Folder) readAhead(ctx context.Context, files []*surveyed, cores int) iter.Seq[index.Document] {
	type reading struct {
		file   entry
		result chan index.Document
	}
	weight := func(i int) int64 { return min(files[i].info.Size(), aheadBytes) }
	return func(yield func(index.Document) bool) {
		ctx, cancel := context.WithCancel(ctx)
		readings := make(chan reading, min(len(files), aheadFiles))
		var workers sync.WaitGroup
		defer workers.Wait()
		defer close(readings)
		defer cancel()
		for range min(cores, len(files)) {
			workers.Go(func() {
				for j := range readings {
					j.result <- f.prepare(ctx, j.file)
				}
			})
		}
		var ahead []reading
		var bytes int64
		for i := range files {
			for next := i + len(ahead); next < len(files) && len(ahead) < aheadFiles && bytes+weight(next) <= aheadBytes; next++ {
				j := reading{files[next].entry, make(chan index.Document, 1)}
				readings <- j
				ahead = append(ahead, j)
				bytes += weight(next)
			}
			doc := <-ahead[0].result
			if ctx.Err() != nil || !yield(doc) {
				return
			}
			ahead = ahead[1:]
			bytes -= weight(i)
		}
	}
}
