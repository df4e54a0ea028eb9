package store

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/dbtest"
	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

func TestDelete(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		s := openStore(t, dsn)
		held := seed(t, s)
		for _, tt := range []struct {
			sel     Selection
			err     error
			deleted int
			left    string
		}{
			{Selection{}, shirabe.ErrInvalid, 0, "dd1 cc1 bb1 aa2 aa1"},
			{Selection{ID: "aa"}, shirabe.ErrNoRun, 0, "dd1 cc1 bb1 aa2 aa1"},
			{Selection{ID: "bbsub"}, shirabe.ErrInvalid, 0, "dd1 cc1 bb1 aa2 aa1"},
			{Selection{ID: "dd1"}, shirabe.ErrBusy, 0, "dd1 cc1 bb1 aa2 aa1"},
			{Selection{Before: noon(20)}, shirabe.ErrBusy, 0, "dd1 cc1 bb1 aa2 aa1"},
			{Selection{ID: "aa1", Owner: "lee"}, nil, 0, "dd1 cc1 bb1 aa2 aa1"},
			{Selection{ID: "bb1"}, nil, 1, "dd1 cc1 aa2 aa1"},
			{Selection{Owner: "kim"}, nil, 2, "dd1 cc1"},
			{Selection{Before: noon(4)}, nil, 0, "dd1 cc1"},
			{Selection{Before: noon(5)}, nil, 1, "dd1"},
		} {
			n, err := s.Delete(t.Context(), tt.sel)
			if tt.err != nil {
				wantError(t, err, tt.err)
			} else {
				check(t, err)
			}
			left, err := s.Runs(t.Context(), Filter{})
			check(t, err)
			if n != tt.deleted || ids(left) != tt.left {
				t.Fatalf("%+v deleted %d and left %q, want %d and %q", tt.sel, n, ids(left), tt.deleted, tt.left)
			}
		}
		check(t, held.Append(t.Context(), step(info("dd1"), 1)))
	})
}

func TestDeleteLeavesNoRows(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		s := openStore(t, dsn, asleep)
		shop, _ := newShop(t, s)
		res, err := shop.start(t.Context(), shirabe.WithOwner("kim"))
		wantError(t, err, shirabe.ErrWaiting)
		stale, err := s.Claim(t.Context(), res.ID)
		check(t, err)
		const runsPerDelete = 200
		for i := range runsPerDelete {
			r := info(fmt.Sprint(i))
			r.Owner = "kim"
			create(t, s, r)
		}
		exec(t, s, "UPDATE shirabe_leases SET expires = 0")

		n, err := s.Delete(t.Context(), Selection{Owner: "kim"})
		check(t, err)
		if n != runsPerDelete+1 {
			t.Errorf("deleted %d runs, want %d", n, runsPerDelete+1)
		}
		for _, table := range []string{"runs", "entries", "spend", "leases"} {
			check(t, s.db().Pool().QueryRow("SELECT count(*) FROM shirabe_"+table).Scan(&n))
			if n > 0 {
				t.Errorf("%d rows are left in %s", n, table)
			}
		}
		// Neither the old holder nor its sub-agents can bring anything back.
		wantError(t, stale.Append(t.Context(), step(info(res.ID), 1)), shirabe.ErrBusy)
		_, err = s.Create(t.Context(), step(subRun("late", res.ID), 0))
		wantError(t, err, nil)
	})
}

// TestDeletedTextLeavesTheFile mixes three owners' runs on the same pages, so
// that each deletion moves the rows of the others.
func TestDeletedTextLeavesTheFile(t *testing.T) {
	t.Parallel()
	path := dbtest.SQLite(t)
	s, bystander := openStore(t, path), openStore(t, path)
	random := rand.New(rand.NewPCG(1, 2))
	const owners = 3
	for i := range 600 {
		r := info(fmt.Sprint(i))
		r.Owner, r.Created = strconv.Itoa(random.IntN(owners)), noon(random.IntN(1000))
		r.Task = strings.Repeat("秘密"+r.Owner, 1<<random.IntN(10))
		create(t, s, r).Release()
	}
	create(t, bystander, info("live"))
	for owner := range owners {
		found := func() int {
			return len(regexp.MustCompile(fmt.Sprint("秘密", owner)).FindAll(append(readFile(t, path), readFile(t, path+"-wal")...), -1))
		}
		before := found()
		_, err := s.Delete(t.Context(), Selection{Owner: strconv.Itoa(owner)})
		check(t, err)
		if before == 0 || found() > 0 {
			t.Errorf("owner %d's text was in the files %d times, and now %d", owner, before, found())
		}
	}
	wantStatus(t, bystander, "live", shirabe.StatusRunning)
}

// TestBriefDeletionLeavesNoTrace mixes runs as TestDeletedTextLeavesTheFile does.
func TestBriefDeletionLeavesNoTrace(t *testing.T) {
	t.Parallel()
	for name, pages := range map[string]int{"at once in a small file": 1, "later in a large one": sqldb.MaxBriefWipe} {
		t.Run(name, func(t *testing.T) {
			if pages > 1 && testing.Short() {
				t.Skip("it writes 32 MiB")
			}
			ctx, path := t.Context(), dbtest.SQLite(t)
			s := openStore(t, path)
			check(t, s.db().Exec(ctx, `CREATE TABLE filler AS
				WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < $1) SELECT zeroblob(3000) FROM n`, pages))
			random := rand.New(rand.NewPCG(1, 2))
			for i := range 600 {
				r := info(fmt.Sprint(i))
				r.Owner, r.Created = strconv.Itoa(random.IntN(3)), noon(random.IntN(1000))
				r.Task = strings.Repeat("秘密"+r.Owner, 1<<random.IntN(10))
				create(t, s, r).Release()
			}
			content := append(make([]byte, 3<<20), "秘密0"...)
			upload, err := s.parts().Uploads.Add(ctx, "0", storage.NewDocument{Name: "秘密0", Content: content}, 1<<30)
			check(t, err)
			runs, err := s.Runs(ctx, Filter{Owner: "0", Limit: 1})
			check(t, err)
			useUpload(t, s, runs[0].ID, upload)
			traces := func() int {
				return strings.Count(string(append(readFile(t, path), readFile(t, path+"-wal")...)), "秘密0")
			}

			check(t, s.db().Exec(ctx, "DELETE FROM shirabe_runs WHERE owner = '0' AND id != $1", runs[0].ID))
			check(t, s.parts().Eraser.DeleteBriefly(ctx, "0", runs[0].ID))
			if left := traces(); left > 0 != (pages > 1) {
				t.Errorf("%d traces are left after the deletion", left)
			}
			check(t, s.db().WipeIfDue(ctx))
			var verdict string
			var due int
			check(t, s.db().Pool().QueryRow("SELECT integrity_check, user_version FROM pragma_integrity_check, pragma_user_version").Scan(&verdict, &due))
			if left := traces(); left > 0 || due > 0 || verdict != "ok" {
				t.Errorf("%d traces are left, %d wipes are due, and the file is %s", left, due, verdict)
			}
		})
	}
}
