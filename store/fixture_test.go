package store

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/dbtest"
	"github.com/shirabe-agent/shirabe/internal/storage/storagetest"
)

var newFixture = flag.String("fixture", "", "write a database of this version to this `path`, which must not exist")

// fixtureRuns are the shop's runs in each fixture, by owner.
var fixtureRuns = []struct {
	owner   string
	status  shirabe.Status
	pending string
	effects []string // that had happened
}{
	{"finished", shirabe.StatusDone, "", []string{"note", "ship", "refund"}},
	{"waiting", shirabe.StatusWaiting, "refund", []string{"note", "ship"}},
	{"sub-agent waiting", shirabe.StatusWaiting, "ship", []string{"note"}},
	{"limit", shirabe.StatusLimit, "", []string{"note"}},
	{"interrupted", shirabe.StatusInterrupted, "note", []string{"note"}},
}

// TestFixtures resumes the runs that earlier versions stored. Add a fixture when
// the format changes, and never replace a released one.
func TestFixtures(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"v2", "v3", "v4"} {
		t.Run(format, func(t *testing.T) {
			dbtest.OnEach(t, func(t *testing.T, dsn string) { resumeFixtureRuns(t, openFixture(t, format, dsn)) })
		})
	}
}

// openFixture opens a copy of a fixture at dsn.
func openFixture(t *testing.T, name, dsn string) *Store {
	t.Helper()
	storagetest.Restore(t, filepath.Join("testdata", name+".sqlite"), dsn)
	return openStore(t, dsn)
}

// The fixture has a tenant's cancelled run and a finished one. Format 2 had counted
// the whole reservation of the cancelled request as spent.
func TestFormat2GetsItsUnconfirmedFigure(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		const billed, unconfirmed = 0.0131696, 1.842069
		s := openFixture(t, "v2-tenant", dsn)
		runs, err := s.Runs(t.Context(), Filter{Status: shirabe.StatusCanceled})
		check(t, err)
		res, err := shirabe.ReadResult(t.Context(), s, runs[0].ID)
		check(t, err)
		rows, err := s.Costs(t.Context(), CostQuery{})
		check(t, err)
		var month Month
		month.Billed, month.Unconfirmed, err = s.parts().Accounts.Spent(t.Context(), "acme", res.Created)
		check(t, err)
		for where, got := range map[string]float64{"run": res.Unconfirmed, "listing": runs[0].Unconfirmed, "costs": rows[0].Unconfirmed, "month": month.Unconfirmed} {
			if !sameDollars(got, unconfirmed) {
				t.Errorf("the %s has $%v unconfirmed, want $%v", where, got, unconfirmed)
			}
		}
		if !sameDollars(month.Billed, billed) || !sameDollars(rows[0].Cost, billed) {
			t.Errorf("the month is %+v and the costs are %+v, want $%v billed", month, rows, billed)
		}
	})
}

func resumeFixtureRuns(t *testing.T, s *Store) {
	for _, tt := range fixtureRuns {
		t.Run(tt.owner, func(t *testing.T) {
			runs, err := s.Runs(t.Context(), Filter{Owner: tt.owner, Status: tt.status, Search: "返金"})
			check(t, err)
			if len(runs) != 1 {
				t.Fatalf("%d runs are %s, want 1", len(runs), tt.status)
			}
			shop, srv := newShop(t, s)
			for _, name := range tt.effects {
				check(t, os.WriteFile(filepath.Join(shop.dir, name), []byte("x"), 0o600))
			}
			if tt.status == shirabe.StatusLimit {
				res, err := shop.agent().Resume(t.Context(), runs[0].ID)
				wantError(t, err, shirabe.ErrMaxTurns)
				if res.Text != "Unfinished." {
					t.Errorf("the work so far is %q", res.Text)
				}
			} else if tt.pending != "" {
				res, err := shop.agent().Resume(t.Context(), runs[0].ID)
				wantError(t, err, shirabe.ErrWaiting)
				if res.Pending[0].Name != tt.pending {
					t.Errorf("the run waits on %+v, want %s", res.Pending, tt.pending)
				}
			}
			res := shop.wantFinish(t, runs[0].ID, shirabe.WithLimits(shirabe.Limits{MaxTurns: 10}))
			srv.Close()
			if !sameDollars(res.Cost, runs[0].Cost+srv.Bill().Dollars) {
				t.Errorf("the run cost $%v, after $%v stored and $%v billed", res.Cost, runs[0].Cost, srv.Bill().Dollars)
			}
		})
	}
}

func TestWriteFixture(t *testing.T) {
	if *newFixture == "" {
		t.Skip("only with -fixture")
	}
	ctx, path := t.Context(), dbtest.SQLite(t)
	s := openStore(t, path)
	shop, _ := newShop(t, s)

	_, err := shop.finish(ctx, "", shirabe.WithOwner("finished"))
	check(t, err)
	res, err := shop.start(ctx, shirabe.WithOwner("waiting"))
	wantError(t, err, shirabe.ErrWaiting)
	check(t, shirabe.Decide(ctx, s, res.ID, shirabe.Decision{CallID: res.Pending[0].ID, Approve: true}))
	_, err = shop.agent().Resume(ctx, res.ID)
	wantError(t, err, shirabe.ErrWaiting)
	_, err = shop.start(ctx, shirabe.WithOwner("sub-agent waiting"))
	wantError(t, err, shirabe.ErrWaiting)
	_, err = shop.start(ctx, shirabe.WithOwner("limit"), shirabe.WithLimits(shirabe.Limits{MaxTurns: 2}))
	wantError(t, err, shirabe.ErrMaxTurns)
	shop.journal = &watched{Journal: s, at: func(point string) error {
		if point == "lead write 8 before" { // the note's result
			return errors.New("interrupted")
		}
		return nil
	}}
	_, err = shop.start(ctx, shirabe.WithOwner("interrupted"))
	wantError(t, err, shirabe.ErrJournal)
	writeFixtureDocuments(t, s)
	check(t, s.db().Scrub(ctx)) // of this host's name
	check(t, s.Close())

	f, err := os.OpenFile(*newFixture, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	check(t, err)
	_, err = f.Write(readFile(t, path))
	check(t, errors.Join(err, f.Close()))
}
