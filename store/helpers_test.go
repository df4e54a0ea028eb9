package store

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantError requires err to match target, if given, and to contain each of words.
func wantError(t testing.TB, err, target error, words ...string) {
	t.Helper()
	if err == nil || target != nil && !errors.Is(err, target) {
		t.Fatalf("got the error %v, want %v %q", err, target, words)
	}
	for _, w := range words {
		if !strings.Contains(err.Error(), w) {
			t.Errorf("the error %q lacks %q", err, w)
		}
	}
}

// patientTiming lets nothing run out on a slow machine. A test that wants a lease
// to have run out says so in the database.
func patientTiming() sqldb.Timing {
	t := sqldb.DefaultTiming()
	t.Call, t.Lease, t.Release = 5*time.Minute, time.Hour, 5*time.Minute
	return t
}

func openStore(t testing.TB, dsn string, changes ...func(*sqldb.Timing)) *Store {
	t.Helper()
	times := patientTiming()
	for _, change := range changes {
		change(&times)
	}
	s, err := open(t.Context(), dsn, times)
	check(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

// shortenLease is for an open store. PostgreSQL takes a connection's limit on
// silence from the lease, and would cut the migration off on a slow machine.
func shortenLease(s *Store, lease time.Duration) *Store {
	s.db().Timing.Lease = lease
	return s
}

func exec(t testing.TB, s *Store, query string) {
	t.Helper()
	_, err := s.db().Pool().ExecContext(t.Context(), query)
	check(t, err)
}

func noon(day int) time.Time { return time.Date(2026, 3, day, 12, 0, 0, 0, time.UTC) }

func info(id string) shirabe.RunInfo {
	return shirabe.RunInfo{ID: id, Root: id, Model: "m", Status: shirabe.StatusRunning, Created: noon(1), Updated: noon(1)}
}

// step is a commit of one entry.
func step(r shirabe.RunInfo, seq int) shirabe.Commit {
	return shirabe.Commit{Run: r, Entries: []shirabe.Entry{{Seq: seq, At: r.Updated, Kind: "step", Data: "{}", Body: fmt.Sprint(r.Task, seq)}}}
}

func create(t testing.TB, j shirabe.Journal, r shirabe.RunInfo) shirabe.Lease {
	t.Helper()
	l, err := j.Create(t.Context(), step(r, 0))
	check(t, err)
	return l
}

func entries(t testing.TB, j shirabe.Journal, id string) (all []shirabe.Entry) {
	t.Helper()
	for e, err := range j.Entries(t.Context(), id) {
		check(t, err)
		all = append(all, e)
	}
	return all
}

func wantStatus(t testing.TB, s *Store, id string, want shirabe.Status) {
	t.Helper()
	r, err := s.Run(t.Context(), id)
	check(t, err)
	if r.Status != want {
		t.Fatalf("run %s is %s, want %s", id, r.Status, want)
	}
}

func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func ids(runs []shirabe.RunInfo) string {
	var list []string
	for _, r := range runs {
		list = append(list, r.ID)
	}
	return strings.Join(list, " ")
}
