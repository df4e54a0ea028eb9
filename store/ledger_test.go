package store

import (
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/dbtest"
	"github.com/shirabe-agent/shirabe/internal/fair"
	"github.com/shirabe-agent/shirabe/internal/storage"
)

func wantMonth(t *testing.T, s *Store, want float64) {
	t.Helper()
	got, err := s.MonthSpend(t.Context(), "acme")
	check(t, err)
	if got != want {
		t.Fatalf("the month's spend is $%g, want $%g", got, want)
	}
}

func reserve(t *testing.T, l *storage.Ledger, least, most, want float64) {
	t.Helper()
	got, err := l.Reserve(t.Context(), least, most)
	check(t, err)
	if got != want {
		t.Fatalf("$%g was granted, want $%g", got, want)
	}
}

func expect(t *testing.T, l *storage.Ledger, least float64, want bool) {
	t.Helper()
	got, err := l.Expect(t.Context(), least)
	check(t, err)
	if got != want {
		t.Fatalf("expecting $%g gave %v, want %v", least, got, want)
	}
}

func cappedStore(t *testing.T, dsn string) *Store {
	s := openStore(t, dsn)
	check(t, s.PutTenant(t.Context(), Tenant{Name: "acme", MonthlyCap: 10}))
	return s
}

func TestTenants(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		s, want := cappedStore(t, dsn), Tenant{"acme", 2.5, 3, 4}
		check(t, s.PutTenant(t.Context(), want))
		for _, bad := range []Tenant{{Name: " "}, {Name: "a\x00"}, {Name: "a", MonthlyCap: math.NaN()}, {Name: "a", MonthlyCap: -1}, {Name: "a", MaxQueued: -1}} {
			wantError(t, s.PutTenant(t.Context(), bad), shirabe.ErrInvalid)
		}
		if all, err := s.Tenants(t.Context()); err != nil || len(all) != 1 || all[0] != want {
			t.Errorf("the tenants are %v, %v", all, err)
		}
		if got, err := s.Tenant(t.Context(), "営業部"); err != nil || got != (Tenant{Name: "営業部"}) {
			t.Errorf("an unknown tenant is %v, %v", got, err)
		}
	})
}

func TestLedgersShareOneCap(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		stores := []*Store{cappedStore(t, dsn), openStore(t, dsn)}
		var granted atomic.Int32
		var spending sync.WaitGroup
		for i := range 6 {
			l := stores[i%2].parts().Accounts.Ledger("acme")
			spending.Go(func() {
				for {
					if _, err := l.Reserve(t.Context(), 0.5, 0.5); err != nil {
						if !errors.Is(err, shirabe.ErrMaxCost) {
							t.Error(err)
						}
						return
					}
					granted.Add(1)
					if err := l.Settle(t.Context(), 0.5, 0.5); err != nil {
						t.Error(err)
					}
				}
			})
		}
		spending.Wait()
		if granted.Load() != 20 {
			t.Errorf("%d half dollars were granted of $10", granted.Load())
		}
		wantMonth(t, stores[0], 10)
	})
}

func TestLedgerOfADeadProcess(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		s := cappedStore(t, dsn)
		silent, other := s.parts().Accounts.Ledger("acme"), s.parts().Accounts.Ledger("acme")
		reserve(t, silent, 1, 8, 8)
		wantMonth(t, s, 0)

		expect(t, other, 5, true) // while it lives

		exec(t, s, "UPDATE shirabe_accounts SET expires = 0")
		wantMonth(t, s, 8)
		expect(t, other, 5, false)
		_, err := other.Reserve(t.Context(), 5, 5)
		wantError(t, err, shirabe.ErrMaxCost, "monthly cap of $10")

		// It was only frozen: its bill replaces what was written off.
		check(t, silent.Settle(t.Context(), 8, 1))
		wantMonth(t, s, 1)
		reserve(t, other, 5, 20, 9)
	})
}

func TestTakeOverReplacesADeadWorkersReservation(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		ctx, dead, next := t.Context(), cappedStore(t, dsn), openStore(t, dsn)
		run := info("a")
		run.Owner = "acme"
		enqueueRun(t, dead, run)
		assignments, err := dead.parts().Queue.Take(ctx, fair.NewShares(1))
		check(t, err)
		frozen := dead.parts().Accounts.Ledger("acme")
		_, err = frozen.Reserve(assignments[0].Lend(ctx), 8, 8)
		check(t, err)
		reserve(t, frozen, 1, 1, 1) // for work that is not queued
		exec(t, next, "UPDATE shirabe_leases SET expires = 0")
		exec(t, next, "UPDATE shirabe_accounts SET expires = 0")
		wantMonth(t, next, 9)

		_, err = next.parts().Queue.Reap(ctx)
		check(t, err)
		expect(t, next.parts().Accounts.Ledger("acme"), 5, true)
		l, err := next.Claim(ctx, "a")
		check(t, err)
		lost := step(run, 1)
		lost.Spend = &shirabe.Spend{Unconfirmed: 0.5}
		check(t, l.Append(ctx, lost))
		exec(t, next, "UPDATE shirabe_accounts SET expires = 0")
		wantMonth(t, next, 1.5)

		check(t, frozen.SettleApart(assignments[0].Lend(ctx), 8, 2, 0.25))
		check(t, frozen.Settle(ctx, 1, 0))
		if month, err := next.Month(ctx, "acme"); err != nil || month.Billed != 2 || month.Unconfirmed != 0.75 {
			t.Errorf("after the worker woke, the month is %+v, %v", month, err)
		}
		reserve(t, next.parts().Accounts.Ledger("acme"), 1, 20, 7.25)
	})
}

func TestLedgersDoNotWaitForEachOther(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		s := cappedStore(t, dsn)
		a, b := s.parts().Accounts.Ledger("acme"), s.parts().Accounts.Ledger("acme")
		reserve(t, a, 4, 4, 4)
		reserve(t, b, 4, 4, 4)
		expect(t, a, 7, false) // not even with all of b's
		expect(t, a, 5, true)
		expect(t, b, 5, false)
		check(t, a.Settle(t.Context(), 1, 0))
		expect(t, b, 5, true)
	})
}

func TestLedgerMakesALostWriteGood(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		s := cappedStore(t, dsn)
		l := s.parts().Accounts.Ledger("acme")
		reserve(t, l, 4, 4, 4)
		exec(t, s, "ALTER TABLE shirabe_accounts RENAME TO away")
		wantError(t, l.Settle(t.Context(), 4, 3), nil)
		_, err := l.Reserve(t.Context(), 1, 1)
		wantError(t, err, shirabe.ErrJournal)
		exec(t, s, "ALTER TABLE away RENAME TO shirabe_accounts")
		check(t, l.Sync(t.Context()))
		wantMonth(t, s, 3)
		reserve(t, s.parts().Accounts.Ledger("acme"), 1, 10, 7)
	})
}

func TestLedgerTurnsTheMonth(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		s := cappedStore(t, dsn)
		dead, l := s.parts().Accounts.Ledger("acme"), s.parts().Accounts.Ledger("acme")
		reserve(t, dead, 3, 3, 3)
		reserve(t, l, 7, 7, 7)
		check(t, l.Settle(t.Context(), 5, 5))
		l.Now = func() time.Time { return time.Now().AddDate(0, 0, 32) }
		reserve(t, l, 1, 10, 8) // only the $2 that it still holds carries over
	})
}
