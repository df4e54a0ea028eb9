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

func TestBriefDeletionDoesNotRewriteALargeFile(t *testing.T) {
	t.Parallel()
	path := dbtest.SQLite(t)
	s := openStore(t, path)
	// A rewrite leaves no free pages.
	freePagesAfter := func(id string, size int) (free int) {
		create(t, s, info(id)).Release()
		u, err := s.parts().Uploads.Add(t.Context(), "acme", storage.NewDocument{Name: "a", Content: append(make([]byte, size), "秘密の文書"...)}, 2*storage.MaxBriefRewrite)
		check(t, err)
		check(t, s.parts().Uploads.Use(t.Context(), id, []storage.Upload{{ID: u.ID}}))
		check(t, s.parts().Eraser.DeleteBriefly(t.Context(), "", id))
		if strings.Contains(string(append(readFile(t, path), readFile(t, path+"-wal")...)), "秘密の文書") {
			t.Errorf("the document of run %s is still in the files", id)
		}
		check(t, s.db().Pool().QueryRow("PRAGMA freelist_count").Scan(&free))
		return free
	}
	if small, large := freePagesAfter("small", 1<<20), freePagesAfter("large", storage.MaxBriefRewrite); small > 0 || large == 0 {
		t.Errorf("%d pages are free in a small file, and %d in a large one; want only the small one rewritten", small, large)
	}
}
