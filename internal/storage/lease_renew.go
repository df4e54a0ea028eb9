package storage

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/pause"
	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

var errClosed = errors.New("store: the store was closed")

// keep starts to renew a lease that has just been recorded.
func (ls *Leases) keep(runID string, g grant) (*lease, error) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if ls.closed {
		return nil, errClosed
	}
	l := &lease{grant: g, runID: runID, leases: ls}
	l.ctx, l.cancel = context.WithCancelCause(context.Background())
	ls.held[g] = l
	if len(ls.held) == 1 {
		ctx, stop := context.WithCancel(context.Background())
		ls.stopRenewing = stop
		ls.renewing.Go(func() { ls.keepRenewing(ctx) })
	}
	return l, nil
}

func (ls *Leases) forget(g grant) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	delete(ls.held, g)
	if len(ls.held) == 0 {
		ls.stopRenewing()
	}
}

func (ls *Leases) abandon(g grant) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	ls.abandoned[g] = true
}

func (ls *Leases) wasAbandoned(g grant) bool {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	return ls.abandoned[g]
}

// own returns the leases that this store holds.
func (ls *Leases) own() []*lease {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	return slices.Collect(maps.Values(ls.held))
}

// Close tells the holders in this store to stop, and releases their leases.
func (ls *Leases) Close() {
	ls.mu.Lock()
	ls.closed = true
	ls.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), ls.db.Timing.Release)
	defer cancel()
	for _, l := range ls.own() {
		l.cancel(fmt.Errorf("%w: %w", shirabe.ErrJournal, errClosed))
		l.releaseWithin(ctx)
	}
	ls.renewing.Wait()
}

// AskToStop asks whoever holds a run to cancel it.
func (ls *Leases) AskToStop(ctx context.Context, runID string) error {
	// The queue keeps the request for the next worker, in case this holder is lost.
	for _, table := range []string{"shirabe_queue", "shirabe_leases"} {
		if err := ls.db.Exec(ctx, "UPDATE "+table+" SET stop = TRUE WHERE run = (SELECT num FROM shirabe_runs WHERE id = $1)", runID); err != nil {
			return err
		}
	}
	// A holder in this store would hear at the next poll, but its request to Claude
	// costs money for as long as it is open.
	for _, l := range ls.own() {
		if l.runID == runID {
			l.cancel(context.Canceled)
		}
	}
	return nil
}

// keepRenewing renews the leases and passes on requests to stop, until ctx is done.
// If the database does not answer for as long as a lease lasts, it stops the holders.
//
// A lease that has run out is renewed like any other, so a machine that slept
// keeps the runs that nobody took.
func (ls *Leases) keepRenewing(ctx context.Context) {
	// Round(0) makes this a time on the wall clock. That goes on during sleep, so a
	// renewal is due on waking.
	renewed := time.Now().Round(0)
	var failingSince time.Time
	for pause.For(ctx, ls.db.Timing.Poll) == nil {
		began := time.Now()
		leases := ls.own()
		err := ls.Poll(ctx)
		if err == nil && began.Sub(renewed).Abs() >= ls.db.Timing.Lease/4 {
			err = ls.renew(ctx, leases)
			if err == nil {
				renewed = began.Round(0)
			}
		}
		if err == nil || ctx.Err() != nil {
			failingSince = time.Time{}
			continue
		}
		if failingSince.IsZero() {
			failingSince = began
		}
		if time.Since(failingSince) >= ls.db.Timing.Lease {
			for _, l := range leases {
				l.cancel(fmt.Errorf("%w: its lease could not be renewed: %w", shirabe.ErrJournal, err))
			}
		}
	}
}

// Poll stops the holders in this store whose run was cancelled or taken.
func (ls *Leases) Poll(ctx context.Context) error {
	// A lease that begins after this point may be missing from what is read.
	leases := ls.own()
	askedToStop := map[grant]bool{}
	err := ls.db.Read(ctx, func(ctx context.Context, tx *sql.Tx) error {
		query := sqldb.Bind("SELECT run, epoch, stop FROM shirabe_leases WHERE holder = $1", ls.holder)
		return sqldb.Each(ctx, tx, query, func(rows *sql.Rows) error {
			var g grant
			var stop bool
			err := rows.Scan(&g.run, &g.epoch, &stop)
			askedToStop[g] = stop
			return err
		})
	})
	if err != nil {
		return err
	}
	for _, l := range leases {
		stop, stillHeld := askedToStop[l.grant]
		switch {
		case !stillHeld:
			l.cancel(l.errTaken())
		case stop:
			l.cancel(context.Canceled)
		}
	}
	return nil
}

func (ls *Leases) renew(ctx context.Context, leases []*lease) error {
	runs := make([]int64, len(leases))
	for i, l := range leases {
		runs[i] = l.run
	}
	return ls.db.Exec(ctx, "UPDATE shirabe_leases SET expires = "+ls.db.Now()+" + $1 WHERE holder = $2 AND run IN "+sqldb.List(runs),
		ls.db.Timing.Lease.Milliseconds(), ls.holder)
}
