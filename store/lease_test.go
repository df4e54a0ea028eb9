package store

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/dbtest"
	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

func alert(t *sqldb.Timing)  { t.Poll = 10 * time.Millisecond }
func asleep(t *sqldb.Timing) { t.Poll = time.Hour }

func subRun(id, root string) shirabe.RunInfo {
	r := info(id)
	r.Parent, r.Root = root, root
	return r
}

func wantStop(t *testing.T, l shirabe.Lease, cause error) {
	t.Helper()
	eventually(t, "the holder is told to stop", func() bool { return l.Context().Err() != nil })
	wantError(t, context.Cause(l.Context()), cause)
}

func TestTakeOverFencesTheWholeRun(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		ctx, frozen, other := t.Context(), openStore(t, dsn, asleep), openStore(t, dsn)
		top, sub := create(t, frozen, info("a")), create(t, frozen, subRun("sub", "a"))
		exec(t, other, "UPDATE shirabe_leases SET expires = 0 WHERE run = (SELECT num FROM shirabe_runs WHERE id = 'a')")
		_, err := other.Claim(ctx, "a")
		wantError(t, err, shirabe.ErrBusy) // its sub-run is still held

		exec(t, other, "UPDATE shirabe_leases SET expires = 0")
		wantStatus(t, other, "a", shirabe.StatusInterrupted)
		taken, err := other.Claim(ctx, "a")
		check(t, err)
		wantError(t, top.Append(ctx, step(info("a"), 1)), shirabe.ErrBusy, "taken over")
		wantError(t, sub.Append(ctx, step(subRun("sub", "a"), 1)), shirabe.ErrBusy)

		check(t, frozen.parts().Leases.Poll(ctx))
		wantStop(t, top, shirabe.ErrBusy)
		top.Release()
		wantStatus(t, other, "a", shirabe.StatusRunning)
		check(t, taken.Append(ctx, step(info("a"), 1)))
	})
}

func TestSleeperKeepsARunThatNobodyTook(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		laptop, other := shortenLease(openStore(t, dsn, alert), 2*time.Second), openStore(t, dsn)
		l := create(t, laptop, info("a"))
		exec(t, other, "UPDATE shirabe_leases SET expires = 0")
		check(t, l.Append(t.Context(), step(info("a"), 1)))
		eventually(t, "the lease is renewed", func() bool {
			r, _ := other.Run(t.Context(), "a")
			return r.Status == shirabe.StatusRunning
		})
		check(t, l.Context().Err())
	})
}

func TestDeadHolder(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		ctx, s := t.Context(), openStore(t, dsn)
		shop, _ := newShop(t, s)
		c := startChild(t, "shop", dsn, shop.url, shop.dir, "tool note begun")
		c.waitFor(t, "tool note begun")
		id, err := s.Resolve(ctx, "last")
		check(t, err)
		_, err = shop.agent().Resume(ctx, id)
		wantError(t, err, shirabe.ErrBusy)

		check(t, c.Process.Kill())
		if runtime.GOOS != "linux" {
			_ = c.Wait() // only Linux shows that a process is a zombie
		}
		eventually(t, "the run shows as interrupted", func() bool {
			r, _ := s.Run(ctx, id)
			return r.Status == shirabe.StatusInterrupted
		})

		// The same process id on another host says nothing.
		exec(t, s, "UPDATE shirabe_leases SET host = 'elsewhere'")
		_, err = s.Claim(ctx, id)
		wantError(t, err, shirabe.ErrBusy)
		exec(t, s, "UPDATE shirabe_leases SET expires = 0")
		check(t, s.Cancel(ctx, id))
		wantStatus(t, s, id, shirabe.StatusCanceled)
		shop.wantFinish(t, id)
	})
}

func TestCancel(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		ctx, s := t.Context(), openStore(t, dsn)
		shop, srv := newShop(t, s)
		wantError(t, s.Cancel(ctx, "nobody"), shirabe.ErrNoRun)

		res, err := shop.start(ctx)
		wantError(t, err, shirabe.ErrWaiting)
		wantError(t, s.Cancel(ctx, res.SubRuns[0].ID), shirabe.ErrInvalid, res.ID)
		check(t, s.Cancel(ctx, res.ID))
		wantStatus(t, s, res.ID, shirabe.StatusCanceled)
		wantError(t, s.Cancel(ctx, res.ID), shirabe.ErrInvalid, "already ended")

		started, ended := make(chan string), make(chan error)
		slow := shirabe.NewTool("ledger", "Waits.", func(ctx context.Context, _ struct{}) (string, error) {
			started <- shirabe.CallFrom(ctx).RunID
			<-ctx.Done()
			return "", ctx.Err()
		}, shirabe.ReadOnly())
		agent, err := shirabe.New(shirabe.Config{System: "clerk", Tools: []shirabe.Tool{slow}, Journal: openStore(t, dsn, alert), BaseURL: srv.URL, APIKey: "dummy"})
		check(t, err)
		go func() {
			_, err := agent.Run(ctx, "Check.")
			ended <- err
		}()
		id := <-started
		check(t, s.Cancel(ctx, id))
		wantStatus(t, s, id, shirabe.StatusCanceled)
		wantError(t, <-ended, context.Canceled)
	})
}

func TestCancelOfAHolderThatDoesNotStop(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		s := openStore(t, dsn, alert, func(t *sqldb.Timing) { t.Release = 0 })
		holder := openStore(t, dsn, alert)
		l := create(t, holder, info("a"))
		wantError(t, s.Cancel(t.Context(), "a"), shirabe.ErrBusy, "asked to stop")
		wantStop(t, l, context.Canceled)

		l.Release()
		l, err := holder.Claim(t.Context(), "a")
		check(t, err)
		check(t, holder.parts().Leases.Poll(t.Context()))
		check(t, l.Context().Err()) // the request was for the last holder only
	})
}

func TestCloseGivesUpRuns(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		s := openStore(t, dsn)
		l := create(t, s, info("a"))
		check(t, s.Close())
		wantStop(t, l, shirabe.ErrJournal)
		wantError(t, l.Append(t.Context(), step(info("a"), 1)), shirabe.ErrBusy)
		if _, err := s.Runs(t.Context(), Filter{}); err == nil || errors.Is(err, ErrDamaged) {
			t.Errorf("a closed store gave %v", err)
		}
		_, err := openStore(t, dsn).Claim(t.Context(), "a")
		check(t, err)
	})
}

func TestKeeperRunsOnlyWhileLeasesAreHeld(t *testing.T) {
	keepers := func(want int) func() bool {
		return func() bool {
			stacks := make([]byte, 1<<20)
			return strings.Count(string(stacks[:runtime.Stack(stacks, true)]), "(*Leases).keepRenewing(") == want
		}
	}
	s := openStore(t, dbtest.SQLite(t))
	for _, id := range []string{"a", "b"} {
		eventually(t, "no keeper runs", keepers(0))
		first, second := create(t, s, info(id+"1")), create(t, s, info(id+"2"))
		eventually(t, "one keeper runs", keepers(1))
		first.Release()
		second.Release()
	}
}
