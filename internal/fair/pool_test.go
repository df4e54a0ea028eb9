package fair

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func take(t *testing.T, pool *Pool, owner string) *Place {
	t.Helper()
	place, err := pool.Take(WithOwner(t.Context(), owner))
	if err != nil {
		t.Fatal(err)
	}
	return place
}

// A line is work that waits for a pool. Each piece is named by its owner's letter and a digit.
type line struct {
	served chan string
	done   chan struct{}
}

func queueUp(t *testing.T, pool *Pool, names string) line {
	l := line{served: make(chan string, len(names)), done: make(chan struct{})}
	for name := range strings.FieldsSeq(names) {
		go func() {
			err := pool.Do(WithOwner(t.Context(), name[:1]), func() error {
				l.served <- name
				<-l.done
				return nil
			})
			if err != nil {
				t.Error(err)
			}
		}()
		synctest.Wait()
	}
	return l
}

// order lets one piece of work end after another, and returns them as they were served.
func (l line) order() string {
	var names []string
	for synctest.Wait(); len(l.served) > 0; synctest.Wait() {
		names = append(names, <-l.served)
		l.done <- struct{}{}
	}
	return strings.Join(names, " ")
}

func TestOwnersTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		got := queueUp(t, NewPool(1, 0), "a1 a2 a3 a4 b1 b2 c1").order()
		if want := "a1 b1 c1 a2 b2 a3 a4"; got != want {
			t.Errorf("served %s, want %s", got, want)
		}
	})
}

func TestWhoeverHoldsFewestGoesFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := NewPool(2, 0)
		defer take(t, pool, "a").Release()
		got := queueUp(t, pool, "a1 a2 b1 b2 b3").order()
		if want := "a1 b1 b2 b3 a2"; got != want {
			t.Errorf("served %s, want %s", got, want)
		}
	})
}

func TestSparePlacesAreForThoseWhoHoldNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := NewPool(2, 1)
		l := queueUp(t, pool, "a1 a2 a3 b1 b2 c1")
		if len(l.served) != 3 || pool.Waiting() != 3 {
			t.Errorf("%d are served and %d wait, want 3 and 3", len(l.served), pool.Waiting())
		}
		if got := l.order(); !strings.HasPrefix(got, "a1 a2 b1 c1") {
			t.Errorf("served %s, want b1 at once and c1 next", got)
		}
	})
}

func TestWanted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := NewPool(1, 0)
		place := take(t, pool, "a")
		own := queueUp(t, pool, "a1")
		if place.Wanted() {
			t.Error("a place is wanted by its own owner")
		}
		other := queueUp(t, pool, "b1")
		if !place.Wanted() {
			t.Error("a place is not wanted by an owner who holds none")
		}
		if _, ok := pool.TryTake(t.Context()); ok {
			t.Error("TryTake took a place from a full pool")
		}
		place.Release()
		place.Release()
		if got := other.order() + " " + own.order(); got != "b1 a1" {
			t.Errorf("served %s", got)
		}
	})
}

func TestNoPlaceIsLostOrHeldTwice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := NewPool(3, 2)
		holders := make([]atomic.Int32, pool.Size())
		random := rand.New(rand.NewPCG(1, 2))
		var all sync.WaitGroup
		for range 1000 {
			ctx := WithOwner(t.Context(), string(rune('a'+random.IntN(7))))
			patience := time.Duration(random.IntN(100)) * time.Second
			all.Go(func() {
				ctx, cancel := context.WithTimeout(ctx, patience)
				defer cancel()
				place, err := pool.Take(ctx)
				if err != nil {
					if !errors.Is(err, context.DeadlineExceeded) {
						t.Error(err)
					}
					return
				}
				if holders[place.Number()].Add(1) > 1 {
					t.Errorf("place %d is held twice", place.Number())
				}
				time.Sleep(time.Second)
				holders[place.Number()].Add(-1)
				place.Release()
			})
		}
		all.Wait()
		if pool.held != 0 || len(pool.owners) != 0 {
			t.Errorf("%d places and %d owners are left", pool.held, len(pool.owners))
		}
	})
}
