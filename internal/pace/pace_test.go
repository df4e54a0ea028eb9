package pace_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shirabe-agent/shirabe/internal/fair"
	"github.com/shirabe-agent/shirabe/internal/pace"
)

// These tests run on a simulated clock, so their times are exact.

func limit(name string, perMinute, remaining int) http.Header {
	h := http.Header{}
	h.Set("anthropic-ratelimit-"+name+"-limit", fmt.Sprint(perMinute))
	h.Set("anthropic-ratelimit-"+name+"-remaining", fmt.Sprint(remaining))
	return h
}

func send(t *testing.T, l *pace.Limiter, input int, h http.Header, output int) {
	ticket, err := l.Wait(t.Context(), pace.Fresh, input)
	if err != nil {
		t.Fatal(err)
	}
	ticket.Heard(h, true)
	ticket.Done(output)
}

func TestPacesByEachLimit(t *testing.T) {
	for name, tt := range map[string]struct {
		first         http.Header
		input, output int
		want          time.Duration
	}{
		"no headers": {http.Header{}, 1000, 1000, 0},
		"requests":   {limit("requests", 60, 4), 0, 0, 6 * time.Second},
		"input":      {limit("input-tokens", 60_000, 4000), 1000, 0, 6 * time.Second},
		"output":     {limit("output-tokens", 60_000, 5000), 0, 1000, 6 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				l, began := new(pace.Limiter), time.Now()
				send(t, l, tt.input, tt.first, tt.output)
				for range 10 {
					send(t, l, tt.input, http.Header{}, tt.output)
				}
				if took := time.Since(began).Round(time.Second); took != tt.want {
					t.Errorf("ten more requests took %v, want %v", took, tt.want)
				}
			})
		})
	}
}

func TestColdBurstLearnsFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, tickets := new(pace.Limiter), make(chan *pace.Ticket, 100)
		for range 100 {
			go func() {
				ticket, _ := l.Wait(t.Context(), pace.Fresh, 0)
				tickets <- ticket
			}()
		}
		want := func(when string, n int) {
			synctest.Wait()
			if len(tickets) != n {
				t.Errorf("%s, %d are out; want %d", when, len(tickets), n)
			}
		}
		want("at first", 4)
		time.Sleep(time.Second)
		want("after a second of silence", 8)
		(<-tickets).Heard(http.Header{}, true)
		want("once there is known to be no limit", 99)
	})
}

func TestARequestThatOvertookOthersFreesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, began := new(pace.Limiter), time.Now()
		send(t, l, 0, limit("requests", 60, 10), 0)
		var last *pace.Ticket
		for range 10 {
			last, _ = l.Wait(t.Context(), pace.Fresh, 0)
		}
		last.Heard(limit("requests", 60, 9), true) // the other nine have yet to arrive
		send(t, l, 0, http.Header{}, 0)
		if took := time.Since(began).Round(time.Second); took != time.Second {
			t.Errorf("the next request left after %v, want 1s", took)
		}
	})
}

func TestPauseHoldsAllAndUrgentGoFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, began := new(pace.Limiter), time.Now()
		send(t, l, 0, limit("requests", 60, 0), 0)
		l.Pause(time.Minute)
		var order []pace.Priority
		var mu sync.Mutex
		var wg sync.WaitGroup
		for _, p := range []pace.Priority{pace.Fresh, pace.UnderWay, pace.Interactive} {
			wg.Go(func() {
				ticket, _ := l.Wait(t.Context(), p, 0)
				mu.Lock()
				defer mu.Unlock()
				order = append(order, p)
				ticket.Done(0)
			})
			synctest.Wait()
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := l.Wait(ctx, pace.Interactive, 0); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a request that gave up got %v", err)
		}
		wg.Wait()
		if took := time.Since(began).Round(time.Second); !slices.IsSorted(order) || took != 62*time.Second {
			t.Errorf("they went in the order %v, within %v", order, took)
		}
	})
}

func TestGate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g pace.Gate
		var through atomic.Int64
		leaves := make(chan func(bool), 10)
		enter := func(key uint64, n, want int) {
			t.Helper()
			for range n {
				go func() {
					leave, _ := g.Enter(t.Context(), key, time.Minute)
					through.Add(1)
					leaves <- leave
				}()
			}
			synctest.Wait()
			if through.Swap(0) != int64(want) {
				t.Errorf("want %d let through", want)
			}
		}
		enter(1, 5, 1)
		(<-leaves)(false)
		enter(1, 0, 1) // the first failed, so the next writes
		(<-leaves)(true)
		enter(1, 0, 3)
		enter(2, 1, 1) // another prefix
		time.Sleep(2 * time.Minute)
		enter(1, 2, 1) // expired
		time.Sleep(31 * time.Second)
		enter(1, 0, 1) // the writer hangs
	})
}

func TestOwnersShareALimitByWhatTheyUse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := new(pace.Limiter)
		send(t, l, 3000, limit("input-tokens", 60_000, 0), 0)
		order := make(chan string, 100)
		ask := func(owner string, p pace.Priority, input, count int) {
			for range count {
				go func() {
					ticket, err := l.Wait(fair.WithOwner(t.Context(), owner), p, input)
					if err == nil {
						order <- owner
						ticket.Heard(http.Header{}, true)
						ticket.Done(0)
					}
				}()
				synctest.Wait()
			}
		}
		// Neither coming first nor a higher priority gets a more than its share.
		ask("a", pace.Interactive, 3000, 20)
		got := []string{<-order, <-order}
		ask("b", pace.Fresh, 1000, 7)
		for range 11 {
			got = append(got, <-order)
		}
		if want := "[a a b b b a b b b a b a a]"; fmt.Sprint(got) != want {
			t.Errorf("the requests left in the order %s, want %s", got, want)
		}
	})
}

func TestNoOwnerWaitsAtTheGateForAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate, began := new(pace.Gate), time.Now()
		for _, owner := range []string{"a", "b"} {
			if _, err := gate.Enter(fair.WithOwner(t.Context(), owner), 1, time.Minute); err != nil {
				t.Fatal(err)
			}
		}
		if waited := time.Since(began); waited > 0 {
			t.Errorf("the second owner waited %v", waited)
		}
	})
}
