package shelf

import (
	"context"
	"errors"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/shirabe-agent/shirabe/internal/background"
	"github.com/shirabe-agent/shirabe/internal/storage"
)

// backlogs reads the documents that no run has asked for yet, so that their status is
// known and the first question need not wait.
type backlogs struct {
	reader *reader
	wake   background.Signal
	// busy has each lane that is being worked through.
	busy sync.Map
}

// A lane is worked through one backlog at a time. A tenant's uploads have a lane of
// their own, so that they do not wait behind a large collection.
type lane struct {
	tenant    string
	isUploads bool
}

func newBacklogs(r *reader) *backlogs { return &backlogs{reader: r, wake: background.NewSignal()} }

func (b *backlogs) run(ctx context.Context) {
	failures := failures{log: b.reader.log, task: "looking for documents to read"}
	for b.wake.WaitAtMost(ctx, tick) {
		found, err := b.reader.parts.Readings.Backlogs(ctx)
		failures.note(ctx, err)
		byLane := map[lane][]storage.Backlog{}
		for _, backlog := range found {
			c := backlog.Collection
			if !c.Offered || b.reader.offers.find(backlog.Tenant, c.Name) != nil {
				l := lane{backlog.Tenant, c.Num == 0}
				byLane[l] = append(byLane[l], backlog)
			}
		}
		for l, ofLane := range byLane {
			b.startLane(l, ofLane)
		}
	}
}

func (b *backlogs) startLane(l lane, ofLane []storage.Backlog) {
	if _, isBusy := b.busy.LoadOrStore(l, true); isBusy {
		return
	}
	b.reader.tasks.Start(func(ctx context.Context) {
		var errs []error
		for _, backlog := range ofLane {
			errs = append(errs, b.workThrough(ctx, backlog))
		}
		b.busy.Delete(l)
		err := errors.Join(errs...)
		switch {
		case err == nil:
			b.wake.Raise() // more may have come meanwhile
		case ctx.Err() == nil && !errors.Is(err, storage.ErrNoDocument):
			b.reader.log.ErrorContext(ctx, "a task failed and will be tried again", "task", "reading documents", "tenant", l.tenant, "error", err)
		}
	})
}

// workThrough reads the oldest documents of a backlog, but for those that another process
// has begun on. It takes only so many, for the lane's other backlogs to have their turn.
func (b *backlogs) workThrough(ctx context.Context, backlog storage.Backlog) error {
	const mostInOneTurn = 200
	waiting, err := b.reader.parts.Readings.Waiting(ctx, backlog, mostInOneTurn)
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(max(2, runtime.GOMAXPROCS(0)/2)) // the other places are for runs
	for _, d := range waiting {
		file := b.reader.fileOf(backlog.Collection, d)
		group.Go(func() error { return b.reader.share(ctx, backlog.Tenant, &file, d.Reading) })
	}
	return group.Wait()
}
