package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/dbtest"
	"github.com/shirabe-agent/shirabe/internal/fair"
	"github.com/shirabe-agent/shirabe/internal/storage"
)

// enqueue queues runs, each for the tenant that is the first letter of its id.
func enqueue(t *testing.T, s *Store, ids ...string) {
	t.Helper()
	for _, id := range ids {
		r := info(id)
		r.Owner = id[:1]
		enqueueRun(t, s, r)
	}
}

func enqueueRun(t *testing.T, s *Store, r shirabe.RunInfo) {
	t.Helper()
	r.Status = shirabe.StatusQueued
	check(t, s.parts().Queue.Enqueue(t.Context(), shirabe.StatusWaiting, func(ctx context.Context) error {
		l, err := s.Create(ctx, step(r, 0))
		if err == nil {
			l.Release()
		}
		return err
	}))
}

func take(t *testing.T, s *Store, n int, want string) []*storage.Assignment {
	t.Helper()
	assignments, err := s.parts().Queue.Take(t.Context(), fair.NewShares(n))
	check(t, err)
	var got []string
	for _, j := range assignments {
		got = append(got, j.RunID)
	}
	if strings.Join(got, " ") != want {
		t.Fatalf("took %q, want %q", got, want)
	}
	return assignments
}

func finish(t *testing.T, s *Store, j *storage.Assignment) error {
	t.Helper()
	l, err := s.Claim(j.Lend(t.Context()), j.RunID)
	check(t, err)
	defer l.Release()
	r := info(j.RunID)
	r.Status = shirabe.StatusDone
	return l.Append(t.Context(), step(r, 1))
}

func TestTakeIsFair(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		s, other := openStore(t, dsn), openStore(t, dsn)
		check(t, s.PutTenant(t.Context(), Tenant{Name: "a", MaxRunning: 2}))
		enqueue(t, s, "a1", "a2", "a3", "a4", "a5")
		check(t, finish(t, s, take(t, s, 1, "a1")[0]))

		// With one place, tenants take turns.
		enqueue(t, s, "b1", "b2", "b3", "b4", "b5")
		check(t, finish(t, s, take(t, s, 1, "b1")[0]))
		check(t, finish(t, s, take(t, s, 1, "a2")[0]))

		first := take(t, s, 2, "b2 a3")
		take(t, other, 10, "b3 a4 b4 b5")
		take(t, other, 10, "")
		check(t, finish(t, s, first[1]))
		take(t, other, 10, "a5")
	})
}

func TestTakePassesOverAHeldRun(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		s := openStore(t, dsn)
		enqueue(t, s, "a1", "a2")
		l, err := s.Claim(t.Context(), "a1")
		check(t, err)
		take(t, s, 3, "a2")
		check(t, l.Append(t.Context(), step(info("a1"), 1)))
		l.Release()
		take(t, s, 2, "a1")
	})
}

func TestReapFencesTheOldWorker(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		old, next := openStore(t, dsn, asleep), openStore(t, dsn)
		enqueue(t, old, "a1")
		stale := take(t, old, 1, "a1")[0]
		reap := func(s *Store, want ...string) {
			t.Helper()
			if got, err := s.parts().Queue.Reap(t.Context()); err != nil || !slices.Equal(got, want) {
				t.Fatalf("reaped %q, %v; want %q", got, err, want)
			}
		}
		reap(next)
		exec(t, next, "UPDATE shirabe_leases SET expires = 0")
		reap(old)
		reap(next, "a1")
		wantError(t, finish(t, old, stale), shirabe.ErrBusy)

		assignment := take(t, next, 1, "a1")[0]
		wantError(t, stale.HandBack(t.Context()), shirabe.ErrBusy)
		check(t, assignment.HandBack(t.Context()))
		assignment = take(t, next, 1, "a1")[0]
		if assignment.TakeOvers != 1 {
			t.Errorf("%d take-overs were counted, want 1", assignment.TakeOvers)
		}
		check(t, finish(t, next, assignment))
		reap(next)
	})
}

func TestStoppedRunIsFreeBeforeItIsReleased(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		s, other := openStore(t, dsn), openStore(t, dsn)
		enqueue(t, s, "a1")
		assignment := take(t, s, 1, "a1")[0]
		check(t, finish(t, s, assignment))
		_, err := other.Claim(t.Context(), "a1")
		check(t, err)
		assignment.Release()
		_, err = s.Claim(t.Context(), "a1")
		wantError(t, err, shirabe.ErrBusy)
	})
}

func TestStopsArePassedOnce(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		s := openStore(t, dsn)
		enqueue(t, s, "a1")
		check(t, finish(t, s, take(t, s, 1, "a1")[0]))
		failure := errors.New("not now")
		wantError(t, s.parts().Stops.Pass(t.Context(), func(context.Context, *sql.Tx, []storage.Stop) error { return failure }), failure)
		var got []storage.Stop
		for range 2 {
			check(t, s.parts().Stops.Pass(t.Context(), func(_ context.Context, _ *sql.Tx, stops []storage.Stop) error {
				got = append(got, stops...)
				return nil
			}))
		}
		if want := []storage.Stop{{RunID: "a1", Seq: 1, At: noon(1), Tenant: "a", Status: shirabe.StatusDone}}; !slices.Equal(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	})
}

func TestEntriesFrom(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		const total = storage.EntriesPerRead + 10
		s, long := openStore(t, dsn), step(info("a"), 0)
		for seq := 1; seq < total; seq++ {
			long.Entries = append(long.Entries, step(info("a"), seq).Entries...)
		}
		_, err := s.Create(t.Context(), long)
		check(t, err)
		for _, from := range []int{-1, 0, 3, total - 1, total, 1 << 40} {
			next := min(max(from, 0), total)
			for e, err := range s.EntriesFrom(t.Context(), "a", from) {
				check(t, err)
				if e.Seq != next {
					t.Fatalf("from %d: got entry %d, want %d", from, e.Seq, next)
				}
				next++
			}
			if next != total {
				t.Errorf("from %d: stopped at entry %d", from, next)
			}
		}
	})
}

func TestFrozenWorkerDoesNotKeepTheQueueLocked(t *testing.T) {
	t.Parallel()
	dsn := dbtest.Postgres(t)
	frozen, other := shortenLease(openStore(t, dsn), time.Second), openStore(t, dsn)
	enqueue(t, other, "a1")
	tx, err := frozen.db().Pool().BeginTx(t.Context(), nil)
	check(t, err)
	check(t, frozen.db().Lock(t.Context(), tx, "queue"))
	take(t, other, 1, "a1")
	wantError(t, tx.Commit(), nil)
}
