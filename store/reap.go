package store

import (
	"context"
	"database/sql"
	"slices"
)

// Reap puts back the runs whose worker has died, stalled or given up, and returns
// their ids. Each keeps its place in its tenant's queue.
func (s *Store) Reap(ctx context.Context) (reaped []string, err error) {
	orphans, err := s.orphans(ctx)
	if err != nil {
		return nil, err
	}
	for some := range slices.Chunk(orphans, jobsPerTake) {
		var jobs []*Job
		err := s.write(ctx, false, func(ctx context.Context, tx *sql.Tx) (err error) {
			if err := s.lock(ctx, tx, "queue"); err != nil {
				return err
			}
			jobs, err = s.seize(ctx, tx, some, "state = 'queued', take_overs = take_overs + 1 WHERE state = 'taken'")
			if err != nil {
				return err
			}
			return execAll(ctx, tx, s.expectSettlement(runsOf(jobs)))
		})
		if err != nil {
			return reaped, err
		}
		for _, j := range jobs {
			reaped = append(reaped, j.RunID)
		}
	}
	return reaped, nil
}

// orphans returns the runs that were taken and that nobody holds.
func (s *Store) orphans(ctx context.Context) (runs []int64, err error) {
	held := map[int64]bool{}
	for _, l := range s.keeper.leases() {
		held[l.run] = true // even if its renewal is late
	}
	err = s.read(ctx, func(ctx context.Context, tx *sql.Tx) error {
		holders, err := s.liveHolders(ctx, tx, new(conditions))
		if err != nil {
			return err
		}
		for _, h := range holders {
			held[h.run] = true
		}
		return each(ctx, tx, "SELECT run FROM shirabe_queue WHERE state = 'taken'", nil, func(rows *sql.Rows) error {
			var run int64
			err := rows.Scan(&run)
			if !held[run] {
				runs = append(runs, run)
			}
			return err
		})
	})
	return runs, err
}
