package store

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/dbtest"
)

// noteIntent is the write that comes just before the shop's first side effect.
const noteIntent = "lead write 7 before"

// wantStoppedBeforeNote requires a run that stopped at noteIntent, and resumes it.
func wantStoppedBeforeNote(t *testing.T, shop shop, s *Store) {
	t.Helper()
	id, err := s.Resolve(t.Context(), "last")
	check(t, err)
	res, err := shirabe.ReadResult(t.Context(), s, id)
	check(t, err)
	var outcomes []shirabe.Outcome
	for _, c := range res.ToolCalls {
		outcomes = append(outcomes, c.Outcome)
	}
	if fmt.Sprint(outcomes) != "[ran ran ran not_started]" || shop.effects("note") != 0 {
		t.Fatalf("the calls are %v, and the note was written %d times", outcomes, shop.effects("note"))
	}
	wantStatus(t, s, id, shirabe.StatusInterrupted)
	shop.journal = s
	shop.wantFinish(t, id)
}

func TestFileSizeLimit(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no limit on file size")
	}
	path := dbtest.SQLite(t)
	shop, _ := newShop(t, nil)
	c := startChild(t, "fill", path, shop.url, shop.dir, noteIntent)
	c.waitFor(t, "check that the disk has room")
	wantError(t, c.Wait(), nil)
	wantStoppedBeforeNote(t, shop, openStore(t, path))
}

// TestFullDatabase gives the run one more page each time that it fills them.
func TestFullDatabase(t *testing.T) {
	t.Parallel()
	path := dbtest.SQLite(t)
	s := openStore(t, path)
	shop, _ := newShop(t, s)
	var pages, stops int
	exec(t, s, "VACUUM") // the migrations have left free pages
	check(t, s.db().Pool().QueryRow("PRAGMA page_count").Scan(&pages))
	for id := ""; ; stops++ {
		exec(t, s, fmt.Sprint("PRAGMA max_page_count = ", pages+stops))
		_, err := shop.finish(t.Context(), id)
		runs, listErr := s.Runs(t.Context(), Filter{})
		check(t, listErr)
		id = ids(runs)
		if err == nil {
			shop.wantFinish(t, id)
			break
		}
		wantError(t, err, nil, path, "disk is full")
	}
	if stops < 2 {
		t.Errorf("the run stopped %d times, want several", stops)
	}
}

func TestLostDatabase(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"cut", "mute"} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			dsn := dbtest.Postgres(t)
			openStore(t, dsn)
			p := dbtest.NewProxy(t, dsn)
			fault := map[string]*atomic.Bool{"cut": &p.Cut, "mute": &p.Mute}[how]
			s := openStore(t, p.DSN, asleep)
			patient := s.db().Timing
			shop, _ := newShop(t, &watched{Journal: s, at: func(point string) error {
				if point == noteIntent { // time is short only while nothing can answer
					s.db().Timing.Call, s.db().Timing.Release = 200*time.Millisecond, 200*time.Millisecond
					fault.Store(true)
				}
				return nil
			}})
			res, err := shop.start(t.Context())
			wantError(t, err, shirabe.ErrJournal, "PostgreSQL at 127.0.0.1")
			if res.ID == "" || res.Status != shirabe.StatusFailed || errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("run %q is %s with %v", res.ID, res.Status, err)
			}
			s.db().Timing.Call, s.db().Timing.Release = patient.Call, patient.Release
			fault.Store(false)
			wantStoppedBeforeNote(t, shop, s)
		})
	}
}

func TestHolderStopsWhenItCannotRenew(t *testing.T) {
	t.Parallel()
	p := dbtest.NewProxy(t, dbtest.Postgres(t))
	l := create(t, shortenLease(openStore(t, p.DSN, alert), time.Second), info("a"))
	p.Cut.Store(true)
	wantStop(t, l, shirabe.ErrJournal)
}

func TestLockedDatabaseDoesNotHang(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		other := openStore(t, dsn)
		create(t, other, info("a")).Release()
		s := openStore(t, dsn)
		s.db().Timing.Call = 100 * time.Millisecond
		tx, err := other.db().Pool().BeginTx(t.Context(), nil)
		check(t, err)
		_, err = tx.Exec("UPDATE shirabe_runs SET turns = 1")
		check(t, err)
		_, err = s.Claim(t.Context(), "a")
		wantError(t, err, nil, "no answer within 100ms")
		check(t, tx.Rollback())
	})
}
