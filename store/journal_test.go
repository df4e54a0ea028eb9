package store

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/dbtest"
	"github.com/shirabe-agent/shirabe/internal/storage"
)

// TestConformance holds every journal to the contract of shirabe.Journal.
func TestConformance(t *testing.T) {
	t.Parallel()
	for name, newJournal := range map[string]func(*testing.T) shirabe.Journal{
		"memory":   func(*testing.T) shirabe.Journal { return shirabe.NewMemoryJournal() },
		"sqlite":   func(t *testing.T) shirabe.Journal { return openStore(t, dbtest.SQLite(t)) },
		"postgres": func(t *testing.T) shirabe.Journal { return openStore(t, dbtest.Postgres(t)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := newJournal(t)
			t.Run("bytes come back exactly", func(t *testing.T) { conformBytes(t, j) })
			t.Run("unknown runs", func(t *testing.T) { conformUnknown(t, j) })
			t.Run("one holder", func(t *testing.T) { conformOneHolder(t, j) })
			t.Run("racing claims", func(t *testing.T) { conformRace(t, j) })
			t.Run("reading while appending", func(t *testing.T) { conformLongRun(t, j) })
		})
	}
}

func conformBytes(t *testing.T, j shirabe.Journal) {
	r := info("bytes")
	r.Task, r.Owner, r.Reason = "nul \x00 bad \xff"+strings.Repeat("ﷺ", 300), "\x00", "\xfe"
	var want []shirabe.Entry
	for i, text := range []string{"", `{"b":1.0, "a":"\u0000"}`, "\x00\xff\xfe", "経費精算", strings.Repeat("long ", 400_000)} {
		want = append(want, shirabe.Entry{Seq: i, At: noon(1).Add(time.Duration(i) * time.Millisecond), Kind: "kind", Data: text, Body: text})
	}
	l, err := j.Create(t.Context(), shirabe.Commit{Run: r, Entries: want[:2]})
	check(t, err)
	defer l.Release()
	check(t, l.Append(t.Context(), shirabe.Commit{Run: r, Entries: want[2:], Sync: true, Spend: &shirabe.Spend{Cost: 1}}))
	if got := entries(t, j, r.ID); !slices.Equal(got, want) {
		t.Errorf("got %.200q, want %.200q", fmt.Sprint(got), fmt.Sprint(want))
	}
}

func conformUnknown(t *testing.T, j shirabe.Journal) {
	for _, id := range []string{"nobody", "", "\x00\xff"} {
		_, err := j.Claim(t.Context(), id)
		wantError(t, err, shirabe.ErrNoRun)
		err = nil
		for _, err = range j.Entries(t.Context(), id) {
			continue
		}
		wantError(t, err, shirabe.ErrNoRun)
	}
}

func conformOneHolder(t *testing.T, j shirabe.Journal) {
	ctx, r := t.Context(), info("held")
	first := create(t, j, r)
	_, err := j.Create(ctx, step(r, 0))
	wantError(t, err, shirabe.ErrBusy)
	_, err = j.Claim(ctx, r.ID)
	wantError(t, err, shirabe.ErrBusy)
	check(t, first.Context().Err())
	check(t, first.Append(ctx, step(r, 1)))

	first.Release()
	wantError(t, first.Append(ctx, step(r, 2)), shirabe.ErrBusy)
	_, err = j.Create(ctx, step(r, 0))
	wantError(t, err, shirabe.ErrBusy)
	second, err := j.Claim(ctx, r.ID)
	check(t, err)
	defer second.Release()
	first.Release()
	_, err = j.Claim(ctx, r.ID)
	wantError(t, err, shirabe.ErrBusy)
	check(t, second.Append(ctx, step(r, 2)))
	if n := len(entries(t, j, r.ID)); n != 3 {
		t.Errorf("got %d entries, want 3", n)
	}
}

func conformRace(t *testing.T, j shirabe.Journal) {
	create(t, j, info("raced")).Release()
	var wg sync.WaitGroup
	var won atomic.Int32
	for range 16 {
		wg.Go(func() {
			if _, err := j.Claim(t.Context(), "raced"); err == nil {
				won.Add(1)
			} else if !errors.Is(err, shirabe.ErrBusy) {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if won.Load() != 1 {
		t.Errorf("%d claims won, want 1", won.Load())
	}
}

func conformLongRun(t *testing.T, j shirabe.Journal) {
	const stored = 2*storage.EntriesPerRead + 1
	r := info("long")
	c := shirabe.Commit{Run: r}
	for seq := range stored {
		c.Entries = append(c.Entries, step(r, seq).Entries...)
	}
	l, err := j.Create(t.Context(), c)
	check(t, err)
	defer l.Release()
	var got []shirabe.Entry
	for e, err := range j.Entries(t.Context(), r.ID) {
		check(t, err)
		if e.Seq == 0 {
			check(t, l.Append(t.Context(), step(r, stored)))
		}
		got = append(got, e)
	}
	if !slices.Equal(got, c.Entries) {
		t.Errorf("got %d entries, want the %d that were there at the start", len(got), stored)
	}
	for range j.Entries(t.Context(), r.ID) {
		break // an iterator that went on would panic
	}
}

func TestAppendIsAllOrNothing(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		s, r := openStore(t, dsn), info("a")
		l := create(t, s, r)
		r.Status = shirabe.StatusDone
		twice := step(r, 1)
		twice.Entries = append(twice.Entries, twice.Entries...)
		wantError(t, l.Append(t.Context(), twice), nil)
		wantError(t, l.Append(t.Context(), step(r, 2)), nil, "entry 2 cannot follow")
		wantStatus(t, s, "a", shirabe.StatusRunning)
		check(t, l.Append(t.Context(), step(r, 1)))
		wantStatus(t, s, "a", shirabe.StatusDone)
	})
}

func TestLostEntriesAreReported(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		s := openStore(t, dsn)
		check(t, create(t, s, info("a")).Append(t.Context(), step(info("a"), 1)))
		exec(t, s, "DELETE FROM shirabe_entries WHERE seq = 1")
		_, err := shirabe.ReadResult(t.Context(), s, "a")
		wantError(t, err, ErrDamaged)
	})
}
