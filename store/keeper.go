package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/pause"
)

// keeper tracks the leases of one [Store]. One goroutine renews them all, and
// runs only while there are some.
type keeper struct {
	id string

	mu   sync.Mutex
	held map[grant]*lease
	// abandoned holds leases whose release could not be stored. Others must wait
	// for them to run out, but this store knows better.
	abandoned map[grant]bool
	stop      context.CancelFunc // ends the goroutine
	running   sync.WaitGroup
	closed    bool
}

var errClosed = errors.New("store: the store was closed")

// hold starts to keep a lease that has just been recorded.
func (s *Store) hold(l *lease) (shirabe.Lease, error) {
	k := &s.keeper
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.closed {
		return nil, errClosed
	}
	l.ctx, l.cancel = context.WithCancelCause(context.Background())
	k.held[l.grant] = l
	if len(k.held) == 1 {
		ctx, stop := context.WithCancel(context.Background())
		k.stop = stop
		k.running.Go(func() { s.keep(ctx) })
	}
	return l, nil
}

func (k *keeper) forget(g grant, abandoned bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	delete(k.held, g)
	if len(k.held) == 0 {
		k.stop()
	}
	if abandoned {
		k.abandoned[g] = true
	}
}

func (k *keeper) gaveUp(g grant) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.abandoned[g]
}

func (k *keeper) leases() []*lease {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.Collect(maps.Values(k.held))
}

// stopHeld tells the holder of a run to stop, if it is in this process. It would
// hear at the next poll, but a request costs money for as long as it is open.
func (k *keeper) stopHeld(runID string) {
	for _, l := range k.leases() {
		if l.id == runID {
			l.cancel(context.Canceled)
		}
	}
}

func (s *Store) releaseAll() {
	k := &s.keeper
	k.mu.Lock()
	k.closed = true
	k.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), s.timing.letGo)
	defer cancel()
	for _, l := range k.leases() {
		l.cancel(fmt.Errorf("%w: %w", shirabe.ErrJournal, errClosed))
		l.release(ctx)
	}
	k.running.Wait()
}

// keep renews the leases and passes on requests to stop, until ctx is done.
//
// A lease that has run out is renewed like any other, so a machine that slept
// keeps the runs that nobody took.
func (s *Store) keep(ctx context.Context) {
	// The wall clock goes on during sleep, which makes a renewal due on waking.
	renewed := time.Now().Round(0)
	var failing time.Time
	for pause.For(ctx, s.timing.poll) == nil {
		began, leases := time.Now(), s.keeper.leases()
		err := s.heed(ctx, leases)
		if err == nil && began.Sub(renewed).Abs() >= s.timing.lease/4 {
			err = s.renew(ctx, leases)
			if err == nil {
				renewed = began.Round(0)
			}
		}
		switch {
		case err == nil || ctx.Err() != nil:
			failing = time.Time{}
			continue
		case failing.IsZero():
			failing = began
		}
		if time.Since(failing) >= s.timing.lease {
			for _, l := range leases {
				l.cancel(fmt.Errorf("%w: its lease could not be renewed: %w", shirabe.ErrJournal, err))
			}
		}
	}
}

// heed stops the holders whose run was cancelled or taken.
func (s *Store) heed(ctx context.Context, leases []*lease) error {
	asked := map[grant]bool{}
	err := s.read(ctx, func(ctx context.Context, tx *sql.Tx) error {
		return each(ctx, tx, "SELECT run, epoch, stop FROM shirabe_leases WHERE holder = $1", []any{s.keeper.id}, func(rows *sql.Rows) error {
			var g grant
			var stop bool
			err := rows.Scan(&g.run, &g.epoch, &stop)
			asked[g] = stop
			return err
		})
	})
	if err != nil {
		return err
	}
	for _, l := range leases {
		if stop, held := asked[l.grant]; !held {
			l.cancel(l.taken())
		} else if stop {
			l.cancel(context.Canceled)
		}
	}
	return nil
}

func (s *Store) renew(ctx context.Context, leases []*lease) error {
	runs := make([]int64, len(leases))
	for i, l := range leases {
		runs[i] = l.run
	}
	return s.exec(ctx, "UPDATE shirabe_leases SET expires = "+s.dialect.now+" + $1 WHERE holder = $2 AND run IN "+runList(runs),
		s.timing.lease.Milliseconds(), s.keeper.id)
}
